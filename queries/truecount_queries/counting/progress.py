"""What a count rests on, and how far it has come. Each commit stores this beside its rows."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Self, TypeAlias

import msgspec
from msgspec import Struct

from truecount.pricing.price_list import name_of
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import Config
from truecount_queries.intake.inbox import Batch, Cursor
from truecount_queries.rules.decisions.scales import scales
from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.records import Scored

RULES_VERSION = 2
# Raise this when the same raw rows would give other records or drafts, so that stores recount on upgrade.
COUNT_VERSION = 6

Rounds: TypeAlias = tuple[tuple[int, int], ...]  # stretches, each from its first round to its last

_STORED = (
    "SELECT note FROM {} WHERE time = toDateTime64(0, 9) AND kind = 'commit' ORDER BY version DESC LIMIT 1"
)


class Basis(Struct, frozen=True):
    """All that a count depends on, besides the raw rows."""

    config_sha256: str = ""
    prices_version: str = ""
    reading: str = ""  # a hash of all that the records depend on; any other change needs only a restatement
    sources: dict[str, str] = {}  # by evaluation, as the configuration maps them
    # Hashes of what sets costs and of what sets verdicts, by which a statement tells the two apart.
    pricing: str = ""
    grading: str = ""
    tool_pricing: str = ""  # the part of `pricing` that `reading` depends on too

    @classmethod
    def of(cls, config: Config) -> Self:
        tables = [
            sorted(v) if isinstance(v, frozenset) else v for k, v in vars(dialects).items() if k.isupper()
        ]
        read = Config(
            attributes=config.attributes,
            voids=config.voids,
            tool_prices=config.tool_prices,
            shared_keys=config.shared_keys,
        ).sha256
        reading = hashlib.sha256(repr((RULES_VERSION, COUNT_VERSION, tables, read)).encode()).hexdigest()[:12]
        prices_version, sources = name_of(config.price_list), dict(sorted(config.sources.items()))
        pricing = Config(prices=config.prices, tool_prices=config.tool_prices, discounts=config.discounts)
        grading = replace(config, prices=(), tool_prices=(), discounts=(), price_list=None)
        hashes = (its.sha256 for its in (pricing, grading, Config(tool_prices=config.tool_prices)))
        return cls(config.sha256, prices_version, reading, sources, *hashes)


class Position(Struct, frozen=True):
    """A place in the inbox."""

    cursor: dict[str, int] = {}  # each writer's last batch
    rows: int = 0
    settled_through: int | None = None  # when the latest of those batches was received

    def after(self, batches: Sequence[Batch]) -> "Position":
        return Position(
            self.cursor | {batch.writer: batch.seq for batch in batches},
            self.rows + sum(batch.rows for batch in batches),
            max(self.settled_through or 0, *(batch.received_ns for batch in batches)),
        )

    def covers(self, batches: Cursor) -> bool:
        return all(self.cursor.get(writer, 0) >= seq for writer, seq in batches.items())


class Progress(Struct, frozen=True):
    generation: int = 0  # numbers the count's records, and is 0 until a count has begun
    basis: Basis = Basis()
    counted: Position = Position()  # all up to here is counted; after a restart, the rest is read again
    rounds: Rounds = ()  # the rounds that have committed
    skipped: int = 0  # how many reports say that something is set aside
    scores: tuple[tuple[Scored, int], ...] = ()  # how many grades have a score that is neither 1 nor 0
    scales: tuple[str, ...] = ()  # the evaluations in which the rows take a bare 1 or 0 for unscored (R7)

    @classmethod
    def stored(cls, engine: Engine, table: str) -> "Progress":
        rows = engine.rows(_STORED.format(table))
        return msgspec.json.decode(rows[0]["note"], type=Progress) if rows else Progress()

    @property
    def round(self) -> int:
        return self.rounds[-1][1] if self.rounds else 0

    @property
    def is_outdated(self) -> bool:
        """Says whether the count must be restated because an evaluation's scores changed (R7).

        That is when an evaluation has just shown its first score other than 1 and 0, or lost its last.
        """
        return self.scales != self.scales_under(self.basis)

    def scales_under(self, basis: Basis) -> tuple[str, ...]:
        return scales((scored for scored, _ in self.scores), basis.sources)

    @property
    def edition(self) -> tuple[int, Basis, tuple[str, ...]]:
        """Changes when another table takes the count's place."""
        return self.generation, self.basis, self.scales


def number_after(last: int) -> int:
    """Returns a number for a generation or a stretch of rounds that no other settler can have used."""
    return max(time.time_ns(), last + 2**32) + secrets.randbelow(2**20)
