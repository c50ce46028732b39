"""Each arm of a comparison of commits runs its own commit's files, or gets no verdict."""
import os
import shutil
import subprocess

import pytest

from suites import Repository, codes, run_suite, shell, write_manifest
from support import SDK, Lab

SCORE = ["--output-metric", r"cost_ns=cost (\d+)", "--metric", "cost_ns", "--pairs", 5]


@pytest.fixture
def tree(lab):
    """A lab in a repository whose last commit doubles the cost, and a link to it beside it."""
    (lab.folder / "real/bin").mkdir(parents=True)
    (lab.folder / "link").symlink_to("real")
    inner = Lab(lab.folder / "real")
    inner.environment = lab.environment
    repository = Repository(inner)
    (inner.folder / "bin/game").touch(0o755)
    for cost in (100, 200):
        repository.commit(f"Cost {cost}", **{"bin/game": f"#!/bin/sh\necho cost {cost}\n"})
    return inner


def compare(tree, *words, code=0, **options):
    return tree.json(tree.start("ab", "--json", "-o", "../out", "--git", "HEAD~..HEAD", *words, **options), code)


@pytest.mark.parametrize("words, folder", [
    (["{}/link/bin/game"], None), (["sh", "{}/link/bin/game"], None), (["game"], "real/bin"), (["game"], "link/bin"),
    (["--shell", "cd / && game"], "link/bin"), (["game"], "links")], ids=str)
def test_a_link_or_the_path_leads_to_each_commits_file(lab, tree, words, folder):
    (lab.folder / "links").mkdir()
    (lab.folder / "links/game").symlink_to("../real/bin/game")
    path = {"PATH": f"{lab.folder}/{folder}:{os.environ['PATH']}"} if folder else {}
    result = compare(tree, *SCORE, *(word.format(lab.folder) for word in words), env=path)
    assert result["comparisons"][0]["change"] == pytest.approx(1)


def test_the_gate_follows_a_link_too(lab, tree):
    write_manifest(tree, shell(f"{lab.folder}/link/bin/game", output_metric=[SCORE[1]]))
    tree.run("suite", "gate", "--base", "HEAD~", "--enforce", "--pairs", 5, "--manifest",
             lab.folder / "link/framelab.json", code=1)


def test_a_program_from_neither_commit_gives_no_verdict(lab, tree):
    installed = shutil.copy(tree.folder / "bin/game", lab.folder / "installed")
    result = compare(tree, *SCORE, installed, code=3)
    assert "wrong_tree" in codes(result) and result["comparisons"][0].get("verdict") != "same"
    compare(tree, "--allow", "wrong_tree", *SCORE, installed)


def test_a_wrapper_that_starts_the_users_own_build_gives_none(lab, tree):
    shutil.copy(SDK, tree.folder / "built")
    Repository(tree).commit("Wrap", **{"bin/game": f"#!/bin/sh\nexec {tree.folder}/built\n"})
    Repository(tree).commit("Go on", notes="")
    result = compare(tree, "--start-when", "now", "--frames", 12, "--pairs", 1, "bin/game", code=3,
                     env={"LD_LIBRARY_PATH": os.path.dirname(SDK) + "/../../src/inject"})
    assert f"{tree.folder}/built" in str(result["findings"])


@pytest.mark.parametrize("program", ["{}/bin/game", "tool"])
def test_a_launcher_that_starts_a_twin_without_frames_gives_none(lab, tree, program):
    shutil.copy("/bin/echo", lab.folder / "tool")
    repository = Repository(tree)
    repository.commit("Wrap", **{"run.sh": program.format(tree.folder) + " cost 1; true"})
    repository.commit("Go on", notes="")
    result = compare(tree, "--build", "cp /bin/echo tool", *SCORE, "sh", "run.sh", code=3,
                     env={"PATH": f"{lab.folder}:{os.environ['PATH']}"})
    assert "wrong_tree" in codes(result)


def test_a_library_that_only_the_users_tree_has_is_a_dependency(tree):
    subprocess.run(["cc", "-xc", "-shared", "-", "-o", "libdep.so"], input=b"int dep;", cwd=tree.folder, check=True)
    Repository(tree).commit("Wrap", **{"run.sh": f"LD_PRELOAD=$LD_PRELOAD:{tree.folder}/libdep.so exec {SDK}"})
    Repository(tree).commit("Go on", notes="")
    compare(tree, "--start-when", "now", "--frames", 12, "--pairs", 1, "sh", "run.sh")


PRESETS = """{"version": 4, "include": ["cmake/base.json"], "configurePresets": [
    {"name": "fast", "inherits": ["plain", "placed"], "environment": {"KIND": "${presetName}-x"}},
    {"name": "beside", "binaryDir": "${sourceParentDir}/beside"}, {"name": "bare"}]}"""
BASE = """{"version": 4, "configurePresets": [{"name": "plain", "hidden": true},
    {"name": "placed", "hidden": true, "binaryDir": "out/$env{KIND}/$penv{WHO}"}]}"""
LISTS = "project(game NONE)\nadd_custom_target(game cp ${CMAKE_SOURCE_DIR}/bin/game game)\n"


@pytest.mark.parametrize("preset, folder", [("fast", "real/out/fast-x/me"), ("beside", "beside"),
                                            ("bare", "real/build/bare")])
def test_a_preset_says_where_the_build_goes(lab, tree, preset, folder):
    (tree.folder / "cmake").mkdir()
    write_manifest(tree, {"target": "game", "executable": "game", "output_metric": [SCORE[1]]})
    repository = Repository(tree)
    repository.commit("Build it", **{"CMakeLists.txt": LISTS, "CMakePresets.json": PRESETS, "cmake/base.json": BASE})
    repository.commit("Cost more", **{"bin/game": "#!/bin/sh\necho cost 300\n"})
    run_suite(tree, "--preset", preset, folder="../night", env={"WHO": "me"})
    assert (lab.folder / folder / "game").exists()
    tree.run("suite", "gate", "--preset", preset, "--base", "HEAD~", "--enforce", "--pairs", 5, code=1)


def test_cmake_reports_presets_that_go_in_a_circle(tree):
    write_manifest(tree, {"target": "game", "executable": "game"})
    (tree.folder / "CMakePresets.json").write_text("""{"version": 4, "include": ["CMakePresets.json"],
        "configurePresets": [{"name": "a", "inherits": ["a", "a"]},
        {"name": "b", "binaryDir": "$env{X}", "environment": {"X": "$env{X}$env{X}"}}]}""")
    for preset in "ab":
        assert "build_failed" in codes(run_suite(tree, "--preset", preset, code=3)["scenarios"][0])
