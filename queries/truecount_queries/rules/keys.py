"""The names of calls, decisions and units. A decision's key is its public id."""

from hashlib import blake2b

ID_BOX, KEY_BOX, TWINS, TOOLS, STRAYS = "id:", "key:", "twins:", "tools:", "strays:"


def _key(prefix: str, *parts: str) -> str:
    return prefix + blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


def of_response(response_id: str) -> str:
    return _key("c", "id", response_id)


def of_span(trace_id: str, span_id: str, *qualifier: str) -> str:
    return _key("c", "span", trace_id, span_id, *qualifier)


def of_cache_hit(response_id: str, run: str) -> str:
    return _key("c", "hit", response_id, run)


def of_calls(calls: list[str]) -> str:
    """Returns a decision's key, from its calls' sorted keys. A decision of one call has the call's key."""
    return calls[0] if len(calls) == 1 else _key("e", *calls)


def of_business_key(key: str, service: str) -> str:
    return _key("k", key, service) if service else _key("k", key)


def of_run(signature: str) -> str:
    """Returns the name that couples a run to its replays."""
    return f"run:{signature}"


def trace_of(unit: str) -> str:
    """Returns a unit's trace id, which is empty if the unit is a log record that has no trace."""
    return "" if unit.startswith("L") else unit


def is_box(unit: str) -> bool:
    return unit.startswith((ID_BOX, KEY_BOX))
