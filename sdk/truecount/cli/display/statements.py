"""Statements, for a person to read."""

from truecount import books, words
from truecount.cli.display.layout import Heading, Lines, fields, paragraph, table
from truecount.client import Answer
from truecount.statements import prose, tables
from truecount.statements.causes import CAUSES


def listed(answer: Answer[books.Statements]) -> Lines:
    if not answer.data["rows"]:
        yield "No statement has been closed. Close a month with `truecount statement close YYYY-MM`."
        return
    yield from table(
        ["Name", "Period", "Filters", "Closed", "By", "Per correct"],
        (
            [
                row["name"],
                prose.period(row),
                prose.selection(row),
                f"{prose.local(row['closed_at'], row['tz']):%Y-%m-%d}" + ", provisional" * row["provisional"],
                row["then"]["source"],
                words.per_correct(row["then"]["cost_per_correct_usd"], row["then"]["correct"]),
            ]
            for row in answer.data["rows"]
        ),
        text=[0, 1, 2],
        figures=1,
    )


def closed(answer: Answer[books.Statement], most: int) -> Lines:
    return [*_reported(answer.data), *_parts(answer.data, most)]


def statement(answer: Answer[books.Statement], most: int | None = None) -> Lines:
    """A breakdown shows its `most` dearest values."""
    data = answer.data
    yield from _reported(data)
    if warnings := prose.worth_adding(data["warnings_then"]):
        yield from ["", Heading("Warnings at closing")]
        for warning in warnings:
            yield from paragraph(warning, "  ")
    yield from ["", *bridge(data), *_parts(data, most)]


def bridge(data: books.Statement) -> Lines:
    yield from paragraph(prose.change(data))
    if prose.moved(data):
        yield from _table(tables.bridge(data))


def _reported(data: books.Statement) -> Lines:
    then, closed_at = data["then"], prose.when(data["closed_at"], data["tz"])
    yield Heading(f"Statement {data['name']}" + " (provisional)" * data["provisional"])
    yield from fields(
        [("Period", prose.period(data)), ("Filters", prose.selection(data)), ("Closed", closed_at)]
    )
    reason = prose.why_no_figure(then)
    figure = "none" if reason else words.money(then["cost_per_correct_usd"])
    yield from [
        "",
        Heading(f"Reported cost per correct decision, by {words.source(then['source'])}: {figure}"),
    ]
    yield from paragraph(reason or "", "  ")
    yield from fields(prose.facts(then))
    if outlook := prose.outlook(data):
        yield from ["", *paragraph(f"Provisional: {outlook}")]


def _parts(data: books.Statement, most: int | None) -> Lines:
    breakdowns = [tables.breakdown(data, its, most) for its in data["breakdowns"] if its["rows"]]
    for breakdown in breakdowns:
        yield from _table(breakdown)
    yield from ["", *paragraph(f"{prose.ABOUT_BREAKDOWNS * bool(breakdowns)} {prose.bill(data)}".strip())]


def _table(its: tables.Table) -> Lines:
    # In brackets, our own rows are not taken for a user's values.
    rows = ([f"({row.title})" if row.role == "apart" else row.title, *row.figures] for row in its.rows)
    yield from ["", Heading(its.title), *table(its.header, rows, text=[0], figures=len(its.header) - 1)]
    yield from paragraph(" ".join(its.notes))


def changed(answer: Answer[books.ChangedDecisions]) -> Lines:
    data, cause = answer.data, CAUSES[answer.data["cause"]]
    yield Heading(f"{cause.title}: {cause.meaning.lower()}")
    if not data["rows"]:
        yield "There is no decision to list."
        return
    yield from table(
        ["Id", "Time", "Decisions", "Correct", "Spend"],
        (
            [
                row["id"] or "(no longer counted)",
                words.moment(row["time"]),
                *(f"{row[name]:+,}" if row[name] else "0" for name in ("decisions", "correct")),
                words.signed_money(row["spend_usd"]),
            ]
            for row in data["rows"]
        ),
        figures=3,
    )
    if data["next"]:
        yield f"There are more: add --all, or --cursor {data['next']}"
