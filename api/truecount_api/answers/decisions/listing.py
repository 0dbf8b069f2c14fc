"""One decision explained, and the spans of its trace."""

import json
from collections.abc import Iterable
from typing import Any, cast

from truecount_api.answers import parameters, thresholds
from truecount_api.answers.decisions import call_details, grade_words, lookup
from truecount_api.answers.envelope import Answer, Row, answer, coded, run
from truecount_api.answers.shapes import (
    CallDetail,
    CodedWarning,
    CostDetail,
    DecisionDetail,
    DecisionRow,
    GradeDetail,
    SpanDetail,
    Trace,
)
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.errors import NotFound
from truecount_queries.reports import catalogue
from truecount_queries.rules import keys

MAX_SPANS = 2000
_WHY_NOT = {
    "error": "Its grader failed, so it is neither right nor wrong.",
    "unscored": "It has no known label and no threshold, so it is neither right nor wrong.",
    "void": "The configuration voids it.",
}


def explain(
    service: Service, id: str, asked: parameters.Versioned, *, with_content: bool = False
) -> Answer[DecisionDetail]:
    query, bound = catalogue.find("decision", asked.version), {"ids": [id, keys.of_response(id)]}

    def read() -> tuple[DecisionDetail, list[CodedWarning]]:
        rows = run(service, query, bound)
        named = [] if rows else lookup.named(service, id)
        if named:
            bound["ids"] = [named[0]["id"]]  # in the receipt too
            rows = run(service, query, bound)
        if not rows:
            raise NotFound(
                f"No decision has the id, response id, key or conversation {id!r}. A call that nothing grades"
                " is no decision, and a response id that several calls share finds none. A key that no grade"
                f" states is sought in the spans of the last {lookup.KEY_DAYS} days."
            )
        grades = _details(map(json.loads, rows[0]["grade_list"]))
        grade_words.fill_in(service, rows[0]["id"], grades, with_content=with_content)
        for grade in grades:
            grade["why"] = _why(grade)
            grade |= thresholds.of_grade(service.store.count.config, grade)
        prices = service.store.count.rules.prices
        calls = _details(call_details.explained(json.loads(call), prices) for call in rows[0]["call_list"])
        data: DecisionDetail = {
            **decision_row(rows[0]),
            "calls": cast(list[CallDetail], calls),
            "grades": cast(list[GradeDetail], grades),
            "costs": [cast(CostDetail, _with_nulls(json.loads(cost))) for cost in rows[0]["cost_list"]],
        }
        return data, [_several(named)] if len(named) > 1 else []

    return answer(service, query, bound, asked.wait, read)


def trace(service: Service, id: str, asked: parameters.Versioned) -> Answer[Trace]:
    query = catalogue.find("trace", asked.version)
    bound = {"trace_id": id.lower(), "limit": MAX_SPANS + 1}

    def read() -> tuple[Trace, list[CodedWarning]]:
        rows = run(service, query, bound)
        spans: list[SpanDetail] = [
            {
                "span_id": row["span_id"],
                "parent_span_id": row["parent_span_id"] or None,
                "name": row["name"],
                "time": periods.rfc3339(row["time_ns"]),
                "seconds": row["seconds"],
                "failed": bool(row["failed"]),
            }
            for row in rows[:MAX_SPANS]
        ]
        if not spans:
            raise NotFound(f"No span of the trace {id!r} is here. Its raw rows may have expired.")
        cut = [coded("truncated", f"Only the first {MAX_SPANS:,} spans are shown.")]
        return {"rows": spans}, cut if len(rows) > MAX_SPANS else []

    return answer(service, query, bound, asked.wait, read)


def decision_row(row: Row) -> DecisionRow:
    row = row | {
        "time": periods.rfc3339(row["time_ns"]),
        "case": row["case_id"],
        "call_count": row["calls"] + row["failed_calls"],
        "cost_usd": None if row["cost_usd"] is None else float(row["cost_usd"]),
    }
    return cast(DecisionRow, _with_nulls({name: row[name] for name in DecisionRow.__annotations__}))


def _several(named: list[Row]) -> CodedWarning:
    total, others = named[0]["total"], ", ".join(row["id"] for row in named[1:])
    message = f"{total:,} decisions have this key or conversation. This is the largest. Others: {others}."
    return coded("several_decisions", message, total)


def _details(details: Iterable[Row]) -> list[Row]:
    ordered = sorted(details, key=lambda detail: (detail["time"], detail["id"]))
    return [_with_nulls(detail | {"time": periods.rfc3339(detail["time"])}) for detail in ordered]


def _with_nulls(row: dict[str, Any]) -> Row:
    return {name: None if value == "" else value for name, value in row.items()}


def _why(grade: Row) -> str:
    if grade["standing"]:
        return "It is the latest scored grade of its source and evaluation."
    return _WHY_NOT.get(
        grade["outcome"], "Superseded: a later grade stands, or on a tie an incorrect one or a copy."
    )
