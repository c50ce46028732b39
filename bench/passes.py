"""Whether the times of passes are true, what timing them costs, and how long a large frame takes to inspect."""
import json
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from tests.corpus import OFFLINE, godot, supertuxkart

from .browser import Browser
from .harness import FRAMELAB, PROGRAMS, Row, framelab
from .web import served

PASSES = 200
DRAWS = 100_000


def _check_times(name: str, target: list[str], under: list[str]) -> Iterator[Row]:
    run = framelab("record", "--with", "passes", "--no-vsync", "--duration", "5s", "--", *target, under=under)
    share, top = run["metrics"]["passes/gpu_share"], run["probes"]["passes"][0]
    yield Row(f"{name}, all passes", f"{share:.1%} of the frame's GPU time", "within 10%", abs(share - 1) <= 0.1)
    skipped = framelab("ab", "--no-vsync", "--pairs", 3, "--duration", "2s", "--experiment",
                       f"skip-pass={top['name']}", shlex.join(target), under=under)["comparisons"][0]
    # As shares of the frame, because the two are measured at different times on a noisy host.
    timed = top["gpu_per_frame_ns"] / run["metrics"]["frames/interval_mean_ns"]
    yield Row(f"{name}, {top['name']}", f"{timed:.0%} of the frame; skipping it saves {-skipped['change']:.0%}",
              "within a tenth of the frame", abs(timed + skipped["change"]) <= 0.1)


def pass_times() -> Iterator[Row]:
    """The sum of the passes beside the frame's GPU time, and the costliest pass beside what skipping it saves."""
    yield from _check_times("GL", [str(PROGRAMS / "scene-gl")], [])
    yield from _check_times("Vulkan", [str(PROGRAMS / "scene-vulkan")], [])
    with served() as (site, url):
        shutil.copy("tests/scene.html", site)
        for api in ("webgl2", "webgpu"):
            yield from _check_times(api, [f"{url}/scene.html?api={api}&layers=3"], [])
    with tempfile.TemporaryDirectory() as folder:
        for name, game in (("SuperTuxKart", supertuxkart), ("Godot", godot)):
            yield from _check_times(name, game(Path(folder, name), True), OFFLINE)


def pass_cost() -> Iterator[Row]:
    """CPU time that `passes` adds to a pass, beside `glretrace --pgpu`, on Mesa's no-op driver and on llvmpipe."""
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/scene.trace"
        subprocess.run(["xvfb-run", "-a", "apitrace", "trace", "-a", "egl", "-o", trace, PROGRAMS / "scene-gl",
                        "--passes", str(PASSES), "--frames", "300"], check=True, capture_output=True, timeout=300)
        ways: dict[str, tuple[list[str], list[str]]] = {
            "bare": ([], []), "probe": (["--with", "passes"], []), "peer": ([], ["--pgpu"])}
        for driver, noop in (("no-op driver", 1), ("llvmpipe", 0)):
            rounds = [{name: framelab("record", *options, "--allow", "black_frames", "--start-when", "now",
                                      "--warmup-frames", 20, "--frames", 250 if noop else 60, "--",
                                      f"GALLIUM_NOOP={noop}", "eglretrace", "-b", *flags, trace)
                       ["metrics"]["frames/cpu_mean_ns"] for name, (options, flags) in ways.items()} for _ in range(5)]
            cost, peer = (statistics.median(costs[name] - costs["bare"] for costs in rounds) / PASSES / 1000
                          for name in ("probe", "peer"))
            yield Row(driver, f"{cost:.2f} µs; glretrace {peer:.2f} µs", "at most 2 µs", cost <= 2)


def inspection() -> Iterator[Row]:
    """A frame of 100,000 draws: the whole command, and opening, sorting and filtering its page."""
    for api in ("gl", "vulkan"):
        with tempfile.TemporaryDirectory() as folder:
            began = time.monotonic()
            subprocess.run([FRAMELAB, "inspect", "--headless", "--frame", "3", "-o", folder, "--",
                            PROGRAMS / f"scene-{api}", "--tiles", str(DRAWS)], check=True, capture_output=True)
            seconds = time.monotonic() - began
            draws = len(json.loads(Path(folder, "inspection.json").read_text())["draws"])
            yield Row(f"{api}, {draws} draws", f"{seconds:.1f} s", "under 20 s", draws > DRAWS and seconds < 20)
            browser = Browser()
            opened = browser.open(Path(folder, "inspection.html"))
            answered = browser.evaluate("""Math.max(...[
                pager => pager.nextElementSibling.querySelectorAll('th button')[2].click(),
                pager => (pager.firstChild.value = 'blue', pager.firstChild.oninput())].map(act => {
                    const start = performance.now();
                    act(document.querySelector('.pager'));
                    document.body.offsetHeight;
                    return (performance.now() - start) / 1000; }))""")
            browser.close()
            yield Row("its page", f"opens in {opened:.2f} s, sorts or filters in {answered:.2f} s", "each under 2 s",
                      max(opened, answered) < 2)
