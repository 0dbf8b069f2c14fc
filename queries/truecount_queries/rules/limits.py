"""What is too large to count. docs/reference/rules.md states these limits."""

from dataclasses import dataclass

TRACE_RECORDS = 250_000
TRACES_OF_A_KEY = 10_000
# The calls are summed over one trace's graded episodes, or over its keys, so a call may count many times.
EPISODE_CALLS = 600_000
# Each of a span's grade events may repeat all of the span's attributes, and its resource's.
INHERITED_CHARACTERS = 8_000_000


class TooMuch(Exception):
    """The work would outgrow its budget."""


@dataclass(slots=True)
class Budget:
    """Bounds any work that can grow faster than the records do. Spending 1 stands for about 64 bytes."""

    left: float = float("inf")

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise TooMuch
