"""Which export stands for a day."""

import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from truecount_queries.books.bills.exports import of_file, usage_usd
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.books.bills.precedence import first_in_doubt, standing


def day(number):
    return date(2026, 6, number)


def bill(usd_by_day, *, project="", format="csv", amends=(), kind="costs", rounding=0, **more):
    """A day with None is idle, and one with a list has a charge for each project in `project`."""
    lines = [
        BillLine(
            day(number),
            "m",
            f"m{at}",
            billed_usd=Decimal(usd),
            rounding_usd=Decimal(rounding),
            project=project[at : at + 1],
        )
        for number, charges in usd_by_day.items()
        for at, usd in enumerate(charges if isinstance(charges, list) else [charges])
        if usd is not None
    ]
    days = tuple(day(number) for number in usd_by_day if number not in amends)
    return Bill("openai", kind, format, days, tuple(lines), **more)


def imported(bills, as_newest=False):
    """A bill may come with its account's name."""
    named = (its if isinstance(its, tuple) else (its, "") for its in bills)
    return [
        of_file([its], account=name, as_newest=as_newest, now=now)[0] for now, (its, name) in enumerate(named)
    ]


def totals(*bills, as_newest=False):
    exports = imported(bills, as_newest)
    found = {}
    for its in standing(exports):
        found[its.day.day] = found.get(its.day.day, 0) + usage_usd(its.lines)
    return found


def made(number):
    return datetime(2026, 6, number, 12, tzinfo=UTC)


WHOLE = bill({1: 5, 2: 6, 3: 7})
OTHER = {1: 40, 2: 20, 3: 30}
OURS, THEIRS = bill({1: 5, 2: 6, 3: 7}, key_names=["prod"]), bill(OTHER, key_names=["research"])
GROWN = {1: 5, 2: 6, 3: 9, 4: 1}
BOTH = {1: 45, 2: 26, 3: 39, 4: 1}
CASES = {
    "keys": ([OURS, THEIRS, bill(GROWN, key_names=["prod", "new"])], BOTH),
    "keys' ids": (
        [bill(its, key_names=["prod"], key_ids=[id]) for its, id in ((OTHER, "x"), (GROWN, "y"))],
        BOTH,
    ),
    "a renamed key": ([OURS, bill(GROWN, key_names=["live"])], GROWN),
    "a renamed project whose last day grew": (
        [bill({1: 5, 2: 1}, project="a"), bill(GROWN, project="b")],
        GROWN,
    ),
    "a reply replaces only its own": ([OURS, THEIRS, bill(GROWN, format="api")], BOTH),
    "a named account's fresh export": ([(WHOLE, "b"), bill(OTHER), bill(GROWN)], BOTH),
    "an account that is named later": ([WHOLE, (bill(GROWN), "main")], GROWN),
    "a discount on past days": ([WHOLE, bill({1: "4.5", 2: "5.4", 3: 7})], {1: 4.5, 2: Decimal("5.4"), 3: 7}),
    "one model's price is corrected": (
        [bill({1: [5, 9], 2: [6, 2], 3: [7, 4]}), bill({1: [5, 4], 2: [6, 1], 3: [7, 2]})],
        {1: 9, 2: 7, 3: 9},
    ),
    "late charges on every day": (
        [bill({1: 50, 2: 60, 3: 70}), bill({1: 52, 2: 61, 3: 75})],
        {1: 52, 2: 61, 3: 75},
    ),
    "all days but one are corrected": ([WHOLE, bill({1: 5, 2: 9, 3: 2})], {1: 5, 2: 9, 3: 2}),
    "two days are corrected": ([WHOLE, bill({2: 4, 3: 2})], {1: 5, 2: 4, 3: 2}),
    "all of one day is corrected": ([bill({1: [5, 9]}), bill({1: [4, 2]})], {1: 6}),
    "a renamed key, with little before the last day": (
        [
            bill({1: "0.02", 2: 6}, rounding="0.005", key_names=["prod"]),
            bill({1: "0.02", 2: 9}, rounding="0.005", key_names=["live"]),
        ],
        {1: Decimal("0.02"), 2: 9},
    ),
    "two organizations' next exports": (
        [OURS, THEIRS, bill({3: 35, 4: 1}, key_names=["prod"]), bill({3: 40, 4: 2}, key_names=["research"])],
        {1: 45, 2: 26, 3: 75, 4: 3},
    ),
    "two organizations' single days": (
        [bill({1: 5}, key_names=["prod"]), bill({1: 9}, key_names=["research"])],
        {1: 14},
    ),
    "a known account's corrections": ([bill({1: 5, 2: 6, 3: 7}, scope="a"), bill(OTHER, scope="a")], OTHER),
    "all projects after one": (
        [bill({1: 5, 2: 6, 3: 7}, project="a"), bill({1: [5, 1], 2: [6, 9], 3: [7, 2]}, project="ab")],
        {1: 6, 2: 15, 3: 9},
    ),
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
    assert first_in_doubt([], imported(bills)) == []


DOUBTFUL = {
    "the same key's name": [OURS, bill(OTHER, key_names=["prod"])],
    "no names": [WHOLE, bill(OTHER)],
    "another format": [OURS, bill(OTHER, format="api")],
    "it looks older": [bill({1: 5, 2: 6, 3: 7}, as_of=made(9)), bill(OTHER, as_of=made(8))],
    "a key is gone": [bill({1: 5}, key_names=["a", "prod"]), bill({1: 4}, key_names=["b", "prod"])],
    "a key that may have been renamed": [OURS, bill({3: 9, 4: 1}, key_names=["live"])],
    "a new key after a reply": [OURS, bill(GROWN, format="api"), bill({4: 3}, key_names=["rotated"])],
    "nearly as much, but not always more": [bill({1: 50, 2: 60, 3: 70}), bill({1: 52, 2: 58, 3: 68})],
    "only one model": [bill({1: [5, 9], 2: [6, 2], 3: [7, 4]}), WHOLE],
    "one in place of two": [OURS, THEIRS, bill({3: 8}, format="api")],
    "only one project": [
        bill({1: [5, 9], 2: [6, 2]}, project="ab", scope="s"),
        bill({1: 5, 2: 6}, project="a", scope="s"),
    ],
}


@pytest.mark.parametrize("bills", DOUBTFUL.values(), ids=DOUBTFUL)
def test_an_export_that_would_lose_anothers_dollars_is_in_doubt(bills):
    *stored, new = imported(bills)
    assert first_in_doubt(stored, [new])
    assert first_in_doubt([], [*stored, new])
    assert first_in_doubt(stored, imported(bills, as_newest=True)[-1:]) == []
    assert first_in_doubt(stored, imported([(bills[-1], "other")])) == []


def test_a_user_can_say_which_is_newer():
    assert totals(OURS, bill({3: 9}, key_names=["live"]), as_newest=True) == {1: 5, 2: 6, 3: 9}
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
    assert first_in_doubt([], imported(bills)) == []
