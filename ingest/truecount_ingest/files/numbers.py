"""Numbers as people and spreadsheets write them.

A `ValueError`'s message is shown after the cell's text, as in "'x' is not a number".
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property

MAX_USD = 1_000_000

_MAX_LENGTH = 100  # with a two-digit exponent, this keeps every number within a float
_MARKS = {".": "point", ",": "comma"}
_SPACING = " '\u2019\u202f"
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{group}{_SPACING}]\d{{3}})+)"
        rf"([{mark}]\d*)?(e[+-]?\d{{1,2}})?",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}
_TO_PLAIN = {mark: str.maketrans(mark, ".", group + _SPACING) for mark, group in (".,", ",.")}
_DOLLARS = re.compile(r"US ?\$|\$|USD", re.IGNORECASE)
_OTHER_MONEY = re.compile("[€£¥₹₩¢]|EUR|GBP|CHF|JPY")


class Numbers:
    """Reads one file's numbers. Those that can be read only one way show what 1,234 means in that file."""

    def __init__(self, texts: Iterable[str], delimiter: str = "") -> None:
        self._texts, self._delimiter = texts, delimiter

    @cached_property
    def _marks(self) -> set[str]:
        readings = (_readings(_DOLLARS.sub("", text).rstrip("%")) for text in set(self._texts))
        shown = {mark for reading in readings if len(reading) == 1 for mark in reading}
        # Spreadsheets save with semicolons where the decimal mark is a comma, so no point is assumed then.
        return shown or (set() if self._delimiter == ";" else {"."})

    def plain(self, text: str) -> Decimal:
        if text.endswith("%"):
            return self._number(text[:-1]) / 100
        return self._number(text)

    def dollars(self, text: str) -> Decimal:
        if _OTHER_MONEY.search(text):
            raise ValueError("is not in US dollars; convert it")
        amount = self._number(_DOLLARS.sub("", text))
        if not 0 <= amount <= MAX_USD:
            raise ValueError(f"must be from 0 to {MAX_USD} dollars")
        return abs(amount)  # -0 is 0

    def _number(self, text: str) -> Decimal:
        readings = _readings(text)
        if not readings:
            raise ValueError("is not a number")
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        # The file's other numbers can only confirm a decimal mark: a score or price is seldom in the
        # thousands.
        mark = "," if "," in text else "."
        if self._marks == {mark}:
            return readings[mark]
        fraction, whole = sorted(readings.values(), key=abs)
        raise ValueError(
            f"is ambiguous; write {whole}, or {fraction}0 if the {_MARKS[mark]} is a decimal mark"
        )


def _readings(text: str) -> dict[str, Decimal]:
    """Returns the text's value under each decimal mark with which it is well formed."""
    text = text.strip().replace("\u2212", "-")
    return {
        mark: Decimal(text.translate(_TO_PLAIN[mark]))
        for mark, form in _FORMS.items()
        if len(text) <= _MAX_LENGTH and form.fullmatch(text)
    }
