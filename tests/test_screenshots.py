"""--screenshot, and whether the arms of a comparison did the same work."""
import json

import pytest
from PIL import Image

from support import GL, SDK, VULKAN, Result, arm

QUICK = ["--frames", 30, "--warmup-frames", 0]


def colour_of(frame):
    return 64 + frame * 37 % 191, 64 + frame * 59 % 181


def shot(run, frame):
    return Image.open(run.folder / f"screenshots/frame-{frame}.png")


@pytest.mark.parametrize("words", [[GL], [GL, "--api", "egl"], [GL, "--api", "egl", "--route", "damage-khr"],
                                   [GL, "--windows", 2], [VULKAN], [VULKAN, "--windows", 2]], ids=str)
def test_a_screenshot_is_of_exactly_that_present(lab, words):
    run = lab.record("--screenshot", "25,1", "--screenshot", "7,7", *words, "--frames", 40)
    assert [entry["frame"] for entry in run["screenshots"]] == [1, 7, 25]
    for frame in (1, 7, 25):
        image = shot(run, frame)
        [(_, (red, green, blue, alpha))] = image.getcolors()
        assert image.size == (run["width"], run["height"])
        assert (red, green, alpha) == (*colour_of(frame), 255) and blue in (127, 128)


@pytest.mark.parametrize("api", ["glx", "egl"])
def test_gl_is_read_upright_and_keeps_its_state(lab, api):
    run = lab.record("--screenshot", 5, GL, "--api", api, "--frames", 30, "--corner", 1, "--odd-state", 1)
    image = shot(run, 5)
    assert image.getpixel((2, 2)) == (255, 255, 255, 255)
    assert image.getpixel((2, image.height - 3))[:2] == colour_of(5)


@pytest.mark.parametrize("program", [[VULKAN, "--frames", 30], ["vkcube", "--c", 30]], ids=["planted", "vkcube"])
def test_a_vulkan_screenshot_breaks_no_rule(lab, program):
    layer = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
    plain, run = (lab.record(*options, *program, env=layer) for options in ([], ["--screenshot", "3,4,20"]))
    assert "debug_layer" in run.codes and len(run["screenshots"]) == 3
    assert run.output.count("Validation") == plain.output.count("Validation")


def test_disturbed_frames_are_not_measured_and_are_made_up_for(lab):
    run = lab.record(*QUICK, "--screenshot", 10, GL)
    left_out = [int(row["frame"]) for row in run.frames if row["settling"] == "1"]
    assert left_out == [10, 11, 12, 13]
    assert (run["metrics"]["frames/count"], run["last_frame"]) == (30, 35)
    assert not set(left_out) & {frame["frame"] for frame in run["worst_frames"]}
    assert json.loads(lab.run("report", "--json", "--warmup-frames", 0, run.folder)[0])["metrics"]["frames/count"] == 30


def test_a_hitch_at_a_screenshot_is_still_measured(lab):
    run = lab.record(*QUICK, "--screenshot", 20, GL, "--hitch-every", 20, "--hitch-ms", 400)
    assert run["worst_frames"][0]["frame"] == 20 and run["metrics"]["frames/interval_max_ns"] > 4e8


def test_a_picture_that_one_arm_or_both_lack_is_no_match(lab):
    words = [*QUICK, "--pairs", 1, "--checkpoint", "menu", "--fail-on", "images_differ"]
    assert "no candidate" in lab.ab(*words, arm(GL, "--visit-every", 20), GL, code=1).said("images_differ")
    assert "images_not_compared" in lab.ab(*words, GL, GL, code=1).codes


def test_a_run_goes_on_to_a_late_screenshot_and_says_when_there_is_none(lab):
    run = lab.record(*QUICK, "--screenshot", 400, GL)
    assert run["metrics"]["frames/count"] == 30 and shot(run, 400).getpixel((0, 0))[:2] == colour_of(400)
    assert "only 40 times" in lab.record("--screenshot", 50, GL, "--frames", 40, code=3).said("screenshot_missing")
    assert "no image" in lab.record("--screenshot", 5, SDK, "--frames", 40, code=3).said("screenshot_missing")
    crashed = lab.record("--screenshot", 5, GL, "--crash-at", 20, code=3)
    assert shot(crashed, 5).getpixel((0, 0))[:2] == colour_of(5)


def test_a_faster_arm_that_skips_a_draw_gets_images_differ(lab):
    full, skipping = arm(GL, "--corner", 1, "--sleep-us", 4000), arm(GL)
    result = lab.ab(*QUICK, "--screenshot", 5, "--fail-on", "images_differ", full, skipping, code=1)
    assert result.chosen["verdict"] == "faster" and "images_unstable" not in result.codes
    assert "but the images differ" in result.stdout
    [image] = result["images"]
    assert (image["arm"], image["against"], image["different_pixels"]) == ("B", "A", 32 * 32)
    assert image["bounding_box"] == {"x": 0, "y": 0, "width": 32, "height": 32, "pixels": 1024}
    assert image["diff_image"] in result.said("images_differ")
    assert Image.open(result.folder / image["diff_image"]).convert("RGB").getpixel((1, 1)) == (230, 0, 0)
    assert lab.run("report", result.folder)[0] in result.stdout


def test_arms_that_match_say_so_and_the_image_rules_apply(lab):
    words = [*QUICK, "--pairs", 1, "--screenshot", 5, "--fail-on", "images_differ", arm(GL, "--corner", 1), GL]
    result = lab.ab("--ignore", "0,0,32,32", *words)
    assert "B agrees with A in 1 screenshot" in result.stdout and not (result.folder / "diffs").exists()
    Image.new("RGBA", (5, 5)).save(lab.folder / "mask.png")
    process, folder = lab.begin("ab", "--mask", "mask.png", *words)
    assert "mask.png is 5x5" in lab.finish(process, 2)[1]
    assert not Result(folder)["arms"][0]["runs"]


def test_a_scene_that_does_not_match_itself_is_named_as_such(lab):
    words = [*QUICK, "--pairs", 2, "--screenshot", 20, arm(GL, "--timed", 1), arm(GL, "--timed", 1)]
    result = lab.ab("--fail-on", "images_differ", *words)
    assert "--pin-clock" in result.said("images_unstable") and "images_differ" not in result.codes
    assert "not the same in every run" in result.stdout
    lab.ab("--fail-on", "images_unstable", *words, code=1)
    assert "images_unstable" not in lab.ab("--pin-clock", "--fail-on", "images_unstable", *words).codes


@pytest.mark.parametrize("invariant, holds", [
    ("draws", False), ("counter=draws/max:1.9", False), ("draws:2", True), ("counter=draws:1%", False),
    ("draws:2%", True), ("scope=physics/count", True),
])
def test_an_invariant_must_agree_within_its_tolerance(lab, invariant, holds):
    result = lab.ab(*QUICK, "--pairs", 1, "--invariant", invariant, "--fail-on", "workload_differs",
                    arm(SDK, "--draws", 100), arm(SDK, "--draws", 98), headless=False, code=int(not holds))
    assert result["invariants"][0]["passed"] == holds
    assert ("the workload differs" in result.stdout) == ("workload_differs" in result.codes) == (not holds)
    assert holds or "is 100 in A, and 98 in B" in result.said("workload_differs")
    assert lab.run("report", result.folder)[0] in result.stdout


def test_an_invariant_that_is_not_there_does_not_pass(lab):
    result = lab.ab(*QUICK, "--invariant", "triangles", SDK, SDK, headless=False, code=3)
    assert "counter=triangles/mean" in result.said("metric_missing")


@pytest.mark.parametrize("words, cause", [
    (["--screenshot", "0"], "--screenshot"), (["--screenshot", "5,,6"], "--screenshot"),
    (["--screenshot", ",".join(map(str, range(1, 300)))], "limit is 256"),
    (["--fail-on", "images_differ"], "needs --screenshot"), (["--fail-on", "workload_differs"], "needs --invariant"),
    (["--invariant", "draws:-1"], "not a tolerance"), (["--invariant", "frames/cout"], "frames/count"),
    (["--invariant", ":1%"], "no name"),
], ids=lambda value: str(value)[:40])
def test_bad_options_are_refused(lab, words, cause):
    assert cause in lab.refuse("ab", *words, GL, GL)
