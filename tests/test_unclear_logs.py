"""Tables that look like frame logs and are none, and the logs of Android, Unreal and Mesa."""
import json

import pytest

from support import ROOT
from test_logs import FORMS, report

CASES = ROOT.parent / "shared/cases"
MS = [6, 10, 8, 16] * 10
ENDS_NS = [5 * 10**12 + sum(MS[:i]) * 10**6 for i in range(len(MS) + 1)]
PENDING = 2**63 - 1
PRESENTS = "Application,ProcessID,SwapChainAddress,TimeInMs,MsBetweenPresents,MsBetweenDisplayChange,MsUntilDisplayed"


def lines(*parts):
    return "".join(f"{line}\n" for part in parts for line in ([part] if isinstance(part, str) else part))


def latencies(ends):
    return lines("8333333", ["0\t0\t0"] * 3, (f"{end - 900}\t{end}\t{end - 5000}" for end in ends),
                 f"{ends[-1] + 9}\t{PENDING}\t{PENDING}")


def framestats(vsyncs, flags=()):
    return lines("Applications Graphics Acceleration Info:", "** Graphics info for pid 7 [org.game] **",
                 "Janky frames: 2 (5.00%)", "HISTOGRAM: 5ms=3 6ms=9", "\tDraw\tPrepare\tProcess\tExecute",
                 ["\t0.50\t0.10\t1.20\t0.90"] * 60, "---PROFILEDATA---",
                 "Flags,FrameTimelineVsyncId,IntendedVsync,Vsync,DrawStart,FrameCompleted,GpuCompleted,",
                 (f"{int(i in flags)},{i},{at},{at},{at + 9},{at + 5 * 10**6},{at + 99},"
                  for i, at in enumerate(vsyncs)),
                 "---PROFILEDATA---", "View hierarchy:")


UNREAL = "EVENTS,FrameTime,GameThreadTime,GPUTime"
KNOWN = {
    "SurfaceFlinger": latencies(ENDS_NS),
    "SurfaceFlinger, dumped twice": latencies(ENDS_NS[:30]) + latencies(ENDS_NS[20:]),
    "Unreal": lines(UNREAL, (f",{ms}.0,2.0,3.0" for ms in MS), UNREAL, "[HasHeaderRowAtEnd],1,[platform],Linux"),
    "Unreal, widening": lines(UNREAL, (f",{ms}.0,2.0,3.0" + ",1.5" * (i // 15) for i, ms in enumerate(MS)),
                              UNREAL + ",Late,Later", "[HasHeaderRowAtEnd],1,[platform],Linux"),
    "Mesa overlay": lines("device, format, fps, frame_timing(us)",
                          (f"0, 0, {1000 / ms:.2f}, {ms * 1000}" for ms in MS)),
    "table, after a summary": lines("gpu,duration (ms),frames,fps", "Big,400,40,100", "", "frame,ms",
                                    (f"{i},{ms}" for i, ms in enumerate(MS))),
    "table, before a summary": lines("frame,ms", (f"{i},{ms}" for i, ms in enumerate(MS)), "",
                                     "gpu,duration (ms),frames,fps", "Big,400,40,100"),
    "table, of numbered rates": lines("frame,fps", (f"{i},{1000 / ms:.5f}" for i, ms in enumerate(MS))),
}


@pytest.mark.parametrize("form", ["clean", "mark and CRLF", "tabs in UTF-16", "gzip", "no last ending"])
@pytest.mark.parametrize("name", KNOWN)
def test_forty_frames_in_400_ms(lab, name, form):
    result = report(lab, FORMS[form](KNOWN[name]))
    assert result["log"]["tool"] == name.split(",")[0]
    assert [result["metrics"][f"frames/{figure}"] for figure in ("count", "fps", "interval_max_ns")] == pytest.approx(
        [40, 100, 16e6], rel=1e-5)


def test_framestats_leave_out_flagged_frames_and_idle_time(lab):
    vsyncs = [10**12 + i * 20 * 10**6 + (i >= 20) * 10**10 for i in range(30)]
    metrics = report(lab, framestats(vsyncs, flags=[0, 7]))["metrics"]
    assert [metrics[f"frames/{name}"] for name in ("count", "interval_max_ns", "render_mean_ns")] == [28, 20e6, 5e6]
    assert "to render 5.00 ms" in " ".join(lab.run("report", "log")[0].split())


def test_rates_of_periods_give_frames_over_time(lab):
    mesa = lines("device, format, fps, frame_timing(us)", ["0, 0, 100.00, 500000", "0, 0, 2.00, 1500000"] * 5)
    assert report(lab, mesa)["metrics"]["frames/fps"] == pytest.approx(53 / 2)
    stalled = lines("time_s,fps", (f"{i},{60 * (i < 10)}" for i in range(20)))
    assert report(lab, stalled)["metrics"]["frames/fps"] == pytest.approx(30)
    early = lines("os,cpu,gpu,ram,kernel,driver", "Linux,Zen,,16,5.6,Mesa",
                  (f"{rate},12,99,{i * 100000}" for i, rate in enumerate([40, 80] * 10)))
    result = report(lab, early)
    assert result["metrics"]["frames/fps"] == pytest.approx(60) and result["log"]["sampled"]


def test_bare_rates_are_not_averaged_on_a_guess(lab):
    rates = lines("fps", ["200", "40"] * 20)
    assert report(lab, rates, "--rates", "frames")["metrics"]["frames/fps"] == pytest.approx(200 / 3)
    assert report(lab, rates, "--rates", "periods")["metrics"]["frames/fps"] == pytest.approx(120)
    assert "--rates" in lab.refuse("report", "log")


def test_zero_is_a_gpu_time_and_a_dropped_frame_has_no_display_time(lab):
    rows = (f"g.exe,7,0x1,{4 * i},4,{(0, 30)[i % 2]},{(5, 'NA')[i % 2]},{12 * (i % 4 == 0)}" for i in range(1, 41))
    metrics = report(lab, lines(PRESENTS + ",MsGPUBusy", rows))["metrics"]
    assert (metrics["frames/gpu_mean_ns"], metrics["frames/display_mean_ns"]) == (3e6, 8e6)


@pytest.mark.parametrize("text, cause", [
    (lines("gpu,frametime_ms,frames", "Big,400,40"), "only one interval"),
    (lines("Log Name,Avg FPS,Time (ms)", "a_Log.csv,45,20", "b_Log.csv,42,27"), "_Log.csv"),
    (lines("Timestamp (ms),Counter,Value", (f"{100 + i // 20},c{i % 20},3" for i in range(40))), "nothing says"),
    (lines("Time (ms),Counter,Value", (f"{100 + i // 3},c{i % 3},3" for i in range(40))), "nothing says"),
    (lines("frame,gpu_ms", (f"{i},{12 + i % 3}" for i in range(40))), "no column is named"),
    (lines("frame,timestamp_ms", (f"{10 * i},{167 * i}" for i in range(40))), "nothing says"),
    (lines("frame,pass,ms", (f"{i // 4},p{i % 4},4" for i in range(40))), "several rows"),
    (lines("id,url,ms", (f"{i},/a,{20 + i % 7}" for i in range(40))), "nothing says"),
    (lines("benchmark,frametime_ms", "cave,8.1", "forest,9.4", "town,7.7"), "summary"),
    (lines("scene,fps", "cave,81", "forest,94", "town,77"), "summary"),
    (lines("timestamp_s", map(str, range(1, 41))), "1 frames a second"),
    (lines("frametime_ms", ["0.002"] * 40), "hardly are frames"),
    (lines("frametime_ms", ["0", "0", "NA", "10"] * 10), "30 of its 40 rows"),
    (framestats([]).split("---")[0], "framestats"), (latencies([10**12]), "no two frames"),
], ids=lambda value: value[:20])
def test_what_is_unclear_is_refused_with_its_cause(lab, text, cause):
    (lab.folder / "log").write_text(text)
    assert cause in lab.refuse("report", "log")


def test_numbered_frames_are_one_kind_and_frame_takes_a_pattern(lab):
    marks = [(9 + i / 50 + offset, text) for i in range(10) for offset, text in (
        (0, f"B|5|Choreographer#doFrame {300 + i}"), (0.001, f"B|5|Tick {i}"), (0.003, "E|5"), (0.005, "E|5"))]
    (lab.folder / "t").write_text(lines(f" app-5 (5) [001] .... {at:.6f}: tracing_mark_write: {text}"
                                        for at, text in marks))
    assert "trace frames" in lab.refuse("report", "t")
    assert "10 frames" in (frames := lab.run("trace", "frames", "t")[0]) and "mean 5.00 ms" in frames
    assert "mean 2.00 ms" in lab.run("trace", "frames", "t", "--frame", r"^Tick \d+")[0]
    assert lab.run("trace", "slices", "t", "--csv")[0].count("doFrame") == 1
    assert "doFrame 30" not in lab.run("trace", "diff", "t", "t")[0]
    lab.run("trace", "convert", "t", "t.json")
    assert "doFrame 304" in (lab.folder / "t.json").read_text()


def test_a_plain_id_joins_processes_unless_each_has_its_own_begin(lab):
    events = [("b", 1, 0, 7), ("e", 2, 900, 7), ("b", 1, 1000, 8), ("b", 2, 1010, 8), ("e", 1, 1100, 8),
              ("e", 2, 1210, 8)]
    (lab.folder / "t").write_text(json.dumps([dict(ph=phase, pid=pid, tid=1, ts=ts, id=number, cat="c", name="a")
                                              for phase, pid, ts, number in events]))
    assert lab.run("trace", "sql", "t", "SELECT dur FROM slices ORDER BY ts", "--csv")[0].split()[1:] == [
        "900000", "100000", "200000"]


@pytest.mark.skipif(not CASES.exists(), reason="needs ../shared")
@pytest.mark.parametrize("name, right", {
    "surfaceflinger_latency.txt": {"fps": 25}, "summary_then_frames.csv": {"fps": 100, "count": 40},
    "presentmon_gpu_zero.csv": {"gpu_mean_ns": 2e6}, "presentmon_dropped_display.csv": {"display_mean_ns": 10e6},
    "mesa_overlay_every_frame.csv": {"fps": 200 / 3, "count": 100},
    "unreal_footer_as_frame.csv": {"fps": 100, "count": 40}, "unreal_added_column.csv": {"fps": 100, "count": 40},
    "gfxinfo_framestats.txt": {"count": 20, "render_mean_ns": 8e6, "interval_mean_ns": 16e6},
    "mangohud_2020_no_column_names.csv": {"fps": 90}}.items())
def test_the_shared_cases(lab, name, right):
    metrics = report(lab, (CASES / name).read_bytes())["metrics"]
    assert {figure: metrics[f"frames/{figure}"] for figure in right} == pytest.approx(right)
