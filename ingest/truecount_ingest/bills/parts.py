"""A cloud splits a long export into files, each of which has some of every day's rows."""

import re
from typing import NamedTuple

from truecount_queries.errors import Invalid

# As in costs-00001.csv.gz, costs000000000000.csv, part_0_0001.csv and part-00000-c000.snappy.parquet.
_NUMBERED = re.compile(
    r"(?:(?<![a-z])part[-_ ]?(\d{1,12})(?:_(\d{1,12}))?[^/]{0,100}|(?<!\d)(0\d{4,11})(?:\.[a-z]+){1,3})$",
    re.IGNORECASE,
)


class Part(NamedTuple):
    export: str  # what the names of an export's parts share
    number: int
    piece: int | None  # Azure splits its parts again, and numbers them from 0


def of(name: str) -> Part | None:
    if not (found := _NUMBERED.search(name)):
        return None
    return Part(name[: found.start()], int(found[1] or found[3]), int(found[2]) if found[2] else None)


def require_all(names: list[str]) -> None:
    """A later part, imported by itself, would replace the first part's days with too little."""
    parts = [part for name in names if (part := of(name))]
    numbers = {part.number for part in parts}
    first = 0 if any(part.piece is not None for part in parts) else 1
    for number in range(first, max(numbers, default=0)):
        if number not in numbers:
            raise Invalid(
                f"{names[0]} is one part of an export, and part {number} is missing; give them all."
            )
