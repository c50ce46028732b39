"""How sharp, quick and right the verdicts are."""
import contextlib
import math
import statistics
from typing import Iterator

from scipy import stats

from .harness import PLANTED, Row, bursty_hog, framelab, log_ratios, seconds_a_pair

GLXGEARS = "glxgears -geometry 800x600"
GLMARK2 = "glmark2 -s 640x480 -b shading:duration=1000"
# Looking for one would take most of the time of these many short comparisons.
NO_SPLASH = ("--start-when", "now")


def spread_of(command: str, frames: int, *flags: str) -> tuple[float, float, float]:
    """Both schedules' spreads, and how long a pair of whole runs took for one in lockstep."""
    ratios: dict[str, list[float]] = {"lockstep": [], "runs": []}
    seconds: dict[str, list[float]] = {"lockstep": [], "runs": []}
    # Whole runs discard nothing, so in the same time they measure more frames.
    lengths = {"lockstep": frames, "runs": frames * 3 // 2}
    for _ in range(3):
        for schedule, length in lengths.items():
            result = framelab("ab", "--schedule", schedule, "--frames", length, "--pairs", 8, *NO_SPLASH, *flags,
                              command, command)
            ratios[schedule] += log_ratios(result)
            seconds[schedule].append(seconds_a_pair(result))
        lengths["runs"] = round(lengths["runs"] * seconds["lockstep"][-1] / seconds["runs"][-1])
    # About zero, the known truth, so that a bias would count against a schedule.
    lockstep, runs = (math.sqrt(statistics.fmean(ratio ** 2 for ratio in ratios[name])) for name in lengths)
    return lockstep, runs, sum(seconds["runs"]) / sum(seconds["lockstep"])


def spread() -> Iterator[Row]:
    """Spread of pair ratios on identical arms: lockstep beside whole runs, at equal wall time."""
    for name, command, frames in (("glxgears", GLXGEARS, 400), ("glmark2", GLMARK2, 200)):
        for setting in ("as found", "beside a hog"):
            with contextlib.nullcontext() if setting == "as found" else bursty_hog():
                lockstep, runs, time_ratio = spread_of(command, frames)
            narrower = runs * math.sqrt(time_ratio) / lockstep
            yield Row(f"{name}, {setting}",
                      f"{narrower:.1f}× ({lockstep:.1%} against {runs:.1%}; time ratio {time_ratio:.2f})",
                      "at least 4× narrower", narrower >= 4)


def extra_work(share: float) -> int:
    """How much more than `--work 2000` adds that share to the whole frame, of which the work is only a part."""
    frame_ns = framelab("record", "--frames", 500, f"{PLANTED} --work 2000")["metrics"]["frames/interval_median_ns"]
    bare_ns = framelab("record", "--frames", 5000, PLANTED)["metrics"]["frames/interval_median_ns"]
    return int(round(2000 * share * frame_ns / (frame_ns - bare_ns)))


def planted() -> Iterator[Row]:
    """A 5% slowdown planted in the test program, with default options."""
    extra = extra_work(0.05)
    results = [framelab("ab", "--budget", "30s", f"{PLANTED} --work 2000", f"{PLANTED} --work {2000 + extra}")
               for _ in range(10)]
    right = sum(result["comparisons"][0]["verdict"] == "slower" for result in results)
    seconds = statistics.median(result["elapsed_ns"] / 1e9 for result in results)
    change = statistics.median(result["comparisons"][0]["change"] for result in results)
    yield Row("5% more work", f"{right} of 10; median {seconds:.0f} s and {change:+.1%}",
              "right within 30 s in 9 of 10", right >= 9)


def _interval(ratios: list[float]) -> tuple[float, float]:
    """The ordinary t interval. It is narrower than framelab's own, so it is the harder one to overlap."""
    low, high = stats.t.interval(0.95, len(ratios) - 1, statistics.fmean(ratios), stats.sem(ratios))
    return math.expm1(low), math.expm1(high)


def agreement() -> Iterator[Row]:
    """Lockstep's estimate of a real effect, beside that of many whole runs."""
    larger = GLMARK2.replace("640x480", "800x600")
    # With one rasterizer, no thread queues for a core, and it does not matter where the kernel puts them.
    cases = (("resolution", GLMARK2, larger),
             ("resolution, one rasterizer", f"LP_NUM_THREADS=1 {GLMARK2}", f"LP_NUM_THREADS=1 {larger}"),
             ("CPU work", f"{PLANTED} --work 2000", f"{PLANTED} --work 2400"))
    for name, a, b in cases:
        ratios: dict[str, list[float]] = {"lockstep": [], "runs": []}
        # The effect itself changes with the host's state, so the schedules take short turns too.
        for _ in range(12):
            # Lockstep discards frames, and both should see about the same stretch of the scene.
            for schedule, frames, pairs in (("lockstep", 100, 1), ("runs", 200, 4)):
                ratios[schedule] += log_ratios(
                    framelab("ab", "--schedule", schedule, "--frames", frames, "--pairs", pairs, *NO_SPLASH, a, b))
        (low, high), (runs_low, runs_high) = _interval(ratios["lockstep"]), _interval(ratios["runs"])
        yield Row(name, f"lockstep {low:+.1%} to {high:+.1%}; whole runs {runs_low:+.1%} to {runs_high:+.1%}",
                  "the intervals overlap", low <= runs_high and runs_low <= high)
