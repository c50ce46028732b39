"""Every kind of page, in a real browser."""
import random

import pytest

from bench.browser import Browser
from suites import printing, write_manifest
from support import GL, SDK, arm
from test_history import write_report

HOSTILE = "</script><img src=http://127.0.0.1:9/x onerror=\"throw 1\">&amp;'"
TIMED = "document.querySelector('.timed')"


@pytest.fixture(scope="module")
def browser():
    made = Browser()
    yield made
    made.close()


def check_quiet(browser):
    assert not browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded")
    assert not browser.seen("Runtime.consoleAPICalled")
    assert len([1 for sent in browser.seen("Network.requestWillBeSent")
                if not sent["request"]["url"].startswith("data:")]) == 1


def visit(browser, lab):
    """Checks what holds for every page, and returns its answer and its text."""
    browser.open(lab.folder / "page.html", width=380, scheme="dark")
    assert browser.evaluate("document.documentElement.scrollWidth") <= 380
    dark = browser.evaluate("getComputedStyle(document.body).backgroundColor")
    browser.open(lab.folder / "page.html")
    assert dark != browser.evaluate("getComputedStyle(document.body).backgroundColor")
    browser.evaluate("""for (const button of document.querySelectorAll('button')) button.click();
        for (const area of document.querySelectorAll('.area'))
            for (const key of ['ArrowRight', '+', 'ArrowLeft', '0'])
                area.dispatchEvent(new KeyboardEvent('keydown', {key}));""")
    check_quiet(browser)
    assert browser.evaluate("document.querySelectorAll('script, [onerror]').length") == 1
    assert not browser.evaluate(r"/NaN|undefined|\b-?(nan|inf)\b/.test(document.querySelector('main').outerHTML"
                                r".replace(/base64,[^\x22]*/g, ''))")
    return browser.evaluate("[document.querySelector('.answer').textContent, document.body.innerText]")


def count(browser, selector):
    return browser.evaluate(f"document.querySelectorAll('{selector}').length")


def ticks(browser, index=0):
    return browser.evaluate(f"[...document.querySelectorAll('.timed')[{index}].querySelectorAll('.ticks text')]"
                            ".map(tick => +tick.textContent)")


def test_a_long_log_keeps_its_spikes_and_zooms_by_mouse_and_keyboard(lab, browser):
    noise = random.Random(1)
    spikes = {frame: 100 + index for index, frame in enumerate(noise.sample(range(300_000), 200))}
    times = [spikes.get(frame, round(noise.uniform(9, 11), 2)) for frame in range(300_000)]
    (lab.folder / "log").write_text("frametime_ms\n" + "\n".join(map(str, times)) + "\n")
    lab.run("report", "log", "--html", "page.html")
    assert "fps" in visit(browser, lab)[0] and (lab.folder / "page.html").stat().st_size < 3e6
    kept = browser.evaluate(f"{TIMED}.querySelector('path[data-y]').dataset.y").split(",")
    assert len(kept) < 150_000 and set(spikes.values()) <= set(map(float, kept))
    whole = ticks(browser)
    left, top, width = browser.evaluate(f"(area => (area.scrollIntoView(), area = area.getBoundingClientRect(), "
                                        f"[area.x, area.y, area.width]))({TIMED}.querySelector('.area'))")
    for kind, share in (("mousePressed", 0.5), ("mouseMoved", 0.6), ("mouseReleased", 0.6), ("mouseMoved", 0.3)):
        browser.call("Input.dispatchMouseEvent", type=kind, x=left + width * share, y=top + 50, button="left",
                     clickCount=1)
    part = ticks(browser)
    assert whole[-1] * 0.45 < part[0] < part[-1] < whole[-1] * 0.75
    assert "ms (frame " in browser.evaluate(f"{TIMED}.querySelector('.tip').innerText")
    browser.call("Input.dispatchKeyEvent", type="keyDown", key="0")
    assert ticks(browser)[0] == 0
    check_quiet(browser)


def test_a_run_has_phases_samples_stacks_and_tables_that_sort(lab, browser):
    lab.record("--html", "page.html", "--with", "stacks", "--duration", "1s", "--warmup-frames", 0, "--", SDK,
               "--label",
               HOSTILE, "--combat-at", 100, "--physics-us", 1500, "--render-us", 300)
    answer, text = visit(browser, lab)
    assert all(part in text for part in (HOSTILE, "Worst frames", "combat", "framelab record"))
    browser.evaluate(f"{TIMED}.querySelector('[title=\"Zoom in\"]').click()")
    assert ticks(browser) == ticks(browser, 1) and ticks(browser)[0] > 0
    scopes = """(() => {
        const table = [...document.querySelectorAll('table')]
            .find(one => /physics/.test(one.innerText) && /median/.test(one.innerText));
        [...table.querySelectorAll('th button')].find(button => /median/.test(button.innerText)).click();
        return [...table.tBodies[0].rows].map(row => row.innerText.match(/physics|onerror/)?.[0]).filter(Boolean);
    })()"""
    assert [browser.evaluate(scopes), browser.evaluate(scopes)] == [["physics", "onerror"], ["onerror", "physics"]]
    assert browser.evaluate("""(frame => (frame.dispatchEvent(new MouseEvent('click', {bubbles: true})),
        frame.lastElementChild.getAttribute('width')))([...document.querySelectorAll('.flame g')].pop())""") == "100%"


def test_a_comparison_has_its_interval_its_pairs_and_a_slider(lab, browser):
    result = lab.ab("--html", "page.html", "--name", "old", "--name", HOSTILE, "--frames", 20, "--warmup-frames", 5,
                    "--pairs", 5,
                    "--screenshot", 3, arm(GL, "--spin-us", 1000), arm(GL, "--spin-us", 6000, "--fade-until", 9))
    answer, text = visit(browser, lab)
    assert answer.startswith(HOSTILE + " is") and "slower" in answer
    assert text.index("on the conditions") < text.index("Pair by pair") and count(browser, ".forest .span") == 1
    assert browser.evaluate("[...document.images].filter(image => image.naturalWidth > 0).length") == 5
    assert count(browser, ".segments img") == 2
    assert browser.evaluate("""(slider => (slider.value = 20, slider.dispatchEvent(new Event('input')),
        getComputedStyle(document.images[3]).clipPath))(document.querySelector('.shot input'))""").endswith("20%)")
    lab.run("report", result.folder, "--html", "page.html")
    assert visit(browser, lab)[1] == text
    lab.run("compare", "--html", "page.html", "--a", *result.folder.glob("runs/old-[12]"), "--b",
            result.runs(1)[0].folder)
    assert "notable" in visit(browser, lab)[0]


@pytest.mark.slow
def test_a_sweep_and_a_diagnosis(lab, browser):
    lab.measure("sweep", "--html", "page.html", "--knob", "us=500,2000,4000", "--frames", 12, "--warmup-frames", 3,
                "--pairs", 2,
                "--", GL, "--spin-us", "{us}")
    assert "us=4000" in visit(browser, lab)[1]
    lab.measure("diagnose", "--html", "page.html", "--pairs", 1, "--", GL, "--spin-us", 4000)
    assert visit(browser, lab)[0].startswith("Bound: ") and count(browser, ".forest") > 0


def test_a_suite_and_a_history(lab, browser):
    parser = {"kind": "regex", "pattern": r"(?P<label>.+) (?P<median_ns>\d+)$"}
    for folder, value, flags in (("old", 1000, []), ("new", 2000, ["--baseline", "old", "--html", "page.html"])):
        write_manifest(lab, printing(f"{HOSTILE} {value}\n", parser))
        lab.run("suite", "run", "-o", folder, *flags)
    assert HOSTILE in visit(browser, lab)[1] and count(browser, ".forest circle") > 0
    for night in range(30):
        write_report(lab, night, {HOSTILE + "_ns": (1e6 if night < 20 else 2e6) + night % 3})
    lab.run("history", "add", "reports")
    lab.run("history", "show", "--html", "page.html")
    assert HOSTILE in visit(browser, lab)[1] and count(browser, ".mark") == 1


def test_a_page_replaces_no_other_file(lab):
    (lab.folder / "frames.csv").write_text("frametime_ms\n16\n17\n")
    assert "also an input" in lab.refuse("report", "frames.csv", "--html", "frames.csv")
    assert "cannot write" in lab.refuse("record", "--html", "frames.csv/page.html", GL)
    assert (lab.folder / "frames.csv").read_text().startswith("frametime_ms")
