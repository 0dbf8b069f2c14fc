"""Figures, times and users' text, as they are shown."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

UNKNOWN = "unknown"

# Control characters but the tab, line separators, marks that reorder text, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SOURCES = {
    "provable": "provable (math or reality)",
    "ai_judge": "ai_judge (opinion)",
    "human": "human (opinion)",
    "unknown": "an unknown source",
}


def inert(text: str) -> str:
    """Text that a terminal shows and does not obey. TOML and JSON read the escapes back."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def decimal_places(usd: float) -> int:
    """To the cent from $10 up; below, to six places or three significant digits, whichever is finer."""
    return max(6, 2 - Decimal(repr(usd)).adjusted()) if 0 < abs(usd) < 10 else 2


def money(usd: float | None) -> str:
    return UNKNOWN if usd is None else f"${usd:,.{decimal_places(usd)}f}"


def cost_interval(interval: Sequence[float] | None) -> str:
    """Two decisions give "$0.0000000001 to $212,964", which would only alarm a reader."""
    if not interval:
        return UNKNOWN
    low, high = interval
    return "too few cases" if high > 1000 * low else f"{money(low)} to {money(high)}"


def known_money(usd: float, unpriced: int) -> str:
    """A sum that lacks `unpriced` of its parts."""
    if not unpriced:
        return money(usd)
    return f"{money(usd)}+" if usd else UNKNOWN


def per_correct(usd: float | None, correct: int) -> str:
    return money(usd) if correct else "none correct"


def percent(share: float | None) -> str:
    """Only all and nothing read as 100% and 0%."""
    if share is None:
        return UNKNOWN
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def points(difference: float | None) -> str:
    return UNKNOWN if difference is None else f"{difference * 100:+.1f} points"


def signed_money(usd: float | None) -> str:
    return UNKNOWN if usd is None else ("-" if usd < 0 else "+") + money(abs(usd))


def between(interval: Sequence[float] | None, shown: Callable[[float], str] = percent) -> str:
    """To follow a figure."""
    return (
        f" (95% CI {shown(interval[0])} to {shown(interval[1])})".replace(" points", "") if interval else ""
    )


def duration(seconds: int | None) -> str:
    if seconds is None:
        return UNKNOWN
    size, unit = next(
        pair for pair in ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s")) if max(seconds, 1) >= pair[0]
    )
    return f"{seconds / size:.3g} {unit}"


def count(number: int | None) -> str:
    return UNKNOWN if number is None else f"{number:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(rfc3339: str) -> str:
    return re.sub(r"\.\d+", "", rfc3339)


def source(name: str) -> str:
    return _SOURCES.get(name, name)
