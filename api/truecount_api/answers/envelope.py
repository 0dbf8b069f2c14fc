"""The envelope of every answer: its receipt, its data and its warnings."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, NamedTuple, NotRequired, TypeVar

from typing_extensions import TypedDict

from truecount_api.answers.shapes import CodedWarning, Receipt, Selection
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.books.statements.snapshot import Snapshot
from truecount_queries.counting.progress import RULES_VERSION
from truecount_queries.counting.settling.status import Status
from truecount_queries.reports import catalogue

Data = TypeVar("Data")
Row = dict[str, Any]


class _At(NamedTuple):
    snapshot: Snapshot
    settled: bool


# For the answer being read: its queries' names and SQL, and the snapshot that they read, if any.
_RAN: ContextVar[list[tuple[str, str]]] = ContextVar("ran")
_AT: ContextVar[_At] = ContextVar("at")
_BESIDE = ThreadPoolExecutor(40, "beside-answers")  # as many as serve requests
_RECOUNTING = (
    "History is being recounted under a new configuration, prices or reader. Until that ends, answers"
    " are the old count's"
)
_UPGRADING = "History is being recounted for this release. Until that ends, answers are empty"


class Answer(TypedDict, Generic[Data]):
    query: Receipt
    data: Data
    warnings: list[CodedWarning]
    selections: NotRequired[dict[str, Selection]]  # by each figure's path in `data`, if they were asked for


def coded(code: str, message: str, count: int | None = None) -> CodedWarning:
    return {"code": code, "message": message, "count": count}


def not_sql(name: str, *parameters: str) -> catalogue.Query:
    """Stands in the receipt of an answer that no query makes. Its hash is that of no text."""
    return catalogue.Query(name, 1, "", "", hashlib.sha256().hexdigest(), dict.fromkeys(parameters, ""))


def run(service: Service, query: str | catalogue.Query, bound: dict[str, Any]) -> list[Row]:
    return service.store.engine.rows(statement(query, bound))


def run_beside(service: Service, query: str, bound: dict[str, Any]) -> Future[list[Row]]:
    """Starts a query on another thread. Much of a query's time is planning, which takes only one core."""
    return _BESIDE.submit(service.store.engine.rows, statement(query, bound))


def statement(query: str | catalogue.Query, bound: dict[str, Any]) -> str:
    """The SQL to run, which is noted for the receipt."""
    found = catalogue.find(query) if isinstance(query, str) else query
    sql = found.tailored(bound)
    _RAN.get([]).append((found.name, sql))
    return at.snapshot.reading(sql) if (at := _AT.get(None)) else sql


@contextmanager
def at_snapshot(count: Snapshot, *, settled: bool = True) -> Iterator[None]:
    """Answers within this read the snapshot, and wait for nothing. `settled` says that it lacks no data."""
    token = _AT.set(_At(count, settled))
    try:
        yield
    finally:
        _AT.reset(token)


def answer(
    service: Service,
    query: catalogue.Query,
    bound: dict[str, Any],
    wait: float,
    read: Callable[[], tuple[Data, list[CodedWarning]]],
) -> Answer[Data]:
    """Waits for what was acknowledged, then reads."""
    at = _AT.get(None)
    settled = at.settled if at else service.store.count.wait(wait)

    def read_noting_sql() -> tuple[Data, list[CodedWarning], str]:
        ran: list[tuple[str, str]] = []
        token = _RAN.set(ran)
        try:
            data, warnings = read()
        finally:
            _RAN.reset(token)
        own = [sql for name, sql in ran if name == query.name]
        return data, warnings, own[-1] if own else ";\n".join(sql for _, sql in ran) or query.sql

    (data, warnings, sql), status = service.store.count.read(read_noting_sql)
    progress = at.snapshot.progress if at else status.progress
    through = progress.counted.settled_through
    receipt: Receipt = {
        "name": query.name,
        "version": query.version,
        "sql": sql,
        "sha256": hashlib.sha256(sql.encode()).hexdigest(),
        "parameters": query.taken_from(bound),
        "rules_version": RULES_VERSION,
        "config_sha256": progress.basis.config_sha256,
        "prices_version": progress.basis.prices_version,
        "settled_through": periods.rfc3339(through) if through else None,
    }
    warnings = [*_about_the_store(status, settled), *_about_the_pull(service), *warnings]
    if progress.basis != service.store.count.rules.basis and not status.recount:
        message = (
            "This was counted by another instance, under another configuration or release than this one's."
        )
        warnings.append(coded("instances_differ", message))
    return {"query": receipt, "data": data, "warnings": warnings}


def _about_the_pull(service: Service) -> Iterator[CodedWarning]:
    lag = service.puller.lag if service.puller else None
    if lag and lag.stalled:
        message = f"Nothing has been pulled from SigNoz for {lag.seconds:.0f} s, so this may be out of date."
        yield coded(
            "pull_stalled", f"{message} Reading its tables fails: {lag.error}" if lag.error else message
        )
    if lag and lag.backlog_rows:
        message = f"Rows of SigNoz's history that are not pulled yet: {lag.backlog_rows:,}."
        yield coded("backfilling", message, lag.backlog_rows)


def _about_the_store(status: Status, settled: bool) -> Iterator[CodedWarning]:
    if status.recount and status.recount.basis_changed:
        yield coded(
            "recounting",
            f"{_RECOUNTING if status.progress.generation else _UPGRADING}:"
            f" {status.recount.rows_done:,} of {status.recount.rows_total:,} rows done.",
        )
    if not settled:
        yield coded("settling", "Some data that was received is not counted yet. Ask again, or raise `wait`.")
    if status.failing:
        yield coded("settling_failed", "Counting fails and is being retried; the service's log says why.")
    if settled and not status.progress.counted.rows:
        yield coded(
            "empty_store",
            "Nothing has been received yet. Point an OTLP exporter here, send saved bodies with"
            " `truecount send`, or see a run with `truecount demo`.",
        )
