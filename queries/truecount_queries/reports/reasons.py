"""Grades' words as the count holds them, unredacted. No view has them, and so no receipt reads them."""

from collections.abc import Collection
from typing import NamedTuple

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import render

AT_ONCE = 1000  # decisions, since a request's parameters are limited in length

_OF_GRADES = """
SELECT unit || name AS id, reason, explanation
FROM (
    SELECT grades.unit AS unit, grades.name AS name, grades.reason AS reason,
        grades.explanation AS explanation
    FROM decisions
    WHERE time = fromUnixTimestamp64Nano({time:Int64}, 'UTC') AND id = {id:String}
    ORDER BY sign
)
ARRAY JOIN unit, name, reason, explanation
"""


class Failure(NamedTuple):
    decision_id: str
    nth: int  # its grade's number, from 1
    cluster_hash: int
    cause: str
    why: str  # the cause before it was masked


def of_grades(engine: Engine, time_ns: int, decision_id: str) -> dict[str, dict[str, str]]:
    """The `reason` and the `explanation` of each of a decision's grades, by its id."""
    return {row.pop("id"): row for row in engine.rows(_OF_GRADES, {"time": time_ns, "id": decision_id})}


def of_failures(engine: Engine, decisions: Collection[tuple[int, str]]) -> list[Failure]:
    """Each decision is a time and an id. Where a grade comes twice, the later one is current."""
    ordered, found = sorted(set(decisions)), list[Failure]()
    for start in range(0, len(ordered), AT_ONCE):
        times, ids = map(list, zip(*ordered[start : start + AT_ONCE], strict=True))
        rows = engine.rows(render("reports/reasons.sql"), {"times": times, "ids": ids})
        found += (Failure(**row) for row in rows)
    return found
