"""A fresh home folder and a network of its own for each launch."""
import os
import shlex
import sys

import pytest

from corpus import GAMES, QUIET
from support import FRAMELAB, GL, Result, arm

# It listens on a fixed port, reaches itself there, and starts the game with every descriptor closed.
SERVER = """import socket, subprocess, sys
server = socket.create_server(("127.0.0.1", 30123))
socket.create_connection(("127.0.0.1", 30123))
print("interfaces", *(name for _, name in socket.if_nameindex() if name == "lo" or name.startswith("e")), flush=True)
sys.exit(subprocess.call(sys.argv[1:]))"""


def test_no_launch_sees_what_another_has_saved(lab):
    (lab.folder / "prepared/settings").mkdir(parents=True)
    (lab.folder / "prepared/.config").symlink_to(lab.folder / "prepared/settings")
    (lab.folder / "prepared/z:").symlink_to("/")
    (lab.folder / "prepared/lock").symlink_to("nowhere")
    (lab.folder / "elsewhere").write_text("level 1\n")
    (lab.folder / "prepared/.config/save").symlink_to(lab.folder / "elsewhere")
    script = ("save=${XDG_CONFIG_HOME:-$HOME/.config}/save; cat $save*; echo played | tee -a $save >$save.2; "
              f"exec {GL}")
    result = lab.ab("--home", "prepared", "--pairs", 2, "--frames", 20, *[arm("sh", "-c", script)] * 2,
                    env={"XDG_CONFIG_HOME": str(lab.folder)})
    assert [run.output for run in result.runs(0) + result.runs(1)] == ["level 1\n"] * 4
    assert (lab.folder / "elsewhere").read_text() == "level 1\n"
    assert not list(lab.folder.glob("framelab-launch-*"))


def test_what_cannot_be_a_home_is_refused(lab):
    assert "no folder missing" in lab.refuse("record", "--home", "missing", GL)
    assert "does not work on a URL" in lab.refuse("record", "--own-network", "http://127.0.0.1:9/")


@pytest.mark.parametrize("under", [["env"], ["setpriv", "--bounding-set", "-sys_admin,-sys_ptrace"]],
                         ids=["as it is", "without privileges"])
def test_two_arms_listen_on_one_port_in_lockstep(lab, under):
    game = arm(sys.executable, "-c", SERVER, GL, "--sleep-us", 1000)
    under = under if os.geteuid() == 0 else ["env"]
    lab.run(*under[1:], FRAMELAB, "ab", "-o", "out", "--headless", "--own-network", "--schedule", "lockstep",
            "--start-when", "now", "--pairs", 1, "--frames", 40, game, game, command=under[0])
    result = Result(lab.folder / "out")
    assert result.chosen["pairs"] == 1 and result.runs(1)[0].output == "interfaces lo\n"


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.unsanitized
def test_minetest_runs_in_lockstep(lab):
    GAMES["minetest"].arm(lab.folder / "prepared", False)
    game = shlex.join([*QUIET, "sh", "-c",
                       "cd; exec /usr/games/minetest --world world --go --name u --config minetest.conf"])
    result = lab.ab("--home", "prepared", "--own-network", "--pairs", 2, "--duration", "1s", game, game,
                    finds_play=True)
    assert result["schedule"] == "lockstep" and result.chosen["pairs"] == 2
    assert all(int(run.frames[-1]["vertices"]) > 20_000 for run in result.runs(0) + result.runs(1))
    assert [path.name for path in (lab.folder / "prepared/world").iterdir()] == ["world.mt"]
