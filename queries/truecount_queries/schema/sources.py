"""Sets of sources, as the count stores them: a byte, with a bit for each."""

from functools import cache

# The first has bit 1, as SQL's lists begin there.
VERDICT_SOURCES = ["math", "reality", "provable", "ai_judge", "human", "unknown"]


@cache
def sources_in(bits: int) -> list[str]:
    return [source for bit, source in enumerate(VERDICT_SOURCES, 1) if bits >> bit & 1]
