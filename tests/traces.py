"""Asking framelab about traces."""
import json

import pytest

from support import ROOT

SAMPLES = ROOT.parent / "shared/samples"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the sample files are not here")


def ask(lab, command, *words):
    return json.loads(lab.run("trace", command, "--json", *words)[0])


def save(lab, content, name="trace"):
    """Bytes or text as they are, and anything else as JSON."""
    content = content if isinstance(content, (bytes, str)) else json.dumps(content)
    path = lab.folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def by_name(answer):
    return {row["name"]: row for row in answer["slices"]}


def totals(answer):
    return {row["name"]: (row["count"], row["total_ns"]) for row in answer["slices"] if row["count"]}


def slices(lab, content, *words):
    return ask(lab, "slices", save(lab, content), *words)


def rows(lab, path, query, *words):
    return [tuple(row.values()) for row in ask(lab, "sql", path, query, *words)["rows"]]


def complete(name, start, duration, **more):
    return {"name": name, "ph": "X", "ts": start, "dur": duration, "pid": 1, "tid": 1, **more}


def mark(phase, time, name=None, **more):
    return {"ph": phase, "ts": time, "pid": 1, "tid": 1, **({"name": name} if name else {}), **more}
