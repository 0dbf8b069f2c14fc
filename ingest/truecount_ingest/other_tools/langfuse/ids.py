"""Langfuse's ids, as OpenTelemetry's. They are the same since its Python SDK 3, and were any text before."""

import hashlib
import re


def trace_id(stated: str) -> str:
    return _hexadecimal(stated, 32)


def span_id(stated: str) -> str:
    return _hexadecimal(stated, 16)


def _hexadecimal(stated: str, digits: int) -> str:
    bare = stated.lower().replace("-", "")
    if not stated or (re.fullmatch(f"[0-9a-f]{{{digits}}}", bare) and bare.strip("0")):
        return bare
    return hashlib.sha256(stated.encode()).hexdigest()[:digits]
