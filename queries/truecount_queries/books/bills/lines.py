"""A provider's bill, in the one form into which every export is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, TypeAlias

# Only usage is comparable with calls. The others are shown apart.
Category: TypeAlias = Literal["usage", "tax", "credit", "purchase", "adjustment"]
# `costs` has each day's money, and `usage` each day's tokens with no money, so neither replaces the other.
# `calls` has the money of single calls, and may hold only some of a day's: its lines go by response id.
Kind: TypeAlias = Literal["costs", "usage", "calls"]


@dataclass(frozen=True, slots=True)
class BillLine:
    """One charge. Text that the export does not state is empty, and such a number is None."""

    day: date  # in UTC
    model: str = ""  # as billed
    model_id: str = ""  # from `models.model_id`, which a trace's model must go through too
    # A name in `pricing.usage.PARTS`, without the parts within it: `input` is uncached. It is `other` for a
    # charge that is for no tokens and no search, and empty where the line is for whole calls.
    part: str = ""
    tier: str = ""  # as `pricing.usage.tier` gives it, so the standard one is empty
    category: Category = "usage"
    billed_usd: Decimal | None = None  # None only in a bill of `usage`. It may be negative
    list_usd: Decimal | None = None  # before discounts
    rounding_usd: Decimal = Decimal(0)  # the most by which `billed_usd` may be off, either way
    # As `pricing.usage.Counts`: a whole includes its parts, so 9 cached tokens are also 9 of `input`.
    counts: Mapping[str, int] = field(default_factory=dict)
    requests: int | None = None
    response_id: str = ""
    time: datetime | None = None  # of a single call
    project: str = ""  # a hash of the project's, workspace's or sub-account's id, or else of its name


@dataclass(frozen=True, slots=True)
class Bill:
    """What one export says of one account with one provider."""

    provider: str  # as genai-prices names it: openai, anthropic, openrouter, aws, azure, google
    kind: Kind
    format: str  # such as anthropic_cost_csv
    days: tuple[date, ...]  # in order, with the idle ones. A line for another day only amends that day
    lines: tuple[BillLine, ...]
    scope: str = ""  # a hash of the organization or billing account. Other exports of it may not show it
    # Hashes of its API keys, in order. They tell apart the organizations of exports that name none.
    key_ids: Sequence[str] = ()
    key_names: Sequence[str] = ()
    as_of: datetime | None = None  # when its data was current, if it says so
    left_out_rows: int = 0  # a cloud's rows that are for no model
    left_out_usd: Decimal = Decimal(0)
    notes: tuple[str, ...] = ()  # sentences for whoever imports it
