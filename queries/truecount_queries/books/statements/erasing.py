"""An erasure takes a statement's rows and the erased names in it. It leaves every amount."""

from collections.abc import Mapping
from typing import Any

import msgspec
from clickhouse_connect.driver.binding import format_query_value
from msgspec.structs import replace

from truecount_queries.admin.selection import Selector
from truecount_queries.books.statements import closed
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import filled, render, statements

ERASED = "(erased)"

_REWRITE = (
    "ALTER TABLE statements UPDATE record = {record:String} WHERE statement = {statement:String}"
    " SETTINGS mutations_sync = 1"
)


def list_rows(engine: Engine, plan: str, bound: Mapping[str, Any]) -> None:
    """Notes what an erasure's plan takes from statements, while the count still has it."""
    if _has_rows(engine, "statement_rows"):
        engine.run_long(render("books/statements/sql/list_erased.sql", plan=plan), bound)


def take_rows(engine: Engine, bound: Mapping[str, Any]) -> None:
    if not _has_rows(engine, "statement_erasures"):
        return
    filters = [pair for its in closed.every(engine) for pair in its.filters.items()]
    asked = {
        "fields": [field for field, values in filters for _ in values],
        "values": [value for _, values in filters for value in values],
    }
    erased = render("books/statements/sql/erased_labels.sql", database=engine.database)
    for row in engine.rows(filled(erased, {**bound, **asked})) if filters else ():
        _take_from_filters(engine, row["field"], row["value"])
    for statement in statements(render("books/statements/sql/erase.sql", database=engine.database)):
        engine.run_long(filled(statement, bound))


def take_name(engine: Engine, selector: Selector) -> None:
    """Takes the erased value from lines and filters. They may have it even if the count no longer does."""
    field, value = "conversation" if selector.field == "key" else selector.field, selector.value
    if _has_rows(engine, "statement_lines"):
        # The engine keeps a mutation's text on disk, so that may hold only the value's hash.
        [named] = engine.rows(
            "SELECT cityHash64({field:String}, {value:String}) AS hash", {"field": field, "value": value}
        )
        engine.run_long(filled(render("books/statements/sql/erase_name.sql"), named))
    _take_from_filters(engine, field, value)


def _take_from_filters(engine: Engine, field: str, value: str) -> None:
    for its in closed.every(engine):
        if value in its.filters.get(field, ()):
            filters = its.filters | {field: [ERASED if one == value else one for one in its.filters[field]]}
            sql = its.sql.replace(str(format_query_value(value)), f"'{ERASED}'")
            record = msgspec.json.encode(replace(its, filters=filters, sql=sql)).decode()
            engine.run_long(filled(_REWRITE, {"record": record, "statement": its.id}))


def _has_rows(engine: Engine, table: str) -> bool:
    return bool(engine.rows(f"SELECT 1 FROM {table} LIMIT 1"))
