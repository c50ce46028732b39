"""--with allocs, locks, sched and stacks."""
import json

import pytest

from support import SDK
from traces import rows

QUICK = ["--frames", 60, "--warmup-frames", 3]


def record(lab, probes, *words, **options):
    return lab.record(*QUICK, "--with", probes, SDK, *words, headless=False, **options)


def works(lab, name):
    probes = json.loads(lab.start("doctor", "--json", "--headless", "--duration", "1ms").communicate()[0])["probes"]
    return next(probe["works"] for probe in probes if probe["name"] == name)


def test_planted_allocations_are_counted_exactly_on_each_thread(lab):
    before = record(lab, "allocs")["metrics"]
    run = record(lab, "allocs", "--allocs", 700, "--worker-allocs", 300)
    metrics = run["metrics"]
    assert metrics["alloc/count_per_frame"] - before["alloc/count_per_frame"] == 1000
    assert metrics["alloc/bytes_per_frame"] - before["alloc/bytes_per_frame"] == 100000
    assert (metrics["allocs=helper/count_per_frame"], metrics["allocs=helper/bytes_per_frame"]) == (300, 30000)
    site = run["probes"]["allocations"][0]
    assert site["name"] == "planted_allocations" and site["location"].startswith("plant_threads.c:")
    assert site["per_frame"] == pytest.approx(1000, rel=0.25)
    assert "plant_threads_frame;planted_allocations " in (run.folder / "allocs.folded").read_text()
    assert rows(lab, run.folder, "SELECT count(*) FROM counters WHERE name = 'alloc/count_per_frame'") == [(60,)]


def test_a_lock_with_a_deadline_counts_too(lab):
    assert record(lab, "locks", "--lock-us", 20000, "--timed-lock", 1)["metrics"]["lock/wait_per_frame_ns"] > 1e7


def test_locks_are_ranked_by_time_and_not_by_count(lab):
    run = record(lab, "locks", "--lock-us", 20000, "--quick-locks", 8)
    first, second = run["probes"]["locks"][:2]
    assert (first["name"], second["name"]) == ("planted_slow_lock", "planted_quick_lock")
    assert second["per_frame"] > first["per_frame"]
    assert run["metrics"]["lock/wait_per_frame_ns"] > first["presenting_per_frame_ns"] > 1e7
    assert record(lab, "locks")["metrics"]["lock/wait_per_frame_ns"] == 0


def test_a_hot_function_and_a_hitchs_own_are_named_first(lab):
    run = record(lab, "stacks", "--hot", 3000, "--hot-hitch-every", 25, "--hot-hitch", 40000)
    if not works(lab, "stacks"):
        assert "perf_event_paranoid" in run.said("probe_unavailable") and "probes" not in run
        return
    functions = {row["name"]: row for row in run["probes"]["functions"]}
    assert next(iter(functions)) == "planted_hot_function"
    assert functions["main"]["total_per_frame_ns"] > functions["planted_hot_function"]["self_per_frame_ns"]
    assert sum(row["self_per_frame_ns"] for row in functions.values()) == pytest.approx(
        run["metrics"]["frames/cpu_mean_ns"], rel=0.3)
    assert run["probes"]["hitch_functions"][0]["name"] == "planted_hitch_function"
    assert ";plant_frame;plant_threads_frame;planted_hot_function " in (run.folder / "stacks.folded").read_text()


def test_each_threads_time_and_where_permitted_its_waits_and_wakers(lab):
    run = record(lab, "sched", "--job-us", 6000, "--spin-us", 2000, "--lock-us", 10000)
    metrics = run["metrics"]
    assert metrics["thread=helper/running_per_frame_ns"] == pytest.approx(6e6, rel=0.3)
    assert metrics["sched/running_per_frame_ns"] == pytest.approx(2.4e6, rel=0.4)
    assert sum(metrics[f"sched/{state}_per_frame_ns"] for state in ("running", "runnable", "blocked")) == pytest.approx(
        metrics["frames/interval_mean_ns"], rel=0.1)
    if not works(lab, "wakers"):
        assert "To allow it" in run.said("probe_unavailable")
        return
    assert {wait["name"] for wait in run["probes"]["waits"][:2]} == {"planted_slow_lock", "ask"}
    assert {(row["name"], row["woken"]) for row in run["probes"]["wakers"]} == {
        ("helper", "planted-sdk"), ("planted-sdk", "helper")}
    assert rows(lab, run.folder, "SELECT count(*) > 100 FROM slices WHERE name = 'blocked'") == [(1,)]


@pytest.mark.unsanitized
def test_in_a_container_wakers_are_said_to_be_unavailable(lab):
    doctor = lab.start("-rpf", "--mount-proc", lab.command, "doctor", "--json", "--headless", "--duration", "1ms",
                       command="unshare")
    wakers = next(probe for probe in json.loads(doctor.communicate()[0])["probes"] if probe["name"] == "wakers")
    assert not wakers["works"] and "PID namespace" in str(wakers)


@pytest.mark.unsanitized
def test_sched_without_privileges_has_its_totals_and_says_what_is_missing(lab):
    as_nobody = ["-U", "--map-user=1000", "--map-group=1000", "-m", lab.command]
    run = json.loads(lab.run(*as_nobody, "record", "--json", "-o", "out", *QUICK, "--with", "sched", SDK, "--sleep-us",
                             5000, command="unshare")[0])
    assert run["metrics"]["sched/blocked_per_frame_ns"] > 4e6
    hints = [finding["hint"] for finding in run["findings"] if finding["code"] == "probe_unavailable"]
    assert "wakers" in run["probes"] or "perf_event_paranoid" in hints[0]


def test_another_warm_up_drops_the_sums_of_other_frames(lab):
    run = record(lab, "allocs")
    again = json.loads(lab.run("report", "--json", "--warmup-frames", 20, run.folder)[0])
    assert "alloc/count_per_frame" in run["metrics"] and "alloc/count_per_frame" not in again["metrics"]
