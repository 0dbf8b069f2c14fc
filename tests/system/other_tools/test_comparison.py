"""Scores in the columns of Langfuse's tables, and scores that a later export lacks."""

import json
from datetime import timedelta

import pytest

from tests.support.records import send
from tests.system.other_tools.test_imports import (
    FORMATS,
    NOON,
    annotation,
    as_csv,
    as_json,
    as_lines,
    camel,
    figures,
    observations,
)
from tests.system.other_tools.traffic import grades, select, tickets, verdicts
from truecount.client import exports

pytestmark = pytest.mark.slow


def day(number):
    return NOON + timedelta(days=number)


def named(table, number, suffix="json"):
    """As Langfuse's pages name an export."""
    return f"exports_{int(day(number).timestamp() * 1000)}-lf-{table}-export-cm1.{suffix}"


def with_columns(rows, cells):
    """`cells` gives the scores of each row's id. As in Langfuse, every row has every column."""
    empty = {name: None for its in cells.values() for name in its}
    return [row | {"comments": []} | empty | cells.get(row["id"], {}) for row in camel(rows)]


def observations_table(case, cells):
    return with_columns(observations(case), {case.ref(span).span: its for span, its in cells.items()})


def trace(case, name):
    return {"id": case.ref(f"{name}/agent").trace, "timestamp": NOON, "name": "support", "tags": ["vip"]}


def traces_table(case, cells):
    by_id = {trace(case, name)["id"]: its for name, its in cells.items()}
    return with_columns([trace(case, name) for name in cells], by_id)


def score(case, on, value, name="exact", number=0, **more):
    """`on` is a span, or a trace alone."""
    span = case.ref(on if "/" in on else f"{on}/agent")
    stated = {"id": f"{case.name} {on} {name} {number}", "name": name, "value": value, "source": "API"}
    subject = {"traceId": span.trace, "observationId": span.span if "/" in on else None}
    return (
        stated | subject | {"dataType": "NUMERIC", "timestamp": day(number), "updatedAt": day(number)} | more
    )


def warned(result):
    assert result.code == 0, result.err
    codes = ("absent_scores", "differing_scores", "scores_from_columns", "unread_scores")
    return {its["code"]: its["count"] for its in json.loads(result.out)["warnings"] if its["code"] in codes}


def live(service, name):
    case = tickets(name, "a", "b")
    send(service, case.records)
    return case


@pytest.mark.parametrize("name", ["pages.csv", "frame.csv"])
def test_a_tables_columns_are_scores_with_no_source_of_their_own(service, imports, name):
    case, prose = tickets(f"columns-{name}", "a", "b"), "Wilhelmina was not helped at all"
    cells = {
        "a/agent": {"exact": [1], "kind": ["True"], "toolCallNames": ["find"], "vector": [0.5] * 101},
        "b/agent": {"exact": [1, 0], "kind": ["escalated"], "note": [prose]},
    }
    for _ in range(2):
        result = imports("langfuse", {name: FORMATS[name](observations_table(case, cells))})
    assert (figures(result)["matched"], warned(result)) == (6, {"scores_from_columns": 6})
    assert verdicts(service, case.name) == (2, 1, 4)
    assert [its for its in grades(service, case.name) if its[0] != "exact"] == [
        ["kind", "unknown", "correct"],
        ["kind", "unknown", "incorrect"],
        ["note", "unknown", "unscored"],
    ]
    assert "Wilhelmina" not in str(select(service, "SELECT * FROM grades_v1", "r3ad"))


@pytest.mark.parametrize("order", ["tos", "sot"])
def test_a_score_in_three_tables_counts_once_in_any_order(service, imports, order):
    case = live(service, f"tables-{order}")
    rows = [score(case, "a/plan", 1), score(case, "a/reply", 0), score(case, "b", 1, source="ANNOTATION")]
    cells = {"a/plan": {"exact": [1]}, "a/reply": {"exact": [0]}}
    tables = {
        # Langfuse averages the scores of a trace's observations.
        "t": ("traces.json", traces_table(case, {"a": {"exact": [0.5]}, "b": {"exact": [1]}})),
        "o": ("observations.json", observations_table(case, cells)),
        "s": ("scores.json", rows),
    }
    for name, table in map(tables.get, order):
        result = imports("langfuse", {name: as_json(table)})
        assert ("differing_scores" in warned(result), result.data["withdrawn"]) == (False, 0)
    imports("langfuse", {name: as_json(table) for name, table in tables.values()})
    assert grades(service, case.name) == [
        ["exact", "human", "correct"],
        ["exact", "math", "correct"],
        ["exact", "math", "incorrect"],
    ]
    assert verdicts(service, case.name) == (2, 1, 2)


def test_a_cell_keeps_what_a_filtered_export_of_scores_lacks(service, imports):
    case = live(service, "filtered")
    table = {"traces.json": as_json(traces_table(case, {"a": {"exact": [1, 0]}, "b": {"exact": [0]}}))}
    people = {"scores.json": as_json([score(case, its, 1, source="ANNOTATION") for its in "ab"])}
    imports("langfuse", table)
    assert warned(imports("langfuse", people))["differing_scores"] == 2
    for files in (people, table):
        imports("langfuse", files)
        assert (verdicts(service, case.name), verdicts(service, case.name, "human")) == ((1, 0, 2), (2, 2, 4))


def test_a_traces_own_failure_outlives_the_cells_of_its_observations(service, imports):
    case = live(service, "own-failure")
    steps = observations_table(case, {"a/plan": {"exact": [1]}, "a/reply": {"exact": [1]}})
    whole = traces_table(case, {"a": {"exact": [1, 0]}})
    imports("langfuse", {"traces.json": as_json(whole), "observations.json": as_json(steps)})
    assert [its[2] for its in grades(service, case.name)] == ["correct", "correct", "incorrect"]


def test_numbers_are_not_read_from_a_table_that_may_have_left_out_its_zeros(service, imports):
    case = live(service, "zeros")
    rows = [
        trace(case, "a") | {"exact": [1], "resolved": ["True"]},
        trace(case, "b") | {"resolved": ["False"]},
    ]
    result = imports("langfuse", {"old.json": as_json(rows)})
    assert warned(result) == {"unread_scores": None, "scores_from_columns": 2}
    assert (verdicts(service, case.name)[0], verdicts(service, case.name, "reality")) == (0, (2, 1, 4))


@pytest.mark.parametrize("first", ["traces", "scores"])
def test_a_later_table_takes_back_what_it_lacks_and_no_other_does(service, imports, first):
    case = live(service, f"later-table-{first}")
    both = traces_table(case, {"a": {"exact": [1]}, "b": {"exact": [0]}})
    one = traces_table(case, {"a": {"exact": [1]}, "b": {}})
    old = {named("traces", 2): as_json(both)}
    if first == "scores":
        old = {named("scores", 2): as_json([score(case, "a", 1), score(case, "b", 0, updatedAt=None)])}
    imports("langfuse", old)
    no_column = traces_table(case, {"a": {}, "b": {}})
    for name, rows, absent in [
        (named("traces", 1), one, 1),
        ("renamed.json", one, 1),
        (named("traces", 3), one[:1], None),
        (named("traces", 3), no_column, 2),
    ]:
        result = imports("langfuse", {name: as_json(rows)}, "--dry-run")
        assert (result.data["withdrawn"], warned(result).get("absent_scores")) == (0, absent)
    fresh = {named("traces", 3, "csv"): as_csv(one)}
    assert imports("langfuse", fresh, "--dry-run").data["withdrawn"] == 1
    assert verdicts(service, case.name) == (2, 1, 4)

    result = imports("langfuse", fresh)
    assert (result.data["withdrawn"], "absent_scores" in warned(result)) == (1, False)
    imports("langfuse", old)
    imports("langfuse", {named("traces", 2): as_json(both)})
    assert verdicts(service, case.name) == (1, 1, 2)

    imports("langfuse", {named("traces", 4): as_json(both)})
    assert (verdicts(service, case.name), len(grades(service, case.name))) == ((2, 1, 4), 2)


@pytest.mark.parametrize(
    ("why", "name", "of_a", "made", "exported"),
    [
        ("lost-column", "eval:tone", None, day(0), 1),
        ("queued", "exact", [1], day(2) - timedelta(seconds=5), 1),
        ("seen-later", "exact", [1], day(0), 3),
    ],
)
def test_an_empty_cell_that_proves_nothing(imports, why, name, of_a, made, exported):
    case = tickets(f"no-proof-{why}", "a", "b")
    row = score(case, "b", 0, name, timestamp=made, updatedAt=made)
    imports("langfuse", {named("scores", exported): as_json([row])})
    table = traces_table(case, {"a": {name: of_a}, "b": {}})
    result = imports("langfuse", {named("traces", 2): as_json(table)}, "--dry-run")
    assert (result.data["withdrawn"], warned(result).get("absent_scores")) == (0, 1)


def test_a_score_that_was_taken_back_can_be_restored(service, imports):
    case = live(service, "restored")
    rows = as_json([score(case, "b", 0)])

    def take_back(number):
        table = traces_table(case, {"a": {"exact": [1]}, "b": {}})
        assert imports("langfuse", {named("traces", number): as_json(table)}).data["withdrawn"] == 1

    imports("langfuse", {"scores.json": rows})
    take_back(1)
    assert imports("langfuse", {named("scores", 2): rows}).data["scores"] == 1
    take_back(3)
    imports("langfuse", {"scores.json": rows}, "--withdraw")
    imports("langfuse", {"scores.json": rows})
    assert verdicts(service, case.name) == (2, 1, 4)


@pytest.mark.parametrize("step", [1, -1])
def test_a_cell_outlives_scores_of_its_name_that_it_cannot_hold(service, imports, step):
    case = live(service, f"outlives{step}")
    rows = [
        score(case, "a", 1, number=2, source="ANNOTATION"),
        score(case, "b", 0, number=2, source="ANNOTATION"),
        score(case, "a", "It went well", dataType="TEXT"),
    ]
    table = traces_table(case, {"a": {"exact": [0]}, "b": {"exact": [0]}})
    for files in [{named("traces", 1): as_json(table)}, {"scores.json": as_json(rows)}][::step]:
        assert "differing_scores" not in warned(imports("langfuse", files))
    assert (verdicts(service, case.name), verdicts(service, case.name, "human")) == ((2, 0, 4), (2, 1, 4))


@pytest.mark.parametrize("name", ["blob.json", "pages.csv"])
def test_columns_are_told_apart_by_more_than_their_names(imports, name):
    case = tickets(f"column-names-{name}", "a", "b")
    scores = {"value": [1], "comment": ["fine"], "Comments": ["fine"]}
    flattened = {"metadata.topics": ["refund"], "input.names": ["Wilhelmina"], "modelParameters.stop": ["."]}
    table = traces_table(case, {"a": scores | flattened | {"edited": [1]}, "b": {"edited": "0"}})
    result = imports("langfuse", {name: FORMATS[name](table)}, "--dry-run")
    assert [its["evaluation"] for its in result.data["evaluations"]] == sorted(scores)
    assert warned(result) == {"scores_from_columns": 3, "unread_scores": None}


def test_a_tables_trace_tags_are_tags(service, imports):
    case = tickets("trace-tags", "a")
    rows = observations_table(case, {"a/agent": {"exact": [1]}})
    for row in rows:
        row["traceTags"] = row.pop("tags")
    assert imports("langfuse", {"observations.json": as_json(rows)}).data["scores"] == 1
    assert verdicts(service, case.name, **{"label.tags": '["vip"]'}) == (1, 1, 2)


def test_a_whole_trace_takes_back_only_what_it_outlived(service, imports):
    case = live(service, "whole")
    wrong, right = score(case, "a/reply", 0, number=1), score(case, "a", 1, "resolved", number=2)
    sent = score(case, "a", 1, "sent")
    service.http.post("/api/public/scores", content=as_json(sent)).raise_for_status()

    def listing(*scores, updated=0):
        whole = trace(case, "a") | {"updatedAt": day(updated), "scores": scores}
        return imports("langfuse", {"trace.json": as_json(whole)})

    listing(wrong, right)
    assert warned(listing(wrong)) == {"absent_scores": 1}
    assert warned(listing(right["id"], updated=3)) == {"absent_scores": 1}
    assert warned(listing(updated=3)) == {"absent_scores": 2}
    assert len(grades(service, case.name)) == 3

    assert listing(right).data["withdrawn"] == 1
    listing(wrong, right)
    assert [its[0] for its in grades(service, case.name)] == ["resolved", "sent"]


@pytest.mark.parametrize("tool", ["langfuse", "phoenix"])
def test_what_an_export_of_scores_lacks_is_reported_and_kept(service, imports, monkeypatch, tool):
    case, name = live(service, f"absent-{tool}"), f"absent {tool}"

    def row(on, number):
        span = case.ref(on).span
        return {
            "langfuse": score(case, on, 1, name, number),
            "phoenix": annotation(name, "CODE", score=1, span_id=span, updated_at=day(number)),
        }[tool]

    rows = [row(on, number) for number, on in enumerate(["a/plan", "a/reply", "b/plan", "b/reply"])]
    # An API gives its newest page first.
    for some, absent in [(rows[2:], {}), (rows[:2], {}), (rows, {}), (rows[::2], {"absent_scores": 2})]:
        assert warned(imports(tool, {"some.jsonl": as_lines(some)})) == absent
    assert len(grades(service, case.name)) == 4

    monkeypatch.setattr(exports, "REQUEST_FILES", 1)
    parts = {"even.jsonl": as_lines(rows[::2]), "odd.jsonl": as_lines(rows[1::2])}
    assert warned(imports(tool, parts)) == {"absent_scores": None}
