"""Which export stands for a day."""

import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from truecount_queries.books.bills.exports import of_file, usage_usd
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.books.bills.precedence import standing


def day(number):
    return date(2026, 6, number)


def bill(usd_by_day, *, project="", format="csv", amends=(), kind="costs", **more):
    """A day with None is idle."""
    lines = [
        BillLine(day(number), "m", "m", billed_usd=Decimal(usd), project=project)
        for number, usd in usd_by_day.items()
        if usd is not None
    ]
    days = tuple(day(number) for number in usd_by_day if number not in amends)
    return Bill("openai", kind, format, days, tuple(lines), **more)


def totals(*bills, as_newest=False):
    exports = (of_file([its], account="", as_newest=as_newest, now=now)[0] for now, its in enumerate(bills))
    found = {}
    for its in standing(exports):
        found[its.day.day] = found.get(its.day.day, 0) + usage_usd(its.lines)
    return found


def made(number):
    return datetime(2026, 6, number, 12, tzinfo=UTC)


WHOLE = bill({1: 5, 2: 6, 3: 7})
CASES = {
    "a newer one lacks a line": ([WHOLE, bill({2: None, 3: 8})], {1: 5, 2: 0, 3: 8}),
    "an older one was cut short": ([WHOLE, bill({1: 5, 2: 2})], {1: 5, 2: 6, 3: 7}),
    "one day is a correction": ([WHOLE, bill({2: 2})], {1: 5, 2: 2, 3: 7}),
    "so is a change to an earlier day": ([WHOLE, bill({1: 4, 2: 2})], {1: 4, 2: 2, 3: 7}),
    "both say when": ([bill({1: 5}, as_of=made(9)), bill({1: 9}, as_of=made(8))], {1: 5}),
    "one says when": ([WHOLE, bill({1: 9}, as_of=made(2))], {1: 5, 2: 6, 3: 7}),
    "organizations": ([bill({1: 5}, scope="a"), bill({1: 9}, scope="b"), bill({1: 6}, scope="a")], {1: 15}),
    "an unnamed one is the nearest": (
        [bill({1: 5}, scope="a"), bill({1: 90}, scope="b"), bill({1: 6})],
        {1: 96},
    ),
    "and takes its name": ([bill({1: 5}, scope="a"), bill({1: 6}), bill({1: 90}, scope="b")], {1: 96}),
    "projects": ([bill({1: 5}, project="a"), bill({1: 9}, project="b")], {1: 14}),
    "a renamed project": ([bill({1: 5}, project="a"), bill({1: 5}, project="b")], {1: 5}),
    "a name and an id": ([bill({1: 5}, project="a"), bill({1: 9}, project="b", format="api")], {1: 9}),
    "an amendment adds": (
        [bill({1: 5}), bill({1: 1, 9: 2}, amends=[1]), bill({1: 2, 9: 2}, amends=[1])],
        {1: 7, 9: 2},
    ),
}


@pytest.mark.parametrize(("bills", "expected"), CASES.values(), ids=CASES)
def test_what_stands(bills, expected):
    assert totals(*bills) == expected


def test_a_user_can_say_which_is_newer():
    assert totals(WHOLE, bill({1: 5, 2: 2}), as_newest=True) == {1: 5, 2: 2, 3: 7}


@pytest.mark.parametrize("seed", range(30))
def test_exports_that_were_each_cut_short_give_the_truth_in_any_order(seed):
    draw = random.Random(seed)
    truth = {number: draw.randrange(2, 100) for number in range(1, 21)}
    bills = [bill(truth)]
    for last in draw.sample(range(2, 20), 5):
        whole = {number: truth[number] for number in range(draw.randrange(1, last), last)}
        bills.append(bill(whole | {last: draw.randrange(1, truth[last])}))
    draw.shuffle(bills)
    assert totals(*bills) == truth
