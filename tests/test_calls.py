"""--with calls, --with gpu, and the experiments."""
import collections
import re
import subprocess

import pytest
from PIL import Image

from support import GL, PROGRAMS, ROOT, VULKAN, arm
from traces import ask, by_name

QUICK = ["--frames", 30, "--warmup-frames", 3]
VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
SCENES = ["build:use-vbo=false", "texture", "shading:shading=phong", "bump", "effect2d", "pulsar", "desktop:windows=2",
          "buffer", "ideas", "jellyfish", "shadow", "refract", "conditionals", "function", "loop", "terrain"]


def table(run, name):
    return {row["name"]: row for row in run["probes"][name]}


@pytest.mark.parametrize("program", [[GL], [GL, "--api", "egl"], [PROGRAMS / "planted-glvnd"]], ids=str)
def test_planted_calls_and_redundant_ones_are_counted_exactly(lab, program):
    run = lab.record(*QUICK, "--with", "calls", *program, "--redundant", 10, "--draws", 6, "--triangles", 100,
                     "--fill", 2, "--upload-kib", 3, "--readbacks", 2)
    metrics = run["metrics"]
    assert (metrics["call=glBindTexture/per_frame"], metrics["call=glBindTexture/redundant_per_frame"]) == (20, 10)
    for name in ("glVertexPointer", "glUniform4f"):
        assert metrics[f"call={name}/redundant_per_frame"] == 10
    assert sum(row["per_frame"] for name, row in table(run, "redundant").items() if "BindBuffer" in name) == 20
    assert metrics["call=glUseProgram/redundant_per_frame"] == metrics["call=glCullFace/redundant_per_frame"] == 0
    assert [metrics[f"calls/{name}_per_frame"] for name in ("draws", "vertices", "passes", "waits")] == [
        11, 300 + 18 + 16, 1, 2]
    assert metrics["calls/uploaded_per_frame_bytes"] == 3072 and table(run, "calls")["glReadPixels"]["kind"] == "waits"
    assert 0 < metrics["calls/redundant_per_frame_ns"] < metrics["calls/per_frame_ns"]
    assert "diagnostic" in run.codes and not {"object_leak", "shader_hitch", "probe_incomplete"} & run.codes
    assert "Calls that set what is set already" in run.stdout and lab.run("report", run.folder)[0] in run.stdout


def test_display_lists_and_unasked_query_names(lab):
    metrics = lab.record(*QUICK, "--with", "calls,gpu", GL, "--old-ways", 1)["metrics"]
    assert metrics["calls/draws_per_frame"] == 4 and "frames/gpu_mean_ns" in metrics


def test_repeated_attributes_are_redundant_however_many_there_are(lab):
    metrics = lab.record(*QUICK, "--with", "calls", GL, "--attributes", 4)["metrics"]
    for name in ("glVertexAttribPointer", "glEnableVertexAttribArray"):
        assert metrics[f"call={name}/redundant_per_frame"] == 4


def test_one_triangle_takes_a_draw_that_it_cannot_shrink_away(lab):
    counts = [lab.record(*QUICK, "--with", "calls", "--experiment", name, GL, "--triangles", 50, "--multi", 1)
              ["metrics"]["calls/vertices_per_frame"] for name in ("none", "one-triangle")]
    assert counts == [150, 0]


def test_vulkan_work_counts_when_it_is_submitted(lab):
    planted = lab.record(*QUICK, "--with", "calls", VULKAN, "--draws", 5, "--triangles", 7, "--redundant", 4)["metrics"]
    assert [planted[f"calls/{name}_per_frame"] for name in ("draws", "vertices", "passes")] == [6, 36, 1]
    assert planted["call=vkCmdBindPipeline/redundant_per_frame"] == planted["calls/redundant_per_frame"] == 4
    # It records its command buffers once.
    cube = lab.record("--with", "calls", "vkcube", "--c", 30, "--width", 100, "--height", 100)
    assert cube["metrics"]["calls/vertices_per_frame"] == 36 and "call=vkCmdDraw/per_frame" not in cube["metrics"]
    assert "Buffer" not in table(cube, "objects")


@pytest.mark.unsanitized
def test_the_counts_of_a_replay_agree_with_apitrace_dump(lab, desktop):
    trace = lab.folder / "scene.trace"
    subprocess.run(["apitrace", "trace", "-o", trace, "glmark2", "-s", "160x120", "-b", "ideas:nframes=20"],
                   env=lab.environment, check=True, capture_output=True, timeout=120)
    dump = subprocess.run(["apitrace", "dump", "--verbose", trace], check=True, capture_output=True, text=True).stdout
    dumped = collections.Counter(re.findall(r"^\d+ (gl[A-WYZ]\w+)\((?!.*// fake)", dump, re.MULTILINE))
    # The scene begins in the dark.
    counted = table(lab.record("--with", "calls", "--allow", "black_frames", "glretrace", "-b", trace), "calls")
    # The replayer answers queries from the trace, and sets the viewport of its own window.
    names = [name for name in dumped if not re.match("glGet|glViewport|glScissor", name)]
    assert len(names) > 20 and sum(dumped[name] for name in names) > 5000
    assert {name: counted[name]["run_count"] for name in names} == {name: dumped[name] for name in names}


def test_leaks_compiles_in_hitches_and_single_calls(lab):
    run = lab.record(*QUICK, "--trace-frames", "10..12", GL, "--leak-textures", 1, "--compile-at", 20, "--fill", 2)
    assert "30 of the kind Texture" in run.said("object_leak") and "2 calls" in run.said("shader_hitch")
    assert by_name(ask(lab, "slices", run.folder))["glRectf"]["count"] == 6
    query = "SELECT min(frame), max(frame) FROM slices WHERE name = 'glRectf'"
    assert list(ask(lab, "sql", run.folder, query)["rows"][0].values()) == [10, 12]


def test_without_a_probe_no_call_but_present_is_wrapped(lab):
    def wrapped(*options):
        output = lab.record(*options, "LD_DEBUG=bindings", GL, "--frames", 30).output
        return set(re.findall(r"planted-gl \[0\] to \S+libframelab-\S+ \[0\]: normal symbol `(gl[A-WYZ]\w+)", output))

    assert "glClear" in wrapped("--with", "calls")
    assert all("DebugGroup" in name for name in wrapped())


@pytest.mark.parametrize("program", [[GL, "--own-query", 1], [GL, "--api", "egl"], [VULKAN]], ids=str)
def test_gpu_time_follows_the_drawing_and_not_the_programs_own_work(lab, program):
    light, heavy = (lab.record(*QUICK, "--with", "gpu", *program, "--size", "320x240", *load)["metrics"]
                    for load in (["--fill", 1, "--sleep-us", 20000], ["--fill", 150]))
    assert light["frames/gpu_median_ns"] < light["frames/interval_median_ns"] / 2
    assert 0.5 < heavy["frames/gpu_median_ns"] / heavy["frames/interval_median_ns"] < 1.1


def test_a_gpu_timer_that_lies_gives_no_number(lab):
    layer = {"VK_LAYER_PATH": str(PROGRAMS), "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_faulty", "FAULTY_TICK_NS": "100000"}
    run = lab.record(*QUICK, "--with", "gpu", VULKAN, "--fill", 3, env=layer)
    assert "for frames of" in run.said("gpu_timer_unreliable") and "frames/gpu_mean_ns" not in run["metrics"]


def test_the_vulkan_probes_and_experiments_break_no_rule(lab):
    for program in ([VULKAN, "--frames", 300, "--fill", 1], ["vkcube", "--c", 30]):
        plain, run = (lab.record(*options, *program, env=VALIDATION)
                      for options in ([], ["--with", "gpu,calls", "--experiment", "no-fragments,one-triangle"]))
        assert "frames/gpu_mean_ns" in run["metrics"]
        assert run.output.count("Validation") == plain.output.count("Validation")


@pytest.mark.parametrize("program", [[GL, "--fill", 3], [VULKAN, "--fill", 1], ["vkcube"], ["glxgears"]], ids=str)
def test_the_experiments_take_the_drawing_away(lab, program):
    def colours(experiment):
        run = lab.record("--frames", 10, "--screenshot", 5, "--experiment", experiment, "--with", "calls", *program)
        image = Image.open(run.folder / "screenshots/frame-5.png")
        return run, sorted(image.crop((1, 1, image.width, image.height - 1)).getcolors(1 << 24))

    (whole, drawn), (_, scissored), (bare, undrawn) = map(colours, ("none", "no-fragments", "no-draws"))
    assert len(scissored) == len(undrawn) == 1 and drawn not in (scissored, undrawn)
    assert whole["metrics"]["calls/draws_per_frame"] > bare["metrics"]["calls/draws_per_frame"] == 0
    assert bare["experiments"] == ["no-draws"]


def test_no_fragments_reaches_offscreen_passes_and_one_triangle_shrinks_draws(lab):
    words = ["--with", "calls", GL, "--frames", 30, "--offscreen-fill", 1, "--triangles", 500]
    assert "offscreen: drawn" in lab.record(*words).output
    run = lab.record("--experiment", "no-fragments,one-triangle", *words)
    assert "offscreen: drawn" not in run.output and run["metrics"]["calls/vertices_per_frame"] == 8


def test_drop_redundant_drops_those_and_none_that_matter(lab):
    run = lab.record(*QUICK, "--with", "calls", "--experiment", "drop-redundant", GL, "--redundant", 10)
    assert run["metrics"]["calls/redundant_per_frame"] == 0 and run["metrics"]["call=glBindTexture/per_frame"] == 10
    lab.record(*QUICK, "--experiment", "drop-redundant", GL, "--tricky", 1)
    result = lab.ab(*QUICK, "--pairs", 1, "--experiment", "drop-redundant", arm(GL, "--redundant", 10))
    assert [one.get("experiments") for one in result["arms"]] == [None, ["drop-redundant"]]


@pytest.mark.unsanitized
@pytest.mark.parametrize("program, frames", [
    (["glmark2", "-s", "160x120", *(word for scene in SCENES for word in ("-b", f"{scene}:nframes=4"))],
     range(3, 4 * len(SCENES), 4)),
    (["/usr/games/neverball"], (10, 30)),
], ids=["glmark2", "neverball"])
def test_drop_redundant_leaves_real_pictures_unchanged(lab, program, frames):
    (lab.folder / ".neverball").mkdir()
    (lab.folder / ".neverball/neverballrc").write_text("width 320\nheight 240\n")
    plain, dropped = (lab.record("--pin-clock", "--frames", 10, "--warmup-frames", 0, "--stream", 1, "--with", "calls",
                                 "--allow", "black_frames", "--screenshot", ",".join(map(str, frames)), "--experiment",
                                 experiment, *program) for experiment in ("none", "drop-redundant"))
    # The two runs may measure different frames, as a thumbnail disturbs whichever comes then.
    assert dropped["metrics"]["calls/redundant_per_frame"] == 0 < plain["metrics"]["calls/redundant_per_frame"]
    assert f"{len(frames)} of {len(frames)} images passed" in lab.run(
        "image", "diff", "--tolerance", 0, "--max-fraction", 0, plain.folder, dropped.folder)[0]


def test_an_invariant_turns_its_probe_on_for_an_unmodified_program(lab):
    result = lab.ab(*QUICK, "--pairs", 1, "--invariant", "calls/draws_per_frame", arm(GL, "--fill", 2),
                    arm(GL, "--fill", 1))
    assert "is 2 in A, and 1 in B" in result.said("workload_differs") and result["schedule"] == "lockstep"


def test_timestamps_that_wrap_still_give_gpu_times(lab):
    run = lab.record("--duration", "500ms", "--with", "gpu", f"LD_PRELOAD={PROGRAMS / 'libnarrow-timer.so'}", GL,
                     "--size", "320x240", "--fill", 30)
    assert 0.3 < run["metrics"]["frames/gpu_mean_ns"] / run["metrics"]["frames/interval_mean_ns"] < 1.1


def test_dxvks_batches_are_timed_and_its_copies_counted(lab):
    metrics = lab.record(*QUICK, "--with", "gpu,calls", VULKAN, "--fill", 3, "--as-dxvk", "immediate")["metrics"]
    assert metrics["frames/gpu_mean_ns"] > 0 and metrics["calls/uploaded_per_frame_bytes"] == 1000


def test_the_rules_know_commands_that_this_registry_may_lack(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "src/inject/calls")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    from generate import registry, vulkan

    def rule(name):
        return vulkan.rule_of(registry.Command(name, "void", {}, "VkDevice"))

    assert rule("vkWaitForPresent2KHR").role == rule("vkLatencySleepNV").role == "WAITS"
    assert "vulkan_work_draw" in rule("vkCmdExecuteGeneratedCommandsEXT").before
