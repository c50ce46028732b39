"""Unmodified programs, with exact counts where the program fixes them."""
import re
import subprocess

import pytest

from support import GL

SCENE = ("-s", "200x150", "-b", "build:nframes=40")


def test_glxgears(lab):
    result = lab.record("--frames", 100, "--", "glxgears", "-geometry", "320x200")
    assert result["metrics"]["frames/count"] == 100
    assert (result["api"], result["width"], result["height"]) == ("glx", 320, 200)
    assert result["renderer"].startswith("llvmpipe") and result["driver"].startswith("Mesa")


@pytest.mark.parametrize("program, api, version", [("glmark2", "glx", "OpenGL 4"), ("glmark2-es2", "egl", "OpenGL ES")])
def test_glmark2_on_x11(lab, program, api, version):
    result = lab.record("--warmup-frames", 0, "--", program, *SCENE)
    assert result.presents == [40] and result["metrics"]["frames/count"] == 39
    assert (result["api"], result["width"], result["height"]) == (api, 200, 150)
    assert result["api_version"].startswith(version)
    assert result["renderer"] == re.search(r"GL_RENDERER:\s+(.*)", result.output)[1]


@pytest.mark.parametrize("program", ["glmark2-wayland", "glmark2-es2-wayland"])
@pytest.mark.parametrize("mode, interval", [("fifo", 1), ("immediate", 0)])
def test_glmark2_on_wayland(lab, weston, program, mode, interval):
    result = lab.record("--", program, "--swap-mode", mode, *SCENE, headless=False)
    assert result.presents == [40]
    assert (result["api"], result["swap_interval"]) == ("egl", interval)
    assert mode != "fifo" or result["metrics"]["frames/fps"] < 70


def test_glmark2_off_screen(lab):
    command = ("--", "glmark2", "--off-screen", *SCENE)
    assert "--frame-on finish" in lab.record(*command, code=3).said("no_frames")
    assert lab.record("--frame-on", "finish", *command).presents == [40]


def test_neverball(lab):
    result = lab.record("--frames", 12, "--", "/usr/games/neverball")
    assert result["metrics"]["frames/count"] == 12
    assert (result["width"], result["height"]) == (800, 600)


def test_glretrace(lab, desktop):
    subprocess.run(["apitrace", "trace", "-o", "made.trace", GL, "--frames", "30"], cwd=lab.folder,
                   env=lab.environment, check=True, timeout=60, capture_output=True)
    result = lab.record("--", "glretrace", "-b", "made.trace")
    assert "Rendered 30 frames" in result.output
    assert result.presents == [30]


def test_vkcube(lab):
    result = lab.record("--warmup-frames", 0, "--", "vkcube", "--c", 60, "--width", 200, "--height", 100)
    assert result.presents == [60] and result["metrics"]["frames/count"] == 59
    assert (result["api"], result["width"], result["height"], result["present_mode"]) == ("vulkan", 200, 100, "fifo")
