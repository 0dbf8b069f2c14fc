"""Finds the rates that held for a call (R9). The multiplying is done in SQL, once its copies are merged."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from importlib.metadata import version

import orjson
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from truecount_queries.config import Price
from truecount_queries.periods import nanoseconds
from truecount_queries.settling.fields import Usage

BUNDLED_VERSION = version("genai-prices")

# Their models share names with hosted ones, and not their prices.
SELF_HOSTED = frozenset({"ollama", "vllm", "llamacpp", "llama_cpp", "lmstudio", "gpt4all", "local"})

_DATE = re.compile(r"[-@_](20\d\d-?[01]\d-?[0-3]\d)$")

Card = orjson.Fragment
_Rate = Decimal | TieredPrices | None
_Schedule = Callable[[int], Card | None]


class PriceBook:
    def __init__(self, prices: Iterable[Price]) -> None:
        self._own: dict[str, list[tuple[int, Card]]] = {}
        for price in sorted(prices, key=_since, reverse=True):
            card = _card(
                "user_price", price.model, price.input, price.output, price.cache_read, price.cache_write
            )
            self._own.setdefault(price.model.lower(), []).append((_since(price), card))
        self._schedule = lru_cache(maxsize=4096)(self._look_up)

    def card(self, usage: Usage, time: int) -> Card | None:
        return self._schedule(usage.response_model, usage.request_model, usage.provider)(time)

    def _look_up(self, responding: str, requested: str, provider: str) -> _Schedule:
        names = [name.lower() for name in (responding, requested) if name]
        names += [_DATE.sub("", name) for name in names]
        own = [row for name in names for row in self._own.get(name, ())]
        model = next(_bundled_models(names, provider.lower()), None)
        cards: dict[int, Card | None] = {}

        def card_at(time: int) -> Card | None:
            for since, card in own:
                if since <= time:
                    return card
            if model is None:
                return None
            prices = model.get_prices(datetime.fromtimestamp(time // 10**9, UTC))
            if id(prices) not in cards:
                cards[id(prices)] = _bundled_card(model.id, prices)
            return cards[id(prices)]

        return card_at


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


def _bundled_card(model: str, prices: ModelPrice) -> Card | None:
    # An entry with no token rate is billed some other way, or its price is not known.
    if prices.input_mtok is None and not model.endswith(":free"):
        return None
    rates = prices.input_mtok, prices.output_mtok, prices.cache_read_mtok, prices.cache_write_mtok
    return _card("bundled_price", model, *rates, prices.requests_kcount)


def _card(
    origin: str,
    model: str,
    input: _Rate,
    output: _Rate,
    read: _Rate,
    write: _Rate,
    per_thousand: _Rate = None,
) -> Card:
    """Each tier holds for calls whose input tokens are `above` its number."""
    rates = {
        "input": input,
        "output": output,
        "cache_read": input if read is None else read,
        "cache_write": input if write is None else write,
        "per_thousand_calls": per_thousand,
    }
    starts = {tier.start for rate in rates.values() if isinstance(rate, TieredPrices) for tier in rate.tiers}
    tiers = [
        {"above": above} | {name: f"{_in_tier(rate, above):.18f}" for name, rate in rates.items()}
        for above in sorted(starts | {0})
    ]
    return Card(orjson.dumps({"origin": origin, "model": model, "tiers": tiers}))


def _in_tier(rate: _Rate, above: int) -> Decimal:
    if isinstance(rate, TieredPrices):
        return next((tier.price for tier in reversed(rate.tiers) if tier.start <= above), rate.base)
    return rate or Decimal(0)
