"""Reads the id, model and token counts of a provider's response, and none of its content.

It knows the shapes of OpenAI's chat completions and responses, Anthropic's messages and Gemini's
generated content, as objects or dictionaries. What it cannot read is left unknown.
"""

from collections.abc import Mapping

from truecount.tracing import Attributes, stated


def response_attributes(response: object) -> Attributes:
    read = _count(
        response,
        "usage.prompt_tokens_details.cached_tokens",
        "usage.input_tokens_details.cached_tokens",
        "usage.cache_read_input_tokens",
        "usage_metadata.cached_content_token_count",
    )
    written = _count(response, "usage.cache_creation_input_tokens")
    reasoning = _count(
        response,
        "usage.completion_tokens_details.reasoning_tokens",
        "usage.output_tokens_details.reasoning_tokens",
        "usage_metadata.thoughts_token_count",
    )
    return stated(
        {
            "gen_ai.response.id": _text(response, "id", "response_id"),
            "gen_ai.response.model": _text(response, "model", "model_version"),
            "gen_ai.usage.input_tokens": _input_tokens(response),
            "gen_ai.usage.output_tokens": _output_tokens(response),
            "gen_ai.usage.cache_read.input_tokens": read,
            "gen_ai.usage.cache_write.input_tokens": written,
            "gen_ai.usage.reasoning.output_tokens": reasoning,
        }
    )


def _input_tokens(response: object) -> int | None:
    total = _count(response, "usage.prompt_tokens", "usage_metadata.prompt_token_count")
    if total is not None:
        return total
    # Anthropic counts the cache apart from the input; the conventions want it included.
    return _sum(
        response, "usage.input_tokens", "usage.cache_read_input_tokens", "usage.cache_creation_input_tokens"
    )


def _output_tokens(response: object) -> int | None:
    total = _count(response, "usage.completion_tokens", "usage.output_tokens")
    if total is not None:
        return total
    # Gemini counts its reasoning apart from the output.
    return _sum(response, "usage_metadata.candidates_token_count", "usage_metadata.thoughts_token_count")


def _sum(response: object, *paths: str) -> int | None:
    counts = [count for path in paths if (count := _count(response, path)) is not None]
    return sum(counts) if counts else None


def _count(response: object, *paths: str) -> int | None:
    values = (_at(response, path) for path in paths)
    return next((value for value in values if type(value) is int and value >= 0), None)


def _text(response: object, *paths: str) -> str | None:
    values = (_at(response, path) for path in paths)
    return next((value for value in values if isinstance(value, str) and value), None)


def _at(value: object, path: str) -> object:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
    return value
