"""One id for a model, however a bill or a trace spells it."""

import re
from functools import lru_cache

_ROUTE = re.compile(
    r"^((us|eu|apac|au|jp|ca|global|us-gov)\.)?"
    r"(anthropic|amazon|meta|mistral|cohere|ai21|openai|google|qwen|writer|moonshot|minimax)\."
)
_VARIANT = re.compile(r":(free|beta|nitro|floor|online|thinking|extended|exacto)$|\[1m\]$")
_BEDROCK_VERSION = re.compile(r"(-v\d+|(?<=b)-\d)(:\w+)+$")
_RELEASE = re.compile(r"-(20\d\d-?[01]\d-?[0-3]\d|latest|default|00\d)$")
_CLAUDE = re.compile(r"claude-?(\d(?:-\d)?)-?(haiku|sonnet|opus)(?:-v\d)?")


@lru_cache(maxsize=4096)
def model_id(name: str) -> str:
    """Sets aside case, punctuation, the seller's prefix and the release's date.

    `Claude Haiku 4.5`, `anthropic/claude-4.5-haiku-20251001` and
    `us.anthropic.claude-haiku-4-5-20251001-v1:0` are all `claude-haiku-4-5`. An id is its own id.
    """
    name = name.strip().lower().removesuffix("(amazon bedrock edition)")
    if name.startswith("ft:"):  # what follows the base model names a customer
        return "ft:" + model_id(name.split(":")[1])
    name = _ROUTE.sub("", _VARIANT.sub("", name.strip().rpartition("/")[2]))
    name = re.sub(r"[\W_]+", "-", _BEDROCK_VERSION.sub("", name).replace("+", "-plus")).strip("-")
    if name.startswith("claude"):
        name = re.sub(r"(?<=\d)-v\d\b", "", name)
    name = _RELEASE.sub("", name)
    if name.startswith("claude"):
        name = _CLAUDE.sub(r"claude-\2-\1", name).removesuffix("-0")
    return name
