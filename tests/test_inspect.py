"""One frame's passes and draws."""
import re
import subprocess

import pytest
from PIL import Image

from scenes import NATIVE, TWO_QUEUES, VALIDATED, VULKAN_WAYS, WEB, apis, by_name, passes_of, scene
from test_pages import browser, check_quiet  # noqa: F401
from test_web import site  # noqa: F401


def inspect(lab, *target, frame=10, **more):
    return lab.measure("inspect", "--frame", frame, "--", *target, **more)


def waste_of(result):
    return {(waste["kind"], waste["pass"]): waste for waste in result["waste"]}


def check_scene(result, api):
    assert [one["name"] for one in result["passes"]] == passes_of(api)
    opaque = [draw for draw in result["draws"] if draw["pass"] == "opaque"]
    assert [draw["shader"] for draw in opaque] == ["red", "blue"] * 4 + ["blue"]
    assert {(draw["vertices"], draw["instances"]) for draw in result["draws"]} == {(3, 1)}
    assert [draw for draw in result["draws"] if draw["any_samples"] is not True] == [opaque[-1]]
    assert opaque[-1]["samples"] == 0 and (api == "webgl2" or opaque[-1]["label"] == "lost")
    fog = next(draw for draw in result["draws"] if draw["pass"] == "fog")
    assert fog["samples"] == (256 * 256 if api in ("gl", "vulkan") else None)
    assert any("scene color" in texture for texture in fog["textures"])
    assert any("corners" in buffer for buffer in fog["buffers"])
    waste = waste_of(result)
    assert waste["no_pixel", "opaque"]["count"] == 1 and waste["unsorted", "opaque"]["binds_saved"] == 6


@pytest.mark.parametrize("api", apis("gl", "vulkan", "webgpu"))
def test_a_frame_s_draws_and_waste(lab, site, api):  # noqa: F811
    result = inspect(lab, *scene(api, site))
    check_scene(result, api)
    assert (("fixed_dispatch", "cull") in waste_of(result)) == (api != "webgl2")
    assert [dispatch["workgroups"] for dispatch in result["dispatches"]] == [4096] * (api != "webgl2")
    assert not any(kind == "overdraw" for kind, _ in waste_of(result))
    thumbnail = Image.open(result.folder / by_name(result["passes"])["opaque"]["thumbnail"]).convert("RGB")
    colors = [color for _, color in thumbnail.getcolors(1 << 24)]
    assert any(red > 200 > blue for red, _, blue in colors) and any(blue > 200 > red for red, _, blue in colors)
    assert "1 reaches no pixel" in result.stdout


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("way", [{}, *VULKAN_WAYS], ids=str)
def test_each_way_to_record_vulkan_commands_stays_valid(lab, way):
    result = inspect(lab, VALIDATED, *scene("vulkan", **way))
    check_scene(result, "vulkan")
    assert "Validation" not in result.output


@pytest.mark.slow
def test_a_second_queue(lab):
    check_scene(inspect(lab, *TWO_QUEUES, *scene("vulkan", queues=2)), "vulkan")


@pytest.mark.parametrize("api", ["gl", pytest.param("vulkan", marks=pytest.mark.slow)])
def test_overdraw(lab, api):
    result = inspect(lab, *scene(api, layers=5))
    assert by_name(result["passes"])["fog"]["overdraw"] == 5 and ("overdraw", "fog") in waste_of(result)


def test_a_frame_that_never_comes(lab):
    result = inspect(lab, *scene("gl", frames=5), frame=50, code=3)
    assert "after 5 frames" in result.said("frame_not_seen") and not result["draws"]
    assert "--frame N" in lab.refuse("inspect", "--", "glxgears")


def draws_in(trace, frame):
    """The frame's draw calls with their vertices, as apitrace has them."""
    calls = subprocess.run(["apitrace", "dump", "--color=never", "--multiline=false", trace], capture_output=True,
                           text=True, errors="replace", check=True).stdout
    text = re.split(r"^\d+ (?:glX|egl)SwapBuffers.*$", calls, flags=re.M)[frame - 1]
    return [(name, int(count))
            for name, count in re.findall(r"^\d+ (glDraw(?:Arrays|Elements|Range)\w*)\(.*?\bcount = (\d+)", text, re.M)]


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("words", [["glmark2", "-s", "200x200", "-b", "terrain:nframes=15"],
                                   ["glmark2", "-s", "200x200", "-b", "desktop:nframes=15:effect=blur"],
                                   ["glmark2", "-s", "200x200", "-b", "ideas:nframes=15:speed=5"]], ids=lambda w: w[-1])
def test_the_draws_are_those_of_apitrace(lab, desktop, words):
    lab.run("trace", "-o", "one.trace", *words, command="apitrace")
    listed = inspect(lab, "glretrace", "-b", "one.trace")["draws"]
    assert len(listed) > 5
    assert [(draw["call"], draw["vertices"]) for draw in listed] == draws_in(lab.folder / "one.trace", 10)


@pytest.mark.parametrize("api", ["gl", *(pytest.param(api, marks=pytest.mark.slow) for api in NATIVE[2:] + WEB)])
def test_the_page_of_a_long_frame_filters_sorts_and_turns(lab, site, browser, api):  # noqa: F811
    result = inspect(lab, *scene(api, site, tiles=1000))
    total = len(result["draws"]) + len(result["dispatches"])
    browser.open(result.folder / "inspection.html")

    def after(script):
        return browser.evaluate(f"""(pager => {{ {script};
            const rows = pager.nextElementSibling.querySelector('tbody').rows;
            return [pager.querySelector('[role=status]').textContent, rows.length,
                    [...rows[0].cells].map(cell => cell.textContent)]; }})(document.querySelector('.pager'))""")

    assert total > 1000 and after("")[:2] == [f"1 to 200 of {total}", 200]
    assert after("pager.querySelector('[title^=Next]').click()")[2][0] == "201"
    assert after("pager.nextElementSibling.querySelector('th button').click()")[2][0] == str(total)
    status, count, cells = after("pager.firstChild.value = 'Compose'; pager.firstChild.oninput()")
    assert (status, count, cells[2]) == ("1 to 1 of 1", 1, "compose")
    assert browser.evaluate("[...document.images].filter(image => image.naturalWidth).length") >= 3
    check_quiet(browser)


def test_a_multisampled_window_is_no_overdraw_and_a_result_is_replaced(lab):
    words = ["glmark2", "-s", "200x200", "--visual-config", "samples=4", "-b", "effect2d"]
    result = inspect(lab, *words)
    assert (result["passes"][0]["multisamples"], result["passes"][0]["overdraw"], result["waste"]) == (4, 1, [])
    lab.run("inspect", "--headless", "--frame", 3, "-o", result.folder, "--", *words)
    lab.run("record", "--headless", "--frames", 10, "-o", result.folder, "--", *words)
    assert not (result.folder / "inspection.html").exists()
