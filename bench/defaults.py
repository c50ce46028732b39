"""Whether default options give the right answer, on real games and on planted traps."""
import functools
import os
import shlex
import statistics
import tempfile
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

from tests.corpus import GAMES, OFFLINE, Case, Truth, on_simulated_gpu, play_of, rate_of, traps, truth_of, under_wine
from tests.windows import build_game, make_prefix

from .harness import PROGRAMS, Result, Row, framelab

ON_GPU = on_simulated_gpu(PROGRAMS)
CASES = {**GAMES, **traps(PROGRAMS / "planted-game"), **ON_GPU}
TRUTH_PAIRS = 6
THRESHOLD = 0.02

Runner = Callable[..., Result]


class Try(NamedTuple):
    is_wrong: bool
    overlaps: bool
    decides: bool
    text: str


def judge(comparison: Result, truth: Truth) -> Try:
    """A verdict is wrong if the truth's interval rules it out."""
    contrast = comparison["comparisons"][0]
    verdict = contrast["verdict"]
    low, high = contrast["interval"] or (float("nan"), float("nan"))
    is_wrong = {"slower": truth.high < 0, "faster": truth.low > 0,
                "same": truth.low > THRESHOLD or truth.high < -THRESHOLD, "inconclusive": False}[verdict]
    return Try(is_wrong=is_wrong, overlaps=low <= truth.high and truth.low <= high, decides=verdict != "inconclusive",
               text=f"{verdict} {contrast['change']:+.1%} ({low:+.1%} to {high:+.1%}) in "
                    f"{comparison['elapsed_ns'] / 1e9:.0f} s")


def prepare(name: str, folder: Path) -> tuple[Case, Runner]:
    """The case, and how to run framelab for it."""
    case = under_wine(build_game(folder), make_prefix(folder / "prefix")) if name == "wine" else CASES[name]
    # framelab itself reads the simulated GPU, through the stand-in for NVML.
    sampling = ["env", f"SIMULATED_GPU={folder}/gpu", f"LD_LIBRARY_PATH={PROGRAMS}/nvml"] if name in ON_GPU else []
    return case, functools.partial(framelab, under=[*OFFLINE, *sampling])


def record_error(case: Case, folder: Path, offline: Runner) -> float:
    """The reported frame rate against that of the play in the same run, so that the host's state does not count."""
    length = [] if case.is_short else ["--duration", "10s"]
    run = offline("record", *length, "--", *case.arm(folder / "False", False), with_frames=True)
    return float(run["metrics"]["frames/fps"] / rate_of(play_of(case, run["frames"], run)) - 1)


def share_row(case: str, marks: list[bool]) -> Row:
    return Row(case, f"{sum(marks)} of {len(marks)}", "at least 90%", statistics.fmean(marks) >= 0.9)


def defaults() -> Iterator[Row]:
    """Default `ab` and `record`, beside the truth from uninterrupted runs. TRIES and CASES cut it short."""
    tries = int(os.environ.get("TRIES", "5"))
    everything: list[Try] = []
    for name in os.environ.get("CASES", ",".join([*CASES, "wine"])).split(","):
        with tempfile.TemporaryDirectory() as made:
            folder = Path(made)
            case, offline = prepare(name, folder)
            arms = [shlex.join(case.arm(folder / str(is_costly), is_costly)) for is_costly in (False, True)]
            # The comparisons come first, so that one of them meets cold caches and the truth does not.
            comparisons = [offline("ab", *arms) for _ in range(tries)]
            truth = truth_of(case, folder, functools.partial(offline, "record"), TRUTH_PAIRS)
            judged = [judge(comparison, truth) for comparison in comparisons]
            everything += judged
            yield Row(name, "; ".join(one.text for one in judged),
                      f"truth {truth.change:+.1%} ({truth.low:+.1%} to {truth.high:+.1%})",
                      not any(one.is_wrong for one in judged))
            if name in GAMES:
                worst = max((record_error(case, folder, offline) for _ in range(tries)), key=abs)
                yield Row(f"{name}, record", f"{worst:+.1%} at worst", "within 5% of the play", abs(worst) <= 0.05)
    wrong = sum(one.is_wrong for one in everything)
    yield Row("wrong direction or false same", f"{wrong} of {len(everything)}", "none", wrong == 0)
    yield share_row("intervals that overlap the truth's", [one.overlaps for one in everything])
    yield share_row("decided within the default budget", [one.decides for one in everything])
