"""The rates that held for a call, and what its tokens cost at them (R9)."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from importlib.metadata import version
from typing import NamedTuple

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, TieredPrices

from truecount_queries.config import Price
from truecount_queries.periods import SECOND, nanoseconds
from truecount_queries.settling.fields import PICO, Usage

BUNDLED_VERSION = version("genai-prices")

# Their models share names with hosted ones, and not their prices.
SELF_HOSTED = frozenset({"ollama", "vllm", "llamacpp", "llama_cpp", "lmstudio", "gpt4all", "local"})

_DATE = re.compile(r"[-@_](20\d\d-?[01]\d-?[0-3]\d)$")
_Rate = Decimal | TieredPrices | None


class Rates(NamedTuple):
    """Dollars per million tokens. We multiply ourselves: genai-prices takes ten times as long, for the same sum."""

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
        names = [name.lower() for name in (responding, requested) if name]
        names += [_DATE.sub("", name) for name in names]
        own = [row for name in names for row in self._own.get(name, ())]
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
    if provider in SELF_HOSTED:
        return
    for name in names:
        # The stated provider is often just the client library, so the name has its say too.
        attempts: list[tuple[str | None, str]] = [(provider, name), (provider.split(".")[0], name)]
        if "/" in name:
            vendor, rest = name.split("/", 1)
            attempts += [("openrouter", name), (vendor, rest)]
        else:
            attempts.append((None, name))
        for provider_id, model in attempts:
            if provider_id != "":
                with suppress(LookupError):
                    yield get_snapshot().find_provider_model(model, None, provider_id, None)[1]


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
