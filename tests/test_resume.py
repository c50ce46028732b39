"""--resume: a comparison goes on with its stored pairs."""
import json
import shutil

from support import GL, Result, arm

QUICK = ["--frames", 20, "--warmup-frames", 5, "--keep-vsync"]


def resume(lab, result, *words, command="ab", code=0):
    return Result(result.folder, *lab.run(command, "--resume", result.folder, *words, code=code))


def values(result):
    return [[run["value"] for run in one["runs"]] for one in result["arms"]]


def test_pairs_are_kept_and_a_verdict_ends_it(lab):
    first = lab.ab(*QUICK, "--pairs", 1, "--name", "old", "--name", "new", arm(GL, "--spin-us", 1000),
                   arm(GL, "--spin-us", 8000))
    assert first.chosen["verdict"] == "inconclusive" and "--resume" in first.stdout
    second = resume(lab, first, "--pairs", 6, "--fail-on", "slower", code=1)
    assert [own[:1] for own in values(second)] == values(first) and second.chosen["pairs"] == 7
    assert second["started"] == first["started"] and second["elapsed_ns"] > first["elapsed_ns"]
    assert [stage["earlier_pairs"] for stage in second["design"]["stages"]] == [0, 1]
    assert second.runs(0)[0]["metrics"]["frames/interval_mean_ns"] == values(first)[0][0]
    assert "it has its verdict" in lab.refuse("ab", "--resume", first.folder)


def test_a_sweep_goes_on_too(lab):
    first = lab.measure("sweep", *QUICK, "--pairs", 1, "--knob", "us=500,4000", "--", GL, "--spin-us", "{us}")
    assert resume(lab, first, command="sweep").chosen["pairs"] == 2
    assert "did not make" in lab.refuse("ab", "--resume", first.folder)


def test_nothing_else_may_change_and_a_refusal_loses_nothing(lab):
    program = shutil.copy(GL, lab.folder / "game")
    words = [*QUICK, f"GAME_TOKEN=hunter2hunter2 {program}", str(program)]
    first = lab.ab("--pairs", 1, *words)
    stored = (first.folder / "comparison.json").read_text()
    assert "lacks a secret" in lab.refuse("ab", "--resume", first.folder)
    assert "cannot change" in lab.refuse("ab", "--resume", first.folder, "--frames", 30)
    assert "no result folder" in lab.refuse("ab", "--resume", lab.folder / "nowhere")
    again = ["ab", "--resume", first.folder, "--timeout", "60s", "--headless", "--screen", "1024x768", "--start-when",
             "now", *words]
    elsewhere = lab.run("-c", 'cd / && exec "$@"', "sh", lab.command, *again, command="sh", code=2)[1]
    assert "resume it from that folder" in elsewhere
    shutil.copy(GL.replace("planted-gl", "planted-glvnd"), program)
    assert "build id" in lab.run(*again, code=2)[1]
    assert (first.folder / "comparison.json").read_text() == stored
    shutil.copy(GL, program)
    lab.run(*again)
    after = (first.folder / "comparison.json").read_text()
    assert json.loads(after)["last_pair"] == 2 and "hunter2" not in after
