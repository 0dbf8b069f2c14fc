"""Read another tool's export, in CSV or JSON, into entries that look alike whatever their format."""

import ast
import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias, TypeVar

from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.table import Table, read_csv
from truecount_ingest.files.text import fold
from truecount_ingest.files.times import Times
from truecount_queries.errors import Invalid
from truecount_queries.periods import nanoseconds

Json: TypeAlias = "str | bool | int | float | list[Json] | dict[str, Json] | None"
_Value = TypeVar("_Value")

# An API's reply, or a trace that was saved whole, lists its entries under these names.
_LISTS = ("data", "trace", "observations", "scores")
_NULLS = frozenset({"\\N", "null", "NULL"})
_MANGLED = re.compile(r"\d([.,]\d+E\+?|E\+)\d+|#(REF!|VALUE!|NAME\?|NUM!|#+)", re.IGNORECASE)
_JSON_NAME = re.compile(r"\.(nd)?jsonl?(\.gz)?$", re.IGNORECASE)
_NO_SPACE = re.compile(r"\S")
_MAX_LITERAL_CHARACTERS = 100_000  # Python's parser takes a hundred times its input's memory
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class File(NamedTuple):
    name: str
    text: str
    rows_before: int = 0  # if it is a later part of a large file


class Entry:
    """One exported object. A method that takes several fields reads the first that has a value.

    A field such as `result.label` may be a column, or lie inside the column `result`.
    """

    def __init__(self, export: "Export", place: int) -> None:
        self._export, self._place, self._row = export, place, export.table.rows[place]

    def has(self, *fields: str) -> bool:
        """Says whether any of these was exported, if only as an empty value."""
        table = self._export.table
        return any(field in (table.columns if table.delimiter else self._row.cells) for field in fields)

    def text(self, *fields: str) -> str:
        return self._first(fields)[1]

    def id(self, *fields: str) -> str:
        field, text = self._first(fields)
        if _MANGLED.fullmatch(text):
            raise self.refusal(f"{text!r} is what a spreadsheet has left of an id; export it again", field)
        return text

    def required(self, *fields: str) -> str:
        if text := self.text(*fields):
            return text
        raise self.refusal(f"it has no {fields[0]}")

    def number(self, *fields: str) -> float | None:
        """True is 1, and false 0. NaN is a data frame's word for no number."""
        if (truth := self.text(*fields).lower()) == "nan":
            return None
        if truth in ("true", "false"):
            return float(truth == "true")
        return self._parsed(fields, lambda text: float(self._export.numbers.plain(text)))

    def time(self, *fields: str) -> int | None:
        return self._parsed(fields, lambda text: nanoseconds(self._export.times.read(text)))

    def nested(self, field: str) -> Json:
        """What a field holds, or its text if that is no object or list."""
        return _nested(self.text(field))

    def mapping(self, field: str) -> dict[str, Json]:
        value = self.nested(field)
        if isinstance(value, list):  # Parquet's maps are lists of pairs
            return {str(its[0]): its[1] for its in value if isinstance(its, list) and len(its) == 2}
        return value if isinstance(value, dict) else {}

    def lists(self, columns: Container[str]) -> dict[str, Json]:
        """The cells that look like lists, in these columns, which are no fields."""
        cells = self._export.table.lists.get(self._place, {})
        return {column: _nested(cell) for column, cell in cells.items() if column in columns}

    def refusal(self, cause: str, field: str | None = None) -> Invalid:
        return self._export.table.refusal(self._row.number + self._export.rows_before, cause, field)

    def _first(self, fields: Iterable[str]) -> tuple[str, str]:
        for field in fields:
            outer, _, inner = field.partition(".")
            text = self._row.cells.get(field, "")
            if self._export.table.delimiter:
                text = _unquoted(text)
            if text := text or (inner and _text(self.mapping(outer).get(inner))):
                return field, text
        return "", ""

    def _parsed(self, fields: Iterable[str], parse: Callable[[str], _Value]) -> _Value | None:
        field, text = self._first(fields)
        try:
            return parse(text) if text else None
        except ValueError as error:
            raise self.refusal(f"{text!r:.80} {error}", field) from None


class Export:
    """One file's entries. `fields` are those to read, however the file spells them."""

    def __init__(self, table: Table, rows_before: int = 0) -> None:
        self.table, self.rows_before = table, rows_before

    @classmethod
    def of_file(cls, file: File, fields: tuple[str, ...]) -> "Export":
        text = file.text.removeprefix("\ufeff")
        if text.lstrip()[:1] in ("{", "[", "") or _JSON_NAME.search(file.name):
            return cls.of_objects(file.name, _documents(file, text), fields, file.rows_before)
        table = read_csv(text.encode(errors="replace"), file.name, _folded(fields))
        if not table.columns:
            raise table.lacks("any field of this tool's exports", "check which tool the command names")
        return cls(table, file.rows_before)

    @classmethod
    def of_objects(
        cls, name: str, objects: Iterable[Json], fields: tuple[str, ...], rows_before: int = 0
    ) -> "Export":
        table = Table(name, _folded(fields))
        for number, its in enumerate((found for each in objects for found in _listed(each)), 1):
            if not isinstance(its, dict):
                raise table.refusal(number + rows_before, "it is not a JSON object")
            cells = {}
            for field, (column, value) in zip(
                table.match(number + rows_before, its), its.items(), strict=True
            ):
                if field:
                    cells[field] = _text(value)
                elif value is not None:
                    table.note(_text(column), "{}" if isinstance(value, dict) else _text(value))
            table.add(number, cells)
        return cls(table, rows_before)

    def __iter__(self) -> Iterator[Entry]:
        return (Entry(self, place) for place in range(len(self.table.rows)))

    def list_columns(self) -> set[str]:
        """The columns that are no field, and in which some cell looks like a list."""
        return {column for cells in self.table.lists.values() for column in cells}

    def has_other_cells(self, column: str) -> bool:
        return any(_unquoted(cell)[:1] not in ("", "[") for cell in self.table.others.get(column, ()))

    @cached_property
    def numbers(self) -> Numbers:
        delimiter = self.table.delimiter
        # Only a spreadsheet writes decimal commas.
        return Numbers(self._texts("value", "score", "cost") if delimiter else (), delimiter)

    @cached_property
    def times(self) -> Times:
        return Times(self._texts("time", "timestamp", "_at"))

    def _texts(self, *endings: str) -> Iterator[str]:
        return self.table.texts(*(field for field in self.table.columns if field.endswith(endings)))


@cache
def _folded(fields: tuple[str, ...]) -> Mapping[str, str]:
    return {fold(name): name for field in fields for name in (field, field.partition(".")[0])}


def _documents(file: File, text: str) -> Iterator[Json]:
    """One JSON value, or several in a row, as in JSON Lines or in pages that were appended to a file."""
    position = 0
    while opening := _NO_SPACE.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, getattr(error, "pos", position)) + 1 + file.rows_before
            cause = getattr(error, "msg", "nested too deep, or a number too long")
            raise Invalid(f"{file.name}, line {line}: this is not JSON ({cause}); export it again.") from None
        yield value


def _listed(value: Json) -> Iterator[Json]:
    pending = [value]
    while pending:
        match pending.pop():
            case list(items):
                pending += reversed(items)
            case dict(entry) if "id" in entry:
                yield entry
                # A trace may hold its observations and scores, or only their ids.
                held = (its for name in _LISTS if isinstance(inner := entry.get(name), list) for its in inner)
                pending += (its for its in held if isinstance(its, dict) and "id" in its)
            case dict(reply) if not reply.keys().isdisjoint(_LISTS):
                pending += (reply[name] for name in _LISTS if reply.get(name) is not None)
            case other:
                yield other


def _text(value: Json) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return text.strip().encode(errors="replace").decode()  # JSON can spell half a character


def _unquoted(cell: str) -> str:
    """Langfuse's pages write some cells as JSON, and ClickHouse has its own word for an empty one."""
    if cell.startswith('"') and cell.endswith('"'):
        with suppress(ValueError):
            return _text(json.loads(cell))
    return "" if cell in _NULLS else cell


def _nested(text: str) -> Json:
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return _whole(_DECODER.decode(text))
        # In CSV, pandas and ClickHouse write text in single quotes.
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return _whole(ast.literal_eval(text[:_MAX_LITERAL_CHARACTERS]))
    return text


def _whole(value: object) -> Json:
    """Makes plain JSON of a value, with no half characters."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    plain: Json = _DECODER.decode(_text(text))
    return plain
