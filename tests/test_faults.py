"""framelab killed at any moment, a host that fails it, and programs that misbehave."""
import contextlib
import json
import os
import random
import signal
import sqlite3
import time

import pytest

from suites import run_suite, write_manifest
from support import FRAMELAB, GL, SDK, Result, arm, read_rows, wait_until

STEADY = [SDK, "--sleep-us", 1000]


def test_sigkill_at_fifty_moments(lab):
    write_manifest(lab, {"command": arm(*STEADY), "frames": 20, "repetitions": 3})
    report = run_suite(lab, folder="night")
    for night in range(150):
        (lab.folder / f"night-{night}.json").write_text(
            json.dumps(report | {"started": f"{2000 + night}-01-01T00:00:00Z"}))
    commands = [["record", *STEADY], ["ab", "--frames", 20, arm(*STEADY), arm(*STEADY)], ["suite", "run"],
                ["history", "add", *sorted(lab.folder.glob("night-*.json"))]]
    moments, recovered = random.Random(1), 0
    for index in range(50):
        name, *words = commands[index % 4]
        out = lab.folder / f"out-{index}"
        place = ["--db", f"{out}.sqlite"] if name == "history" else ["-o", out]
        process = lab.start(name, *(words + place if name in ("suite", "history") else place + words))
        time.sleep(moments.uniform(0, 0.1 if name == "history" else 0.4))
        process.kill()
        process.communicate()
        wait_until(lambda: not lab.processes(), "the processes to end")
        assert all(json.loads(path.read_text())["schema"] == 1 for path in out.rglob("*.json"))
        if name == "record" and (out / "run.json").exists() and len(read_rows(out / "frames.csv")) > 20:
            assert lab.json(lab.start("report", "--json", out))["metrics"]["frames/count"] > 5
            recovered += 1
        with contextlib.closing(sqlite3.connect(f"{out}.sqlite")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'reports'").fetchall():
                assert database.execute("SELECT count(*) FROM reports").fetchone()[0] in (0, 150)
    assert recovered > 0


@pytest.mark.parametrize("mount, message", [("size=24k", "No space left"), ("ro", "Read-only")])
def test_a_full_or_read_only_disk(lab, mount, message):
    (lab.folder / "disk").mkdir()
    for words in (["record", "-o", "disk/out", *STEADY], ["ab", "-o", "disk/out", arm(*STEADY), arm(*STEADY)]):
        process = lab.start("-rm", "sh", "-c", f'mount -t tmpfs -o {mount} none disk && exec "$@"', "sh", FRAMELAB,
                            *words, command="unshare")
        stdout, stderr = process.communicate(timeout=60)
        assert process.returncode in (2, 3) and message in stdout + stderr and "disk/out" in stdout + stderr


def test_a_closed_pipe_loses_no_result(lab):
    process = lab.start("record", "-o", "out", "--frames", 20, *STEADY)
    process.stdout.close()
    process.stderr.close()
    assert process.wait(60) in (0, 3) and Result(lab.folder / "out")["metrics"]["frames/count"] == 20


def test_a_display_that_dies(lab):
    process, folder = lab.begin("record", GL, "--sleep-us", 1000)
    wait_until(lambda: (folder / "frames.csv").exists() and len(read_rows(folder / "frames.csv")) > 20, "frames")
    os.kill(next(pid for pid, name in lab.processes().items() if name == "Xvfb"), signal.SIGKILL)
    result = Result(folder, *lab.finish(process, 3))
    assert "crashed" in result.invalid_codes and result["metrics"]["frames/count"] > 5


THREADS = """/usr/bin/python3 -c 'import threading, time
for _ in range(1000): threading.Thread(target=time.sleep, args=[99]).start()
open("up", "w")' & until [ -e up ]; do sleep 0.1; done"""


@pytest.mark.parametrize("crowd", ["for i in $(seq 1000); do sleep 100 & done", THREADS], ids=["children", "threads"])
def test_a_thousand_children_or_threads(lab, crowd):
    result = lab.record("--shell", "--frames", 300, f"{crowd}; exec {arm(*STEADY)}", headless=False)
    assert result["metrics"]["frames/count"] == 300 and result["metrics"]["process/peak_threads"] > 1000


def test_a_folder_of_the_user_s_is_never_replaced(lab):
    (lab.folder / "mine").mkdir()
    (lab.folder / "mine/run.json").write_text("mine")
    (lab.folder / "link").symlink_to("mine")
    for place in ("mine", "link", "link/"):
        assert "mine" in lab.refuse("record", "-o", place, "true").replace("link", "mine")
    lab.run("record", "-o", "out", "--frames", 10, *STEADY)
    (lab.folder / "out/runs").symlink_to("../mine")
    lab.run("record", "-o", "out", "--frames", 10, *STEADY)
    assert (lab.folder / "mine/run.json").read_text() == "mine"
