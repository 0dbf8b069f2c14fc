"""The counted side: calls that are alike in their day, their seller and their rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from truecount.pricing.prices import NO_MODEL, PRICE_NAME_JOINT
from truecount.pricing.usage import PARTS
from truecount_queries.books.bills.models import model_id


class Naming(NamedTuple):
    """What a call says of its model. One that no rates can price keeps only `requested` and `provider`."""

    responding: str
    requested: str
    provider: str
    tier: str

    @property
    def models(self) -> list[str]:
        return [name for name in (self.responding, self.requested) if name]


@dataclass(frozen=True)
class Calls:
    """A row of the query `reconciliation`. The sums are of all the calls, but for the two `selected`."""

    day: date
    call_model: str
    price_name: str
    id_prefix: str
    has_id: bool
    is_stated: bool
    is_unpriced: bool
    size: int
    calls: int
    usd: Decimal
    selected_calls: int
    selected_usd: Decimal
    late_usd: Decimal
    all_input_tokens: int
    all_output_tokens: int
    input_squares: int
    output_squares: int
    products: int
    all_parts: Sequence[int]
    # Where a bill lists these calls by their ids: whose bill, its model, and what it charges for them.
    billed_provider: str = ""
    billed_model_id: str = ""
    matched_usd: Decimal = Decimal(0)
    other_cost_calls: int = 0
    outside_usd: Decimal = Decimal(0)  # of calls from before or after every export of single calls

    @property
    def is_priceable(self) -> bool:
        """Whether a price file decides their cost."""
        return bool(self.price_name) and not self.price_name.startswith(NO_MODEL)

    @cached_property
    def naming(self) -> Naming:
        if not self.price_name:
            return Naming("", self.call_model, "", "")
        naming = Naming(*self.price_name.split(PRICE_NAME_JOINT, 3))
        return naming if self.is_priceable else naming._replace(requested=self.call_model)

    @cached_property
    def model_ids(self) -> list[str]:
        """The likeliest first."""
        return [self.billed_model_id] if self.billed_provider else list(map(model_id, self.naming.models))

    @cached_property
    def tokens(self) -> dict[str, int]:
        """By part. They do not overlap."""
        return {part.name: count for part, count in zip(PARTS, self.all_parts, strict=True) if count}


class Copies(NamedTuple):
    """What one model's calls on a day would cost less, under three readings of which are copies."""

    simultaneous_usd: Decimal  # those that begin with another of the same tokens
    repeated_usd: Decimal  # all but one of the calls with the same tokens
    paired_usd: Decimal  # every second of those
