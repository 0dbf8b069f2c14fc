"""The statements that have been closed, and their lines."""

from collections.abc import Sequence
from decimal import Decimal
from difflib import get_close_matches

import msgspec
import orjson
from msgspec import Struct

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.progress import Basis
from truecount_queries.errors import Conflict, NotFound

# Besides these, every label is frozen.
DIMENSION_KEYS = ("decision_type", "model", "service")

_RECORDS = "SELECT record FROM statements ORDER BY at"
_NAMED = "SELECT record FROM statements WHERE name = {name:String} ORDER BY at"
_OF_ONE = "FROM statement_lines WHERE statement = {statement:String}"
_KEYS = f"SELECT key, count() AS lines {_OF_ONE} GROUP BY key ORDER BY key"
_LINES = f"""
SELECT key, value, erased, sum(decisions), sum(correct), sum(priced_correct), sum(unpriced), sum(spend_usd),
    sum(all_spend_usd) AS usd, sum(unpriced_calls)
{_OF_ONE} AND key IN {{keys:Array(String)}}
GROUP BY key, value, erased
ORDER BY erased, usd DESC, value
"""


class Closed(Struct, frozen=True):
    """Stores keep this as JSON, so a new field needs a default."""

    id: str
    name: str
    closed_at: int
    start: int
    end: int
    tz: str
    filters: dict[str, list[str]]  # by the names of the headline's parameters
    by: list[str]
    basis: Basis
    cursor: dict[str, int]  # each writer's last batch that had been counted
    sql: str  # of the receipt
    report: msgspec.Raw  # the figures and warnings, as the API gave them


class Line(Struct, frozen=True):
    """The figures for one value of a key. The line whose key is empty has the totals."""

    key: str = ""
    value: str = ""
    erased: bool = False
    decisions: int = 0
    correct: int = 0
    priced_correct: int = 0
    unpriced: int = 0
    spend_usd: Decimal = Decimal(0)
    all_spend_usd: Decimal = Decimal(0)
    unpriced_calls: int = 0

    def less(self, others: Sequence["Line"]) -> "Line":
        measures = [name for name in self.__struct_fields__ if name not in ("key", "value", "erased")]
        return Line(
            **{name: getattr(self, name) - sum(getattr(its, name) for its in others) for name in measures}
        )


def every(engine: Engine) -> list[Closed]:
    return [msgspec.json.decode(row["record"], type=Closed) for row in engine.rows(_RECORDS)]


def named(engine: Engine, name: str) -> Closed:
    if rows := engine.rows(_NAMED, {"name": name}):
        return msgspec.json.decode(rows[0]["record"], type=Closed)
    close = get_close_matches(name, [its.name for its in every(engine)], 1)
    hint = f"Did you mean {close[0]!r}?" if close else "`truecount statement list` shows those that exist."
    raise NotFound(f"There is no statement named {name!r}. {hint}")


def require_free(engine: Engine, name: str, *, own: int = 0) -> None:
    """`own` is how many rows of this name the caller has written itself."""
    if len(engine.rows(_NAMED, {"name": name})) > own:
        message = f"A statement named {name!r} exists already, and it never changes. Choose another name."
        raise Conflict(message, code="statement_exists", parameter="name")


def add(engine: Engine, closed: Closed) -> None:
    row = {"statement": closed.id, "name": closed.name, "record": msgspec.json.encode(closed).decode()}
    engine.insert("statements", orjson.dumps(row))


def line_counts(engine: Engine, statement: str) -> dict[str, int]:
    return {row["key"]: row["lines"] for row in engine.rows(_KEYS, {"statement": statement})}


def lines(engine: Engine, statement: str, keys: list[str]) -> list[Line]:
    """The dearest first. A key's erased values make one line."""
    columns = engine.columns(_LINES, {"statement": statement, "keys": keys})
    return [Line(*row) for row in zip(*columns, strict=True)]


def totals(engine: Engine, statement: str) -> Line:
    return next(iter(lines(engine, statement, [""])), Line())
