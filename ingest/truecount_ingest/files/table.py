"""Read a CSV or JSON Lines file into rows of text, keyed by the fields that its columns stand for."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from truecount_ingest.files.text import decode, fold
from truecount_queries.errors import Invalid, TooLarge

T = TypeVar("T")

MAX_BYTES = 64 * 2**20
MAX_ROWS = 200_000

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
_HEADER_WITHIN_CHARACTERS = 2**18
_NO_VALUE = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "null", "none", "undefined", "\\n"}
_SPLIT_NUMBER = re.compile(r"(?<![\d.])(\d+,\d+|[1-9]\d?\d?(\.\d{3})+,\d\d)(,|$)")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how an export stops Excel from turning an id into a number
_KEPT_FROM_FORMULA = re.compile(r"^'(?=[=+@-])")  # how our own exports write a key such as +4420

# The default, 128 KiB, would refuse a file for one long ticket description, in a column that we ignore.
csv.field_size_limit(MAX_BYTES)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it; in JSON Lines, the line
    cells: dict[str, str]  # by field, without the empty ones


@dataclass
class Table:
    name: str
    # A column's folded name -> the field that it stands for. A name that ends in a dot is a prefix.
    fields: Mapping[str, str]
    delimiter: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # field -> its column, as the file spells it
    ignored: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    _seen: dict[str, str | None] = field(default_factory=dict)

    def texts(self, *fields: str) -> Iterator[str]:
        return (row.cells[name] for row in self.rows for name in fields if name in row.cells)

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

    def add(self, number: int, cells: dict[str, str]) -> None:
        if len(self.rows) == MAX_ROWS:
            raise TooLarge(f"{self.name} has more than {MAX_ROWS:,} rows; split it.")
        self.rows.append(Row(number, cells))


def read_csv(data: bytes, name: str, fields: Mapping[str, str]) -> Table:
    text = _text(data, name)
    delimiter, header_number = _find_header(text[:_HEADER_WITHIN_CHARACTERS], fields)
    table = Table(name, fields, delimiter)
    lines = io.StringIO(text, newline=None)
    # Rows above the header may hold stray quotes. Below it, one could swallow later rows, so it is an error.
    *title, (header, header_width) = islice(_records(lines, delimiter, strict=False), header_number)
    for number, (cells, _) in enumerate(title[:-1], 1):
        if _named(cells, fields) > 2 and any(below for below, _ in title[number:]):
            raise table.refusal(header_number, f"it is another header than row {number}'s; give the file one")
    names = table.match(header_number, header)
    widths, shifted = set(), []
    number = header_number
    try:
        for number, (cells, width) in enumerate(_records(lines, delimiter, strict=True), header_number + 1):
            if _is_no_data(cells, header):
                continue
            if len(cells) > len(header):
                raise _too_wide(table, number)
            widths.add(width)
            if width > header_width and _SPLIT_NUMBER.search(delimiter.join(cells)):
                shifted.append(number)
            table.add(number, {name: cell for name, cell in zip(names, cells, strict=False) if name and cell})
    except csv.Error:
        cause = "a quoted value does not end where its cell does; close it, and double any quote inside it"
        raise table.refusal(number + 1, cause) from None
    # An unquoted 2,50 may push only an empty cell past the header's width. That is told from padding because
    # exports pad all rows alike.
    if shifted and (len(widths) > 1 or len(shifted) == len(table.rows)):
        raise _too_wide(table, shifted[0])
    return table


def _is_no_data(cells: list[str], header: list[str]) -> bool:
    """Says whether a row is empty, a repeat of the header, a spreadsheet's total or a comment."""
    if not cells or cells == header:
        return True
    # A row with other words in it is data, since "total" may be an evaluation's name.
    if cells[0].lower() in ("total", "grand total"):
        return not any(re.search(r"[^\W\d]{4}", cell) for cell in cells[1:])
    return len(cells) == 1 and cells[0].startswith("# ")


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
        for key, (_, value) in zip(table.match(number, (_cell(key) for key, _ in pairs)), pairs, strict=True):
            if key and isinstance(value, tuple | list):
                raise table.refusal(number, "it holds an object or array; give one value", key)
            if key and value is not None and (cell := _cell(value)):
                cells[key] = cell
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


def _records(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[tuple[list[str], int]]:
    """Yields each row's trimmed cells, without the empty ones at its end, and the row's full width."""
    for record in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict):
        cells = [_KEPT_AS_TEXT.sub(r"\1", cell) if cell[:1] == "=" else cell.strip() for cell in record]
        cells = [_KEPT_FROM_FORMULA.sub("", cell) if cell[:1] == "'" else cell for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        yield cells, len(record)


def _find_header(head: str, fields: Mapping[str, str]) -> tuple[str, int]:
    """Finds the delimiter and row that name the most fields, or else the widest row, for the error."""
    declared = re.match(r'"?sep=([^\r\n" ])', head, re.IGNORECASE)
    candidates = []
    for delimiter in declared[1] if declared else _DELIMITERS:
        records = _records(io.StringIO(head, newline=None), delimiter, strict=False)
        for number, (cells, _) in enumerate(islice(records, _HEADER_WITHIN_ROWS), 1):
            named = _named(cells, fields)
            candidates.append(((named, 0 if named > 1 else len(cells), -number), delimiter, number))
    _, delimiter, number = max(candidates, key=lambda candidate: candidate[0])
    return delimiter, number


def _named(cells: list[str], fields: Mapping[str, str]) -> int:
    return len({_field(cell, fields) for cell in cells} - {None})


def _field(column: str, fields: Mapping[str, str]) -> str | None:
    if (name := fields.get(fold(column))) is not None:
        return name or None
    for prefix in (its for its in fields if its.endswith(".")):
        if column.lower().startswith(prefix) and (rest := column[len(prefix) :].strip()):
            # The rest keeps its case, unless the whole header was capitalised.
            return fields[prefix] + (rest if column.startswith(prefix) else rest.lower())
    return None
