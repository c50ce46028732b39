"""Reading Perfetto's protobuf."""
import gzip
import json
import subprocess
import zlib

import pytest

from protobuf import (BEGIN, BOOTTIME, COUNTER, END, INSTANT, MONOTONIC, REALTIME, check_with_protoc, descriptor, event,
                      message, names, packet, snapshot, thread, varint)
from traces import ask, by_name, rows, save, totals

CLEARED, NEEDS = (13, 1), (13, 2)
MAIN = thread(1, 10, 11, "main")
SIMPLE = MAIN + event(100, BEGIN, "a", 1) + event(130, END, None, 1)


def read(lab, *parts):
    check_with_protoc(b"".join(parts))
    return ask(lab, "slices", save(lab, b"".join(parts)))


def test_interned_names_belong_to_a_sequence_and_go_with_a_reset(lab):
    answer = read(lab, MAIN, thread(2, 10, 12),
                  event(0, BEGIN, 1, 1, outer=[CLEARED, names(first=1)]), event(1, END, None, 1),
                  event(0, BEGIN, 1, 2, outer=[(41, 1), names(other=1)], sequence=2), event(2, END, None, 2),
                  event(10, BEGIN, 1, 1, outer=[NEEDS]), event(14, END, None, 1),
                  event(20, BEGIN, 1, 1, outer=[CLEARED, names(second=1)]), event(28, END, None, 1),
                  event(30, INSTANT, 1, 1, outer=[CLEARED]))
    assert totals(answer) == {"first": (2, 5), "other": (1, 2), "second": (1, 8)}
    assert answer["doubts"] == {"unknown_name": 1}


def test_packets_after_a_loss_wait_for_a_reset(lab):
    answer = read(lab, MAIN, event(0, INSTANT, 1, 1, outer=[NEEDS]), packet(CLEARED, (42, 1), names(a=1), sequence=2),
                  event(1, INSTANT, 1, 1, outer=[NEEDS], sequence=2),
                  event(2, INSTANT, 1, 1, outer=[NEEDS, (42, 1)], sequence=2),
                  event(3, INSTANT, 1, 1, outer=[CLEARED, names(a=1)], sequence=2))
    assert by_name(answer)["a"]["instants"] == 2
    assert answer["skipped"] == {"lost_state": 2, "lost_by_tracer": 1}


def test_defaults_and_incremental_and_custom_clocks(lab):
    defaults = 59, message((58, 64), (11, message((11, 1))))
    answer = read(
        lab, packet(snapshot((BOOTTIME, 5000), (MONOTONIC, 1000), (REALTIME, 10 ** 18), (200, 7, 0, 100),
                             primary=BOOTTIME)), MAIN,
        packet(CLEARED, defaults, snapshot((MONOTONIC, 2000), (64, 50, 1, 1000))),
        event(1, BEGIN, "delta"), packet((8, 2), (60, message((1, 9)))), event(3, END),
        event(20000, BEGIN, "mixed", outer=[(58, MONOTONIC)]), event(10 ** 18 + 30000, END, outer=[(58, REALTIME)]),
        event(407, INSTANT, "global", outer=[(58, 200)]), event(1, INSTANT, "unknown", outer=[(58, 65)]),
        packet(snapshot((BOOTTIME, 900000), (MONOTONIC, 50000))),
        event(50001, INSTANT, "after a suspend", outer=[(58, MONOTONIC)]))
    assert rows(lab, "trace", "SELECT name, ts, dur FROM slices") == [("delta", 7000, 5000), ("mixed", 24000, 11000)]
    assert rows(lab, "trace", "SELECT name, ts FROM instants") == [("global", 45000), ("after a suspend", 900001)]
    assert answer["skipped"] == {"unknown_clock": 1}


def test_nested_tracks_late_descriptors_and_counters(lab):
    read(lab, event(0, BEGIN, "early", 1), event(5, END, None, 1), MAIN,
         descriptor(2, (3, message((1, 10), (6, "game")))), descriptor(3, (5, 2), (2, "IO")),
         descriptor(4, (5, 3), (2, "Reads")), descriptor(5, (5, 3), (2, "Reads")), descriptor(6, (5, 6)),
         event(0, BEGIN, "read", 4), event(1, BEGIN, "read", 5), event(4, END, None, 4), event(9, END, None, 5),
         event(0, INSTANT, "in a circle", 6),
         descriptor(7, (5, 2), (2, "bytes"), (8, message((4, 1024), (5, 1)))), descriptor(8, (2, "load"), (8, b"")),
         event(1, COUNTER, None, 7, (30, 2)), event(2, INSTANT, "with extras", 1, (31, 7), (12, varint(-1))),
         event(3, COUNTER, None, 8, (44, 0.5)))
    assert rows(lab, "trace", "SELECT s.name, dur, depth, s.pid, s.tid, t.name FROM slices s JOIN tracks t "
                "ON t.id = track") == [("early", 5, 0, 10, 11, "main"), ("read", 4, 0, 10, None, "Reads"),
                                       ("read", 8, 0, 10, None, "Reads")]
    assert rows(lab, "trace", "SELECT name, value FROM counters") == [("bytes", 2048), ("bytes", 1024), ("load", 0.5)]


def test_legacy_events_on_a_sequences_thread(lab):
    def legacy(delta, phase, name, *fields, more=()):
        return packet((11, message((1, delta), (23, name), (22, "cat"), (6, message((2, ord(phase)), *fields)), *more)))

    answer = read(lab, packet(CLEARED, (44, message((1, 10), (2, 11), (6, 1000)))), legacy(1, "B", "pair"),
                  legacy(2, "X", "whole", (3, 4)), legacy(10, "E", None), legacy(0, "b", "async", (6, 7)),
                  legacy(5, "e", "async", (6, 7)), legacy(0, "X", "elsewhere", (3, 1), (19, 99)),
                  legacy(0, "C", "heap", more=[(4, message((10, "used"), (3, 8)))]))
    assert totals(answer) == {"pair": (1, 12000), "whole": (1, 4000), "async": (1, 5000), "elsewhere": (1, 1000)}
    assert answer["start_ns"] == 1001000 and by_name(answer)["pair"]["self_ns"] == 8000
    assert rows(lab, "trace", "SELECT tid FROM slices WHERE name = 'elsewhere'") == [(99,)]
    assert rows(lab, "trace", "SELECT name, value FROM counters") == [("heap used", 8)]


def test_ftrace_print_events_from_several_cpus(lab):
    def bundle(cpu, *events):
        return packet((1, message((1, cpu), *((2, message((1, time), (2, 11), body)) for time, body in events))))

    def printed(text):
        return 3, message((2, text + "\n"))

    answer = read(lab, bundle(1, (90, printed("E")), (95, (4, b""))), bundle(0, (50, printed("B|10|draw"))),
                  packet((2, message((1, message((1, 10), (3, "game"))), (2, message((1, 11), (2, "GL"), (3, 10)))))))
    assert totals(answer) == {"draw": (1, 40)} and answer["skipped"] == {"kernel_event": 1}
    assert rows(lab, "trace", "SELECT * FROM threads") == [(10, 11, "GL", "game")]


def test_annotations_become_arguments(lab):
    nested = message((10, "size"), (11, message((10, "sides"), (12, message((4, -3))), (12, message((5, 0.5))))))
    read(lab, MAIN, event(0, BEGIN, "a", 1, (22, "gfx"), (4, nested)),
         event(1, END, None, 1, (4, message((10, "ok"), (2, 1)))))
    [(category, arguments)] = rows(lab, "trace", "SELECT category, args FROM slices")
    assert category == "gfx" and json.loads(arguments) == {"size": {"sides": [-3, 0.5]}, "ok": True}


def test_compressed_packets_and_files(lab):
    zstd = subprocess.run(["zstd"], input=SIMPLE, capture_output=True, check=True).stdout
    for content in (packet((50, zlib.compress(SIMPLE))), packet((133, zstd)), gzip.compress(SIMPLE), zstd):
        answer = ask(lab, "slices", save(lab, content))
        assert totals(answer) == {"a": (1, 30)} and not answer["findings"] and not answer["skipped"]


@pytest.mark.parametrize("length", [ord("["), ord("{"), ord("<"), ord("#")])
def test_a_first_packet_whose_length_looks_like_text(lab, length):
    first = next(made for size in range(200) if (made := thread(1, 10, 11, "x" * size))[1] == length)
    assert totals(read(lab, first, SIMPLE)) == {"a": (1, 30)}


def test_cut_and_damaged_files(lab):
    for tail in (b"\n", b"\n\x85", event(200, BEGIN, "b", 1)[:-1], bytes(50)):
        answer = ask(lab, "slices", save(lab, SIMPLE + tail))
        assert totals(answer) == {"a": (1, 30)} and answer["findings"][0]["code"] == "truncated"
    assert ask(lab, "slices", save(lab, SIMPLE + b"\n\x02\x5a\x7f" + SIMPLE))["skipped"] == {"malformed": 1}
    assert f"byte {len(SIMPLE) + 1}" in lab.refuse("trace", "slices", save(lab, SIMPLE + b"garbage"))
    assert "256 MiB" in lab.refuse("trace", "slices", save(lab, SIMPLE + b"\n" + varint(1 << 40)))
