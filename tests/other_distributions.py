"""What Debian 12 cannot run. scripts/check-bare runs these in Debian 13, with a Debian 11 at /opt/old."""
import glob

import pytest

from support import BUILD, VULKAN

LIBRARIES = BUILD / "src/inject"


@pytest.mark.parametrize("shim, settings, name", [("amdgpu", [], "RADV"), ("nouveau", ["NOUVEAU_CHIPSET=164"], "NVK")])
@pytest.mark.parametrize("options", [[], ["--pin-clock"], ["--with", "calls,allocs,locks"]], ids=str)
def test_real_drivers_load_and_are_named(lab, shim, settings, name, options):
    del lab.environment["LIBGL_ALWAYS_SOFTWARE"]
    library, = glob.glob(f"/usr/lib/*/lib{shim}_noop_drm_shim.so")
    result = lab.record("--frame-on", "submit", *options, f"LD_PRELOAD={library}", "VK_LOADER_DRIVERS_DISABLE=*lvp*",
                        *settings, VULKAN, "--end", "submit", "--frames", 30)
    assert result.presents == [30] and name in result["renderer"] and "software_renderer" not in result.codes


@pytest.mark.parametrize("options", [[], ["--pin-clock", "--with", "calls,allocs,locks"]], ids=str)
def test_the_libraries_load_under_the_glibc_of_steams_runtime(lab, options):
    words = ["bwrap", "--unshare-user", "--bind", "/opt/old/usr", "/usr", "--ro-bind", "/opt/old/etc", "/etc",
             "--ro-bind", "/opt/old/lib", "/lib", "--ro-bind", "/opt/old/lib64", "/lib64", "--dev", "/dev",
             "--ro-bind", "/tmp", "/tmp", "--ro-bind", LIBRARIES, LIBRARIES, "glxgears"]
    assert lab.record("--frames", 30, *options, "--", *words)["api"] == "glx"
