"""How a round sees stored records, and what it adds to them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

import msgspec
from xxhash import xxh3_64_intdigest

from truecount_queries.rules.records import Record, Value

Fresh: TypeAlias = dict[str, list[Record]]  # records that are not counted yet, by unit

BYTES_PER_WEIGHT = 512

_encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(tuple[str, list[Record]]).decode
_unpack = msgspec.msgpack.Decoder(Fresh).decode


@dataclass
class Piece:
    """Fresh records. Those that a worker has read stay packed until they reach the process that counts."""

    parts: list[Fresh | bytes] = field(default_factory=list)

    @property
    def is_packed(self) -> bool:
        return any(isinstance(part, bytes) for part in self.parts)

    def records(self) -> Fresh:
        fresh: Fresh = {}
        for part in self.parts:
            for unit, its in (_unpack(part) if isinstance(part, bytes) else part).items():
                fresh.setdefault(unit, []).extend(its)
        return fresh


class Filing(Value, frozen=True):
    """What one round adds to one unit. The table `records` explains the fields."""

    unit: int
    weight: int
    names: list[int]
    body: bytes

    @classmethod
    def of(cls, unit: str, records: list[Record], names: Iterable[str], *, replaces: bool) -> "Filing":
        # A filing without records must not keep the unit's name, which may be an erased key.
        body = _encode((unit, records)) if records else b""
        weight = max(len(records), len(body) // BYTES_PER_WEIGHT)
        return cls(hashed(unit), -max(weight, 1) if replaces else weight, [*hashes(names)], body)


class Filed(Protocol):
    """The records of the rounds that have committed. Units and names are given by their hashes."""

    def weights(self, units: Collection[int]) -> dict[int, int]:
        """Returns the weight of the stored records of each unit that has any."""
        ...

    def holders(self, names: Collection[int]) -> dict[int, list[int]]:
        """Returns the units that have or once had each name, repeated for each time they were filed so."""
        ...

    def bodies(self, units: Collection[int]) -> Iterable[bytes]:
        """Returns the units' encoded records, oldest first."""
        ...


def hashed(name: str) -> int:
    return xxh3_64_intdigest(name.encode())


def hashes(names: Iterable[str]) -> Iterator[int]:
    return map(xxh3_64_intdigest, map(str.encode, names))
