"""history add and history show."""
import json
import random
import sqlite3

import pytest

from suites import run_suite, shell, write_manifest


def write_report(lab, night, metrics, lane="deck", scenario="terrain", **more):
    path = lab.folder / f"reports/{lane}-{scenario}-{night}/report.json"
    path.parent.mkdir(parents=True)
    entries = {name: dict.fromkeys(("median", "min", "max"), value) for name, value in metrics.items()}
    path.write_text(json.dumps({
        "schema": 1, "kind": "suite", "started": f"2026-{night // 28 + 1:02}-{night % 28 + 1:02}T03:00:00Z",
        "lane": lane,
        "git": {"commit": f"{night:03}c0ffee", "dirty": False},
        "scenarios": [{"id": scenario, "status": "passed", "metrics": entries, **more}]}))
    return path


def show(lab, *words):
    return {(lane["lane"], series["scenario"], series["metric"]): series
            for lane in lab.json(lab.start("history", "show", "--json", *words))["lanes"] for series in lane["series"]}


def test_steps_and_creep_are_found_by_lane_whatever_the_order_of_adding(lab):
    noise = random.Random(1)
    paths = [write_report(lab, night, {name: 1e6 * level * noise.gauss(1, 0.005) for name, level in {
        "step_ns": 1.05 if night >= 25 else 1, "creep_ns": 1.005 ** max(night - 20, 0), "spike_ns": 2 if night == 9
        else 1,
    }.items()} | {"count": 0 if night < 40 else 7}, definition="a" if night < 40 else "b") for night in range(50)]
    paths += [write_report(lab, night, {"step_ns": 5}, lane="\x1b[2Jpc", scenario=name) for night in range(8)
              for name in "ab"]
    noise.shuffle(paths)
    writers = [lab.start("history", "add", "--json", *paths[first:first + 30]) for first in range(0, 66, 11)]
    assert sum(lab.json(writer)["added"] for writer in writers) == 66
    assert lab.json(lab.start("history", "add", "--json", "reports"))["known"] == 66
    series = show(lab)
    step, creep, spike, count = (series["deck", "terrain", name]
                                 for name in ("step_ns", "creep_ns", "spike_ns", "count"))
    assert [(point["from"]["commit"], point["to"]["commit"], point["setup_changed"])
            for point in step["change_points"]] == [
        ("024c0ffee", "025c0ffee", False)]
    assert step["change_points"][0]["change"] == pytest.approx(0.05, abs=0.01) and not step["creep"]
    assert [part["change"] for part in creep["creep"]] == [pytest.approx(0.155, abs=0.02)]
    assert not creep["change_points"]
    assert not spike["creep"] and not spike["change_points"] and series["\x1b[2Jpc", "b", "step_ns"]["count"] == 8
    assert [(point["before"], point["after"], point["setup_changed"])
            for point in count["change_points"]] == [(0, pytest.approx(7), True)]
    text = lab.run("history", "show")[0]
    assert "2 change points and 1 creep" in text and "worse" in text and "\x1b" not in text
    recent = show(lab, "--lane", "deck", "--metric", "st*", "--last", 10, "--points")
    assert [[point["commit"][:3] for point in one["points"]]
            for one in recent.values()] == [[f"0{n}" for n in range(40, 50)]]
    assert not show(lab, "--threshold", "8%")["deck", "terrain", "step_ns"]["change_points"]


def test_shards_of_a_real_suite_make_one_lane(lab):
    write_manifest(lab, shell("true"), shell("true"), shell("false"))
    for shard, code in ((1, 3), (2, 0)):
        run_suite(lab, "--shard", f"{shard}/2", "--lane", "ci", folder=f"shard{shard}", code=code)
    lab.run("history", "add", "--db", "new/h.db", "shard1", "shard2/report.json")
    assert list(show(lab, "--db", "new/h.db", "--metric", "process/wall_ns")) == [
        ("ci", name, "process/wall_ns") for name in ("s0", "s1")]


def test_nothing_is_added_unless_all_can_be_and_other_files_are_left_alone(lab):
    first, second = (write_report(lab, night, {"t_ns": 1}) for night in (1, 2))
    assert "no history" in lab.refuse("history", "show")
    lab.run("history", "add", first)
    (lab.folder / "cut.json").write_text(second.read_text()[:-9])
    assert "cut.json" in lab.refuse("history", "add", second, "cut.json")
    assert show(lab)["deck", "terrain", "t_ns"]["count"] == 1
    assert "no series" in lab.refuse("history", "show", "--lane", "x")
    for name, sql, cause in (("framelab-history.sqlite", "PRAGMA user_version = 2", "newer framelab"),
                             ("mine.db", "CREATE TABLE mine (a)", "no framelab history"),
                             ("cut.json", None, "not a database")):
        if sql:
            sqlite3.connect(lab.folder / name, isolation_level=None).execute(sql).connection.close()
        before = (lab.folder / name).read_bytes()
        assert cause in lab.refuse("history", "add", "--db", name, second)
        assert (lab.folder / name).read_bytes() == before
