"""Importing, listing and withdrawing bills."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from pydantic import Field

from truecount.words import counted
from truecount_api.answers.books.bills.shapes import BillExport, Bills, ImportedBill
from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import Parameters, Upload
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_ingest.bills import reading
from truecount_queries import periods
from truecount_queries.books.bills import precedence, table
from truecount_queries.books.bills.accounts import Overlap
from truecount_queries.books.bills.exports import Export, of_file, usage_usd
from truecount_queries.books.bills.lines import Bill
from truecount_queries.books.bills.precedence import Standing
from truecount_queries.errors import Invalid, NotFound, Unavailable

_NAMED_STRETCHES = 12


class BillParameters(Parameters):
    account: str = Field(
        "", max_length=200, description="A name for its account. Bills of different accounts add up."
    )
    keep_untraced: bool = Field(False, description="Store it even if none of its days has a trace.")
    as_newest: bool = Field(
        False, description="Let it replace earlier imports even if it looks older, or is unlike them."
    )
    dry_run: bool = Field(False, description="Say what would be stored, and store nothing.")
    wait: float = Field(30, ge=0, le=60, description="Seconds to wait for earlier traces to be counted.")


def import_bill(service: Service, body: Upload, asked: BillParameters) -> Answer[ImportedBill]:
    engine = service.store.engine
    bills = reading.read(body.data)
    stored = table.exports(engine)
    # Clocks differ between instances, and a later import must still come later.
    now = max(time.time_ns(), *(its.imported_at + 1 for its in stored), 0)
    new = of_file(bills, account=asked.account.strip(), as_newest=asked.as_newest, now=now)
    if not any(its.lines for its in new):
        raise Invalid("The bill covers no day, so nothing was imported. Export a period that has usage.")
    untraced = _untraced(service, new, asked)
    same = [its for its in stored if its.id == new[0].id]
    # Under another name, the file moves to that account.
    is_repeat = bool(same) and new[0].account in ("", same[0].account) and not asked.as_newest
    if same:
        account = new[0].account or same[0].account
        new = same if is_repeat else of_file(bills, account=account, as_newest=asked.as_newest, now=now)
    others = [its for its in stored if its.id != new[0].id]
    if not is_repeat and (overlaps := precedence.first_in_doubt(others, new)):
        raise _account_in_doubt(overlaps)
    after = precedence.standing([*others, *new])
    replaced = _lacking(precedence.standing(stored), after, new[0].id)
    if not (asked.dry_run or is_repeat):
        table.add(engine, new, bills)
    paid = [usage_usd(its.lines) for its in precedence.standing(new) if its.export.kind == "costs"]
    if calls := {line.response_id: line for bill in bills if bill.kind == "calls" for line in bill.lines}:
        paid.append(usage_usd(calls.values()))
    data: ImportedBill = {
        "id": new[0].id,
        "dry_run": asked.dry_run,
        "already_imported": is_repeat,
        "lines": sum(len(bill.lines) for bill in bills),
        "billed_usd": float(sum(paid)) if paid else None,
        "replaced_days": len({its.day for its in replaced}),
        "replaced_usd": float(sum(usage_usd(its.lines) for its in replaced)),
        "rows": _rows(new, after),
    }
    warnings = [*untraced, *_about_the_file(bills), *_about_overlaps(new, after, replaced)]
    bound = asked.model_dump(exclude={"wait"})
    return answer(service, not_sql("bills", *bound), bound, 0, lambda: (data, warnings))


def bills(service: Service, asked: Parameters) -> Answer[Bills]:
    stored = table.exports(service.store.engine)
    data: Bills = {"rows": _rows(stored[::-1], precedence.standing(stored))}
    return answer(service, not_sql("bills"), {}, asked.wait, lambda: (data, []))


def withdraw(service: Service, id: str, asked: Parameters) -> Answer[Bills]:
    stored = table.exports(service.store.engine)
    if not (gone := [its for its in stored if its.id == id]):
        raise NotFound(f"There is no bill {id!r}. `truecount bills` lists them.")
    table.remove(service.store.engine, id)
    data: Bills = {"rows": _rows(gone, precedence.standing(stored))}
    return answer(service, not_sql("bills", "id"), {"id": id}, asked.wait, lambda: (data, []))


def _untraced(service: Service, new: Sequence[Export], asked: BillParameters) -> list[CodedWarning]:
    """Refuses a bill that nothing can be set against, since it is probably the wrong file or service."""
    is_settled = service.store.count.wait(asked.wait)
    traced = table.traced_days(service.store.engine)
    days = {day for export in new for day in export.lines}
    if days.isdisjoint(traced) and not asked.keep_untraced:
        if not is_settled:
            raise Unavailable("Traces are still being counted; import the bill afterwards.", code="busy")
        here = (
            f"The traces here are from {traced[0]} to {traced[-1]}" if traced else "There are none here yet"
        )
        raise Invalid(
            f"The bill is for days with no traces ({_stretches(days)}, in UTC), so nothing was imported."
            f" {here}. Send those days' traces first, or keep the bill anyway with `keep_untraced`"
            " (--keep-untraced).",
            code="no_traces",
        )
    charged = {day for export in new for day, lines in export.lines.items() if lines and day in export.days}
    if not (without := charged.difference(traced)):
        return []
    message = f"Billed days with no traces, whose charges show as never traced: {_stretches(without)}."
    return [coded("untraced_days", message, len(without))]


def _account_in_doubt(overlaps: Sequence[Overlap]) -> Invalid:
    export = overlaps[0].new
    ids = sorted({other.id for its in overlaps for other in its.earlier} - {export.id})
    there = sum(usage_usd(its.earlier_lines) for its in overlaps)
    here = sum(usage_usd(export.lines[its.day]) for its in overlaps)
    amounts = "" if export.kind == "usage" else f" (${here:,.2f} against ${there:,.2f})"
    return Invalid(
        f"This export differs from {f'bill {ids[0]}' if ids else 'another given with it'} on"
        f" {_stretches({its.day for its in overlaps})}{amounts}, by more than a fresh export of the same"
        " account would, so nothing was imported."
        " If it is another organization's, import it alone with a name for that `account`"
        " (--account), and both will count. If it is to replace the other, pass `as_newest` (--as-newest).",
        code="account_in_doubt",
    )


def _about_the_file(bills: Sequence[Bill]) -> Iterator[CodedWarning]:
    for note in dict.fromkeys(note for bill in bills for note in bill.notes):
        yield coded("bill_note", note)
    if rows := sum(bill.left_out_rows for bill in bills):
        usd = float(sum(bill.left_out_usd for bill in bills))
        yield coded(
            "not_models", f"Rows left out for being no model's, of ${usd:,.2f} in all: {rows:,}.", rows
        )
    if all(bill.kind == "usage" for bill in bills):
        message = "This export has tokens and no money. It helps to explain the gaps of the same days' costs."
        yield coded("tokens_only", message)


def _about_overlaps(
    new: Sequence[Export], after: Sequence[Standing], replaced: Sequence[Standing]
) -> Iterator[CodedWarning]:
    own = [its for its in after if its.export.id == new[0].id]
    if outranked := {its.day for its in _lacking(precedence.standing(new), after, "")}:
        message = (
            f"A newer export stands for {_stretches(outranked)}. If this one is the newer, import it with"
            " `as_newest` (--as-newest)."
        )
        yield coded("older_export", message, len(outranked))
    days = {its.day for its in replaced}
    sides = [[line for its in side if its.day in days for line in its.lines] for side in (replaced, own)]
    before, now = map(usage_usd, sides)
    if abs(before - now) > sum(line.rounding_usd for lines in sides for line in lines):
        message = (
            f"This replaces {counted(len(days), 'day')} of earlier exports, and ${before:,.2f} becomes"
            f" ${now:,.2f}. If it is another account's bill, import it again with a name for that `account`"
            " (--account), and both will count."
        )
        yield coded("bill_replaced", message, len(days))


def _lacking(before: Iterable[Standing], after: Iterable[Standing], besides: str) -> list[Standing]:
    """The days that no longer stand, besides one file's. Single calls add up, and so replace no day."""
    kept = {(its.export.id, its.export.place, its.day) for its in after}
    return [
        its
        for its in before
        if (its.export.id, its.export.place, its.day) not in kept
        and its.export.id != besides
        and its.export.kind != "calls"
    ]


def _rows(exports: Iterable[Export], standing: Iterable[Standing]) -> list[BillExport]:
    stands = Counter((its.export.id, its.export.place) for its in standing if its.is_covered)
    rows: list[BillExport] = []
    for export in (its for its in exports if its.lines):
        lines = [line for its in export.lines.values() for line in its]
        days = export.days or export.lines
        rows.append(
            {
                "id": export.id,
                "imported_at": periods.rfc3339(export.imported_at),
                "account": export.account or None,
                "provider": export.provider,
                "kind": export.kind,
                "format": export.format,
                "first_day": str(min(days)),
                "last_day": str(max(days)),
                "days": len(export.days),
                "standing_days": len(export.days)
                if export.kind == "calls"
                else stands[export.id, export.place],
                "billed_usd": None if export.kind == "usage" else float(usage_usd(lines)),
                "other_usd": float(sum(line.billed_usd or 0 for line in lines if line.category != "usage")),
            }
        )
    return rows


def _stretches(days: set[date]) -> str:
    """Writes days as `2026-06-18 to 2026-06-20, 2026-06-22`."""
    firsts = sorted(day for day in days if day - timedelta(1) not in days)
    lasts = sorted(day for day in days if day + timedelta(1) not in days)
    named = [str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True)]
    return ", ".join(named[:_NAMED_STRETCHES]) + (" and more" if len(named) > _NAMED_STRETCHES else "")
