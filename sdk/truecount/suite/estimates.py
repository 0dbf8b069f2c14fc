"""What a call cost, for limits and the artifact. The service prices the tokens for itself."""

import re
from collections.abc import Iterator
from contextlib import suppress

from truecount.results import Call

# Self-hosted models share names with hosted ones, and not their prices.
_OWN_SERVER = re.compile(r"ollama|(hosted_)?vllm|llama.?cpp|llamafile|lm.?studio|gpt4all|local|.*:[0-9.]+b\b")


def estimate(call: Call) -> float | None:
    if call.cost_usd is not None or call.failed:
        return call.cost_usd or 0.0
    if not call.input_tokens:
        return None
    from genai_prices import Usage, calc_price

    cached = (call.cache_read_tokens or 0) + (call.cache_write_tokens or 0)
    usage = Usage(
        input_tokens=call.input_tokens + (cached if cached > call.input_tokens else 0),
        output_tokens=call.output_tokens,
        cache_read_tokens=call.cache_read_tokens,
        cache_write_tokens=call.cache_write_tokens,
    )
    for seller, model in _listings(call):
        with suppress(LookupError, ValueError):
            return float(calc_price(usage, model, provider_id=seller or None).total_price)
    return None


def _listings(call: Call) -> Iterator[tuple[str, str]]:
    """Whose prices to try, likeliest first, and by which name. No seller means the model's maker."""
    provider = (call.provider or "").lower().partition(".")[0]
    names = [name.lower().removeprefix("models/") for name in (call.responder, call.model) if name]
    if any(map(_OWN_SERVER.match, (provider, *names))):
        return
    for name in names:
        prefix, _, rest = name.partition("/")
        yield from [(provider, name)] if provider else []
        yield from [("openrouter", name), (prefix, rest)] if rest else [("", name)]
