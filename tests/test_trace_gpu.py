"""GPU counters and render stages, in packets laid out as Mesa's Perfetto producers write them."""
import pytest

from protobuf import BOOTTIME, MONOTONIC, check_with_protoc, message, packet, snapshot
from support import GL
from traces import ask, by_name, rows, save, totals

GPU_CLOCK = 0x8000_1234
CLEARED = (13, 1)


def at(time, *fields, sequence=2):
    return packet((8, time), (58, GPU_CLOCK), *fields, sequence=sequence)


def start(boot_ns=10**9, monotonic_ns=10**9):
    """The GPU's clock reads 0 at that time."""
    return (packet(snapshot((BOOTTIME, boot_ns), (MONOTONIC, monotonic_ns), primary=BOOTTIME)) +
            packet(snapshot((BOOTTIME, boot_ns), (GPU_CLOCK, 0)), sequence=2))


def describe(*names, gpu=0):
    specs = message(*((1, message((1, index), (2, name))) for index, name in enumerate(names)))
    return packet((8, 10**9), (58, BOOTTIME), (52, message((1, specs), (3, gpu))), sequence=2)


def sample(time, *values, gpu=0):
    return at(time, (52, message(*((2, message((1, index), (3 if isinstance(value, float) else 2, value)))
                                   for index, value in enumerate(values)), (3, gpu))))


def intern(*names):
    """Numbers them from 1. Context 7 is that of process 55."""
    return packet(CLEARED, (12, message((23, message((1, 7), (2, 55))), *(
        (24, message((1, iid), (2, name))) for iid, name in enumerate(names, 1)))), sequence=3)


def stage(time, duration, queue, name, *more):
    return at(time, (53, message((1, 0), (2, duration), (5, 7), (13, queue), (14, name), *more)), sequence=3)


def write(lab, *parts, name="trace"):
    check_with_protoc(b"".join(parts))
    return save(lab, b"".join(parts), name)


def test_stages_nest_on_their_queue_with_their_process_and_extra_data(lab):
    path = write(lab, start(), intern("render queue", "render_pass", "draw"),
                 stage(120, 30, 1, 3, (6, message((1, "count"), (2, '3"6')))), stage(100, 100, 1, 2),
                 stage(300, 5, 1, 9), stage(400, 7, 1, 2, (17, "fog")), stage(500, 1 << 63, 1, 2))
    answer = ask(lab, "slices", path)
    assert totals(answer) == {"render_pass": (1, 100), "draw": (1, 30), "stage 9": (1, 5), "fog": (1, 7)}
    assert by_name(answer)["render_pass"]["self_ns"] == 70
    assert (answer["skipped"], answer["doubts"]) == ({"bad_value": 1}, {"unknown_name": 1})
    assert rows(lab, path, "SELECT ts, slices.pid, tracks.name, json_extract(args, '$.count') FROM slices JOIN tracks "
                "ON track = tracks.id WHERE slices.name = 'draw'") == [
        (10**9 + 120, 55, "GPU queue: render queue", '3"6')]


def test_older_drivers_list_their_names_in_an_event(lab):
    lists = message((2, message((1, "GPU Queue 0"))), (3, message((1, "Surface"))), (3, message((1, "Binning"))))
    path = write(lab, start(), at(0, (53, message((7, lists)))),
                 at(10, (53, message((1, 1), (2, 40), (3, 0), (4, 1)))))
    answer = ask(lab, "slices", path, "--thread", "GPU Queue 0")
    assert totals(answer) == {"Binning": (1, 40)} and not answer["skipped"] and not answer["doubts"]


def test_a_sample_tells_of_the_time_before_it(lab):
    path = write(lab, start(), describe("busy", "bytes"), describe("busy", gpu=1), sample(0, 99.0, 99),
                 sample(100, 10.0, -4), describe("busy", "bytes"), sample(400, 50.0, 8, 1), sample(0, 1, gpu=1),
                 sample(9, 2, gpu=1), sample(500, float("nan")))
    answer = ask(lab, "slices", path)
    assert {row["name"]: (row["mean"], row["min"], row["max"]) for row in answer["gpu_counters"]} == {
        "busy": (40, 10, 50), "bytes": (5, -4, 8), "busy (GPU 1)": (2, 2, 2)}
    assert answer["skipped"] == {"lost_state": 1, "bad_value": 1}


def test_a_diff_ranks_stages_and_counters(lab):
    def trace(name, fog, misses):
        return write(lab, start(), intern("queue", "fog", "sky"), stage(0, 50, 1, 3), stage(50, fog, 1, 2),
                     describe("clock", "misses"), sample(0, 0, 0), sample(500, 10**9 + misses, misses), name=name)

    paths = trace("a", 100, 10), trace("b", 300, 40)
    answer = ask(lab, "diff", *paths)
    assert (answer["changes"][0]["name"], answer["changes"][0]["change_ns"]) == ("fog", 200)
    assert answer["gpu_counters"][0] == {"name": "misses", "change": 3, "a_mean": 10, "b_mean": 40}
    assert "misses" in lab.run("trace", "diff", *paths)[0]


@pytest.mark.parametrize("merged", ["both.pftrace", "both.json"])
def test_a_merge_puts_them_in_the_run_s_frames(lab, merged):
    run = lab.record("--frames", 60, "--warmup-frames", 5, GL, "--sleep-us", 1000)
    frames = rows(lab, run.folder, "SELECT ts, dur FROM frames")
    zero = frames[0][0]
    slowest = sorted(duration for _, duration in frames)[-3]
    # Its boot clock is the run's too, so the snapshot has the monotonic one alone.
    path = write(lab, packet(snapshot((MONOTONIC, zero), (GPU_CLOCK, 0), primary=MONOTONIC)), intern("queue", "fog"),
                 *(stage(time - zero + 10, 1000, 1, 2) for time, _ in frames), describe("a steady one", "stalls"),
                 sample(0, 0, 0), *(sample(time + duration - zero, 5, 100 if duration >= slowest else 1)
                                    for time, duration in frames))
    lab.run("trace", "merge", run.folder, path, "-o", merged)
    answer = ask(lab, "slices", merged)
    assert (by_name(answer)["fog"]["count_per_frame"], by_name(answer)["fog"]["total_per_frame_ns"]) == (1, 1000)
    stalls, steady = answer["gpu_counters"]
    assert stalls["name"] == "stalls" and stalls["in_slow_frames"] > 10 and steady["mean"] == pytest.approx(5)
