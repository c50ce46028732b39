"""Usage: seeds.py FRAMELAB FOLDER, which fills FOLDER/TARGET with inputs from real runs."""
import gzip
import json
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

TARGETS = ["trace", "log", "result", "png", "manifest", "link", "ring"]
FTRACE = "# tracer: nop\n" + "".join(f" game-7 (7) [000] .... 1.{i}00: tracing_mark_write: {line}\n"
                                     for i, line in enumerate(["B|7|frame", "C|7|n|3", "S|7|a|1", "F|7|a|1", "E|7"]))
ROWS = range(1, 40)
LOGS = {
    "table": "frame;frametime (ms)\n" + "".join(f'{i};"16,{i}"\n' for i in ROWS),
    "mangohud": "os,cpu,gpu\nA,B,C\nfps,frametime,cpu_load,gpu_load,elapsed\n"
                + "".join(f"60,16.6,5,9,{i * 16600000}\n" for i in ROWS),
    "presentmon": "Application,ProcessID,SwapChainAddress,Runtime,Dropped,TimeInSeconds,msBetweenPresents,"
                  "msInPresentAPI\n" + "".join(f"a.exe,{i % 2},0x1,DXGI,0,{i / 60},16.6,NA\n" for i in ROWS),
    "afterburner": "00, 01-02-2024 10:00:00, Hardware monitoring log v1.5\n"
                   "02, 01-02-2024 10:00:00, GPU usage, Framerate\n"
                   + "".join(f"80, 01-02-2024 10:00:{i:02}, 50, 60\n" for i in ROWS),
    "nvidia": "timestamp, utilization.gpu [%], power.draw [W]\n"
              + "".join(f"2024/01/02 10:00:{i:02}.000, 5 %, 9 W\n" for i in ROWS),
    "hyperfine": '{"results": [{"command": "a", "mean": 1, "times": [1, 2], "exit_codes": [0, 0]}]}',
    "capframex": '{"Info": {}, "Runs": [{"CaptureData": {"TimeInSeconds": [0, 1], "MsBetweenPresents": [9, 9]}}]}',
}
OUTPUT = b'\0n=1 t_ns=2\ncase,ns\na,1\n' \
    b'{"context": {}, "benchmarks": [{"name": "a", "real_time": 1, "time_unit": "ns"}]}\n'


def write_seeds(framelab, folder):
    def put(target, name, content):
        (folder / target).mkdir(parents=True, exist_ok=True)
        (folder / target / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    with tempfile.TemporaryDirectory() as name:
        work, sdk = Path(name), str(framelab.parent / "tests/programs/planted-sdk")
        (work / "framelab.json").write_text(json.dumps({"schema": 1, "scenarios": [{"id": "a", "command": "true"}]}))
        for words in (["record", "-o", "run", "--frames", "12", sdk, "--sleep-us", "9000", "--physics-us", "9"],
                      ["ab", "-o", "ab", "--pairs", "2", "--metric", "process/wall_ns", "true", "true"],
                      ["suite", "run", "-o", "suite"], ["trace", "convert", "run", "trace.json"]):
            subprocess.run([framelab, *words], cwd=work, check=True, capture_output=True)
        for target, names in dict(trace=["run/trace.pftrace", "trace.json"], log=["run/run.json"],
                                  result=["run/run.json", "run/frames.csv", "run/host.csv", "ab/comparison.json",
                                          "suite/report.json"]).items():
            for path in names:
                put(target, Path(path).name, (work / path).read_bytes())
        for mode in ("RGB", "RGBA", "P", "L", "I;16"):
            Image.linear_gradient("L").resize((9, 7)).convert(mode).save(work / "a.png")
            put("png", mode, (work / "a.png").read_bytes())
    put("trace", "ftrace", FTRACE)
    put("trace", "gzip", gzip.compress(FTRACE.encode()))
    for name, text in LOGS.items():
        put("log", name, text)
    put("log", "utf16", LOGS["table"].encode("utf-16"))
    put("manifest", "example",
        (Path(__file__).resolve().parents[2] / "examples/suite/framelab.json").read_bytes() + OUTPUT)
    put("link", "messages", b"".join(b"\x01FLA" + struct.pack("<II", kind, len(body)) + body
                                     for kind, body in [(1, b'{"token": 1}'), (9, b"screenshots/a.png\0x")]))
    put("ring", "frames",
        b"".join(struct.pack("<HHIQqqqqIiQ", 1, 64, 1, i, i * 1000, 1000, 10, 10, i, 7, i) for i in range(1, 9)))
    put("ring", "events", struct.pack("<Q8s5Q", 1 << 60 | 3, b"abc", 2 << 60 | 5, 3 << 60 | 9, 8 << 60 | 9, 0, 5 << 60))
    shutil.copytree(Path(__file__).parent / "found", folder, dirs_exist_ok=True)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
