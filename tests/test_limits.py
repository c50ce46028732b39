"""Each limit is refused by name, within 1 GiB of memory and a cap on CPU time."""
import functools
import gzip
import json
import random
import resource
import struct
import subprocess
import zlib

import pytest

from protobuf import INSTANT, event, message, packet, varint
from support import FRAMELAB, SDK

pytestmark = pytest.mark.unsanitized

MIB, GIB = 1 << 20, 1 << 30
# Far more than any refusal takes, and far less than parsing 16 GiB.
CPU_SECONDS = 20
DEFLATED, ZSTD = 50, 133
HEADER, ROW = b"frametime_ms\n", b"16.6875\n"
EVENT = b'{"ph":"i","ts":1,"name":"abcd"},'
PACKET = event(5, INSTANT, "abc")

EXPANSION = "limit of 250 times"
REPORT = ["report", "input"]
SLICES = ["trace", "slices", "input"]
CONVERT = ["trace", "convert", "input", "out.json"]
LOG_READERS = [REPORT, ["compare", "--a", "input", "--b", "input"]]
TRACE_READERS = [SLICES, CONVERT, ["trace", "frames", "input"], ["trace", "diff", "input", "input"],
                 ["trace", "merge", "input", "input", "-o", "out.json"], ["trace", "sql", "input", "SELECT 1"]]
RESULT_READERS = [*LOG_READERS, ["history", "add", "input"], ["suite", "run", "--baseline", "input"],
                  ["suite", "calibrate", "--from", "input"], ["suite", "calibrate", "--calibration", "input"]]
MANIFEST_READERS = [["suite", *words, "--manifest", "input"]
                    for words in (["list"], ["check"], ["run"], ["calibrate"], ["gate", "--base", "HEAD"])]
IMAGE_READERS = [["image", "diff", "input", "input"], ["image", "diff", "--mask", "input", "a.png", "a.png"]]


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def write(lab, content, size=None, name="input"):
    """With a size, the rest of it is a hole."""
    with open(lab.folder / name, "wb") as file:
        file.write(content)
        file.truncate(size)
    (lab.folder / "framelab.json").write_text(json.dumps({"schema": 1, "scenarios": [{"id": "a", "command": "true"}]}))


def assert_refused(lab, commands, limit, name="input"):
    for words in commands:
        said = lab.refuse(*words, preexec_fn=confine)
        assert limit in said and f"{name}:" in said, words


def zstd(data, *words):
    return subprocess.run(["zstd", "-c", *words], input=data, capture_output=True, check=True).stdout


def declared_zstd(data):
    return zstd(data, f"--stream-size={len(data)}")


@functools.cache
def packed_piece(pack, filler):
    assert 4 * MIB % len(filler) == 0
    return pack(filler * (4 * MIB // len(filler)))


def bomb(start, filler, size=17 * GIB, pack=gzip.compress):
    """Joined files are one, so a piece is compressed only once."""
    return pack(start) + packed_piece(pack, filler) * (size // (4 * MIB))


def one_stream(start, filler, size):
    """The same as a single zlib stream, which lacks its end."""
    def blocks(data):
        packer = zlib.compressobj(wbits=-15)
        return packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH)

    return b"\x78\x9c" + blocks(start) + blocks(filler * (4 * MIB // len(filler))) * (size // (4 * MIB))


def noise(mebibytes):
    """Comments, which compress to half."""
    return b"#%s\n" % random.Random(1).randbytes(MIB // 2).hex().encode() * mebibytes


def png(width, height, colour, *chunks):
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, colour, 0, 0, 0)), *chunks, (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks)


def annotated(depth):
    """An event whose messages nest that deep, the packet included."""
    annotation = message((4, 1))
    for _ in range(depth - 3):
        annotation = message((12, annotation))
    return event(5, INSTANT, "a", None, (4, message((10, "k")) + annotation))


def test_a_large_file_is_refused_by_its_size(lab):
    write(lab, HEADER + ROW * MIB, 16 * GIB + 1)
    assert_refused(lab, LOG_READERS + TRACE_READERS, "limit of 16 GiB")
    with open(lab.folder / "input") as file:
        done = subprocess.run([FRAMELAB, "trace", "slices", "-"], stdin=file, preexec_fn=confine, capture_output=True)
    assert (done.returncode, done.stderr) == (2, b"framelab: standard input: it is over the limit of 16 GiB\n")


@pytest.mark.parametrize("commands, start, filler", [(LOG_READERS, HEADER, ROW), (TRACE_READERS, b"[", EVENT)])
def test_every_command_refuses_a_bomb_of_sound_content(lab, commands, start, filler):
    write(lab, bomb(start, filler, pack=declared_zstd))
    assert_refused(lab, commands, EXPANSION)


BOMBS = {
    "gzip": (REPORT, lambda: bomb(HEADER, ROW)),
    "zstd without sizes": (SLICES, lambda: bomb(b"[", EVENT, pack=zstd)),
    "layers": (SLICES, lambda: gzip.compress(zstd(bomb(b"", PACKET, pack=declared_zstd))) * 50),
    "an inner layer that holds nothing":
        (REPORT, lambda: bomb(b"\x1f\x8b\x08\x08" + bytes(6), b"name", pack=declared_zstd)),
    "UTF-16": (REPORT, lambda: bomb(HEADER.decode().encode("utf-16"), ROW.decode().encode("utf-16-le"),
                                    pack=declared_zstd)),
    "atrace": (SLICES, lambda: b"TRACE:\n" + one_stream(b"", b"a-1 [0] 1.0: 0: I|1|abcdefghijk\n", 17 * GIB)),
    "one packet": (SLICES, lambda: packet((ZSTD, bomb(b"", PACKET, pack=declared_zstd)))),
    "many packets": (SLICES, lambda: packet((DEFLATED, packed_piece(zlib.compress, PACKET))) * 4100),
    "a few large packets": (SLICES, lambda: gzip.compress(packet((ZSTD, bomb(b"", PACKET, GIB, declared_zstd))) * 17)),
    "packets in packets":
        (SLICES, lambda: packet((ZSTD, zstd(packet((ZSTD, bomb(b"", PACKET, GIB, declared_zstd))) * 3))) * 6),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_bomb_is_refused_early(lab, kind):
    words, make = BOMBS[kind]
    write(lab, make())
    assert_refused(lab, [words], EXPANSION)


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_small_file_may_expand_without_bound_and_a_large_one_as_real_files_do(lab, pack):
    blanks = b" " * 12 * MIB + b"\n"
    for content in (blanks * 2, noise(1) + blanks * 9):
        write(lab, pack(HEADER + ROW * 999 + content + ROW))
        assert lab.json(lab.start(*REPORT, "--json", preexec_fn=confine))["metrics"]["frames/count"] == 1000


def test_the_tables_of_a_run_have_the_limits_of_a_log(lab):
    lab.run("record", "-o", "run", "--frames", "12", "--", SDK, "--sleep-us", "9000")
    for name in ["host.csv", "frames.csv"]:
        header = (lab.folder / "run" / name).read_bytes().splitlines(keepends=True)[0]
        for content, size, limit in [(header, 17 * GIB, "16 GiB"), (header + b"1" * 20 * MIB, None, "16 MiB")]:
            write(lab, content, size, f"run/{name}")
            assert_refused(lab, [["report", "run", "--warmup-frames", "1"]], f"limit of {limit}", name)


LONG = {
    "first line": (LOG_READERS, b"", b"a"),
    "row": (LOG_READERS, HEADER + ROW * 9, b"1"),
    "row of cells": ([REPORT], HEADER + ROW * 9, b"1,"),
    "ftrace line": (TRACE_READERS, b"# tracer: nop\n", b"a"),
    "HTML line": ([SLICES], b"<html>\n", b"a"),
    "name": ([SLICES], b'[{"name": "', b"a"),
    "argument": ([SLICES], b'[{"args": {"a": "', b"\\n"),
    "string of a result": (RESULT_READERS, b'{"kind": "', b"a"),
    "number of a log": ([REPORT], b'{"results": ', b"1"),
    "string after a comment": ([REPORT], b'{/**/"results": "', b"a"),
}


@pytest.mark.parametrize("kind", LONG)
def test_long_lines_and_strings(lab, kind):
    commands, start, filler = LONG[kind]
    write(lab, start + filler * (20 * MIB // len(filler)))
    assert_refused(lab, commands, "limit of 16 MiB")


@pytest.mark.parametrize("fields", [lambda text: (23, text), lambda text: (22, text),
                                    lambda text: (4, message((10, "k"), (6, text)))])
def test_long_strings_in_protobuf(lab, fields):
    write(lab, PACKET + event(5, INSTANT, None, None, fields(b"a" * (16 * MIB + 1))))
    assert_refused(lab, [CONVERT], "limit of 16 MiB")


def test_large_events(lab):
    too_large = b"\x0a" + varint(256 * MIB + 1)
    for content in [b'[{"args":' + b" " * 256 * MIB + b"{}}]", PACKET + too_large,
                    packet((DEFLATED, zlib.compress(too_large)))]:
        write(lab, content)
        assert_refused(lab, [SLICES], "limit of 256 MiB")


@pytest.mark.parametrize("commands, start", [
    (RESULT_READERS, b'{"a": '), ([REPORT], b'{"a": NaN, /**/ "b": '), (MANIFEST_READERS, b'{"a": '),
    (TRACE_READERS, b'[{"args": '), ([SLICES], b'{"metadata": '), ([SLICES], b"[1, ")])
def test_deep_json(lab, commands, start):
    for depth in [257, MIB]:
        write(lab, start + b"[" * depth + b"]" * depth)
        assert_refused(lab, commands, "limit of 256")


def test_json_and_protobuf_may_nest_256_deep(lab):
    log = '{"results": [{"command": "\\\\\\"%s", "times": [1]}], "a": %s}' % ("[" * 300, "[" * 255 + "]" * 255)
    write(lab, log.encode())
    assert lab.json(lab.start(*REPORT, "--json"))["metrics"]["process/wall_ns"] == 1e9
    write(lab, annotated(256))
    lab.run(*CONVERT)
    assert "[" * 253 + "1" in (lab.folder / "out.json").read_text()
    lab.run("trace", "slices", "out.json")
    deepest = "[" * 255 + "1" + "]" * 255
    write(lab, b'[{"ph": "i", "ts": 1, "name": "a", "args": {"k": %s}}]' % deepest.encode())
    lab.run("trace", "convert", "input", "out.pftrace")
    lab.run("trace", "convert", "out.pftrace", "out.json")
    assert deepest in (lab.folder / "out.json").read_text()
    write(lab, annotated(257))
    assert_refused(lab, [CONVERT], "limit of 256")


@pytest.mark.parametrize("commands, mebibytes", [(RESULT_READERS, 256), (MANIFEST_READERS, 16)])
def test_large_documents(lab, commands, mebibytes):
    write(lab, b"{".ljust(MIB), mebibytes * MIB + 1)
    assert_refused(lab, commands, f"limit of {mebibytes} MiB")
    write(lab, bomb(b'{"a": [', b"1,", GIB, declared_zstd))
    assert_refused(lab, commands[:1], "limit of")


def test_a_bomb_in_a_pipe_is_refused_too(lab):
    done = subprocess.run([FRAMELAB, "report", "-"], input=bomb(HEADER, ROW), preexec_fn=confine, capture_output=True)
    assert done.returncode == 2 and EXPANSION.encode() in done.stderr


@pytest.mark.parametrize("side, size", [(16385, None), (2**31 - 1, None), (16385, 2 * GIB), (9, 4 * GIB)])
def test_large_images(lab, side, size):
    write(lab, png(side, side, 6, (b"IDAT", zlib.compress(bytes(MIB)))), size)
    assert_refused(lab, IMAGE_READERS, "limit of 2^28 pixels")


@pytest.mark.parametrize("kind, head", [(b"zTXt", b"a\0\0"), (b"iCCP", b"a\0\0"), (b"iTXt", b"a\0\1\0\0\0")])
def test_what_an_image_holds_beside_its_pixels_is_not_inflated(lab, kind, head):
    pixels = (b"IDAT", zlib.compress(b"\0\x80"))
    write(lab, png(1, 1, 0, (kind, head + one_stream(b"", b"a", 2 * GIB)), pixels))
    write(lab, png(1, 1, 0, pixels), name="a.png")
    lab.run("image", "diff", "input", "a.png", preexec_fn=confine)


def test_surplus_pixels_are_not_inflated(lab):
    write(lab, png(1, 1, 2, (b"IDAT", one_stream(b"\0abc", b"a", 17 * GIB))))
    write(lab, png(1, 1, 2, (b"IDAT", zlib.compress(b"\0abc"))), name="a.png")
    lab.run("image", "diff", "input", "a.png", preexec_fn=confine)


def test_many_arms(lab):
    assert "limit is 64 arms" in lab.refuse("ab", *["true"] * 65, preexec_fn=confine)
    write(lab, json.dumps({"schema": 1, "kind": "comparison", "arms": [{"name": "a", "command": "a"}] * 65}).encode())
    assert_refused(lab, [REPORT], "limit is 64 arms")
