"""A part of a run or a log, by `--from` and `--to` and on the page."""
import json
import re

import pytest

from support import GL, SDK, arm
from test_pages import browser, check_quiet  # noqa: F401


def report(lab, path, *words):
    return json.loads(lab.run("report", "--json", path, *words)[0])


def write_log(lab, frames=100):
    """Three parts of like length, at 100, 50 and 200 fps. One frame of the second is dropped, and one of the third."""
    times = [10] * frames + [20] * (frames // 2) + [5] * (frames * 2)
    lines = [f"game.exe,{time},{int(index in (frames + 5, frames * 2))}\n" for index, time in enumerate(times)]
    (lab.folder / "log.csv").write_text("Application,MsBetweenPresents,Dropped\n" + "".join(lines))
    return "log.csv"


@pytest.mark.parametrize("words, count, fps, dropped", [
    (["--to", "1s"], 100, 100, 0), (["--from", "1s", "--to", "2s"], 50, 50, 1), (["--from", "2s"], 200, 200, 1),
    (["--from", "0s", "--to", "1h"], 350, 350 / 3, 2)])
def test_a_log_is_cut_where_its_frames_end(lab, words, count, fps, dropped):
    metrics = report(lab, write_log(lab), *words)["metrics"]
    assert (metrics["frames/count"], metrics["frames/dropped"]) == (count, dropped)
    assert metrics["frames/fps"] == pytest.approx(fps)


@pytest.mark.parametrize("words, cause", [
    (["--from", "3s"], "the frames last 3.00 s"), (["--from", "2s", "--to", "1s"], "--to must come after --from"),
    (["--from", "1s", "--warmup-frames", 3], "cannot be used with"), (["--from", 5], "unit")])
def test_a_range_without_frames_is_refused(lab, words, cause):
    assert cause in lab.refuse("report", write_log(lab), *words)


def test_the_parts_of_a_run_add_up_to_it_and_have_their_own_scopes(lab):
    run = lab.record("--frames", 200, "--warmup-frames", 20, SDK, "--sleep-us", 2000)
    parts = [report(lab, run.folder, *words) for words in (["--to", "200ms"], ["--from", "200ms"])]
    assert parts[0]["first_frame"] == 2 and parts[1]["first_frame"] == parts[0]["last_frame"] + 1
    assert sum(part["metrics"]["frames/count"] for part in parts) == len(run.frames)
    for part in parts:
        assert part["metrics"]["scope=physics/count"] == pytest.approx(part["metrics"]["frames/count"], abs=1)
    assert parts[0]["metrics"]["frames/span_ns"] <= 2e8


def test_a_lockstep_run_is_cut_by_its_measured_time(lab):
    result = lab.ab("--pairs", 1, "--frames", 100, *[arm(GL, "--sleep-us", 2000)] * 2)
    run = result.runs(0)[0]
    parts = [report(lab, run.folder, *words)["metrics"] for words in (["--to", "100ms"], ["--from", "100ms"])]
    assert sum(part["frames/count"] for part in parts) == run["metrics"]["frames/count"]
    assert "for a run" in lab.refuse("report", result.folder, "--from", "1s")


@pytest.mark.parametrize("frames, said", [(100, "frames, 50 fps, 1% low 50 fps, median 20 ms"),
                                          (20_000, "50 fps, slowest 20 ms")])
def test_the_page_shows_the_figures_of_its_range(lab, browser, frames, said):  # noqa: F811
    lab.run("report", write_log(lab, frames), "--html", "page.html")
    browser.open(lab.folder / "page.html")
    assert browser.evaluate("document.querySelector('.range').hidden")
    text = browser.evaluate("""for (const _ of [1, 2]) document.querySelector('[title="Zoom in"]').click();
        document.querySelector('.range').innerText""")
    assert said in text and ("median" in text) == (frames == 100)
    metrics = report(lab, "log.csv", *re.search("report (.*) PATH", text)[1].split())["metrics"]
    assert metrics["frames/fps"] == pytest.approx(50)
    assert frames > 100 or text.startswith(f"{metrics['frames/count']} frames")
    check_quiet(browser)
