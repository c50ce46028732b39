"""No output replaces a file of the user's, or an input."""
import json
import shutil
import stat

import pytest
from PIL import Image

from suites import Repository, run_suite, shell, write_manifest
from support import GL, ROOT, SDK

TRACE = json.dumps([{"ph": "X", "name": "frame", "ts": 10 * i, "dur": 5, "pid": 1, "tid": 1} for i in range(20)])
LOG = "frametime_ms\n" + "10\n11\n" * 20
QUICK = ["--frames", 12, "--warmup-frames", 0]


def write(lab, files):
    for name, text in files.items():
        (lab.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (lab.folder / name).write_text(text)
    return files


def read(lab, files):
    return {name: (lab.folder / name).read_text() for name in files}


def listing(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_a_reused_folder_loses_only_what_framelab_wrote(lab):
    lab.run("ab", "-o", "out", "--start-when", "now", "--pairs", 1, *QUICK, SDK, SDK)
    lab.run("record", "-o", "out", "--headless", "--screenshot", 3, *QUICK, GL)
    mine = write(lab, {f"out/{name}": name for name in (
        "logs/mine.log", "screenshots/frame-9.png", "summary.md", "runs/A-1/notes", "traces/a.trace", "diff.png")})
    lab.run("record", "-o", "out", *QUICK, SDK)
    lab.run("record", "-o", "fresh", *QUICK, SDK)
    assert read(lab, mine) == mine
    assert listing(lab.folder / "out") == listing(lab.folder / "fresh") | set(mine.values())


def test_a_users_file_in_the_way_is_refused_before_anything_is_lost(lab):
    lab.run("record", "-o", "out", *QUICK, SDK)
    mine = write(lab, {"out/summary.md": "mine"})
    before = listing(lab.folder / "out")
    words = ["ab", "-o", "out", "--start-when", "now", "--pairs", 1, *QUICK, SDK, SDK]
    said = lab.refuse(*words)
    assert "out/summary.md" in said and "--force" in said
    assert read(lab, mine) == mine and listing(lab.folder / "out") == before
    lab.run(*words, "--force")
    assert read(lab, mine) != mine


def test_a_file_that_the_user_has_edited_is_theirs(lab):
    write_manifest(lab, shell("true"))
    run_suite(lab)
    mine = write(lab, {"out/summary.md": "My notes on this night"})
    assert "summary.md" in lab.refuse("suite", "run", "-o", "out") and read(lab, mine) == mine


def test_a_folder_of_format_1_is_replaced_but_for_the_users_files(lab):
    shutil.copytree(ROOT / "tests/stored/1/run", lab.folder / "out")
    (lab.folder / "out/run.json.gz").rename(lab.folder / "out/run.json")
    mine = write(lab, {"out/logs/mine.log": "a", "out/screenshots/menu.png": "b", "out/summary.md": "c"})
    lab.run("record", "-o", "out", *QUICK, SDK)
    assert read(lab, mine) == mine and not (lab.folder / "out/screenshots/frame-2.png").exists()


def test_a_list_that_names_files_outside_its_folder_removes_none(lab):
    lab.run("record", "-o", "out", *QUICK, SDK)
    mine = write(lab, {"mine": "a", "other/mine": "b"})
    (lab.folder / "out/link").symlink_to("../other")
    with open(lab.folder / "out/.framelab", "a") as journal:
        journal.write(f"- ../mine\n- link/mine\n- {lab.folder}/mine\n")
    lab.run("record", "-o", "out", *QUICK, SDK)
    assert read(lab, mine) == mine


WRITERS = {
    "record": ["record", "-q", *QUICK, "--html", "{}", SDK],
    "report": ["report", "log.csv", "--html", "{}"],
    "compare": ["compare", "--metric=frames/fps", "--a", "log.csv", "--b", "log.csv", "--html", "{}"],
    "convert": ["trace", "convert", "a.json", "{}"],
    "merge": ["trace", "merge", "a.json", "a.json", "--offset", "0", "-o", "{}"],
    "image diff": ["image", "diff", "a.png", "a.png", "-o", "{}"],
}


@pytest.mark.parametrize("writer, name", [
    ("record", "page.html"), ("report", "page.html"), ("compare", "page.html"), ("convert", "main.c"),
    ("convert", "b.json"), ("convert", "b.json.gz"), ("merge", "b.pftrace"), ("image diff", "b.png")])
def test_one_rule_for_every_output(lab, writer, name):
    write(lab, {"log.csv": LOG, "a.json": TRACE})
    Image.new("RGB", (8, 8)).save(lab.folder / "a.png")
    words = [name if word == "{}" else word for word in WRITERS[writer]]
    mine = write(lab, {name: TRACE if "json" in name else "<!doctype html><title>mine</title>", f"{name}.part": "x"})
    assert "--force" in lab.refuse(*words) and read(lab, mine) == mine
    path = lab.folder / name
    real = path.rename(lab.folder / "real")
    real.chmod(0o600)
    path.symlink_to("real")
    lab.run(*words[:2], "--force", *words[2:])
    lab.run(*words)
    assert path.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o600
    assert real.read_bytes() != mine[name].encode() and (lab.folder / f"{name}.part").read_text() == "x"


def test_an_input_is_not_replaced_even_by_force(lab):
    mine = write(lab, {"log.csv": LOG, "a.json": TRACE, "page.html": "<!doctype html>"})
    (lab.folder / "link").symlink_to("a.json")
    for words in (["report", "--force", "log.csv", "--html", "log.csv"],
                  ["trace", "convert", "--force", "a.json", "link"],
                  ["record", "--force", "--html", "page.html", f"file://{lab.folder}/page.html?fast=1"],
                  ["record", "--force", "--html", "page.html", "sh", "./page.html"]):
        assert "input" in lab.refuse(*words), words
    assert read(lab, mine) == mine


def test_a_runs_own_trace_is_not_taken_for_a_converted_one(lab):
    lab.run("record", "-o", "out", *QUICK, SDK)
    write(lab, {"a.json": TRACE})
    assert "--force" in lab.refuse("trace", "convert", "a.json", "out/trace.pftrace")


def test_a_baseline_or_references_in_the_result_folder_are_kept(lab):
    scenario = shell(f"exec {GL} --size $(cat size)", frames=12, warmup_frames=0, pin_clock=True, screenshot=[5])
    write(lab, {"size": "100x100"})
    write_manifest(lab, scenario)
    run_suite(lab, "--headless", folder="night")
    picture = lab.folder / "night/screenshots/s0/frame-5.png"
    before = picture.read_bytes()
    write(lab, {"size": "100x90"})
    (lab.folder / "last").symlink_to("night")
    for baseline in ("night", "night/report.json", "last"):
        assert "input" in lab.refuse("suite", "run", "--headless", "--force", "-o", "night", "--baseline", baseline)
    write_manifest(lab, {**scenario, "references": "last/screenshots/s0"})
    assert "references" in lab.refuse("suite", "run", "--headless", "-o", "night")
    assert picture.read_bytes() == before
    write_manifest(lab, scenario)
    shutil.copy(lab.folder / "night/report.json", lab.folder / "moved.json")
    assert "missing" in run_suite(lab, "--headless", "--baseline", "moved.json", code=3)["scenarios"][0]["reason"]


def test_a_result_that_was_private_stays_so(lab):
    lab.run("record", "-o", "out", *QUICK, SDK)
    paths = [lab.folder / "out" / name for name in ("run.json", "output.log", "trace.pftrace")]
    for path in paths:
        path.chmod(0o600)
    lab.run("record", "-o", "out", *QUICK, SDK)
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o600] * 3


def test_calibrations_at_once_all_count(lab):
    repository = Repository(lab)
    write_manifest(lab, shell("echo \"{\\\"t_ns\\\": $$}\"", parser={"kind": "json"}))
    repository.commit("Start", notes="")
    for process in [lab.start("suite", "calibrate", "-o", f"out-{index}") for index in range(8)]:
        lab.finish(process)
    assert json.loads((lab.folder / "framelab-calibration.json").read_text())["count"] == 8


@pytest.mark.parametrize("program", [
    [SDK, "--buffered", 1, "--say-at", 3],
    ["/usr/bin/python3", "-c", f"import subprocess; print('rea' + 'dy'); subprocess.run('{SDK}')"],
], ids=["c", "python"])
def test_the_log_has_what_the_program_had_buffered(lab, program):
    lab.environment.pop("PYTHONUNBUFFERED", None)
    assert "ready\n" in lab.record(*QUICK, *program, headless=False).output
