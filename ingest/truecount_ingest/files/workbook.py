"""Read an Excel workbook's sheets as lines of text, much as Excel would save them in CSV."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import date
from itertools import repeat
from typing import Any

from truecount_ingest.files.report import Line
from truecount_ingest.files.text import choices, fold
from truecount_queries.errors import Invalid, Problem, TooLarge

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
UNCALCULATED = "\0"  # stands for a formula whose result was never saved. No cell can hold this character

MAX_UNPACKED_BYTES = 128 * 2**20
MAX_CELLS = 4_000_000
MAX_CHARACTERS = 64 * 2**20
MAX_PACKING = 100  # real workbooks shrink to between a fifth and a thirtieth
_EXCELS_DIGITS = 15
_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
_OTHER_MONEY = re.compile("[€£¥₹₩]|EUR|GBP|CHF|JPY")
_SAVE = "open it in Excel, and save it as .xlsx or as 'CSV UTF-8'"


def is_one(data: bytes, name: str) -> bool:
    """Says whether a file is a workbook. Raises `Invalid` for the other formats that Excel's files have."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Invalid(f"{name} is in Excel's old .xls format, or has a password; {_SAVE}, with no password.")
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|meta|table|\?xml)", data[:200], re.I):
        raise Invalid(f"{name} is HTML or XML, which some tools export under the name .xls; {_SAVE}.")
    return data.startswith(b"PK\x03\x04")


def read_sheets(data: bytes, name: str, sheet: str | None) -> dict[str, list[Line]]:
    """Returns the sheet of this name, or else every visible sheet that is not empty. Hidden rows are read."""
    try:
        return _sheets(data, name, sheet)
    except Problem:
        raise
    except Exception as error:  # the library passes on whatever a damaged part makes its parsers raise
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise Invalid(f"{name} is damaged, or is no .xlsx workbook ({cause:.120}); {_SAVE}.") from None


def _sheets(data: bytes, name: str, sheet: str | None) -> dict[str, list[Line]]:
    import openpyxl  # imported late, since it would slow every start

    has_formulas, size = _has_formulas(data, name), _Size(name)
    with ExitStack() as stack:
        # The library shows either a formula or its result, so finding one with no result takes both.
        results, *formulas = (
            stack.enter_context(
                closing(openpyxl.load_workbook(io.BytesIO(data), True, data_only=only, keep_links=False))
            )
            for only in ((True, False) if has_formulas else (True,))
        )
        titles = [its.title for its in results.worksheets]
        chosen = [its.title for its in results.worksheets if its.sheet_state == "visible"]
        if sheet is not None:
            chosen = [sheet] if sheet in titles else [title for title in titles if fold(title) == fold(sheet)]
            if not chosen:
                raise Invalid(f"{name} has no sheet {sheet!r}; {choices(sheet, titles)}.")
        sheets = {
            title: list(_lines(results[title], formulas[0][title] if formulas else None, size))
            for title in chosen
        }
    return {title: lines for title, lines in sheets.items() if lines}


def _has_formulas(data: bytes, name: str) -> bool:
    """Also refuses a workbook that unpacks too far. `zipfile` reads no more of a part than it declares."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked > min(MAX_UNPACKED_BYTES, 2**22 + MAX_PACKING * len(data)):
            raise TooLarge(
                f"{name} unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB, or over {MAX_PACKING} times its"
                " size; save it as CSV, or split it."
            )
        parts = (part for part in archive.infolist() if part.filename.endswith(".xml"))
        return any(_FORMULA.search(archive.read(part)) for part in parts)


class _Size:
    """A few bytes can name a distant cell, or repeat a long text, so what they stand for is counted."""

    def __init__(self, name: str) -> None:
        self._name, self._cells, self._characters = name, 0, 0

    def add(self, cells: int, characters: int) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > MAX_CELLS or self._characters > MAX_CHARACTERS:
            raise TooLarge(
                f"{self._name} has over {MAX_CELLS:,} cells or {MAX_CHARACTERS:,} characters;"
                " choose a --sheet, or split it."
            )


def _lines(results: Any, formulas: Any, size: _Size) -> Iterator[Line]:
    for sheet in (results, formulas or results):
        sheet.reset_dimensions()  # some exports state too small a range, which would cut rows off
    for number, (row, written) in enumerate(zip(results, formulas or repeat(()), strict=False), 1):
        size.add(len(row) or 1, 0)
        cells = [_text(cell) for cell in row]
        size.add(0, sum(map(len, cells)))
        for place, cell in enumerate(written):
            if cell.data_type == "f" and row[place].value is None and row[place].data_type == "n":
                cells[place] = UNCALCULATED
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Line(number, cells, len(cells))


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case bool(truth):
            return str(truth).lower()
        case int(number) | float(number):
            return _number(number, cell.number_format or "")
        case date() as moment:
            return moment.isoformat()
        case other:
            return str(other).replace("\u00a0", " ").strip()


def _number(number: float, format: str) -> str:
    text = f"{number:.{_EXCELS_DIGITS}G}"
    # Excel rounds longer numbers, so those keep the form that marks a mangled id, unless their digits show
    # that another program wrote them whole.
    if isinstance(number, int) and len(str(abs(number)).rstrip("0")) > _EXCELS_DIGITS:
        text = str(number)
    if text.isdigit() and not format.strip("0"):
        return text.zfill(len(format))
    money = _OTHER_MONEY.search(format)
    return f"{text} {money[0]}" if money else text
