"""Causes, price rows and sellers, as pure functions."""

import random
from collections import Counter
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from tests.api.books.bills.worlds import LIST, SONNET, calls_on, console_costs, days_from
from truecount.pricing.prices import PRICE_NAME_JOINT, PriceBook
from truecount.pricing.usage import PARTS
from truecount_api.answers.books.bills.share import accounted_for
from truecount_ingest.bills.reading import read
from truecount_ingest.files.price_file import read_prices
from truecount_queries.books.bills.exports import of_file
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.books.bills.precedence import standing
from truecount_queries.books.reconciliation import parts, price_rows
from truecount_queries.books.reconciliation.causes import Series
from truecount_queries.books.reconciliation.cells import sides
from truecount_queries.books.reconciliation.counted import Calls, Naming
from truecount_queries.books.reconciliation.sellers import seller
from truecount_queries.periods import END_OF_TIME

PRICE = parts.pricing(PriceBook(), "anthropic")
DAY = "2026-03-02"


def counted(calls, searches=0):
    usd = sum(sum(its.usd()) for its in calls) + Decimal(searches) / 100
    inputs, outputs = (sum(getattr(its, name) for its in calls) for name in ("input", "output"))
    tokens = {"input": inputs, "output": outputs, "web_searches": searches}
    return Calls(
        day=calls[0].time.date(),
        call_model=SONNET,
        price_name=PRICE_NAME_JOINT.join(("", SONNET, "anthropic", "")),
        id_prefix="",
        has_id=False,
        is_stated=False,
        is_unpriced=False,
        size=0,
        calls=len(calls),
        usd=usd,
        selected_calls=len(calls),
        selected_usd=usd,
        late_usd=Decimal(0),
        all_input_tokens=inputs,
        all_output_tokens=outputs,
        input_squares=sum(its.input**2 for its in calls),
        output_squares=sum(its.output**2 for its in calls),
        products=sum(its.input * its.output for its in calls),
        all_parts=[tokens.get(part.name, 0) for part in PARTS],
    )


def cells_of(bill, groups):
    bills = read(bill.encode()) if isinstance(bill, str) else bill
    return sides(standing(of_file(bills, account="", as_newest=False, now=END_OF_TIME)), [], groups).cells


def judged(bill, groups):
    cells = cells_of(bill, groups)
    return cells, Series(cells, PRICE, PRICE, lambda _: None).verdicts()


def scaled(factor):
    return tuple(rate * Decimal(factor) for rate in LIST)


def test_missing_calls_are_hardly_ever_taken_for_a_rate():
    found = Counter()
    for seed in range(60):
        draw = random.Random(seed)
        days = [
            calls_on(day, draw.choice([10, 40, 200]), seed) for day in days_from(DAY, draw.choice([1, 5]))
        ]
        share = draw.uniform(0.3, 0.9)
        traced = [counted(calls[: round(len(calls) * share)]) for calls in days]
        bill = console_costs([call for calls in days for call in calls], listed=draw.choice([LIST, None]))
        found.update(its.cause for its in judged(bill, traced)[1])
    assert found["never_traced"] >= 0.98 * found.total(), found


@pytest.mark.parametrize("seed", range(25))
def test_another_rate_is_found_and_its_rows_close_the_gap(seed):
    draw = random.Random(seed)
    days = [calls_on(day, draw.choice([40, 200]), seed) for day in days_from(DAY, draw.choice([2, 5]))]
    rates = draw.choice([scaled("0.8"), scaled("1.1"), scaled("0.5"), (Decimal("2.37"), Decimal("13.1"))])
    bill = console_costs([call for calls in days for call in calls], rates, listed=draw.choice([LIST, None]))
    cells, verdicts = judged(bill, list(map(counted, days)))
    assert {its.cause for its in verdicts} == {"different_rate"}
    lines = price_rows.as_csv(price_rows.for_cells(cells, verdicts, PRICE))
    pasted = parts.pricing(PriceBook(read_prices("\n".join(lines).encode(), "prices.csv").models), "")
    assert len(lines) == 2
    assert all(cell.is_about(parts.total(cell.counted, pasted), cell.billed_usd) for cell in cells)


@pytest.mark.parametrize(
    ("billed", "rates", "listed", "cause"),
    [
        (13, LIST, None, "never_traced"),
        (20, LIST, LIST, "never_traced"),
        (10, scaled("1.25"), None, "different_rate"),
        (10, scaled("0.8"), None, "different_rate"),
        (10, scaled("1.2"), LIST, "different_rate"),
        (20, scaled("0.9"), LIST, "never_traced"),
    ],
)
def test_ten_calls_that_are_all_alike(billed, rates, listed, cause):
    alike = [replace(its, input=100_000, output=20_000) for its in calls_on(DAY, 20)]
    _, [verdict] = judged(console_costs(alike[:billed], rates, listed=listed), [counted(alike[:10])])
    assert verdict.cause == cause


def test_charges_that_name_no_model():
    calls, day = calls_on(DAY), date.fromisoformat(DAY)
    lines = [
        BillLine(day, SONNET, "claude-sonnet-4-5", billed_usd=counted(calls).usd),
        BillLine(day, part="web_searches", billed_usd=Decimal("0.3")),
        BillLine(day, part="other", billed_usd=Decimal(4)),
    ]
    cells, verdicts = judged([Bill("anthropic", "costs", "api", (day,), tuple(lines))], [counted(calls, 30)])
    assert [(cell.gap_usd, its.cause) for cell, its in zip(cells, verdicts, strict=True)] == [
        (4, "not_calls"),
        (0, "agrees"),
    ]


def test_one_accounts_ungrouped_bill_makes_the_day_one_row():
    calls, day = calls_on(DAY), date.fromisoformat(DAY)
    half = counted(calls).usd / 2
    lines = BillLine(day, SONNET, "claude-sonnet-4-5", billed_usd=half), BillLine(day, billed_usd=half)
    bills = [Bill("anthropic", "costs", "api", (day,), (line,), str(n)) for n, line in enumerate(lines)]
    [cell] = cells_of(bills, [counted(calls)])
    assert (cell.model_id, cell.gap_usd) == ("", 0)


def test_an_excess_does_not_flatter_the_share():
    calls = calls_on(DAY)
    [cell] = cells_of(
        console_costs(calls), [counted(calls), replace(counted(calls), selected_usd=Decimal(0))]
    )
    assert accounted_for(cell) == pytest.approx(cell.billed_usd / 2)


@pytest.mark.parametrize(
    ("model", "provider", "expected", "is_told"),
    [
        (SONNET, "", "anthropic", False),
        (SONNET, "langchain", "anthropic", False),
        (SONNET, "anthropic", "anthropic", True),
        (SONNET, "aws.bedrock", "aws", True),
        (SONNET, "ollama", "ollama", True),
        (f"us.anthropic.{SONNET}-v1:0", "anthropic", "aws", True),
        ("claude-sonnet-4-5@20250929", "anthropic", "google", True),
        (f"anthropic/{SONNET}", "anthropic", "anthropic", True),
        ("anthropic/claude-sonnet-4.5", "openai", "openrouter", True),
        ("anthropic/claude-zz", "", "openrouter", True),
        ("gpt-4o", "openrouter", "openrouter", True),
        ("gpt-4o", "azure.ai.openai", "azure", True),
        ("gpt-zz", "", "openai", False),
        ("zz-small", "openai", "openai", True),
        ("zz-small", "", "", False),
    ],
)
def test_who_bills_a_call(model, provider, expected, is_told):
    assert seller(Naming("", model, provider, ""), "") == (expected, is_told)
