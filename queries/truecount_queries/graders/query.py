"""Runs a grader's query over a period, with an audit's guard and limits."""

import re
from collections.abc import Callable, Iterator
from time import monotonic
from typing import NamedTuple, TypeAlias

from truecount_queries import periods
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.errors import Invalid
from truecount_queries.intake.raw import SIGNOZ_TABLES
from truecount_queries.reports.audit import guard
from truecount_queries.reports.audit.auditor import OverLimit, Reach, Table, formatted
from truecount_queries.templates import render

SCOPE = "truecount.sql_grader"  # of the log records that carry the graders' grades
MAX_ROWS = 200_000
FIRST_STEP, SHORTEST_STEP, LONGEST_STEP = periods.DAY, 10 * periods.SECOND, 64 * periods.DAY
QUICK_SECONDS = 3

_TELEMETRY = frozenset({"all_spans", "all_logs"})
_OF_SIGNOZ = frozenset(
    {*SIGNOZ_TABLES.values(), *(name.replace("distributed_", "") for name in SIGNOZ_TABLES.values())}
)
_SIGNALS = {
    "spans": {"all_spans", "raw_spans_v1", "span_content_v1", "signoz_traces"},
    "logs": {"all_logs", "raw_logs_v1", "log_content_v1", "signoz_logs"},
}
_BOUND = re.compile(r"\{(since|until)(?::[^{}]*)?\}")
_COMMENTS_AND_TEXT = re.compile(r"'(?:[^'\\]|\\.)*'|--[^\n]*|/\*.*?\*/", re.DOTALL)

Run: TypeAlias = Callable[[str, Reach], Table]  # as `Auditor.run`


class Stretch(NamedTuple):
    """The rows that a query gave for a part of the period."""

    until: int
    table: Table


class Reads(NamedTuple):
    """What a query reads, of the data that can expire."""

    signoz: bool
    raw_rows: bool
    content: bool
    signals: list[str]


class Query:
    def __init__(self, run: Run, sql: str, *, with_signoz: bool) -> None:
        self._run = run
        self._sql = sql
        views = guard.VIEWS | guard.CONTENT_VIEWS | _TELEMETRY | (_OF_SIGNOZ if with_signoz else frozenset())
        telemetry = render(
            "graders/sql/telemetry.sql", frozenset({"signoz"} if with_signoz else ()), own_scope=SCOPE
        )
        self._reach = Reach(views, MAX_ROWS, telemetry)
        self._with_signoz = with_signoz
        self._bounds = set(_BOUND.findall(_COMMENTS_AND_TEXT.sub(" ", sql)))

    def reads(self, engine: Engine) -> Reads:
        tables, identifiers = guard.names_in(formatted(engine, self._between(0, 0)))
        telemetry = bool(tables & _TELEMETRY)
        return Reads(
            signoz=self._with_signoz and (telemetry or bool(tables & {"signoz_traces", "signoz_logs"})),
            raw_rows=telemetry or bool(tables & {"raw_spans_v1", "raw_logs_v1"}),
            content=bool(tables & guard.CONTENT_VIEWS)
            or (telemetry and bool(identifiers & {"content", "events", "body"})),
            signals=[signal for signal, names in _SIGNALS.items() if tables & names],
        )

    @property
    def reads_all_history(self) -> bool:
        return "since" not in self._bounds

    def over(self, since: int, until: int) -> Iterator[Stretch]:
        """Yields the period's rows, oldest first, in stretches that keep within the limits."""
        if self._bounds != {"since", "until"}:
            yield Stretch(until, self._rows(since, until))
            return
        step = FIRST_STEP
        while since < until:
            end, began = min(since + step, until), monotonic()
            try:
                table = self._rows(since, end)
            except OverLimit:
                if end - since <= SHORTEST_STEP:
                    raise
                step = (end - since) // 4
                continue
            if monotonic() - began < QUICK_SECONDS and len(table.rows) < MAX_ROWS // 10:
                step = min(2 * step, LONGEST_STEP)
            yield Stretch(end, table)
            since = end

    def _between(self, since: int, until: int) -> str:
        times = {"since": since, "until": until}
        return _BOUND.sub(
            lambda found: f"fromUnixTimestamp64Nano(toInt64({times[found[1]]}), 'UTC')", self._sql
        )

    def _rows(self, since: int, until: int) -> Table:
        table = self._run(self._between(since, until), self._reach)
        if table.truncated:
            raise OverLimit(f"returns over {MAX_ROWS:,} rows", "Have it read only from {since} to {until}")
        if repeated := {name for name in table.columns if table.columns.count(name) > 1}:
            raise Invalid(f"The query gives the column {min(repeated)} twice; keep one.", code="sql_failed")
        return table
