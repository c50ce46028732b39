"""Runs the cmocka programs."""
import subprocess

import pytest

from support import BUILD, ROOT

NAMES = sorted(path.stem for path in (ROOT / "tests/unit").glob("*.c") if "int main(" in path.read_text())


@pytest.mark.parametrize("name", NAMES)
def test_unit(name):
    done = subprocess.run([BUILD / f"tests/unit/test-{name}"], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
