"""How fast a long history is shown."""
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

from .harness import FRAMELAB, Row

REPORTS = METRICS = 1000


def _report(night: int, noise: random.Random) -> dict[str, Any]:
    """Every tenth metric has a step, and every fiftieth a creep."""
    def summary(index: int) -> dict[str, float]:
        step = 1.05 if index % 10 == 0 and night > 100 + index // 2 else 1
        creep = 1.005 ** max(night - 970, 0) if index % 50 == 1 else 1
        return dict.fromkeys(("median", "min", "max"), round(1e6 * step * creep * noise.gauss(1, 0.01)))

    return {"schema": 1, "kind": "suite", "lane": "bench",
            "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.7e9 + night * 86400)),
            "scenarios": [{"id": f"scenario-{first}", "status": "passed",
                           "metrics": {f"case={index}/median_ns": summary(index) for index in range(first, first + 50)}}
                          for first in range(0, METRICS, 50)]}


def show() -> Iterator[Row]:
    """`history show` on 1,000 reports of 1,000 metrics, beside SQLite's own pass over the values."""
    noise = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        def timed(*words: str | Path) -> float:
            begin = time.monotonic()
            subprocess.run(words, cwd=folder, check=True, capture_output=True)
            return time.monotonic() - begin

        for night in range(REPORTS):
            Path(folder, f"{night}.json").write_text(json.dumps(_report(night, noise)))
        timed(FRAMELAB, "history", "add", *(f"{night}.json" for night in range(REPORTS)))
        peer = min(timed("sqlite3", "framelab-history.sqlite", "SELECT avg(median) FROM points GROUP BY series")
                   for _ in range(5))
        for flags in ((), ("--json",)):
            seconds = sorted(timed(FRAMELAB, "history", "show", *flags) for _ in range(5))[2]
            yield Row(" ".join(["show", *flags]),
                      f"{seconds:.2f} s: {seconds / peer:.1f}× SQLite's means of the series",
                      "under 1 s", seconds < 1)
