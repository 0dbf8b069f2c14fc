"""A cell's dollars, part by part: input, output, cache reads and so on."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import NamedTuple

from truecount.pricing.prices import PriceBook, Rates
from truecount.pricing.usage import PARTS
from truecount_queries.books.bills.exports import ZERO, usage_usd
from truecount_queries.books.reconciliation.cells import Cell, rounding
from truecount_queries.books.reconciliation.counted import Calls
from truecount_queries.periods import DAY, EPOCH

BY_NAME = {part.name: part for part in PARTS}

Pricing = Callable[[Calls], Rates | None]


class Charge(NamedTuple):
    usd: Decimal
    rounding_usd: Decimal


def pricing(book: PriceBook, provider: str) -> Pricing:
    """Gives calls' rates at noon of their day. `provider` stands in if they state only a cost."""

    def rates(calls: Calls) -> Rates | None:
        naming = calls.naming
        return book.rates(
            {"input": calls.all_input_tokens // calls.calls},
            response_model=naming.responding,
            request_model=naming.requested,
            provider=naming.provider if calls.price_name else provider,
            tier=naming.tier,
            time_ns=(calls.day - EPOCH.date()).days * DAY + DAY // 2,
        )

    return rates


def billed_parts(cell: Cell) -> dict[str, Charge]:
    """Empty unless the bill splits all of the calls' charges."""
    lines = defaultdict(list)
    for line in cell.call_lines:
        lines[line.part].append(line)
    if not lines.keys() <= BY_NAME.keys():
        return {}
    return {part: Charge(usage_usd(its), rounding(its)) for part, its in lines.items()}


def billed_as(part: str, billed: Iterable[str]) -> str:
    """A bill may have one line for several parts, as it has for reasoning and other output."""
    return next((its for its in (part, *BY_NAME[part].within[::-1]) if its in billed), part)


def costs(counted: Iterable[Calls], price: Pricing, billed: Iterable[str] = ()) -> dict[str, Decimal] | None:
    """What the calls' tokens cost at some rates, by the billed parts. It is None if any has no rate."""
    found: defaultdict[str, Decimal] = defaultdict(Decimal)
    for calls in counted:
        if not calls.tokens or not (rates := price(calls)):
            return None
        for part, count in calls.tokens.items():
            if (rate := rates.for_one(BY_NAME[part])) is None:
                return None
            found[billed_as(part, billed)] += rate * count
    return dict(found)


def total(counted: Iterable[Calls], price: Pricing) -> Decimal | None:
    found = costs(counted, price)
    return None if found is None else sum(found.values(), ZERO)
