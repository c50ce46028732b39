"""What the benchmarks share."""
import contextlib
import csv
import functools
import json
import math
import multiprocessing
import os
import random
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence

RELEASE = "daeca61"
BUILD = Path(os.environ.get("BUILD", "build")).resolve()
FRAMELAB = BUILD / "framelab"
PROGRAMS = BUILD / "tests/programs"
PLANTED = shlex.quote(str(PROGRAMS / "planted-gl"))

Result = dict[str, Any]


class Row(NamedTuple):
    case: str
    measured: str
    target: str
    met: bool


@functools.cache
def released_framelab() -> Path:
    """Builds the latest release from git, once for each build folder."""
    source = BUILD / f"release-{RELEASE}"
    if not (source / "meson.build").exists():
        source.mkdir(exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASE], check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    subprocess.run(["scripts/build"], cwd=source, env={**os.environ, "BUILD": "build"}, check=True,
                   stdout=subprocess.DEVNULL)
    return source / "build/framelab"


def framelab(command: str, *arguments: object, under: Sequence[str] = (), with_frames: bool = False,
             binary: Path = FRAMELAB) -> Result:
    """Runs headless into a throwaway folder. A run's output is added to its result, and its frames on request."""
    with tempfile.TemporaryDirectory() as folder:
        words = [*under, str(binary), command, "--headless", "--json", "-q", "--timeout", "2m", "-o", folder]
        done = subprocess.run(words + [str(word) for word in arguments], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{shlex.join(done.args)} failed:\n{done.stderr}{done.stdout[:2000]}")
        result: Result = json.loads(done.stdout)
        if command == "record":
            result["output"] = Path(folder, "output.log").read_text(errors="replace")
        if with_frames:
            with open(Path(folder, "frames.csv"), newline="") as file:
                result["frames"] = list(csv.DictReader(file))
        return result


def log_ratios(comparison: Result) -> list[float]:
    a, b = ({run["pair"]: run["value"] for run in arm["runs"] if run["status"] != "invalid"}
            for arm in comparison["arms"])
    return [math.log(b[pair] / a[pair]) for pair in a if pair in b]


def seconds_a_pair(comparison: Result) -> float:
    return float(comparison["pairs_elapsed_ns"] / 1e9 / (comparison["last_pair"] + 1 - comparison["first_pair"]))


def _burst_for_ever() -> None:
    while True:
        end = time.monotonic() + random.expovariate(1)
        while time.monotonic() < end:
            pass
        time.sleep(random.expovariate(1))


@contextlib.contextmanager
def bursty_hog() -> Iterator[None]:
    """A process for every second core, each busy and idle in turn for random times of 1 s on average."""
    hogs = [multiprocessing.Process(target=_burst_for_ever, daemon=True)
            for _ in range(max(1, len(os.sched_getaffinity(0)) // 2))]
    for hog in hogs:
        hog.start()
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.join()
