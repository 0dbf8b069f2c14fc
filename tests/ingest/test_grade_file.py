import json

import orjson
import pytest

from truecount_ingest.files import table
from truecount_ingest.files.grade_file import grades_of_rows, read_grades
from truecount_queries.errors import Invalid, TooLarge, UnsupportedType

JSON_LINES = "application/x-ndjson; charset=utf-8"
HEADER = "key,source,evaluation,label,value"
CLEAN = f"{HEADER}\n1041,ai_judge,tone,true,0.5\n1042,reality,solved,no,\n"
MARCH_20 = 1_773_999_000 * 10**9  # 2026-03-20T09:30:00Z
DEFAULTS = {"source": "reality", "evaluation": "solved"}


def read(text, kind="text/csv", **options):
    return read_grades(text.encode(), kind, **options)


def test_the_docs_examples_say_the_same(doc_example):
    file = read(doc_example("guides/outcome-files.md", "csv"))
    assert (len(file), file.logs(1)[0]["timestamp"]) == (2, MARCH_20)
    assert read(doc_example("guides/outcome-files.md", "jsonl"), JSON_LINES).digest == file.digest


def test_every_field_becomes_its_attribute():
    row = {
        "gen_ai.response.id": "r1",
        "key": 12345678901234567890123,
        "trace_id": "0x" + "AB" * 16,
        "span_id": "CD" * 8,
        "source": "Human",
        "evaluation": "Tone",
        "label": "Relevant",
        "value": 1.125,
        "scope": "Episode",
        "explanation": "fine",
        "reason": "polite",
        "grader": "panel",
        "grader_revision": 3,
        "grader_cost_usd": "$0.25",
        "time": None,
        "owner": {"id": 1},
    }
    file = read(json.dumps(row), JSON_LINES)
    assert file.ignored_columns == ("owner",)
    assert file.logs(77) == [
        {
            "timestamp": 77,
            "observed_timestamp": 77,
            "trace_id": "ab" * 16,
            "span_id": "cd" * 8,
            "body": "",
            "attributes_string": {
                "event.name": "gen_ai.evaluation.result",
                "gen_ai.response.id": "r1",
                "truecount.key": "12345678901234567890123",
                "augmentloop.grade.source": "human",
                "gen_ai.evaluation.name": "Tone",
                "gen_ai.evaluation.score.label": "relevant",
                "truecount.grade.scope": "episode",
                "gen_ai.evaluation.explanation": "fine",
                "augmentloop.grade.reason": "polite",
                "truecount.grader.id": "panel",
                "truecount.revision.grader": "3",
            },
            "attributes_number": {"gen_ai.evaluation.score.value": 1.125, "truecount.grader.cost.usd": 0.25},
            "attributes_bool": {},
            "resources_string": {},
            "scope_name": "truecount.import",
        }
    ]


def test_a_crms_export_is_read_with_options():
    file = read(
        "Closed tickets\n\nTicket ID;Source;Solved;Closed;Notes\n"
        f"T-1;Email;Yes;20.03.2026 10:30;{'long ' * 40_000}\n",
        columns={"key": "ticket id", "label": "Solved", "time": "Closed", "source": ""},
        defaults=DEFAULTS,
        tz="Europe/Berlin",
    )
    assert file.grades == ({"key": "T-1", "label": "yes", "time": MARCH_20, **DEFAULTS},)
    assert file.ignored_columns == ("Source", "Notes")


def test_a_default_never_overrides_a_row():
    file = read(
        "key,source,label,scope\n1,ai_judge,yes,decision\n2,,yes", defaults=DEFAULTS | {"scope": "episode"}
    )
    assert [(row["source"], row.get("scope")) for row in file.grades] == [
        ("ai_judge", None),
        ("reality", "episode"),
    ]


def test_a_dated_row_is_the_same_record_in_every_upload():
    file = read("key,label,time\n1,yes,03/04/2026\n2,yes,", defaults=DEFAULTS, date_order="dmy")
    assert [a == b for a, b in zip(file.logs(1), file.logs(2), strict=True)] == [True, False]
    assert file.digest == read("key,label,time\n1,yes,2026-04-03\n2,yes,", defaults=DEFAULTS).digest


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n1042,reality,solved,no,n/a\n1041,ai_judge,tone,true,50%\n",
        "\ufeffKey;Source;Evaluation;Label;Value\r\n1041;AI Judge;tone;TRUE;0,50\r\n"
        ";;;;\r\n1042;REALITY;solved;No",
        f',{HEADER},agent\n0,1041.0,ai_judge,tone,true,.5,x\n1,="1042",reality,solved,no,,y\n',
    ],
)
def test_the_digest_ignores_how_a_file_was_saved(text):
    assert read(text).digest == read(CLEAN).digest


def test_the_digest_sees_a_correction():
    assert read(CLEAN.replace(",no,", ",yes,")).digest != read(CLEAN).digest


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN + "1.23E+15,math,e,yes", {}, "row 4, column 'key': .*spreadsheet"),
        (CLEAN + "null,math,e,yes", {}, "row 4, column 'key': the row names no decision"),
        (CLEAN + "1,guess,e,yes", {}, "row 4, column 'source': 'guess' is not a source"),
        (CLEAN + "1,math,,yes", {}, "row 4, column 'evaluation'"),
        (CLEAN + "1,math,e", {}, "row 4, column 'label': the row has no label or value"),
        (CLEAN + "1,math,e,,NaN", {}, "row 4, column 'value': 'NaN' is not a number"),
        ("key,label,Time\n1,no,01/02/2026", {"defaults": DEFAULTS}, "row 2, column 'Time'.*--date-order"),
        ("trace_id,span_id,label\nabc,def,no", {"defaults": DEFAULTS}, "column 'trace_id'.*32 hex digits"),
        ("ticket,label\n1,yes", {"defaults": DEFAULTS}, "'ticket'.*--column key=NAME"),
        ("key,label\n1,yes", {}, "no column for source.*--source"),
        ("key,solved\n1,yes", {"defaults": DEFAULTS}, "--column label=NAME"),
        (CLEAN, {"columns": {"time": "Closed"}}, "no column for time named 'Closed'"),
        (CLEAN, {"columns": {"lable": "x"}}, "write 'label'"),
        (CLEAN, {"columns": {"label": "x", "value": "X"}}, "both label and value"),
        (CLEAN, {"defaults": {"scope": "week"}}, "default scope 'week'"),
        (CLEAN, {"tz": "Mars/Base"}, "not a time zone"),
        ('\n{"key": 1,}', {"kind": JSON_LINES}, "row 2: this is not JSON"),
        ('[{"key": 1}]', {"kind": JSON_LINES}, "one object on each line"),
        ('{"key": [1]}', {"kind": JSON_LINES}, "row 1, column 'key'"),
        ('{"label": "yes", "label": "no"}', {"kind": JSON_LINES}, "both give the label"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_cause(text, options, message):
    with pytest.raises(Invalid, match=message):
        read(text, **options)


def test_half_a_character_in_json_can_be_stored():
    file = read('{"key": 1, "value": true, "explanation": "cut\\ud83d"}', JSON_LINES, defaults=DEFAULTS)
    assert b'"cut?"' in orjson.dumps(file.logs(1))


def test_another_type_is_refused():
    with pytest.raises(UnsupportedType, match="text/csv"):
        read(CLEAN, "application/x-www-form-urlencoded")


@pytest.mark.parametrize(("limit", "size"), [("MAX_ROWS", 2), ("MAX_BYTES", len(CLEAN))])
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, size):
    monkeypatch.setattr(table, limit, size)
    assert len(read(CLEAN)) == 2
    with pytest.raises(TooLarge, match="split it"):
        read(CLEAN + "1,math,e,yes")


def test_a_real_judges_file(shared_data):
    file = read((shared_data / "gradebook-run" / "judge-verdicts.csv").read_text())
    assert len(file) == 420
    assert sum(grade["label"] == "correct" for grade in file.grades) == 244 + 114
    assert sum(grade["grader_cost_usd"] for grade in file.grades) == pytest.approx(0.130141, abs=1e-6)


def test_an_evaluation_named_total_is_no_sum():
    text = b"evaluation,response_id,source,label\nvendor,r1,math,pass\ntotal,r1,math,fail\nTotal,,,2"
    logs = read_grades(text, "text/csv").logs(1)
    assert [log["attributes_string"]["gen_ai.evaluation.name"] for log in logs] == ["vendor", "total"]


def test_an_outcome_has_a_cost_a_service_and_a_direction():
    header = "key,value,Added cost USD,added_cost_kind,key_service,score_direction"
    [log] = read(f"{header}\n7,0,$4.50,Human,support,Minimize\n", defaults=DEFAULTS).logs(1)
    assert log["attributes_number"]["truecount.cost.usd"] == 4.5
    names = ("cost.kind", "grade.service", "grade.direction")
    assert [log["attributes_string"][f"truecount.{name}"] for name in names] == [
        "human",
        "support",
        "minimize",
    ]
    with pytest.raises(Invalid, match="use one of model, tool, human, other"):
        read(f"{header}\n7,0,4,person,,\n", defaults=DEFAULTS)
    with pytest.raises(Invalid, match="Added cost USD"):
        read(f"{header}\n7,0,-4,,,\n", defaults=DEFAULTS)


def test_an_exports_own_cost_and_service_are_read_only_when_named():
    text = "key,label,cost_usd,service,direction\n7,yes,0.25,Billing,inbound\n"
    assert read(text, defaults=DEFAULTS).ignored_columns == ("cost_usd", "service", "direction")
    [grade] = read(text, defaults=DEFAULTS, columns={"added_cost_usd": "cost_usd"}).grades
    assert grade["added_cost_usd"] == 0.25


def test_a_row_may_name_a_trace_or_a_conversation_alone():
    trace = "ab" * 16
    text = f"key,trace_id,conversation,label\n,{trace},c1,yes\n,,c2,yes\n7,{trace},Hello there,yes"
    assert read(text, defaults=DEFAULTS).grades == (
        {"trace_id": trace, "label": "yes", **DEFAULTS},
        {"conversation": "c2", "label": "yes", **DEFAULTS},
        {"key": "7", "label": "yes", **DEFAULTS},
    )


def test_a_row_may_carry_labels():
    text = "key,label,Account,label.planId,LABEL.REGION,label.customer\n7,yes,Acme,Pro,-,other"
    file = read(text, defaults=DEFAULTS | {"label.team": "red"}, columns={"label.customer": "account"})
    stated = file.logs(1)[0]["attributes_string"]
    assert {name: text for name, text in stated.items() if name.startswith("truecount.label.")} == {
        "truecount.label.customer": "Acme",
        "truecount.label.planId": "Pro",
        "truecount.label.team": "red",
    }


def test_a_querys_rows_become_grades_with_their_service_and_cost():
    header = ["key", "label", "service", "cost_usd", "note"]
    file = grades_of_rows("The query", header, [["7", "yes", "support", "4.5", ""]], DEFAULTS)
    assert file.grades == (
        {"key": "7", "label": "yes", "key_service": "support", "added_cost_usd": 4.5, **DEFAULTS},
    )
    assert file.logs(1)[0]["resources_string"] == {"service.name": "support"}
    with pytest.raises(Invalid, match="The query, row 1, column 'cost_usd'"):
        grades_of_rows("The query", header, [["7", "yes", "", "much", ""]], DEFAULTS)
