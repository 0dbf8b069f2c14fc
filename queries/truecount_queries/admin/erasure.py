"""Erasure: its plan is listed first, and each step after that can be cut short and repeated."""

import secrets
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import orjson

from truecount_queries.admin.selection import Selection, Selector
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.settling.settler import Settler
from truecount_queries.settling.term import LIVE
from truecount_queries.settling.work import KEYS_PER_QUERY, Work
from truecount_queries.templates import render

RECORDS_AT_ONCE = 30_000

_PENDING = """
SELECT erasure, max(attributes) AS read, toUnixTimestamp(min(at)) AS asked
FROM erasures GROUP BY erasure HAVING NOT max(done)
"""
_RECORDS = "FROM settled WHERE kind = 'record' AND grain = '' AND time = toDateTime64(0, 9) AND key IN"
_NOTE = (
    "INSERT INTO erasures (erasure, done, attributes)"
    " SELECT {erasure:String}, {done:Bool}, {attributes:Array(String)}"
)
_TRACES = "SELECT DISTINCT trace FROM forgotten WHERE erasure = {erasure:String} AND trace > {after:String}"


def plan(engine: Engine, settler: Settler, selector: Selector, *, dry_run: bool) -> dict[str, Any]:
    """Counts what would go. Unless this is a dry run, the erasure is then pending."""
    reader, erasure = settler.rules.reader, secrets.token_hex(8)
    bound = {
        "erasure": erasure,
        "attributes": reader.attributes,
        "names": reader.names_of(selector.field),
        **vars(selector),
    }
    with _scratch_tables(engine, settler) as (table, work):
        engine.run_long(render("admin/sql/candidates.sql", plan=table), bound)
        size = f"SELECT count() + (SELECT count() FROM {table}) AS n {_RECORDS} (SELECT id FROM {table})"
        shares = engine.rows(size)[0]["n"] // RECORDS_AT_ONCE + 1
        for share in range(shares):
            found = engine.rows(render("admin/sql/share.sql", plan=table), {"shares": shares, "share": share})
            selection = Selection(Work(engine, LIVE, work), reader, selector)
            if entries := list(selection.entries(found[0]["traces"], found[0]["subjects"])):
                engine.insert(table, orjson.dumps([entry._asdict() for entry in entries]))
        [preview] = engine.rows(render("admin/sql/preview.sql", plan=table))
        if not dry_run and any(preview.values()):
            engine.run_long(render("admin/sql/list_forgotten.sql", plan=table), bound)
            engine.run(_NOTE, bound | {"done": False})
    return preview


def pending(engine: Engine) -> list[dict[str, Any]]:
    return engine.rows(_PENDING)


def finish_pending(engine: Engine, settler: Settler, on_progress: Callable[[int, int], None]) -> bool:
    """Says whether it could, which it cannot during a recount or a shutdown."""
    for row in pending(engine):
        if settler.status.recount:
            return False
        bound = {"erasure": row["erasure"], "attributes": row["read"], "asked": row["asked"], "after": ""}
        for signal in ("spans", "logs"):
            engine.run_long(render("admin/sql/note_pulled.sql", signal=signal), bound)
            engine.run_long(render("admin/sql/erase.sql", signal=signal), bound)
        done, total = 0, engine.rows(f"SELECT count() AS n FROM ({_TRACES})", bound)[0]["n"]
        while traces := _next_traces(engine, bound):
            on_progress(done, total)
            if settler.stopping or not settler.reread(traces):
                return False
            done, bound["after"] = done + len(traces), traces[-1]
        on_progress(done, total)
        # Rows that were taken back stay on disk until their parts are merged.
        engine.run_long(f"OPTIMIZE TABLE {LIVE} FINAL CLEANUP SETTINGS optimize_throw_if_noop = 1")
        engine.run(_NOTE, bound | {"done": True})
    return True


def _next_traces(engine: Engine, bound: dict[str, Any]) -> list[str]:
    """As many as one round can hold."""
    some = f"{_TRACES} ORDER BY trace LIMIT {KEYS_PER_QUERY}"
    sizes = {
        row["key"]: row["n"]
        for row in engine.rows(f"SELECT key, count() AS n {_RECORDS} ({some}) GROUP BY key", bound)
    }
    traces = [row["trace"] for row in engine.rows(some, bound)]
    return traces[: bisect(list(accumulate(sizes.get(trace, 0) for trace in traces)), RECORDS_AT_ONCE) + 1]


@contextmanager
def _scratch_tables(engine: Engine, settler: Settler) -> Iterator[tuple[str, str]]:
    table, work = settler.term.table("plan"), settler.term.table("planning")
    try:
        engine.run(
            f"CREATE OR REPLACE TABLE {table} (what LowCardinality(String), trace String, id String,"
            " usd Decimal(38, 12)) ENGINE = MergeTree ORDER BY (what, cityHash64(id))"
        )
        engine.run(f"CREATE OR REPLACE TABLE {work} AS {LIVE} ENGINE = Memory")
        yield table, work
    finally:
        for name in (table, work):
            engine.run(f"DROP TABLE IF EXISTS {name}")
