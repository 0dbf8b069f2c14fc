"""R9: the rates that may hold for a model's calls. The last stage picks one for each call, and multiplies."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from importlib.metadata import version
from typing import NamedTuple

from genai_prices.data_snapshot import find_provider_by_id, get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, StartDateConstraint, TieredPrices, TimeOfDateConstraint

from truecount_queries.config import Price
from truecount_queries.periods import DAY, SECOND, nanoseconds
from truecount_queries.rules.decisions.costs import PRICE_NAME_JOINT, ZERO

BUNDLED_VERSION = version("genai-prices")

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
_PARTS = "input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "requests_kcount"


class Rates(NamedTuple):
    """Dollars per million tokens, for the calls that meet the conditions."""

    origin: str  # it is empty where the cost is unknown
    model: str
    input: Decimal = ZERO
    output: Decimal = ZERO
    cache_read: Decimal = ZERO
    cache_write: Decimal = ZERO
    per_thousand_calls: Decimal = ZERO
    since: int = 0
    daily_from: int = 0  # the seconds of the UTC day between which they hold
    daily_to: int = DAY // SECOND
    above_tokens: int = 0  # past a tier's start, its rates hold for all of a call's tokens


class PriceBook:
    def __init__(self, prices: Iterable[Price]) -> None:
        self._own: dict[str, list[Rates]] = {}
        for price in sorted(prices, key=_since, reverse=True):
            parts = _with_cache_rates(price.input, price.output, price.cache_read, price.cache_write)
            rates = Rates("user_price", price.model, *parts, since=_since(price))
            self._own.setdefault(price.model.lower(), []).append(rates)
        self.schedule = lru_cache(maxsize=4096)(self._look_up)

    def _look_up(self, price_name: str) -> list[Rates]:
        """Of these, the first whose conditions a call meets holds for it."""
        responding, requested, provider = price_name.split(PRICE_NAME_JOINT, 2)
        names = [name for name in (responding, requested) if name]
        names += [_DATE.sub("", name) for name in names]
        own = [rates for name in dict.fromkeys(names) for rates in self._own.get(name.lower(), ())]
        model = next(_bundled_models(names, provider.lower()), None)
        return own + (list(bundled_schedule(model)) if model else [])


def _since(price: Price) -> int:
    return nanoseconds(price.since) if price.since else 0


def _with_cache_rates(
    input: Decimal, output: Decimal, read: Decimal | None, write: Decimal | None
) -> tuple[Decimal, Decimal, Decimal, Decimal]:
    return input, output, input if read is None else read, input if write is None else write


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


def bundled_schedule(model: ModelInfo) -> Iterator[Rates]:
    if isinstance(model.prices, ModelPrice):
        yield from _by_tier(model, model.prices)
        return
    for entry in reversed(model.prices):  # the last one takes precedence
        when = entry.constraint
        for rates in _by_tier(model, entry.prices):
            if isinstance(when, StartDateConstraint):
                yield rates._replace(since=nanoseconds(datetime.combine(when.start_date, time(), UTC)))
            elif isinstance(when, TimeOfDateConstraint):
                start, end = _second_of_day(when.start_time), _second_of_day(when.end_time)
                hours = [(start, end)] if start <= end else [(start, rates.daily_to), (0, end)]
                yield from (rates._replace(daily_from=first, daily_to=last) for first, last in hours)
            else:
                yield rates
    if all(entry.constraint for entry in model.prices):
        yield from _by_tier(model, model.prices[0].prices)


def _by_tier(model: ModelInfo, price: ModelPrice) -> Iterator[Rates]:
    stated = [vars(price).get(part) for part in _PARTS]
    # An entry with no token rate is billed some other way, or its price is not known.
    if stated[0] is None and not model.id.endswith(":free"):
        yield Rates("", "")
        return
    starts = {tier.start for rate in stated if isinstance(rate, TieredPrices) for tier in rate.tiers}
    for start in sorted(starts | {0}, reverse=True):
        input, output, read, write, per_call = (_above(start, rate) for rate in stated)
        parts = _with_cache_rates(input or ZERO, output or ZERO, read, write)
        yield Rates("bundled_price", model.id, *parts, per_call or ZERO, above_tokens=start)


def _above(start: int, rate: Decimal | TieredPrices | None) -> Decimal | None:
    if isinstance(rate, TieredPrices):
        return next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base)
    return rate


def _second_of_day(moment: time) -> int:
    return nanoseconds(datetime.combine(date(2000, 1, 2), moment, moment.tzinfo or UTC)) % DAY // SECOND
