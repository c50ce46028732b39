"""Real games and planted traps, each with a setting to compare, and their truth from uninterrupted runs."""
import math
import shutil
import statistics
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from scipy import stats

# Makes a command line in a folder of its own: the plain one, or the costly one.
Arm = Callable[[Path, bool], list[str]]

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
            *(word for name, value in settings.items() for word in ("+set", name, str(value))),
            "+demo", "demo088-test1"]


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
          "fullscreen 0\nwidth 480\nheight 360\nvsync 0\naniso 0\n"
          f"reflection {int(is_costly)}\nshadow {int(is_costly)}\n")
    return [*home_in(folder), "/usr/games/neverball", "--replay", "/usr/share/games/neverball/gui/demo1.nbr"]


def lump_of(wad: Path, name: bytes) -> bytes:
    data = wad.read_bytes()
    count, directory = struct.unpack_from("<ii", data, 4)
    entries = struct.iter_unpack("<ii8s", data[directory:directory + 16 * count])
    return next(data[start:start + size] for start, size, label in entries if label.rstrip(b"\0") == name)


def doom(folder: Path, is_costly: bool) -> list[str]:
    wad = Path("/usr/share/games/doom/freedoom2.wad")
    home = home_in(folder)
    (folder / "demo.lmp").write_bytes(lump_of(wad, b"DEMO1"))
    return [*home, "/usr/games/dsda-doom", "-iwad", str(wad), "-nosound", "-vidmode", "gl",
            "-geom", "800x600w" if is_costly else "480x360w", "-timedemo", f"{folder}/demo.lmp"]


@dataclass(frozen=True)
class Case:
    arm: Arm
    # Options for `record` that take exactly the play, so that framelab decides nothing about it.
    play: Sequence[str]
    # In a run with default options, the play follows the first frame that has so many vertices.
    min_vertices: int = 0
    # No frame before this one is play, whatever it draws.
    min_frame: int = 0
    # A timedemo that a fast machine gets through in a few seconds.
    is_short: bool = False
    # The arms without their limiter, where they have one.
    uncapped: Arm | None = None


def after(start: str, frames: int, *length: str) -> list[str]:
    """One frame of loading can take longer than the usual time-out for a hang."""
    return ["--start-when", start, "--warmup-frames", str(frames), "--hang-timeout", "1m",
            *(length or ["--duration", "10s"])]


# Anisotropic filtering is off in all, because it makes llvmpipe 22.3 take seconds for a frame.
GAMES = {
    "supertuxkart": Case(supertuxkart, after("now", 27), min_vertices=50_000),
    # A timedemo shows the same thing at the same frame.
    "openarena": Case(openarena, after("now", 42, "--frames", "220"), min_vertices=20_000),
    "minetest": Case(minetest, after(r"output:afterContentReceived\(\) done", 50), min_vertices=50_000),
    "godot": Case(godot, after("output:^playing", 5), min_vertices=10_000),
    "love": Case(love, after("output:^playing", 5), min_vertices=6_000),
    "neverball": Case(neverball, after("now", 5)),
    # It draws its level once, and then melts the title away in about 42 frames.
    "doom": Case(doom, after("now", 50, "--frames", "1390"), min_vertices=100, min_frame=10, is_short=True),
}


def traps(game: Path) -> dict[str, Case]:
    """`game` is the test program planted-game."""
    def planted(plain: str, costly: str, both: str = "") -> Arm:
        return lambda _, is_costly: [str(game), "--script", *(costly if is_costly else plain).split(), *both.split()]

    def glmark2(_: Path, is_costly: bool) -> list[str]:
        return ["glmark2", "-s", "800x600" if is_costly else "640x480", "-b", "shading:duration=1000"]

    splash = "splash:3000:2000:100,"
    light, heavy = "play:0:3000:100", "play:0:9000:100"
    whole = ["--start-when", "now", "--warmup-frames", "5"]
    return {
        "splash": Case(planted(splash + "play:0:2000:110", splash + "play:0:5000:110"), after("output:^play", 5)),
        "late-change": Case(planted("play:3000:2000:100,more:5000:2000:100", "play:3000:2000:100,more:5000:5000:100"),
                            whole),
        "limiter": Case(planted(light, heavy, "--cap-hz 60"), after("now", 5), uncapped=planted(light, heavy)),
        "hitches": Case(planted("play:0:2500:100", "play:0:2300:100 --hitch-every 400 --hitch-ms 80"),
                        after("now", 5)),
        "timer": Case(planted("play:0:4000:100", "play:0:4000:100 --timer-job-us 15000", "--timer timerfd"),
                      after("now", 5)),
        "small-window": Case(planted("play:0:4000:100", "play:0:6000:100", "--small-window 1"),
                             ["--stream", "128x128", *after("now", 5)]),
        "resolution": Case(glmark2, after("now", 20)),
    }


def on_simulated_gpu(programs: Path) -> dict[str, Case]:
    """`programs` is the folder of the test programs."""
    def planted(words: str, settings: str = "") -> Arm:
        return lambda folder, is_costly: [
            f"VK_LAYER_PATH={programs}", "VK_INSTANCE_LAYERS=VK_LAYER_TEST_simulated",
            f"SIMULATED_GPU={folder.parent}/gpu", *settings.split(), str(programs / "planted-vulkan"), *words.split(),
            "--fill", "8" if is_costly else "7"]

    unsynced = "--mode immediate"
    return {
        "gpu-queue": Case(planted(unsynced, "SIMULATED_DEPTH=4 SIMULATED_SPINS=1"), after("now", 20)),
        "gpu-vsync": Case(planted("--mode fifo"), after("now", 20), uncapped=planted(unsynced)),
        # The clock falls until the GPU works half of the time, which takes most of the change up.
        "gpu-clock": Case(planted(f"{unsynced} --spin-us 16000", "SIMULATED_DEPTH=0 SIMULATED_LOAD=50"),
                          after("now", 100)),
    }


def under_wine(game: Path, prefix: dict[str, str]) -> Case:
    """The game of windows.py, through Direct3D 11."""
    variables = [f"{name}={value}" for name, value in prefix.items()]
    return Case(lambda _, is_costly: [*variables, "wine", str(game), "--work", "2400" if is_costly else "2000"],
                after("now", 20))


class Truth(NamedTuple):
    change: float
    low: float
    high: float


def truth_of(case: Case, folder: Path, record: Callable[..., dict[str, Any]], pairs: int) -> Truth:
    """The ordinary 95% t interval over whole runs in the order ABBA. `record` takes options and gives a result."""
    arm = case.uncapped or case.arm
    ratios = []
    for pair in range(pairs):
        frame_ns = {}
        for is_costly in (False, True) if pair % 2 == 0 else (True, False):
            result = record(*case.play, "--", *arm(folder / str(is_costly), is_costly))
            frame_ns[is_costly] = result["metrics"]["frames/interval_mean_ns"]
        ratios.append(math.log(frame_ns[True] / frame_ns[False]))
    middle = statistics.fmean(ratios)
    low, high = stats.t.interval(0.95, pairs - 1, middle, stats.sem(ratios))
    return Truth(math.expm1(middle), math.expm1(low), math.expm1(high))


def play_of(case: Case, frames: list[dict[str, str]], run: dict[str, Any]) -> list[dict[str, str]]:
    """The rows of a run's frames.csv that are play, up to its last measured frame."""
    rows = [row for row in frames if int(row["stream"]) == run["stream"] and int(row["frame"]) <= run["last_frame"]]
    first = next(index for index, row in enumerate(rows)
                 if int(row["vertices"]) >= case.min_vertices and int(row["frame"]) >= case.min_frame)
    # A game loads its level in the frame that first draws it, and the driver compiles in the next.
    return rows[first + 2:]


def rate_of(rows: list[dict[str, str]]) -> float:
    return len(rows) / sum(int(row["interval_ns"]) for row in rows) * 1e9
