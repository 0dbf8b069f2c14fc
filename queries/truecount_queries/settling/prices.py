"""The rates that held for a call, and what its tokens cost at them (R9)."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from importlib.metadata import version
from typing import NamedTuple

from genai_prices.data_snapshot import find_provider_by_id, get_snapshot
from genai_prices.types import ModelInfo, TieredPrices

from truecount_queries.config import Price
from truecount_queries.periods import SECOND, nanoseconds
from truecount_queries.settling.fields import PICO, Usage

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
_Rate = Decimal | TieredPrices | None


class Rates(NamedTuple):
    """Dollars per million tokens. We multiply ourselves: genai-prices takes ten times as long."""

    origin: str
    model: str
    input: _Rate
    output: _Rate
    cache_read: _Rate
    cache_write: _Rate
    per_thousand_calls: _Rate = None

    def cost(self, usage: Usage) -> Decimal:
        total, read, written = (
            usage.all_input_tokens or 0,
            usage.cache_read_tokens or 0,
            usage.cache_write_tokens or 0,
        )
        parts = (
            (self.input, total - read - written),
            (self.input if self.cache_read is None else self.cache_read, read),
            (self.input if self.cache_write is None else self.cache_write, written),
            (self.output, usage.output_tokens or 0),
            (self.per_thousand_calls, 1000),
        )
        micro = sum((_at(rate, total) * count for rate, count in parts if rate and count), Decimal(0))
        return (micro / 10**6).quantize(PICO, ROUND_HALF_UP)


class PriceBook:
    def __init__(self, prices: Iterable[Price]) -> None:
        self._own: dict[str, list[tuple[int, Rates]]] = {}
        for price in sorted(prices, key=_since, reverse=True):
            rates = Rates(
                "user_price", price.model, price.input, price.output, price.cache_read, price.cache_write
            )
            self._own.setdefault(price.model.lower(), []).append((_since(price), rates))
        self._schedule = lru_cache(maxsize=4096)(self._look_up)

    def rates(self, usage: Usage, time: int) -> Rates | None:
        if not usage.all_input_tokens or usage.garbled:
            return None
        return self._schedule(usage.response_model, usage.request_model, usage.provider)(time)

    def _look_up(self, responding: str, requested: str, provider: str) -> Callable[[int], Rates | None]:
        names = [name for name in (responding, requested) if name]
        names += [_DATE.sub("", name) for name in names]
        own = [row for name in names for row in self._own.get(name.lower(), ())]
        model = next(_bundled_models(names, provider.lower()), None)

        def rates_at(time: int) -> Rates | None:
            for since, rates in own:
                if since <= time:
                    return rates
            return _bundled_rates(model, time) if model else None

        return rates_at


def _since(price: Price) -> int:
    return nanoseconds(price.since) if price.since else 0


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


def _bundled_rates(model: ModelInfo, time: int) -> Rates | None:
    stated = vars(model.get_prices(datetime.fromtimestamp(time // SECOND, UTC)))
    # An entry with no token rate is billed some other way, or its price is not known.
    if stated.get("input_mtok") is None and not model.id.endswith(":free"):
        return None
    names = "input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "requests_kcount"
    return Rates("bundled_price", model.id, *map(stated.get, names))


def _at(rate: Decimal | TieredPrices, input_tokens: int) -> Decimal:
    """Past a tier's start, its rate holds for all of a call's tokens."""
    if isinstance(rate, TieredPrices):
        return next((tier.price for tier in reversed(rate.tiers) if input_tokens > tier.start), rate.base)
    return rate
