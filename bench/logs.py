"""How fast a long log is summarised, and what its page costs."""
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator

from .browser import Browser
from .harness import FRAMELAB, Row

FRAMES = 10_000_000
KINDS: dict[str, tuple[str, Callable[[float, float], str]]] = {
    "MangoHud": (
        "fps,frametime,cpu_load,gpu_load,cpu_temp,gpu_temp,gpu_core_clock,gpu_mem_clock,gpu_vram_used,gpu_power,"
        "ram_used,swap_used,process_rss,elapsed",
        lambda ms, at: f"{1000 / ms:.3f},{ms:.5f},23.4375,97,61,72,1905,7001,3.41797,184,9.21875,0,0,{at * 1e6:.0f}"),
    "PresentMon": (
        "Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,PresentFlags,AllowsTearing,PresentMode,Dropped,"
        "TimeInSeconds,MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI,MsUntilRenderComplete,MsUntilDisplayed",
        lambda ms, at: f"game.exe,8320,0x0000015EFD8424E0,DXGI,0,512,1,Hardware: Independent Flip,0,{at / 1000:.6f},"
                       f"{ms:.3f},{ms:.3f},{ms / 40:.3f},7.478,9.517"),
    "two columns": ("time_ms,frame_time_ms", lambda ms, at: f"{at:.3f},{ms:.3f}"),
}


def _write(path: Path, kind: str) -> None:
    header, row = KINDS[kind]
    noise = random.Random(1)
    at = 0.0
    with path.open("w") as file:
        print(header, file=file)
        for _ in range(FRAMES):
            ms = noise.lognormvariate(2, 0.15) * (8 if noise.random() < 1e-4 else 1)
            at += ms
            print(row(ms, at), file=file)


def _seconds(*words: str | Path) -> float:
    def once() -> float:
        begin = time.monotonic()
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - begin

    return sorted(once() for _ in range(3))[1]


def speed() -> Iterator[Row]:
    """`report` on logs of 10 million frames, beside awk's sum of one column; and the page of one."""
    with tempfile.TemporaryDirectory() as folder:
        log, page = Path(folder, "log.csv"), Path(folder, "page.html")
        for kind in KINDS:
            _write(log, kind)
            seconds = _seconds(FRAMELAB, "report", log)
            peer = _seconds("awk", "-F,", "{ sum += $2 } END { print sum }", log)
            rate = log.stat().st_size / 1e6 / seconds
            yield Row(kind, f"{rate:.0f} MB/s, {seconds:.2f} s: {seconds / peer:.2f}× awk", "300 MB/s", rate >= 300)
            if kind != "MangoHud":
                continue
            subprocess.run([FRAMELAB, "report", log, "--html", page], check=True, stdout=subprocess.DEVNULL)
            browser = Browser()
            opening = sorted(browser.open(page) for _ in range(3))[1]
            browser.close()
            size = page.stat().st_size / 1e6
            yield Row("its page", f"{size:.2f} MB, drawn in {opening:.2f} s", "3 MB, 1 s", size < 3 and opening < 1)
