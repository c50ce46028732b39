"""Real games with default options, beside what uninterrupted runs with a fixed start show."""
import math
import shlex

import pytest

from corpus import GAMES, OFFLINE, play_of, rate_of, truth_of
from support import FRAMELAB, Result

pytestmark = pytest.mark.unsanitized
QUICK = ("godot", "love")
ALL_GAMES = [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in GAMES]


def offline(lab, name, *words):
    lab.count += 1
    folder = lab.folder / f"result-{lab.count}"
    process = lab.start(*OFFLINE[1:], FRAMELAB, name, "--headless", "--timeout", "2m", "-o", folder, *words,
                        command=OFFLINE[0])
    return Result(folder, *lab.finish(process, seconds=900))


def arms_of(lab, case):
    return [shlex.join(case.arm(lab.folder / str(is_costly), is_costly)) for is_costly in (False, True)]


@pytest.mark.parametrize("name", ALL_GAMES)
def test_record_measures_the_play(lab, name):
    case = GAMES[name]
    length = [] if case.is_short else ["--duration", "5s"]
    run = offline(lab, "record", *length, "--", *case.arm(lab.folder, False))
    play = play_of(case, run.frames, run)
    assert run["first_frame"] >= int(play[0]["frame"]) - 2
    assert run["metrics"]["frames/fps"] == pytest.approx(rate_of(play), rel=0.05)
    assert run["first_frame"] <= int(play[0]["frame"]) + len(play) // 5
    kinds = [segment["kind"] for segment in run["segments"]]
    assert kinds[-1] == "scene" and (kinds[0] == "loading") == (name != "neverball")


@pytest.mark.slow
@pytest.mark.parametrize("name", QUICK)
def test_a_short_comparison_is_of_the_play(lab, name):
    result = offline(lab, "ab", "--duration", "500ms", "--pairs", 1, *arms_of(lab, GAMES[name]))
    assert result.chosen["change"] > 0.4
    for run in result.runs(0) + result.runs(1):
        assert run["first_frame"] >= int(play_of(GAMES[name], run.frames, run)[0]["frame"]) - 2


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.parametrize("name", GAMES)
def test_a_default_comparison_agrees_with_the_truth(lab, name):
    result = offline(lab, "ab", *arms_of(lab, GAMES[name]))
    truth = truth_of(GAMES[name], lab.folder, lambda *words: offline(lab, "record", *words), pairs=3)
    assert result.chosen["verdict"] in (("slower",) if truth.change > 0.3 else ("slower", "inconclusive"))
    # Three pairs of whole runs on a noisy host are good to about a fifth.
    assert math.log1p(result.chosen["change"]) == pytest.approx(math.log1p(truth.change), abs=0.25)
    assert result["coverage"]["play_ns"] > 9e9 or result["coverage"]["whole_program"]


@pytest.mark.slow
@pytest.mark.parametrize("duration", ["300ms", "1s"])
def test_a_run_shorter_than_the_loading_is_of_the_play(lab, duration):
    words = GAMES["supertuxkart"].arm(lab.folder / "home", False)
    segments = offline(lab, "record", "--duration", duration, "--", *words)["segments"]
    assert (segments[0]["kind"], segments[0]["measured"], segments[-1]["measured"]) == ("loading", False, True)


@pytest.mark.slow
def test_godot_s_shadows_are_traced_to_their_pass_and_their_shader(lab):
    result = offline(lab, "ab", "--explain", "--pairs", 1, "--duration", "500ms", *arms_of(lab, GAMES["godot"]))
    added = [row for row in result["pass_changes"] if row["status"] == "added"]
    assert [row["name"] for row in added] == ["depth 512x512 #1"] and added[0]["difference_interval"][0] > 0
    assert any("+#define USE_SHADOW" in (row.get("diff") or "") for row in result["shader_changes"])


@pytest.mark.slow
def test_supertuxkart_s_lights_are_traced_to_their_passes(lab):
    plain, lit = ({row["name"]: row for row in offline(
        lab, "record", "--with", "passes", "--duration", "2s", "--",
        *GAMES["supertuxkart"].arm(lab.folder / "home", is_costly))["probes"]["passes"]} for is_costly in (False, True))
    assert max(plain, key=lambda name: plain[name]["gpu_per_frame_ns"] or 0) == "window #1"
    # The buffer that gathers the light, and the blur of its scattering.
    for name in ("R11F_G11F_B10F 480x360 #1", "compute #1"):
        assert name not in plain and lit[name]["share"] > 0.03
