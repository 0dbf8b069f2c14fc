"""Erasure: its plan is listed first, and each step after that can be cut short and repeated."""

import secrets
import time
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import orjson

from truecount_queries.admin.selection import Entry, Selection, Selector
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting import extraction, portions
from truecount_queries.counting.dry_run import DryRuns
from truecount_queries.counting.job_tables import drop_job_tables, job_tables
from truecount_queries.counting.lease import LIVE
from truecount_queries.counting.settler import Settler
from truecount_queries.counting.workload import Allowance
from truecount_queries.rules.reading import Reader
from truecount_queries.templates import filled, render

UNITS_AT_ONCE = 3000
RECORDS_AT_ONCE = 30_000

_PLAN = "CREATE TABLE {} (what String, trace String, id String) ENGINE = MergeTree ORDER BY (what, id)"
_PENDING = """
SELECT erasure, max(attributes) AS read, toUnixTimestamp(min(at)) AS asked
FROM erasures GROUP BY erasure HAVING NOT max(done)
"""
_NOTE = (
    "INSERT INTO erasures (erasure, done, attributes)"
    " SELECT {erasure:String}, {done:Bool}, {attributes:Array(String)}"
)
_ERASED = "SELECT DISTINCT trace AS unit FROM forgotten WHERE erasure = {erasure:String}"


def plan(
    engine: Engine, dry_runs: DryRuns, reader: Reader, selector: Selector, *, dry_run: bool
) -> dict[str, Any]:
    """Counts what would go. Unless this is a dry run, the erasure is then pending."""
    bound = {
        "erasure": secrets.token_hex(8),
        "attributes": reader.attributes,
        "names": reader.names_of(selector.field),
        "keys": reader.names_of("key"),
        "response_ids": reader.names_of("response_id"),
        **vars(selector),
    }

    def select(candidates: list[str], allowance: Allowance) -> list[Entry]:
        # The rows of a request that failed halfway are in no count, so they are added here.
        fresh = extraction.of_units(engine, reader, candidates, None)
        selection = Selection(dry_runs.survey(fresh, allowance), set(candidates), selector)
        if others := selection.other_units():
            units = dry_runs.survey({unit: [] for unit in others} | fresh, allowance)
            selection = Selection(units, set(candidates), selector)
        return list(selection.entries())

    with job_tables(engine, "plan") as [table]:
        engine.run(_PLAN.format(table))
        engine.run_long(render("admin/sql/candidates.sql", plan=table), bound)
        for units in _some_at_a_time(
            engine, f"SELECT DISTINCT id AS unit FROM {table} WHERE what = 'candidate'", {}
        ):
            for entries in filter(None, portions.whatever_it_takes(units, select)):
                engine.insert(table, orjson.dumps([entry._asdict() for entry in entries]))
        engine.run_long(render("admin/sql/naming_logs.sql", plan=table), bound)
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
        bound = {"erasure": row["erasure"], "attributes": row["read"], "asked": row["asked"]}
        for signal in ("spans", "logs"):
            engine.run_long(render("admin/sql/note_pulled.sql", signal=signal), bound)
            engine.run_long(render("admin/sql/erase.sql", signal=signal), bound)
        done, total = 0, engine.rows(f"SELECT count() AS n FROM ({_ERASED})", bound)[0]["n"]
        for units in _some_at_a_time(engine, _ERASED, bound):
            on_progress(done, total)
            if settler.stopping or not settler.reread(units):
                return False
            done += len(units)
        on_progress(done, total)
        _purge(engine, settler, row["asked"])
        engine.run(_NOTE, bound | {"done": True})
    return True


def _purge(engine: Engine, settler: Settler, asked: int) -> None:
    """What was taken back stays on disk until it is merged away."""
    progress = settler.status.progress
    values = {"generation": progress.generation, "rounds": list(progress.rounds), "last": progress.round}
    engine.run_long(filled(render("admin/sql/purge.sql", database=engine.database), values))
    engine.run_long(f"OPTIMIZE TABLE {LIVE} FINAL SETTINGS optimize_throw_if_noop = 1")
    drop_job_tables(engine, older_than=time.time() - asked + 1)


def _some_at_a_time(engine: Engine, units: str, bound: dict[str, Any]) -> Iterator[list[str]]:
    """The units that a query gives, as many as one round can hold."""
    after = ""
    some = f"SELECT unit FROM ({units}) WHERE unit > {{after:String}} ORDER BY unit LIMIT {UNITS_AT_ONCE}"
    sized = f"SELECT trace_id, count() AS n FROM raw_spans WHERE trace_id IN ({some}) GROUP BY trace_id"
    while names := [row["unit"] for row in engine.rows(some, bound | {"after": after})]:
        sizes = {row["trace_id"]: row["n"] for row in engine.rows(sized, bound | {"after": after})}
        names = names[: bisect(list(accumulate(sizes.get(name, 0) for name in names)), RECORDS_AT_ONCE) + 1]
        yield names
        after = names[-1]
