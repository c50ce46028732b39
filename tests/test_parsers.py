"""What a scenario prints or traces, as metrics."""
import json

from suites import codes, medians, printing, run_suite, shell, write_manifest

KEY_VALUE = {"kind": "key-value", "identity": ["n", "mode"], "metrics": ["t_ns"]}
CSV = {"kind": "csv", "header": "case,note,t", "key": ["case"], "metrics": ["t"], "ignore": ["sum"]}
REGEX = {"kind": "regex", "pattern": r"(?P<label>\w+): (?P<t_ns>\S+)(?: max (?P<max_ns>\d+))?"}
ROWS = {"kind": "tagged-rows", "observe": ["GPU"], "tables": [
    {"tag": "R7", "columns": ["layers", "ok", "gpu_ns", "draws"], "key": ["layers"], "metrics": ["gpu_ns", "draws"],
     "where": {"ok": 1}, "rows": 22}]}
ROW_TEXT = "GPU,Big one,2\nR7,layers,ok,gpu_ns,draws\nR7,8,0,999,0\nR70,x\nR7,2,1,5,1\n" + "".join(
    f"R7,8,1.0,{value},3\n" for value in range(20, 0, -1))
GOOGLE = {"kind": "google-benchmark"}


def benchmarks(*rows):
    return json.dumps({"context": {"num_cpus": 2}, "benchmarks": rows}, indent=2)


def row(name, time, **more):
    return {"name": name, "run_name": name, "real_time": time, "iterations": 5, "time_unit": "us", **more}


def test_each_parser_names_its_metrics(lab):
    cases = [
        (KEY_VALUE, 'n=1 t_ns=9\r\n\x1b[32mrun\x1b[0m mode="a b" n=4, t_ns=1.5e3 other=x\n',
         {"n=4/mode=a b/t_ns": 1500}),
        ({"kind": "key-value", "identity": [], "metrics": ["a", "b"]}, "a=1\nb=2", {"a": 1, "b": 2}),
        (CSV, 'a,b,1\ncase,note,t\nxxh3,"x, y",2.5\nsum,ff\nlog\nso, on\nfnv,,7\n\nall,,9\nz,1,2\n',
         {"case=xxh3/t": 2.5, "case=fnv/t": 7}),
        (REGEX, "  ray: 12 max 20 \nnot first: 3\nbox: 4\n", {"ray/max_ns": 20, "ray/t_ns": 12, "box/t_ns": 4}),
        (ROWS, ROW_TEXT, {f"R7/layers={layers}/{name}": value for layers, values in ((2, (5, 5, 1, 1, 1)), (8, (
            10, 19, 3, 3, 20))) for name, value in zip(
                ("gpu_median_ns", "gpu_p95_ns", "draws_median", "draws_p95", "samples"), values)}),
        ({"kind": "json"}, '[info] up\n[1] go\n{"a": {"b_ns": 2, "s": "x"},\n"l": [1, NaN]}\n',
         {"a/b_ns": 2, "l/0": 1}),
        ({"kind": "json", "metrics": ["a.*"]}, '{"a": {"b": 2}, "c": 3}', {"a/b": 2}),
        (GOOGLE, benchmarks(row("a", 3, hits=4), row("a", 1, hits=4), row("a", 2, hits=4),
                            row("a", 50, run_type="aggregate", aggregate_name="stddev"),
                            row("b", 7, run_type="aggregate", aggregate_name="mean"),
                            row("b", 6, run_type="aggregate", aggregate_name="median")),
         {"a/real_time_ns": 2000, "a/hits": 4, "b/real_time_ns": 6000}),
    ]
    write_manifest(lab, *(printing(text, parser) for parser, text, _ in cases))
    scenarios = run_suite(lab)["scenarios"]
    assert [medians(scenario) for scenario in scenarios] == [expected for _, _, expected in cases]
    assert scenarios[4]["observed"] == {"GPU": "Big one,2"}


def test_output_that_cannot_be_trusted_fails_its_scenario(lab):
    cases = [
        (KEY_VALUE, "nothing", "no line has n= and mode="), (KEY_VALUE, "n=1 mode=a", "has no t_ns"),
        (KEY_VALUE, "n=1 mode=a t_ns=nan", "not a plain, finite"), (KEY_VALUE, "n=1 mode=a t_ns=1,5", '"1,5"'),
        (KEY_VALUE, "n=1 mode=a t_ns=1\n" * 2, "comes twice"), (CSV, "case, note,t\na,b,1", "no line is the header"),
        (CSV, "case,note,t\na,b,1\nc,d", 'line "c,d"'), (CSV, "case,note,t\n", "no row follows"),
        (CSV, "case,note,t\na,b,1\nlog\nc,d,x", "c,d,x"), (CSV, "case,note,t\na,b,1\nlog\nc,2", "has 2 cells"),
        (REGEX, "- ray: 3", "no line starts"), (ROWS, ROW_TEXT + "R7,8,0,1,1\n", "23 rows"),
        (ROWS, ROW_TEXT + "GPU,again\n", "starts 2"), (ROWS, ROW_TEXT[4:], "starts 0"), (ROWS, "R7,1,1\n", "2 cells"),
        ({"kind": "json"}, '{"a": 1,\n"b": {"c": 2}\n', "cut off"), ({"kind": "json"}, '{"a": 1, "a": 2}', "twice"),
        ({"kind": "json", "metrics": ["b"]}, '{"a": 1}', "no number at b"),
        ({"kind": "json"}, '{"process": {"wall_ns": 1}}', "framelab measures"),
        (GOOGLE, benchmarks(row("a", 0, error_occurred=True, error_message="no disk")), "a failed: no disk"),
        (GOOGLE, "a  12 ns", "--benchmark_format=json"),
    ]
    write_manifest(lab, *(printing(text, parser) for parser, text, _ in cases))
    for scenario, (_, _, words) in zip(run_suite(lab, code=3)["scenarios"], cases, strict=True):
        assert scenario["status"] == "failed" and "output_unparsable" in codes(scenario) and words in scenario["reason"]
        assert list(scenario["metrics"]) == ["process/wall_ns"]


def test_standard_error_neither_tears_a_result_nor_is_lost(lab):
    write_manifest(lab, shell("printf 'n=1 mode=a t_ns=1'; sleep 0.1; echo n=2 mode=a t_ns=5 >&2; sleep 0.1; echo 2",
                              parser=KEY_VALUE),
                   shell("echo '{\"a\":'; sleep 0.1; echo '{warning' >&2; sleep 0.1; echo '1}'",
                         parser={"kind": "json"}))
    assert [medians(one) for one in run_suite(lab)["scenarios"]] == [{"n=1/mode=a/t_ns": 12, "n=2/mode=a/t_ns": 5},
                                                                     {"a": 1}]


def test_every_run_must_report_the_same_things(lab):
    count = "echo >> $0.n; n=$(wc -l < $0.n); "
    (lab.folder / "rows").write_text(ROW_TEXT.split("\n", 1)[1])
    write_manifest(lab, *({"command": ["sh", "-c", count + line, f"c{index}"], "parser": parser, "repetitions": 3}
                          for index, (line, parser) in enumerate((
                              ("echo n=$n mode=a t_ns=1", KEY_VALUE), ("echo a: 1; [ $n = 3 ] || echo b: 1", REGEX),
                              ("echo GPU,$n; cat rows", ROWS)))))
    extra, lacking, observed = run_suite(lab, code=3)["scenarios"]
    assert "samples_changed" in codes(extra) and "has n=2/mode=a/t_ns" in extra["reason"]
    assert "In run 3" in lacking["reason"] and "lacks b/t_ns" in lacking["reason"]
    assert "observed_changed" in codes(observed)


def test_a_trace_is_asked_for_checked_and_read(lab):
    events = [{"name": name, "ph": "X", "pid": 1, "tid": 1, "ts": index * 100, "dur": length}
              for index in range(20) for name, length in (("Frame", 50), ("Tick", index + 1))]
    (lab.folder / "good").write_text(json.dumps(events))
    (lab.folder / "cut").write_text(json.dumps(events)[:-30])
    (lab.folder / "empty").write_text('{"traceEvents": []}')
    (lab.folder / "junk").write_text("hello")
    (lab.folder / "copy").write_text('[ "$2" = --trace-output ] || exit 9; [ "$1" = none ] || cp "$1" "$3"')
    write_manifest(lab, *({"command": f"sh copy {name}", "trace": True, "parser": {"kind": "perfetto-scopes"}}
                          for name in ("good", "cut", "empty", "junk", "none")), shell("sh copy good", trace=True))
    good, *bad, unparsed = run_suite(lab, code=3)["scenarios"]
    assert [medians(good)[name] for name in ("scope=Tick/p95_ns", "scope=Tick/count", "frames/interval_p95_ns",
                                             "frames/count")] == [19000, 20, 50000, 20]
    assert (lab.folder / "out" / good["traces"][0]).read_text() == json.dumps(events)
    assert all("trace_invalid" in codes(one) for one in bad) and "cut off" in bad[0]["reason"]
    assert unparsed["status"] == "passed" and medians(unparsed) == {}
