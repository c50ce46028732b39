"""Long runs in little memory, and the lack of memory."""
import resource
import tempfile
from pathlib import Path

import pytest

from support import BUILD, PROGRAMS, SDK, Result

pytestmark = pytest.mark.unsanitized


def capped(mebibytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)}


def test_a_long_run_fits_in_less_memory_than_its_frames_take(lab):
    # The temporary folder may itself be in memory.
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        lab.run("record", "-o", folder, "--warmup-frames", 0, "--timeout", "2m", PROGRAMS / "many-frames", 300000,
                60000, **capped(48))
        metrics = Result(Path(folder))["metrics"]
        again = lab.json(lab.start("report", "--json", "--warmup-frames", 0, folder))["metrics"]
    assert metrics["frames/count"] == metrics["scope=update/count"] == metrics["phase=play/frames/count"] == 300000
    assert metrics["counter=frame/median"] == 150000
    of_frames = [name for name in metrics if name.startswith(("frames/", "scope=", "counter="))]
    assert len(of_frames) > 30 and [again[name] for name in of_frames] == [metrics[name] for name in of_frames]


@pytest.mark.parametrize("name, content", [("log.csv", "frametime_ms\n" + "16\n" * 3000000),
                                           ("log.json", '{"a": [' + "{}," * 3000000 + "{}]}")], ids=["table", "JSON"])
def test_running_out_of_memory_is_an_error_and_no_crash(lab, name, content):
    (lab.folder / name).write_text(content)
    assert "out of memory" in lab.refuse("report", name, **capped(64))


def test_sampled_stacks_wait_on_disk(lab):
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        lab.run("record", "-o", folder, "--with", "stacks", "--timeout", "2m", SDK, "--spin-us", 20000, "--frames", 200,
                **capped(64))
        run = Result(Path(folder))
    assert run["probes"]["functions"][0]["self_per_frame_ns"] > 1e6


def test_a_crash_under_a_limit_on_address_space_names_framelab_s_share(lab):
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30,) * 2)}
    assert "ulimit -v" in lab.record("false", headless=False, code=3, **limited).said("crashed")
    assert "ulimit" not in lab.record("false", headless=False, code=3).said("crashed")
