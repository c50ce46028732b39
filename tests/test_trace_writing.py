"""The traces that framelab writes: Perfetto's rules, converting and merging."""
import json
import random
from collections import Counter

import pytest

from protobuf import (BEGIN, BOOTTIME, COUNTER, END, MONOTONIC, REALTIME, check_with_protoc, event, packet, parse,
                      snapshot, thread)
from support import GL, SDK
from traces import ask, complete, mark, rows, save

NAMES = ["a", "b", "é😀", 'quote"\\', "line\nbreak", "x" * 300, "=1+1"]
EVERYTHING = ("SELECT name, ts, dur, pid, category, args FROM slices UNION ALL "
              "SELECT name, ts, -1, pid, category, args FROM instants UNION ALL "
              "SELECT name, ts, value, pid, NULL, NULL FROM counters")


class Sequence:
    def __init__(self):
        self.names, self.clocks, self.clock, self.track, self.is_cleared = {}, {}, BOOTTIME, None, False


def follow_perfettos_rules(data):
    """Reads as Perfetto's documents say a reader may, and returns (track's name, event's name, type, time)."""
    check_with_protoc(data)
    tracks, sequences, last, depth, events, primary = {}, {}, {}, Counter(), [], None
    for fields in map(parse, parse(data)[1]):
        sequence = sequences.setdefault(fields[10][0], Sequence())
        flags = fields.get(13, [0])[0]
        assert fields[10][0] > 0 and len({6, 11, 60} & set(fields)) <= 1
        assert not flags & 1 or not sequence.is_cleared
        sequence.is_cleared |= bool(flags & 1)
        assert sequence.is_cleared or not flags & 2
        for entry in (parse(entry) for data in fields.get(12, []) for entry in parse(data)[2]):
            assert entry[1][0] > 0 and entry[1][0] not in sequence.names
            sequence.names[entry[1][0]] = entry[2][0].decode()
        for defaults in map(parse, fields.get(59, [])):
            sequence.clock, sequence.track = defaults[58][0], parse(defaults[11][0])[11][0]
        for taken in map(parse, fields.get(6, [])):
            clocks = {clock[1][0]: clock for clock in map(parse, taken[1])}
            primary = primary or taken.get(2, [BOOTTIME])[0]
            assert all(64 <= number < 128 for number, clock in clocks.items() if 3 in clock)
            sequence.clocks.update({number: clocks[primary][2][0] for number in clocks if number >= 64})
        for described in map(parse, fields.get(60, [])):
            assert described[1][0] not in tracks and all(parent in tracks for parent in described.get(5, []))
            assert 4 not in described or described[4] not in [other.get(4) for other in tracks.values()]
            tracks[described[1][0]] = described
        for body in map(parse, fields.get(11, [])):
            clock, time, kind, track = fields.get(58, [sequence.clock])[0], fields[8][0], body[9][0], sequence.track
            if clock != primary:
                time = sequence.clocks[clock] = sequence.clocks[clock] + time
            assert flags & 2 and (kind == COUNTER) == (8 in tracks[track]) and last.get(track, 0) <= time < 1 << 63
            last[track] = time
            depth[track] += (kind == BEGIN) - (kind == END)
            assert depth[track] >= 0 and 23 not in body
            events.append((tracks[track].get(2, [b""])[0].decode(), sequence.names[body[10][0]] if 10 in body else None,
                           kind, time))
    return events


def test_every_run_writes_a_trace(lab):
    run = lab.record("--warmup-frames", 5, "--sample-every", "10ms", GL, "--frames", 46, "--sleep-us", 2000,
                     "--windows", 2)
    events = follow_perfettos_rules((run.folder / "trace.pftrace").read_bytes())
    count = Counter((track, name) for track, name, kind, _ in events if kind != END)
    assert count["Frames", "frame"] == 40 and count["Frames", "frame (not measured)"] == 5
    assert count["Frames of stream 2", "frame (not measured)"] == 22 and count["", "[present]"] == 45 + 22
    assert count["process/rss_bytes", None] > 2 and count["host/other_cpu_cores", None] > 0
    assert {name for track, name in count if track == "Findings"} == run.codes
    assert [time for track, _, kind, time in events if track == "Frames" and kind == END] == [
        int(row["time_ns"]) for row in run.frames if row["stream"] == "1"]
    assert rows(lab, run.folder, "SELECT name, process FROM threads") == [("planted-gl", "planted-gl")]
    frames = ask(lab, "frames", run.folder)
    assert frames["metrics"]["frames/interval_mean_ns"] == pytest.approx(run["metrics"]["frames/interval_mean_ns"])
    assert frames["worst_frames"][0]["frame"] == run["worst_frames"][0]["frame"]


def test_the_trace_of_a_crashed_run_has_its_scopes(lab):
    run = lab.record(SDK, "--crash-at", 20, "--workers", 3, headless=False, code=3)
    count = Counter((name, kind) for _, name, kind, _ in follow_perfettos_rules(
        (run.folder / "trace.pftrace").read_bytes()))
    assert count["physics", BEGIN] == 19 and count["planted", BEGIN] == 20 and count["job odd", BEGIN] == 1500
    assert rows(lab, run.folder, "SELECT name FROM slices WHERE dur IS NULL") == [("planted",)]


def random_trace(seed, overlaps):
    chance = random.Random(seed)
    events, base = [], chance.choice([0, 10 ** 9, 1798167447840914])

    def arguments():
        return chance.choice([{}, {"n": chance.randrange(-9, 9), "t": chance.choice(NAMES)},
                              {"deep": {"list": [1.5, True, None, {}, []]}}])

    def fill(owner, start, end, depth):
        while (start := start + chance.randrange(1, 300)) < end:
            length, name = chance.randrange(1, min(end - start, 5000) + 1), chance.choice(NAMES)
            details = {"cat": "gfx", "args": arguments(), **owner}
            if "id" in owner or chance.random() < 0.3:
                first, last = "be" if "id" in owner else "BE"
                events.extend([mark(first, start, name, **details),
                               mark(last, start + length, name, cat="gfx", **owner)])
            else:
                events.append(complete(name, start, length, **details))
            if depth < 3:
                fill(owner, start, start + length - 1, depth + 1)
            start += length

    for pid in (1, 2):
        for tid in (1, 2):
            fill({"pid": pid, "tid": pid * 10 + tid}, base, base + 10000, 0)
        for number in range(3):
            fill({"pid": pid, "id": number}, base, base + 10000, 1)
        for _ in range(10):
            time = base + chance.randrange(10000)
            events.append(mark("i", time, "instant", pid=pid, tid=pid * 10 + 1, args=arguments()))
            events.append(mark("C", time, "level", pid=pid, args={"value": chance.choice([-5, 0.1, 2.0 ** 60])}))
            if overlaps:
                events.append(complete("overlap", time, chance.randrange(3000), pid=pid, tid=pid * 10 + 1))
        events.append(mark("B", base + 20000, "unclosed", pid=pid, tid=pid * 10 + 2))
    chance.shuffle(events)
    return events


@pytest.mark.parametrize("seed", range(12))
def test_round_trips(lab, seed):
    events = random_trace(seed, overlaps=seed % 2)
    save(lab, events, "0.json")
    chain = ["0.json", "1.pftrace", "2.json.gz", "3.pftrace"]
    for source, destination in zip(chain, chain[1:]):
        assert ask(lab, "convert", source, destination)["inputs"][0]["skipped"] == {}
    follow_perfettos_rules((lab.folder / "3.pftrace").read_bytes())
    first, *others = (Counter(rows(lab, path, EVERYTHING)) for path in chain)
    assert all(other == first for other in others)
    assert sum(first.values()) == sum(each["ph"] not in "Ee" for each in events)
    assert not Counter((each["name"], each["ts"] * 1000, each["dur"] * 1000) for each in events if "dur" in each) - \
        Counter(row[:3] for row in first.elements())
    if not seed % 2:
        assert ask(lab, "slices", chain[0])["slices"] == ask(lab, "slices", chain[-1])["slices"]


def test_json_is_valid_whatever_went_in(lab):
    save(lab, b'[{"ph":"X","name":"\xff","ts":-2.5,"dur":1,"args":{"a":NaN,"b":"\xfe",}}]')
    [written] = json.loads(lab.run("trace", "convert", "trace", "-", "--format", "json")[0])["traceEvents"]
    assert (written["name"], written["ts"], written["args"]) == ("\ufffd", -2.5, {"a": "NaN", "b": "\ufffd"})
    assert ask(lab, "convert", "trace", "-o", "out")["shift_ns"] == 2500
    assert [time for *_, time in follow_perfettos_rules((lab.folder / "out").read_bytes())] == [0, 1000]


def on_clocks(name, start, *clocks):
    return packet(snapshot(*clocks, primary=clocks[0][0])) + thread(1, 10, 11) + b"".join(
        event(start + length, kind, name, 1, outer=[(58, clocks[0][0])]) for length, kind in ((0, BEGIN), (5, END)))


@pytest.mark.parametrize("other, start, aligned_by, pid", [
    (on_clocks("b", 7100, (BOOTTIME, 7000), (MONOTONIC, 2000), (REALTIME, 10 ** 18 + 1020)), 2100, "monotonic", 10),
    (on_clocks("b", 10 ** 12 + 9, (MONOTONIC, 10 ** 12), (REALTIME, 10 ** 18 + 500)), 1509, "realtime", 10000010),
], ids=["one boot", "two machines"])
def test_merging_by_snapshots(lab, other, start, aligned_by, pid):
    save(lab, on_clocks("a", 1200, (MONOTONIC, 1000), (REALTIME, 10 ** 18)), "a")
    lab.run("trace", "convert", save(lab, other), "b.json")
    for second in ("trace", "b.json"):
        assert ask(lab, "merge", "a", second, "-o", "merged")["inputs"][1]["aligned_by"] == aligned_by
        merged = rows(lab, "merged", "SELECT name, ts, dur, pid FROM slices")
        assert merged == [("a", 1200, 5, 10), ("b", start, 5, pid)]
    follow_perfettos_rules((lab.folder / "merged").read_bytes())


def test_merging_by_offsets(lab):
    a, b = save(lab, [complete("a", 10, 1)], "a"), save(lab, [complete("b", 1798167447840914, 1)], "b")
    assert "--offset" in lab.refuse("trace", "merge", a, b, "-o", "out.json")
    lab.run("trace", "merge", a, b, b, "-o", "out.json", "--offset", "-1798167447.840900001s", "--offset", "start")
    assert rows(lab, "out.json", "SELECT ts FROM slices") == [(10000,), (13999,), (10000,)]
    assert "also an input" in lab.refuse("trace", "merge", a, b, "-o", a, "--offset", "0")
    assert "cannot write" in lab.refuse("trace", "convert", a, "missing/out.json")
    assert "No space" in lab.run("trace", "convert", a, "/dev/full", code=3)[1]
