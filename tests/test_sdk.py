"""The SDK, debug labels and kernel markers, in real programs."""
import json
import os
import subprocess

import pytest

from support import BUILD, GL, ROOT, SDK, VULKAN, arm
from traces import ask, by_name, rows

WHOLE = ("--metric", "process/wall_ns")
SOURCE = """
#include <framelab/trace.h>
static int calls;
static const char *name(void) { calls++; return "outer"; }
static void work(int number)
{
    FRAMELAB_SCOPE(name()); FRAMELAB_SCOPE("inner");
    FRAMELAB_COUNTER("number", number);
#ifdef __cplusplus
    throw number;
#endif
}
int main(void)
{
    int i;
    for (i = 0; i < 12; i++) {
#ifdef __cplusplus
        try { work(i); } catch (int) {}
#else
        work(i);
#endif
        FRAMELAB_FRAME();
    }
    return calls == (FRAMELAB_IS_RECORDING() ? 12 : 0) ? 0 : 1;
}
"""


def record(lab, *words, **options):
    return lab.record(*words, headless=False, **options)


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++11")])
def test_the_header_in_c_and_cpp_linked_and_compiled_out(lab, compiler):
    def build(name, *flags):
        subprocess.run([*compiler, "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-I{ROOT}/include", "-",
                        "-xnone", *flags, "-o", lab.folder / name], input=SOURCE, text=True, check=True)
        assert subprocess.run(lab.folder / name).returncode == 0
        return lab.folder / name

    run = record(lab, "--warmup-frames", 0, build("linked", BUILD / "src/inject/sdk/libframelab-trace.a"))
    assert rows(lab, run.folder, "SELECT name, depth, count(dur) FROM slices WHERE name IN ('inner', 'outer') "
                "GROUP BY 1, 2") == [("inner", 1, 12), ("outer", 0, 12)]
    assert "no_frames" in record(lab, build("bare", "-DFRAMELAB_DISABLE"), code=3).codes


def test_a_headless_simulation_has_frames_scopes_counters_and_phases(lab):
    run = record(lab, "--warmup-frames", 9, SDK, "--frames", 110, "--physics-us", 1000, "--combat-at", 61)
    metrics = run["metrics"]
    assert (run["api"], run.presents, metrics["frames/count"]) == ("sdk", [110], 100)
    assert "frames/present_mean_ns" not in metrics and "recording: 1" in run.output
    assert metrics["scope=physics/count"] == 100 and metrics["scope=physics/count_per_frame"] == 1
    assert metrics["scope=physics/median_ns"] >= 1e6 and metrics["scope=physics/p95_ns"] >= 4e6
    assert metrics["scope=update/total_per_frame_ns"] == pytest.approx(
        metrics["scope=update/self_per_frame_ns"] + metrics["scope=physics/total_per_frame_ns"])
    assert 0.5 < metrics["scope=update/total_per_frame_ns"] / metrics["frames/interval_mean_ns"] < 1
    assert metrics["scope=GPU/shadows/median_ns"] == metrics["scope=GPU/shadows/self_per_frame_ns"] == 5000000
    assert [metrics[f"counter=entities/{figure}"] for figure in ("min", "mean", "last")] == [11, 60.5, 110]
    assert metrics["instant=spawn/count"] == 10
    assert (metrics["phase=walk/frames/count"], metrics["phase=combat/frames/count"]) == (59, 50)
    assert metrics["phase=combat/frames/interval_median_ns"] > 4e6
    assert all(word in run.stdout for word in ("physics", "entities", "combat", "spawn"))
    assert rows(lab, run.folder, "SELECT name FROM threads") == [("simulation",)]
    again = json.loads(lab.run("report", "--json", "--warmup-frames", 59, run.folder)[0])["metrics"]
    assert again["scope=physics/count"] == 50 and again["counter=entities/min"] == 61


def test_the_trace_names_the_scope_of_a_hitch(lab):
    run = record(lab, "--warmup-frames", 0, SDK, "--frames", 40, "--spike-at", 25)
    worst = ask(lab, "frames", run.folder)["worst_frames"][0]
    assert (worst["frame"], worst["slices"][0]["name"], worst["slices"][0]["thread"]) == (25, "physics", "simulation")
    assert 4e8 < worst["slices"][0]["self_ns"] < worst["duration_ns"]


def test_threads_and_a_forked_child_lose_nothing(lab):
    run = record(lab, *WHOLE, SDK, "--frames", 0, "--workers", 150, "--child", 1)
    assert run["metrics"]["scope=job odd/count"] == run["metrics"]["scope=job even/count"] == 151 * 500
    assert not {"events_lost", "events_skipped"} & run.codes and run["metrics"]["scope=forking/count"] == 1
    assert rows(lab, run.folder, "SELECT count(DISTINCT pid), count(DISTINCT name) FROM threads") == [(2, 151)]


def test_many_scopes_are_all_there_and_are_no_memory_growth(lab):
    run = record(lab, "--warmup-frames", 0, SDK, "--frames", 301, "--burst", 2000, "--sleep-us", 8000)
    assert run["metrics"]["scope=tiny/count"] == 600000 and not {"events_lost", "memory_growth"} & run.codes


@pytest.mark.unsanitized
def test_lost_events_are_counted_and_give_no_false_sums(lab):
    run = record(lab, "--warmup-frames", 0, "--hang-timeout", 0, SDK, "--frames", 30, "--stop-host-at", 15, code=3)
    assert run.invalid_codes == {"suspended"}
    assert run.finding("events_lost")["severity"] == "note" and run["metrics"]["process/events_lost"] > 1e6
    assert "scope=physics/median_ns" in run["metrics"] and "scope=physics/count" not in run["metrics"]
    assert run["metrics"]["frames/count"] == 29
    assert ask(lab, "slices", run.folder)["skipped"] == {"lost_by_tracer": 1}


@pytest.mark.unsanitized
def test_children_that_never_give_their_block_back_do_not_use_the_pool_up(lab):
    run = record(lab, *WHOLE, SDK, "--frames", 0, "--child", 4500)
    assert run["metrics"]["scope=job odd/count"] == 4500 * 500


def test_a_scope_called_frame_is_not_added_to_the_frames(lab):
    run = record(lab, SDK, "--frames", 30, "--label", "frame")
    assert by_name(ask(lab, "slices", run.folder))["frame"]["count"] == 30


def test_stray_events_and_secrets_in_names(lab):
    run = record(lab, SDK, "--frames", 30, "--stray", 1, "--label", "get https://me:hunter22@host/a\033")
    assert "1 end without a begin, and 1 impossible value" in run.said("events_skipped")
    assert b"hunter22" not in (run.folder / "trace.pftrace").read_bytes() and "hunter22" not in json.dumps(run)
    assert "\033" not in run.stdout and any(name.startswith("scope=get https://") for name in run["metrics"])


def test_lockstep_on_marks_ranks_the_scopes_and_hides_parked_time(lab):
    result = lab.ab("--pairs", 6, "--frames", 60, arm(SDK, "--physics-us", 500, "--extra-us", 900),
                    arm(SDK, "--physics-us", 4000), headless=False)
    assert (result["schedule"], result.chosen["verdict"]) == ("lockstep", "slower")
    first, second = result["scopes"][:2]
    assert (first["name"], second["name"], second["mean"]) == ("physics", "extra", 0) and first["difference"] > 3e6
    assert "extra (vanished)" in result.stdout and "physics" in lab.run("report", result.folder)[0]
    assert "scope=physics/median_ns" in {each["metric"] for each in result["comparisons"]}
    # One in about four holds a whole turn of the other arm, of 30 ms.
    assert min(run["metrics"]["scope=finish/mean_ns"] for run in result.runs(0)) < 2e5


@pytest.mark.parametrize("marks, schedule", [(1, "lockstep"), (0, "runs")])
def test_a_scope_as_the_metric(lab, marks, schedule):
    result = lab.ab("--metric", "scope=render/median_ns", "--pairs", 5, "--turn-frames", 12, *(
        arm(SDK, "--marks", marks, "--frames", 200, "--render-us", micros) for micros in (900, 200)), headless=False)
    assert (result["schedule"], result.chosen["verdict"]) == (schedule, "faster")
    assert result["scopes"][0]["name"] == "render"


def test_metrics_that_do_not_exist(lab):
    assert "p95_ns" in lab.refuse("record", "--metric", "scope=physics/p96_ns", SDK)
    assert "framelab report" in record(lab, "--metric", "scope=none/count", SDK, "--frames", 30, code=3).said(
        "metric_missing")


@pytest.mark.parametrize("words, api", [((), "glx"), (("--frame-on", "mark"), "sdk"), (("--stream", "sdk"), "sdk")])
def test_presents_come_before_marks(lab, words, api):
    run = lab.record(*words, GL, "--marks", 1, "--frames", 40)
    assert run["api"] == api and "llvmpipe" in run["renderer"]


@pytest.mark.parametrize("words", [(GL, "--groups", "linked"), (GL, "--groups", "proc"),
                                   (GL, "--api", "egl", "--groups", "proc"), (VULKAN, "--labels", 1)])
def test_debug_groups_and_labels_are_scopes(lab, words):
    run = lab.record("--warmup-frames", 0, *words, "--frames", 31)
    assert run["metrics"]["scope=scene/count"] == run["metrics"]["scope=clear/count"] == 30
    assert "scene;clear" in lab.run("trace", "slices", "--folded", run.folder)[0]


MARKING = (SDK, "--frames", 31, "--marker", "/sys/kernel/tracing/trace_marker")


def test_markers_where_they_are_permitted(lab):
    probes = json.loads(lab.start("doctor", "--json", "--headless", "--duration", "1ms").communicate()[0])["probes"]
    run = record(lab, "--with", "markers", "--warmup-frames", 0, *MARKING)
    if not next(probe for probe in probes if probe["name"] == "markers")["works"]:
        assert "probe_unavailable" in run.codes
        return
    marked = by_name(ask(lab, "slices", run.folder))["marked"]
    assert "diagnostic" in run.codes and marked["count"] == 31 and marked["median_ns"] >= 3e5
    assert run["metrics"]["counter=level/last"] == 31
    nests = "marked;update;physics" in lab.run("trace", "slices", "--folded", run.folder)[0]
    assert nests != ("PID namespace" in run.said("diagnostic"))


@pytest.mark.unsanitized
def test_markers_without_permission(lab):
    as_nobody = ["-U", "--map-user=1000", "--map-group=1000", "-m", lab.command]
    stdout = lab.run(*as_nobody, "record", "--json", "-o", "out", "--with", "markers", *MARKING, command="unshare")[0]
    findings = {finding["code"]: finding for finding in json.loads(stdout)["findings"]}
    is_open_to_all = os.access("/sys/kernel/tracing/instances", os.W_OK)
    assert "diagnostic" in findings if is_open_to_all else "as root" in findings["probe_unavailable"]["hint"]
