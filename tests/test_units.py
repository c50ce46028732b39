"""Runs the cmocka programs."""
import subprocess

import pytest

from support import BUILD, ROOT

NAMES = sorted(path.stem for path in (ROOT / "tests/unit").glob("*.c") if "int main(" in path.read_text())
# These take several times as long under the sanitizers, where shorter tests run the same code.
LONG = ("batch", "defaults", "nights", "simulation")


def run_unit(name, *launcher):
    done = subprocess.run([*launcher, BUILD / f"tests/unit/test-{name}"], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.unsanitized] * (name in LONG))
                                  for name in NAMES if name != "threads"])
def test_unit(name):
    run_unit(name)


@pytest.mark.unsanitized
def test_the_rings_under_thread_sanitizer():
    # It cannot start where addresses are as random as newer kernels make them. Containers may forbid the remedy.
    can_fix_addresses = subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
    run_unit("threads", *(["setarch", "-R"] if can_fix_addresses else []))
