"""Bills as people save them, and bad ones."""

import csv
import gzip
import io
import json
import random
import re
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from tests.ingest.bills.samples import (
    ANTHROPIC_COSTS,
    OPENAI_COSTS,
    OPENROUTER_CALLS,
    anthropic_bucket,
    anthropic_cost,
    as_csv,
    days,
    encoded,
    focus_row,
    one,
    openai_bucket,
    openai_cost,
    page,
    total,
    zipped,
)
from truecount_ingest.bills.reading import read
from truecount_queries.errors import Invalid, Problem

PAGES = [
    page(openai_bucket(1), more="a"),
    page(openai_bucket(2, openai_cost(1.5)), more="b"),
    page(openai_bucket(3, openai_cost(2)), openai_bucket(4)),
]
SAVED_REPLIES = {
    "array": PAGES,
    "lines": "\n".join(map(json.dumps, PAGES)),
    "appended": "\ufeff" + "".join(json.dumps(its, indent=2) for its in PAGES),
    "buckets": [bucket for its in PAGES for bucket in its["data"]],
    "files": zipped({f"page{number}.json": its for number, its in enumerate(PAGES)}),
    "a page twice": [*PAGES[:2], *PAGES[1:]],
    "begun again": [*PAGES[:2], *PAGES],
    "all twice": PAGES * 2,
}


@pytest.mark.parametrize("form", SAVED_REPLIES)
def test_pages_however_they_were_saved(form):
    bill = one(SAVED_REPLIES[form])
    assert (total(bill), days(bill), bill.notes) == (3.5, [1, 2, 3, 4], ())


def test_a_reply_without_its_last_page_says_so():
    bill = one(PAGES[:2])
    assert days(bill) == [1, 2]
    assert "incomplete" in bill.notes[0]
    assert "from 2026-10-03 on are missing" in bill.notes[0]


def test_a_second_request_is_not_added_to_an_unfinished_first():
    again = page(*(bucket for its in PAGES for bucket in its["data"]))
    first, second = read(encoded([*PAGES[:2], again]))
    assert (total(first), total(second)) == (1.5, 3.5)
    assert "counts once" in second.notes[0]


def test_files_named_as_parts_are_added_up_only_for_a_cloud():
    newer = ANTHROPIC_COSTS.replace("0.07", "0.08")
    bills = read(zipped({"part1.csv": ANTHROPIC_COSTS, "part2.csv": newer}))
    assert [str(total(bill)) for bill in bills] == ["1239.27", "1239.28"]


def resaved(delimiter, day, amount):
    rows = list(csv.reader(io.StringIO(ANTHROPIC_COSTS)))
    for row in rows[1:]:
        row[0], row[7], row[8] = day(date.fromisoformat(row[0])), amount(row[7]), amount(row[8])
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return "\ufeff" + text.getvalue()


def as_workbook():
    book = openpyxl.Workbook()
    book.active.append(["Sum of cost_usd", 1239.27])
    sheet = book.create_sheet("Costs")
    header, *rows = csv.reader(io.StringIO(ANTHROPIC_COSTS))
    for row in [header, *([date.fromisoformat(a), *b[:6], *map(float, b[6:8]), *b[8:]] for a, *b in rows)]:
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


RESAVED = {
    "American": lambda: resaved(",", lambda day: f"{day:%m/%d/%Y}", lambda usd: f"${float(usd):,.2f} "),
    "short years": lambda: resaved(",", lambda day: f"{day:%m/%d/%y}", lambda usd: str(float(usd))),
    "German": lambda: resaved(";", lambda day: f"{day:%d.%m.%Y}", lambda usd: usd.replace(".", ",")),
    "unformatted": lambda: resaved(",", lambda day: (day - date(1899, 12, 30)).days, str),
    "titled": lambda: f"October's bill\n\n{ANTHROPIC_COSTS}\nTotal,,,,,,,1239.27",
    "workbook": as_workbook,
    "packed workbook": lambda: zipped({"bill.xlsx": as_workbook(), "__MACOSX/._bill.xlsx": "\0"}),
    "gzip": lambda: gzip.compress(ANTHROPIC_COSTS.encode()),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_export_reads_like_the_original(form):
    assert one(RESAVED[form]()) == one(ANTHROPIC_COSTS)


@pytest.mark.parametrize("written", ["-2.30", "($2.30)", "-$2.30"])
def test_an_amount_may_be_negative(written):
    assert one(ANTHROPIC_COSTS.replace("2.30", written)).lines[0].billed_usd == Decimal("-2.30")


def test_amounts_that_a_spreadsheet_rounded_allow_for_it():
    rounded = re.sub(r"0\.0028\d+|0E-6176", "0.00", OPENAI_COSTS)
    assert [one(its).lines[0].rounding_usd for its in (rounded, OPENAI_COSTS)] == [Decimal("0.005"), 0]


BAD = [
    (
        OPENAI_COSTS.replace("6176,usd", "6176,eur"),
        "row 4, column 'amount_currency': 'eur' is another currency",
    ),
    (page(anthropic_bucket(1, anthropic_cost("1", currency="EUR"))), "'EUR' is another currency"),
    (ANTHROPIC_COSTS.replace("cost_usd", "cost_eur"), "is in EUR"),
    (ANTHROPIC_COSTS.replace("1234.50", "€12"), "row 4, column 'cost_usd': '€12' is in another currency"),
    (ANTHROPIC_COSTS.replace("1234.50", "CA$12"), "another currency"),
    (ANTHROPIC_COSTS.replace("1234.50", "NaN"), "row 4, column 'cost_usd': 'NaN' is not a number"),
    (ANTHROPIC_COSTS.replace("1234.50", "1e30"), "over the limit"),
    (ANTHROPIC_COSTS.replace("1234.50", ""), "row 4, column 'cost_usd': it has no value"),
    (ANTHROPIC_COSTS.replace("2026-10-15", "2026-10-35"), "row 5, column 'usage_date_utc'"),
    (ANTHROPIC_COSTS.replace("2026-10-15", "2062-10-15"), "check its dates"),
    ("usage_date_utc,cost_usd\n7/2/2026,1\n7/3/2026,1", "ambiguous"),
    (ANTHROPIC_COSTS.splitlines()[0], "no charges"),
    (OPENROUTER_CALLS.replace("35985", "-1"), "row 2, column 'tokens_prompt'"),
    ("ticket,outcome\n1,ok", r"unknown shape \(its columns: 'ticket', 'outcome'\)"),
    ({"hello": "world"}, "unknown shape"),
    ([1, 2], "unknown shape"),
    (page(openai_bucket(1, {"images": 2})), "unknown shape"),
    ([PAGES[0], page(openai_bucket(2, openai_cost("x")))], "page 2, row 1, column 'amount.value'"),
    (
        page(openai_bucket(1, openai_cost(1), openai_cost(None))),
        "row 2, column 'amount.value': it has no value",
    ),
    (page(anthropic_bucket(1, anthropic_cost("1"), anthropic_cost(None))), "row 2, column 'amount'"),
    ([PAGES[1], {"error": {"message": "Rate limit"}}], "a provider's error"),
    (page(openai_bucket(1)), "no charges"),
    (json.dumps(PAGES)[:-9], "not whole JSON"),
    ("[" * 100_000, "too deep"),
    (gzip.compress(ANTHROPIC_COSTS.encode())[:-9], "cut short"),
    (zipped({"good.csv": ANTHROPIC_COSTS, "bad.csv": "a,b\n1,2"}), "bad.csv is of an unknown shape"),
    (b"%PDF-1.7", "PDF"),
    (b"", "empty"),
]


@pytest.mark.parametrize(("data", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(Problem, match=cause):
        read(encoded(data))


def test_a_file_with_no_header_is_not_quoted_with_its_addresses():
    with pytest.raises(Invalid) as refusal:
        one("\n".join(OPENAI_COSTS.splitlines()[2:4]))
    assert "example.com" not in str(refusal.value)


def test_a_damaged_file_is_read_or_refused_and_never_crashes():
    chance = random.Random(0)
    replies = PAGES, page(anthropic_bucket(1, anthropic_cost("1"), anthropic_cost("2")), more="a")
    samples = ANTHROPIC_COSTS, OPENAI_COSTS, OPENROUTER_CALLS, as_csv(focus_row()), *replies
    pieces = [b"", b"null", b"[]", b"{}", b"-", b"1e99", b'"', b"\xff", b"0", b"true", b"\n"]
    refused = 0
    for _ in range(400):
        data = encoded(chance.choice(samples))
        word = chance.choice(list(re.finditer(rb'"[^"]*"|[\w.:-]+', data)))
        data = data[: word.start()] + chance.choice(pieces) + data[word.end() :]
        if chance.random() < 0.1:
            data = bytearray(zipped({"bill": data}))
            data[chance.randrange(len(data))] ^= 255
        try:
            assert read(bytes(data))
        except Problem:
            refused += 1
    assert 100 < refused < 350


def test_an_upload_as_a_form_is_told_how_to_send_the_file():
    with pytest.raises(Invalid, match="came as a form"):
        one(f'--a\r\nContent-Disposition: form-data; name="file"\r\n\r\n{ANTHROPIC_COSTS}\r\n--a--\r\n')
