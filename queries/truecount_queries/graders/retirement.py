"""Stops the grades of changed and removed graders from counting, and restores those of one that is back.

Each such grade is stored once more, with or without a mark. So only its own decision is counted again, and
nothing is lost if a grader was removed by mistake.
"""

import json
from collections.abc import Collection, Iterator

from truecount_queries.admin import remembered
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.job_tables import job_tables
from truecount_queries.graders.numbering import SEQUENCE, numbered
from truecount_queries.graders.query import SCOPE
from truecount_queries.intake.raw import RawLog
from truecount_queries.templates import filled, render

RECORDS_AT_ONCE = 20_000

_ANY_GRADE = "SELECT 1 FROM raw_logs WHERE scope_name = {scope:String} LIMIT 1"
_SOME = "SELECT * EXCEPT nth FROM {table} WHERE nth >= {first} AND nth < {end}"


def is_done(engine: Engine, in_force: Collection[str]) -> bool:
    """Says whether exactly these graders' grades count. `in_force` has their ids."""
    known = remembered.read(engine)
    if known.graders_counted == _state(known, in_force):
        return True
    return not (known.graders_counted or in_force or engine.rows(_ANY_GRADE, {"scope": SCOPE}))


def records(engine: Engine, in_force: Collection[str]) -> Iterator[list[RawLog]]:
    """Yields the log records that bring that about. Each list must be stored before the next is asked for."""
    state = _state(remembered.read(engine), in_force)
    remembered.note(engine, graders_counted=["unfinished"])
    with job_tables(engine, "retiring") as [table]:
        bound = {"scope": SCOPE, "in_force": list(in_force)}
        engine.run_long(filled(render("graders/sql/retirement.sql", table=table), bound))
        for first in range(0, engine.rows(f"SELECT count() AS n FROM {table}")[0]["n"], RECORDS_AT_ONCE):
            sql = _SOME.format(table=table, first=first, end=first + RECORDS_AT_ONCE)
            yield [_again(line) for line in engine.encoded(sql, "JSONEachRow").splitlines()]
    remembered.note(engine, graders_counted=state)


def _state(known: remembered.Remembered, in_force: Collection[str]) -> list[str]:
    return [known.last_restore, *sorted(in_force)]  # a backup may bring any grader's grades


def _again(line: bytes) -> RawLog:
    row = json.loads(line)
    is_gone = row.pop("is_gone")
    return numbered(row, after=int(row["attributes_string"][SEQUENCE]), retired=bool(is_gone))
