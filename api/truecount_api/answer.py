"""The envelope of every answer: its receipt, its data and its warnings."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from typing_extensions import TypedDict

from truecount.answers import Caveat, Receipt
from truecount_api.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue
from truecount_queries.settling.generation import RULES_VERSION
from truecount_queries.settling.settler import Status

Data = TypeVar("Data")
Row = dict[str, Any]


class Answer(TypedDict, Generic[Data]):
    query: Receipt
    data: Data
    warnings: list[Caveat]


def caveat(code: str, message: str, count: int | None = None) -> Caveat:
    return {"code": code, "message": message, "count": count}


def not_sql(name: str, *parameters: str) -> catalogue.Query:
    """Stands in the receipt of an answer that no query makes. Its hash is that of no text."""
    return catalogue.Query(name, 1, "", "", hashlib.sha256().hexdigest(), dict.fromkeys(parameters, ""))


def run(service: Service, name: str, bound: dict[str, Any]) -> list[Row]:
    return service.store.ask(catalogue.find(name), bound)


def answer(
    service: Service,
    query: catalogue.Query,
    bound: dict[str, Any],
    wait: float,
    read: Callable[[], tuple[Data, list[Caveat]]],
) -> Answer[Data]:
    """Waits for what was acknowledged, then reads."""
    settled = service.store.count.wait(wait)
    (data, warnings), status = service.store.count.read(read)
    progress = status.progress
    receipt: Receipt = {
        "name": query.name,
        "version": query.version,
        "sha256": query.sha256,
        "parameters": {
            name: value for name, value in bound.items() if name in query.parameters or name == "tz"
        },
        "rules_version": RULES_VERSION,
        "config_sha256": progress.basis.config_sha256,
        "prices_version": progress.basis.prices_version,
        "settled_through": periods.rfc3339(progress.settled_through) if progress.settled_through else None,
    }
    warnings = [*_about_the_store(status, settled), *_about_the_pull(service), *warnings]
    if progress.basis != service.store.count.basis and not status.recount:
        message = (
            "This was counted by another instance, under another configuration or release than this one's."
        )
        warnings.append(caveat("instances_differ", message))
    return {"query": receipt, "data": data, "warnings": warnings}


def _about_the_pull(service: Service) -> Iterator[Caveat]:
    lag = service.puller.lag if service.puller else None
    if lag and lag.stalled:
        message = f"Nothing has been pulled from SigNoz for {lag.seconds:.0f} s, so this may be out of date."
        yield caveat(
            "pull_stalled", f"{message} Reading its tables fails: {lag.error}" if lag.error else message
        )
    if lag and lag.backlog_rows:
        message = f"Rows of SigNoz's history that are not pulled yet: {lag.backlog_rows:,}."
        yield caveat("backfilling", message, lag.backlog_rows)


def _about_the_store(status: Status, settled: bool) -> Iterator[Caveat]:
    if status.recount and status.recount.basis_changed:
        yield caveat(
            "recounting",
            "History is being recounted under a new configuration, prices or reader. Until that ends, answers"
            f" are the old count's: {status.recount.rows_done:,} of {status.recount.rows_total:,} rows done.",
        )
    if not settled:
        yield caveat(
            "settling", "Some data that was received is not counted yet. Ask again, or raise `wait`."
        )
    if status.failing:
        yield caveat("settling_failed", "Counting fails and is being retried; the service's log says why.")
    if settled and not status.progress.rows:
        yield caveat(
            "empty_store",
            "Nothing has been received yet. Point an OTLP exporter here, send saved bodies with"
            " `truecount send`, or see a run with `truecount demo`.",
        )
