"""The one reading of prices, for the runner and the service (R9).

The service asks for a `schedule`, from which its last stage picks and multiplies as `cost` does here.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache
from importlib.metadata import version
from itertools import pairwise
from typing import NamedTuple

from genai_prices.data_snapshot import find_provider_by_id, get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, StartDateConstraint, TieredPrices, TimeOfDateConstraint

from truecount.usage import PARTS, Part, apart

BUNDLED_VERSION = version("genai-prices")
EPOCH = date(1970, 1, 1)
SECOND = 10**9
DAY = 86_400 * SECOND
ZERO = Decimal(0)
PRICE_NAME_JOINT = "\x1f"

# Self-hosted models share names with hosted ones, and not their prices.
_OWN_SERVER = re.compile(r"(ollama|(hosted_)?vllm|llama.?cpp|llamafile|lm.?studio|gpt4all|local)(\b|_)")
# Names that tell their provider, where genai-prices does not see it.
_TELLING_NAMES = {
    "aws": re.compile(r"arn:aws:bedrock|([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|deepseek)\.[a-z]"),
    "openai": re.compile(r"text-embedding-(3|ada)"),
}
_GOOGLE_PATH = re.compile(r"^(.*publishers/[^/]+/)?models/")
_SIZE = re.compile(r"(?<=[-:])[0-9.]+b\b")
_DATE = re.compile(r"[-@_](20\d\d-?[01]\d-?[0-3]\d)$")
_BY_NAME = {part.name: part for part in PARTS}
# What genai-prices calls each part's rate.
_PRICE_KEYS = {
    part.name: f"{part.unit}_kcount" if part.per == 1000 else part.unit.removesuffix("tokens") + "mtok"
    for part in PARTS
}


@dataclass(frozen=True)
class Price:
    """A team's own, in US dollars for a million tokens or a thousand requests."""

    model: str
    input: Decimal
    output: Decimal
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    since: datetime | None = None
    other_parts: Mapping[str, Decimal] = field(default_factory=dict)
    tier: str = ""
    above_tokens: int = 0


class Rates(NamedTuple):
    """Dollars for a million tokens or a thousand requests, for the calls that meet the conditions."""

    origin: str  # it is empty where the cost is unknown
    model: str
    by_part: Mapping[str, Decimal] = {}
    per_thousand_calls: Decimal = ZERO
    since: int = 0
    daily_from: int = 0  # the seconds of the UTC day between which they hold
    daily_to: int = DAY // SECOND
    above_tokens: int = 0  # past a tier's start, its rates hold for all of a call's tokens

    def of(self, part: Part) -> Decimal | None:
        if part.name in self.by_part or not part.priced_like:
            return self.by_part.get(part.name)
        return self.of(_BY_NAME[part.priced_like])

    def for_one(self, part: Part) -> Decimal | None:
        """To as many places as the last stage keeps."""
        rate = self.of(part)
        return None if rate is None else Decimal(f"{rate / part.per:.21f}")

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
    """`counts` are as `usage.completed` gives them, and `tier` as `usage.tier` does."""

    def __init__(self, own_prices: Iterable[Price] = ()) -> None:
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
        """Of these, the first whose conditions a call meets holds for it."""
        responding, requested, provider, tier = price_name.split(PRICE_NAME_JOINT, 3)
        names = [name for name in (responding, requested) if name]
        names = list(dict.fromkeys(names + [_DATE.sub("", name) for name in names]))
        own = [rates for name in names for rates in self._own.get((name.lower(), tier), ())]
        if tier:
            # A team with its own price does not pay the list's, and another tier may cost more or less.
            standard = (rates for name in names for rates in self._own.get((name.lower(), ""), ()))
            own += [rates._replace(origin="", model="", by_part={}) for rates in standard]
        model = next(_bundled_models(names, provider.lower()), None)
        return own + (list(bundled_schedule(model, tier)) if model else [])


def _since(price: Price) -> int:
    return _nanoseconds(price.since) if price.since else 0


def _nanoseconds(moment: datetime) -> int:
    return (moment - datetime.combine(EPOCH, time(), UTC)) // timedelta(microseconds=1) * 1000


def _bundled_models(names: list[str], provider: str) -> Iterator[ModelInfo]:
    servers = (provider, *(name.lower() for name in names if "/" in name))
    if any(map(_OWN_SERVER.match, servers)):
        return
    for name in names:
        for seller, listed_as in _listings(_GOOGLE_PATH.sub("", name), provider):
            try:
                model = get_snapshot().find_provider_model(listed_as, None, seller, None)[1]
            except LookupError:
                continue
            # Some entries match by prefix, and would price deepseek-r1:8b as the full model.
            other_size = _SIZE.sub("0b", listed_as.lower())
            if other_size == listed_as.lower() or not model.is_match(other_size):
                yield model


def _listings(name: str, provider: str) -> Iterator[tuple[str | None, str]]:
    """Whose price lists to try, likeliest first, and by which name. None is the model's maker."""
    prefix, _, rest = name.lower().partition("/")
    sellers = get_snapshot().providers
    if stated := find_provider_by_id(sellers, provider.split(".")[0]) or find_provider_by_id(
        sellers, provider
    ):
        yield stated.id, name
        if rest and find_provider_by_id(sellers, prefix) is stated:
            yield stated.id, rest
        # A maker's name is often just the client library's, and OpenRouter passes makers' prices on.
        # Any other host has prices of its own.
        if not stated.model_match and stated.id != "openrouter":
            return
    yield from ((seller, name) for seller, shape in _TELLING_NAMES.items() if shape.match(name))
    if not rest:
        yield None, name
        return
    # With capitals, it is a repository of weights, which anyone may be serving.
    if name.islower():
        yield "openrouter", name
    yield prefix, rest


def bundled_schedule(model: ModelInfo, tier: str = "") -> Iterator[Rates]:
    """It asks genai-prices for the prices of each stretch of time in which they stay the same."""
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
            # The list dates a tier from when it was first noted. It held before that, while the standard did.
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
