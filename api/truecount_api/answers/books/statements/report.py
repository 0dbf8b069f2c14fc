"""What a statement reported, as the store keeps it and as answers show it."""

import hashlib
from typing import cast

import orjson
from typing_extensions import TypedDict

from truecount_api.answers.books.statements.parameters import selection_of
from truecount_api.answers.books.statements.shapes import Outlook, StatementSummary
from truecount_api.answers.shapes import CodedWarning, Headline, Receipt
from truecount_queries import periods
from truecount_queries.books.statements.closed import Closed
from truecount_queries.reports import catalogue


class Report(TypedDict):
    """Stores keep this as JSON, so whatever is added to these shapes must allow for its absence."""

    then: Headline
    outlook: Outlook | None
    warnings: list[CodedWarning]
    query_version: int
    rules_version: int
    settled_through: str | None


def report_of(closed: Closed) -> Report:
    return cast(Report, orjson.loads(bytes(closed.report)))


def summary_of(closed: Closed) -> StatementSummary:
    report = report_of(closed)
    return {
        "name": closed.name,
        "closed_at": periods.rfc3339(closed.closed_at),
        "start": periods.rfc3339(closed.start),
        "end": periods.rfc3339(closed.end),
        "tz": closed.tz,
        "filters": closed.filters,
        "provisional": report["outlook"] is not None,
        "then": report["then"],
    }


def receipt_of(closed: Closed) -> Receipt:
    report = report_of(closed)
    query = catalogue.find("headline", report["query_version"])
    return {
        "name": query.name,
        "version": query.version,
        "sql": closed.sql,
        "sha256": hashlib.sha256(closed.sql.encode()).hexdigest(),
        "parameters": query.taken_from(selection_of(closed).bind()),
        "rules_version": report["rules_version"],
        "config_sha256": closed.basis.config_sha256,
        "prices_version": closed.basis.prices_version,
        "settled_through": report["settled_through"],
    }
