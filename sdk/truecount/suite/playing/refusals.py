"""Whose fault it is when a model's provider refuses a request.

The status does not tell: a 400 may be a long context, a bad key or no credit, and a 429 may be no credit too.
"""

import json
import re
import traceback
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from truecount.recording import crashes

# `agent`: the agent caused it. `passing`: a temporary fault, which spoils one trial. `filter`: a content
# filter, which does too. `request`: this request will never be taken. `account`: no request will be.
Cause = Literal["agent", "filter", "passing", "request", "account"]
BAD_REQUEST = (400, 413, 422)
MIDWAY = 200  # the status of an error within a reply that began well


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# "quota" and "billing" alone do not count, since Gemini uses them for its limits per minute.
_ACCOUNT = _any_of(
    r"insufficient[_ ](quota|credits?|balance|funds)|credit balance|(out of|any) credits|arrearage",
    r"billing_(hard_limit|not_active)|usage limits|spend(ing)? (limit|cap)|key limit exceeded",
    r"budget_exceeded|budget has been exceeded|per[- ]?day|limit: 0\b",
    r"(invalid|incorrect|valid)[_ ]api[_ ]key|api[_ ]key[_ ](not valid|invalid|expired)",
    r"organization has been (disabled|restricted)|location is not supported",
    r"model_(not_found|decommissioned)|(invalid|unknown)[_ ]model\b",
    r"not a valid model|model not (found|exist)",
)
_NO_KEY = _any_of(r"api[_ ]key|missing credentials|resolve authentication")
_RATE_LIMIT = _any_of(r"rate[_ ]limit")  # Groq answers 413 for its limit on tokens per minute
_FILTER = _any_of(
    r"content[_ ](filter|policy|management policy|exists risk)|moderation|flagged|guardrail",
    r"data_?inspection_?failed|prohibited_content|violates usage guidelines",
)
# The model wrote a call that its host could not read. Such a message may quote the call.
_BAD_OUTPUT = _any_of(r"tool_use_failed|output_parse_failed|invalid sequence as part of ToolUse")
_TOO_LONG = _any_of(
    r"context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|maximum (prompt|model) length",
    r"input token count|reduce the length|token[_ ]limit|too many tokens|string_(too_long|above_max_length)",
    r"request_too_large|output limit was reached|must be at least 1, got -",
)
_REFUSED_FIELD = _any_of(
    r"extra_forbidden|extra inputs are not permitted|unknown name .{1,100}cannot find field",
    r"(unsupported|unknown|unrecognized)[_ ](parameter|request argument|field)|unsupported_value",
    r"property '\w+' is unsupported|invalid_function_parameters|does not support (tools|parameters)",
    # Groq's message, which must not be taken for a long context though it mentions the context window.
    r"maximum value for `max_(completion_)?tokens`",
)
# A setting is the same in every trial, so a complaint about one is not caused by the conversation.
_SETTING = _any_of(
    r"\b(seed|temperature|top_[pk]|(frequency|presence)_penalty|max_?(completion|output)?_?tokens)\b",
    r"reasoning[_.]effort|(budget|thinking)_(tokens|budget)|thinking\.type|tool choice requires",
    r"invalid schema for|input_schema|function_declarations|\btools[.\[]\d",
    r"model does(n't| not) support|not supported (with|for|by|on) this model|work with the specified model",
)
_ECHOES = ("failed_generation", "flagged_input", "input")  # fields that quote the conversation
_CLIENTS = ("openai", "anthropic", "litellm", "groq", "mistralai", "cohere", "google.genai")
_LIBRARIES = (*_CLIENTS, "pydantic_ai")
_BEDROCK_CALLS = ("Converse", "ConverseStream", "InvokeModel", "InvokeModelWithResponseStream")


class Refusal(NamedTuple):
    cause: Cause
    message: str


def cause_of(status: int, body: str, *, is_ours: bool) -> Cause:
    """Says whose fault a refusal is.

    A request `is_ours` if the agent has written nothing in it yet. That decides where the message does not.
    """
    words = _words(body)
    if status >= 498 or status in (408, 409):  # Groq's 498 is for want of capacity
        return "passing"
    if _BAD_OUTPUT.search(words):
        return "agent"
    if status in (401, 402) or _ACCOUNT.search(words):
        return "account"
    if status == 429 or _RATE_LIMIT.search(words):
        return "passing"
    if status != 404 and _FILTER.search(words):
        return "filter"
    if status not in (*BAD_REQUEST, MIDWAY) or _REFUSED_FIELD.search(words):
        return "request"
    if status == 413 or _TOO_LONG.search(words):
        return "agent"
    if status == MIDWAY:
        return "passing"
    return "request" if is_ours or _SETTING.search(words) else "agent"


def status_stated(code: object) -> int:
    """Returns the HTTP status that an error's `code` states, or else `MIDWAY`."""
    return code if isinstance(code, int) and 400 <= code < 600 else MIDWAY


def cause_behind(error: BaseException) -> Cause:
    """Says whose fault an agent's exception is.

    Only errors from a model's client count as refusals, since a 404 from any other may be the agent's own
    doing.
    """
    for its in crashes.causes_of(error):
        if answer := _answer_in(its):
            return cause_of(*answer, is_ours=False)
        # A client lets some errors through as they are, such as its HTTP library's.
        if isinstance(its, Exception) and (_is_a_librarys(its) or _arose_in_a_client(its)):
            if not crashes.is_agents_fault(its):
                return "passing"
            if _NO_KEY.search(str(its)):
                return "account"
            if type(its).__name__ == "ContentFilterFinishReasonError":
                return "filter"
    return "agent"


def _answer_in(error: Any) -> tuple[int, str] | None:
    """The provider's status and body."""
    if getattr(error, "operation_name", None) in _BEDROCK_CALLS:
        return status_stated(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")), str(error)
    if not _is_a_librarys(error):
        return None
    status, body = getattr(error, "status_code", None), getattr(error, "body", None)
    status = status or (body if isinstance(body, dict) else {}).get("code") or getattr(error, "code", None)
    if isinstance(body, dict | list):
        return status_stated(status), json.dumps(body, default=str)
    return (status_stated(status), str(error)) if isinstance(status, int) else None


def _is_a_librarys(error: BaseException) -> bool:
    return any(_lies_in(kind.__module__, _LIBRARIES) for kind in type(error).__mro__)


def _arose_in_a_client(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(_lies_in(frame.f_globals.get("__name__", ""), _CLIENTS) for frame, _ in frames)


def _lies_in(module: str, packages: tuple[str, ...]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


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
