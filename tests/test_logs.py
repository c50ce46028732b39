"""Other tools' logs, and compare."""
import csv
import gzip
import io
import json
import math
import random
import re
import subprocess

import pytest

from support import GL, ROOT

SAMPLES = ROOT.parent / "shared/samples"
NOISE = random.Random(2)
MS = [round(NOISE.uniform(8, 12), 3) for _ in range(300)]
ENDS = [round(sum(MS[:i + 1]), 3) for i in range(len(MS))]
PRESENTMON = "Application,ProcessID,SwapChainAddress,Dropped,TimeInSeconds,MsBetweenPresents,MsBetweenDisplayChange"
MANGOHUD = "os,cpu,gpu\nLinux,Zen 2,Van Gogh\nfps,frametime,cpu_load,gpu_load,elapsed"


def table(header, row):
    return "\n".join([header, *(row(ms, end) for ms, end in zip(MS, ENDS))]) + "\n"


LOGS = {
    "MangoHud in ms": table(MANGOHUD, lambda ms, end: f"{1000 / ms:.4f},{ms},20,90,{end * 1e6:.0f}"),
    "MangoHud in us": table(MANGOHUD, lambda ms, end: f"{1000 / ms:.4f},{ms * 1000:.0f},20,90,{end * 1e6:.0f}"),
    "PresentMon 1": table(PRESENTMON, lambda ms, end: f"game.exe,7,0x1,0,{end / 1000:.6f},{ms},{ms}"),
    "PresentMon 2.0": table("Application,ProcessID,CPUBusy,CPUWait", lambda ms, _: f"game.exe,7,{ms - 1:.3f},1.000"),
    "PresentMon 2": table("Application,ProcessID,FrameTime,CPUBusy", lambda ms, _: f"game.exe,7,{ms:.3f},1.000"),
    "table of frame times": table("scene,Frame time (ms)", lambda ms, _: f"intro,{ms:.3f}"),
    "table of timestamps": table("timestamp_ns,frame,scene\n1800000000000000000,0,intro", lambda _, end:
                                 f"{1800000000000000000 + round(end * 1e6)},{ENDS.index(end) + 1},intro"),
}


def in_europe(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


FORMS = {
    "clean": str.encode,
    "decimal commas": lambda text: in_europe(text).encode(),
    "tabs in UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "upper case": lambda text: text.upper().encode(),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text).encode(),
    "title and empty rows": lambda text: ("Night 3, run 12\n\n" + text.replace("\n", "\n,,\n\n")).encode(),
    "cut off": lambda text: (text + text.splitlines()[-1][:-3]).encode(),
    "no last ending": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "pzstd": lambda text: subprocess.run(["pzstd", "-c"], input=text.encode(), capture_output=True, check=True).stdout,
}


def report(lab, content, *words):
    (lab.folder / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    return lab.json(lab.start("report", "--json", "log", *words))


def said(result):
    return {finding["code"]: finding["message"] for finding in result["findings"]}


def check_frames(result, ms=MS):
    worst = sorted(ms, reverse=True)[:math.ceil(len(ms) / 100)]
    assert [result["metrics"][f"frames/{name}"] for name in ("count", "fps", "interval_p99_ns", "low1_fps")] == \
        pytest.approx([len(ms), 1000 * len(ms) / sum(ms), sorted(ms)[math.ceil(len(ms) * 0.99) - 1] * 1e6,
                       1000 * len(worst) / sum(worst)], rel=1e-9)


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_as_people_save_it_gives_the_figures_of_the_clean_one(lab, kind):
    for name, form in FORMS.items():
        result = report(lab, form(LOGS[kind]))
        check_frames(result)
        assert set(said(result)) == ({"truncated"} if name == "cut off" else set()), name
        assert result["log"]["tool"] == kind.split()[0]


@pytest.mark.skipif(not SAMPLES.exists(), reason="the sample files are not here")
def test_real_logs_give_the_values_that_another_script_found(lab):
    rows = re.findall(r"^\| (\S+\.(?:csv|hml)) \|(.*?)\|(.*?)\|(.*?)\|(.*?)\|(.*?)\|$",
                      (SAMPLES / "README.md").read_text(), re.MULTILINE)
    assert len(rows) >= 12
    for name, *values, note in rows:
        result = lab.json(lab.start("report", "--json", SAMPLES / name))
        for metric, scale, value in zip(("count", "fps", "interval_p99_ns", "low1_fps"), (1, 1, 1e6, 1), values):
            if value.strip() == "none":
                assert f"frames/{metric}" not in result["metrics"]
            elif value.strip():
                assert result["metrics"][f"frames/{metric}"] / scale == pytest.approx(float(value), abs=6e-4), name
        assert ("sampled_log" in said(result)) == ("sampled_log" in note)


def test_units_rows_and_totals_are_no_frames(lab):
    check_frames(report(lab, table("scene,frametime\n-,µs", lambda ms, _: f"a,{ms * 1000:.0f}") + "Total,3000000\n"))
    result = report(lab, LOGS["PresentMon 1"] + "Total,,,0,3,3000,3000\n")
    assert len(result["streams"]) == 1


def test_the_default_stream_and_what_was_left_out(lab):
    rows = [f"dwm.exe,1,0x1,0,{i / 100},10,10" for i in range(400)]
    rows += [f"game.exe,{pid},0x1,{int(i % 10 == 0)},{i / 100},{ms},{0 if i % 10 == 0 else 20}"
             for i in range(100) for pid, ms in ((9000, 10), (8000, 5))]
    rows += [f"game.exe,9000,0x1,0,1,{ms},NA" for ms in ("NA", 0, 90000, -3)]
    result = report(lab, "\n".join([PRESENTMON, *rows, ""]))
    check_frames(result, [10] * 100)
    assert result["metrics"]["frames/dropped"] == 10 and result["metrics"]["frames/display_mean_ns"] == 20e6
    assert "dwm.exe" in said(result)["several_streams"]
    assert "1 missing, 1 zero, 2 negative or longer than the log; the first is in line 602" in \
        said(result)["intervals_left_out"]
    check_frames(lab.json(lab.start("report", "--json", "log", "--stream", 8000, "--warmup-frames", 30)), [5] * 70)


def test_generated_frames_are_counted(lab):
    rows = ["game.exe,7,Application,10,5", "game.exe,7,Intel XeSS-FG,NA,5"] * 50
    result = report(lab, "\n".join(["Application,ProcessID,FrameType,FrameTime,DisplayedTime", *rows, ""]))
    check_frames(result, [10] * 50)
    assert result["metrics"]["frames/generated"] == 50 and "intervals_left_out" not in said(result)


@pytest.mark.parametrize("clock, form", [
    ("TimeInDateTime", lambda ms: f"2025-3-9 7:05:{ms / 1000:012.9f}"), ("CPUStartQPCTimeInMs", lambda ms: 9e7 + ms),
    ("CPUStartDateTime", lambda ms: f"2025-3-9 7:05:{ms / 1000:012.9f}"),
    ("CPUStartTimeInSeconds", lambda ms: ms / 1000)])
def test_presentmons_other_clocks_and_unspecified_frames(lab, clock, form):
    """Only the clock shows that the one long interval is impossible."""
    rows = [f"game.exe,7,Unspecified,{form(10 * index)},{9000 if index == 50 else 10}" for index in range(100)]
    result = report(lab, "\n".join([f"Application,ProcessID,FrameType,{clock},FrameTime", *rows, ""]))
    check_frames(result, [10] * 99)
    assert not result["metrics"].get("frames/generated")


def test_samples_are_not_taken_for_frames(lab):
    mangohud = "\n".join([MANGOHUD, *(f"100,10.0,20,90,{i}00000000" for i in range(50)), ""])
    afterburner = "00, 01-02-2024 10:00:00, Hardware monitoring log v1.5\n" \
        "02, 01-02-2024 10:00:00, GPU usage, Framerate\n" + \
        "".join(f"80, 01-02-2024 10:00:{i:02}, 90.000, {50 + i % 2 * 100}.000\n" for i in range(40))
    smi = "timestamp, name, utilization.gpu [%], power.draw [W]\n" + \
        "".join(f"2024/02/01 10:00:{i:02}.000, RTX, 90 %, [N/A]\n" for i in range(40))
    for text, fps in ((mangohud, 100), (afterburner, 100), (smi, None)):
        result = report(lab, text)
        metrics = result["metrics"]
        assert "sampled_log" in said(result) and metrics.get("frames/fps") == pytest.approx(fps)
        assert metrics["gpu/utilization_median_share"] == pytest.approx(0.9)
        assert result["authority"]["cap"] != "uncapped"
        assert not {"frames/low1_fps", "frames/interval_p99_ns", "frames/count", "gpu/power_median_w"} & set(metrics)


def test_a_log_gets_the_findings_and_the_shape_of_a_run(lab):
    noise = random.Random(1)
    capped = report(lab, "frametime_ms\n" + "".join(f"{noise.gauss(16.667, 0.02):.3f}\n" for _ in range(900)))
    decaying = report(lab, "frametime_ms\n" + "".join(f"{noise.gauss(5 + i / 1000, 0.4):.3f}\n" for i in range(3000)))
    assert "frame_cap" in said(capped) and "decay" in said(decaying)
    run = lab.record("--warmup-frames", 0, GL, "--frames", 50)
    again = lab.json(lab.start("report", "--json", run.folder / "frames.csv"))
    assert {"schema", "kind", "status", "metrics", "findings", "streams", "worst_frames"} <= set(again) & set(run)
    for name in ("count", "fps", "interval_p99_ns", "low1_fps", "hitches"):
        assert again["metrics"][f"frames/{name}"] == pytest.approx(run["metrics"][f"frames/{name}"])


@pytest.mark.parametrize("text, cause, flags", [
    (table("dt_ms,frametime_ms", lambda ms, _: f"1,{ms}"), "line 1: both .*--column", ["--column", "frametime_ms"]),
    (table("x,y", lambda ms, _: f"1,{ms}"), "line 1: no column .*--column", ["--column", "2", "--unit", "ms"]),
    (table("n;frametime_us", lambda ms, _: f"1;{ms:.3f}"), "line 2: .*--decimal", ["--decimal", "comma"]),
], ids=["two columns", "no name", "thousands"])
def test_a_doubt_names_its_line_and_the_flag_that_settles_it(lab, text, cause, flags):
    (lab.folder / "log").write_text(text)
    assert re.search(cause, lab.refuse("report", "log"), re.DOTALL)
    check_frames(report(lab, text, *flags))


def test_a_unit_is_assumed_only_aloud_and_only_where_one_fits(lab):
    result = report(lab, table("frametime", lambda ms, _: str(ms)))
    check_frames(result)
    assert "unit_assumed" in said(result)
    (lab.folder / "log").write_text(table("frametime", lambda ms, _: str(ms * 30)))
    assert "--unit" in lab.refuse("report", "log")


def test_json_logs(lab):
    check_frames(report(lab, json.dumps({"Info": {"ProcessName": "game.exe"}, "Runs": [{"CaptureData": {
        "MsBetweenPresents": MS, "TimeInSeconds": [end / 1000 for end in ENDS]}}]}).encode("utf-8-sig")))
    dropped = report(lab, json.dumps({"Runs": [{"CaptureData": {
        "MsBetweenPresents": MS, "Dropped": [index < 7 for index in range(len(MS))]}}]}))
    assert dropped["metrics"]["frames/dropped"] == 7
    subprocess.run(["hyperfine", "-Nr3", "--export-json", "times.json", "sleep 0.01", "sleep 0.3"], cwd=lab.folder,
                   check=True, capture_output=True)
    times = json.loads((lab.folder / "times.json").read_text())["results"][1]["times"]
    result = lab.json(lab.start("report", "--json", "times.json", "--stream", 2))
    assert result["metrics"]["process/wall_ns"] == pytest.approx(sorted(times)[1] * 1e9)
    result = report(lab, json.dumps({"context": {}, "benchmarks": [
        {"name": "BM_sort", "run_type": "iteration", "real_time": us, "cpu_time": us, "time_unit": "us"}
        for us in (3, 9, 4)]}))
    assert result["log"]["tool"] == "Google Benchmark" and 4000 in result["metrics"].values()


def test_compare_is_notable_at_most(lab):
    for name, scale in {"a1": 1, "a2": 1.02, "b1": 1.3, "b2": 1.33, "b3": 0.99}.items():
        (lab.folder / name).write_text(table("frametime_ms", lambda ms, _: f"{ms * scale:.4f}"))
    (lab.folder / "a3").write_text(LOGS["PresentMon 1"])
    crashed = lab.record(GL, "--crash-at", 30, code=3)
    result = lab.json(lab.start("compare", "--json", "--a", "a1", "a2", "a3", crashed.folder, "--b", "b1", "b2"))
    chosen = result["comparisons"][0]
    assert chosen["metric"] == "frames/interval_mean_ns" and chosen["notable"] and "verdict" not in chosen
    assert chosen["change"] == pytest.approx(0.3, abs=1e-4)
    assert {"not_interleaved", "tools_differ", "run_left_out"} <= set(said(result))
    text = lab.run("compare", "-v", "--a", "a1", "a2", "--b", "b1", "b2", "b3")[0]
    assert "not notable, as the runs overlap" in text and "never a verdict" in " ".join(text.split())
    assert "two sides" in lab.refuse("compare", "--a", "a1")


def test_a_spreadsheet_s_own_rows_are_no_frames_and_a_remark_drops_none(lab):
    rows = "".join(f'{"hitch" if i == 30 else i},"{120 if i == 30 else 16},5"\n' for i in range(60))
    (lab.folder / "a.csv").write_text(f'frame,frametime_ms\n{rows},"1094,0"\nMax,120\nP99,120\n1% low,8\n')
    metrics = lab.json(lab.start("report", "--json", "a.csv"))["metrics"]
    assert (metrics["frames/count"], metrics["frames/interval_max_ns"]) == (60, 120.5e6)


@pytest.mark.parametrize("remark", ['the "boss" comes,\n\nand 3 more', "boss,\n", "see frames\r\n3, 400, 5", "\n3,5 ms",
                                    "long\n" * 30000], ids=range(5))
@pytest.mark.parametrize("separator", ",;")
def test_a_quoted_cell_may_hold_line_breaks(lab, remark, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [["Draws\n(1,000s)", "remark", "frame time,\n(ms)", "other", "more"],
         *([500, remark if ms > 11.9 else "", ms, 7, remark if ms < 8.1 else ""] for ms in MS)])
    result = report(lab, text.getvalue())
    check_frames(result)
    assert not said(result)


@pytest.mark.parametrize("header, row", [("ms,remark", '{},"'), ("ms,remark", '{},"open'), ("ms,remark", '{},27"'),
                                         ("scene,ms", '",{}'), ("scene,ms", '"open,{}')])
def test_stray_quotes_and_ditto_marks_swallow_no_rows(lab, header, row):
    plain = row.replace('"', "a")
    text = table(header.replace("ms", "frametime_ms"), lambda ms, _: (row if ms > 9 else plain).format(ms))
    check_frames(report(lab, text))


@pytest.mark.parametrize("separator, usual", [(",", ",ok"), (", ", ", ok"), (";", "")])
def test_rows_between_two_quotes_are_a_doubt(lab, separator, usual):
    remarks = {MS[40]: f'{separator}"open', MS[60]: f'{separator}a monitor of 27"'}
    text = table(f"frametime_ms{separator}remark", lambda ms, _: f"{ms}{remarks.get(ms, usual)}")
    (lab.folder / "log").write_text(text)
    assert "line 42 opens a quote" in lab.refuse("report", "log")


def test_a_chain_of_stray_quotes_is_searched_once(lab):
    text = "frametime,a,b\n" + "16.5 ms,x,y\n" * 1000 + '16.5 ms,x","\n' * 499000
    assert report(lab, text)["metrics"]["frames/count"] == 500000
