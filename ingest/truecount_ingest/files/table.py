"""Read a CSV file, a JSON Lines file or a sheet into rows of text, keyed by field."""

import csv
import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from truecount_ingest.files.report import Line, column_name, data_lines, header_among
from truecount_ingest.files.text import decode, fold
from truecount_ingest.files.workbook import UNCALCULATED
from truecount_queries.errors import Invalid, TooLarge

T = TypeVar("T")

MAX_BYTES = 64 * 2**20
MAX_ROWS = 200_000

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
_HEADER_WITHIN_CHARACTERS = 2**18
_LONGEST_NAME = 200  # a longer cell is no id and no label
_NO_VALUE = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "null", "none", "undefined", "\\n"}
_SPLIT_NUMBER = re.compile(r"(?<![\d.])(\d+,\d+|[1-9]\d?\d?(\.\d{3})+,\d\d)(,|$)")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how an export stops Excel from turning an id into a number
_KEPT_FROM_FORMULA = re.compile(r"^'(?=[=+@-])")  # how our own exports write a key such as +4420

# The default, 128 KiB, would refuse a file for one long ticket description, in a column that we ignore.
csv.field_size_limit(MAX_BYTES)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it; in JSON Lines, the line
    cells: dict[str, str]  # by field, without the empty ones
    unread: int = 0  # a hash that tells apart rows whose ignored columns hold different words


@dataclass
class Table:
    name: str
    # A column's folded name -> the field that it stands for. A name that ends in a dot is a prefix.
    fields: Mapping[str, str]
    delimiter: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # field -> its column, as the file spells it
    ignored: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    repeated_headers: list[int] = field(default_factory=list)  # their rows' numbers
    # How often each short text stands in each ignored column, which may show what that column is.
    others: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # The cells of ignored columns that look like lists, by their row's place in `rows`.
    lists: defaultdict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    _seen: dict[str, str | None] = field(default_factory=dict)

    def texts(self, *fields: str) -> Iterator[str]:
        return (row.cells[name] for row in self.rows for name in fields if name in row.cells)

    def has(self, row: Row, name: str) -> bool:
        return row.cells.get(name, "").lower() not in _NO_VALUE

    def read(self, row: Row, name: str, parse: Callable[[str], T]) -> T | None:
        """A cell's value. `parse` says what is wrong with the text by raising `ValueError`."""
        text = row.cells.get(name, "")
        try:
            return None if text.lower() in _NO_VALUE else parse(text)
        except ValueError as error:
            raise self.refusal(row.number, f"{text!r:.80} {error}", name) from None

    def require(self, row: Row, name: str, parse: Callable[[str], T]) -> T:
        value = self.read(row, name, parse)
        if value is None:
            raise self.refusal(row.number, "it has no value; fill it in, or remove the row", name)
        return value

    def refusal(self, number: int, cause: str, name: str | None = None) -> Invalid:
        column = f", column {self.columns.get(name, name)!r}" if name else ""
        return Invalid(f"{self.name}, row {number}{column}: {cause}.")

    def lacks(self, what: str, cure: str) -> Invalid:
        found = ", ".join(f"{column!r:.40}" for column in islice(self._seen, 30)) or "none"
        return Invalid(f"{self.name} has no column for {what} (it has {found}); {cure}.")

    def match(self, number: int, columns: Iterable[str]) -> list[str | None]:
        """The field that each of these columns stands for, if any."""
        matched: dict[str, str] = {}
        names = []
        for column in columns:
            if column not in self._seen:
                self._seen[column] = _field(column, self.fields)
                if column and not self._seen[column]:
                    self.ignored.append(column)
            if name := self._seen[column]:
                if name in matched:
                    cause = f"columns {matched[name]!r} and {column!r} both give the {name}; keep one"
                    raise self.refusal(number, cause)
                matched[name] = column
                self.columns.setdefault(name, column)
            names.append(name)
        return names

    def add(self, number: int, cells: dict[str, str], unread: int = 0) -> None:
        if len(self.rows) == MAX_ROWS:
            raise TooLarge(f"{self.name} has more than {MAX_ROWS:,} rows; split it.")
        self.rows.append(Row(number, cells, unread))

    def note(self, column: str, cell: str) -> None:
        if column and len(cell) <= _LONGEST_NAME:
            self.others[column][cell] += 1
        if cell.startswith("["):
            self.lists[len(self.rows)][column] = cell


def has_words(cell: str) -> bool:
    """Whether it holds anything but a number."""
    return bool(cell.strip("0123456789.,+-eE$% "))


def read_csv(data: bytes, name: str, fields: Mapping[str, str]) -> Table:
    text = _text(data, name)
    delimiter, header_number = _find_header(text[:_HEADER_WITHIN_CHARACTERS], fields)
    table = Table(name, fields, delimiter)
    source = io.StringIO(text, newline=None)
    # Rows above the header may hold stray quotes. Below it, one could swallow later rows, so it is an error.
    *title, header = islice(_lines(source, delimiter, 1, strict=False), header_number)
    widths, shifted = set(), []

    def below() -> Iterator[Line]:
        line = header
        try:
            for line in _lines(source, delimiter, header_number + 1, strict=True):
                yield line
        except csv.Error:
            cause = (
                "a quoted value does not end where its cell does; close it, and double any quote inside it"
            )
            raise table.refusal(line.number + 1, cause) from None

    for line in _add_lines(table, title, header, below()):
        widths.add(line.width)
        if line.width > header.width and _SPLIT_NUMBER.search(delimiter.join(line.cells)):
            shifted.append(line.number)
    # An unquoted 2,50 may push only an empty cell past the header's width. That is told from padding because
    # exports pad all rows alike.
    if shifted and (len(widths) > 1 or len(shifted) == len(table.rows)):
        raise _too_wide(table, shifted[0])
    return table


def read_sheet(lines: Sequence[Line], name: str, fields: Mapping[str, str]) -> Table:
    """Reads a workbook's sheet, which must not be empty. Cells past the header's end are notes."""
    table, head = Table(name, fields), lines[:_HEADER_WITHIN_ROWS]
    place = head.index(_header(head, fields)[1])
    width = len(head[place].cells)
    below = (
        line._replace(cells=line.cells[:width]) for line in lines[place + 1 :] if any(line.cells[:width])
    )
    for _ in _add_lines(table, head[:place], head[place], below):
        pass
    return table


def _add_lines(table: Table, title: Sequence[Line], header: Line, below: Iterable[Line]) -> Iterator[Line]:
    """Adds the lines that are data, and yields each."""
    for place, line in enumerate(title[:-1], 1):
        if _named(line.cells, table.fields) > 2 and any(later.cells for later in title[place:]):
            raise table.refusal(
                header.number, f"it is another header than row {line.number}'s; give the file one"
            )
    columns = [column_name(cell) for cell in header.cells]
    names = table.match(header.number, columns)

    def noting_headers() -> Iterator[Line]:
        for line in below:
            if line.cells == header.cells:
                table.repeated_headers.append(line.number)
            yield line

    for line in data_lines(header, noting_headers()):
        if len(line.cells) > len(columns):
            raise _too_wide(table, line.number)
        cells, unread = {}, []
        for column, name, cell in zip(columns, names, line.cells, strict=False):
            if name and cell == UNCALCULATED:
                cause = "its formula has no saved result; open the file in Excel, and save it again"
                raise table.refusal(line.number, cause, name)
            if name and cell:
                cells[name] = cell
            elif cell:
                table.note(column, cell)
                if has_words(cell):
                    unread.append(cell)
        table.add(line.number, cells, hash(tuple(unread)))
        yield line


def _too_wide(table: Table, number: int) -> Invalid:
    cure = f"remove the extra ones, or put quotes around a value that holds {table.delimiter!r}"
    return table.refusal(number, f"it has more cells than the header; {cure}")


def read_json_lines(data: bytes, name: str, fields: Mapping[str, str]) -> Table:
    table = Table(name, fields)
    # Numbers stay as they were written, so that a long id loses no digit; objects stay as pairs, so
    # that a repeated key is seen.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=tuple)
    for number, line in enumerate(io.StringIO(_text(data, name), newline=None), 1):
        if line.isspace():
            continue
        try:
            pairs = decoder.decode(line.strip())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deep")
            raise table.refusal(
                number, f"this is not JSON ({cause}); write one object on each line"
            ) from None
        if not isinstance(pairs, tuple):
            raise table.refusal(number, "this is not a JSON object; write one object on each line")
        cells = {}
        columns = [_cell(column) for column, _ in pairs]
        for column, key, (_, value) in zip(columns, table.match(number, columns), pairs, strict=True):
            if isinstance(value, tuple | list):
                if key:
                    raise table.refusal(number, "it holds an object or array; give one value", key)
            elif value is not None and (cell := _cell(value)):
                if key:
                    cells[key] = cell
                else:
                    table.note(column, cell)
        table.add(number, cells)
    return table


def _cell(value: str | bool) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    return value.strip().encode(errors="replace").decode()  # JSON can spell half a character


def _text(data: bytes, name: str) -> str:
    if len(data) > MAX_BYTES:
        raise TooLarge(f"{name} is over the limit of {MAX_BYTES // 2**20} MiB; split it.")
    text = decode(data, name)
    if not text or text.isspace():
        raise Invalid(f"{name} is empty.")
    if "\0" in text:
        raise Invalid(f"{name} holds NUL bytes, so it is not plain text; save it as UTF-8.")
    return text.replace("\u00a0", " ")  # a no-break space would make equal-looking names differ


def _lines(source: Iterable[str], delimiter: str, first: int, *, strict: bool) -> Iterator[Line]:
    records = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    for number, record in enumerate(records, first):
        cells = [_KEPT_AS_TEXT.sub(r"\1", cell) if cell[:1] == "=" else cell.strip() for cell in record]
        cells = [_KEPT_FROM_FORMULA.sub("", cell) if cell[:1] == "'" else cell for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        yield Line(number, cells, len(record))


def _find_header(head: str, fields: Mapping[str, str]) -> tuple[str, int]:
    """Returns the delimiter that gives the likeliest header, and that header's row."""
    declared = re.match(r'"?sep=([^\r\n" ])', head, re.IGNORECASE)
    found = {}
    for delimiter in declared[1] if declared else _DELIMITERS:
        lines = _lines(io.StringIO(head, newline=None), delimiter, 1, strict=False)
        found[delimiter] = _header(list(islice(lines, _HEADER_WITHIN_ROWS)), fields)
    delimiter = max(found, key=lambda its: found[its][0])
    return delimiter, found[delimiter][1].number


class _Likelihood(NamedTuple):
    named: int  # how many fields the header names
    fitting: int  # how many lines from it on are as wide as it is
    size: int


def _header(lines: Sequence[Line], fields: Mapping[str, str]) -> tuple[_Likelihood, Line]:
    """Finds the line that names the most fields. One name may be chance, so then the lines' shape decides."""
    line, shaped = max(lines, key=lambda its: _named(its.cells, fields)), header_among(lines)
    named = _named(line.cells, fields)
    is_data = shaped and shaped.number < line.number and any(map(str.isdigit, line.cells))
    if named > 1 and not is_data:
        return _Likelihood(named, 0, -line.number), line
    if shaped:
        fitting = sum(its.width == shaped.width for its in lines if its.number >= shaped.number)
        if fitting > 1 or len(line.cells) > 1 or not named:  # or else the file has one column, and a title
            return _Likelihood(1, fitting, len(shaped.cells)), shaped
    return _Likelihood(named, 0, 0), line


def _named(cells: list[str], fields: Mapping[str, str]) -> int:
    return len({_field(cell, fields) for cell in cells} - {None})


def _field(column: str, fields: Mapping[str, str]) -> str | None:
    if column and (name := fields.get(fold(column))) is not None:
        return name or None
    for prefix in (its for its in fields if its.endswith(".")):
        if column.lower().startswith(prefix) and (rest := column[len(prefix) :].strip()):
            # The rest keeps its case, unless the whole header was capitalised.
            return fields[prefix] + (rest if column.startswith(prefix) else rest.lower())
    return None
