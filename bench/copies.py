"""Makes a counted store larger with copies of its rows, which is far quicker than counting more.

A copy has ids of its own, as random as the original's. It has no records, so no late data can change it.
"""

from contextlib import closing
from pathlib import Path

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.rules.rows import CallItem, GradeItem

IDS = {"id", "response_id", "trace_id", "span_id", "name", "unit", "stated_id"}


def multiply(folder: Path, times: int) -> None:
    with closing(Engine.in_folder(folder, "truecount")) as engine:
        engine.run("CREATE TABLE originals CLONE AS decisions")
        for copy in range(1, times):
            engine.run_long(
                f"INSERT INTO decisions SELECT * REPLACE (cityHash64(version, {copy}) AS version,"
                f" {_another('id', copy)} AS id, {_renamed('items', CallItem, copy)} AS items,"
                f" {_renamed('grades', GradeItem, copy)} AS grades)"
                " FROM originals FINAL WHERE kind != 'commit'"
            )
            # The inbox does not list these rows, so only the baseline reads them.
            engine.run_long(
                f"INSERT INTO raw_spans SELECT * REPLACE ('copy-{copy}' AS writer,"
                f" {_another('trace_id', copy)} AS trace_id)"
                " FROM (SELECT * FROM raw_spans WHERE writer NOT LIKE 'copy-%')"
            )
        engine.run("DROP TABLE originals")


def _renamed(column: str, shape: type[CallItem | GradeItem], copy: int) -> str:
    fields = (
        _another(f"its.{name}", copy) if name in IDS else f"its.{name}" for name in shape.__struct_fields__
    )
    return f"arrayMap(its -> ({', '.join(fields)}), {column})"


def _another(name: str, copy: int) -> str:
    return f"left(lower(hex(sipHash128({name}, {copy}))), length({name}))"
