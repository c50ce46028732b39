"""trace slices, frames, diff and sql, on traces whose answers are known."""
import csv
import io

import pytest

from traces import ask, by_name, complete, mark, rows, save, slices, totals


def game(frames=20, physics=100, spike_at=0, extra="audio", marks="X"):
    """Microseconds. A frame is update(physics), render, and 50 of nothing."""
    events, now = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "main"}},
                   {"ph": "M", "name": "process_name", "pid": 2, "args": {"name": "sound server"}}], 1000
    for frame in range(1, frames + 1):
        slow = physics + (900 if frame == spike_at else 0)
        events += [complete("Frame", now, slow + 270) if marks == "X" else mark("i", now, "tick"),
                   complete("update", now, slow + 20), complete("physics", now + 10, slow),
                   complete("render", now + slow + 20, 200), complete(extra, now, frame, pid=2, tid=5)]
        now += slow + 270
    return events + ([] if marks == "X" else [mark("i", now, "tick")])


def test_figures_by_name(lab):
    answer = slices(lab, game())
    assert [row["name"] for row in answer["slices"]] == ["render", "physics", "Frame", "update", "audio"]
    assert by_name(answer)["audio"] == {
        "name": "audio", "count": 20, "total_ns": 210000, "self_ns": 210000, "mean_ns": 10500, "median_ns": 10000,
        "p95_ns": 19000, "max_ns": 20000, "count_per_frame": 1, "total_per_frame_ns": 10500, "self_per_frame_ns": 10500,
        "instants": 0, "unclosed": 0}
    update = by_name(answer)["update"]
    assert (update["total_per_frame_ns"], update["self_per_frame_ns"]) == (120000, 20000)
    assert by_name(slices(lab, game(marks="i")))["update"]["self_per_frame_ns"] is None


def test_json_and_csv_have_every_name_and_the_table_says_what_it_cut(lab):
    path = save(lab, [complete(f"name {index}", index * 100, index) for index in range(90)])
    assert len(ask(lab, "slices", path)["slices"]) == 90
    assert len(lab.run("trace", "slices", "--csv", path)[0].splitlines()) == 91
    assert "30 of 90" in lab.run("trace", "slices", path)[0]
    assert list(by_name(ask(lab, "slices", path, "--top", 2, "--sort", "max", "--reverse"))) == ["name 0", "name 1"]


@pytest.mark.parametrize("words, expected", [
    (("--name", "^(phys|aud)", "--frames", "3..4"), {"physics": (2, 200000), "audio": (2, 7000)}),
    (("--process", "sound", "--from", "370us", "--to", "1110us"), {"audio": (2, 5000)}),
    (("--thread", 5, "--frames", "20.."), {"audio": (1, 20000)}),
    (("--thread", "main", "--process", 1, "--name", "audio|render", "--frames", 1), {"render": (1, 200000)}),
])
def test_filters(lab, words, expected):
    assert totals(slices(lab, game(), *words)) == expected


def test_a_filter_by_name_leaves_self_time_as_it_is(lab):
    assert slices(lab, game(extra="mix("), "--name", "update")["slices"][0]["self_ns"] == 400000
    assert list(totals(ask(lab, "slices", "trace", "--name", "mix("))) == ["mix("]


def test_tree_and_folded_stacks(lab):
    path = save(lab, game(extra="a;b\n"))
    tree = ask(lab, "slices", path, "--tree")["tree"]
    assert [(node["name"], node["parent"], node["self_ns"]) for node in tree] == [
        ("Frame", None, 1000000), ("render", 0, 4000000), ("update", 0, 400000), ("physics", 2, 2000000),
        ("a;b\n", None, 210000)]
    assert [node["name"] for node in ask(lab, "slices", path, "--tree", "--top", 3)["tree"]] == [
        "Frame", "render", "update"]
    assert lab.run("trace", "slices", path, "--folded")[0].splitlines() == [
        "Frame 1000000", "Frame;render 4000000", "Frame;update 400000", "Frame;update;physics 2000000", "a:b\\n 210000"]
    assert lab.run("trace", "slices", path, "--folded", "--by-thread", "--name", "update", "--depth", 1)[0] == \
        "main;update 2400000\n"


def test_deep_and_crossed_slices_take_no_long_time(lab):
    count = 100000
    path = save(lab, [mark("B", index, f"n{index}") for index in range(count)] +
                [mark("E", count + index, f"n{index}") for index in range(count)])
    assert ask(lab, "slices", path, "--top", 1)["closed"] == count
    assert len(lab.run("trace", "slices", path, "--folded")[0].splitlines()) < 2000


@pytest.mark.parametrize("marks, words, idle", [("X", (), "Frame"), ("i", ("--frame", "tick"), "(outside any slice)")])
def test_the_worst_frames_and_their_causes(lab, marks, words, idle):
    answer = ask(lab, "frames", save(lab, game(spike_at=7, marks=marks)), *words)
    worst = answer["worst_frames"][0]
    assert (answer["frame_count"], answer["typical_ns"], answer["metrics"]["frames/interval_max_ns"]) == (
        20, 370000, 1270000)
    assert (worst["frame"], worst["at_ns"], worst["excess_ns"]) == (7, 6 * 370000, 900000)
    assert worst["slices"] == [
        {"name": "physics", "thread": "main", "excess_ns": 900000, "self_ns": 1000000, "typical_ns": 100000}]
    late = [each for each in game(spike_at=7, marks=marks) if each.get("dur", 0) not in (1000, 1020)]
    assert ask(lab, "frames", save(lab, late), *words)["worst_frames"][0]["slices"][0]["name"] == idle
    assert "physics" in lab.run("trace", "frames", save(lab, game(spike_at=7, marks=marks)), *words)[0]


def test_frames_from_start_to_start(lab):
    path = save(lab, game())
    for words, count, mean in (((), 20, 200000), (("--start-to-start",), 19, 370000)):
        metrics = ask(lab, "frames", path, "--frame", "render", *words)["metrics"]
        assert (metrics["frames/count"], metrics["frames/interval_mean_ns"]) == (count, mean)


def test_diff_is_by_frame_whatever_the_lengths(lab):
    a, b = save(lab, game(), "a"), save(lab, game(frames=60, physics=400, extra="voice"), "b")
    answer = ask(lab, "diff", a, b)
    assert [(row["name"], row["change_ns"], row["status"]) for row in answer["changes"][:4]] == [
        ("physics", 300000, "both"), ("voice", 30500, "new"), ("audio", -10500, "vanished"), ("Frame", 0, "both")]
    assert (answer["per_frame"], answer["new"], answer["vanished"]) == (True, ["voice"], ["audio"])
    assert answer["changes"][0]["change"] == 3 and answer["b"]["frame_mean_ns"] == 670000
    assert "New: voice" in lab.run("trace", "diff", a, b)[0]
    assert "B has no frames" in lab.run("trace", "diff", a, save(lab, game(marks="i")))[0]


def test_sql(lab):
    path = save(lab, game(spike_at=7) + [mark("C", 1500, "heap", args={"value": 3})])
    assert rows(lab, path, "SELECT s.frame, f.dur, t.name, p.name FROM slices s JOIN frames f USING (frame) "
                "JOIN threads t USING (pid, tid) JOIN slices p ON p.id = s.parent ORDER BY s.self DESC LIMIT 1") == [
        (7, 1270000, "main", "update")]
    assert lab.run("trace", "sql", "--csv", path, "CREATE VIEW v AS SELECT * FROM counters; "
                   "SELECT frame, value, NULL AS none FROM v")[0] == "frame,value,none\n2,3,\n"
    assert "no such column: nmae" in lab.refuse("trace", "sql", path, "SELECT nmae FROM slices")


def test_names_stay_text(lab):
    path = save(lab, [complete('=cmd|"a",\n\033[2J', 0, 1)])
    assert "\033" not in lab.run("trace", "slices", path)[0]
    assert next(csv.DictReader(io.StringIO(lab.run("trace", "slices", "--csv", path)[0])))["name"] == \
        '\'=cmd|"a",\n\\x1b[2J'


@pytest.mark.parametrize("words, expected", [
    (("slices",), "needs one trace"), (("slice", "trace"), '"trace slices"'), (("slices", "nothing"), "cannot read"),
    (("slices", "."), "has no trace.pftrace"), (("slices", "trace", "--thread", "x"), "main 1"),
    (("slices", "trace", "--frames", "5..2"), "ends before"), (("frames", "trace"), '"tick" (21)'),
    (("frames", "trace", "--frame", "Render"), '"render" (20)'), (("slices", "trace", "--from", "1h"), "after the end"),
    (("slices", "trace", "--frame", "tick", "--frames", "99"), "the last is 20"), (("diff", "-", "-"), "only once"),
    (("slices", "trace", "--name", "("), "--name"), (("slices", "trace", "--folded", "--json"), "--folded"),
])
def test_mistakes_are_named(lab, words, expected):
    save(lab, game(marks="i"))
    assert expected in lab.refuse("trace", *words)
