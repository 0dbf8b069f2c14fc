"""Read a file of outcomes, such as a CRM's export, into grades."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, timedelta, tzinfo
from functools import cache, cached_property, partial
from types import MappingProxyType
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import orjson

from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.table import Row, Table, read_csv, read_json_lines
from truecount_ingest.files.text import choices, fold
from truecount_ingest.files.times import EPOCH, DateOrder, Times
from truecount_ingest.otlp.body import media_type
from truecount_queries.config import COST_KINDS, SOURCES
from truecount_queries.errors import Invalid, UnsupportedType
from truecount_queries.intake.raw import RawLog

Grade: TypeAlias = dict[str, Any]  # by field, without those that the row leaves out
Parsers: TypeAlias = Mapping[str, Callable[[str], Any]]

_TEXT_ATTRIBUTES = {
    "response_id": "gen_ai.response.id",
    "key": "truecount.key",
    "conversation": "gen_ai.conversation.id",
    "key_service": "truecount.grade.service",
    "source": "augmentloop.grade.source",
    "evaluation": "gen_ai.evaluation.name",
    "label": "gen_ai.evaluation.score.label",
    "score_direction": "truecount.grade.direction",
    "scope": "truecount.grade.scope",
    "explanation": "gen_ai.evaluation.explanation",
    "reason": "augmentloop.grade.reason",
    "grader": "truecount.grader.id",
    "grader_revision": "truecount.revision.grader",
    "added_cost_kind": "truecount.cost.kind",
}
_NUMBER_ATTRIBUTES = {
    "value": "gen_ai.evaluation.score.value",
    "grader_cost_usd": "truecount.grader.cost.usd",
    "added_cost_usd": "truecount.cost.usd",
}
FIELDS = (*_TEXT_ATTRIBUTES, *_NUMBER_ATTRIBUTES, "trace_id", "span_id", "time")
LABEL = "label."  # begins the name of a field that is a team's own filter, such as `label.customer`
# An export's columns of these names often mean other things, so a header alone does not make them fields.
SHORT_NAMES = {
    "service": "key_service",
    "cost": "added_cost_usd",
    "cost_usd": "added_cost_usd",
    "cost_kind": "added_cost_kind",
}
_NAMING = ("response_id", "key", "trace_id", "conversation")

CSV_TYPES = (
    "text/csv",
    "text/tab-separated-values",
    "application/csv",
    "application/vnd.ms-excel",  # what browsers on Windows call a .csv file
)
JSON_LINES_TYPES = (
    "application/x-ndjson",
    "application/ndjson",
    "application/jsonl",
    "application/x-jsonl",
    "application/jsonlines",
    "application/x-jsonlines",
    "application/json-lines",
    "text/jsonl",
)

_NOTHING: Mapping[str, str] = MappingProxyType({})
_SCOPES = ("episode", "decision")
_MANGLED = re.compile(r"\d([.,]\d+E\+?|E\+)\d+|#(REF!|VALUE!|NAME\?|NUM!|DIV/0!|#+)", re.IGNORECASE)


@dataclass(frozen=True)
class GradeFile:
    grades: tuple[Grade, ...]
    ignored_columns: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.grades)

    @cached_property
    def digest(self) -> str:
        """A hash of the meaning, so that a file sorted or saved again is known as the same upload."""
        # Each row is hashed at once, as orjson's output holds on to a buffer far larger than a row.
        rows = (orjson.dumps(grade, option=orjson.OPT_SORT_KEYS) for grade in self.grades)
        distinct = {hashlib.sha256(row).digest() for row in rows}
        return hashlib.sha256(b"".join(sorted(distinct))).hexdigest()

    def logs(self, stamp_ns: int) -> list[RawLog]:
        """Makes one log record for each row. A row with no time gets `stamp_ns`."""
        return [_log(grade, grade.get("time", stamp_ns)) for grade in self.grades]


def read_grades(
    data: bytes,
    content_type: str,
    *,
    columns: Mapping[str, str] = _NOTHING,
    defaults: Mapping[str, str] = _NOTHING,
    tz: str | None = None,
    date_order: DateOrder | None = None,
) -> GradeFile:
    """Reads a file of grades. Raises `Invalid` for the whole file if any row is bad.

    `columns` maps a field to the file's name for it, or to '' if a column of that name is something else.
    `defaults` gives a field's value for the rows that have none.
    """
    columns = _by_field(columns)
    table = _reader(content_type)(data, "The file", _fields(columns))
    for name, column in columns.items():
        if column and name not in table.columns:
            raise table.lacks(f"{name} named {column!r}", f"correct --column {name}=NAME")
    return _grades(table, defaults, tz, date_order)


def grades_of_rows(
    name: str, header: Sequence[str], rows: Iterable[Sequence[str]], defaults: Mapping[str, str] = _NOTHING
) -> GradeFile:
    """Makes grades of a table of text that was written for this purpose, such as a query's result.

    So its `service` and `cost_usd` are read too. `name` begins each error, and an empty cell has no value.
    """
    short = {fold(spelling): field for spelling, field in SHORT_NAMES.items()}
    table = Table(name, _fields(_NOTHING) | short)
    names = table.match(0, header)
    for number, cells in enumerate(rows, 1):
        pairs = zip(names, map(str.strip, cells), strict=True)
        table.add(number, {field: cell for field, cell in pairs if field and cell})
    return _grades(table, defaults, None, None)


def _grades(table: Table, defaults: Mapping[str, str], tz: str | None, order: DateOrder | None) -> GradeFile:
    numbers = Numbers(table.texts(*_NUMBER_ATTRIBUTES), table.delimiter)
    times = Times(table.texts("time"), _zone(tz), order, "pass --date-order dmy or --date-order mdy")
    parsers = _parsers(numbers, times)
    given = _defaults(_by_field(defaults), parsers)
    _check_columns(table, {*table.columns, *given})
    return GradeFile(tuple(_grade(table, row, parsers, given) for row in table.rows), tuple(table.ignored))


def _by_field(given: Mapping[str, str]) -> dict[str, str]:
    """Checks the names that a user gave, and replaces the short ones."""
    for name in given:
        if name not in (*FIELDS, *SHORT_NAMES) and not (name.startswith(LABEL) and name != LABEL):
            raise Invalid(f"An outcome has no field {name!r}; {choices(name, (*FIELDS, 'label.KEY'))}.")
    return {SHORT_NAMES.get(name, name): text for name, text in given.items()}


def _reader(content_type: str) -> Callable[[bytes, str, Mapping[str, str]], Table]:
    kind = media_type(content_type)
    if kind in CSV_TYPES:
        return read_csv
    if kind in JSON_LINES_TYPES:
        return read_json_lines
    raise UnsupportedType(f"Content-Type must be text/csv or application/x-ndjson, not {kind!r}.")


def _zone(tz: str | None) -> tzinfo:
    try:
        return ZoneInfo(tz) if tz else UTC
    except (KeyError, ValueError, OSError):
        raise Invalid(f"{tz!r} is not a time zone; give --tz an IANA name such as Europe/Berlin.") from None


def _fields(columns: Mapping[str, str]) -> dict[str, str]:
    attributes = _TEXT_ATTRIBUTES | _NUMBER_ATTRIBUTES
    usual = {
        fold(spelling): name
        for name in FIELDS
        if name not in columns
        for spelling in (name, attributes.get(name, name))
    }
    usual |= {LABEL: LABEL, f"truecount.{LABEL}": LABEL}
    usual |= {fold(name): "" for name in columns if name.startswith(LABEL)}
    chosen: dict[str, str] = {}
    for name, column in columns.items():
        if column and (other := chosen.setdefault(fold(column), name)) != name:
            raise Invalid(f"--column gives {column!r} as both {other} and {name}; keep one.")
    return usual | chosen


def _parsers(numbers: Numbers, times: Times) -> Parsers:
    def value(text: str) -> float:
        truth = {"true": 1.0, "false": 0.0}.get(text.lower())
        return float(numbers.plain(text)) if truth is None else truth

    def dollars(text: str) -> float:
        return float(numbers.dollars(text))

    parsers: Parsers = {
        "response_id": _id,
        "key": _id,
        "conversation": _id,
        "trace_id": partial(_hex_id, digits=32),
        "span_id": partial(_hex_id, digits=16),
        "source": _one_of("source", SOURCES),
        "scope": _one_of("scope", _SCOPES),
        "label": str.lower,
        "value": value,
        "grader_cost_usd": dollars,
        "added_cost_usd": dollars,
        "added_cost_kind": _one_of("added_cost_kind", COST_KINDS),
        "score_direction": _one_of("score_direction", ("minimize", "maximize")),
        # At least 1, since a log record's time of 0 means that it has none.
        "time": lambda text: max(1, (times.read(text) - EPOCH) // timedelta(microseconds=1) * 1000),
    }
    return defaultdict(lambda: str, parsers)


def _id(text: str) -> str:
    if _MANGLED.fullmatch(text):
        raise ValueError("is what a spreadsheet has left of an id; export the column again, as text")
    # pandas writes 1041 as 1041.0 once its column has a gap.
    return text.partition(".")[0] if re.fullmatch(r"\d{1,15}\.0+", text) else text


def _hex_id(text: str, digits: int) -> str | None:
    hexadecimal = _id(text).lower().removeprefix("0x").replace("-", "")
    if not re.fullmatch(f"[0-9a-f]{{{digits}}}", hexadecimal):
        raise ValueError(f"is not {digits} hex digits; export the column as text, to keep leading zeros")
    return hexadecimal if hexadecimal.strip("0") else None


def _one_of(name: str, values: tuple[str, ...]) -> Callable[[str], str]:
    by_fold = {fold(value): value for value in values}
    article = "an" if name[0] in "aeiou" else "a"

    @cache
    def parse(text: str) -> str:
        if fold(text) not in by_fold:
            aside = f"--column {name}= ignores a column that means something else"
            raise ValueError(f"is not {article} {name}; use one of {', '.join(values)} ({aside})")
        return by_fold[fold(text)]

    return parse


def _defaults(defaults: Mapping[str, str], parsers: Parsers) -> Grade:
    given = {}
    for name, text in defaults.items():
        try:
            if text.strip() and (value := parsers[name](text.strip())) is not None:
                given[name] = value
        except ValueError as error:
            raise Invalid(f"The default {name} {text!r} {error}.") from None
    return given


def _check_columns(table: Table, present: set[str]) -> None:
    if present.isdisjoint(_NAMING):
        cure = "name one with --column key=NAME or --column response_id=NAME"
        raise table.lacks("response_id, key, trace_id or conversation", cure)
    for name in ("source", "evaluation"):
        if name not in present:
            raise table.lacks(name, f"give every row's with --{name}, or name one with --column {name}=NAME")
    if not present & {"label", "value"}:
        raise table.lacks("label or value", "name one with --column label=NAME or --column value=NAME")


def _grade(table: Table, row: Row, parsers: Parsers, given: Grade) -> Grade:
    grade = dict(given)
    for name, text in row.cells.items():
        if name == "conversation":
            continue
        # A label skips the test for empty cells, since "None" may be a team's own (unscored) label.
        value = text.lower() if name == "label" else table.read(row, name, parsers[name])
        if value is not None:
            grade[name] = value
    if grade.get("scope") == "decision":  # the usual scope, which a record leaves unsaid
        del grade["scope"]

    def missing(cause: str, *names: str) -> Invalid:
        blank = next((name for name in names if name in table.columns and name not in grade), names[0])
        return table.refusal(row.number, f"{cause}; fill it in, or remove the row", blank)

    # Beside another name, an export's `conversation` may well be a transcript.
    if grade.keys().isdisjoint(_NAMING) and (conversation := table.read(row, "conversation", _id)):
        grade["conversation"] = conversation
    if grade.keys().isdisjoint(_NAMING):
        raise missing("the row names no decision", *_NAMING)
    for name in ("source", "evaluation"):
        if name not in grade:
            raise missing(f"the row has no {name}", name)
    if "label" not in grade and "value" not in grade:
        raise missing("the row has no label or value", "label", "value")
    if "trace_id" not in grade:
        grade.pop("span_id", None)
    elif "span_id" not in grade and ("response_id" in grade or "key" in grade):
        del grade["trace_id"]  # the id or the key is what names the decision
    return grade


def _log(grade: Grade, time: int) -> RawLog:
    strings = {attribute: grade[name] for name, attribute in _TEXT_ATTRIBUTES.items() if name in grade}
    strings |= {f"truecount.{name}": text for name, text in grade.items() if name.startswith(LABEL)}
    numbers = {attribute: grade[name] for name, attribute in _NUMBER_ATTRIBUTES.items() if name in grade}
    return {
        "timestamp": time,
        # Not the upload's time: a dated row must be the same record in every file that repeats it.
        "observed_timestamp": time,
        "trace_id": grade.get("trace_id", ""),
        "span_id": grade.get("span_id", ""),
        "body": "",
        "attributes_string": {"event.name": "gen_ai.evaluation.result", **strings},
        "attributes_number": numbers,
        "attributes_bool": {},
        # While the grade is unmatched, this is the service under which it and its cost are reported.
        "resources_string": {"service.name": grade["key_service"]} if "key_service" in grade else {},
        "scope_name": "truecount.import",
    }
