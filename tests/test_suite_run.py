"""suite run: building, the report, failures and baselines."""
import json
import shutil
import signal
from xml.etree import ElementTree

import pytest

from suites import Repository, by_id, codes, medians, printing, run_suite, shell, write_manifest
from support import GL, ROOT, wait_until

JSON = {"kind": "json"}


@pytest.fixture
def example(lab):
    shutil.copytree(ROOT / "examples/suite", lab.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))


def test_the_example_uses_every_parser(lab, example):
    commit = Repository(lab).commit("Add the example", notes="")
    report = run_suite(lab, "--preset", "release", "--repetitions", 2,
                       env={"GITHUB_RUN_ID": "77", "GITHUB_TOKEN": "hunter2", "CI_JOB_TOKEN": "hunter2"})
    found = by_id(report)
    expected = {"jobs": "iterations=10000/workers=4/median_ns", "hashes": "case=xxh3/ns_per_operation",
                "queries": "ray cast/median_ns", "loading": "stages/parse_ns", "layers": "R7/layers=8/gpu_p95_ns",
                "frame-loop": "scope=Tick/p95_ns", "containers": "fill_vector/64/real_time_ns", "shading": "frames/fps"}
    for name, metric in expected.items():
        entry = found[name]["metrics"][metric]
        assert found[name]["status"] == "passed" and found[name]["metrics"]["process/wall_ns"]["median"] > 0
        assert [entry["min"], entry["max"]] == sorted(entry["samples"]) and entry["median"] == entry["min"] > 0
        assert entry["spread"] == pytest.approx(entry["max"] / entry["min"] - 1)
        assert all((lab.folder / "out" / path).exists() for path in found[name]["logs"] + found[name]["traces"])
    assert len({one["parser"] for one in found.values()}) == 8 and found["shading-4k"]["status"] == "skipped"
    assert report["git"] == {"commit": commit, "dirty": False} and report["compiler"].startswith(("GNU ", "Clang "))
    assert report["ci"]["GITHUB_RUN_ID"] == "77" and "hunter2" not in json.dumps(report)
    assert "llvmpipe" in report["device"]["selected"] and report["percentile_method"] == "nearest-rank"
    assert json.loads((lab.folder / "out/report.json").read_text()) == report
    assert "8 passed, 0 failed, 1 skipped" in (lab.folder / "out/summary.md").read_text()
    assert "case=xxh3/ns_per_operation" in lab.run("report", "-v", "out")[0]


def test_only_what_is_chosen_is_built_and_a_broken_target_fails_alone(lab, example):
    assert "cannot_run" in codes(run_suite(lab, "--no-build", "--scenario", "jobs", code=3)["scenarios"][0])
    run_suite(lab, "--build-dir", "b", "--scenario", "jobs")
    assert (lab.folder / "b/kernels").exists() and not (lab.folder / "b/renderer").exists()
    assert "CMAKE_BUILD_TYPE:STRING=Release" in (lab.folder / "b/CMakeCache.txt").read_text()
    (lab.folder / "kernels.c").write_text("#error no more")
    jobs, layers = run_suite(lab, "--build-dir", "b", "--scenario", "jobs,layers", code=3)["scenarios"]
    assert "build_failed" in codes(jobs) and "no more" in jobs["reason"] and layers["status"] == "passed"
    line = "mkdir {build_dir} && cc -o {build_dir}/{targets} {targets}.c"
    assert "GCC" in run_suite(lab, "--build-dir", "my build", "--scenario", "layers", "--build", line)["compiler"]


def test_incorrect_scenarios_fail_after_the_others_have_run(lab):
    hostile = "<b>&\"|../x"
    write_manifest(lab, shell("echo '<oops> \x01'; exit 4", id=hostile), shell("sleep 60", timeout_seconds=0.2),
                   {"command": "no-such-program"}, shell("echo >> count", warmup=2, repetitions=3, budgets={
                       "process/wall_ns": "1ns"}), shell("true", requires=["gpu"]))
    report = run_suite(lab, code=3)
    assert [one["status"] for one in report["scenarios"]] == ["failed"] * 3 + ["passed", "skipped"]
    assert [code in codes(one) for one, code in zip(report["scenarios"], (
        "crashed", "timeout", "cannot_run", "over_budget"))] == [True] * 4 and "scenario_failed" in codes(report)
    assert (lab.folder / "count").read_text() == "\n" * 5
    assert len(report["scenarios"][3]["metrics"]["process/wall_ns"]["samples"]) == 3
    suite = ElementTree.parse(lab.folder / "out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["5", "3", "1"]
    assert suite[0].get("name") == hostile and "<oops>" in suite[0].find("failure").get("message")
    assert "<b>" not in (lab.folder / "out/summary.md").read_text()
    assert report["scenarios"][0]["logs"][0].count("/") == 1


def test_a_variable_of_one_scenario_is_not_inherited_by_another(lab):
    show = ["sh", "-c", 'echo "{\\"a\\": ${A:-0}, \\"b\\": ${B:-0}, \\"c\\": ${C:-0}, \\"here\\": $(cat here)}"']
    write_manifest(lab, {"command": show, "parser": JSON}, {"command": show, "parser": JSON, "environment": {"A": 1}},
                   {"command": ["B=2", *show], "parser": JSON}, folder="sub")
    (lab.folder / "sub/here").write_text("5")
    inherited = dict.fromkeys("ABC", "9")
    assert [list(medians(one).values()) for one in run_suite(lab, "--manifest", "sub", env=inherited)["scenarios"]] == [
        [0, 0, 9, 5], [1, 0, 9, 5], [0, 2, 9, 5]]
    alone = run_suite(lab, "--manifest", "sub", "--scenario", "s0", env=inherited)
    assert list(medians(alone["scenarios"][0]).values()) == [0, 0, 9, 5]


def test_a_gpu_scenario_needs_a_real_and_steady_adapter(lab, host):
    device = host.root / "sys/class/drm/renderD128/device"
    device.mkdir(parents=True, exist_ok=True)
    (device / "uevent").write_text("DRIVER=amdgpu\nPCI_ID=1002:744C\n")
    rows = {"kind": "tagged-rows", "tables": [{"tag": "R", "columns": ["t"], "metrics": ["t"]}], "observe": ["GPU"]}
    changing = f"[ -e once ] && export GALLIUM_DRIVER=softpipe; touch once; exec {GL}"
    write_manifest(lab, {"command": GL, "frames": 12, "requires": ["gpu"]},
                   printing("GPU,lavapipe\nR,1", rows, requires=["gpu-amd"]),
                   printing("GPU,RX 7900\nR,1", rows, requires=["gpu"]), shell("true", requires=["gpu"]),
                   shell(changing, frames=12, warmup_frames=0, repetitions=2))
    report = run_suite(lab, "--headless", "--capability", "gpu-amd", "--device", "RX 7900", code=3)
    drawn, named, real, unknown, changed = report["scenarios"]
    assert [one["status"] for one in report["scenarios"]] == ["failed", "failed", "passed", "passed", "failed"]
    assert "software_renderer" in codes(drawn) & codes(named) and "adapter_unknown" in codes(unknown) - codes(real)
    assert "renderer_changed" in codes(changed) and report["lane"] == "RX 7900"
    assert (report["device"]["declared"], report["device"]["system"]) == ("RX 7900", "amdgpu 1002:744C")


def test_screenshots_must_match(lab):
    scenario = shell(f"exec {GL} --size $(cat size)", frames=12, warmup_frames=0, pin_clock=True, screenshot=[5])
    (lab.folder / "size").write_text("100x100")
    write_manifest(lab, {**scenario, "repetitions": 2})
    run_suite(lab, "--headless", folder="first")
    (lab.folder / "size").write_text("100x90")
    changed = run_suite(lab, "--headless", "--baseline", "first", code=3)["scenarios"][0]
    assert "screenshot_mismatch" in codes(changed) and "the baseline's" in changed["reason"]
    write_manifest(lab, {**scenario, "references": "out/screenshots/s0"},
                   {**scenario, "references": "first/screenshots/s0"},
                   {**scenario, "references": "nowhere"})
    assert [one["status"] for one in run_suite(lab, "--headless", folder="third", code=3)["scenarios"]] == [
        "passed", "failed", "failed"]


def trace_scenario(name):
    return {"id": name, "command": ["sh", "-c", 'cp trace "$2"', "sh"], "trace": True,
            "parser": {"kind": "perfetto-scopes"}}


def sitting(lab, values, microseconds, *words, **options):
    """`values` has a list for each metric, with a value for each of three runs."""
    for index in range(3):
        (lab.folder / f"values{index + 1}").write_text(json.dumps({name: row[index] for name, row in values.items()}))
    (lab.folder / "trace").write_text(json.dumps([{"name": name, "ph": "X", "pid": 1, "tid": 1, "ts": 0, "dur": length}
                                                  for name, length in microseconds.items()]))
    (lab.folder / "n").write_text("")
    return run_suite(lab, *words, **options)


def test_what_is_notable_against_a_baseline(lab):
    listed = shell("echo >> n; cat values$(wc -l < n)", parser=JSON, repetitions=3)
    write_manifest(lab, listed, trace_scenario("traced"), shell("true", id="gone"))
    sitting(lab,
            {"tenth": [100] * 3, "less": [100] * 3, "overlap": [100, 100, 130], "fell": [99, 100, 101], "zero": [0] * 3,
             "small_ns": [10] * 3, "lost": [1] * 3}, {"big": 2, "tiny": 1}, folder="old")
    write_manifest(lab, listed, trace_scenario("traced"), shell("true", id="new"))
    now = ({"tenth": [110] * 3, "less": [109.9] * 3, "overlap": [125, 150, 150], "fell": [50] * 3, "zero": [1] * 3,
            "small_ns": [20] * 3}, {"big": 2.25, "tiny": 1.249})
    report = sitting(lab, *now, "--baseline", "old/report.json")
    notable = {row["metric"]: row["change"] for row in report["baseline"]["notable"] if "process/" not in row["metric"]}
    assert {name: change for name, change in notable.items() if "scope" not in name} == {
        "tenth": pytest.approx(0.1), "fell": -0.5, "zero": None, "small_ns": 1}
    assert "scope=big/p95_ns" in notable and "scope=tiny/p95_ns" not in notable
    assert report["scenarios"][0]["vanished"] == ["lost"] and report["baseline"]["vanished_scenarios"] == ["gone"]
    assert "no_baseline" in codes(report["scenarios"][2]) and not codes(report)
    assert "Vanished since the baseline: lost" in (lab.folder / "out/summary.md").read_text()

    old = json.loads((lab.folder / "old/report.json").read_text())
    old["host"]["cpu"], old["percentile_method"] = "Another CPU", "linear"
    (lab.folder / "old/report.json").write_text(json.dumps(old))
    write_manifest(lab, {**listed, "environment": {"MODE": "fast"}}, trace_scenario("traced"))
    report = sitting(lab, *now, "--baseline", "old", "--device", "Another GPU")
    first, traced = report["scenarios"]
    assert codes(report) == {"host_differs", "device_differs", "method_differs"}
    assert "definition_differs" in codes(first) - codes(traced)
    assert "scope=big/p95_ns" in traced["omitted"] and "notable" not in traced["metrics"]["scope=big/p95_ns"]
    assert traced["metrics"]["scope=big/total_ns"]["notable"]
    assert "--baseline" in lab.refuse("suite", "run", "--baseline", "framelab.json")


def test_an_interrupted_suite_keeps_what_it_has(lab):
    write_manifest(lab, shell("true"), shell("touch started; sleep 60"), shell("true"))
    process = lab.start("suite", "run", "--json", "-o", "out")
    wait_until((lab.folder / "started").exists, "the second scenario")
    assert "incomplete" in codes(json.loads((lab.folder / "out/report.json").read_text()))
    process.send_signal(signal.SIGINT)
    assert [one["status"] for one in lab.json(process, code=130)["scenarios"]] == ["passed", "skipped", "skipped"]


def test_the_browser_counts_as_a_capability_wherever_a_run_would_find_it(lab):
    def is_detected(**variables):
        listing = lab.start("suite", "list", "--json", env={"PATH": str(lab.folder), **variables})
        return "chromium" in lab.json(listing)["capabilities"]

    write_manifest(lab, shell("true"))
    assert not is_detected() and is_detected(FRAMELAB_BROWSER="/bin/true")
    (lab.folder / "chromium-browser").symlink_to("/bin/true")
    assert is_detected()


def test_the_headline_of_a_suite_that_was_killed_says_so(lab):
    write_manifest(lab, shell("true"), shell("touch stuck; sleep 60"))
    process = lab.start("suite", "run", "-o", "out")
    wait_until((lab.folder / "stuck").exists, "the second scenario")
    process.kill()
    lab.finish(process, code=-9)
    assert "1 passed, 0 failed, 0 skipped; the suite was not finished" in lab.run("report", "out")[0]
