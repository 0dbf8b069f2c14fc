"""Runs a query that the guard has passed, with the engine's own limits behind it."""

import json
import threading
from functools import cached_property
from typing import Any, NamedTuple

from truecount_queries.clickhouse.engine import Engine, EngineFault
from truecount_queries.errors import Invalid, Unavailable
from truecount_queries.reports.audit import guard

MAX_SQL_CHARACTERS = 50_000
MAX_ROWS = 10_000
MAX_AT_ONCE = 2
LIMITS = {
    "max_execution_time": 30,
    "max_memory_usage": 2**30,
    "max_result_bytes": 64 * 2**20,
    "output_format_json_quote_64bit_integers": 0,
    "date_time_output_format": "iso",
    "prefer_global_in_and_join": 1,  # or a query could not read one of SigNoz's sharded tables twice
    "readonly": 1,  # last, since it forbids any further setting
}

FUNCTIONS = """
SELECT name, is_aggregate FROM system.functions
UNION ALL
SELECT name, 0 FROM system.table_functions
"""
COLUMNS = """
SELECT table, name, type FROM system.columns
WHERE database = currentDatabase() AND table IN {views:Array(String)}
ORDER BY table, position
"""
_TRANSIENT = ("", "TOO_MANY_SIMULTANEOUS_QUERIES")
_OVER_A_LIMIT = {
    "TIMEOUT_EXCEEDED": "ran for over 30 seconds",
    "TOO_SLOW": "would run for over 30 seconds",
    "MEMORY_LIMIT_EXCEEDED": "needs over 1 GiB of memory",
    "TOO_MANY_ROWS_OR_BYTES": "returns over 64 MiB",
}


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


class Reach(NamedTuple):
    """What a query may read, and how many rows it may give."""

    views: frozenset[str]
    max_rows: int = MAX_ROWS
    definitions: str = ""  # a WITH clause, for those of the views that the store does not have

    @classmethod
    def of_audit(cls, *, with_content: bool) -> "Reach":
        return cls(guard.VIEWS | guard.CONTENT_VIEWS if with_content else guard.VIEWS)


class OverLimit(Invalid):
    code = "sql_over_limit"

    def __init__(self, how: str, cure: str = "Narrow it") -> None:
        super().__init__(f"The query was stopped: it {how}. {cure}.")


class Auditor:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._slots = threading.BoundedSemaphore(MAX_AT_ONCE)

    def run(self, sql: str, reach: Reach) -> Table:
        text = formatted(self._engine, sql)
        if not self._slots.acquire(timeout=LIMITS["max_execution_time"]):  # type: ignore[arg-type]
            raise Unavailable("Other audits are running; try again.", code="overloaded")
        try:
            guard.check(
                text,
                views=reach.views,
                tables=[table["name"] for table in self._engine.rows("SHOW TABLES")],
                functions=self._forbidden_functions,
            )
            limited = f"{reach.definitions} SELECT * FROM ({text}) LIMIT {reach.max_rows + 1}"
            body = self._engine.confined(limited, LIMITS)
        except EngineFault as fault:
            raise _explained(fault) from None
        finally:
            self._slots.release()
        result = json.loads(body)  # unlike orjson, it keeps whole numbers of over 64 bits exact
        columns, rows = [column["name"] for column in result["meta"]], result["data"]
        return Table(columns, rows[: reach.max_rows], len(rows) > reach.max_rows)

    def columns(self, *, with_content: bool) -> list[dict[str, Any]]:
        """The `table`, `name` and `type` of each column that a query may read."""
        return self._engine.rows(COLUMNS, {"views": sorted(Reach.of_audit(with_content=with_content).views)})

    @cached_property
    def _forbidden_functions(self) -> frozenset[str]:
        functions = self._engine.rows(FUNCTIONS)
        return frozenset(
            f["name"].lower() for f in functions if not (f["is_aggregate"] or guard.is_pure(f["name"]))
        )


def formatted(engine: Engine, sql: str) -> str:
    """The query as the engine writes it, which is the form that the guard reads."""
    if len(sql) > MAX_SQL_CHARACTERS:
        raise guard.Refused(f"it is over {MAX_SQL_CHARACTERS:,} characters long")
    try:
        [row] = engine.rows("SELECT formatQuerySingleLine({sql:String}) AS text", {"sql": sql})
    except EngineFault as fault:
        raise _explained(fault) from None
    return str(row["text"])


def _explained(fault: EngineFault) -> Exception:
    if fault.name in _TRANSIENT:
        return fault
    if fault.name in _OVER_A_LIMIT:
        return OverLimit(_OVER_A_LIMIT[fault.name])
    if "Multi-statements" in fault.detail:
        return guard.Refused("it holds a second statement, and only one SELECT may run")
    reason = fault.detail.partition("Exception: ")[2].partition(" (version ")[0].partition(" (for url ")[0]
    reason = reason.partition(": In scope ")[0].partition(" Expected one of")[0]
    return Invalid(f"The query failed: {reason or fault.name}", code="sql_failed")
