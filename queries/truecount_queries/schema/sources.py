"""Sets of sources, as the count stores them: a byte, with a bit for each."""

from functools import cache

# The first source has bit 1, not bit 0, because SQL numbers lists from 1.
VERDICT_SOURCES = ["math", "reality", "provable", "ai_judge", "human", "unknown"]


@cache
def sources_in(bits: int) -> list[str]:
    return [source for bit, source in enumerate(VERDICT_SOURCES, 1) if bits >> bit & 1]


def stated_as(source: str) -> tuple[str, ...]:
    """The sources of the grades that form a verdict of this source."""
    return ("math", "reality") if source == "provable" else (source,)
