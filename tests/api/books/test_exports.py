"""The page to print and the workbook, from answers that are written out."""

import html
import random
import re
from datetime import UTC, datetime
from decimal import Decimal
from io import BytesIO
from typing import get_args
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from tests.api.books.example import PROVISIONAL, answer, line
from truecount.statements import prose, tables
from truecount.statements.causes import CAUSES
from truecount_api.answers.books.exports.page import page
from truecount_api.answers.books.exports.workbook import workbook
from truecount_api.answers.books.statements.shapes import Cause
from truecount_api.http.downloads import attachment
from truecount_queries import periods

NOW = datetime(2026, 12, 1, tzinfo=UTC)
LINES = [line("Acme", 6, 4, 20.0), line(None, 1, 0, 4.0), line("Globex", 3, 1, 6.0)]


def text_of(found):
    body = page(found, NOW).decode().partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<.*?>", " ", body)).split())


def book_of(found):
    return openpyxl.load_workbook(BytesIO(workbook(found, NOW)))


def test_every_cause_has_its_words():
    assert tuple(CAUSES) == get_args(Cause)


def test_the_page_says_it_all_in_order():
    text, at = text_of(answer(LINES, **PROVISIONAL)), 0
    for part in (
        "Provisional 2026-10 1 October 2026 to 31 October 2026 (Europe/Paris)",
        "Closed on 1 November 2026, 09:00 CET",
        "$6.000000 Correct according to the real outcome",
        "95% interval $5.400000 to $6.600000",
        "as low as $3.000000, or as high as $22.50",
        "Two decisions have no known cost.",
        "costs $3.000000, 50.0% less than was reported",
        "Reported 10 5 $30.00 $6.000000 Repriced",
        "Today 10 5 $15.00 $3.000000",
        "$45.00, or 90.0%, of the $50.00 billed by openai",
        "Acme 6 4 $20.00 $5.000000 $30.00 66.7% Globex",
        "Unclaimed: no customer 1 0 $4.00 none correct $6.00 13.3% Total 10 5 $30.00 $6.000000 $45.00 100%",
        "ab" * 32,
    ):
        assert part in text[at:], text
        at = text.index(part, at)
    assert "rovisional" not in page(answer(LINES), NOW).decode().partition("<body>")[2]


def test_users_text_is_no_markup_in_the_page():
    name = '</title><img src="a.png"><script>1</script>\u202e'
    made = page(answer([line(name)], keys=[f"label.{name}"], name=name, filters={name: [name]}), NOW).decode()
    assert not re.search(r"<(img|script|link|a)\b|url\(|@import|\u202e", made)
    assert html.unescape(made).count(name[:-1]) == 7


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([], "No decision was graded by the real outcome (reality)."),
        ([line("Acme", 3, 0)], "Of 3 decisions, none was correct."),
        ([line("Acme", 2, 1, 0.0, 2)], "None of the correct decisions has a known cost."),
    ],
)
def test_no_figure_gives_the_reason(lines, reason):
    assert reason in text_of(answer(lines))
    assert dict(book_of(answer(lines))["Statement"].values)["Reported cost per correct decision"] == reason


def test_a_period_that_is_not_whole_days_has_its_times():
    data = answer([], start="2026-10-01T10:30:00Z", end="2026-10-02T00:00:00Z", tz="UTC")["data"]
    assert prose.period(data) == "1 October 2026, 10:30 UTC until 2 October 2026, 00:00 UTC"
    assert prose.period(data | {"start": "2026-10-01T00:00:00Z"}) == "1 October 2026 (UTC)"
    open_ends = {"start": periods.rfc3339(0), "end": periods.rfc3339(periods.END_OF_TIME)}
    assert prose.period(data | open_ends) == "All time"


def test_shown_amounts_add_up_or_say_why_not():
    def usd(cell):
        return 0 if "<" in cell else Decimal(re.sub("[$,]", "", cell))

    draw, noted = random.Random(1), set()
    for _ in range(200):
        lines = [line(str(at), spend_usd=10 ** draw.uniform(-8, 3)) for at in range(draw.randint(1, 8))]
        data = answer(lines)["data"]
        for table, columns in (
            (tables.bridge(data), (2, 3)),
            (tables.breakdown(data, data["breakdowns"][0], most=4), (2, 4)),
        ):
            *parts, total = (row.figures for row in table.rows)
            adds_up = all(sum(usd(its[at]) for its in parts) == usd(total[at]) for at in columns)
            assert (tables.ROUNDED not in table.notes) == adds_up, table
            assert "$0.00" not in {cell for its in parts for cell in its}
            noted.add(adds_up)
    assert noted == {True, False}


def test_the_workbook_has_numbers_that_add_up():
    book = book_of(answer([*LINES, line("Initech", spend_usd=1 / 3)], **PROVISIONAL))
    assert book.sheetnames == ["Statement", "Changes", "Chargeback by customer"]
    for sheet, columns in (("Changes", "CDEFG"), ("Chargeback by customer", "BCDFGHI")):
        for column in columns:
            _, *parts, total = book[sheet][column]
            assert {its.data_type for its in (*parts, total)} == {"n"}
            assert sum(its.value for its in parts) == pytest.approx(total.value, rel=1e-14)
    lines = book["Chargeback by customer"]
    assert [its.value for its in lines["A"]][3:] == ["Initech", "(Unclaimed: no customer)", "Total"]
    assert (lines["D4"].value, lines["D4"].number_format) == (pytest.approx(1 / 3), '"$"#,##0.00')
    summary = dict(book["Statement"].values)
    assert (summary["Status"], summary["Share of the bills"]) == ("Provisional", 0.9)
    assert summary["Closed"].isoformat() == "2026-11-01T09:00:00"


def test_users_text_stays_text_in_the_workbook():
    kept = [
        "=1+1",
        "+1",
        "-1",
        "@A1",
        "007",
        "1e5",
        "#N/A",
        "TRUE",
        "2026-10",
        " a ",
        "_x0041_",
        "<&>",
        "顧客",
    ]
    changed = {"a\x00\x1b\uffff": r"a\u0000\u001b\uffff", "😀" * 20_000: "😀" * 16_383 + "…"}
    found = answer([line(value) for value in [*kept, *changed]], name="=A1")
    book = book_of(found)
    cells = book["Chargeback by customer"]["A"][1:-1]
    assert [unescape(its.value) for its in cells] == [*kept, *changed.values()]
    assert {(its.data_type, its.quotePrefix) for its in (*cells, book["Statement"]["B1"])} == {("s", True)}
    with ZipFile(BytesIO(workbook(found, NOW))) as parts:
        assert [name for name in parts.namelist() if b"<f>" in parts.read(name)] == []


def test_any_label_makes_a_sheet_that_excel_opens():
    keys = ["team", "TEAM", "a/b:[c]*?\\'", "x" * 40, "x" * 41, "😀" * 20, "\x01"]
    names = book_of(answer(LINES, keys=[f"label.{key}" for key in keys])).sheetnames[2:]
    assert len({name.lower() for name in names}) == len(keys)
    assert max(len(name.encode("utf-16-le")) for name in names) <= 62
    assert not re.search(r"[][:*?/\\'\x01]", "".join(names))


def test_a_files_name_is_safe_in_a_header():
    assert attachment('..\\Q4 "é"\r\n;', "xlsx") == (
        "attachment; filename=\"statement-Q4.xlsx\"; filename*=UTF-8''statement-Q4-%C3%A9.xlsx"
    )
