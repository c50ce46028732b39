"""How quickly two 4K screenshots are compared."""
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

import numpy
from PIL import Image

from .harness import FRAMELAB, Row

CHANGED_PIXELS = 600 * 300


def _write_pair(folder: str, grain: float) -> list[str]:
    y, x = numpy.mgrid[0:2160, 0:3840]
    scene = numpy.stack([128 + 100 * numpy.sin(x / 97 + y / 211), 128 + 100 * numpy.sin(x / 301 - y / 53),
                         (x // 64 * 37 + y // 64 * 91) % 256], -1)
    pixels = (scene + numpy.random.default_rng(1).normal(0, grain, scene.shape)).clip(0, 255).astype("u1")
    Image.fromarray(pixels).save(f"{folder}/a.png")
    pixels[500:800, 1000:1600] ^= 64
    Image.fromarray(pixels).save(f"{folder}/b.png")
    return [f"{folder}/a.png", f"{folder}/b.png"]


def _find_odiff(folder: str) -> str:
    """The native program, so that Node's start is not counted against it."""
    if "ODIFF" in os.environ:
        return os.environ["ODIFF"]
    subprocess.run(["npm", "install", "--prefix", folder, "odiff-bin"], check=True, capture_output=True)
    return str(next(Path(folder).glob("node_modules/@odiff/linux-*/odiff")))


def _time(words: list[str], code: int) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode != code:
        raise RuntimeError(f"{words[0]} gave {done.returncode}: {done.stderr}")
    return time.perf_counter() - start, done.stdout


def image_diff() -> Iterator[Row]:
    """image diff on a 4K pair, beside odiff. Needs npm, or ODIFF."""
    with tempfile.TemporaryDirectory() as folder:
        odiff = _find_odiff(folder)
        picture = f"{folder}/diff.png"
        for scene, grain in (("smooth", 0), ("grainy", 3)):
            pair = _write_pair(folder, grain)
            for case in ("with a picture", "without"):
                theirs = [] if case == "without" else [picture]
                ours = ["-o", picture] if theirs else ["--no-picture"]
                own, peer = [], []
                for _ in range(9):
                    seconds, printed = _time([str(FRAMELAB), "image", "diff", "--json", "--force", *pair, *ours], 1)
                    if json.loads(printed)["different_pixels"] != CHANGED_PIXELS:
                        raise RuntimeError(f"a wrong count: {printed}")
                    own.append(seconds)
                    peer.append(_time([odiff, *pair, *theirs], 22)[0])
                took, other = statistics.median(own), statistics.median(peer)
                yield Row(f"{scene}, {case}",
                          f"{took * 1000:.0f} ms: {took / other:.2f}× odiff's {other * 1000:.0f} ms",
                          "at most 1× odiff", took <= other)
