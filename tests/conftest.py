import contextlib
import fcntl
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from fake_host import FakeHost
from support import BUILD, Lab, injects_32_bit, serve, wait_until


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also the slow tests")


def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if config.getoption("--all") or not item.get_closest_marker("slow")]
    items[:] = [item for item in items if injects_32_bit() or not item.get_closest_marker("injects_32_bit")]
    # Together, as a worker idles while each of them waits for the machine to empty.
    items.sort(key=lambda item: bool(item.get_closest_marker("alone")))


@pytest.fixture(autouse=True)
def take_turns(request):
    """Tests run side by side, except those that need the machine to themselves."""
    with open(BUILD / "tests/queue.lock", "w") as queue, open(BUILD / "tests/machine.lock", "w") as machine:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(machine, fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield


@pytest.fixture
def lab(tmp_path):
    """Every test also checks that no process is left behind."""
    made = Lab(tmp_path)
    yield made
    try:
        wait_until(lambda: not made.processes(), "the processes to end", seconds=10)
    finally:
        for pid in made.processes():
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def desktop(lab):
    """An X display that is not framelab's own. Gives its name."""
    reader, writer = os.pipe()
    with serve("Xvfb", "-displayfd", str(writer), "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset",
               pass_fds=[writer]):
        os.close(writer)
        with open(reader) as numbers:
            lab.environment["DISPLAY"] = ":" + numbers.readline().strip()
        yield lab.environment["DISPLAY"]


@contextlib.contextmanager
def run_weston(lab, backend):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "weston.ini").write_text("[core]\nrepaint-window=16\nidle-time=0\n")
        lab.environment.update(XDG_RUNTIME_DIR=folder, WAYLAND_DISPLAY="wayland-test")
        with serve("weston", f"--backend={backend}-backend.so", "--use-pixman", "--socket=wayland-test",
                   f"--config={folder}/weston.ini", env={**lab.environment, "LAB_MARK": ""}):
            wait_until(Path(folder, "wayland-test").exists, "weston")
            yield


@pytest.fixture
def weston(lab):
    """A Wayland compositor with a real refresh rate."""
    with run_weston(lab, "headless"):
        yield


@pytest.fixture
def weston_with_keyboard(lab, desktop):
    """SDL 2 crashes without one."""
    with run_weston(lab, "x11"):
        yield


@pytest.fixture
def host(lab):
    """A made-up healthy host in place of this one."""
    made = FakeHost(lab.folder / "host")
    lab.environment["FRAMELAB_HOST_ROOT"] = str(made.root)
    yield made
    made.close()


@pytest.fixture
def window_manager(lab, desktop):
    with serve("openbox", env={**lab.environment, "LAB_MARK": ""}):
        wait_until(lambda: "window id" in subprocess.run(["xprop", "-root", "_NET_SUPPORTING_WM_CHECK"], text=True,
                                                         env=lab.environment, capture_output=True).stdout, "openbox")
        yield
