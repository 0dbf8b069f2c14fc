"""Whether an exception makes a decision wrong. Libraries' exceptions are known by shape, and not imported."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# These patterns match the name of an exception's class, or of any of its bases.
_CANCELLATION = re.compile(r"CancelledError|GraphBubbleUp")  # the second is LangGraph's pause for a person
_OUTAGE = re.compile(
    r"""\w*(Connect(ion)?|Timeout|RateLimit|Overloaded|ServiceUnavailable|Throttling)(Error|Exception)
    |Timeout|NetworkError|(Remote)?ProtocolError|ChunkedEncodingError|MaxRetryError|ConnectionClosedError
    |ServiceRequestError|ServiceResponseError|gaierror|InfrastructureError""",
    re.VERBOSE,
)
_OWN_REPLY = "HTTPException"  # a web framework's error, whose status is the agent's own and not a provider's
_BUSY_WORDS = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED", "overloaded_error", "api_error")
_STATUSES: tuple[Callable[[Any], Any], ...] = (
    lambda error: error.status_code,
    lambda error: error.status,
    lambda error: error.code,
    lambda error: error.response.status_code,
    lambda error: error.response["ResponseMetadata"]["HTTPStatusCode"],  # Bedrock
    lambda error: error.code().name,  # gRPC
    lambda error: error.body["error"]["type"],  # Anthropic, in a stream that began with a 200
)
_MAX_CAUSES = 20  # a chain may be a cycle


def is_agents_fault(error: BaseException) -> bool:
    """Says whether the agent is to blame: not for a cancellation, an outage or what is raised `from` one."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_agents_fault, error.exceptions))
    if not isinstance(error, Exception) or any(map(_CANCELLATION.fullmatch, _names(error))):
        return False
    return not any(map(_is_outage, causes_of(error)))


def causes_of(error: BaseException) -> list[BaseException]:
    """Returns the error, and the chain of errors that it was raised `from`."""
    causes = [error]
    while (cause := causes[-1].__cause__) is not None and len(causes) < _MAX_CAUSES:
        causes.append(cause)
    return causes


def _is_outage(error: Any) -> bool:
    names = _names(error)
    for status_of in () if _OWN_REPLY in names else _STATUSES:
        with suppress(Exception):
            status = status_of(error)
            if status in (408, 429, *_BUSY_WORDS) or 500 <= status < 600:
                return True
    return any(map(_OUTAGE.fullmatch, names))


def _names(error: BaseException) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__]
