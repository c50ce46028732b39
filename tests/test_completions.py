"""The completions, in bash, zsh and fish themselves."""
import contextlib
import os
import pty
import select
import subprocess

import pytest

# What is typed after "framelab ", and what Tab makes of it.
EVERYWHERE = {
    "sui": "suite",
    "--vers": "--version",
    "trace sq": "trace sql",
    "ab --sched": "ab --schedule",
    "ab --hel": "ab --help",
    "ab --schedule lo": "ab --schedule lockstep",
    "ab --schedule=lo": "ab --schedule=lockstep",
    "ab --headless --experiment no-d": "ab --headless --experiment no-draws",
    "record --with gpu,sta": "record --with gpu,stacks",
    "trace slices --sort med": "trace slices --sort median",
    "report --decimal c": "report --decimal comma",
    "report frames-of": "report frames-of-today.csv",
    "suite run --baseline frames-of": "suite run --baseline frames-of-today.csv",
    "record -o frames-of": "record -o frames-of-today.csv",
    "ci init gitl": "ci init gitlab",
    "record -- true frames-of": "record -- true frames-of-today.csv",
    "record -- true --headl": "record -- true --headl",
}
IN_ZSH = {
    "record --frames frames-of": "record --frames frames-of",
    "record --headless -- ./ga": "record --headless -- ./game",
    "record -q whoam": "record -q whoami",
    "record true --headl": "record true --headl",
    "record --pin-c": "record --pin-clock",
}
# Each makes Ctrl-T print the line between marks, and empty it.
SET_UPS = {
    "zsh": (["zsh", "-fi"], "fpath=($PWD/share/zsh/site-functions $fpath); autoload compinit; compinit -uD; "
            "show() { print -n \"<<\"$BUFFER\">>\"; BUFFER= }; zle -N show; bindkey -e; bindkey '^T' show"),
    "bash": (["bash", "--norc", "-i"], ". share/bash-completion/*/*; "
             "bind -x '\"\\C-t\": echo \"<<\"$READLINE_LINE\">>\"; READLINE_LINE='"),
}


@pytest.fixture(autouse=True)
def installed(lab):
    lab.run("manual", "share")
    (lab.folder / "frames-of-today.csv").touch()
    (lab.folder / "game").touch(0o755)


@contextlib.contextmanager
def interactive(lab, shell):
    """Gives a function that types keys, and returns the line as it then is."""
    def type_in(keys):
        os.write(master, keys.encode() + b"\x14")
        seen = ""
        while ">>" not in seen.partition("<<framelab")[2]:
            assert select.select([master], [], [], 30)[0], seen
            seen += os.read(master, 65536).decode(errors="replace")
        assert "_arguments" not in seen and "not found" not in seen
        return seen.partition("<<framelab")[2].partition(">>")[0].strip(" ,=")

    words, set_up = SET_UPS[shell]
    master, terminal = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", *words], stdin=terminal, stdout=terminal, stderr=terminal,
                          cwd=lab.folder, env={**lab.environment, "TERM": "vt100", "INPUTRC": "/dev/null"}) as process:
        try:
            type_in(f"{set_up}\nframelab")
            yield type_in
        finally:
            process.kill()
            os.close(master)
            os.close(terminal)


@pytest.mark.parametrize("shell", SET_UPS)
def test_tab_completes_in_an_interactive_shell(lab, shell):
    wanted = {**EVERYWHERE, **(IN_ZSH if shell == "zsh" else {})}
    with interactive(lab, shell) as type_in:
        assert {typed: type_in(f"framelab {typed}\t") for typed in wanted} == wanted


def test_fish_offers_the_same(lab):
    script = "source share/fish/*/*; for line in $argv; echo (complete -C \"framelab $line\" | cut -f1); end"
    done = subprocess.run(["fish", "--no-config", "-c", script, "--", *EVERYWHERE], cwd=lab.folder, env=lab.environment,
                          capture_output=True, text=True, check=True)
    assert done.stderr == ""
    # From version 4, fish follows the words that begin with what was typed by those that only resemble it.
    offered = [[word for word in line.split() if word.startswith(typed.split(" ")[-1])]
               for typed, line in zip(EVERYWHERE, done.stdout.splitlines())]
    assert offered == [line.split()[-1:] if line != typed else [] for typed, line in EVERYWHERE.items()]
