"""Chance by hashing: `random` may change between Python versions, and depends on the order of draws."""

import hashlib
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def digest(*parts: object) -> str:
    return hashlib.sha256("/".join(map(str, parts)).encode()).hexdigest()


def chance(*parts: object) -> float:
    """A number in [0, 1), always the same for the same parts."""
    return int(digest(*parts)[:13], 16) / 16**13


def shuffled(items: Iterable[T], *parts: object) -> list[T]:
    return sorted(items, key=lambda item: digest(*parts, item))
