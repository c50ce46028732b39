"""What framelab writes is published, so it has no secrets, no home folder and no terminal escapes."""
import json

import pytest

from suites import Repository, codes, run_suite, shell, write_manifest
from support import GL, SDK, Result, arm

SECRET = "s3cr3t-Vq81zzTop"
QUICK = ["--frames", 12, "--warmup-frames", 0]
TELL = 'echo "got $DEPLOY_TOKEN"; echo "got $DEPLOY_TOKEN" >&2'


def leaks(lab, printed, secret=SECRET):
    """The files that have it, below the result folders and pages; and what was printed."""
    files = [path for top in lab.folder.glob("[or][ue][ts]*") for path in (top, *top.rglob("*")) if path.is_file()]
    assert files
    found = [path.name for path in files if secret.encode() in path.read_bytes()]
    return found + [text for text in printed if secret in text]


@pytest.fixture
def exposed(lab):
    lab.environment["DEPLOY_TOKEN"] = SECRET
    return lab


@pytest.mark.parametrize("words", [
    ["suite", "run", "--build", f"{TELL}; false"], ["suite", "run"],
    ["suite", "gate", "--base", "HEAD~", "--build", f"{TELL}; false"], ["suite", "gate", "--base", "HEAD~"],
    ["ab", "--prepare", f"{TELL}; false", SDK, SDK], ["ab", "--git", "HEAD~..HEAD", "--build", f"{TELL}; false", SDK],
    ["record", "--shell", f"{TELL}; false"], ["record", "--via", f"sh -c '{TELL}; false'", SDK],
], ids=["build", "scenario", "gate's build", "gate", "hook", "ab's build", "program", "transport"])
def test_a_secret_of_the_environment_that_is_printed_reaches_no_file(exposed, words):
    repository = Repository(exposed)
    write_manifest(exposed, shell(f"{TELL}; false"))
    repository.commit("Start", notes="a")
    repository.commit("Go on", notes="b")
    split = 2 if words[0] == "suite" else 1
    printed = exposed.run(*words[:split], "-o", "out", "--html", "out.html", *words[split:], code=3)
    assert leaks(exposed, printed) == []
    assert any("got REDACTED" in path.read_text() for path in (exposed.folder / "out").rglob("*.log"))


def test_a_secret_that_comes_in_pieces_is_masked_and_patterns_still_see_it(exposed):
    pieces = 'printf %s "${DEPLOY_TOKEN%-*}"; sleep 0.2; echo "-${DEPLOY_TOKEN#*-} score 7"'
    result = exposed.record("--shell", "--output-metric", r"score=zzTop score (\d+)", "--metric", "score", pieces,
                            headless=False)
    assert result.output == "REDACTED score 7\n" and result["metrics"]["score"] == 7


def test_a_short_value_or_a_path_garbles_no_log(lab):
    line = f"frame 1 of 1000: true, default, in {lab.folder}"
    variables = {"USE_AUTH": "1", "API_KEY": "1000", "HAS_TOKEN": "true", "KEY_MAP": "default", "KEY_DIR": lab.folder}
    result = lab.record("--metric", "process/wall_ns", "echo", line, headless=False,
                        env={name: str(value) for name, value in variables.items()})
    assert result.output == line + "\n"


@pytest.mark.parametrize("words", [
    ["GAME_TEST_PASS={}", "echo"], ["echo", "--pass", "{}"], ["echo", "--pass={}"], ["echo", "--pwd", "{}"],
    ["echo", "Server=db;Uid=me;Pwd={};"], ["echo", "-H", "Cookie: sid={}"], ["echo", "--cookie", "sid={}"],
    ["echo", "https://cdn.invalid/a.pak?se=2027&sig={}"], ["echo", "https://cdn.invalid/a?X-Amz-Signature={}"],
    ["echo", "+set", "rcon_password", "{}"], ["GH_PAT={}", "echo"], ["SLACK_WEBHOOK_URL=https://a.invalid/{}", "echo"],
    ["echo", "-H", "Authorization: Bearer {}"], ["echo", "https://me:{}@host.invalid/"]], ids=" ".join)
def test_a_secret_on_the_command_line_is_not_stored(lab, words):
    words = [word.format(SECRET) for word in words]
    printed = lab.run("record", "-o", "out", "--html", "out.html", "--metric", "process/wall_ns", *words)
    printed += lab.run("ab", "-o", "out-2", "--pairs", 1, "--metric", "process/wall_ns", arm(*words), arm(*words))
    assert leaks(lab, printed) == []
    assert all("echo" in one["command"] for one in Result(lab.folder / "out-2")["arms"])


def test_graphics_terms_and_keys_are_no_secrets(lab):
    words = ["RENDER_PASS=deferred1", "SHADOW_PASS=cascade2", "Z_PREPASS=enabled3", "echo", "--trigger", "key:F12",
             "--keyframe", "123456789", "--skip-pass", "bloom_down", "--pass", "lighting", "--sort-key=material",
             "--my-pass=disabled", "--key-light", "0.750000", "--cookie-texture", "spotlight.png", '{key:"ArrowUp"}']
    result = lab.record("--metric", "process/wall_ns", *words, headless=False)
    assert "REDACTED" not in json.dumps(result) + result.output and result["command"] == words[3:]


def test_a_secret_that_is_one_of_framelabs_words_spoils_no_result(lab):
    lab.environment.update(A_PASS="headless", B_PASS="software", C_PASS="framelab", D_PASS="scene001")
    write_manifest(lab, {"id": "scene001", "command": [GL], "frames": 12, "warmup_frames": 0})
    for _ in range(2):
        report = run_suite(lab, "--headless", "--html", "page.html")
    assert report["scenarios"][0]["id"] == "scene001" and "software_renderer" in codes(report["scenarios"][0])
    lab.run("report", "out")
    lab.run("report", next((lab.folder / "out/runs").iterdir()))


def test_a_short_secret_is_not_quoted_from_a_build(lab):
    write_manifest(lab, shell("true"))
    lab.run("suite", "run", "-o", "out", "--build", "echo $A_PASS; false", env={"A_PASS": "hushed"}, code=3)
    assert leaks(lab, [], "hushed") == ["build.log"]


def test_pages_and_markdown_show_the_home_folder_as_a_tilde(lab):
    (lab.folder / "game").symlink_to(SDK)
    game = f"{lab.folder}/game"
    lab.ab("--html", "out.html", "--pairs", 1, *QUICK, game, game, headless=False)
    write_manifest(lab, shell(f"cat {lab.folder}/missing"))
    run_suite(lab, "--html", "out-2.html", code=3)
    posted = [(lab.folder / name).read_text() for name in ("out.html", "out-2.html", "result-1/summary.md",
                                                           "out/summary.md")]
    assert [("~/" in text, str(lab.folder) in text) for text in posted] == [(True, False)] * 4


def test_trace_commands_write_no_files_and_pass_no_escapes(lab):
    (lab.folder / "t.json").write_text(json.dumps([{"ph": "X", "name": "a\x1b[2Jb\x9b", "ts": 1, "dur": 5}]))
    for query in ("ATTACH 'made.db' AS made; CREATE TABLE made.t(a)", "VACUUM INTO 'made.db'"):
        assert "may not open or write" in lab.refuse("trace", "sql", "t.json", query)
    assert not (lab.folder / "made.db").exists()
    for words in (["slices", "t.json"], ["slices", "--tree", "t.json"], ["sql", "t.json", "SELECT name FROM slices"]):
        assert r"a\x1b[2Jb\x9b" in lab.run("trace", *words, "--csv")[0]


@pytest.mark.parametrize("option", ["--build", "--setup"])
def test_a_workflow_takes_no_secret(exposed, option):
    for command in (f"make SIGNING_KEY={SECRET}x", f"./sign {SECRET}", "fetch --pass hunter2"):
        said = exposed.refuse("ci", "init", option, command)
        assert "secret" in said and SECRET not in said and not (exposed.folder / ".github").exists()
    exposed.run("ci", "init", option, 'fetch --token "$DEPLOY_TOKEN"; cmake -DRENDER_PASS=2 -DUSE_AUTH=OFF; '
                                      "docker run -u 1000:1000 image")
