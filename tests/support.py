"""Running framelab, and reading what it leaves."""
import contextlib
import csv
import json
import os
import re
import shlex
import subprocess
import time
import uuid
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
FRAMELAB = BUILD / "framelab"
PROGRAMS = BUILD / "tests/programs"
GL = str(PROGRAMS / "planted-gl")
VULKAN = str(PROGRAMS / "planted-vulkan")
GAME = str(PROGRAMS / "planted-game")
SDK = str(PROGRAMS / "planted-sdk")
PATIENCE_S = 180
# A folder may hold several, and the first is its own.
RESULT_FILES = ["inspection", "diagnosis", "workloads", "bisect", "gate", "report", "image-diff", "comparison", "run"]


def injects_32_bit():
    return "INJECTS_32_BIT 1" in (BUILD / "src/config.h").read_text()


def declared_findings():
    """The usual severity of each code."""
    table = (ROOT / "src/model/finding_table.inc").read_text()
    return {code: severity.lower() for code, severity in re.findall(r'"(\w+)", (\w+),', table)}


def arm(*words):
    return shlex.join(str(word) for word in words)


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return value


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def faulty(every, result):
    """The environment in which every so many presents give that VkResult."""
    return {"VK_LAYER_PATH": str(PROGRAMS), "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_faulty",
            "FAULTY_EVERY": str(every), "FAULTY_RESULT": str(result)}


def simulated_gpu(lab, has_nvml=True, **settings):
    """The environment of a GPU that works beside the CPU. programs/simulated_gpu.c has its settings."""
    return {"VK_LAYER_PATH": str(PROGRAMS), "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_simulated",
            "SIMULATED_GPU": str(lab.folder / "gpu"), "LD_LIBRARY_PATH": str(PROGRAMS / "nvml") if has_nvml else "",
            **{f"SIMULATED_{name}": str(value) for name, value in settings.items()}}


def find_window(lab, title):
    def search():
        words = ["xdotool", "search", "--onlyvisible", "--name", f"^{title}$"]
        return subprocess.run(words, env=lab.environment, capture_output=True, text=True).stdout

    return int(wait_until(search, f"the window {title}").split()[0])


def process_state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "gone"


class Result(dict):
    """A result's JSON, with its folder and what the command printed."""

    def __init__(self, folder, stdout="", stderr=""):
        path = next(path for path in (folder / f"{name}.json" for name in RESULT_FILES) if path.exists())
        super().__init__(json.loads(path.read_text()))
        self.folder, self.stdout, self.stderr = folder, stdout, stderr

    @property
    def codes(self):
        return {finding["code"] for finding in self["findings"]}

    @property
    def invalid_codes(self):
        return {finding["code"] for finding in self["findings"] if finding["severity"] == "invalid"}

    def finding(self, code):
        assert code in self.codes, self["findings"]
        return next(finding for finding in self["findings"] if finding["code"] == code)

    def said(self, code):
        return "{message} {hint}".format(**self.finding(code))

    @property
    def presents(self):
        return [stream["presents"] for stream in self["streams"]]

    @property
    def frames(self):
        return read_rows(self.folder / "frames.csv")

    @property
    def output(self):
        return (self.folder / "output.log").read_text(errors="replace")

    @property
    def chosen(self):
        return self["comparisons"][0]

    def runs(self, index):
        return [Result(self.folder / run["folder"]) for run in self["arms"][index]["runs"]]


class Lab:
    """Runs framelab in a folder of its own, and marks every process that comes of it."""

    def __init__(self, folder):
        self.folder, self.command = folder, FRAMELAB
        self.mark = uuid.uuid4().hex
        self.count = 0
        self.environment = {name: value for name, value in os.environ.items()
                            if name not in ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY")}
        self.environment.update(LAB_MARK=self.mark, HOME=str(folder), TMPDIR=str(folder), SDL_AUDIODRIVER="dummy",
                                MESA_SHADER_CACHE_DIR=str(BUILD / "shader-cache"), LIBGL_ALWAYS_SOFTWARE="1")

    def start(self, *words, env=None, command=FRAMELAB, **options):
        return subprocess.Popen([str(word) for word in (command, *words)], cwd=self.folder,
                                env={**self.environment, **(env or {})}, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace", **options)

    def finish(self, process, code=0, seconds=PATIENCE_S):
        try:
            stdout, stderr = process.communicate(timeout=seconds)
        finally:
            process.kill()
        assert process.returncode == code, stdout + stderr
        return stdout, stderr

    def json(self, process, code=0):
        return json.loads(self.finish(process, code)[0])

    def run(self, *words, code=0, **options):
        return self.finish(self.start(*words, **options), code)

    def refuse(self, *words, **options):
        """Returns the error."""
        stdout, stderr = self.run(*words, code=2, **options)
        assert stdout == "" and stderr.startswith("framelab: ")
        return stderr

    def begin(self, name, *words, headless=True, finds_play=False, **options):
        """A comparison spends seconds on looking for a splash, so it does that only where it is asked to."""
        self.count += 1
        folder = self.folder / f"result-{self.count}"
        flags = ["--headless", "--screen", "1024x768"] if headless else []
        if name in ("ab", "sweep", "diagnose") and not finds_play:
            flags += ["--start-when", "now"]
        return self.start(name, "-o", folder, "--timeout", "60s", *flags, *words, **options), folder

    def measure(self, name, *words, code=0, **options):
        return self.result(*self.begin(name, *words, **options), code=code)

    def result(self, process, folder, **options):
        result = Result(folder, *self.finish(process, **options))
        # pytest shows this beside a failure.
        print(result.stdout[:4000])
        return result

    def record(self, *words, **options):
        return self.measure("record", *words, **options)

    def ab(self, *words, **options):
        return self.measure("ab", *words, **options)

    def processes(self):
        """The living ones, as {id: name}."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "comm").read_text().strip()
            except OSError:
                pass
        return found


@contextlib.contextmanager
def serve(*words, **options):
    """Runs a helper of the test's own for the length of the block."""
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(20)
