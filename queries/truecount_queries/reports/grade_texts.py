"""A grade's explanation and reason as they were sent. Only its raw row has them whole."""

from collections.abc import Sequence
from typing import NamedTuple

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import render


class Place(NamedTuple):
    """Where a grade was stated. A log record may have no ids."""

    carrier: str
    trace_id: str
    span_id: str
    time_ns: int
    evaluation: str


class Sent(NamedTuple):
    """The fields before the explanation tell apart the grades of one place."""

    source: str
    grader: str
    label: str
    value: str
    reason: str
    explanation: str


def at(engine: Engine, places: Sequence[Place], decision_id: str) -> dict[Place, list[Sent]]:
    """Of a decision's grades. Once a row's content has expired, its explanation is its cause, or empty."""
    bound = {
        "id": decision_id,
        "traces": sorted({place.trace_id for place in places}),
        "spans": sorted({place.span_id for place in places}),
        "times": sorted({place.time_ns for place in places}),
    }
    found: dict[Place, list[Sent]] = {place: [] for place in places}
    for row in engine.rows(render("reports/grade_texts.sql"), bound) if places else ():
        if (place := Place(*(row[name] for name in Place._fields))) in found:
            found[place].append(Sent(*(row[name] for name in Sent._fields)))
    return found
