"""Checks on what a caller passes, so that a mistake fails where it is made and not as a wrong figure."""

import math
from collections.abc import Collection
from decimal import Decimal
from numbers import Integral, Real
from uuid import UUID

from truecount.errors import TruecountError


def invalid(message: str) -> TruecountError:
    return TruecountError("invalid_argument", message)


def text(name: str, value: object) -> str:
    """A name or an id. Integers and UUIDs become text, so that ticket 42 and ticket "42" are one."""
    if isinstance(value, str) and value.strip():
        # Not str(value), which gives "Kind.REFUND" for a member of a (str, Enum).
        return str.__str__(value)
    if isinstance(value, Integral | UUID) and not isinstance(value, bool):
        return str(value)
    raise invalid(f"{name} must be text that is not empty, not {value!r}.")


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    if isinstance(value, str) and value in allowed:
        return text(name, value)
    raise invalid(f"{name} must be one of {', '.join(allowed)}, not {value!r}.")


def number(name: str, value: object) -> float:
    if isinstance(value, Real | Decimal) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    raise invalid(f"{name} must be a finite number, not {value!r}.")


def amount(name: str, value: object) -> float:
    if (result := number(name, value)) < 0:
        raise invalid(f"{name} must not be negative, but is {value!r}.")
    return result


def count(name: str, value: object) -> int:
    if not (result := amount(name, value)).is_integer():
        raise invalid(f"{name} must be a whole number, not {value!r}.")
    return int(result)
