"""Whose fault it is when a model's provider refuses a request.

The status does not tell: a 400 may be a long context, a bad key or no credit, and a 429 may be no credit too.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from truecount import crashes

# `passing` spoils one trial. `request` is a request that will never be taken, and `account` is all of them.
Cause = Literal["agent", "passing", "request", "account"]
BAD_REQUEST = (400, 413, 422)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Not "quota" or "billing" alone, which are in Gemini's limits for a minute.
_ACCOUNT = _any_of(
    r"insufficient[_ ](quota|credits?|balance|funds)|credit balance|(out of|any) credits|arrearage",
    r"billing_(hard_limit|not_active)|usage limits|spend(ing)? (limit|cap)|key limit exceeded",
    r"budget_exceeded|budget has been exceeded|RequestsPerDay",
    r"(invalid|incorrect|valid)[_ ]api[_ ]key|api[_ ]key[_ ](not valid|invalid|expired)",
    r"organization has been (disabled|restricted)|location is not supported",
    r"model_(not_found|decommissioned)|(invalid|unknown)[_ ]model\b",
    r"not a valid model|model not (found|exist)",
)
_PASSING = _any_of(
    r"rate[_ ]limit",  # Groq's 413 is for the tokens of a minute
    r"content[_ ](filter|policy|management policy)|moderation|flagged|guardrail",
)
_AGENT = _any_of(
    r"context[_ ](length|window|size)|(prompt|input) is too long|maximum prompt length|request_too_large",
    r"input token count|reduce the length|token[_ ]limit|too many tokens|string_(too_long|above_max_length)",
    r"tool_use_failed|output_parse_failed",  # the model wrote a call that its host could not read
)
_REFUSED_FIELD = _any_of(
    r"extra_forbidden|extra inputs are not permitted|unknown name .{1,100}cannot find field",
    r"(unsupported|unknown|unrecognized)[_ ](parameter|request argument|field)|unsupported_value",
    r"property '\w+' is unsupported|invalid_function_parameters|does not support (tools|parameters)",
)
_ECHOES = ("failed_generation", "flagged_input", "input")  # the conversation's words, and not the provider's
_LIBRARIES = ("openai", "anthropic", "litellm", "groq", "mistralai", "cohere", "google.genai", "pydantic_ai")


class Refusal(NamedTuple):
    cause: Cause
    message: str


def cause_of(status: int, body: str, *, is_ours: bool) -> Cause:
    """A request `is_ours` while the agent has written nothing in it. That decides where the words do not."""
    words = _words(body)
    if status >= 500 or status in (408, 409):
        return "passing"
    if status in (401, 402) or _ACCOUNT.search(words):
        return "account"
    if status == 429 or _PASSING.search(words):
        return "passing"
    if status not in BAD_REQUEST or _REFUSED_FIELD.search(words):
        return "request"
    return "agent" if status == 413 or _AGENT.search(words) or not is_ours else "request"


def cause_behind(error: BaseException) -> Cause:
    """Of what an agent raised. Only a model's client counts, as a 404 from any other may be its own doing."""
    for its in crashes.causes_of(error):
        modules = [f"{kind.__module__}." for kind in type(its).__mro__]
        if any(module.startswith(f"{library}.") for module in modules for library in _LIBRARIES):
            status = getattr(its, "status_code", None) or getattr(its, "code", None)
            if isinstance(status, int):
                body = getattr(its, "body", None)
                text = json.dumps(body, default=str) if isinstance(body, dict | list) else str(its)
                return cause_of(status, text, is_ours=False)
            if not crashes.is_agents_fault(its):
                return "passing"
    return "agent"


def _words(body: str) -> str:
    try:
        return " ".join(_texts(json.loads(body)))
    except (ValueError, RecursionError):
        return body


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts([its for name, its in value.items() if name not in _ECHOES])
    elif isinstance(value, list):
        for its in value:
            yield from _texts(its)
