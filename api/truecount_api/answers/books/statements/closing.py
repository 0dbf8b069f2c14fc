"""Closes a period: its headline and all that explains it are frozen under a name."""

import time

import msgspec
import orjson

from truecount_api.answers import counts
from truecount_api.answers.books.statements import restating
from truecount_api.answers.books.statements.outlook import outlook
from truecount_api.answers.books.statements.parameters import CloseParameters, selection
from truecount_api.answers.books.statements.report import Report
from truecount_api.answers.books.statements.shapes import Statement
from truecount_api.answers.envelope import Answer, at_snapshot
from truecount_api.answers.graders import standing
from truecount_api.answers.parameters import HeadlineParameters
from truecount_api.answers.setup import config_state
from truecount_api.answers.shapes import CodedWarning, Headline
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.books.statements import closed
from truecount_queries.books.statements.closed import Closed
from truecount_queries.errors import BadParameter, Unavailable

# With one of these, the figure is known to lack what the service has, and a statement cannot be mended.
_UNFINISHED = {"settling", "recounting", "backfilling", "grading"}


def close(service: Service, asked: CloseParameters) -> Answer[Statement]:
    (start, end), now, filters = asked.period(), time.time_ns(), asked.filters()
    if start >= min(end, now):
        raise BadParameter("from", "The period is empty or has not begun, so it cannot be closed.")
    selected = selection(filters, start, end, asked.tz).model_copy(update={"version": asked.version})
    closed.require_free(service.store.engine, asked.name)
    of_service = _wait_until_whole(service, asked.wait)

    with service.store.freezing(asked.name) as freezing, at_snapshot(freezing.count):
        selected, headline = _with_verdicts(service, selected)
        bound = selected.bind()
        _refuse_unfinished(headline["warnings"])
        then, progress = headline["data"], freezing.count.progress
        freezing.copy(bound)
        report: Report = {
            "then": then,
            "outlook": outlook(service, bound, (start, end), then, freezing.totals().priced_correct, now),
            "warnings": restating.without_figure(then) + headline["warnings"] + of_service,
            "query_version": asked.version,
            "rules_version": headline["query"]["rules_version"],
            "settled_through": headline["query"]["settled_through"],
        }
        record = Closed(
            id=freezing.id,
            name=asked.name,
            closed_at=now // periods.SECOND * periods.SECOND,
            start=start,
            end=end,
            tz=asked.tz,
            filters=filters | ({"source": [selected.source]} if selected.source else {}),
            by=asked.by,
            basis=progress.basis,
            cursor=progress.counted.cursor,
            sql=headline["query"]["sql"],
            report=msgspec.Raw(orjson.dumps(report)),
        )
        freezing.finish(record)
    return restating.answer_for(service, record, [], headline, {})


def _with_verdicts(
    service: Service, asked: HeadlineParameters
) -> tuple[HeadlineParameters, Answer[Headline]]:
    """A name is taken for good, so the default source must not leave a statement needlessly empty."""
    headline = counts.headline(service, asked)
    if asked.source or headline["data"]["decisions"]:
        return asked, headline
    by_reality = asked.model_copy(update={"source": "reality"})
    of_outcomes = counts.headline(service, by_reality)
    return (by_reality, of_outcomes) if of_outcomes["data"]["decisions"] else (asked, headline)


def _wait_until_whole(service: Service, seconds: float) -> list[CodedWarning]:
    found = config_state.caught_up(service, 0) + standing.caught_up(service, 0)
    _refuse_unfinished(found)
    if not service.store.count.wait(seconds) or service.store.count.status.recount:
        raise Unavailable("Some data is not counted yet; close the statement when it is.", code="busy")
    return found


def _refuse_unfinished(warnings: list[CodedWarning]) -> None:
    for warning in warnings:
        if warning["code"] in _UNFINISHED:
            raise Unavailable(f"Nothing was closed. {warning['message']}", code="busy")
