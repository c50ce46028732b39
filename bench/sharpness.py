"""How soon a verdict comes, beside the latest release. TRIES and CASES cut these short."""
import functools
import math
import os
import shlex
import statistics
import tempfile
from collections import Counter
from pathlib import Path
from typing import Iterator

from tests.corpus import GAMES, OFFLINE, godot, supertuxkart

from .harness import FRAMELAB, PLANTED, PROGRAMS, Result, Row, bursty_hog, framelab, released_framelab
from .verdicts import GLMARK2, GLXGEARS, extra_work

CPU_BOUND = f"{PLANTED} --work 2000"

offline = functools.partial(framelab, under=OFFLINE)


def count_tries(usual: int) -> int:
    return int(os.environ.get("TRIES", usual))


def choose_cases(names: list[str]) -> list[str]:
    return [name for name in names if name in os.environ.get("CASES", name).split(",")]


def effect_of(comparison: Result) -> Result:
    effect: Result = comparison["comparisons"][0]
    return effect


def half_width(comparison: Result) -> float:
    interval = effect_of(comparison)["interval"]
    return float(interval[1] - interval[0]) / 2 if interval else math.inf


def width_row(case: str, command: str) -> Row:
    """The threshold keeps both builds from stopping before they have met the target."""
    widths: dict[Path, list[float]] = {released_framelab(): [], FRAMELAB: []}
    for _ in range(count_tries(3)):
        for binary, found in widths.items():
            found.append(half_width(offline("ab", "--budget", "60s", "--threshold", "0.2%", command, command,
                                            binary=binary)))
    released, new = (statistics.median(found) for found in widths.values())
    return Row(case, f"±{new:.2%}: {new / released:.2f}× the release's ±{released:.2%}", "0.5×, or ±0.5%",
               new <= max(released / 2, 0.005))


def width() -> Iterator[Row]:
    """The interval of identical arms after 60 s."""
    with tempfile.TemporaryDirectory() as folder:
        commands = {"glmark2": GLMARK2, "cpu": CPU_BOUND, "godot": shlex.join(godot(Path(folder), False))}
        for name in choose_cases(list(commands)):
            yield width_row(name, commands[name])
    if choose_cases(["hog"]):
        with bursty_hog():
            yield width_row("cpu, beside a hog", CPU_BOUND)


def small_change() -> Iterator[Row]:
    """A 2% slowdown planted in the test program, with a threshold of 1%."""
    slower = f"{PLANTED} --work {2000 + extra_work(0.02)}"
    tries = count_tries(10)
    results: dict[Path, list[Result]] = {released_framelab(): [], FRAMELAB: []}
    for _ in range(tries):
        for binary, found in results.items():
            found.append(framelab("ab", "--budget", "60s", "--threshold", "1%", CPU_BOUND, slower, binary=binary))
    right = [sum(effect_of(one)["verdict"] == "slower" for one in found) for found in results.values()]
    seconds = [statistics.median(one["elapsed_ns"] / 1e9 for one in found) for found in results.values()]
    yield Row("2% more work", f"{right[1]} of {tries}, median {seconds[1]:.0f} s; the release {right[0]}, "
              f"{seconds[0]:.0f} s", "right within 60 s in 9 of 10", right[1] >= 0.9 * tries)


def same_games() -> Iterator[Row]:
    """Identical arms of each game, with default options."""
    tries = count_tries(10)
    for name in choose_cases(list(GAMES)):
        with tempfile.TemporaryDirectory() as folder:
            command = shlex.join(GAMES[name].arm(Path(folder), False))
            results = [offline("ab", command, command) for _ in range(tries)]
        verdicts = Counter(effect_of(one)["verdict"] for one in results)
        yield Row(name, ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()) +
                  f"; median ±{statistics.median(map(half_width, results)):.1%} in "
                  f"{statistics.median(one['elapsed_ns'] for one in results) / 1e9:.0f} s",
                  "`same` in 8 of 10", verdicts["same"] >= 0.8 * tries)


def false_verdicts() -> Iterator[Row]:
    """Verdicts on identical arms, with early stopping. No threshold turns a false one into `same`."""
    tries = count_tries(60)
    commands = [GLXGEARS, GLMARK2, CPU_BOUND]
    results = [framelab("ab", "--budget", "10s", "--threshold", "0.001%", "--start-when", "now", "--duration", "300ms",
                        *[commands[index % len(commands)]] * 2) for index in range(tries)]
    wrong = sum(effect_of(one)["verdict"] in ("slower", "faster") for one in results)
    pairs = statistics.median(effect_of(one)["pairs"] for one in results)
    yield Row("glxgears, glmark2 and the test program", f"{wrong} of {tries}; median {pairs:.0f} pairs", "at most 5%",
              wrong <= 0.05 * tries)


def hitches() -> Iterator[Row]:
    """Hitches at random in one arm, beside a hog. The truth is their share of a quiet frame."""
    game = f"{shlex.quote(str(PROGRAMS / 'planted-game'))} --script play:0:3000:100"
    frame_ns = framelab("record", "--duration", "3s", game)["metrics"]["frames/interval_mean_ns"]
    truth = 15e6 / 50 / frame_ns
    with bursty_hog():
        changes = [effect_of(framelab("ab", "--pairs", 8, "--start-when", "now", "--duration", "1s", game,
                                      f"{game} --random-hitch-every 50 --hitch-ms 15"))["change"]
                   for _ in range(max(count_tries(6), 2))]
    mean, error = statistics.fmean(changes), statistics.stdev(changes) / math.sqrt(len(changes))
    yield Row("15 ms in one frame of 50", f"{mean:+.1%} ± {error:.1%}; the truth is {truth:+.1%}",
              "within two standard errors", abs(mean - truth) <= 2 * error)


def diagnose_game() -> Iterator[Row]:
    """How long `diagnose` takes on SuperTuxKart, less one loading."""
    with tempfile.TemporaryDirectory() as folder:
        command = supertuxkart(Path(folder), False)
        # The first run fills the shader cache.
        loads = [offline("record", "--duration", "2s", "--", *command)["metrics"]["startup/load_ns"] for _ in range(2)]
        released, new = (offline("diagnose", "--", *command, binary=binary)
                         for binary in (released_framelab(), FRAMELAB))
    seconds = (new["elapsed_ns"] - loads[-1]) / 1e9
    yield Row("SuperTuxKart", f"{new['bound']}, {seconds:.0f} s after {loads[-1] / 1e9:.1f} s of loading; the release "
              f"{released['bound']}, {(released['elapsed_ns'] - loads[-1]) / 1e9:.0f} s", "20 s", seconds <= 20)
