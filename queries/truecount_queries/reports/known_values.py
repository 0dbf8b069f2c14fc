"""The values that a filter has in the store, whatever their layer and whoever has graded them."""

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.schema.dimensions import DIMENSIONS

LIMIT = 200

_OF_ROWS = {its.name: its.column for its in DIMENSIONS} | {"label": "labels[{label:String}]"}
_OF_GRADES = {"evaluation": "evaluation", "grader": "grader", "grader_revision": "revision"}
_OF_LISTS = {
    "call_model": "item_models",
    "agent": "arrayConcat(item_agents, costs.agent)",
    "tool": "arrayConcat(item_tools, costs.tool)",
    "labels": "mapKeys(labels)",  # their names
}
FILTERS = (*(its.name for its in DIMENSIONS), *_OF_GRADES, *_OF_LISTS)


def commonest(engine: Engine, name: str) -> list[str]:
    """`name` is one of FILTERS, or label.KEY."""
    return _read(engine, name, "", order="size DESC")


def nearest(engine: Engine, name: str, text: str) -> list[str]:
    """The text alone if it is a value, and else the values in the order of their likeness to it."""
    distance = "editDistance(lower(left(found, 200)), lower(left({text:String}, 200)))"
    return _read(engine, name, text, only="found = {text:String}") or _read(
        engine, name, text, order=distance
    )


def _read(engine: Engine, name: str, text: str, only: str = "true", order: str = "size") -> list[str]:
    name, _, label = name.partition(".")
    if name in _OF_GRADES:
        rows = f"CAST({_OF_GRADES[name]}, 'String') AS found, count() AS size FROM grades_v1"
    elif name in _OF_LISTS:
        rows = f"CAST(arrayJoin({_OF_LISTS[name]}), 'String') AS found, sum(n) AS size FROM counted_v1"
    else:
        rows = f"CAST({_OF_ROWS[name]}, 'String') AS found, sum(n) AS size FROM totals_v1"
    sql = (
        f"SELECT {rows} WHERE found != '' AND {only}"
        f" GROUP BY found HAVING size > 0 ORDER BY {order}, found LIMIT {LIMIT}"
    )
    return [row["found"] for row in engine.rows(sql, {"label": label, "text": text})]
