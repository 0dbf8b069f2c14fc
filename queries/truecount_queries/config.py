"""What a team tells us about its data. Any change to it applies to all history."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import get_args

from truecount.pricing.costs import CostKind
from truecount.pricing.price_list import PriceList
from truecount.pricing.prices import Discount, Price

SOURCES = ("math", "reality", "ai_judge", "human")
OPINIONS = ("ai_judge", "human")
COST_KINDS: tuple[str, ...] = get_args(CostKind)


@dataclass(frozen=True)
class ToolPrice:
    tool: str
    usd: Decimal  # for each call of it
    since: datetime | None = None


@dataclass(frozen=True)
class Void:
    """Sets aside the grades that match every field given. The period is half-open, on the grade's time."""

    evaluation: str | None = None
    grader_revision: str | None = None
    start: datetime | None = None
    end: datetime | None = None


@dataclass(frozen=True)
class SqlGrader:
    """A query whose rows become grades. The service runs it on a schedule."""

    name: str  # its file's, without the suffix
    evaluation: str
    source: str
    sql: str
    every: timedelta

    @cached_property
    def revision(self) -> str:
        """A hash of the query, and of what its grades are called. Line endings make no difference."""
        lines = [line.rstrip() for line in self.sql.strip().splitlines()]
        return hashlib.sha256(json.dumps([self.evaluation, self.source, lines]).encode()).hexdigest()[:12]

    @property
    def id(self) -> str:
        return f"{self.name} {self.revision}"


@dataclass(frozen=True)
class Config:
    prices: tuple[Price, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict)  # by evaluation name
    thresholds: Mapping[str, float] = field(default_factory=dict)  # by evaluation name
    # Thresholds at or below which a score passes, by evaluation name.
    ceilings: Mapping[str, float] = field(default_factory=dict)
    labels: Mapping[str, bool] = field(default_factory=dict)  # whether each of a team's words means correct
    tool_prices: tuple[ToolPrice, ...] = ()
    discounts: tuple[Discount, ...] = ()
    shared_keys: tuple[tuple[str, ...], ...] = ()  # groups of services in which one key means one thing
    # A team's own attribute name -> "decision_type", "case", "key" or "label.NAME".
    attributes: Mapping[str, str] = field(default_factory=dict)
    voids: tuple[Void, ...] = ()
    redactions: Mapping[str, str] = field(default_factory=dict)  # patterns, by name. No count depends on them
    graders: tuple[SqlGrader, ...] = ()  # the count depends only on the grades that they have stored
    # Replaces the bundled list. A receipt names it separately, so the hash leaves it out.
    price_list: PriceList | None = None

    @property
    def sha256(self) -> str:
        """A hash of the meaning, so that a comment or another spelling of a file recounts nothing."""
        meaning = asdict(self) | {"redactions": None, "graders": None, "price_list": None}
        text = json.dumps(meaning, sort_keys=True, default=_canonical)
        return hashlib.sha256(text.encode()).hexdigest()


def _canonical(value: Decimal | datetime) -> str:
    return str(value.normalize() if isinstance(value, Decimal) else value.timestamp())
