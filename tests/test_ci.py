"""ci init and ci admit. scripts/check-workflows runs actionlint."""
import json
import os
import shutil
import signal
import subprocess

import yaml

from suites import Repository, shell, write_manifest
from support import BUILD, ROOT, Lab, serve

REF = "team/game/.github/workflows/framelab.yml@refs/heads/main"
JOB = {"GITHUB_REPOSITORY": "team/game", "GITHUB_WORKFLOW_REF": REF, "GITHUB_REF": "refs/heads/main",
       "GITHUB_EVENT_NAME": "schedule"}


def run_step(lab, script, code=0, **variables):
    environment = {**lab.environment, "PATH": f"{BUILD}:{os.environ['PATH']}", **variables}
    step = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=lab.folder, env=environment, timeout=120,
                          capture_output=True, text=True)
    assert step.returncode == code, step.stdout + step.stderr
    return step.stdout + step.stderr


def github(lab, *words):
    """Gives the workflow, and its suite's steps by the first word of their names."""
    lab.run("ci", "init", *words)
    workflow = yaml.safe_load((lab.folder / ".github/workflows/framelab.yml").read_text())
    steps = workflow["jobs"]["suite"]["steps"]
    return workflow, {step.get("name", step.get("uses")).split()[0]: step for step in steps}


def nights_in(lab, database):
    [lane] = lab.json(lab.start("history", "show", "--all", "--json", "--db", database))["lanes"]
    return lane["series"][0]["count"]


def instrument(lab):
    """A repository in place of framelab's, whose build says which commit it is of. Gives the first of two."""
    (lab.folder / "source/scripts").mkdir(parents=True)
    (lab.folder / "source/scripts/build").touch(0o755)
    repository = Repository(Lab(lab.folder / "source"))
    build = f"#!/bin/sh\necho building {{}}\nmkdir build && ln -s {BUILD}/framelab build\n"
    return [repository.commit(age, **{"scripts/build": build.format(age), "scripts/packages.sh": "need() { :; }"})
            for age in ("old", "new")][0]


def test_the_github_workflow_runs_a_suite_against_its_previous_report(lab):
    write_manifest(lab, shell("cat built"), folder="it's: here")
    workflow, steps = github(lab, "--manifest", "it's: here/framelab.json", "--build", "touch \"it's: here/built\"")
    assert set(workflow[True]) == {"schedule", "workflow_dispatch"}
    assert set(workflow["permissions"].values()) == {"read"}
    assert steps["Add"]["if"] == steps["actions/upload-artifact@v4"]["if"] == "always()"
    assert steps["actions/checkout@v4"]["with"]["submodules"] == "recursive"
    variables = dict(workflow["env"], LANE="rig", CAPABILITY="gpu-x,vr", DEVICE="Big one", REPETITIONS="3",
                     RUNNER_TEMP=str(lab.folder), GITHUB_STEP_SUMMARY="job.md")
    run_step(lab, steps["Run"]["run"] + steps["Add"]["run"], **variables)
    (lab.folder / "result").rename(lab.folder / "baseline")
    run_step(lab, steps["Run"]["run"] + steps["Add"]["run"], **variables)
    report = json.loads((lab.folder / "result/report.json").read_text())
    assert "against the baseline" in (lab.folder / "job.md").read_text() and "vr" in report["capabilities"]
    assert len(report["scenarios"][0]["metrics"]["process/wall_ns"]["samples"]) == 3
    assert nights_in(lab, "result/history.sqlite") == 2
    assert lab.run("history", "show", "--db", "result/history.sqlite")[0].splitlines()[0] in (
        lab.folder / "job.md").read_text()


def test_the_lanes_are_chosen_by_the_branch_and_the_input(lab):
    workflow, _ = github(lab, "--branch", "trunk", "--capability", "big-disk")

    def lanes(branch, only, code=0):
        said = run_step(lab, workflow["jobs"]["lanes"]["steps"][0]["run"], code, **workflow["env"], ONLY=only,
                        GITHUB_REF=f"refs/heads/{branch}", GITHUB_OUTPUT="/dev/stdout",
                        DEVICE_LANES='[{"lane": "rig"}, {"lane": "deck"}]')
        return said if code else {lane["lane"]: lane.get("capability") for lane in json.loads(said[len("lanes="):])}

    assert lanes("trunk", "") == {"hosted": "big-disk", "rig": None, "deck": None}
    assert [list(lanes("other", "")), list(lanes("trunk", "deck, hosted"))] == [["hosted"], ["hosted", "deck"]]
    assert "no lane rig" in lanes("other", "rig", code=5)


def test_a_lane_has_its_own_preset_and_set_up(lab):
    workflow, steps = github(lab, "--preset", "release", "--setup", "echo \"it's $LANE\"")
    script = steps["Set"]["run"] + 'framelab() { echo "$@"; }\n' + steps["Run"]["run"]
    hosted = run_step(lab, script, **workflow["env"], LANE="hosted")
    assert "it's hosted" in hosted and "--preset release" in hosted
    device = run_step(lab, script, **workflow["env"], LANE="rig", PRESET="vulkan")
    assert "it's" not in device and "--preset vulkan" in device


def test_only_the_hosted_lane_installs_and_it_builds_the_pinned_commit_once(lab):
    workflow, steps = github(lab, "--commit", instrument(lab))
    assert all(steps[name]["if"].startswith("matrix.lane == 'hosted'") for name in ("Restore", "Install", "Keep"))
    assert "env.FRAMELAB_COMMIT" in steps["Restore"]["with"]["key"]
    assert [run_step(lab, steps["Install"]["run"], **workflow["env"], SOURCE=f"file://{lab.folder}/source",
                     RUNNER_TEMP=str(lab.folder), GITHUB_PATH=f"{lab.folder}/path") for _ in range(2)] == [
        "building old\n", ""]


def test_the_pinned_commit_is_framelabs_own(lab):
    commit = github(lab)[0]["env"]["FRAMELAB_COMMIT"]
    if (ROOT / ".git").exists():
        subprocess.run(["git", "--git-dir", ROOT / ".git", "cat-file", "-e", commit + "^{commit}"], check=True)
    assert len(commit) == 40 * (ROOT / ".git").exists()


def test_the_gitlab_workflow_does_the_same(lab):
    write_manifest(lab, shell("cat made"))
    lab.run("ci", "init", "gitlab", "--commit", instrument(lab), "--setup", "touch made")
    workflow = yaml.safe_load((lab.folder / ".gitlab-ci.yml").read_text())
    job = {**workflow[".framelab"], **workflow["framelab-hosted"]}
    variables = {**workflow[".framelab"]["variables"], **job["variables"], "FRAMELAB_SOURCE": f"{lab.folder}/source"}
    said = ""
    for scenario in ("", "s0", ""):
        said += run_step(lab, "\n".join(job["before_script"] + job["script"]), **variables, FRAMELAB_SCENARIO=scenario)
        run_step(lab, "\n".join(job["after_script"]), **variables, FRAMELAB_SCENARIO=scenario)
    assert said.count("building old") == 1 and nights_in(lab, "framelab-result/history.sqlite") == 2
    assert "baseline" in json.loads((lab.folder / "framelab-result/report.json").read_text())
    assert job["artifacts"]["when"] == "always" and (lab.folder / job["artifacts"]["reports"]["junit"]).exists()
    assert "before_script" not in {**workflow[".framelab"], **workflow["framelab-device"]}


def worker(lab):
    """A shell under the name of the runner's worker. A refusal ends the nearest, so never one that runs the tests."""
    path = lab.folder / "Runner.Worker"
    return path if path.exists() else shutil.copy("/bin/sh", path)


def test_no_workflow_of_the_users_is_replaced(lab):
    (lab.folder / ".gitlab-ci.yml").write_text("mine")
    assert ".gitlab/framelab.yml" in lab.run("ci", "init", "--provider", "gitlab")[0]
    lab.run("ci", "init")
    lab.run("ci", "init")
    assert "--force" in lab.refuse("ci", "init", "--cron", "0 1 * * *")
    lab.run("ci", "init", "--cron", "0 1 * * *", "--force")
    assert (lab.folder / ".gitlab-ci.yml").read_text() == "mine"
    assert "five fields" in lab.refuse("ci", "init", "--cron", "daily")
    assert "cannot stand" in lab.refuse("ci", "init", "--force", "--build", "echo ${{ secrets.X }}")


def test_admit_accepts_only_the_configured_job(lab):
    configuration = lab.folder / "admit.json"
    configuration.write_text(json.dumps({"repository": "team/game", "workflow_ref": REF, "branch": "main"}))
    checkout = lab.folder / "checkout"
    checkout.mkdir()

    def admit(code, words=("--config", configuration), **changes):
        """Like the real worker, this one goes on after a hook that failed."""
        stdout, stderr = lab.run("-c", """sh -c '"$@"; echo "exit $?"' hook "$@"; echo next step""", "worker",
                                 lab.command, "ci", "admit", *words, command=worker(lab), code=-signal.SIGKILL * code,
                                 env={**JOB, "GITHUB_WORKSPACE": str(checkout), **changes})
        assert f"exit {code}" in stdout and ("next step" in stdout) == (code == 0)
        return stderr

    admit(0)
    admit(0, ("--repository", "team/game", "--workflow-ref", REF, "--branch", "main"),
          GITHUB_EVENT_NAME="workflow_dispatch")
    for name, value in JOB.items():
        assert f"{name} is not set" in admit(1, **{name: ""}) and name in admit(1, **{name: value + "x"})
    admit(1, GITHUB_EVENT_NAME="pull_request")
    admit(1, GITHUB_REF="refs/tags/main")
    assert "no branch" in admit(1, ("--repository", "team/game", "--workflow-ref", REF))
    (checkout / "admit.json").write_text(configuration.read_text())
    (checkout / "link").symlink_to(lab.folder)
    (lab.folder / "link.json").symlink_to(checkout / "admit.json")
    for path in (checkout / "admit.json", checkout / "link/admit.json", lab.folder / "link.json"):
        assert "checkout" in admit(1, ("--config", path))
    for words in (("--config", "admit.json"), ("--config", lab.folder / "none"), ("--typo",)):
        admit(1, words)
    configuration.chmod(0o666)
    assert "anyone may write" in admit(1)


def test_a_refusal_ends_no_other_worker_and_nothing_above_its_own(lab):
    with serve(worker(lab), "-c", "read line", stdin=subprocess.PIPE) as other:
        stdout, _ = lab.run("-c", """"$0" -c '"$0" ci admit --typo; echo inner' "$1"; echo outer""", worker(lab),
                            lab.command, command=worker(lab))
        assert stdout == "outer\n" and other.poll() is None


def test_a_workflow_that_could_never_run_is_refused(lab):
    assert "choose one" in lab.refuse("ci", "init", "--preset", "release", "--build", "make")
    assert not (lab.folder / ".github").exists()
