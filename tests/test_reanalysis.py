"""A result is a pure function of its recording: analysed again, a run of any backend gives what it gave live."""
import json

import pytest

from support import BUILD, GL, SDK, VULKAN, arm, read_rows

PAGE = """<canvas></canvas><script>const gl = document.querySelector("canvas").getContext("webgl");
(function draw() { gl.clear(gl.COLOR_BUFFER_BIT); requestAnimationFrame(draw); })();</script>"""
RUNS = {
    "probes": (0, "--duration", "1s", "--with", "calls,gpu,allocs,sched", "--screenshot", 3, "--phase", "early=1..20",
               "--frame-budget", "2ms", GL, "--sleep-us", 2000),
    "scopes": (0, "--frames", 50, "--around", "output:.:-1s..1s", SDK, "--sleep-us", 2000),
    "watched": (0, "--duration", "1s", "--watch-window", VULKAN, "--sleep-us", 5000),
    "invalid": (3, "--frames", 5, "--warmup-frames", 0, "--require-gpu", GL),
    "crashed": (3, "--shell", f"{GL} --frames 30; exit 7"),
    "page": (0, "--frames", 40, "file:page.html"),
    "remote": (0, "--via", "env", "--frames", 40, "--with", "calls", GL, "--sleep-us", 2000),
    "log": (0, "--shell", "--frames-from", "log.csv", "(echo frametime_ms; yes 10 | head -50) > log.csv"),
}


def again(lab, folder, *words):
    return lab.json(lab.start("report", "--json", *words, folder))


def without_invocation(document):
    return {key: value for key, value in document.items() if key != "invocation"}


@pytest.mark.parametrize("kind", RUNS)
def test_a_run_that_is_analysed_again_gives_the_same_result(lab, kind):
    (lab.folder / "page.html").write_text(PAGE)
    lab.environment["PATH"] = f"{BUILD}:{lab.environment['PATH']}"
    code, *words = [f"file://{lab.folder}/page.html" if word == "file:page.html" else word for word in RUNS[kind]]
    result = lab.record(*words, code=code)
    stored = without_invocation(result)
    # Nothing may be taken from the stored result.
    (result.folder / "run.json").write_text(json.dumps({**result, "metrics": {}, "findings": []}))
    assert without_invocation(again(lab, result.folder, "--stream", result["stream"])) == stored


def test_each_run_of_a_comparison_does_so_too(lab):
    result = lab.ab("--frames", 20, "--pairs", 1, arm(GL, "--sleep-us", 1000), arm(GL, "--sleep-us", 3000))
    paths = list(result.folder.glob("runs/*/run.json"))
    assert result["schedule"] == "lockstep" and len(paths) >= 4
    for path in paths:
        assert without_invocation(again(lab, path, "--stream", 1)) == without_invocation(json.loads(path.read_text()))


@pytest.mark.parametrize("has_recording", [True, False])
def test_a_frame_budget_changes_no_finding(lab, has_recording):
    result = lab.record("--frames", 5, "--warmup-frames", 0, "--require-gpu", GL, "--sleep-us", 6000, code=3)
    if not has_recording:
        (result.folder / "recording.json").unlink()
    revised = again(lab, result.folder, "--frame-budget", "5ms")
    assert revised["status"] == "invalid" and revised["findings"] == result["findings"]
    assert result["metrics"].items() < revised["metrics"].items()
    assert revised["metrics"]["frames/over_budget_count"] == 5


def test_other_frames_leave_out_what_was_summed_over_the_recorded_ones(lab):
    result = lab.record("--frames", 40, "--warmup-frames", 0, "--metric", "calls/per_frame", GL)
    revised = again(lab, result.folder, "--warmup-frames", 10)
    assert revised["first_frame"] == 12 and revised["status"] != "invalid"
    assert "calls/per_frame" not in revised["metrics"] and "probes" not in revised
    assert revised["metrics"]["process/wall_ns"] == result["metrics"]["process/wall_ns"]


def test_an_agent_sends_no_result(lab):
    lab.environment["PATH"] = f"{BUILD}:{lab.environment['PATH']}"
    result = lab.record("--via", "sh -c '\"$@\" | tee sent' sh", "--frames", 20, GL)
    sent = (lab.folder / "sent").read_bytes()
    assert b"recording.json" in sent and b"interval_mean_ns\":" not in sent and b"software_renderer" not in sent
    assert "software_renderer" in result.codes


def test_the_silence_of_one_stream_is_no_hang_of_another(lab):
    result = lab.record("--duration", "1s", "--stream", "vulkan", "--timeout", "1500ms", GL, "--sleep-us", 1000, code=3)
    other = again(lab, result.folder, "--stream", 1)
    assert other["metrics"]["frames/count"] > 100 and "hang" not in {one["code"] for one in other["findings"]}
    assert "frames/count" not in again(lab, result.folder, "--warmup-frames", 0)["metrics"]


@pytest.mark.parametrize("lost", ["host.csv", "recording.json"])
def test_a_finding_about_the_host_outlives_a_lost_file(lab, lost):
    (lab.folder / "make").write_text("sleep 1; (echo frametime_ms; yes 10 | head -50) > log.csv")
    other, _ = lab.begin("record", "--duration", "3s", SDK, "--sleep-us", 5000, headless=False)
    result = lab.record("--frames-from", "log.csv", "sh", "make", headless=False)
    lab.finish(other)
    (result.folder / lost).unlink()
    for words in (["--frame-budget", "5ms"], ["--warmup-frames", 1]):
        assert "overlapping_run" in {one["code"] for one in again(lab, result.folder, *words)["findings"]}


def test_too_long_a_warm_up_for_a_log_is_said(lab):
    result = lab.record(*RUNS["log"][1:], headless=False)
    assert "Lower --warmup-frames" in lab.run("report", "--warmup-frames", 48, result.folder)[0]


@pytest.mark.parametrize("is_after", [True, False])
def test_a_window_may_close_once_its_last_frame_is_shown(lab, is_after):
    """framelab's last look at the window races with a program that ends by itself."""
    result = lab.record("--frames", 10, "--warmup-frames", 0, GL, "--sleep-us", 100000)
    rows = read_rows(result.folder / "host.csv")
    last_ns = int(result.frames[-1]["time_ns"])
    hidden = [row for row in rows if row["window_hidden"] and (int(row["time_ns"]) > last_ns) == is_after]
    hidden[-1]["window_hidden"] = "1"
    (result.folder / "host.csv").write_text("".join(",".join(row) + "\n" for row in [rows[0], *map(dict.values, rows)]))
    analysed = lab.json(lab.start("report", "--json", "--stream", 1, result.folder))
    assert ("window_hidden" in str(analysed["findings"])) != is_after
