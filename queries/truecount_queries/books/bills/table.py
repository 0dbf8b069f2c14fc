"""Reads and writes the table `bills`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import msgspec

from truecount_queries.books.bills.exports import Export, calls_by_day
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import render

_OF_EXPORT = [its.name for its in fields(Export) if its.name not in ("days", "lines")]
_READ = f"""
SELECT {", ".join(_OF_EXPORT)}, day, is_covered, lines FROM bills
WHERE (id, imported_at) IN (SELECT id, max(imported_at) FROM bills GROUP BY id)
ORDER BY imported_at, id, place, day
"""
_LINES = msgspec.json.Decoder(list[BillLine])


class CallSums(NamedTuple):
    """Of one model's single calls on a day, each once however many exports list it."""

    day: date
    provider: str
    account: str
    model: str
    model_id: str
    calls: int
    usd: Decimal
    rounding: Decimal
    input_tokens: int
    output_tokens: int


def add(engine: Engine, exports: Sequence[Export], bills: Sequence[Bill]) -> None:
    """Stores a file's exports, with the calls of the bills that they were made from. All go in, or none."""
    rows = []
    for export, bill in zip(exports, bills, strict=True):
        calls = calls_by_day(bill)
        for day, lines in export.lines.items():
            row = {name: getattr(export, name) for name in _OF_EXPORT}
            row |= {"day": day, "is_covered": day in export.days, "calls": calls.get(day, [])}
            rows.append(row | {"lines": msgspec.json.encode(lines).decode()})
    engine.insert("bills", msgspec.json.Encoder().encode_lines(rows))


def remove(engine: Engine, id: str) -> None:
    engine.run_long("ALTER TABLE bills DELETE WHERE id = {id:String} SETTINGS mutations_sync = 1", {"id": id})


def exports(engine: Engine) -> list[Export]:
    """In the order of their import."""
    by_export = defaultdict(list)
    for row in engine.rows(_READ):
        by_export[row["id"], row["place"]].append(row)
    return [
        Export(
            **{name: rows[0][name] for name in _OF_EXPORT},
            days=frozenset(row["day"] for row in rows if row["is_covered"]),
            lines={row["day"]: _LINES.decode(row["lines"]) for row in rows},
        )
        for rows in by_export.values()
    ]


def call_sums(engine: Engine, first: date, last: date) -> list[CallSums]:
    rows = engine.rows(render("books/bills/sql/call_sums.sql"), {"first": first, "last": last})
    return [CallSums(*row.values()) for row in rows]


def traced_days(engine: Engine) -> list[date]:
    """The UTC days on which any call was counted, in order."""
    return [row["day"] for row in engine.rows(render("books/bills/sql/traced_days.sql"))]
