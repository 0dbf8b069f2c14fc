"""A sample of the raw rows, of a size that does not grow with the store."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

import msgspec
from msgspec import Struct

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.intake.inbox import Batch
from truecount_queries.rules.inputs import own_attributes
from truecount_queries.templates import filled, render

SAMPLED_ROWS = 20_000
SEARCHED_ROWS = 200_000
STRETCHES = 8
LATEST_BATCHES = 20_000
SIGNOZ_DAYS = 7

_BATCHES = f"""
SELECT writer, seq, spans, logs FROM inbox ORDER BY received DESC, writer, seq DESC LIMIT {LATEST_BATCHES}
"""


class Sampled(Struct, frozen=True, array_like=True):
    """A span, or a log record that tells of a call, with the attributes that were asked for."""

    trace_id: str
    span_id: str
    parent_id: str
    service: str
    name: str
    time: int
    is_call: bool
    readable: dict[str, str]
    content: dict[str, str]
    resource: dict[str, str]
    failed: bool = False
    tool: str = ""
    answer: Literal["", "text", "json"] = ""  # how its recorded answer begins


class Wanted(Struct, frozen=True):
    """Patterns in RE2's syntax. An attribute is sampled if it matches any."""

    name: str
    value: str
    in_json: str


_decode = msgspec.json.Decoder(Sampled).decode_lines


def of_store(engine: Engine, wanted: Wanted) -> list[Sampled]:
    found: list[Sampled] = []
    for signal in ("spans", "logs"):
        for bound in _stretches(engine, signal, SAMPLED_ROWS):
            found += _read(engine, signal, wanted, bound)
    return found


def of_signoz(engine: Engine, wanted: Wanted) -> list[Sampled]:
    """A few recent spans of each name, from any service. We copy only the traces with a call or a grade."""
    return _read(engine, "signoz", wanted, {"days": SIGNOZ_DAYS, "rows": SAMPLED_ROWS // 4})


def lacking(engine: Engine, mapped: Mapping[str, str]) -> list[str]:
    """The names in `[attributes]` that no row of a large sample has. There are none in an empty store."""
    names = list(mapped)
    searches = [
        (signal, bound)
        for signal in ("spans", "logs")
        for bound in (_stretches(engine, signal, SEARCHED_ROWS) if names else ())
    ]
    for signal, bound in searches:
        if names:
            sql = render("reports/setup/sql/found.sql", signal=signal)
            keys = [name for name in names if mapped[name] == "key"]
            sought = bound | own_attributes.sought(names) | {"names": names, "keys": keys}
            found = {row["found"] for row in engine.rows(filled(sql, sought))}
            names = [name for name in names if name not in found]
    return names if searches else []


def _read(engine: Engine, signal: str, wanted: Wanted, bound: Mapping[str, object]) -> list[Sampled]:
    patterns = {"of_name": wanted.name, "of_value": wanted.value, "in_json": wanted.in_json}
    sql = filled(render("reports/setup/sql/sample.sql", signal=signal), {**patterns, **bound})
    return _decode(engine.encoded(sql, "JSONCompactEachRow").decode(errors="replace"))


def _stretches(engine: Engine, signal: str, rows: int) -> Iterator[dict[str, object]]:
    """Yields the values that select some stretches of batches, the latest first.

    Consecutive batches keep most traces whole. Several stretches take in a service that sends only at times.
    """
    batches = [Batch(**row) for row in engine.rows(_BATCHES) if row[signal]]
    total = sum(getattr(batch, signal) for batch in batches)
    parts = 1 if total <= rows else min(STRETCHES, len(batches))
    for start, end in pairwise(len(batches) * part // parts for part in range(parts + 1)):
        if some := _first(batches[start:end], signal, rows // parts):
            yield {"batches": some, "rows": rows // parts}


def _first(batches: Sequence[Batch], signal: str, rows: int) -> list[tuple[str, int]]:
    taken = []
    for batch in batches:
        if rows > 0:
            taken.append((batch.writer, batch.seq))
        rows -= getattr(batch, signal)
    return taken
