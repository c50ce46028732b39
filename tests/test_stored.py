"""What earlier releases stored still opens, and their public names still exist.

tests/stored/1 is frozen: a change that fails here has to be made compatible, and the files stay as they are.
"""
import gzip
import json
import re
import shutil

import pytest

from suites import Repository, by_id, run_suite, write_manifest
from support import ROOT, declared_findings, read_rows

STORED = ROOT / "tests/stored/1"
# What `report` says of each folder, with runs of blanks as one.
SAYINGS = {
    "run": ["287 fps, 3.49 ms a frame, over 20 frames: not_quotable (uncapped, headless, clean source)",
            "llvmpipe (LLVM 15.0.6, 256 bits), Mesa 22.3.6, OpenGL 4.5, glx, 16x16", "early 48.8 ms 8 274 3.65 ms",
            "Over 4.00 ms: frames 2, by 1.22 ms", "peak memory 63.7 MiB", "Other processes used 1.44 of 2 cores"],
    "comparison": ["new is 149.4% slower (95% interval 105.5% to 202.7%; 5 pairs, lockstep, 2.5 s)",
                   "old 2.84 ms ± 213 µs", "planted 2.22 ms 6.49 ms +4.27 ms", "./game --sleep-us 6000",
                   "in turns of about 4 frames after 4 discarded", "In 8 of 10 runs (old, new)"],
    "sweep": ["size has an effect: up to +100.0% against 100 (5 pairs, whole runs, 115 ms)", "to the power of 1.00",
              "200 200 +100.0% +100.0% to +100.0% slower 1.47 MiB"],
    "diagnosis": ["Bound: cpu", "cpu 100% 9.56 ms", "10.9 ms +14.0%", "92.7% plant_frame",
                  "Next: framelab record --with stacks"],
    "suite": ["1 passed, 0 failed, 1 skipped; 2 notable metrics", "load_ms 130 130 130 0.0% 100 +30.0% notable",
              "This machine lacks gpu.", "Baseline 2026-12-25T18:48:52Z 5cafbc33dde5", "its budget is at most 120"],
    "gate": ["53cf4ffea7e7 regresses in 1 scenario against 5cafbc33dde5", "at most 120: broken, in the rerun too",
             "load_ms 100 130 +30.0% +30.0% to +30.0% 5.0% +30.0% regressed"],
    "bisection": ["9ef73976b1026cdaffb357e714b61f8c924f22c7 is the commit: +30.0%", "+30.0% to +30.0%; 6 pairs",
                  "5cafbc33dde5 good 0.0% 6 Load in 100 ms"],
}


@pytest.fixture
def stored(lab):
    """Copies the files to the lab's folder, with the large ones unpacked. Gives a function that loads a JSON one."""
    shutil.copytree(STORED, lab.folder, dirs_exist_ok=True)
    for path in list(lab.folder.rglob("*.gz")):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    return lambda name: json.loads((lab.folder / name).read_text())


def ask(lab, *words, code=0):
    return lab.json(lab.start(*words, "--json"), code)


def keys_of(value, above=""):
    """As paths, to any depth, but not those of metrics and findings, which come and go."""
    if isinstance(value, list):
        return set().union(*(keys_of(item, above) for item in value))
    if not isinstance(value, dict) or above.endswith(("/metrics", "/findings")):
        return set()
    return set().union(*({f"{above}/{key}"} | keys_of(item, f"{above}/{key}") for key, item in value.items()))


@pytest.mark.parametrize("folder", SAYINGS)
def test_a_result_opens_in_the_terminal_and_as_a_page(lab, stored, folder):
    text = " ".join(lab.run("report", folder, "--html", "page.html")[0].split())
    page = " ".join(re.sub(r"<[^>]*>", " ", (lab.folder / "page.html").read_text()).split())
    assert [saying for saying in SAYINGS[folder] if saying not in text] == []
    assert SAYINGS[folder][0] in page


def test_a_run_s_frames_samples_trace_and_screenshot_open(lab, stored):
    old, anew = stored("run/run.json"), ask(lab, "report", "run", "--warmup-frames", 10)
    intervals = [int(row["interval_ns"]) for row in read_rows(lab.folder / "run/frames.csv") if int(row["frame"]) > 11]
    assert anew["metrics"]["frames/interval_mean_ns"] == pytest.approx(sum(intervals) / len(intervals))
    assert anew["metrics"]["host/least_available_bytes"] == old["metrics"]["host/least_available_bytes"]
    assert keys_of(old) <= keys_of(ask(lab, "report", "run", "--frame-budget", "5ms"))
    frames = ask(lab, "trace", "frames", "run")
    assert (frames["frame_count"], frames["worst_frames"][0]["duration_ns"]) == (20, 4801091)
    lab.run("report", "run", "--html", "page.html")
    assert "data:image/png" in (lab.folder / "page.html").read_text()
    chosen = ask(lab, "compare", "run", "run")["comparisons"][0]
    assert chosen["a"]["median"] == pytest.approx(old["metrics"]["frames/interval_mean_ns"])
    lab.run("record", "-o", "run", "--metric", "process/wall_ns", "true")
    assert stored("run/run.json")["command"] == ["true"]


def test_the_manifest_means_the_same_and_the_report_is_a_baseline(lab, stored):
    (lab.folder / "cost.json").write_text('{"load_ms": 65}')
    old, new = stored("suite/report.json"), run_suite(lab, "--baseline", "suite")
    assert [one["definition"] for one in new["scenarios"]] == [one["definition"] for one in old["scenarios"]]
    load = by_id(new)["load"]["metrics"]["load_ms"]
    assert (load["baseline_median"], load["change"], load["notable"], len(load["samples"])) == (130, -0.5, True, 3)
    assert keys_of(old["scenarios"]) <= keys_of(new["scenarios"])


def test_the_history_knows_its_reports_and_takes_more(lab, stored):
    def series():
        return ask(lab, "history", "show", "--db", "history.sqlite", "--metric", "load_ms")["lanes"][0]["series"][0]

    step, = series()["change_points"]
    assert step["change"] == pytest.approx(0.3) and "53cf4ffea7" in json.dumps(step["to"])
    (lab.folder / "cost.json").write_text('{"load_ms": 130}')
    run_suite(lab, "--lane", "rig")
    added = ask(lab, "history", "add", "--db", "history.sqlite", "suite", "out")
    assert (added["known"], added["added"], series()["count"]) == (1, 1, 9)


def test_the_calibration_takes_another_sitting_and_bounds_a_gate(lab, stored):
    old = stored("framelab-calibration.json")
    more = ask(lab, "suite", "calibrate", "--from", "suite")
    assert more["count"] == 11 and "voided" not in more and keys_of(old) <= keys_of(more)
    assert more["scenarios"]["load"]["metrics"]["load_ms"] == {"bound": 0, "sittings": 11, "differences": 55}
    repository = Repository(lab)
    repository.commit("Start", **{"cost.json": '{"load_ms": 100}'})
    here = ask(lab, "suite", "calibrate", "--calibration", "here.json", "-o", "out")["identity"]
    (lab.folder / "moved.json").write_text(json.dumps({**old, "identity": here}))
    repository.commit("Regress", **{"cost.json": '{"load_ms": 130}'})
    gate = ask(lab, "suite", "gate", "--base", "HEAD~", "--pairs", 5, "--calibration", "moved.json", "-o", "out")
    assert gate["scenarios"][0]["checks"][0]["calibrated_bound"] == 0
    assert keys_of(stored("gate/gate.json")["scenarios"]) <= keys_of(gate["scenarios"])


def pinned_names():
    sections = re.findall(r"^\[(.*)\]\n([^[]*)", (STORED / "names.txt").read_text(), re.MULTILINE)
    return {title: set(names.split()) for title, names in sections}


def test_no_command_or_option_has_gone(lab):
    commands = {title: options for title, options in pinned_names().items() if title.startswith("framelab ")}
    assert len(commands) == 27
    for title, options in commands.items():
        titles = re.findall(r"^  (?:(-\w), )?(--[a-z-]+)", lab.run(*title.split()[1:], "--help")[0], re.MULTILINE)
        assert options <= {spelling for spellings in titles for spelling in spellings}, title


def test_no_finding_code_has_gone():
    assert "host_busy" in pinned_names()["findings"] <= set(declared_findings())


def test_no_metric_has_gone(lab):
    metrics = sorted(pinned_names()["metrics"]) + ["frames/none"]
    write_manifest(lab, *({"id": name, "command": "true", "metric": name, "frame_budget": "1ms", "also": 1}
                          for name in metrics))
    problem, = ask(lab, "suite", "check", code=2)["problems"]
    assert "frames/none" in problem["message"] and len(metrics) > 100
