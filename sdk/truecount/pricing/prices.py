"""The one reading of prices, for the runner and the service (R9).

The service asks for a `schedule`, from which its last stage picks and multiplies as `cost` does here.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from genai_prices.data_snapshot import DataSnapshot, get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, StartDateConstraint, TieredPrices, TimeOfDateConstraint

from truecount.pricing.listings import Listing, find_listing
from truecount.pricing.price_list import PriceList
from truecount.pricing.usage import PARTS, Part, apart

EPOCH = date(1970, 1, 1)
SECOND = 10**9
DAY = 86_400 * SECOND
ZERO = Decimal(0)
PRICE_NAME_JOINT = "\x1f"
NO_MODEL = PRICE_NAME_JOINT * 2  # how a price name begins if it names no model

_DATE = re.compile(r"[-@_](20\d\d-?[01]\d-?[0-3]\d)$")
_BY_NAME = {part.name: part for part in PARTS}
# What genai-prices calls each part's rate.
_PRICE_KEYS = {
    part.name: f"{part.unit}_kcount" if part.per == 1000 else part.unit.removesuffix("tokens") + "mtok"
    for part in PARTS
}


@dataclass(frozen=True)
class Price:
    """A team's own price for a model, in US dollars for a million tokens or a thousand requests."""

    model: str
    input: Decimal
    output: Decimal
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    since: datetime | None = None
    other_parts: Mapping[str, Decimal] = field(default_factory=dict)
    tier: str = ""
    above_tokens: int = 0


@dataclass(frozen=True)
class Discount:
    """A share that is taken off a seller's list prices."""

    seller: str  # as the list names it
    share: Decimal
    since: datetime | None = None


class Rates(NamedTuple):
    """Dollars for a million tokens or a thousand requests, for the calls that meet the conditions."""

    origin: str  # it is empty where the cost is unknown
    model: str
    by_part: Mapping[str, Decimal] = {}
    per_thousand_calls: Decimal = ZERO
    since: int = 0
    daily_from: int = 0  # with `daily_to`, the seconds of the UTC day in which the rates hold
    daily_to: int = DAY // SECOND
    above_tokens: int = 0  # above this many input tokens, the rates hold for all of a call's tokens
    discount: Decimal = ZERO  # the share that has been taken off the list's rates

    def of(self, part: Part) -> Decimal | None:
        if part.name in self.by_part or not part.priced_like:
            return self.by_part.get(part.name)
        return self.of(_BY_NAME[part.priced_like])

    def for_one(self, part: Part) -> Decimal | None:
        """Returns the price of one token or request, to as many places as the last stage keeps."""
        rate = self.of(part)
        return None if rate is None else Decimal(f"{rate / part.per:.21f}")

    def less(self, discount: Discount) -> "Rates":
        paid = 1 - discount.share
        return self._replace(
            by_part={name: rate * paid for name, rate in self.by_part.items()},
            per_thousand_calls=self.per_thousand_calls * paid,
            since=max(self.since, _since(discount)),
            discount=discount.share,
        )

    def hold_for(self, input_tokens: int, time_ns: int) -> bool:
        in_hours = self.daily_from <= time_ns % DAY // SECOND < self.daily_to
        return self.since <= time_ns and self.above_tokens < input_tokens and in_hours

    def cost(self, counts: Mapping[str, int]) -> Decimal | None:
        if (parts := apart(counts)) is None:
            return None
        with localcontext(prec=60, rounding=ROUND_HALF_UP):
            total = self.per_thousand_calls / 1000
            for part, count in zip(PARTS, parts, strict=False):
                if (rate := self.for_one(part)) is not None:
                    total += rate * count
                elif count:
                    return None
            return round(total, 12)


class PriceBook:
    """Finds calls' rates and costs. `counts` come from `usage.completed`, and `tier` from `usage.tier`."""

    def __init__(
        self,
        own_prices: Iterable[Price] = (),
        discounts: Iterable[Discount] = (),
        price_list: PriceList | None = None,
    ) -> None:
        self._discounts = sorted(discounts, key=_since, reverse=True)
        self._price_list = price_list
        self._own: dict[tuple[str, str], list[Rates]] = {}
        for price in sorted(own_prices, key=lambda its: (its.above_tokens, _since(its)), reverse=True):
            stated = {part.name: getattr(price, part.name, None) for part in PARTS} | dict(price.other_parts)
            by_part = {name: rate for name, rate in stated.items() if rate is not None}
            rates = Rates(
                "user_price", price.model, by_part, since=_since(price), above_tokens=price.above_tokens
            )
            self._own.setdefault((price.model.lower(), price.tier), []).append(rates)
        self.schedule = lru_cache(maxsize=4096)(self._look_up)

    def rates(
        self,
        counts: Mapping[str, int],
        *,
        response_model: str = "",
        request_model: str = "",
        provider: str = "",
        tier: str = "",
        time_ns: int,
    ) -> Rates | None:
        schedule = self.schedule(PRICE_NAME_JOINT.join((response_model, request_model, provider, tier)))
        found = next((its for its in schedule if its.hold_for(counts.get("input", 0), time_ns)), None)
        return found if found and found.origin else None

    def cost(
        self,
        counts: Mapping[str, int],
        *,
        response_model: str = "",
        request_model: str = "",
        provider: str = "",
        tier: str = "",
        time_ns: int,
    ) -> Decimal | None:
        names = {"response_model": response_model, "request_model": request_model, "provider": provider}
        rates = self.rates(counts, **names, tier=tier, time_ns=time_ns)
        return rates.cost(counts) if rates else None

    def _look_up(self, price_name: str) -> list[Rates]:
        """Returns a schedule of rates. The first whose conditions a call meets holds for that call."""
        responding, requested, provider, tier = price_name.split(PRICE_NAME_JOINT, 3)
        names = [name for name in (responding, requested) if name]
        names = list(dict.fromkeys(names + [_DATE.sub("", name) for name in names]))
        own = [rates for name in names for rates in self._own.get((name.lower(), tier), ())]
        if tier:
            # A team with its own price does not pay the list's, so a tier that it has not priced is unknown.
            standard = (rates for name in names for rates in self._own.get((name.lower(), ""), ()))
            own += [rates._replace(origin="", model="", by_part={}) for rates in standard]
        listed = self._price_list.snapshot if self._price_list else get_snapshot()
        if not (listing := find_listing(listed, names, provider)):
            return own
        full = list(listed_schedule(listing, tier))
        discounts = (its for its in self._discounts if its.seller == listing.seller.id)
        return own + [rates.less(discount) for discount in discounts for rates in full] + full


def _since(price: Price | Discount) -> int:
    return _nanoseconds(price.since) if price.since else 0


def _nanoseconds(moment: datetime) -> int:
    return (moment - datetime.combine(EPOCH, time(), UTC)) // timedelta(microseconds=1) * 1000


def listed_rates(listed: DataSnapshot) -> Iterator[Rates]:
    """Yields all the rates that a list could give any call."""
    for seller in listed.providers:
        for model in seller.models:
            tiers = {str(tier) for its in model.price_variants or () for tier in its.when.values()}
            for tier in {"", *tiers}:
                yield from listed_schedule(Listing(seller, model), tier)


def listed_schedule(listing: Listing, tier: str = "") -> Iterator[Rates]:
    """Yields a model's listed rates, for each stretch of time in which they stay the same."""
    model = listing.model
    # A host that resells at the maker's standard prices need not have the maker's tiers.
    if tier and not any(model is its for its in listing.seller.models):
        return
    context = dict.fromkeys(("service_tier", "processing", "speed"), tier) if tier else {}
    variants = [its for its in model.price_variants or () if its.when.items() <= context.items()]
    entries = [] if isinstance(model.prices, ModelPrice) else model.prices
    limits = [entry.constraint for entry in entries] + [variant.constraint for variant in variants]
    days = {its.start_date for its in limits if isinstance(its, StartDateConstraint)}
    hours = [its for its in limits if isinstance(its, TimeOfDateConstraint)]
    seconds = {_second_of_day(moment) for its in hours for moment in (its.start_time, its.end_time)}
    noted = [its.constraint.start_date for its in variants if isinstance(its.constraint, StartDateConstraint)]
    first_noted = datetime.combine(min(noted) if 0 < len(noted) == len(variants) else EPOCH, time(), UTC)
    for day in sorted(days | {EPOCH}, reverse=True):
        midnight = datetime.combine(day, time(), UTC)
        for start, end in pairwise(sorted(seconds | {0, DAY // SECOND})):
            moment = midnight + timedelta(seconds=start)
            # The list dates a tier from when it was first noted. We take it to hold before that too, for as
            # long as the standard price was the same.
            if moment < first_noted and model.get_prices(moment) == model.get_prices(first_noted):
                moment = first_noted + timedelta(seconds=start)
            is_sold = not tier or any(not its.constraint or its.constraint.active(moment) for its in variants)
            for rates in _by_size(model, model.get_prices(moment, context)) if is_sold else [Rates("", "")]:
                yield rates._replace(since=_nanoseconds(midnight), daily_from=start, daily_to=end)


def _by_size(model: ModelInfo, price: ModelPrice) -> Iterator[Rates]:
    stated = {name: rate for name, key in _PRICE_KEYS.items() if (rate := vars(price).get(key)) is not None}
    # An entry with no token rate is billed some other way, or its price is not known.
    if "input" not in stated and not model.id.endswith(":free"):
        yield Rates("", "")
        return
    starts = {tier.start for rate in stated.values() if isinstance(rate, TieredPrices) for tier in rate.tiers}
    for start in sorted(starts | {0}, reverse=True):
        by_part = {"input": ZERO, "output": ZERO} | {
            name: _above(start, rate) for name, rate in stated.items()
        }
        per_call = _above(start, vars(price).get("requests_kcount") or ZERO)
        yield Rates("bundled_price", model.id, by_part, per_call, above_tokens=start)


def _above(start: int, rate: Decimal | TieredPrices) -> Decimal:
    if isinstance(rate, TieredPrices):
        return next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base)
    return rate


def _second_of_day(moment: time) -> int:
    return _nanoseconds(datetime.combine(date(2000, 1, 2), moment, moment.tzinfo or UTC)) % DAY // SECOND
