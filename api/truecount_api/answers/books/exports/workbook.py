"""A statement as an Excel workbook. Numbers are stored whole, and only their formats round them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from io import BytesIO
from typing import NamedTuple

from openpyxl import Workbook
from openpyxl.styles import Alignment
from openpyxl.utils import get_column_letter

from truecount import words
from truecount.statements import prose, tables
from truecount_api.answers.books.exports.cells import FONTS, Figure, cell, sheet_name
from truecount_api.answers.books.exports.receipt import receipts
from truecount_api.answers.books.statements.shapes import Statement, StatementBreakdown
from truecount_api.answers.envelope import Answer

_COUNT = "#,##0"
_SHARE = "0.0%"
_TIME = "yyyy-mm-dd hh:mm"
_AS_TEXT = Alignment(horizontal="left", vertical="top", wrap_text=True)
_AS_FIGURE = Alignment(horizontal="right", vertical="top", wrap_text=True)


class _Row(NamedTuple):
    cells: Sequence[Figure | str]
    role: str = ""


def workbook(answer: Answer[Statement], now: datetime) -> bytes:
    data, book = answer["data"], Workbook(write_only=True)
    book.properties.creator = "Truecount"
    _add_sheet(book, "Statement", [36, 100], _summary(answer, now), text_columns=2)
    _add_sheet(book, "Changes", [18, 46, *[15] * 5], _bridge(data), text_columns=2)
    for its in data["breakdowns"]:
        _add_sheet(book, tables.title(its["by"]), [40, *[15] * 8], _breakdown(data, its), text_columns=1)
    book.save(file := BytesIO())
    return file.getvalue()


def _add_sheet(
    book: Workbook, title: str, widths: list[int], rows: Iterable[_Row], text_columns: int
) -> None:
    sheet = book.create_sheet(sheet_name(title, book.sheetnames))
    sheet.freeze_panes = "A2"
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.fitToHeight = 0
    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    for row in rows:
        sheet.append(
            cell(sheet, content, FONTS.get(row.role), _AS_TEXT if at < text_columns else _AS_FIGURE)
            if content != ""
            else None
            for at, content in enumerate(row.cells)
        )


def _dollars(like: float | None) -> str:
    return '"$"#,##0.' + "0" * words.decimal_places(like or 0.1)


def _per_correct(usd: float | None, correct: int, like: float | None = None) -> Figure:
    return Figure(words.per_correct(None, correct) if usd is None else usd, _dollars(like or usd))


def _spend(usd: float, unpriced: int, like: float) -> Figure:
    return Figure(words.UNKNOWN if unpriced and not usd else usd, _dollars(like))


def _summary(answer: Answer[Statement], now: datetime) -> Iterator[_Row]:
    data = answer["data"]
    then, outlook, bill = data["then"], data["outlook"], data["bill"]
    low, high = then["cost_per_correct_ci"] or (None, None)

    def time(rfc3339: str) -> Figure:
        return Figure(prose.local(rfc3339, data["tz"]).replace(tzinfo=None), _TIME)

    def usd(amount: float | None) -> Figure | None:
        return None if amount is None else Figure(amount, _dollars(amount))

    def share(part: float | None) -> Figure | None:
        return None if part is None else Figure(part, _SHARE)

    stated: list[tuple[str, Figure | str | None]] = [
        ("Status", "Provisional" if data["provisional"] else "Final"),
        ("Period", prose.period(data)),
        ("Filters", prose.selection(data)),
        ("Closed", time(data["closed_at"])),
        (
            "Reported cost per correct decision",
            prose.why_no_figure(then) or usd(then["cost_per_correct_usd"]),
        ),
        ("95% interval, from", usd(low)),
        ("95% interval, to", usd(high)),
        ("Correct according to", prose.who(then)),
        ("Decisions", Figure(then["decisions"], _COUNT)),
        ("Correct", Figure(then["correct"], _COUNT)),
        ("Correct rate", share(then["correct_rate"])),
        ("Graded spend", _spend(then["spend_usd"], then["unpriced"], then["spend_usd"])),
        ("Decisions of unknown cost", Figure(then["unpriced"], _COUNT)),
        ("All spend", usd(data["all_spend_usd"])),
        ("Coverage", share(then["coverage"])),
        ("Why it is provisional", prose.outlook(data)),
        ("It could be as low as", outlook and usd(outlook["low_usd"])),
        ("It could be as high as", outlook and usd(outlook["high_usd"])),
        *(("Warning at closing", its) for its in prose.worth_adding(data["warnings_then"])),
        ("Exported", time(now.isoformat())),
        ("Since closing", prose.change(data)),
        *(("Warning today", its) for its in prose.worth_adding(answer["warnings"], data["warnings_then"])),
        ("The providers' bills", prose.bill(data)),
        ("Billed", bill and usd(bill["billed_usd"])),
        ("Of that, counted here", bill and usd(bill["counted_usd"])),
        ("Share of the bills", bill and share(bill["share"])),
        ("The breakdowns", prose.ABOUT_BREAKDOWNS),
        ("Rounding", "Cells hold unrounded amounts, which add up. Only their display is rounded."),
        *((f"Receipt: {name.lower()}", text) for name, text in receipts(answer)),
    ]
    yield _Row(["Statement", data["name"]], "heading")
    yield from (_Row([name, value]) for name, value in stated if value)


def _bridge(data: Statement) -> Iterator[_Row]:
    steps = tables.steps(data)
    most = max(abs(its.spend_usd) for its in steps)
    each = steps[0].per_correct_usd or steps[-1].per_correct_usd
    yield _Row(["Line", "Meaning", "Decisions", "Correct", "Unpriced", "Spend", "Per correct"], "heading")
    for its in steps:
        is_end = its.role == "sum"
        figures = [
            *(Figure(number, _COUNT) for number in (its.decisions, its.correct, its.unpriced)),
            _spend(its.spend_usd, its.unpriced * is_end, most),
            _per_correct(its.per_correct_usd, its.correct if is_end else 1, each),
        ]
        yield _Row([its.title, its.meaning, *figures], its.role)


def _breakdown(data: Statement, breakdown: StatementBreakdown) -> Iterator[_Row]:
    whole = data["all_spend_usd"]
    headings = ["Decisions", "Correct", "Graded spend", "Per correct", "All spend", "Share"]
    yield _Row(
        [tables.key_name(breakdown["by"]), *headings, "Unpriced decisions", "Unpriced calls"], "heading"
    )
    for its in tables.lines(data, breakdown):
        figures: list[Figure | str] = [
            Figure(its.decisions, _COUNT),
            Figure(its.correct, _COUNT),
            _spend(its.spend_usd, its.unpriced, whole),
            _per_correct(its.per_correct_usd, its.correct) if its.decisions else "",
            _spend(its.all_spend_usd, its.unpriced_calls, whole),
            Figure(its.all_spend_usd / whole, _SHARE) if whole else "",
            Figure(its.unpriced, _COUNT),
            Figure(its.unpriced_calls, _COUNT),
        ]
        yield _Row([f"({its.title})" if its.role == "apart" else its.title, *figures], its.role)
