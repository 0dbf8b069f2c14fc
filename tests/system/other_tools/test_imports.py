"""`truecount import` of Langfuse's, Phoenix's and LangSmith's exports."""

import csv
import gzip
import io
import json
import re
import shlex
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pandas
import pyarrow
import pyarrow.parquet
import pytest

from tests.support.paths import ROOT
from tests.support.records import Case, send
from tests.support.service import shared
from tests.system.other_tools.traffic import CALL_USD, USAGE, grades, select, tickets, verdicts
from truecount.client import exports
from truecount_ingest.other_tools.exports import Export, File
from truecount_ingest.other_tools.langfuse import observations as langfuse_observations
from truecount_ingest.other_tools.langfuse import scores as langfuse_scores
from truecount_ingest.other_tools.scores import latest
from truecount_ingest.otlp import from_protobuf
from truecount_queries.errors import Invalid

pytestmark = pytest.mark.slow

NOON = datetime(2026, 3, 2, 12, 30, tzinfo=UTC)


def moment(nanoseconds):
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=(nanoseconds + 500) // 1000)


def observations(case):
    """As Langfuse writes them to blob storage."""
    return [
        {
            "id": span.ref.span,
            "trace_id": span.ref.trace,
            "parent_observation_id": span.parent.span if span.parent else "",
            "type": "GENERATION" if span.parent else "AGENT",
            "name": span.name,
            "start_time": moment(span.start),
            "end_time": moment(span.end),
            "session_id": f"{case.name}-session",
            "user_id": "u-1",
            "tags": ["vip"],
            "input": 'Say "hello",\nthen stop.',
            "metadata": {"resourceAttributes.service.name": case.name, "customer": "acme"},
            "provided_model_name": "wren" if span.parent else "",
            "usage_details": USAGE if span.parent else {"input": 0, "output": 0, "total": 0},
            "cost_details": {},
            "total_cost": 0.0,
        }
        for span in case.records
    ]


def scores(case):
    a, b = case.ref("a/agent"), case.ref("b/reply")
    session = f"{case.name}-session"
    rows = [
        ("exact", 1.0, None, "BOOLEAN", "API", a.trace, None, None, None),
        ("exact", 1.0, "fail", "CATEGORICAL", "EVAL", b.trace, b.span, session, None),
        ("tone", 0.0, "pass", "CATEGORICAL", "ANNOTATION", None, None, session, None),
        ("note", 0.0, "fine", "TEXT", "EVAL", a.trace, None, None, None),
        ("average", 0.5, None, "NUMERIC", "API", None, None, None, "run-1"),
    ]
    columns = "name value string_value data_type source trace_id observation_id session_id dataset_run_id"
    return [
        {"id": f"{case.name}-{n}", "timestamp": NOON, **dict(zip(columns.split(), row, strict=True))}
        for n, row in enumerate(rows)
    ]


def as_json(value, **options):
    return json.dumps(value, default=lambda time: time.strftime("%Y-%m-%d %H:%M:%S.%f"), **options)


def as_lines(rows):
    return "".join(as_json(row) + "\n" for row in rows)


def as_csv(rows, cell=lambda value: as_json(value) if isinstance(value, dict | list) else value):
    text = io.StringIO()
    csv.writer(text).writerows([list(rows[0]), *(map(cell, row.values()) for row in rows)])
    return text.getvalue()


def as_parquet(rows):
    maps = {
        "metadata": pyarrow.binary(),
        "usage_details": pyarrow.uint64(),
        "cost_details": pyarrow.float64(),
    }
    types = {name: pyarrow.map_(pyarrow.string(), kind) for name, kind in maps.items()}
    columns = {name: pyarrow.array([row[name] for row in rows], types.get(name)) for name in rows[0]}
    pyarrow.parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    return file.getvalue()


def camel(rows):
    return [
        {re.sub("_(.)", lambda its: its[1].upper(), name): its for name, its in row.items()} for row in rows
    ]


def as_reply(rows):
    """The API has `model`, true booleans, categories as values, and subjects."""
    rows = camel(rows)
    for row in rows:
        if "startTime" in row:
            row["model"] = row.pop("providedModelName")
            continue
        named = {kind: row.pop(f"{kind}Id") for kind in ("observation", "trace", "session", "datasetRun")}
        kind = next(kind for kind, its in named.items() if its)
        row["subject"] = {"kind": kind.replace("datasetRun", "experiment"), "id": named[kind]}
        row["subject"] |= {"traceId": named["trace"]} if kind == "observation" else {}
        row["value"] = row.pop("stringValue") or (True if row["dataType"] == "BOOLEAN" else row["value"])
    pages = [rows[:2], [], rows[2:]]
    return "".join(as_json({"data": page, "meta": {"cursor": "c"}}, indent=1) for page in pages)


FORMATS = {
    "reply.json": as_reply,
    "blob.parquet": as_parquet,
    "pages.csv": lambda rows: as_csv(camel(rows), lambda value: as_json("" if value is None else value)),
    "blob.json": as_json,
    "blob.jsonl.gz": lambda rows: gzip.compress(as_lines(rows).encode()),
    "blob.csv": lambda rows: "\ufeff" + as_csv(rows),
    "frame.csv": lambda rows: pandas.DataFrame(rows).to_csv(sep=";", decimal=","),
}


def figures(result):
    return {name: its for name, its in result.data.items() if isinstance(its, int) and its}


def assert_imported(service, case):
    assert verdicts(service, case.name, **{"label.user": "u-1", "label.customer": "acme"}) == (2, 1, 3)
    assert verdicts(service, case.name, "human") == (1, 1, 4)
    spend = service.data("spend", service=case.name)
    assert (spend["calls"], spend["input_tokens"], spend["spend_usd"]) == (
        4,
        4000,
        pytest.approx(4 * CALL_USD),
    )


def rows_of(path):
    """What the service would store of a file, however many parts it goes in."""
    files = (File(**part) for batch in exports.batches([path], lambda *_: None) for part in batch["files"])
    fields = (*langfuse_scores.FIELDS, *langfuse_observations.FIELDS)
    return [
        langfuse_observations.observation(entry, "", 0)
        if entry.has("start_time")
        else langfuse_scores.exported(entry, 2 * 10**18)
        for file in files
        for entry in Export.of_file(file, fields)
    ]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("characters", [exports.REQUEST_CHARACTERS, 500])
def test_every_format_reads_alike_whole_or_in_parts(tmp_path, monkeypatch, name, characters):
    def saved(name, rows):
        content = FORMATS[name](rows)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    case = tickets("formats", "a", "b")
    tables = [observations(case), scores(case)]
    expected = [rows_of(saved("blob.json", rows)) for rows in tables]
    monkeypatch.setattr(exports, "REQUEST_CHARACTERS", characters)
    assert [rows_of(saved(name, rows)) for rows in tables] == expected

    tables[0][5]["trace_id"] = ""
    with pytest.raises(Invalid, match=f"{name}, row {7 if name.endswith('csv') else 6}: it has no trace_id"):
        rows_of(saved(name, tables[0]))


def test_langfuse(service, imports):
    name = "reply.json"
    case, write = tickets("langfuse", "a", "b"), FORMATS[name]
    files = {f"scores/{name}": write(scores(case)), f"observations_v2/{name}": write(observations(case))}
    files |= {"scores/empty.jsonl": "", "scores/empty.json": "[]"}
    expected = {"observations": 6, "scores": 4, "matched": 4, "skipped": 1}
    assert figures(imports("langfuse", files, "--dry-run")) == expected | {"dry_run": True}
    assert service.data("spend", service=case.name)["calls"] == 0
    for _ in range(2):
        result = imports("langfuse", files)
        assert figures(result) == expected
    assert [list(row.values()) for row in result.data["evaluations"]] == [
        ["exact", "math", 2, 2],
        ["note", "unknown", 1, 1],
        ["tone", "human", 1, 1],
    ]
    assert_imported(service, case)
    assert len(grades(service, case.name)) == 4


def test_the_answers_to_several_requests_add_up(service, imports, monkeypatch):
    monkeypatch.setattr(exports, "REQUEST_FILES", 1)
    case = tickets("parts", "a", "b")
    rows = scores(case)
    files = {"scores-1.csv": as_csv(rows[:1] + rows[4:]), "scores-2.csv": as_csv(rows[1:])}
    files["calls.parquet"] = as_parquet(observations(case))
    assert "matched_early" in imports("langfuse", files, "--dry-run").out
    result = imports("langfuse", files)
    assert figures(result) == {"observations": 6, "scores": 4, "matched": 4, "skipped": 2}
    assert result.data["evaluations"][0] == {
        "evaluation": "exact",
        "source": "math",
        "scores": 2,
        "matched": 2,
    }
    warnings = {its["code"]: its["count"] for its in json.loads(result.out)["warnings"]}
    assert warnings == {"skipped_rows": 2}
    assert_imported(service, case)


@pytest.mark.parametrize("first", ["live", "import"])
def test_what_was_sent_live_stays_and_counts_once(service, imports, first):
    case = tickets(f"both-{first}", "a", "b")
    dear = [row | {"total_cost": 5.0 * (row["type"] == "GENERATION")} for row in observations(case)]
    files = {"all.jsonl": as_lines(dear + scores(case)[:1])}
    if first == "import":
        imports("langfuse", files, "--service", "other")
    send(service, case.records)
    service.http.post("/api/public/scores", content=as_json(camel(scores(case)[:1]))).raise_for_status()
    assert imports("langfuse", files).data["already_traced"] == 6
    assert service.data("spend", service=case.name)["spend_usd"] == pytest.approx(4 * CALL_USD)
    assert grades(service, case.name) == [["exact", "math", "correct"]]


def test_a_later_export_corrects_an_earlier_one(service, imports):
    case = tickets("corrected", "a", "b")
    call, score = observations(case)[1], scores(case)[0]
    for cost, value in [(3, 1), (1, 0), (2, 1)]:
        rows = [call | {"total_cost": cost * CALL_USD}, score | {"value": value}]
        assert imports("langfuse", {"all.json": as_json(rows)}).data["matched"] == 1
        assert verdicts(service, case.name) == (1, value, cost)
    imports("langfuse", {"running.json": as_json(call | {"end_time": None, "usage_details": {}})})
    assert verdicts(service, case.name) == (1, 1, 2)


def test_observations_with_no_time_count_once_and_move_none_that_has_one(service, imports):
    case = tickets("undated", "a", "b")
    rows = observations(case)
    bare = [{name: its for name, its in row.items() if not name.endswith("_time")} for row in rows]
    imports("langfuse", {"dated.json": as_json(rows[:3])})
    for warned in ([3], []):
        answer = json.loads(imports("langfuse", {"bare.json": as_json(bare)}).out)
        assert [its["count"] for its in answer["warnings"] if its["code"] == "undated_observations"] == warned
    sql = f"SELECT count() FROM calls_v1 WHERE service = '{case.name}' GROUP BY toDate(started_at)"
    assert select(service, sql) == [[2], [2]]


def exported_scores(*rows):
    stated = [{"trace_id": "a" * 32, "name": "n"} | row for row in rows]
    entries = Export.of_objects("a.json", stated, langfuse_scores.FIELDS)
    return latest(langfuse_scores.exported(entry, 10**18) for entry in entries)


def test_scores_with_no_id_are_told_apart_by_who_made_them():
    makers = [{"source": "API"}, {"source": "EVAL"}, {"source": "EVAL", "evaluator_id": "e"}]
    makers += [{"source": "ANNOTATION", "author_user_id": name} for name in ("u", "v")]
    assert len(exported_scores(*({"value": 1} | its for its in makers * 2))) == len(makers)


def test_people_who_are_exported_by_name_alone_are_told_apart_and_not_named():
    rows = [{"value": 1, "source": "ANNOTATION", "authorUserName": name} for name in ("Jo", "Lu")]
    assert len({its.grader for its in exported_scores(*rows)} - {"", "Jo", "Lu"}) == 2


def test_a_categorys_index_is_no_verdict_and_free_text_no_label():
    with pytest.raises(Invalid, match="export string_value too"):
        exported_scores({"data_type": "CATEGORICAL", "value": 1})
    [text] = exported_scores({"value": 0, "string_value": "Jane Doe said that she is ill"})
    assert (text.value, text.label, text.comment) == (None, "", "Jane Doe said that she is ill")


def test_nan_is_no_score():
    [entry] = Export.of_file(File("a.csv", "label,score\npass,NaN"), ("label", "score"))
    assert entry.number("score") is None


def test_older_exports_and_langfuses_own_judges(service, imports):
    trace = {"id": "order 17", "timestamp": NOON, "sessionId": "older-session", "userId": "u-2"}
    call = {"traceId": "order 17", "type": "GENERATION", "startTime": NOON, "model": "wren"}
    call["usage"] = {"input": 460, "output": 50, "unit": "TOKENS"}
    judge = call | {"id": "judge", "traceId": "judging", "environment": "langfuse-llm-as-a-judge"}
    score = {"id": "older", "name": "tone", "value": 1, "sessionId": "older-session", "source": "ANNOTATION"}
    prefilled = score | {"id": "prefilled", "value": 0, "configId": "c", "authorUserId": None}
    whole = trace | {"observations": [call | {"id": str(UUID(int=1))}], "scores": [score, prefilled]}
    assert imports("langfuse", {"trace.json": as_json([whole, judge])}, "--service", "older").code == 0
    assert verdicts(service, "older", "human", **{"label.user": "u-2"}) == (1, 1, 1)
    assert service.data("spend", service="older")["grader_usd"] == pytest.approx(CALL_USD)


def annotation(name, kind, source="API", label=None, score=None, **more):
    result = {"label": label, "score": score, "explanation": None}
    return {
        "name": name,
        "annotator_kind": kind,
        "source": source,
        "result": result,
        "updated_at": NOON,
    } | more


def as_frame(rows):
    frame = pandas.json_normalize(rows, max_level=1).rename(columns={"name": "annotation_name"})
    return frame.set_index("span_id")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("reply.json", lambda rows: as_json({"data": rows, "next_cursor": None})),
        ("frame.csv", lambda rows: as_frame(rows).to_csv()),
    ],
)
def test_phoenix(service, imports, name, write):
    case = tickets(f"phoenix-{name}", "a", "late")
    span, late = case.ref("a/agent").span, case.ref("late/agent").span
    rows = [
        annotation("by_default", "HUMAN", label="correct", span_id=span),
        annotation("by_hand", "HUMAN", "APP", label="incorrect", span_id=span, user_id="VXNlcjox"),
        annotation("by_model", "LLM", score=0, span_id=span, metadata={"direction": "minimize"}),
        annotation("by_code", "CODE", score=1, span_id=late),
        annotation("of_trace", "LLM", label="correct", trace_id=case.ref("a/agent").trace),
        annotation("of_document", "LLM", label="irrelevant", span_id=span, document_position=0),
    ]
    send(service, case.records[:3])
    result = imports("phoenix", {name: write(rows)})
    assert figures(result) == {"scores": 5, "matched": 4, "unplaced": 1, "skipped": 1}
    assert result.data["unplaced_examples"] == [late]
    assert "'by_code'" in next(
        its["message"] for its in json.loads(result.out)["warnings"] if its["code"] == "direction_assumed"
    )
    waiting = f"SELECT count() FROM grades_v1 WHERE stated_key = '{late}'"
    assert select(service, waiting) == [[1]]

    send(service, case.records[3:])
    assert figures(imports("phoenix", {name: write(rows)})) == {"scores": 5, "matched": 5, "skipped": 1}
    assert select(service, waiting) == [[0]]
    assert grades(service, case.name) == [
        ["by_code", "math", "correct"],
        ["by_default", "unknown", "correct"],
        ["by_hand", "human", "incorrect"],
        ["by_model", "ai_judge", "correct"],
        ["of_trace", "ai_judge", "correct"],
    ]


def test_phoenixs_configs_sessions_and_a_span_id_that_two_traces_have(service, imports):
    case = tickets("phoenix-more", "a", "b")
    case.spans["b/plan"].ref = case.spans["b/plan"].ref._replace(span=case.ref("a/plan").span)
    send(service, case.records)
    rows = [
        annotation("rude", "LLM", score=1, session_id="phoenix-more-session"),
        annotation("rude", "LLM", score=0, span_id=case.ref("a/plan").span),
    ]
    config = {"id": "QzE=", "name": "rude", "type": "CONTINUOUS", "optimization_direction": "MINIMIZE"}
    result = imports("phoenix", {"rows.json": as_json(rows), "configs.json": as_json({"data": [config]})})
    assert figures(result) == {"scores": 2, "matched": 1, "unplaced": 1}
    assert verdicts(service, case.name, "ai_judge") == (1, 0, 4)


def feedback(key, run, kind="api", **more):
    stated = {
        "id": f"{key} {run}",
        "run_id": run and str(run),
        "key": key,
        "score": True,
        "modified_at": NOON,
    }
    return stated | {"feedback_source": {"type": kind}, "session_id": str(UUID(int=9))} | more


def test_langsmith(service, imports):
    case, runs = Case("langsmith"), [UUID(int=(n + 1) * (2**100 + 1)) for n in range(5)]
    call = {"op": "chat", "cost": CALL_USD, "langsmith.span.kind": "llm"}
    case.span("padded/call", **call)
    case.span("stamped/call", **call, **{"langsmith.span.id": str(runs[0])})
    case.span("timed/call", **call).start += 123_456_128
    case.span("thread/call", **call, conversation="thread")
    child = case.span("derived/call", **call)
    child.parent = child.ref._replace(span=runs[2].hex[:16])
    start = moment(case.spans["timed/call"].start)
    rows = [
        feedback(
            "padded", UUID(case.ref("padded/call").span.zfill(32)), "app", score=None, value="escalated"
        ),
        feedback("stamped", runs[0], "model", score=0, extra={"error": True}),
        feedback("timed", runs[1], "auto_eval", start_time=start),
        feedback("child", runs[2], trace_id=str(UUID(child.ref.trace))),
        feedback("root", UUID(child.ref.trace), score=None, value="Wilhelmina was not helped at all"),
        feedback("thread", None, feedback_thread_id="langsmith:thread", score=False),
        feedback("other_child", runs[3], trace_id=str(UUID(child.ref.trace))),
        feedback("coarse", runs[4], start_time=moment(child.start)),
        feedback("experiment", None),
        feedback("preferred", runs[0], "app", score=0, feedback_group_id=str(runs[1])),
    ]
    send(service, case.records)
    result = imports("langsmith", {"feedback.json": as_json(rows), "again.csv": as_csv(rows[2:3])})
    assert figures(result) == {"scores": 8, "matched": 6, "unplaced": 2, "skipped": 2}
    assert grades(service, case.name) == [
        ["child", "unknown", "correct"],
        ["padded", "human", "incorrect"],
        ["root", "unknown", "unscored"],
        ["stamped", "unknown", "error"],
        ["thread", "unknown", "incorrect"],
        ["timed", "unknown", "correct"],
    ]
    assert "Wilhelmina" not in str(select(service, "SELECT * FROM grades_v1", "r3ad"))


def test_langsmiths_real_spans_are_found_by_their_start(service, imports):
    [body] = shared("data/captures/langgraph-langsmith-otel").glob("*.pb")
    service.send_files([body])
    roots = [span for span in from_protobuf.traces(body.read_bytes()).spans if span["name"] == "support"]
    rows = [
        feedback("exact", UUID(int=2**127 + n), score=n > 0, start_time=moment(root["timestamp"]))
        for n, root in enumerate(roots)
    ]
    assert imports("langsmith", {"feedback.jsonl": as_lines(rows)}).data["matched"] == 3
    assert verdicts(service, "langgraph-langsmith-otel") == (3, 2, pytest.approx(0.01643 / CALL_USD))


def test_the_report_says_what_the_config_file_lacks(imports):
    rows = "name,value,traceId\nmood,Grumpy,t\nmood,solved,t2\nstars,4,t\nstars,1,t2\nexact,1,t"
    warnings = json.loads(imports("langfuse", {"scores.csv": rows}, "--dry-run").out)["warnings"]
    assert [(its["code"], its["count"], re.findall("'(.*?)'", its["message"])) for its in warnings][-4:] == [
        ("unmatched_grades", 5, []),
        ("unknown_source", 4, ["mood", "stars"]),
        ("unscored_grades", 1, ["Grumpy"]),
        ("unscored_grades", 2, ["stars"]),
    ]


CALL = '{"id": "a", "traceId": "b", "type": "GENERATION", "startTime": "2026-03-02T12:00:00Z"}'


@pytest.mark.parametrize(
    ("tool", "name", "content", "cause"),
    [
        ("langfuse", "a.json", CALL, "a.json, row 1: its usage was not exported"),
        ("langfuse", "a.json", '{"data": [{"name": "n", "value": 1}]}', "fields=subject"),
        ("langfuse", "a.jsonl", "{}\n{", "line 2: this is not JSON"),
        ("langfuse", "a.jsonl", "# scores\n{}", "line 1: this is not JSON"),
        ("langfuse", "a.json", "[" * 100_000, "nested too deep"),
        ("langfuse", "a.json", '{"message": "Unauthorized"}', "neither an observation"),
        ("langfuse", "a.csv", "name,value,trace_id\nn,1,1.23E+31", "what a spreadsheet has left"),
        ("langfuse", "a.csv", "colour\nred", "check which tool"),
        ("langfuse", "a.csv", b"\xff\xfe", "not UTF-8"),
        ("langfuse", "a.csv.gz", "plain", "Cannot read"),
        ("langfuse", "a.parquet", "plain", "Cannot read"),
        ("phoenix", "a.csv", "annotation_name,result.label\nn,pass", "reset the index"),
        ("phoenix", "a.csv", "span_id,name,label\nabc,n,pass", "not 16 hex digits"),
        ("phoenix", "a.csv", "context.span_id,name\n0123456789abcdef,chat", "no annotation"),
        ("langsmith", "a.json", '{"key": "k", "run_id": "7"}', "not a UUID"),
        ("langsmith", "a.json", CALL, "it has no key"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(imports, tool, name, content, cause):
    result = imports(tool, {name: content})
    assert (result.code, cause in result.err) == (2, True), result.err


def test_the_guides_commands(service, cli, tmp_path, monkeypatch):
    guide, case = (ROOT / "docs/guides/other-tools.md").read_text(), tickets("guide", "a", "b")
    span = case.ref("a/agent").span
    monkeypatch.chdir(tmp_path)
    (tmp_path / "langfuse-export").mkdir()
    for name, text in {
        "langfuse-export/observations.jsonl": as_lines(observations(case)),
        "langfuse-export/scores.csv": as_csv(scores(case)),
        "annotations.csv": as_frame([annotation("fair", "LLM", label="pass", span_id=span)]).to_csv(),
        "feedback.jsonl": as_lines([feedback("kind", UUID(span.zfill(32)))]),
    }.items():
        (tmp_path / name).write_text(text)
    commands = re.findall(r"^truecount (import .*)", guide, re.M)
    results = [cli(*shlex.split(command), "--token", "wr1te") for command in commands]
    assert [(its.code, "Unmatched: 0" in its.out) for its in results] == [(0, True)] * 4
    assert re.search(r"```text\n(.*?)```", guide, re.S)[1] in results[1].out
    assert len(grades(service, case.name)) == 6


def test_a_score_that_langfuse_marks_as_deleted_stays_deleted(service, imports, cli):
    case = tickets("deleted", "a", "b")
    kept, gone = (row | {"updated_at": NOON, "is_deleted": 0} for row in scores(case)[:2])
    kept["comment"], gone["comment"] = "", "Said in a deleted score"
    imports("langfuse", {"old.jsonl": as_lines([*observations(case), kept, gone])})
    assert verdicts(service, case.name) == (2, 1, 3)
    result = imports("langfuse", {"new.csv": as_csv([kept, gone | {"is_deleted": 1}])})
    assert figures(result) == {"scores": 1, "matched": 1, "withdrawn": 1}
    imports("langfuse", {"old.jsonl": as_lines([gone])})
    assert (verdicts(service, case.name), len(grades(service, case.name))) == ((1, 1, 2), 1)
    assert service.warnings("headline", service=case.name) == {"mapped_source": 1}

    comments = f"SELECT count() FROM span_content_v1 WHERE has(mapValues(content), '{gone['comment']}')"
    assert select(service, comments) != [[0]]
    assert cli("forget", "--trace", gone["trace_id"], "--yes", "--token", "adm1n").code == 0
    assert select(service, comments) == [[0]]


@pytest.mark.parametrize("tool", ["langfuse", "phoenix", "langsmith"])
def test_withdrawn_scores_count_for_nothing_until_they_are_imported_again(service, imports, tool):
    case = tickets(f"withdrawn-{tool}", "a", "b")
    send(service, case.records)
    span = case.ref("a/agent").span
    row = {
        "langfuse": scores(case)[0] | {"updated_at": NOON},
        "phoenix": annotation("exact", "CODE", label="pass", span_id=span),
        "langsmith": feedback("exact", UUID(span.zfill(32))),
    }[tool]
    files = {"old.jsonl": as_lines([row])}
    for flags, count in [([], 1), (["--withdraw", "--dry-run"], 1), *[(["--withdraw"], 0), ([], 1)] * 2]:
        assert imports(tool, files, *flags).data["withdrawn"] == bool(flags)
        assert len(grades(service, case.name)) == verdicts(service, case.name)[0] == count
