"""Programs behind the sandboxes of Steam and Flatpak, set up with bubblewrap as those do."""
import re
import shlex
import shutil
import subprocess

import pytest

from support import BUILD, GL, SDK, VULKAN, arm

CLOSING = ["bash", "-c", 'exec 199>&- "$@"', "bash"]
NAMESPACES = ["bwrap", "--unshare-user", "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc"]
LIBRARIES = BUILD / "src/inject"


def own_root(lab, *options):
    """A root with only the system, the test's programs and its display."""
    shown = ["/usr", "/etc", "/tmp/.X11-unix", BUILD / "tests/programs", BUILD / "src/inject/sdk", lab.folder]
    links = [word for name in ("lib", "lib64", "bin") for word in ("--symlink", f"usr/{name}", f"/{name}")]
    return ["bwrap", "--unshare-user", "--unshare-pid", "--proc", "/proc", "--dev", "/dev", *links,
            *(word for path in shown for word in ("--ro-bind", path, path)), *options]


@pytest.mark.parametrize("program", [GL, VULKAN])
def test_frames_arrive_as_under_steams_runtime(lab, program):
    """pressure-vessel keeps three descriptors, has its own root, and shows it the preloaded libraries."""
    words = [*CLOSING, *own_root(lab, "--ro-bind", LIBRARIES, LIBRARIES), program, "--frames", 30]
    assert lab.record("--", *words).presents == [30]


def test_lockstep_works_through_namespaces(lab):
    arms = [arm(*CLOSING, *NAMESPACES, GL, "--work", work) for work in (1000, 4000)]
    result = lab.ab("--schedule", "lockstep", "--pairs", 1, "--frames", 60, *arms)
    assert result.chosen["change"] > 0.7


def test_a_pid_namespace_hides_no_time_and_no_thread(lab):
    result = lab.record("--with", "sched", "--duration", "1s", "--", *NAMESPACES, GL, "--spin-us", 5000)
    metrics = result["metrics"]
    assert metrics["process/cpu_ns"] > 4e6 * metrics["frames/count"]
    assert metrics["sched/running_per_frame_ns"] > 4e6


def test_functions_are_named_from_the_containers_own_files(lab):
    shutil.copy(VULKAN, lab.folder / "game")
    words = [*NAMESPACES, "--ro-bind", SDK, lab.folder / "game", lab.folder / "game", "--hot", 3000, "--lock-us", 10000]
    result = lab.record("--with", "stacks,locks", "--duration", "1s", "--", *words)
    assert ";planted_hot_function " in (result.folder / "stacks.folded").read_text()
    assert "planted_slow_lock" in (result.folder / "locks.folded").read_text()


ASKS = """
import os, socket, sys
os.setuid(int(sys.argv[2]))
connection = socket.socket(socket.AF_UNIX)
connection.connect("\\0" + sys.argv[1])
print(len(socket.recv_fds(connection, 1, 1)[1]))
"""


@pytest.mark.skipif(subprocess.run(["setpriv", "--reuid=65534", "true"]).returncode != 0, reason="needs a second user")
def test_no_other_user_gets_the_channel(lab):
    script = 'for user in $(id -u) 65534; do /usr/bin/python3 -c "$0" $FRAMELAB_CHANNEL_SOCKET $user; done'
    assert lab.record("--metric", "process/wall_ns", "--", "sh", "-c", script, ASKS).output.split() == ["1", "0"]


def blocked(lab, *sandbox):
    return lab.record("--", *sandbox, GL, "--frames", 100, "--sleep-us", 10000, code=3).said("no_frames")


def test_a_sandbox_without_the_libraries_is_told_the_option_to_add(lab):
    said = blocked(lab, *own_root(lab))
    assert "the loader cannot find framelab's library" in said
    options = re.search(r"add (--ro-bind .*?)\. ", said)[1].split()
    assert lab.record("--", *own_root(lab, *options), GL, "--frames", 30).presents == [30]


def test_a_sandbox_that_clears_the_environment_is_told_the_options_to_add(lab):
    clearing = f'exec {arm(*NAMESPACES)} --clearenv --setenv DISPLAY $DISPLAY --setenv XAUTHORITY $XAUTHORITY %s "$@"'
    said = blocked(lab, "sh", "-c", clearing % "", "sh")
    assert f"started {GL} without LD_PRELOAD" in said
    options = re.search(r"add: (\$\(.*\))\. ", said)[1]
    for program in (GL, VULKAN):
        assert lab.record("--", "sh", "-c", clearing % options, "sh", program, "--frames", 30).presents == [30]


def test_a_sandbox_that_cuts_every_way_is_told_the_option_to_add(lab):
    assert "--share-net" in blocked(lab, *CLOSING, *NAMESPACES, "--unshare-net")
    assert lab.record("--", *NAMESPACES, "--unshare-net", GL, "--frames", 30).presents == [30]


def install_flatpak_app(lab):
    """Its runtime is empty, as `--usr-path` gives it this system's."""
    def flatpak(*words):
        subprocess.run(["flatpak", *words], cwd=lab.folder, env=lab.environment, check=True, capture_output=True)

    arch = subprocess.run(["flatpak", "--default-arch"], check=True, capture_output=True, text=True).stdout.strip()
    for folder in ("runtime/usr", "runtime/files", "app/files/bin", "app/export", "run"):
        (lab.folder / folder).mkdir(parents=True)
    lab.environment["XDG_RUNTIME_DIR"] = str(lab.folder / "run")
    (lab.folder / "runtime/metadata").write_text("[Runtime]\nname=org.example.Platform\n")
    (lab.folder / "app/metadata").write_text(
        f"[Application]\nname=org.example.Game\nruntime=org.example.Platform/{arch}/master\ncommand=glxgears\n"
        "[Context]\nsockets=x11;\nshared=ipc;\n")
    for name in ("glxgears", "vkcube"):
        shutil.copy(shutil.which(name), lab.folder / "app/files/bin")
    flatpak("build-export", "--runtime", "repository", "runtime")
    flatpak("build-export", "repository", "app")
    flatpak("remote-add", "--user", "--no-gpg-verify", "local", "repository")
    flatpak("install", "--user", "--noninteractive", "local", "org.example.Game")


@pytest.mark.slow
def test_a_flatpak_app_needs_no_options(lab):
    install_flatpak_app(lab)
    for command, api in (("glxgears", "glx"), ("vkcube", "vulkan")):
        line = f"flatpak run --usr-path=/usr --command={command} org.example.Game"
        assert lab.record("--frames", 50, "--", *shlex.split(line))["api"] == api
    assert lab.ab("--schedule", "lockstep", "--pairs", 1, "--frames", 60, line, line).chosen["pairs"] == 1


def test_gamescopes_own_window_is_not_taken_for_the_game(lab):
    """gamescope needs a GPU, so a program of that name stands in."""
    shutil.copy(VULKAN, lab.folder / "gamescope")
    result = lab.record("--duration", "1s", "--shell",
                        f"./gamescope --size 400x300 --sleep-us 9000 & {VULKAN} --sleep-us 9000")
    assert result["executable"] == str(VULKAN) and len(result["streams"]) == 2
