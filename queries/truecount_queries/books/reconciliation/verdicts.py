"""What can be said of a gap between a bill and the count."""

from typing import Literal, NamedTuple, TypeAlias

GapCause: TypeAlias = Literal[
    "agrees",
    "never_traced",
    "different_rate",
    "unpriced",
    "counted_twice",
    "not_billed",
    "other_provider",
    "not_calls",
    "midnight",
    "partial_day",
    "filtered_out",
    "unknown",
]
# With these causes, nothing is wrong with the count.
HARMLESS: frozenset[GapCause] = frozenset({"agrees", "not_calls", "midnight", "partial_day", "filtered_out"})


class Verdict(NamedTuple):
    cause: GapCause
    reason: str = ""
    is_all_traced: bool = False  # the traced calls are the billed ones, so other prices can close the gap
    possible: tuple[GapCause, ...] = ()  # what an `unknown` could be, where the evidence leaves a few
