"""What a run folder holds."""
import json
import math
import re
import shutil
import subprocess

import numpy
import pytest

from support import GL, VULKAN, Result, arm


def test_metrics_follow_from_the_frames(lab):
    result = lab.record("--frames", 250, "--warmup-frames", 7, GL, "--hitch-every", 40, "--hitch-ms", 5)
    rows = [row for row in result.frames if 9 <= int(row["frame"]) <= 258]
    metrics = result["metrics"]
    for family in ("interval", "cpu", "present"):
        values = numpy.array([int(row[f"{family}_ns"]) for row in rows])
        assert metrics[f"frames/{family}_mean_ns"] == pytest.approx(values.mean())
        for name, percent in (("median", 50), ("p95", 95), ("p99", 99), ("p99.9", 99.9), ("max", 100)):
            assert metrics[f"frames/{family}_{name}_ns"] == numpy.percentile(values, percent, method="inverted_cdf")
    intervals = sorted(int(row["interval_ns"]) for row in rows)
    assert metrics["frames/count"] == len(rows) == 250
    assert metrics["frames/fps"] == pytest.approx(250e9 / sum(intervals))
    assert metrics["frames/low1_fps"] == pytest.approx(3e9 / sum(intervals[-3:]))
    assert metrics["frames/low0.1_fps"] == pytest.approx(1e9 / intervals[-1])
    assert int(rows[-1]["time_ns"]) - int(rows[0]["time_ns"]) == sum(int(row["interval_ns"]) for row in rows[1:])


@pytest.mark.parametrize("program", [GL, VULKAN], ids=["gl", "vulkan"])
def test_planted_time_lands_in_the_right_figures(lab, program):
    metrics = lab.record("--frames", 20, program, "--spin-us", 10000, "--sleep-us", 20000)["metrics"]
    assert metrics["frames/interval_median_ns"] >= 30e6
    assert 10e6 <= metrics["frames/cpu_median_ns"] < 18e6
    assert 0 < metrics["frames/present_median_ns"] < 10e6
    assert metrics["process/wall_ns"] > 600e6 and 200e6 < metrics["process/cpu_ns"]


def test_hitches_are_counted(lab):
    result = lab.record("--warmup-frames", 0, GL, "--frames", 45, "--sleep-us", 40000, "--hitch-every", 20,
                        "--hitch-ms", 200)
    assert 2 <= result["metrics"]["frames/hitches"] <= 3


def test_the_warmup_is_detected(lab):
    result = lab.record("--frames", 200, GL, "--slow-start", 30, "--slow-start-ms", 40, "--sleep-us", 1000)
    assert result["warmup_frames"] >= 29 and result["metrics"]["frames/count"] == 200
    assert result["metrics"]["frames/interval_p95_ns"] < 40e6 and "--warmup-frames 0" in result.said("long_warmup")


def test_a_duration_is_measured_time(lab):
    metrics = lab.record("--duration", "500ms", GL, "--sleep-us", 1000)["metrics"]
    total_ns = metrics["frames/count"] * metrics["frames/interval_mean_ns"]
    assert 500e6 <= total_ns <= 500e6 + metrics["frames/interval_max_ns"]


def test_peak_memory_is_the_whole_trees(lab):
    hungry = arm(GL, "--memory-kib", 300 << 10, "--frames", 100, "--sleep-us", 15000)
    peak = lab.record("--shell", f"{hungry} & {hungry}; wait")["metrics"]["process/peak_rss_bytes"]
    assert 600 << 20 < peak < 900 << 20


def test_streams(lab):
    command = (GL, "--windows", 2, "--frames", 60)
    result = lab.record(*command)
    assert result.presents == [60, 30] and result["width"] == 160 and "several_streams" in result.codes
    for selector in ("2", "80x60"):
        assert lab.record("--stream", selector, *command)["width"] == 80
    assert "160x120" in lab.record("--stream", "9", *command, code=3).said("no_frames")
    again = json.loads(lab.run("report", "--json", "--stream", 2, "--warmup-frames", 0, result.folder)[0])
    assert again["metrics"]["frames/count"] == 29


def test_each_process_is_a_stream(lab):
    result = lab.record("--shell", f"{GL} --frames 20; {VULKAN} --frames 40 --sleep-us 20000")
    assert result.presents == [20, 40] and result["api"] == "vulkan"


def test_the_swap_interval_is_the_one_that_the_program_got(lab):
    assert lab.record(VULKAN, "--mode", "immediate", "--frames", 30)["swap_interval"] == 0
    # This driver clamps it.
    assert lab.record(GL, "--api", "egl", "--swap-interval", 1000, "--frames", 30)["swap_interval"] == 1


def test_identity(lab):
    def git(*words):
        return subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words],
                              cwd=lab.folder, check=True, capture_output=True, text=True).stdout.strip()

    shutil.copy(GL, lab.folder / "game")
    (lab.folder / "source").write_text("1")
    git("init")
    git("add", "source")
    git("commit", "-m", "first")
    result = lab.record("OWN=1", "./game", "--frames", 30, env={"MESA_NO_DITHER": "1", "UNRELATED": "1"})
    notes = subprocess.run(["readelf", "-n", GL], capture_output=True, text=True).stdout
    assert result["command"] == ["./game", "--frames", "30"]
    assert result["build_id"] == re.search(r"Build ID: (\w+)", notes)[1]
    assert result["git"] == {"commit": git("rev-parse", "HEAD"), "dirty": False}
    assert result["host"]["kernel"] in subprocess.run(["uname", "-a"], capture_output=True, text=True).stdout
    assert {"OWN", "MESA_NO_DITHER"} <= set(result["environment"]) and "UNRELATED" not in result["environment"]
    (lab.folder / "source").write_text("2")
    assert lab.record("./game", "--frames", 30)["git"]["dirty"]


def test_secrets_reach_no_file_of_framelabs(lab):
    command = arm("API_TOKEN=hush1", "RENDER_PASS=shadow", GL, "--password", "hush2", "--frames", 30, "--last-words",
                  "https://me:hush3@example.invalid/?key=hush4")
    environment = {"VK_AUTH": "hush5", "MESA_CREDENTIAL": "hush6"}
    results = [lab.record(command + " --exit-code 1", env=environment, code=3),
               lab.ab("--pairs", 1, "--prepare", "SECRET=hush7 true", command, command, env=environment)]
    for result in results:
        written = [path.read_text(errors="replace") for path in result.folder.rglob("*")
                   if path.is_file() and path.name != "output.log"]
        text = "".join(written) + result.stdout + result.stderr
        assert "hush" not in text and "shadow" in text


def test_json_is_all_that_is_printed(lab):
    result = lab.record("--json", GL, "--frames", 30, "--last-words", "chatter")
    assert json.loads(result.stdout) == result
    assert (result["schema"], result["kind"]) == (1, "run") and result.output == "chatter\n"


def test_report_prints_the_same_again(lab):
    result = lab.record(GL, "--frames", 200)
    stdout, _ = lab.run("report", result.folder)
    assert result.stdout == stdout + f"Results: {result.folder}\n"
    assert re.search("[▁▂▃▄▅▆▇█]{60}", stdout)
    stdout, _ = lab.run("report", "-v", result.folder)
    bars = re.findall(r"^ *\S+ \S+ to +\S+ \S+ +\S* ?(?<= )(\d+)$", stdout, re.MULTILINE)
    assert sum(map(int, bars)) == result["metrics"]["frames/count"]
    assert math.isclose(float(re.search(r"^(\S+) fps", stdout, re.MULTILINE)[1]), result["metrics"]["frames/fps"],
                        rel_tol=0.01)


def test_only_framelabs_own_folders_are_replaced(lab):
    command = ("--metric", "process/wall_ns", "true")
    lab.run("record", *command)
    [folder] = (lab.folder / "framelab-out").iterdir()
    assert re.fullmatch(r"\d{8}-\d{6}-true", folder.name)
    (folder / "notes.txt").write_text("mine")
    lab.run("record", "-o", folder, *command, "again")
    assert Result(folder)["command"] == ["true", "again"] and (folder / "notes.txt").exists()
    (lab.folder / "theirs").mkdir()
    (lab.folder / "theirs/run.json").write_text("mine")
    assert "did not make it" in lab.refuse("record", "-o", "theirs", *command)
    assert (lab.folder / "theirs/run.json").read_text() == "mine"


def test_redaction_spares_the_rest(lab):
    result = lab.record("--shell", f'TOKEN=hush; {GL} --frames 30; echo "bad $TOKEN"; exit 1', code=3,
                        env={"AUTH_MODE": "llvm"})
    assert result["renderer"].startswith("llvmpipe") and "exit 1" in result["command"][2]
    assert "bad REDACTED" in result.said("crashed")
