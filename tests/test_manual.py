"""Runs the commands of the README and of docs/, cut short, with stand-ins for what a reader would bring."""
import functools
import gzip
import http.server
import json
import os
import re
import shutil
import threading

import pytest

from suites import Repository, write_manifest
from support import BUILD, GL, ROOT, SDK, find_window, serve

pytestmark = pytest.mark.unsanitized
GAME = f"#!/bin/sh\nexec {GL} --size 64x64 --draws 1\n"
# These may answer with exit code 1: a busy host is unfit, and a verdict is wrong now and then.
CHECKS = r"doctor|--fail-on slower|--enforce"
# Runs the command here. A batch file of the guest's gives a score and a log.
SSH = """#!/bin/sh
[ "$1" != -T ] || shift
shift
case $1 in *.bat) echo 'Score: 100'; exit; esac
exec sh -c "$*"
"""
SCP = "#!/bin/sh\n{ echo Application,MsBetweenPresents; yes game.exe,16 | head -n 50; } >pm.csv\n"


def commands_of(page):
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL)).replace("\\\n", "")
    # One with an ellipsis is not whole; test_virgl.py has it in full, as it has the server with the fixed socket.
    return [line for line in re.findall(r"^(?:\$ )?(framelab .*)", blocks, re.MULTILINE) if "--beside" not in line]


def cut_short(line):
    line = re.sub(r"--frames \d+", "--frames 20", re.sub(r"--duration \w+", "--duration 300ms", line))
    line = re.sub(r"--screenshot [\d,]+", "--screenshot 10", re.sub(r"--pairs \d+ ", "", line))
    has_length = re.search(r"--frames|--duration|--output-metric|suite gate", line)
    limits = "" if "framelab bisect" in line else f" --pairs {5 if re.search(CHECKS, line) else 1}"
    limits += "" if has_length else " --frames 20"
    limits += "" if re.search("--start-when|suite gate", line) else " --start-when now"
    return re.sub(r"^framelab (ab|sweep|diagnose|bisect|suite gate)", rf"\g<0>{limits}", line)


def write_program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def bring_programs(lab, text):
    for name in ["game", *(["old/game", "new/game"] if "./old/" in text else ["old", "new"])]:
        write_program(lab.folder / name, GAME)
    for name, content in {"bin/ssh": SSH, "bin/scp": SCP, "bin/wine": GAME, "bin/flatpak": GAME,
                          "boot.sh": "#!/bin/sh\n", "halt.sh": "#!/bin/sh\n"}.items():
        write_program(lab.folder / name, content)
    lab.environment["race"] = "./game"
    lab.environment["PATH"] = f"{lab.folder / 'bin'}:{BUILD}:{os.environ['PATH']}"


def bring_results(lab):
    for name in ("framelab-out/20260102-101500-game", "RUN"):
        lab.run("record", "-o", name, "--frames", 20, SDK)
    for name in ("old", "new", "guest", "host"):
        shutil.copy(lab.folder / "RUN/trace.pftrace", lab.folder / f"{name}.pftrace")
    events = json.dumps([{"name": "BeginFrame", "ph": "X", "pid": 1, "tid": 1, "ts": i * 16000, "dur": 9000}
                         for i in range(30)])
    (lab.folder / "chrome.json").write_text(events)
    (lab.folder / "chrome.json.gz").write_bytes(gzip.compress(events.encode()))
    for name in ("capture", "presentmon", "old-1", "new-1"):
        (lab.folder / f"{name}.csv").write_text("Application,MsBetweenPresents\n" + "game.exe,16\n" * 50)


def bring_pictures(lab):
    lab.run("record", "-o", "framelab-out/run", "--frames", 20, "--screenshot", 10, "./game")
    shutil.copytree(lab.folder / "framelab-out/run/screenshots", lab.folder / "golden")
    for name in ("reference.png", "candidate.png"):
        shutil.copy(lab.folder / "golden/frame-10.png", lab.folder / name)


def bring_captures(lab):
    # The manual's two builds of the driver are not here.
    replay = GAME.replace("exec", "exec env -u LIBGL_DRIVERS_PATH")
    write_program(lab.folder / "bin/glretrace", replay)
    write_program(lab.folder / "bin/gfxrecon-replay", replay)
    for name in ("traces/a.trace", "traces/b.trace", "traces/a.gfxr"):
        write_program(lab.folder / name, "")


def bring_repository(lab):
    """The last commit is much slower, but not in the manifest's scenario."""
    write_manifest(lab, {"command": ["sh", "-c", f"cat Makefile; exec {SDK}"], "frames": 20})
    repository = Repository(lab)
    game = f"#!/bin/sh\nexec {SDK} --sleep-us %d\n"
    repository.commit("Begin", Makefile="all:\n", game=game % 1000)
    for name in ("v1.2", "origin/main"):
        repository.git("tag", name)
    repository.git("checkout", "-q", "-b", "work")
    repository.commit("Slow down", game=game % 8000)


def bring_project(lab):
    write_manifest(lab, {"command": [SDK], "frames": 20})
    lab.run("suite", "run", "-o", "last-night")


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *words):
        pass


@pytest.fixture
def site(lab):
    for name in ("site", "site/old", "site/new", "examples/web"):
        shutil.copytree(ROOT / "examples/web", lab.folder / name)
        shutil.copy(ROOT / "examples/web/webgl2.html", lab.folder / name / "index.html")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0),
                                         functools.partial(QuietHandler, directory=lab.folder / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def pages():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        lines = commands_of(page)
        for kind, chosen in (("pages", [line for line in lines if re.search("http:|file:", line)]),
                             ("programs", [line for line in lines if not re.search("http:|file:", line)])):
            if chosen:
                is_slow = kind == "pages" or page.stem in ("diagnose", "bottleneck", "passes")
                yield pytest.param(chosen, id=f"{page.stem}-{kind}", marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize("lines", pages())
def test_the_commands_work_as_written(lab, desktop, site, lines):
    text = "\n".join(lines)
    bring_programs(lab, text)
    for sign, bring in {"trace |report ": bring_results, "image diff": bring_pictures, "suite run": bring_project,
                        "--git|suite gate|bisect|ci init": bring_repository, "--each": bring_captures}.items():
        if re.search(sign, text):
            bring(lab)
    for line in lines:
        line = cut_short(line).replace("localhost:8080", site).replace("0x3a00007", "$window")
        with serve(*([GL, "--title", "vm"] if "$window" in line else ["sleep", "200"]), env=lab.environment) as other:
            window = find_window(lab, "vm") if "$window" in line else 0
            process = lab.start("-c", line, command="bash", env={"window": str(window), "qemu_pid": str(other.pid)})
            output = process.communicate(timeout=180)
        assert process.returncode in ((0, 1) if re.search(CHECKS, line) else (0,)), (line, *output)
