"""ci init and ci admit. scripts/check-workflows runs actionlint."""
import json
import os
import subprocess

import yaml

from suites import shell, write_manifest
from support import BUILD

REF = "team/game/.github/workflows/framelab.yml@refs/heads/main"
JOB = {"GITHUB_REPOSITORY": "team/game", "GITHUB_WORKFLOW_REF": REF, "GITHUB_REF": "refs/heads/main",
       "GITHUB_EVENT_NAME": "schedule"}


def run_step(lab, script, **variables):
    environment = {**lab.environment, "PATH": f"{BUILD}:{os.environ['PATH']}", **variables}
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=lab.folder, env=environment, check=True, timeout=120)


def test_the_github_workflow_runs_a_suite_against_its_previous_report(lab):
    write_manifest(lab, shell("cat built"), folder="it's: here")
    lab.run("ci", "init", "--manifest", "it's: here/framelab.json", "--build", "touch \"it's: here/built\"", "--branch",
            "trunk")
    workflow = yaml.safe_load((lab.folder / ".github/workflows/framelab.yml").read_text())
    assert set(workflow[True]) == {"schedule", "workflow_dispatch"}
    assert set(workflow["permissions"].values()) == {"read"}
    *_, run, summary, upload = workflow["jobs"]["suite"]["steps"]
    assert summary["if"] == upload["if"] == "always()"
    variables = dict(workflow["env"], LANE="rig", CAPABILITY="gpu-x", DEVICE="Big one", SCENARIO="",
                     RUNNER_TEMP=str(lab.folder), GITHUB_STEP_SUMMARY="job.md", GITHUB_OUTPUT="outputs")
    run_step(lab, run["run"], **variables)
    (lab.folder / "result").rename(lab.folder / "baseline")
    run_step(lab, run["run"] + summary["run"], **variables)
    assert "against the baseline" in (lab.folder / "job.md").read_text()
    for ref in ("trunk", "other"):
        run_step(lab, workflow["jobs"]["lanes"]["steps"][0]["run"], **variables, GITHUB_REF=f"refs/heads/{ref}",
                 DEVICE_LANES='[{"lane": "rig"}]')
    assert [[lane["lane"] for lane in json.loads(line.removeprefix("lanes="))]
            for line in (lab.folder / "outputs").read_text().splitlines()] == [["hosted", "rig"], ["hosted"]]


def test_the_gitlab_workflow_does_too(lab):
    write_manifest(lab, shell("true"))
    lab.run("ci", "init", "gitlab")
    job = yaml.safe_load((lab.folder / ".gitlab-ci.yml").read_text())[".framelab"]
    for _ in range(2):
        run_step(lab, "".join(job["before_script"] + job["script"] + job["after_script"]), **job["variables"],
                 LANE="rig")
    assert "baseline" in json.loads((lab.folder / "framelab-result/report.json").read_text())
    assert job["artifacts"]["when"] == "always" and (lab.folder / job["artifacts"]["reports"]["junit"]).exists()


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
        return lab.run("ci", "admit", *words, env={**JOB, "GITHUB_WORKSPACE": str(checkout), **changes}, code=code)[1]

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


def test_a_workflow_that_could_never_run_is_refused(lab):
    assert "choose one" in lab.refuse("ci", "init", "--preset", "release", "--build", "make")
    assert not (lab.folder / ".github").exists()
