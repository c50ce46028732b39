"""A short seeded run of each fuzz target, and all that libFuzzer has ever found."""
import os
import subprocess

from fuzz.seeds import TARGETS, write_seeds
from support import BUILD, FRAMELAB


def test_every_reader_survives_changed_input(tmp_path):
    write_seeds(FRAMELAB, tmp_path)
    for target in TARGETS:
        done = subprocess.run([BUILD / "tests/fuzz/fuzz", "200", *sorted((tmp_path / target).iterdir())], text=True,
                              env={**os.environ, "FUZZ_TARGET": target}, capture_output=True, timeout=120)
        assert done.returncode == 0, target + done.stderr
