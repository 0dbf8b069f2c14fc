"""The answer to a new price list."""

from typing_extensions import TypedDict


class PriceMove(TypedDict):
    """Of a model's calls, those whose cost changes. The dollars lack the unpriced ones."""

    model: str
    calls: int
    before_usd: float
    after_usd: float
    unpriced_before: int
    unpriced_after: int


class PriceUpdate(TypedDict):
    before: str  # the lists' names, as a receipt's `prices_version` gives them
    after: str
    dry_run: bool
    rows: list[PriceMove]
