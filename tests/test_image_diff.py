"""image diff, against NumPy and Pillow."""
import json
import struct
import zlib

import numpy
import pytest
from PIL import Image

from support import ROOT

SAMPLES = ROOT.parent / "shared/samples"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are absent")


def save(lab, name, pixels):
    (lab.folder / name).parent.mkdir(exist_ok=True, parents=True)
    Image.fromarray(numpy.asarray(pixels, "u1")).save(lab.folder / name, "PNG")
    return name


def diff(lab, *words, code=0):
    return json.loads(lab.run("image", "diff", "--json", *words, code=code)[0])


def grey(width=100, height=100):
    return numpy.full((height, width, 3), 100, "u1")


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, colour_type, rows, before=b""):
    packed = zlib.compress(rows)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0))
            + before + chunk(b"IDAT", packed[:7]) + chunk(b"IDAT", packed[7:]) + chunk(b"IEND", b""))


@pytest.mark.parametrize("seed", range(8))
def test_every_figure_is_numpys(lab, seed):
    random = numpy.random.default_rng(seed)
    height, width, tolerance = (int(number) for number in (*random.integers(5, 70, 2), seed * 3))
    a = random.integers(0, 256, (height, width, 4))
    b = (a + random.integers(-40, 41, a.shape) * (random.random(a.shape) < 0.05)).clip(0, 255)
    mask = random.integers(0, 256, a.shape) * (random.random(a.shape) < 0.2 * (seed % 2))
    counts = mask[..., 3] == 0
    counts[2:4, 3:] = False
    gaps = abs(a - b) * counts[..., None]
    rows, columns = numpy.nonzero(gaps.max(axis=2) > tolerance)
    result = diff(lab, save(lab, "a.png", a), save(lab, "b.png", b), "--tolerance", tolerance, "--mask",
                  save(lab, "mask.png", mask), "--ignore", "3,2,999,2", "-o", "d.png", code=1)
    assert (result["schema"], result["kind"], result["passed"]) == (1, "image_diff", False)
    assert (result["different_pixels"], result["compared_pixels"], result["masked_pixels"]) == (
        len(rows), counts.sum(), (~counts).sum())
    assert result["max_channel_difference"] == gaps.max()
    assert result["mean_channel_difference"] == pytest.approx(gaps.sum() / counts.sum() / 4)
    assert result["bounding_box"] == {"x": columns.min(), "y": rows.min(), "width": numpy.ptp(columns) + 1,
                                      "height": numpy.ptp(rows) + 1, "pixels": len(rows)}
    picture = numpy.asarray(Image.open(lab.folder / "d.png").convert("RGB"))
    assert ((picture == (230, 0, 0)).all(axis=2) == (gaps.max(axis=2) > tolerance)).all()


def test_the_defaults_are_inclusive(lab):
    b = grey()
    b[:50] += 2
    b[60, :10, 2] += 3
    a = save(lab, "a.png", grey())
    assert diff(lab, a, save(lab, "b.png", b))["different_pixels"] == 10
    b[90, 90, 0] -= 3
    result = diff(lab, a, save(lab, "b.png", b), code=1)
    assert [tuple(box.values()) for box in result["bounding_boxes"]] == [(0, 60, 10, 1, 10), (90, 90, 1, 1, 1)]
    assert (lab.folder / result["diff_image"]).exists()
    assert diff(lab, a, "b.png", "--max-fraction", "0.11%")["passed"]


def test_equal_images_leave_nothing_behind(lab):
    assert "The images match" in lab.run("image", "diff", save(lab, "a.png", grey()), "a.png")[0]
    assert [path.name for path in lab.folder.iterdir()] == ["a.png"]


def test_a_solid_block_fails_where_scattered_pixels_pass(lab):
    a, block, scattered = save(lab, "a.png", grey(400, 400)), grey(400, 400), grey(400, 400)
    block[13:23, 5:17] = 0
    scattered[:20:2, :12] = 0
    assert diff(lab, a, save(lab, "block.png", block))["largest_block"] == 10
    assert diff(lab, a, "block.png", "--fail-on-block", 10, code=1)["outcome"] == "solid_block"
    assert diff(lab, a, "block.png", "--fail-on-block", 11)["passed"]
    assert diff(lab, a, save(lab, "scattered.png", scattered), "--fail-on-block", 2)["different_pixels"] == 120


def test_anti_aliasing_is_forgiven_and_a_new_object_is_not(lab):
    sharp, smooth = (numpy.tri(100)[..., None].repeat(3, 2) * 255 for _ in range(2))
    smooth[range(5, 95), range(5, 95)] = 128
    words = [save(lab, "a.png", sharp), save(lab, "b.png", smooth), "--max-fraction", 0]
    assert diff(lab, *words, code=1)["different_pixels"] == 90
    assert diff(lab, *words, "--ignore-antialiasing")["antialiased_pixels"] == 90
    smooth[10:14, 60:64] = smooth[80, 10] = 128
    save(lab, "b.png", smooth)
    assert diff(lab, *words, "--ignore-antialiasing", code=1)["different_pixels"] == 17


def test_other_sizes_are_a_mismatch_without_counts(lab):
    result = diff(lab, save(lab, "a.png", grey(20, 10)), save(lab, "b.png", grey(10, 20)), code=1)
    assert (result["passed"], result["outcome"], result["different_pixels"]) == (False, "other_size", None)


def test_two_folders(lab):
    for name in ("a/same.png", "b/same.png", "a/deep/changed.PNG", "a/gone.png", "b/new.png"):
        save(lab, name, grey())
    save(lab, "b/deep/changed.PNG", grey() + 9)
    (lab.folder / "a/notes.txt").write_text("no image")
    for _ in range(2):
        result = diff(lab, "a", "b/", "-o", "b/out", code=1)
        assert {image["name"]: image["outcome"] for image in result["images"]} == {
            "same.png": "match", "deep/changed.PNG": "too_many_pixels", "gone.png": "no_candidate",
            "new.png": "no_reference"}
    assert (result["different_pixels"], result["failed_images"]) == (10000, 3)
    assert (lab.folder / "b/out/diffs/deep/changed.PNG").exists()
    assert json.loads((lab.folder / "b/out/image-diff.json").read_text()) == result
    assert "3 of 3 images passed" in lab.run("image", "diff", "a", "a")[0]


@pytest.mark.parametrize("channels", [3, 4])
def test_every_filter_is_undone_as_pillow_does(lab, channels):
    random = numpy.random.default_rng(channels)
    for first, width in enumerate((1, 2, 37, 64, 129)):
        rows = b"".join(bytes([(first + y) % 5]) + random.bytes(width * channels) for y in range(40))
        (lab.folder / "raw.png").write_bytes(png(width, 40, {3: 2, 4: 6}[channels], rows))
        pixels = numpy.asarray(Image.open(lab.folder / "raw.png").convert("RGBA"))
        # A suggested palette sends this one the slow way.
        (lab.folder / "plain.png").write_bytes(png(width, 40, 6, b"".join(b"\0" + row.tobytes() for row in pixels),
                                                   chunk(b"PLTE", bytes(3))))
        assert diff(lab, "raw.png", "plain.png")["max_channel_difference"] == 0


def test_a_transparent_colour_is_alpha(lab):
    for name, before in (("a.png", b""), ("b.png", chunk(b"tRNS", struct.pack(">HHH", 1, 2, 3)))):
        (lab.folder / name).write_bytes(png(2, 1, 2, bytes([0, 1, 2, 3, 9, 9, 9]), before))
    assert diff(lab, "a.png", "b.png", code=1)["different_pixels"] == 1


GOOD = png(4, 4, 2, bytes(13 * 4))


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"), (b"GIF89a....", "not a PNG"), (GOOD[:5], "cut off"), (GOOD[:50], "cut off"),
    (GOOD[:-12], "cut off"), (GOOD.replace(b"\r\n", b"\n"), "as text"), (GOOD[:44] + b"\xff" + GOOD[45:], "broken"),
    (png(4, 4, 2, bytes(20)), "broken"), (png(4, 4, 2, b"\x07" * 52), "filter"), (png(0, 4, 2, b""), "width"),
    (png(1 << 15, 1 << 14, 2, b""), "2^28"), (png(1 << 14, 1 << 14, 2, b""), "cut off"),
], ids=range(12))
def test_a_broken_file_is_named(lab, content, cause):
    (lab.folder / "good.png").write_bytes(GOOD)
    (lab.folder / "bad.png").write_bytes(content)
    for words in (["good.png", "bad.png"], ["bad.png", "good.png"], ["good.png", "good.png", "--mask", "bad.png"]):
        error = lab.refuse("image", "diff", *words)
        assert "bad.png" in error and cause in error


@pytest.mark.parametrize("words, cause", [
    (["a.png", "--mask", "small.png"], "is 5x5"), (["a.png", "--mask", "a.png"], "every pixel"),
    (["a.png", "--ignore", "0,0,100,100"], "every pixel"), (["a.png", "--ignore", "100,0,1,1"], "outside"),
    (["a.png", "--ignore", "1,2,3"], "X,Y,W,H"), (["a.png", "--ignore", "1,2,0,4"], "W of"),
    (["a.png", "--tolerance", "256"], "255"), (["a.png", "--max-fraction", "5"], "from 0 to 1"),
    (["small.png", "-o", "a.png"], "would replace"), (["."], "two files or two folders"), (["no.png"], "No such file"),
    (["/dev/zero"], "not a PNG"), ([], "two PNG files"),
], ids=str)
def test_bad_usage_is_refused(lab, words, cause):
    save(lab, "small.png", numpy.zeros((5, 5, 4)))
    assert cause in lab.refuse("image", "diff", save(lab, "a.png", grey()), *words)


@needs_samples
@pytest.mark.parametrize("pair, counts", [(1, (12933, 9282)), (2, (31695, 25294)), (3, (583, 532)), (5, (256, 256))])
def test_the_sample_pairs(lab, pair, counts):
    paths = [SAMPLES / f"pixelmatch/{pair}{side}.png" for side in "ab"]
    assert tuple(diff(lab, *paths, *more, code=1)["different_pixels"] for more in (["--tolerance", 0], [])) == counts


@needs_samples
def test_pngsuite_equals_itself_and_its_interlaced_twins(lab):
    suite = SAMPLES / "pngsuite"
    assert len(diff(lab, suite, suite, "--tolerance", 0)["images"]) == len(list(suite.glob("*.png"))) > 150
    for side in ("interlaced", "plain"):
        (lab.folder / side).mkdir()
    for path in [*suite.glob("basi*"), *suite.glob("s??i*")]:
        (lab.folder / "interlaced" / path.name).symlink_to(path)
        (lab.folder / "plain" / path.name).symlink_to(suite / f"{path.name[:3]}n{path.name[4:]}")
    result = diff(lab, "interlaced", "plain")
    assert len(result["images"]) == 33 and result["max_channel_difference"] == 0
