"""Mistakes get an error that names the cause and the place."""
import json
import random
import re

import pytest

from support import GL


@pytest.mark.parametrize("words, expected", [
    (["recrod"], 'did you mean "record"'),
    (["record"], "needs a command"),
    (["record", "--frame", "9", "true"], "did you mean --frames"),
    (["record", "--frames"], "--frames needs a value"),
    (["record", "--frames", "--headless", "true"], "--frames needs a value"),
    (["record", "--frames", "0", "true"], "--frames"),
    (["record", "--frames=-5", "true"], "--frames"),
    (["record", "--duration", "5", "true"], "5s"),
    (["record", "--headless=no", "true"], "takes no value"),
    (["record", "--frame-on", "finnish", "true"], 'did you mean "finish"'),
    (["record", "--screen", "big", "true"], "1920x1080"),
    (["record", "no-such-program"], "no-such-program"),
    (["ab", "true"], "two arms"),
    (["ab", "true", ""], "arm B"),
    (["ab", "true", "true 'open"], "arm B"),
    (["ab", "true | cat", "true"], "--shell"),
    (["ab", "glxgears", "-geometry", "1x1"], "inside the quotes"),
    (["ab", "--metric", "frames/fsp", "true", "true"], 'did you mean "frames/fps"'),
    (["ab", "--threshold", "2", "true", "true"], "%"),
    (["ab", "--fail-on", "slower,worse", "true", "true"], '"worse"'),
    (["ab", "--name", "x", "--name", "x", "true", "true"], 'named "x"'),
    (["ab", "--prepare", "a", "--prepare", "b", "true", "true", "true"], "2 times, for 3 arms"),
    (["ab", "--schedule", "lockstep", "--metric", "process/wall_ns", "true", "true"], "not possible"),
    (["ab", "--duration", "1m", "true", "true"], "raise --budget"),
    (["ab", "--pairs", "1", "--fail-on", "slower", "true", "true"], "could never fail"),
    (["ab", "--metric", "frames/count", "true", "true"], "--duration"),
    (["record", "--also", "4194303", "true"], "no process 4194303"),
    (["record", "--reject-output", "a(b", "true"], "at character"),
    (["record", "--output-metric", "frames/fps=(1)", "true"], "is taken"),
    (["record", "--output-metric", "(1)", "true"], "NAME=REGEX"),
    (["record", "--start-when", "soon", "true"], "is not now, a time"),
    (["record", "--allow", "crashed", "true"], "not one of"),
    (["record", "--frame-budget", "0fps", "true"], "60fps"),
    (["record", "--metric", "frames/over_budget_ns", "true"], "needs --frame-budget"),
    (["watch"], "either --window"),
    (["watch", "--window", "top"], "xwininfo"),
    (["ab", "--expect-renderer", "a", "--expect-renderer", "b", "true", "true", "true"], "2 times, for 3 arms"),
    (["report"], "needs one"),
    (["report", "nowhere"], "nowhere"),
    (["report", "."], "no run.json"),
])
def test_usage(lab, words, expected):
    assert expected in lab.refuse(*words)
    assert not (lab.folder / "framelab-out").exists()


def test_help(lab):
    assert "record" in lab.run("--help")[0] and lab.run("--version")[0].startswith("framelab ")
    assert "--schedule" in lab.run("ab", "--help")[0]
    result = lab.record("--metric", "process/wall_ns", "echo", "x", "--help", headless=False)
    assert result.output == "x --help\n"


@pytest.mark.parametrize("name, damage, expected", [
    ("run.json", lambda text: text[:200], "run.json:"),
    ("run.json", lambda text: text.replace('"schema": 1', '"schema": 2'), "schema"),
    ("run.json", lambda text: text.replace('"ending": "exited"', '"ending": 4'), "ending"),
    ("frames.csv", lambda text: text.replace("\n1,5,", "\n1,five,"), "frames.csv: line 5"),
    ("frames.csv", lambda text: "".join(text.splitlines(True)[:20]), "cut or edited"),
])
def test_damaged_results(lab, name, damage, expected):
    path = lab.record(GL, "--frames", 50).folder / name
    path.write_text(damage(path.read_text()))
    assert expected in lab.refuse("report", path.parent)
    assert expected in lab.refuse("report", "--warmup-frames", 1, path.parent)


def test_a_table_that_a_spreadsheet_has_changed_is_refused_with_its_place(lab):
    folder = lab.record(GL, "--frames", 50).folder
    path = folder / "host.csv"
    path.write_text(re.sub(r"(?m)^\d+", lambda match: f"{int(match[0]):.2E}", path.read_text()))
    assert "host.csv: line 2: time_ns" in lab.refuse("report", "--warmup-frames", 1, folder)
    (folder / "frames.csv").write_text((folder / "frames.csv").read_text().replace(",", ";"))
    assert "frames.csv: line 1" in lab.refuse("report", "--warmup-frames", 1, folder)


def places(value):
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        yield value, key
        yield from places(value[key])


def test_any_value_in_any_place_is_read_or_refused(lab):
    chance = random.Random(1)
    results = {"run.json": lab.record(GL, "--frames", 50),
               "comparison.json": lab.ab("--metric", "process/wall_ns", "--pairs", 5, "true", "true", headless=False)}
    for name, result in results.items():
        for _ in range(120):
            document = json.loads(json.dumps(result))
            holder, key = chance.choice(list(places(document)))
            holder[key] = chance.choice([None, -1, 0, 2 ** 62, 1e300, "", "%s\n", [], [[]], {}, True])
            (result.folder / name).write_text(json.dumps(document))
            process = lab.start("report", result.folder)
            _, stderr = process.communicate(timeout=30)
            assert process.returncode in (0, 2), (key, holder[key], stderr)
