"""--help, man pages and completions."""
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

from support import FRAMELAB, ROOT, SDK


def commands(lab):
    return [name.split() for name in re.findall(r"^  (\w+(?: \w+)?)  ", lab.run("--help")[0], re.MULTILINE)]


def in_terminal(lab, *words, columns=40, **variables):
    master, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with subprocess.Popen([FRAMELAB, *words], stdout=terminal, stderr=subprocess.DEVNULL, cwd=lab.folder,
                          env={**lab.environment, "TERM": "xterm", **variables}):
        os.close(terminal)
        text = b""
        try:
            while True:
                text += os.read(master, 65536)
        except OSError:
            os.close(master)
    return text.decode()


def test_every_help_opens_with_an_example_of_its_own_options(lab):
    for words in [[], ["trace"], *commands(lab)]:
        example, rest = lab.run(*words, "--help")[0].split("\n", 1)
        assert example.startswith(" ".join(["Example: framelab", *words]))
        assert words in ([], ["trace"]) or all(option in rest
                                               for option in re.findall(r"--[a-z-]+", example.split(" -- ")[0]))


def test_narrow_terminals_and_colour(lab):
    for words in [[], *commands(lab)]:
        lines = in_terminal(lab, *words, "--help").splitlines()[1:]
        assert words == ["trace", "sql"] or all(len(line) <= 40 or len(line.split()) == 1 for line in lines), words
    words = ["record", "-o", "out", "--frames", "20", SDK]
    assert "\x1b[" in in_terminal(lab, *words)
    assert "\x1b" not in in_terminal(lab, *words, NO_COLOR="1") + lab.run(*words)[0]


def test_a_table_that_is_too_wide_for_the_terminal_keeps_every_figure(lab):
    gate = ROOT / "tests/stored/1/gate"
    assert "  load_ms   100   130  +30.0%" in in_terminal(lab, "report", gate, columns=100)
    *lines, answer, _ = in_terminal(lab, "report", gate, NO_COLOR="1").split("\r\n")
    assert max(map(len, lines)) <= 40 and "regresses in 1 scenario against" in answer
    assert ("metric: load_ms, base: 100, head: 130, change: +30.0%, 95% interval: +30.0% to +30.0%, "
            "threshold: 5.0%, rerun: +30.0%, regressed") in " ".join(" ".join(lines).split())


def test_man_pages(lab):
    lab.run("manual", "share")
    pages = sorted((lab.folder / "share/man/man1").iterdir())
    assert len(pages) == len(commands(lab)) + 1
    done = subprocess.run(["groff", "-k", "-man", "-ww", "-Tascii", "-P-cbou", *pages], capture_output=True, text=True,
                          check=True)
    assert done.stderr == "" and "--fail-on LIST" in done.stdout
    assert "Without --frames or --duration, it waits" in " ".join(done.stdout.split())
    assert re.search(r"^ +frames +frame ts dur$", done.stdout, re.MULTILINE) and "OPTIONS\nEXIT" not in done.stdout


def test_the_manual_s_commands_have_their_options_and_its_links_lead_somewhere(lab):
    names = commands(lab)
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        text = page.read_text()
        for line in re.findall(r"^(?:\$ )?framelab (.*)",
                               "".join(re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL)), re.MULTILINE):
            own = re.sub(r"""'[^']*('|$)|"[^"]*"| -- .*|#.*""", "", line).split()
            name = next(name for name in names if own[:len(name)] == name)
            assert {word.split("=")[0] for word in own
                    if word.startswith("--")} <= set(re.findall(r"--[a-z-]+", lab.run(*name, "--help")[0])), line
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            target = page.parent / file if file else page
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            assert target.exists()
            assert (not anchor or anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                                             for title in titles]), (page, file, anchor)


def test_help_that_cannot_be_written_is_an_error(lab):
    for words in ("--help", "--version", "ab --help"):
        assert "No space" in lab.run("-c", f'"$0" {words} >/dev/full', FRAMELAB, command="sh", code=3)[1]
