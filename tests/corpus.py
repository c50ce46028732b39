"""Real games, each with a real setting to compare, and how to find its play without framelab's help."""
import contextlib
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PROJECTS = Path(__file__).resolve().parent / "games"
QUIET = ["SDL_AUDIODRIVER=dummy", "ALSOFT_DRIVERS=null"]
# Before a command, gives it a network with nothing but a loopback interface.
OFFLINE = ["unshare", "--user", "--map-current-user", "--net", "--keep-caps", "sh", "-c",
           'ip link set lo up && exec "$@"', "sh"]


def home_in(folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    return [f"HOME={folder}", f"XDG_CONFIG_HOME={folder}/config", f"XDG_DATA_HOME={folder}/data", *QUIET]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def supertuxkart(folder: Path, is_costly: bool) -> list[str]:
    return [*home_in(folder), "/usr/games/supertuxkart", "--windowed", "--screensize=480x360", "--no-start-screen",
            "--track=sandtrack", "--numkarts=4", "--seed=1", "--profile-time=60", "--anisotropic=0",
            "--enable-dynamic-lights" if is_costly else "--disable-dynamic-lights"]


def openarena(folder: Path, is_costly: bool) -> list[str]:
    write(folder / ".openarena/baseoa/autoexec.cfg",
          "seta r_mode -1\nseta r_customwidth 480\nseta r_customheight 360\nseta r_fullscreen 0\n")
    settings = {"net_enabled": 0, "com_hunkMegs": 512, "cl_renderer": "opengl2", "r_ssao": int(is_costly),
                "timedemo": 1, "nextdemo": "quit"}
    return [*home_in(folder), "/usr/games/openarena",
            *(word for name, value in settings.items() for word in ("+set", name, str(value))), "+demo", "demo088-test1"]


def minetest(folder: Path, is_costly: bool) -> list[str]:
    write(folder / "world/world.mt", "gameid = minetest\nbackend = sqlite3\ncreative_mode = true\n")
    write(folder / "minetest.conf",
          "fixed_map_seed = 1\nfps_max = 1000\nfps_max_unfocused = 1000\nscreen_w = 480\nscreen_h = 360\n"
          "autosave_screensize = false\nenable_sound = false\nenable_damage = false\ntime_speed = 0\n"
          f"bind_address = 127.0.0.1\nipv6_server = false\nviewing_range = {60 if is_costly else 30}\n")
    return [*home_in(folder), "/usr/games/minetest", "--world", f"{folder}/world", "--go", "--name", "u", "--config",
            f"{folder}/minetest.conf", "--info"]


def godot(folder: Path, is_costly: bool) -> list[str]:
    shutil.copytree(PROJECTS / "godot", folder / "project", dirs_exist_ok=True)
    return [*home_in(folder), "godot3", "--path", f"{folder}/project", "--audio-driver", "Dummy",
            *(["--shadows"] if is_costly else [])]


def love(folder: Path, is_costly: bool) -> list[str]:
    return [*home_in(folder), "love", str(PROJECTS / "love"), *(["--blur"] if is_costly else [])]


def neverball(folder: Path, is_costly: bool) -> list[str]:
    write(folder / ".neverball/neverballrc",
          f"fullscreen 0\nwidth 480\nheight 360\nvsync 0\naniso 0\nreflection {int(is_costly)}\nshadow {int(is_costly)}\n")
    return [*home_in(folder), "/usr/games/neverball", "--replay", "/usr/share/games/neverball/gui/demo1.nbr"]
