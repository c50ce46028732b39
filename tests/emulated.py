"""An aarch64 build records aarch64 programs under qemu-user. Only `scripts/check-builds aarch64` runs this."""
import json
import shutil
import subprocess

import numpy
import pytest
from PIL import Image

from support import BUILD, GL, PROGRAMS, ROOT, SDK, VULKAN, arm

SYSROOT = ROOT / "build-sysroot-arm64"
QEMU = [shutil.which("qemu-aarch64-static"), "-L", SYSROOT]
QUICK = ["--frames", 20, "--warmup-frames", 3]


def write_launcher(path, program):
    path.write_text(f'#!/bin/sh\nexec {arm(*QEMU, program)} "$@"\n')
    path.chmod(0o755)


@pytest.fixture
def emulated(lab):
    """The kernel is not told of the emulator, so each program, and the keeper too, is started through it."""
    tree = lab.folder / "tree"
    shutil.copytree(BUILD / "src/inject", tree / "src/inject", ignore=shutil.ignore_patterns("*.p", "*.[ac]"))
    shutil.copy(BUILD / "framelab", tree)
    write_launcher(tree / "src/inject/run-keeper", BUILD / "src/inject/run-keeper")
    write_launcher(tree / "command", tree / "framelab")
    driver = {"library_path": f"{SYSROOT}/usr/lib/aarch64-linux-gnu/libvulkan_lvp.so", "api_version": "1.3.0"}
    (tree / "driver.json").write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    lab.environment.update(VK_ICD_FILENAMES=str(tree / "driver.json"))
    return {"command": tree / "command"}


def test_marks_scopes_and_probes(lab, emulated):
    run = lab.record(*QUICK, "--with", "allocs,locks", *QEMU, SDK, "--physics-us", 5000, "--allocs", 700, "--lock-us",
                     20000, headless=False, **emulated)
    metrics = run["metrics"]
    assert metrics["frames/count"] == metrics["scope=physics/count"] == 20
    assert 4.9e6 <= metrics["scope=physics/median_ns"] < metrics["frames/interval_median_ns"]
    assert 700 <= metrics["alloc/count_per_frame"] < 710
    assert run["probes"]["allocations"][0]["name"] == "planted_allocations"
    assert run["probes"]["locks"][0]["name"] == "planted_slow_lock"


def test_lookups_and_dlerror_are_as_without_framelab(lab, emulated):
    alone = subprocess.run([*QEMU, PROGRAMS / "lookups"], capture_output=True, text=True, check=True).stdout
    assert "chained: 1\n" in alone and "libEGL eglSwapBuffers: found, no error" in alone
    run = lab.record("--metric", "process/wall_ns", *QEMU, PROGRAMS / "lookups", headless=False, **emulated)
    assert run.output == alone


def test_lockstep_with_a_pinned_clock(lab, emulated):
    command = arm(*QEMU, PROGRAMS / "planted-clocks", "--pause", "condition", "--pause-us", 2000)
    result = lab.ab(*QUICK, "--schedule", "lockstep", "--pairs", 1, "--pin-clock", command, command, headless=False,
                    **emulated)
    times = [int(line.split()[1]) for line in result.runs(0)[0].output.splitlines() if line.startswith("time")]
    assert set(numpy.diff(times)[1:]) == {16666667}


@pytest.mark.parametrize("words", [[GL, "--route", "dlsym"], [GL, "--api", "egl", "--route", "next"], [VULKAN]],
                         ids=["glx", "egl", "vulkan"])
def test_presents_calls_and_a_screenshot(lab, emulated, words):
    run = lab.record("--screenshot", 7, "--with", "calls", *QEMU, *words, "--frames", 30, "--draws", 6, **emulated)
    assert run.presents == [30] and run["metrics"]["calls/draws_per_frame"] >= 6
    assert Image.open(run.folder / "screenshots/frame-7.png").getpixel((1, 1))[:2] == (64 + 7 * 37 % 191,
                                                                                       64 + 7 * 59 % 181)
