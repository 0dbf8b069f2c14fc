"""Erasure: its plan is listed first, and each step after that can be cut short and repeated."""

import secrets
import time
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import orjson

from truecount_queries.admin.selection import Entry, Selection, Selector
from truecount_queries.books.statements import erasing as from_statements
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting import extraction
from truecount_queries.counting.change import portions
from truecount_queries.counting.change.workload import Allowance
from truecount_queries.counting.dry_run import DryRuns
from truecount_queries.counting.job_tables import drop_job_tables, job_tables
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.settling.lease import LIVE
from truecount_queries.counting.settling.settler import Settler
from truecount_queries.intake import inbox
from truecount_queries.rules.inputs import own_attributes
from truecount_queries.rules.inputs.reading import Reader
from truecount_queries.templates import filled, render, statements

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
    """Counts what an erasure would remove. Unless this is a dry run, the erasure is then pending."""
    bound = {
        "erasure": secrets.token_hex(8),
        **own_attributes.bound(reader.shapes.attributes),
        "names": reader.shapes.names_of(selector.field)
        + (reader.shapes.names_of("conversation") if selector.field == "key" else []),
        "keys": reader.shapes.names_of("key"),
        "conversations": reader.shapes.names_of("conversation"),
        "response_ids": reader.shapes.names_of("response_id"),
        **vars(selector),
    }

    through = inbox.heads(engine).cursor if Progress.stored(engine, LIVE).skipped else {}

    def select(candidates: list[str], allowance: Allowance) -> list[Entry]:
        # The count lacks the rows of a request that failed halfway, and those that were set aside.
        fresh = extraction.of_units(engine, reader, candidates, None)
        if through:
            for unit, records in extraction.of_units(engine, reader, candidates, through).items():
                fresh[unit] += records

        def selected(others: set[str]) -> Selection:
            units = dry_runs.survey({unit: [] for unit in others} | fresh, allowance)
            aside = {unit.id for unit in units if unit.trace.unit.set_aside} & fresh.keys()
            whole = [dry_runs.alone(name, fresh[name]) for name in aside]
            return Selection([*(unit for unit in units if unit.id not in aside), *whole], selector)

        selection = selected(set())
        if others := selection.other_units():
            selection = selected(others)
        return list(selection.entries())

    with job_tables(engine, "plan") as [table]:
        engine.run(_PLAN.format(table))
        engine.run_long(render("admin/sql/candidates.sql", plan=table), bound)
        for units in _some_at_a_time(
            engine, f"SELECT DISTINCT id AS unit FROM {table} WHERE what = 'candidate'", {}
        ):
            for entries in filter(None, portions.whatever_it_takes(units, select)):
                engine.insert(table, orjson.dumps([entry._asdict() for entry in entries]))
        for step in ("erased_names", "naming_spans", "naming_logs"):
            engine.run_long(render(f"admin/sql/{step}.sql", plan=table), bound)
        [preview] = engine.rows(render("admin/sql/preview.sql", plan=table))
        if not dry_run and any(preview.values()):
            engine.run_long(render("admin/sql/list_forgotten.sql", plan=table), bound)
            from_statements.list_rows(engine, table, bound)
            engine.run(_NOTE, bound | {"done": False})
    return preview


def pending(engine: Engine) -> list[dict[str, Any]]:
    return engine.rows(_PENDING)


def history(engine: Engine) -> int:
    """Returns a number that grows whenever an erasure begins or ends."""
    return int(engine.rows("SELECT count() AS n FROM erasures")[0]["n"])


def list_renamed_logs(engine: Engine) -> None:
    """Lists a pending erasure's log records under their present names. Call it before anything expires.

    The first release read fewer attributes, so an erasure that it began has other names for them.
    """
    for row in pending(engine):
        engine.run_long(render("admin/sql/list_renamed_logs.sql"), _bound(row))


class Eraser:
    def __init__(self, engine: Engine) -> None:
        self.progress = 0, 0
        self._engine = engine
        self._replacing: dict[str, int | None] = {}  # by erasure, the generation that its recount replaces

    def finish_pending(self, settler: Settler) -> bool:
        """Finishes the pending erasures, and says whether it could. It cannot during a recount or a stop."""
        for row in pending(self._engine):
            if settler.status.recount or not self._take_out(settler, _bound(row)):
                return False
            from_statements.take_rows(self._engine, _bound(row))
            edition = settler.status.progress.edition
            _purge(self._engine, settler, row["asked"])
            # A restatement may have copied the cancelled rows before the purge removed them.
            if settler.status.recount or settler.status.progress.edition != edition:
                return False
            self._engine.run(_NOTE, _bound(row) | {"done": True})
            self._replacing.pop(row["erasure"], None)
            self.progress = 0, 0
        return True

    def _take_out(self, settler: Settler, bound: dict[str, Any]) -> bool:
        """Removes an erasure's rows from the raw tables and then the count, and says whether that is done."""
        engine, counted = self._engine, settler.status.progress
        if self._replacing.get(bound["erasure"]) not in (None, counted.generation):
            return True
        for signal in ("spans", "logs"):
            engine.run_long(render("admin/sql/note_pulled.sql", signal=signal), bound)
            engine.run_long(render("admin/sql/erase.sql", signal=signal), bound)
        # A whole recount is needed if records are set aside, since those cannot be taken back unit by unit.
        # It is needed too if the attributes that are read have changed, since log records' names depend on
        # them.
        if counted.skipped or bound["attributes"] != settler.rules.reader.shapes.attributes:
            self._replacing[bound["erasure"]] = settler.start_over()
            return False
        done, total = 0, engine.rows(f"SELECT count() AS n FROM ({_ERASED})", bound)[0]["n"]
        for units in _some_at_a_time(engine, _ERASED, bound):
            self.progress = done, total
            if settler.stopping or not settler.reread(units):
                return False
            done += len(units)
        self.progress = done, total
        return not settler.status.progress.skipped  # a round under way may have set records aside


def _bound(pending: dict[str, Any]) -> dict[str, Any]:
    return {"erasure": pending["erasure"], "asked": pending["asked"], **own_attributes.bound(pending["read"])}


def _purge(engine: Engine, settler: Settler, asked: int) -> None:
    """Removes erased records and cancelled rows from the disk, where they would stay until a merge."""
    progress = settler.status.progress
    values = {"generation": progress.generation, "rounds": list(progress.rounds), "last": progress.round}
    for statement in statements(render("admin/sql/purge.sql", database=engine.database)):
        engine.run_long(filled(statement, values))
    engine.run_long(f"OPTIMIZE TABLE {LIVE} FINAL SETTINGS optimize_throw_if_noop = 1")
    drop_job_tables(engine, older_than=time.time() - asked + 1)


def _some_at_a_time(engine: Engine, units: str, bound: dict[str, Any]) -> Iterator[list[str]]:
    """Yields the units that a query gives, in lists that are small enough for one round."""
    after = ""
    some = f"SELECT unit FROM ({units}) WHERE unit > {{after:String}} ORDER BY unit LIMIT {UNITS_AT_ONCE}"
    sized = f"SELECT trace_id, count() AS n FROM raw_spans WHERE trace_id IN ({some}) GROUP BY trace_id"
    while names := [row["unit"] for row in engine.rows(some, bound | {"after": after})]:
        sizes = {row["trace_id"]: row["n"] for row in engine.rows(sized, bound | {"after": after})}
        names = names[: bisect(list(accumulate(sizes.get(name, 0) for name in names)), RECORDS_AT_ONCE) + 1]
        yield names
        after = names[-1]
