"""Programs on which a short look at the first frames gives a confident wrong answer. No option is given."""
import shlex

import pytest

from corpus import traps
from support import GAME

pytestmark = [pytest.mark.slow, pytest.mark.alone, pytest.mark.unsanitized]
TRAPS = traps(GAME)


def compare(lab, name):
    arms = [shlex.join(TRAPS[name].arm(lab.folder, is_costly)) for is_costly in (False, True)]
    process, folder = lab.begin("ab", *arms, finds_play=True)
    return lab.result(process, folder, seconds=600)


@pytest.mark.parametrize("name, least, most", [
    ("splash", 1.0, 1.7), ("late-change", 0.35, 0.75), ("limiter", 1.3, 2.3), ("timer", 0.22, 0.45),
    ("small-window", 0.3, 0.6)])
def test_the_change_is_that_of_an_uninterrupted_run(lab, name, least, most):
    result = compare(lab, name)
    assert result.chosen["verdict"] == "slower" and least < result.chosen["change"] < most, result.stdout


def test_rare_hitches_weigh_against_lighter_frames(lab):
    result = compare(lab, "hitches")
    assert result.chosen["change"] > -0.04 and "B stutters more" in result.stdout, result.stdout


def test_where_threads_queue_short_turns_do_not_give_the_size(lab):
    result = compare(lab, "resolution")
    has_long_turns = result["schedule"] == "runs" or result["turn_frames"] > 30
    assert has_long_turns or not {"threads_queued", "turns_disagree"} & result.codes
    low, high = result.chosen["interval"]
    whole = lab.ab("--schedule", "runs", "--duration", "3s", "--pairs", 8, *(arm["command"] for arm in result["arms"]))
    assert low <= whole.chosen["interval"][1] and whole.chosen["interval"][0] <= high
