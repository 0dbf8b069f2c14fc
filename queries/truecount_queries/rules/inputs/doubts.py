"""Calls whose counts are not, or may not be, what the provider billed. Each doubt is the name of a notice."""

import re

from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.inputs.usage import tokens

_INPUT = re.compile(r'"input(?:_t|T)okens": ?([0-9]{1,12})')
_TOTAL = re.compile(r'(?<="total_tokens":) ?[0-9]+')
_CACHED = re.compile(r'"cache_(?:read|creation)_input_tokens": ?([0-9]{1,12})')


def with_cache_inside(fields: dict[str, str], states_reads_in_metadata: bool) -> dict[str, str]:
    """Adds cached tokens to the input count, where the Vercel AI SDK leaves them out.

    Before version 6 it leaves Claude's and Bedrock's cache out of the input and the total. Only some of its
    spans name their version, and only version 4 has the cache reads in its metadata.
    """
    get = fields.get
    # Only Anthropic and Bedrock report cache writes. A provider's own usage object needs no correction.
    is_theirs = "cache_write_tokens" in fields or re.search(dialects.CACHE_OUTSIDE_FOR, get("provider", ""))
    input = tokens(get("input_tokens", ""))
    if input is None or not is_theirs or get("usage_object", "").startswith("{"):
        return fields
    cache = sum(tokens(get(field, "")) or 0 for field in ("cache_read_tokens", "cache_write_tokens"))
    version = tokens(get("sdk_version", ""))
    is_told = version is not None or states_reads_in_metadata or not 0 < cache <= input
    if version is None or version < 6:
        fields = {field: text for field, text in fields.items() if field != "total_tokens"}
        fields["input_tokens"] = str(input + cache)
    return fields if is_told and "cache_read_tokens" in fields else fields | {"doubt": "uncertain_cache"}


def with_mlflows_cache(fields: dict[str, str]) -> dict[str, str]:
    """Leaves the cached tokens to the provider's reply, and flags a call to Claude that has no such reply.

    Before 3.10 MLflow states none, though Bedrock's total has them. Its tracing of Anthropic's client then
    leaves them out of the input and the total until 3.12, and no span names its version.
    """
    get = fields.get
    if "usage_object" not in fields or get("span_kind", "").lower() not in dialects.INFERENCE:
        return fields
    cached = [int(count) for count in _CACHED.findall(fields["usage_object"])]
    if _INPUT.search(get("reply_usage", "")):
        return fields if cached else fields | {"usage_object": _TOTAL.sub("null", fields["usage_object"])}
    input = int(its[1]) if (its := _INPUT.search(fields["usage_object"])) else 0
    is_either_way = get("message_format") == "anthropic" and 0 < sum(cached) <= input
    is_lost = not cached and "claude" in f"{get('request_model')} {get('response_model')}".lower()
    return fields | {"doubt": "uncertain_cache"} if is_either_way or is_lost else fields


def with_lost_cache_noted(fields: dict[str, str]) -> dict[str, str]:
    """Flags a call that is long enough to be cached, but lacks the count and so is priced as uncached."""
    is_lost = (
        fields.keys().isdisjoint(("cache_read_tokens", "stated_cost", "reported_cost"))
        and (tokens(fields.get("input_tokens", "")) or 0) >= dialects.SHORTEST_CACHED
        and re.match(dialects.ALWAYS_STATES_CACHE, fields.get("provider", ""))
        and "output_tokens" in fields  # an embedding has no cache
    )
    return fields | {"doubt": "uncertain_cache"} if is_lost else fields


def with_estimate_noted(fields: dict[str, str]) -> dict[str, str]:
    """Flags a stream whose tokens the library estimated: OpenAI's own usage always has a cached count."""
    is_estimate = (
        fields["streamed"].lower() == "true"
        and re.match(dialects.ALWAYS_STATES_CACHE, fields.get("provider", ""))
        and tokens(fields.get("input_tokens", ""))
        and "stated_cost" not in fields
    )
    return fields | {"doubt": "estimated_usage"} if is_estimate else fields
