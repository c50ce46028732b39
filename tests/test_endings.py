"""Runs that go wrong keep their frames, say why, and leave nothing behind (which the lab fixture checks)."""
import json
import os
import platform
import shutil
import signal

import pytest

from support import GL, PROGRAMS, Result, VULKAN, arm, injects_32_bit, read_rows, wait_until


def await_frames(folder, count=20):
    wait_until(lambda: (folder / "frames.csv").exists() and len(read_rows(folder / "frames.csv")) > count, "frames")


@pytest.mark.parametrize("program", [GL, VULKAN], ids=["gl", "vulkan"])
@pytest.mark.parametrize("fault", [signal.SIGSEGV, signal.SIGKILL])
def test_crash(lab, program, fault):
    result = lab.record(program, "--crash-at", 51, "--signal", int(fault), code=3)
    assert result["status"] == "invalid" and fault.name in result.said("crashed")
    assert len(result.frames) == 49


def test_a_crash_behind_a_wrapper_that_succeeds(lab):
    assert "SIGSEGV" in lab.record("--shell", arm(GL, "--crash-at", 51) + " | cat", code=3).said("crashed")


def test_a_failing_exit_status(lab):
    command = (GL, "--frames", 30, "--exit-code", 7, "--last-words", "out of cheese")
    assert "status 7" in (said := lab.record(*command, code=3).said("crashed")) and "out of cheese" in said
    assert lab.record("--ignore-exit-code", *command)["exit_code"] == 7


def test_timeout_ends_the_whole_tree(lab):
    stubborn = arm(GL, "--ignore-sigterm", 1, "--sleep-us", 1000)
    result = lab.record("--timeout", "3s", "--shell", f"setsid sleep 600 & {stubborn}", code=3)
    assert result.invalid_codes == {"timeout"} and len(result.frames) > 20


def test_hang(lab):
    result = lab.record("--hang-timeout", "1s", GL, "--hang-at", 31, code=3)
    assert result.invalid_codes == {"hang"} and result.presents == [30]


def test_too_few_frames(lab):
    assert "100 were asked for" in lab.record("--frames", 100, GL, "--frames", 100, code=3).said("too_few_frames")
    assert lab.record("--frames", 100, GL, "--frames", 101)["metrics"]["frames/count"] == 100
    assert "at least 10" in lab.record(GL, "--frames", 10, code=3).said("too_few_frames")


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_interrupt(lab, interrupt):
    process, folder = lab.begin("record", GL, "--sleep-us", 1000, start_new_session=True)
    await_frames(folder)
    os.killpg(process.pid, interrupt)
    result = Result(folder, *lab.finish(process, 130))
    assert "interrupted" in result.codes and result["metrics"]["frames/count"] >= 10
    assert len(result.frames) == result.presents[0] - 1
    assert not lab.processes() and not list(lab.folder.glob("framelab-xauth*"))


def test_a_killed_framelab_leaves_its_frames_and_no_process(lab):
    process, folder = lab.begin("record", GL, "--sleep-us", 1000)
    await_frames(folder)
    assert {"Xvfb", "planted-gl"} <= set(lab.processes().values())
    process.kill()
    lab.finish(process, -signal.SIGKILL)
    again = json.loads(lab.run("report", "--json", folder)[0])
    assert again["status"] == "invalid" and again["findings"][0]["code"] == "incomplete"
    assert again["metrics"]["frames/count"] >= 10


def test_leftover_processes_are_ended(lab):
    assert "leftover_processes" in lab.record("--shell", f"sleep 600 & {GL} --frames 30").codes


def test_a_program_that_writes_over_the_shared_memory(lab):
    assert "events_lost" in lab.record(GL, "--frames", 50, "--scribble-at", 30, code=3).invalid_codes


def test_output_is_capped(lab):
    result = lab.record("--metric", "process/wall_ns", "head", "-c", 300 << 20, "/dev/zero")
    assert "44.0 MiB" in result.said("output_truncated")
    assert (result.folder / "output.log").stat().st_size == 256 << 20
    (result.folder / "output.log").unlink()


CAUSES = [([PROGRAMS / "idle-static"], "statically linked"), ([GL, "--frames", 0], "never presents"),
          (["true"], "never presents")]
if platform.machine() == "x86_64" and not injects_32_bit():
    CAUSES += [([PROGRAMS / "idle-32"], "32-bit"), (["--shell", f"{PROGRAMS}/idle-32; true"], "-Dinject_32_bit=true")]


@pytest.mark.parametrize("command, cause", CAUSES)
def test_no_frames_names_the_cause(lab, command, cause):
    result = lab.record(*command, code=3)
    assert cause in result.said("no_frames") and "--metric process/wall_ns" in result.said("no_frames")
    assert not any(name.startswith("frames/") for name in result["metrics"])


def test_no_frames_from_a_setuid_program(lab):
    program = "/usr/bin/mount"
    if os.getuid() == 0:
        program = shutil.copy("/bin/true", lab.folder / "privileged")
        os.chown(program, 65534, 65534)
        os.chmod(program, 0o4755)
    assert "setuid" in lab.record(program, "--version", code=3).said("no_frames")


def test_no_frames_without_a_display(lab):
    said = lab.record("glxgears", headless=False, code=3).said("no_frames")
    assert "no display" in said and "--headless" in said


def test_a_crash_counts_although_a_launcher_starts_the_program_again(lab):
    assert "crashed" in lab.record("--shell", f"{GL} --crash-at 20 | cat; {GL} --frames 50", code=3).codes


def test_another_look_does_not_make_a_short_run_valid(lab):
    folder = lab.record("--frames", 500, GL, "--frames", 50, code=3).folder
    assert json.loads(lab.run("report", "--json", "--stream", 1, folder)[0])["status"] == "invalid"
