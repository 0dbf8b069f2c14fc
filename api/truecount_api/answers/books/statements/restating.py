"""A statement asked for later: what was reported, what is true now, and the bridge between them."""

from collections.abc import Iterator, Mapping
from typing import get_args

from truecount_analysis.statistics.ratios import Ratio, parts_of_change
from truecount_api.answers import counts
from truecount_api.answers.books.bills.share import share
from truecount_api.answers.books.statements import lines
from truecount_api.answers.books.statements.parameters import (
    ChangedParameters,
    StatementParameters,
    selection_of,
)
from truecount_api.answers.books.statements.report import receipt_of, report_of, summary_of
from truecount_api.answers.books.statements.shapes import (
    Cause,
    CauseRow,
    ChangedDecisions,
    Statement,
    Statements,
)
from truecount_api.answers.envelope import Answer, answer, at_snapshot, coded, not_sql
from truecount_api.answers.parameters import Parameters
from truecount_api.answers.shapes import CodedWarning, Headline
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.books.statements import closed
from truecount_queries.books.statements.bridge import Bridge, Change, Place
from truecount_queries.books.statements.closed import Closed, Line
from truecount_queries.books.statements.snapshot import snapshot

CAUSES: tuple[Cause, ...] = get_args(Cause)


def statements(service: Service, asked: Parameters) -> Answer[Statements]:
    data: Statements = {"rows": [summary_of(its) for its in reversed(closed.every(service.store.engine))]}
    return answer(service, not_sql("statements"), {}, asked.wait, lambda: (data, []))


def statement(service: Service, name: str, asked: StatementParameters) -> Answer[Statement]:
    engine = service.store.engine
    record = closed.named(engine, name)
    selected = selection_of(record)
    settled = service.store.count.wait(asked.wait)
    with snapshot(engine) as count, at_snapshot(count, settled=settled):
        now = counts.headline(service, selected)
        changes = Bridge(engine, record, count, selected.bind()).causes()
    return answer_for(service, record, asked.by, now, changes)


def decisions(service: Service, name: str, asked: ChangedParameters) -> Answer[ChangedDecisions]:
    engine = service.store.engine
    record = closed.named(engine, name)
    time, _, anchor = (asked.cursor or "").partition("-")
    after = Place(min(int(time), periods.END_OF_TIME), int(anchor, 16)) if asked.cursor else Place()

    def read() -> tuple[ChangedDecisions, list[CodedWarning]]:
        with snapshot(engine) as count:
            bridge = Bridge(engine, record, count, selection_of(record).bind())
            found = bridge.page(asked.cause, after, asked.limit + 1)
        page = found[: asked.limit]
        return {
            "cause": asked.cause,
            "rows": [
                {
                    "id": its.id or None,
                    "time": periods.rfc3339(its.place.time),
                    "decisions": its.decisions,
                    "correct": its.correct,
                    "spend_usd": float(its.spend_usd),
                }
                for its in page
            ],
            "next": "{}-{:016x}".format(*page[-1].place) if len(found) > len(page) else None,
        }, []

    return answer(service, not_sql("statement_decisions", "cause"), {"cause": asked.cause}, asked.wait, read)


def answer_for(
    service: Service, record: Closed, by: list[str], now: Answer[Headline], changes: Mapping[str, Change]
) -> Answer[Statement]:
    """Its receipt and warnings are those of `now`."""
    engine, report = service.store.engine, report_of(record)
    totals, sizes = closed.totals(engine, record.id), closed.line_counts(engine, record.id)
    keys = by or [key for key in record.by if sizes.get(key, 0) <= counts.MAX_BREAKDOWN_ROWS]
    before, after = report["then"]["cost_per_correct_usd"], now["data"]["cost_per_correct_usd"]
    data: Statement = {
        **summary_of(record),
        "now": now["data"],
        "change_usd": None if before is None or after is None else after - before,
        "causes": _causes(totals, [changes.get(cause, Change()) for cause in CAUSES]),
        "outlook": report["outlook"],
        "all_spend_usd": float(totals.all_spend_usd),
        "breakdowns": lines.breakdowns(engine, record.id, keys or lines.default_keys(sizes), sizes, totals),
        "labels": lines.labels_in(sizes),
        "bill": share(service, selection_of(record).bind()),
        "receipt": receipt_of(record),
        "warnings_then": report["warnings"],
    }
    own = [*without_figure(now["data"]), *_about(service, data, keys)]
    return {"query": now["query"], "data": data, "warnings": own + now["warnings"]}


def without_figure(headline: Headline) -> list[CodedWarning]:
    if headline["cost_per_correct_usd"] is not None:
        return []
    why = (
        "none of the correct decisions has a known cost"
        if headline["correct"]
        else f"none of the period's {headline['decisions']:,} decisions is correct"
        if headline["decisions"]
        else f"no decision in the period has a {headline['source']} verdict"
    )
    return [coded("nothing_correct", f"There is no cost per correct decision, since {why}.")]


def _causes(then: Line, changes: list[Change]) -> list[CauseRow]:
    parts = parts_of_change(
        Ratio(float(then.spend_usd), then.priced_correct),
        [Ratio(float(its.spend_usd), its.priced_correct) for its in changes],
    )
    return [
        {
            "cause": cause,
            "decisions": its.decisions,
            "correct": its.correct,
            "spend_usd": float(its.spend_usd),
            "unpriced": its.unpriced,
            "change_usd": parts[place] if parts else None,
        }
        for place, (cause, its) in enumerate(zip(CAUSES, changes, strict=True))
    ]


def _about(service: Service, data: Statement, keys: list[str]) -> Iterator[CodedWarning]:
    if data["provisional"]:
        yield coded("provisional", "This statement was closed while outcomes were still due.")
    if unknown := [key for key in keys if key.startswith("label.") and key not in data["labels"]]:
        message = f"Nothing in this statement states {', '.join(unknown)}, so all its spend is unclaimed."
        yield coded("unstated_labels", message, len(unknown))
    if service.store.is_erasing():
        yield coded("erasing", "An erasure is under way, so some of its changes may show under other causes.")
