"""A price list in genai-prices' published form, to stand in for the bundled one."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version

from genai_prices.data_snapshot import DataSnapshot
from genai_prices.types import _providers_from_raw
from genai_prices.units import UnitRegistry

BUNDLED_VERSION = version("genai-prices")


@dataclass(frozen=True)
class PriceList:
    text: str = field(repr=False)
    # A list states no date, so only the version of genai-prices tells its age.
    taken_under: str = BUNDLED_VERSION

    @property
    def name(self) -> str:
        return f"list-{hashlib.sha256(self.text.encode()).hexdigest()[:12]}"

    @property
    def is_superseded(self) -> bool:
        return _numbers(BUNDLED_VERSION) > _numbers(self.taken_under)

    @property
    def snapshot(self) -> DataSnapshot:
        return _parsed(self.text)


def name_of(price_list: PriceList | None) -> str:
    return price_list.name if price_list else BUNDLED_VERSION


@lru_cache(maxsize=2)
def _parsed(text: str) -> DataSnapshot:
    """Parses a list as `UpdatePrices.fetch` does. That cannot be used, since it takes only a URL."""
    match json.loads(text):
        case {"units": dict(units), "providers": [_, *_] as providers}:
            return DataSnapshot(_providers_from_raw(providers, UnitRegistry(units)), from_auto_update=True)
        case [_, *_] as providers:
            return DataSnapshot(_providers_from_raw(providers), from_auto_update=True)
    raise ValueError("it lists no providers")


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]
