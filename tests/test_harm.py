"""A program runs under framelab as it does alone, and framelab lasts through the usual limits and signals."""
import json
import os
import re
import resource
import signal
import subprocess
import time

import pytest

from suites import Repository, codes, shell, write_manifest
from support import GL, SDK, arm, process_state, read_rows, wait_until

WALL = ["--metric", "process/wall_ns"]


def compile_c(lab, source, *flags):
    subprocess.run(["cc", "-xc", "-", "-o", "program", *flags], input=source, text=True, cwd=lab.folder, check=True)
    return "./program"


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("probe", ["calls", "gpu", "allocs"])
def test_a_sanitized_program_reaches_main(lab, sanitizer, probe):
    program = compile_c(lab, '#include <stdio.h>\nint main(void) { puts("in main"); }', f"-fsanitize={sanitizer}")
    # ThreadSanitizer cannot start where the kernel spreads mappings more widely than it expects.
    result = lab.record(*WALL, "--with", probe, "setarch", "-R", program, headless=False)
    assert result.output == "in main\n"


def test_inherited_descriptors_reach_the_program(lab):
    script = 'for n in 3 4 5; do echo "from $n" >$n; done; exec "$@" 3<3 4<4 5<5'
    lab.run("-c", script, "sh", lab.command, "record", "-o", "out", *WALL, "--shell", "cat <&3; cat <&4; cat <&5",
            command="sh")
    assert (lab.folder / "out/output.log").read_text() == "from 3\nfrom 4\nfrom 5\n"


def test_mlockall_locks_the_programs_memory_and_not_framelabs(lab):
    program = compile_c(lab, """
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/mman.h>
        char untouched[4 << 20];
        int main(void) {
            if (mlockall(MCL_CURRENT | MCL_FUTURE)) return 1;
            return system("grep VmRSS /proc/$PPID/status");
        }""")
    output = lab.record(*WALL, "--with", "allocs", program, headless=False).output
    assert 4 << 10 < int(re.search(r"\d+", output)[0]) < 40 << 10


@pytest.mark.unsanitized
def test_many_headless_arms_fit_the_usual_descriptor_limit_and_keep_it(lab):
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    result = lab.measure("sweep", "--knob", "n=" + ",".join(map(str, range(20))), "--pairs", 1, "--frames", 10,
                         "--warmup-frames", 0, "--screen", "64x64", "--shell", f"ulimit -n; exec {SDK} --label {{n}}",
                         preexec_fn=lower)
    assert result["schedule"] == "lockstep" and result.runs(19)[0].output.startswith("256\n")


@pytest.mark.parametrize("whom", ["framelab", "sh", "planted-sdk"])
def test_a_run_that_was_stopped_is_invalid(lab, whom):
    process, folder = lab.begin("record", "--start-when", "now", "--shell", f"{SDK} --sleep-us 5000; true",
                                headless=False)
    wait_until(lambda: (folder / "frames.csv").exists() and len(read_rows(folder / "frames.csv")) > 20, "frames")
    [pid] = [pid for pid, name in lab.processes().items() if name == whom]
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: process_state(pid) == "T", "the stop")
    time.sleep(1)
    os.kill(pid, signal.SIGCONT)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    process.wait(30)
    process.communicate()
    result = json.loads((folder / "run.json").read_text())
    assert result["status"] == "invalid" and "suspended" in codes(result)


@pytest.mark.parametrize("words", [
    ["diagnose", "sleep", 60], ["suite", "gate", "--base", "HEAD~", "--build", "sleep 60"],
    ["suite", "run", "--build", "sleep 60"], ["bisect", "HEAD~", "HEAD", "--build", "sleep 60", "true"],
    ["ab", "--git", "HEAD~..HEAD", "--build", "sleep 60", "true"], ["ab", "sleep 60", "true"]], ids=lambda w: w[0])
def test_an_early_kill_leaves_a_result(lab, words):
    repository = Repository(lab)
    write_manifest(lab, shell("true"))
    repository.commit("Start", notes="a")
    repository.commit("Go on", notes="b")
    split = 2 if words[0] == "suite" else 1
    process = lab.start(*words[:split], "-o", "out", *words[split:])
    wait_until(lambda: "sleep" in lab.processes().values(), "the first step")
    process.kill()
    lab.finish(process, -signal.SIGKILL)
    assert "incomplete" in codes(lab.json(lab.start("report", "--json", "out")))


@pytest.mark.alone
def test_sigcont_without_a_stop_spoils_nothing(lab):
    process, folder = lab.begin("record", "--duration", "1s", SDK, "--sleep-us", 5000, headless=False)
    wait_until(lambda: (folder / "frames.csv").exists() and len(read_rows(folder / "frames.csv")) > 20, "frames")
    process.send_signal(signal.SIGCONT)
    assert "suspended" not in lab.result(process, folder).codes


def test_a_program_without_frames_keeps_its_buffers(lab):
    program = compile_c(lab, """
        #include <stdio_ext.h>
        int main(void) { puts("a line"); printf("%zu\\n", __fpending(stdout)); }""")
    assert lab.record(*WALL, program, headless=False).output == "a line\n7\n"


def test_no_hang_is_claimed_where_the_check_is_off(lab):
    result = lab.record("--hang-timeout", 0, "--timeout", "4s", SDK, "--hang-at", 20, headless=False, code=3)
    assert "timeout" in result.codes and "hang" not in result.codes


def test_a_checkpoint_loses_no_instant(lab):
    words = ["--warmup-frames", 0, GL, "--frames", 65, "--visit-every", 10]
    counts = [lab.record(*more, *words)["metrics"]["instant=menu/count"] for more in ([], ["--checkpoint", "menu"])]
    assert counts == [6, 6]


def test_a_checkpoints_group_names_it(lab):
    script = f"{GL} --sleep-us 5000 & sleep 1; for at in menu cave menu; do echo at $at; sleep 0.3; done; wait"
    result = lab.record("--duration", "2.5s", "--checkpoint", r"output:^at (\w+)", "--shell", script)
    assert sorted((one["checkpoint"], one["visit"]) for one in result["checkpoints"]) == [
        ("cave", 1), ("menu", 1), ("menu", 2)]


def test_a_counter_that_lockstep_lacks_is_named(lab):
    result = lab.measure("sweep", "--knob", "n=1,2", "--pairs", 1, "--frames", 30, "--counter", "frames/span_ns",
                         arm(SDK, "--sleep-us", 1000, "--label", "{n}"), headless=False)
    assert "second instance" not in json.dumps(result["findings"])


def test_every_suite_command_takes_the_manifest_as_an_operand(lab):
    path = write_manifest(lab, shell("true", id="only"), folder="there")
    assert "only" in lab.run("suite", "list", path)[0] and "only" in lab.run("suite", "run", path)[0]
    assert "one manifest" in lab.refuse("suite", "list", path, "--manifest", path)
