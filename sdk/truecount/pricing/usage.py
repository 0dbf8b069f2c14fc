"""The one reading of a call's usage, for the SDK, the runner and the service (R9).

Libraries and providers disagree on whether the cache is part of the input, and reasoning part of the output.
Here, `Counts` always has a whole that includes its parts, and `apart` gives parts that do not overlap.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

Counts: TypeAlias = dict[str, int]  # by part


class Part(NamedTuple):
    name: str
    unit: str  # in genai-prices
    within: tuple[str, ...] = ()  # the wider parts that count it too
    priced_like: str = ""  # the part whose rate it takes if it has none; without either, its cost is unknown
    per: int = 10**6  # the number of units that a rate is for


# Each part comes after those that it lies within. Rows store parts in this order, so add only at the end.
PARTS = (
    Part("input", "input_tokens"),
    Part("output", "output_tokens"),
    Part("cache_read", "cache_read_tokens", ("input",), "input"),
    Part("cache_write", "cache_write_tokens", ("input",), "input"),
    Part("reasoning", "output_reasoning_tokens", ("output",), "output"),
    Part("cache_write_1h", "cache_write_1h_tokens", ("input", "cache_write")),
    Part("input_audio", "input_audio_tokens", ("input",)),
    Part("output_audio", "output_audio_tokens", ("output",)),
    Part(
        "cache_audio_read", "cache_audio_read_tokens", ("input", "cache_read", "input_audio"), "input_audio"
    ),
    Part("input_image", "input_image_tokens", ("input",), "input"),
    Part("output_image", "output_image_tokens", ("output",)),
    Part("cache_image_read", "cache_image_read_tokens", ("input", "cache_read", "input_image"), "cache_read"),
    Part("input_video", "input_video_tokens", ("input",), "input"),
    Part("output_video", "output_video_tokens", ("output",)),
    Part("citation", "output_citation_tokens", ("output",), "output"),
    Part("web_searches", "web_searches", per=1000),
    Part("storage_searches", "storage_searches", per=1000),
)
_STANDARD_TIERS = frozenset({"default", "standard", "auto", "standard_only", "on_demand", "unspecified"})


def completed(
    stated: Mapping[str, int], *, cache_outside: bool = False, reasoning_outside: bool = False
) -> Counts:
    """Turns a library's counts, which may have a `total`, into `Counts` whose wholes include their parts.

    The flags say which parts the library's attribute names put outside their wholes.
    """
    counts = {name: count for name, count in stated.items() if count or name in ("input", "output")}
    total = counts.pop("total", None)
    if counts.get("cache_write_1h", 0) > counts.get("cache_write", 0):
        counts["cache_write"] = counts["cache_write_1h"]
    input, output = counts.get("input"), counts.get("output", 0)
    cache, reasoning = counts.get("cache_read", 0) + counts.get("cache_write", 0), counts.get("reasoning", 0)
    # What the total has beyond the input and output shows whether the cache or reasoning is outside them.
    beyond = None if total is None or input is None else total - input - output
    if beyond in (0, reasoning, cache, cache + reasoning):
        cache_outside, reasoning_outside = beyond not in (0, reasoning), False
    if input is not None and (cache_outside or cache > input):
        counts["input"] = input + cache
    if reasoning > output or (reasoning and reasoning_outside):
        counts["output"] = output + reasoning
    if total is not None and input is not None and (rest := total - counts["input"] - output) > 0:
        counts["output"] = max(counts.get("output", 0), output + rest)
        if "output" in stated:
            counts["reasoning"] = rest if rest >= reasoning else rest + reasoning * (reasoning <= output)
    return counts


def apart(counts: Mapping[str, int]) -> list[int] | None:
    """Splits counts into parts that do not overlap, or gives None if they cannot lie within their wholes.

    The list is in the order of `PARTS`, without zeros at the end.
    """
    left = {part.name: counts.get(part.name, 0) for part in PARTS}
    # Cached audio and images lie in two parts, and few libraries count them. So the overlap is inferred.
    excess = sum(
        left[name] for name in ("cache_read", "cache_write", "input_audio", "input_image", "input_video")
    )
    excess -= left["input"] + left["cache_audio_read"] + left["cache_image_read"]
    for cached, medium in (("cache_audio_read", "input_audio"), ("cache_image_read", "input_image")):
        both = max(min(excess, left[medium] - left[cached]), 0)
        left[cached], excess = left[cached] + both, excess - both
    for part in reversed(PARTS):
        for wider in part.within:
            left[wider] -= left[part.name]
    parts = list(left.values())
    while parts and not parts[-1]:
        parts.pop()
    return None if any(count < 0 for count in parts) else parts


def tier(stated: str) -> str:
    """The service tier in lower case, or empty for the standard one."""
    name = stated.strip().lower().removeprefix("service_tier_")
    return "" if name in _STANDARD_TIERS else name
