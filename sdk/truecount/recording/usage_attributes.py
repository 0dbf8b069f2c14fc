"""A call's usage as the attributes of a span, under the names that the service reads first."""

from collections.abc import Mapping

from truecount.pricing.usage import PARTS

TIER = "truecount.service_tier"
NAMES = {part.name: f"gen_ai.usage.details.{part.unit}" for part in PARTS} | {
    "input": "gen_ai.usage.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "cache_read": "gen_ai.usage.cache_read.input_tokens",
    "cache_write": "gen_ai.usage.cache_write.input_tokens",
    "reasoning": "gen_ai.usage.reasoning.output_tokens",
}


def usage_attributes(counts: Mapping[str, int], tier: str) -> dict[str, int | str]:
    return {**{NAMES[part]: count for part, count in counts.items()}, **({TIER: tier} if tier else {})}
