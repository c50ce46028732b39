"""Many workloads at once, beside one run of the released build for each."""
import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from .harness import FRAMELAB, Result, Row, released_framelab

CAPTURES = 20
SLOW_CAPTURE = 13
SLOWDOWN = 0.1
FRAMES = 400
GAME = ["/usr/games/neverball", "--replay", "/usr/share/games/neverball/gui/demo1.nbr"]
# Both arms go through this script, so that they differ in nothing but the delay.
REPLAY = """#!/bin/sh
case $1 in new) [ ! -f "$2.delay" ] || read -r delay <"$2.delay" ;; esac
exec glretrace -b ${delay:+--per-frame-delay=$delay} "$2"
"""


def run(binary: Path, folder: Path, command: str, *arguments: object) -> Result:
    words = [binary, command, "--headless", "--json", "-q", "--timeout", "2m", "-o", folder / "result", *arguments]
    done = subprocess.run([str(word) for word in words], cwd=folder, capture_output=True, text=True)
    shutil.rmtree(folder / "result", ignore_errors=True)
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(done.args)} failed:\n{done.stderr}{done.stdout[:2000]}")
    result: Result = json.loads(done.stdout)
    return result


def capture(folder: Path, index: int) -> str:
    """Each capture has a window size of its own."""
    name = f"traces/{index:02}.trace"
    home = folder / f"home-{index}"
    (home / ".neverball").mkdir(parents=True)
    (home / ".neverball/neverballrc").write_text(
        f"fullscreen 0\nwidth {400 + 8 * index}\nheight {300 + 6 * index}\nvsync 0\naniso 0\nreflection 0\nshadow 0\n")
    run(FRAMELAB, folder, "record", "--start-when", "now", "--frames", FRAMES, "--", f"HOME={home}",
        "SDL_AUDIODRIVER=dummy", "apitrace", "trace", "-o", folder / name, *GAME)
    return name


def plant_slowdown(folder: Path, name: str) -> None:
    runs = [run(FRAMELAB, folder, "record", "--", "./replay", "old", name) for _ in range(3)]
    frame_ns = statistics.median(one["metrics"]["frames/interval_mean_ns"] for one in runs)
    (folder / f"{name}.delay").write_text(f"{round(frame_ns * SLOWDOWN / 1000)}\n")


def released_seconds(folder: Path, names: list[str]) -> float:
    """The slower capture is always run. The others that are run stand for all of them."""
    binary = released_framelab()
    count = min(max(int(os.environ.get("BENCH_RELEASED_RUNS", CAPTURES)), 2), CAPTURES)
    others = [name for name in names if name != names[SLOW_CAPTURE]]
    seconds = []
    for name in [names[SLOW_CAPTURE], *(others[i * len(others) // (count - 1)] for i in range(count - 1))]:
        begin = time.monotonic()
        run(binary, folder, "ab", f"./replay old {name}", f"./replay new {name}")
        seconds.append(time.monotonic() - begin)
    return seconds[0] + statistics.fmean(seconds[1:]) * len(others)


def workloads() -> Iterator[Row]:
    """20 captures, one of them 10% slower. BENCH_RELEASED_RUNS=N runs the released build on N of them, and scales."""
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        (folder / "traces").mkdir()
        (folder / "replay").write_text(REPLAY)
        (folder / "replay").chmod(0o755)
        names = [capture(folder, index) for index in range(CAPTURES)]
        plant_slowdown(folder, names[SLOW_CAPTURE])
        begin = time.monotonic()
        result = run(FRAMELAB, folder, "ab", "--each", "traces/*.trace", "./replay old {}", "./replay new {}")
        seconds = time.monotonic() - begin
        effects = {workload["name"]: workload["comparisons"][0] for workload in result["workloads"]}
        changed = [name for name, effect in effects.items() if effect["verdict"] in ("slower", "faster")]
        planted = effects[names[SLOW_CAPTURE]]
        yield Row(f"{CAPTURES} captures, one of them {SLOWDOWN:.0%} slower",
                  f"{planted['verdict']}, {planted['change']:+.1%}; {len(changed)} changed in all",
                  "it alone is found", changed == [names[SLOW_CAPTURE]] and planted["verdict"] == "slower")
        released = released_seconds(folder, names)
        yield Row(f"the time, beside {CAPTURES} released `ab` runs",
                  f"{seconds:.0f} s against {released:.0f} s, or {seconds / released:.0%}", "at most 20%",
                  seconds <= released / 5)
