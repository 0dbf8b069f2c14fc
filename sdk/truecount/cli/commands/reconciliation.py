"""The commands that set imported bills against the count, list them and withdraw them."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from truecount import books
from truecount.cli.display.layout import Heading, Lines, fields, paragraph, table
from truecount.cli.options import asks
from truecount.cli.output import Format, show
from truecount.client import Answer, Client
from truecount.client import filters as takes
from truecount.words import counted, moment, money

_EXPLAINED = 10  # gaps whose evidence is printed


@asks(takes.Reconciliation)
def reconciliation(client: Client, format: Format, **filters: Any) -> None:
    show(client.reconciliation(**filters), format, _report)


@asks(takes.UnmatchedCalls)
def unmatched_calls(client: Client, format: Format, **filters: Any) -> None:
    show(client.unmatched_calls(**filters), format, _calls)


@asks(takes.Bills)
def bills(client: Client, format: Format, **options: Any) -> None:
    show(client.bills(**options), format, lambda answer: _bills(answer.data["rows"]))


@asks(takes.WithdrawBill)
def withdraw_bill(
    client: Client,
    format: Format,
    id: Annotated[str, typer.Argument(metavar="ID", help="As `truecount bills` lists it.")],
    **options: Any,
) -> None:
    show(
        client.withdraw_bill(id, **options),
        format,
        lambda answer: ["Withdrawn:", *_bills(answer.data["rows"])],
    )


def _report(answer: Answer[books.Reconciliation]) -> Lines:
    data, rows = answer.data, answer.data["rows"]
    if not rows:
        yield Heading("Nothing is billed")
    else:
        # Bills are read in cents, unless all of this one is less than a dollar.
        places = 2 if max(data["billed_usd"], data["counted_usd"]) >= 1 else 6
        billed, traced = (_dollars(usd, places) for usd in (data["billed_usd"], data["counted_usd"]))
        yield Heading(f"Billed {billed}, counted {traced}: a gap of {_dollars(data['gap_usd'], places)}")
        yield from fields(
            (_words(its["cause"]), f"{_dollars(its['gap_usd'], places)} in {counted(its['rows'], 'row')}")
            for its in data["causes"]
        )
        yield ""
        header = ("Day", "Provider", "Model", "Likely cause", "Billed", "Counted", "Gap")
        yield from table(header, (_cells(row, places) for row in rows), text=[2], figures=3)
        yield from _evidence(rows)
    apart = [
        (f"{its['provider']}: {its['category']}", _dollars(its["billed_usd"]))
        for its in data["other_charges"]
    ]
    apart += [("counted, with no bill", money(data["unbilled_usd"]))] * bool(data["unbilled_usd"])
    if apart:
        yield from ("", Heading("In no row"), *fields(apart))
    if data["price_rows"]:
        yield from ("", Heading("For the price file, in place of any row with the same model and date"))
        yield from data["price_rows"]


def _cells(row: books.ReconciliationRow, places: int) -> list[str]:
    return [
        row["day"],
        row["provider"],
        row["model"] or "(no model)",
        _words(row["cause"]),
        _dollars(row["billed_usd"], places),
        _dollars(row["counted_usd"], places) + "+" * bool(row["unpriced_calls"]),
        _dollars(row["gap_usd"], places),
    ]


def _evidence(rows: Sequence[books.ReconciliationRow]) -> Lines:
    """A day with no calls needs no explaining."""
    gaps = [row for row in rows if row["reason"] and (row["calls"] or row["cause"] != "never_traced")]
    if gaps:
        yield from ("", Heading("Evidence" if len(gaps) <= _EXPLAINED else "Evidence for the greatest gaps"))
    for row in sorted(gaps, key=lambda row: -abs(row["gap_usd"]))[:_EXPLAINED]:
        yield from paragraph(f"{row['day']} {row['model'] or row['provider']}: {row['reason']}", "  ")
    if any(row["billed_only_calls"] or row["counted_only_calls"] or row["other_cost_calls"] for row in rows):
        yield from ("", "`truecount unmatched-calls` lists the calls that differ.")


def _calls(answer: Answer[books.UnmatchedCalls]) -> Lines:
    rows = [
        [
            moment(row["time"]),
            _words(row["match"]),
            row["model"] or "",
            row["response_id"] or "",
            "" if row["match"] == "counted_only" else money(row["billed_usd"]),
            "" if row["match"] == "billed_only" else money(row["counted_usd"]),
        ]
        for row in answer.data["rows"]
    ]
    header = ("Time", "Match", "Model", "Response id", "Billed", "Counted")
    return table(header, rows, text=[2, 3], figures=2) if rows else ["No call differs."]


def _bills(exports: Sequence[books.BillExport]) -> Lines:
    rows = [
        [
            its["id"],
            its["provider"] + (f" ({its['account']})" if its["account"] else ""),
            f"{its['first_day']} to {its['last_day']}",
            f"{its['standing_days']} of {its['days']}",
            "tokens only" if its["billed_usd"] is None else _dollars(its["billed_usd"]),
        ]
        for its in exports
    ]
    header = ("Id", "Provider", "Period", "Days in force", "Billed")
    return table(header, rows, text=[1], figures=2) if rows else ["No bill has been imported."]


def _dollars(usd: float, places: int = 2) -> str:
    return f"{'-' * (round(usd, places) < 0)}${abs(usd):,.{places}f}"


def _words(code: str) -> str:
    return code.replace("_", " ")


ALL = (reconciliation, unmatched_calls, bills, withdraw_bill)
