"""Exports that were pasted into one file, and single exports whose rows repeat."""

import random
from decimal import Decimal

import pytest

from tests.ingest.bills.samples import (
    ANTHROPIC_COSTS,
    DAY,
    OCTOBER,
    OPENAI_COSTS,
    OPENROUTER_CALLS,
    as_csv,
    focus_row,
    one,
    openai_bucket,
    openai_cost,
    total,
)
from tests.support.service import shared
from truecount_queries.errors import Invalid

TWICE = "come twice, as when overlapping exports are pasted"


def anthropic(day, draw):
    """Some rows repeat every dimension, side by side, and may repeat the amount too."""
    return [
        {"usage_date_utc": f"2026-10-{day:02}", "model": model, "api_key": key, "token_type": part}
        | {"cost_usd": usd}
        for model in ("Claude Haiku 4.5", "Claude Opus 4.8")[: draw.choice([1, 2])]
        for key in "ab"[: draw.choice([1, 2])]
        for part in ("input_no_cache", "output")
        for usd in [Decimal(draw.randrange(2, 3000)) / 100] * draw.choice([1, 1, 1, 1, 1, 2])
    ]


def ungrouped_openai(day, draw):
    return [{"start_time": OCTOBER + day * DAY, "amount_value": Decimal(draw.randrange(2, 10**6)) / 1000}]


def export(truth, first, last, *, is_cut_short=False):
    return [
        {
            name: its / 2 if is_cut_short and day == last and isinstance(its, Decimal) else its
            for name, its in row.items()
        }
        for day in range(first, last + 1)
        for row in truth[day]
    ]


def sum_of(rows):
    return sum(its for row in rows for its in row.values() if isinstance(its, Decimal))


@pytest.mark.parametrize("rows_of", [anthropic, ungrouped_openai])
@pytest.mark.parametrize("seed", range(20))
def test_exports_without_their_headers_are_refused_only_if_they_overlap(rows_of, seed):
    draw = random.Random(seed)
    truth = {day: rows_of(day, draw) for day in range(1, 10)}
    whole, last = export(truth, 1, 9), draw.randrange(2, 9)
    for first in (1, last - 1, last):
        older, newer = export(truth, 1, last, is_cut_short=draw.random() < 0.5), export(truth, first, 9)
        for rows in (older + newer, newer + older):
            with pytest.raises(Invalid, match=TWICE):
                one(as_csv(*rows))
    apart = export(truth, last + 1, 9) + export(truth, 1, last)
    by_amount = sorted(whole, key=lambda row: sum_of([row]))
    by_model = sorted(whole, key=lambda row: row.get("model", ""))
    for rows in (whole, apart, by_amount, by_model, draw.sample(whole, len(whole))):
        assert total(one(as_csv(*rows))) == sum_of(whole)


def test_a_real_bill_is_refused_with_any_of_its_days_pasted_again():
    header, *rows = shared("data/anthropic-console-bill/cost.csv").read_text().splitlines()
    for day in sorted({row[:10] for row in rows})[3:]:
        older, newer = [its for its in rows if its[:10] <= day], [its for its in rows if its[:10] >= day]
        with pytest.raises(Invalid, match=f"'{day}' {TWICE}"):
            one("\n".join([header, *older, *newer]))
    with pytest.raises(Invalid, match=TWICE):
        one("\n".join([header, *sorted(rows + rows[30:50])]))


def test_a_real_bill_is_read_without_its_keys():
    rows = [its.split(",") for its in shared("data/anthropic-console-bill/cost.csv").read_text().splitlines()]
    assert total(one("\n".join(",".join(its[:3] + its[4:]) for its in rows))) == Decimal("190.34")


def test_rows_that_only_a_missing_column_would_tell_apart_add_up():
    draw = random.Random(0)
    rows = [row for day in range(1, 20) for row in anthropic(day, draw)]
    without_keys = [{name: its for name, its in row.items() if name != "api_key"} for row in rows]
    assert total(one(as_csv(*without_keys))) == sum_of(rows)
    days = [
        ungrouped_openai(day, draw)[0] | {"team": team}
        for day, team in zip((1, 2, 2, 3), "aaba", strict=True)
    ]
    assert total(one(as_csv(*days))) == sum_of(days)


@pytest.mark.parametrize(("column", "names"), [("provider_name", "ab"), ("region", "ab"), ("api_key", "12")])
def test_like_rows_that_any_column_tells_apart_add_up(column, names):
    rows = [
        {"date": f"2026-10-0{day}", "slug": slug, column: name, "usage": Decimal(day * len(slug))}
        for day in range(1, 8)
        for name in names
        for slug in ("openai/gpt-5", "openai/gpt-5-mini")
    ]
    assert total(one(as_csv(*rows))) == sum_of(rows)
    numbered = [row | {"line": number} for number, row in enumerate(rows + rows[-4:])]
    with pytest.raises(Invalid, match=TWICE):
        one(as_csv(*numbered))


def test_a_clouds_like_rows_add_up():
    regions = [focus_row(BilledCost=str(usd), RegionId=its) for usd in range(1, 8) for its in ("us", "eu")]
    assert total(one(as_csv(*regions))) == 56
    hours = [f"2026-10-02 {hour:02}:00:00" for hour in range(15)]
    now_and_then = [
        focus_row(BilledCost=str(hour), ChargePeriodStart=hours[hour], ChargePeriodEnd=hours[hour + 1])
        for hour in (*range(14), *range(1, 14, 2))
    ]
    assert total(one(as_csv(*now_and_then))) == 140


def test_a_clouds_exports_and_joined_replies():
    rows = [focus_row(BilledCost=str(usd)) for usd in range(1, 8)]
    assert total(one(as_csv(*rows, rows[0]))) == 29
    buckets = [openai_bucket(day, openai_cost(day)) for day in (1, 2, 3, 2, 3, 4)]
    for pasted in (as_csv(*rows, *rows), as_csv(*rows) * 2, buckets):
        with pytest.raises(Invalid, match=TWICE):
            one(pasted)


def test_exports_with_their_headers_must_not_overlap():
    assert total(one(ANTHROPIC_COSTS + ANTHROPIC_COSTS.replace("2026-10", "2026-11"))) == Decimal("2478.54")
    assert total(one(OPENROUTER_CALLS * 2)) == total(one(OPENROUTER_CALLS))
    with pytest.raises(Invalid, match="row 7: a second export begins here, and both have 2026-10-15"):
        one(ANTHROPIC_COSTS + ANTHROPIC_COSTS.replace("10-12", "10-16"))
    with pytest.raises(Invalid, match="both have 2026-10-02"):
        one(OPENAI_COSTS * 2)
