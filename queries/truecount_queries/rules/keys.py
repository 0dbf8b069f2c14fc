"""The names of calls, decisions and units. A decision's key is its public id."""

from hashlib import blake2b

ID_BOX, KEY_BOX, TWINS = "id:", "key:", "twins:"


def _key(prefix: str, *parts: str) -> str:
    return prefix + blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


def of_response(response_id: str) -> str:
    return _key("c", "id", response_id)


def of_span(trace_id: str, span_id: str, *qualifier: str) -> str:
    return _key("c", "span", trace_id, span_id, *qualifier)


def of_cache_hit(response_id: str, run: str) -> str:
    return _key("c", "hit", response_id, run)


def of_calls(calls: list[str]) -> str:
    """A decision is known by its sorted calls. That of a single call shares the call's key."""
    return calls[0] if len(calls) == 1 else _key("e", *calls)


def of_business_key(key: str, service: str) -> str:
    return _key("k", key, service) if service else _key("k", key)


def of_run(signature: str) -> str:
    """What the replays of a run have in common."""
    return f"run:{signature}"


def trace_of(unit: str) -> str:
    """A log record that has no trace is a unit too."""
    return "" if unit.startswith("L") else unit


def is_box(unit: str) -> bool:
    return unit.startswith((ID_BOX, KEY_BOX))
