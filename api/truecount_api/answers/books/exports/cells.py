"""Cells and sheets' names in which any text stays text."""

import re
from collections.abc import Collection
from datetime import datetime
from itertools import count
from typing import NamedTuple

from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet._write_only import WriteOnlyWorksheet

from truecount.words import inert

# Excel's limits, which it counts in UTF-16.
_LONGEST_TEXT = 32_767
_LONGEST_NAME = 31
_BOLD, _ITALIC = Font(name="Calibri", size=11, bold=True), Font(name="Calibri", size=11, italic=True)
FONTS = {"heading": _BOLD, "sum": _BOLD, "apart": _ITALIC}


class Figure(NamedTuple):
    """Text stands where there is no number, and says why."""

    value: float | datetime | str
    number_format: str


def cell(sheet: WriteOnlyWorksheet, content: Figure | str, font: Font | None, alignment: Alignment) -> Cell:
    value = content if isinstance(content, str) else content.value
    made = WriteOnlyCell(sheet, _storable(value) if isinstance(value, str) else value)
    if isinstance(value, str):
        made.data_type = "s"  # openpyxl takes "=A1" for a formula, and "#N/A" for an error
        made.quotePrefix = True  # and so would Excel, once someone edits the cell
    elif isinstance(content, Figure):
        made.number_format = content.number_format
    made.alignment = alignment
    if font:
        made.font = font
    return made


def sheet_name(wanted: str, taken: Collection[str]) -> str:
    name = re.sub(r"[][:*?/\\'\t]|_(?=x[0-9A-Fa-f]{4}_)", " ", _legal(wanted))
    numbers = ("" if number == 1 else f" ({number})" for number in count(1))
    names = (_cut(name, _LONGEST_NAME - len(number)).rstrip() + number for number in numbers)
    return next(its for its in names if its.casefold() not in map(str.casefold, taken))


def _storable(text: str) -> str:
    # Excel reads _x0041_ as "A", unless its first underscore is written that way too.
    return _cut(re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", _legal(text)), _LONGEST_TEXT)


def _legal(text: str) -> str:
    """XML cannot hold most control characters, or the last two of the first plane, so they are spelt out."""
    return inert(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def _cut(text: str, longest: int) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * longest:
        return text
    return units[: 2 * (longest - 1)].decode("utf-16-le", "ignore") + "…"
