"""One id for a model, however a bill or a trace spells it."""

import re
from functools import lru_cache

# Each is applied in turn, to the name in lower case.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\(amazon bedrock edition\)|\[1m\]|:(free|beta|nitro|floor|online|thinking|extended|exacto)$", ""),
        (r"^.*/", ""),
        (r"^(us|eu|apac|au|jp|ca|global|us-gov)\.", ""),
        (r"^((anthropic|amazon|meta|cohere|ai21|openai|google|writer)[. ]|(mistral|qwen|moonshot)\.)", ""),
        (r"(-v\d+|(?<=b)-\d)(:\w+)+$", ""),  # Bedrock's version
        (r"\+", "-plus"),
        (r"[^\w.]|_|(?<!\d)\.|\.(?!\d)", "-"),  # the point of a version stays
        (r"-+", "-"),
        (r"^-|-$", ""),
        (r"-(20\d\d-?[01]\d-?[0-3]\d|latest|default|00\d)$", ""),
        (r"^(claude.*\d)\.(?=\d)", r"\1-"),
        (r"^claude-?(\d(?:-\d)?)-?(haiku|sonnet|opus)", r"claude-\2-\1"),
        (r"^(claude-[a-z]+-\d(?:-[1-9])?)-(v\d|0)$", r"\1"),
        (r"^(gemini.*)-preview(-\d\d-\d+)?$", r"\1"),
        (r"^gpt-35", "gpt-3.5"),
        (r"^llama-?(\d)-(\d)-", r"llama-\1.\2-"),
        (r"^llama-?(\d.*?)(-instruct)?(-maas)?$", r"llama-\1"),
    )
]
_LONGEST = 300


@lru_cache(maxsize=4096)
def model_id(name: str) -> str:
    """Sets aside case, punctuation, the seller's prefix and the release's date.

    `Claude Haiku 4.5`, `anthropic/claude-4.5-haiku-20251001` and
    `us.anthropic.claude-haiku-4-5-20251001-v1:0` are all `claude-haiku-4-5`.
    """
    name = name.strip().lower()[:_LONGEST]
    if tuned := re.match(r"ft[:-]([^:]+)", name):  # a bill names only the model that was fine-tuned
        return "ft:" + model_id(tuned[1])
    for pattern, replacement in _REWRITES:
        name = pattern.sub(replacement, name)
    return name
