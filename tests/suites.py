"""Manifests and repositories for the tests of suites."""
import json
import subprocess


def write_manifest(lab, *scenarios, folder="."):
    """Scenarios run once and without a warm-up, unless they say otherwise."""
    path = lab.folder / folder / "framelab.json"
    path.parent.mkdir(exist_ok=True)
    filled = [{"id": f"s{index}", "warmup": 0, "repetitions": 1, **one} for index, one in enumerate(scenarios)]
    path.write_text(json.dumps({"schema": 1, "scenarios": filled}, indent=2))
    return path


def shell(line, **more):
    return {"command": line, "shell": True, **more}


def printing(text, parser, **more):
    return {"command": ["printf", "%s", text], "parser": parser, **more}


def run_suite(lab, *words, code=0, folder="out", **options):
    return lab.json(lab.start("suite", "run", "--json", "-o", folder, *words, **options), code)


def by_id(report):
    return {scenario["id"]: scenario for scenario in report["scenarios"]}


def medians(scenario):
    """Of the program's own metrics."""
    return {name: entry["median"] for name, entry in scenario["metrics"].items()
            if not name.startswith(("process/", "host/"))}


def codes(result):
    return {finding["code"] for finding in result["findings"]}


class Repository:
    """In the lab's folder. It ignores all that it is not given."""

    def __init__(self, lab):
        self.lab = lab
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        return subprocess.run(["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *words],
                              cwd=self.lab.folder, env=self.lab.environment, check=True, capture_output=True,
                              text=True).stdout.strip()

    def commit(self, subject, **files):
        for name, text in files.items():
            (self.lab.folder / name).write_text(str(text))
        self.git("add", *files, *[path.name for path in self.lab.folder.glob("framelab.json")])
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def state(self):
        return [self.git("status", "--porcelain", "-uno"), self.git("rev-parse", "HEAD"), self.git("worktree", "list"),
                self.git("branch"), list(self.lab.folder.glob("framelab-worktrees-*"))]
