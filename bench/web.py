"""What measuring costs a page, and what lockstep gains on one."""
import contextlib
import functools
import http.server
import math
import re
import shutil
import statistics
import tempfile
import threading
from pathlib import Path
from typing import Iterator

from .harness import Row, framelab
from .verdicts import spread_of

EXAMPLES = Path(__file__).resolve().parent.parent / "examples/web"
# Comes before framelab's script, and times each of its callbacks.
STOPWATCH = ("window.spent = 0; const timed = call => value => { const start = performance.now(); call(value); "
             "const took = performance.now() - start; "
             "spent += took; }; for (const [holder, name] of [[window, `requestAnimationFrame`], "
             "[window, `setTimeout`], [scheduler, `postTask`]]) { const real = holder[name].bind(holder); "
             "holder[name] = (call, more) => real(timed(call), more); } window.bareRequest = requestAnimationFrame; "
             "window.bareDraw = WebGL2RenderingContext.prototype.drawArrays;")
# Goes through framelab and past it by turns. Its own drawing is taken off, but not its request for the next frame.
PAGE = """<!doctype html><canvas width=64 height=64></canvas><script>
const gl = document.querySelector("canvas").getContext("webgl2"), sums = [0, 0];
let count = 0;
requestAnimationFrame(function frame() {
  const start = performance.now(), side = Math.floor(++count / 100) % 2;
  gl.clear(gl.COLOR_BUFFER_BIT);
  if (count >= 400 && count % 100 >= 10) sums[side] += spent;
  if (count === 1600) console.log("us", sums[0] / 0.54, sums[1] / 0.54, crossOriginIsolated);
  spent = start - performance.now();
  (side ? bareRequest : requestAnimationFrame)(frame);
});
</script>"""

# Draws of no vertices, through framelab and past it by turns.
DRAWING_PAGE = """<!doctype html><canvas width=64 height=64></canvas><script>
const gl = document.querySelector("canvas").getContext("webgl2"), program = gl.createProgram(), times = [[], []];
for (const type of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER]) {
  const shader = gl.createShader(type);
  gl.shaderSource(shader, "void main() {}");
  gl.compileShader(shader);
  gl.attachShader(program, shader);
}
gl.linkProgram(program);
gl.useProgram(program);
WebGL2RenderingContext.prototype.bareDraw = bareDraw;
const sides = [() => { for (let i = 0; i < 2000; i++) gl.drawArrays(gl.TRIANGLES, 0, 0); },
               () => { for (let i = 0; i < 2000; i++) gl.bareDraw(gl.TRIANGLES, 0, 0); }];
const medianNs = list => list.sort((a, b) => a - b)[list.length >> 1] * 1e6 / 2000;
let count = 0;
requestAnimationFrame(function frame() {
  const start = performance.now(), side = ++count % 2;
  sides[side]();
  if (count > 100) times[side].push(performance.now() - start);
  if (count === 300) console.log("ns", ...times.map(medianNs), crossOriginIsolated);
  requestAnimationFrame(frame);
});
</script>"""


class _Isolating(http.server.SimpleHTTPRequestHandler):
    """An isolated page's clock has steps of 5 µs."""

    def log_message(self, format: str, *args: object) -> None:
        pass

    def end_headers(self) -> None:
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()


@contextlib.contextmanager
def served() -> Iterator[tuple[Path, str]]:
    with tempfile.TemporaryDirectory() as folder, http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(_Isolating, directory=folder)) as server:
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Path(folder), f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def script_cost() -> Iterator[Row]:
    """What the injected script adds to a frame, beside the same page's frames that go past it."""
    with served() as (folder, url):
        (folder / "index.html").write_text(PAGE)
        (folder / "browser").write_text(
            f"#!/bin/sh\nsed -uz 's/\"source\":\"/\\0{STOPWATCH}/' <&3 | chromium \"$@\" 3<&0")
        (folder / "browser").chmod(0o755)
        for case, flags in (("at 60 Hz", ()), ("--no-vsync", ("--no-vsync",))):
            outputs = [framelab("record", "--frames", 820, "--warmup-frames", 0, "--browser", folder / "browser",
                                *flags, url)["output"] for _ in range(5)]
            pairs = [re.findall(r"us (\S+) (\S+) true", output)[0] for output in outputs]
            added = statistics.median(float(through) - float(bare) for through, bare in pairs)
            yield Row(case, f"{added:.1f} µs, beside {float(pairs[0][1]):.1f} µs for the bare request",
                      "at most 20 µs", added <= 20)
        (folder / "index.html").write_text(DRAWING_PAGE)
        run = framelab("record", "--frames", 320, "--warmup-frames", 0, "--browser", folder / "browser", url)
        through, bare = map(float, re.findall(r"ns (\S+) (\S+) true", run["output"])[0])
        yield Row("counting a draw, in every run", f"{through - bare:.0f} ns, beside {bare:.0f} ns for the bare call",
                  "at most 10 ns", through - bare <= 10)


def spread() -> Iterator[Row]:
    """Spread of pair ratios on a page and itself: lockstep beside whole runs, at equal wall time."""
    with served() as (_, url):
        lockstep, runs, time_ratio = spread_of(f"{url}/webgl2.html?cost=20", 100, "--no-vsync")
    narrower = runs * math.sqrt(time_ratio) / lockstep
    yield Row("WebGL2", f"{narrower:.1f}× ({lockstep:.1%} against {runs:.1%}; time ratio {time_ratio:.2f})",
              "narrower", narrower > 1)
