"""Causes, price rows and sellers, as pure functions."""

import random
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest

from tests.api.books.bills.worlds import LIST, SONNET, calls_on, console_costs, console_tokens, days_from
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
from truecount_queries.books.reconciliation.counted import Calls, Copies, Naming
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


def judged(bill, groups, copies=None):
    cells = cells_of(bill, groups)
    return cells, Series(cells, PRICE, PRICE, lambda _: copies).verdicts()


def copies_among(calls):
    """As copies.sql gives them."""
    found = [Decimal(0)] * 3
    for (inputs, outputs), count in Counter((its.input, its.output) for its in calls).items():
        like = [its for its in calls if (its.input, its.output) == (inputs, outputs)]
        extra = count - len({its.time for its in like}), count - 1, count // 2
        found = [usd + times * sum(like[0].usd()) for usd, times in zip(found, extra, strict=True)]
    return Copies(*found)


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
    assert set(found) <= {"never_traced", "unknown"}
    assert found["never_traced"] >= 0.8 * found.total(), found


@pytest.mark.parametrize("short_days", [[2], range(5)])
def test_other_days_show_that_a_small_bills_gap_is_no_rate(short_days):
    days = [
        [replace(its, input=its.input // 30, output=its.output // 30) for its in calls_on(day)]
        for day in days_from(DAY, 5)
    ]
    bill = console_costs([call for calls in days for call in calls])
    traced = [counted(calls[: 36 - 4 * at] if at in short_days else calls) for at, calls in enumerate(days)]
    causes = ["never_traced" if at in short_days else "agrees" for at in range(5)]
    assert [its.cause for its in judged(bill, traced)[1]] == causes


def test_a_price_that_rose_on_a_small_bills_last_day_is_not_taken_for_calls():
    *before, last = (
        [replace(its, input=its.input // 30, output=its.output // 30) for its in calls_on(day)]
        for day in days_from(DAY, 3)
    )
    bill = (
        console_costs(before[0] + before[1])
        + console_costs(last, (Decimal(4), Decimal(18))).partition("\n")[2]
    )
    verdict = judged(bill, [counted(its) for its in (*before, last)])[1][-1]
    assert "different_rate" in (verdict.cause, *verdict.possible)


@pytest.mark.parametrize("listed", [LIST, None])
@pytest.mark.parametrize("kinds", [1, 3, 1000])
def test_dollars_alone_give_the_right_cause_or_name_it_among_others(kinds, listed):
    found = Counter()
    for seed, count in enumerate([4, 10, 10, 12, 30, 30, 60, 120]):
        draw = random.Random(seed)
        shrink, pool = draw.choice([1, 10]), calls_on(DAY, count + count // 2, seed)
        pool = [
            replace(its, input=like.input // shrink, output=like.output // shrink)
            for its, like in ((its, pool[n % kinds]) for n, its in enumerate(pool))
        ]
        calls = pool[:count]
        worlds = [
            ("different_rate", calls, calls, scaled(its)) for its in ("0.5", "0.9", "1.055", "1.1", "2")
        ]
        worlds += [("different_rate", calls, calls, (Decimal("3.75"), Decimal("17.5")))]
        if shrink == 1 and count >= 30:  # a small bill's rounding hides an odd price
            worlds += [("different_rate", calls, calls, (Decimal("3.37"), Decimal("17.1")))]
        worlds += [("never_traced", pool[: count + more], calls, LIST) for more in (1, count // 2)]
        late = [replace(its, time=its.time + timedelta(hours=5)) for its in calls]
        worlds += [("counted_twice", calls, calls + again, LIST) for again in (calls, late)]
        for cause, billed, traced, rates in worlds:
            bill = console_costs(billed, rates, listed=listed)
            _, [verdict] = judged(bill, [counted(traced)], copies_among(traced))
            assert verdict.cause in (cause, "agrees") or cause in verdict.possible, (seed, rates, verdict)
            found[verdict.cause] += 1
    assert {"different_rate", "never_traced", "counted_twice"} <= set(found)
    assert ("unknown" in found) == (not listed)


@pytest.mark.parametrize(("tier", "factor"), [("batch", "0.5"), ("priority", "1.75")])
def test_a_tier_that_no_trace_states_may_be_the_cause_even_at_list_prices(tier, factor):
    calls, rates = calls_on(DAY), scaled(factor)
    bill = console_costs(calls[:25], listed=LIST, usage_type="message")
    bill += console_costs(calls[25:], rates, listed=rates, usage_type=tier).partition("\n")[2]
    _, [verdict] = judged(bill, [counted(calls)])
    assert (verdict.cause, "different_rate" in verdict.possible) == ("unknown", True)


def test_tokens_of_priority_tier_that_the_costs_lack_are_no_discount():
    calls = calls_on(DAY)
    tokens = console_tokens(calls[:25], usage_type="standard")
    tokens += console_tokens(calls[25:], usage_type="priority").partition("\n")[2]
    _, [verdict] = judged(
        [*read(console_costs(calls[:25]).encode()), *read(tokens.encode())], [counted(calls)]
    )
    assert verdict.cause == "not_billed"


def test_one_organizations_tokens_are_no_evidence_about_two():
    ours, theirs = calls_on(DAY), calls_on(DAY, seed="theirs")
    files = [
        console_costs(ours, api_key="a"),
        console_costs(theirs, api_key="b"),
        console_tokens(ours, api_key="a"),
    ]
    bills = [bill for its in (*files, console_tokens(theirs, api_key="b")) for bill in read(its.encode())]
    [some], [both] = (cells_of(its, [counted(ours + theirs)]) for its in (bills[:3], bills))
    assert (some.billed_usage, both.billed_usage) == (None, both.usage)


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
        (13, LIST, None, "unknown"),
        (10, scaled("1.1"), None, "unknown"),
        (11, LIST, LIST, "never_traced"),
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
