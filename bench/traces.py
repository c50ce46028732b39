"""What the SDK costs, and how quickly traces are read."""
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from .harness import FRAMELAB, PROGRAMS, Row, framelab

SOURCE = Path(__file__).resolve().parent.parent / "tests/programs/scope_cost.c"
WHOLE = ("--metric", "process/wall_ns", "--", PROGRAMS / "scope-cost")


def _figure(output: str, name: str) -> float:
    match = re.search(rf"^{name} (\S+)$", output, re.MULTILINE)
    if not match:
        raise RuntimeError(f"no {name} in: {output}")
    return float(match[1])


def _output(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True).stdout


def scope_cost() -> Iterator[Row]:
    """One scope, beside a Tracy zone. Needs micromamba, or TRACY_PREFIX."""
    with tempfile.TemporaryDirectory() as folder:
        prefix = os.environ.get("TRACY_PREFIX", f"{folder}/tracy")
        if "TRACY_PREFIX" not in os.environ:
            _output("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "tracy-profiler-client")
        _output("c++", "-O2", "-DTRACY_ENABLE", f"-I{prefix}/include/tracy", f"-I{prefix}/include", "-x", "c++", SOURCE,
                f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lTracyClient", "-o", f"{folder}/peer")
        ours, idle, theirs = [], [], []
        for _ in range(7):
            ours.append(framelab("record", *WHOLE)["output"])
            idle.append(_output(PROGRAMS / "scope-cost"))
            # Tracy would listen on the network and trace the whole system.
            theirs.append(_output("unshare", "-rn", "env", "TRACY_NO_SYS_TRACE=1", f"{folder}/peer"))
    cost, off, peer = (statistics.median(_figure(output, "scope_ns") for output in outputs)
                       for outputs in (ours, idle, theirs))
    clocks = statistics.median(_figure(output, "clocks_ns") for output in idle)
    yield Row("while recording", f"{cost:.1f} ns: {cost / peer:.2f}× Tracy's {peer:.1f} ns, and {cost / clocks:.2f}× "
              f"two clock reads", "at most 0.5× Tracy", cost <= peer / 2)
    yield Row("not recording", f"{off:.2f} ns", "at most 1 ns", off <= 1)


def scope_rate() -> Iterator[Row]:
    """Scopes that are lost at 5 million a second."""
    results = [framelab("record", *WHOLE, 5000000) for _ in range(3)]
    lost = sum(10000000 - int(result["metrics"].get("scope=update particles/count", 0)) for result in results)
    seconds = max(_figure(result["output"], "took_ns") for result in results) / 1e9
    yield Row("10 million in 2 s, three times", f"{lost} lost; the slowest took {seconds:.2f} s", "none lost",
              lost == 0 and seconds < 2.1)


def _write_json(path: Path, shape: str, most_bytes: float = 1e12, most_slices: float = 1e12) -> int:
    """Frames of 40 nested slices on each of 8 threads, with 400 names. Returns the number of slices."""
    chance = random.Random(1)
    names = [f"engine::{chance.choice(['Render', 'Physics', 'Audio'])}System{index}::Update" for index in range(400)]
    complete = ('{{"args":{{"src_file":"../../engine/scheduler.cc","src_func":"Run"}},"cat":"toplevel","dur":{2},'
                '"name":"{0}","ph":"X","pid":4242,"tdur":{2},"tid":{3},"ts":{1},"tts":{2}}},\n')
    templates = {
        "chromium": complete,
        "bare": '{{"name":"{0}","ph":"X","ts":{1}.125,"dur":{2}.5,"pid":1,"tid":{3}}},\n',
        "pairs": '{{"name":"{0}","ph":"B","ts":{1},"pid":1,"tid":{3}}},\n{{"ph":"E","ts":{4},"pid":1,"tid":{3}}},\n',
    }
    count, now = 0, 1_600_000_000
    with open(path, "w") as file:
        file.write('{"traceEvents":[\n')
        while file.tell() < most_bytes and count < most_slices:
            events = []
            for thread in range(8):
                for group in range(10):
                    start = now + group * 1600
                    # Children first, as tracers write a slice when it ends.
                    for offset, duration in [(10 + 500 * child, chance.randrange(1, 400)) for child in range(3)] + \
                            [(0, 1500)]:
                        events.append(templates[shape].format(names[chance.randrange(400)], start + offset, duration,
                                                              4242 + thread, start + offset + duration))
            file.write("".join(events))
            count, now = count + len(events), now + 16667
        file.write("{}]}\n")
    return count


def _read(path: Path, slices: int) -> tuple[float, int]:
    """Seconds and peak bytes, with the file in the page cache."""
    with tempfile.NamedTemporaryFile("r") as usage:
        begin = time.monotonic()
        output = _output("/usr/bin/time", "-f", "%M", "-o", usage.name, FRAMELAB, "trace", "slices", "--json", path)
        seconds, peak = time.monotonic() - begin, int(usage.read()) * 1024
    if json.loads(output)["closed"] != slices:
        raise RuntimeError(f"{path} has {slices} slices")
    return seconds, peak


def _speed_row(case: str, path: Path, slices: int, target: int) -> Row:
    ours, yardstick = [], []
    for _ in range(5):
        ours.append(_read(path, slices)[0])
        begin = time.monotonic()
        _output("md5sum", path)
        yardstick.append(time.monotonic() - begin)
    size, seconds = path.stat().st_size / 1e6, statistics.median(ours)
    return Row(f"{size:.0f} MB of {case}", f"{size / seconds:.0f} MB/s, {slices / seconds / 1e6:.1f} million slices a "
               f"second; {seconds / statistics.median(yardstick):.2f}× md5sum's time", f"{target} MB/s",
               size / seconds >= target)


def trace_speed() -> Iterator[Row]:
    """`trace slices` on large files."""
    with tempfile.TemporaryDirectory() as folder:
        text, binary = Path(folder, "trace.json"), Path(folder, "trace.pftrace")
        for shape, words, bytes_for_protobuf in (("chromium", "with arguments", 365e6), ("bare", "without", 600e6)):
            yield _speed_row(f"JSON, {words}", text, _write_json(text, shape, 500e6), 500)
            slices = _write_json(text, shape, bytes_for_protobuf)
            _output(FRAMELAB, "trace", "convert", text, binary)
            yield _speed_row(f"protobuf, {words}", binary, slices, 250)


def trace_memory() -> Iterator[Row]:
    """Peak memory of `trace slices`, less that for a tiny trace."""
    with tempfile.TemporaryDirectory() as folder:
        text, binary = Path(folder, "trace.json"), Path(folder, "trace.pftrace")
        floor = _read(text, _write_json(text, "bare", most_slices=1))[1]
        costs: dict[str, list[float]] = {}
        for millions in (1, 3, 10):
            for shape, case in (("pairs", "JSON, begins and ends out of order"), ("bare", "JSON, complete events")):
                slices = _write_json(text, shape, most_slices=millions * 1e6)
                costs.setdefault(case, []).append((_read(text, slices)[1] - floor) / slices)
            _output(FRAMELAB, "trace", "convert", text, binary)
            costs.setdefault("protobuf", []).append((_read(binary, slices)[1] - floor) / slices)
    for case, each in costs.items():
        yield Row(case, " and ".join(", ".join(f"{cost:.1f}" for cost in each).rsplit(", ", 1)) +
                  " bytes a slice at 1, 3 and 10 million", "at most 48, and linear", max(each) <= 48)
