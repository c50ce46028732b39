"""The planted scene of programs/scene.h, through each API."""
import shutil
from urllib.parse import urlencode

import pytest

from support import PROGRAMS, ROOT

NATIVE = ["gl", "es", "vulkan"]
WEB = ["webgl2", "webgpu"]
PASSES = ["cull", "shadows", "opaque", "fog", "compose"]
VALIDATED = "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation"
TWO_QUEUES = [f"VK_LAYER_PATH={PROGRAMS}", "VK_INSTANCE_LAYERS=VK_LAYER_TEST_queues"]
VULKAN_WAYS = [{"reuse": 1}, {"secondary": 1}, {"dynamic": 1}, {"reuse": 1, "secondary": 1, "dynamic": 1}]


def apis(*quick):
    """All of them, and the others as slow tests."""
    return [pytest.param(api, marks=[] if api in quick else pytest.mark.slow) for api in NATIVE + WEB]


def scene(api, site=None, **settings):
    """The words of a target."""
    if api in WEB:
        shutil.copy(ROOT / "tests/scene.html", site.folder)
        return [f"{site.url}/scene.html?{urlencode({'api': api, **settings})}"]
    if api == "es":
        settings["api"] = "es"
    options = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
    return [str(PROGRAMS / ("scene-vulkan" if api == "vulkan" else "scene-gl")), *options]


def passes_of(api):
    """WebGL has no compute shaders, and no label for its canvas."""
    return [*PASSES[1:-1], "window #1"] if api == "webgl2" else PASSES


def by_name(rows):
    return {row["name"]: row for row in rows}
