"""The keys of settled rows. A decision's key is its public id."""

from hashlib import blake2b


def _key(prefix: str, *parts: str) -> str:
    return prefix + blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


def of_response(response_id: str) -> str:
    return _key("c", "id", response_id)


def of_span(trace_id: str, span_id: str, *qualifier: str) -> str:
    return _key("c", "span", trace_id, span_id, *qualifier)


def of_calls(calls: list[str]) -> str:
    """A decision is known by its sorted calls. That of a single call shares the call's key."""
    return calls[0] if len(calls) == 1 else _key("e", *calls)


def is_call(key: str) -> bool:
    return key.startswith("c")


def is_episode(key: str) -> bool:
    return key.startswith("e")


def of_business_key(key: str) -> str:
    return _key("k", key)
