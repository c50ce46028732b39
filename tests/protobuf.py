"""Perfetto traces built and taken apart without framelab."""
import os
import re
import struct
import subprocess
from pathlib import Path

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
REALTIME, MONOTONIC, BOOTTIME = 1, 3, 6


def varint(value):
    value &= (1 << 64) - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    """From (number, value) pairs. None is left out."""
    out = b""
    for number, value in fields:
        if isinstance(value, float):
            out += varint(number << 3 | 1) + struct.pack("<d", value)
        elif isinstance(value, int):
            out += varint(number << 3) + varint(value)
        elif value is not None:
            data = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def packet(*fields, sequence=1):
    return message((1, message((10, sequence), *fields)))


def event(time, kind, name=None, track=None, *more, outer=(), sequence=1):
    fields = message((9, kind), (10 if isinstance(name, int) else 23, name), (11, track), *more)
    return packet((8, time), (11, fields), *outer, sequence=sequence)


def descriptor(uuid, *fields):
    return packet((60, message((1, uuid), *fields)))


def thread(uuid, pid, tid, name=None):
    return descriptor(uuid, (4, message((1, pid), (2, tid), (5, name))))


def names(**by_name):
    return 12, message(*((2, message((1, iid), (2, name))) for name, iid in by_name.items()))


def snapshot(*clocks, primary=None):
    """Each clock is (id, reading[, is incremental[, unit]])."""
    return 6, message(*((1, message(*enumerate(clock, 1))) for clock in clocks), (2, primary))


def parse(data):
    """{number: [values]}"""
    fields, at = {}, 0

    def number():
        nonlocal at
        value = shift = 0
        while True:
            value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
            if data[at - 1] < 128:
                return value

    while at < len(data):
        tag = number()
        assert tag & 7 in (0, 1, 2)
        value = number() if tag & 7 != 1 else 8
        if tag & 7:
            assert at + value <= len(data)
            value, at = data[at:at + value], at + value
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def check_with_protoc(data):
    """With scripts/check-perfetto against the schema, where a field that it lacks shows as a number."""
    schema = os.environ.get("PERFETTO_SCHEMA")
    words = ["--decode=perfetto.protos.Trace", f"-I{Path(schema).parent}", schema] if schema else ["--decode_raw"]
    done = subprocess.run(["protoc", *words], input=data, capture_output=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    assert not schema or not re.findall(rb"^ *\d+[: ].*", done.stdout, re.MULTILINE)
