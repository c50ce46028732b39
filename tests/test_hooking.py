"""Every route to a present, and every trap on the way."""
import subprocess
from pathlib import Path

import pytest

from support import GL, PROGRAMS, SDK, VULKAN, arm, faulty

ROUTES = ["linked", "dlsym", "default", "next", "proc", "dlsym-proc"]


@pytest.mark.parametrize("api, route", [(api, route) for api in ("glx", "egl") for route in ROUTES]
                         + [("egl", "damage-khr"), ("egl", "damage-ext")])
def test_route(lab, api, route):
    result = lab.record(GL, "--api", api, "--route", route, "--frames", 30)
    assert result.presents == [30] and result["api"] == api


@pytest.mark.parametrize("api", ["glx", "egl"])
def test_glvnd_without_libgl(lab, api):
    assert lab.record(PROGRAMS / "planted-glvnd", "--api", api, "--frames", 30).presents == [30]


@pytest.mark.parametrize("route", ["linked", "default", "proc"])
def test_plug_in_opened_with_rtld_local(lab, route):
    result = lab.record(PROGRAMS / "plug-in-host", PROGRAMS / "libplanted-plug-in.so", "--route", route, "--frames", 30)
    assert result.presents == [30]


@pytest.mark.parametrize("frame_on", ["present", "finish"])
def test_lookups_and_dlerror_are_as_without_framelab(lab, frame_on):
    alone = subprocess.run([PROGRAMS / "lookups"], capture_output=True, text=True, check=True).stdout
    assert "chained: 1\n" in alone and "libEGL eglSwapBuffers: found, no error" in alone
    assert lab.record("--frame-on", frame_on, "--metric", "process/wall_ns", PROGRAMS / "lookups").output == alone


def test_a_failed_swap_is_no_frame_and_keeps_its_error(lab):
    assert lab.record(GL, "--api", "egl", "--bad-swap-every", 3, "--frames", 30).presents == [30]


def test_a_failed_present_is_no_frame(lab):
    out_of_date = -1000001004
    result = lab.record(VULKAN, "--frames", 60, env=faulty(3, out_of_date))
    assert "presents: 40" in result.output and result.presents == [40]
    assert lab.record(VULKAN, "--frames", 60, "--windows", 2, env=faulty(3, out_of_date)).presents == [60, 40]
    result = lab.record(VULKAN, "--frames", 9, env=faulty(1, out_of_date), code=3)
    assert "every present failed" in result.said("no_frames")


def test_a_suboptimal_present_is_a_frame(lab):
    assert lab.record(VULKAN, "--frames", 30, env=faulty(2, 1000001003)).presents == [30]


def test_one_present_with_two_swapchains(lab):
    assert lab.record(VULKAN, "--frames", 30, "--windows", 2).presents == [30, 30]


def test_the_layer_passes_validation(lab):
    command = arm(VULKAN, "--windows", 2)
    result = lab.ab("--pairs", 1, "--frames", 30, "--schedule", "lockstep", command, command,
                    env={"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"})
    assert result.runs(0)[0].output == ""


def test_gl_over_vulkan_presents_once(lab):
    result = lab.record("MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink", GL, "--frames", 30)
    assert result["renderer"].startswith("zink")
    assert result.presents == [30] and result["api"] == "glx"


@pytest.mark.parametrize("program", [GL, VULKAN], ids=["gl", "vulkan"])
@pytest.mark.parametrize("launcher", [
    "{} && true", "exec {}", "env A=1 sh -c 'exec {}'", "{} &", "{} --fork wait", "{} --fork leave",
    "{} --close-descriptors 1", "python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:])' {}",
])
def test_launchers(lab, program, launcher):
    result = lab.record("--shell", launcher.format(f"{program} --frames 30"))
    assert result.presents == [30] and result["executable"] == program


def test_a_decimal_comma_changes_nothing(lab):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", lab.folder / "de_DE.UTF-8"], check=True)
    result = lab.record("--duration", "0.2s", GL, "--locale", "de_DE.UTF-8",
                        env={"LOCPATH": str(lab.folder), "LC_ALL": "de_DE.UTF-8"})
    assert result["api_version"] == "OpenGL 4.5"
    assert all(cell.isdigit() for row in result.frames for cell in row.values())


@pytest.mark.parametrize("program, call", [(GL, "finish"), (GL, "flush"), (VULKAN, "submit")])
def test_programs_that_never_present(lab, program, call):
    command = (program, "--end", call, "--frames", 30)
    assert lab.record("--frame-on", call, *command).presents == [30]
    assert f"--frame-on {call}" in lab.record(*command, code=3).said("no_frames")


def test_probes_without_address_space_give_no_figures(lab):
    # Room for the rings, and none for the probes' rows.
    result = lab.record("--with", "locks", "--shell", f"ulimit -v 500000; exec {SDK} --frames 30 --lock-us 2000",
                        headless=False)
    assert result.presents == [30] and "lock/wait_per_frame_ns" not in result["metrics"]
    assert "ulimit -v" in result.said("probe_incomplete")


def test_the_layer_is_for_the_child_alone(lab):
    result = lab.ab("--pairs", 1, "--metric", "process/wall_ns", "--prepare", "env", "env", "env")
    assert "FRAMELAB_VULKAN" in result.runs(0)[0].output
    assert "FRAMELAB_" not in (result.folder / "hooks.log").read_text()


@pytest.mark.parametrize("wrapper", ["env LD_PRELOAD=", "env VK_LOADER_LAYERS_DISABLE=~implicit~"])
def test_vulkan_is_seen_behind_a_wrapper_that_shuts_others_out(lab, wrapper):
    assert lab.record(*wrapper.split(), VULKAN, "--frames", 30).presents == [30]


def test_the_layer_joins_a_search_path_that_replaces_the_usual_one(lab):
    result = lab.record("--metric", "process/wall_ns", "VK_IMPLICIT_LAYER_PATH=/own", "printenv",
                        "VK_IMPLICIT_LAYER_PATH", headless=False)
    ours, own = result.output.strip().split(":")
    assert own == "/own" and Path(ours, "VkLayer_framelab.json").exists()
