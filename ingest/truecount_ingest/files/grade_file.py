"""Read a file of outcomes, such as a CRM's export, into grades."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

import orjson

from truecount_ingest.files import workbook
from truecount_ingest.files.grade_columns import Known, find_columns
from truecount_ingest.files.grade_fields import (
    LABEL,
    NAMING,
    NUMBER_ATTRIBUTES,
    SHORT_NAMES,
    TEXT_ATTRIBUTES,
    Parsers,
    by_field,
    by_header,
    cell_parsers,
)
from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.table import Row, Table, read_csv, read_json_lines, read_sheet
from truecount_ingest.files.text import as_word, fold
from truecount_ingest.files.times import DateOrder, Times
from truecount_ingest.otlp.body import media_type
from truecount_queries.errors import Invalid, UnsupportedType
from truecount_queries.intake.raw import RawLog
from truecount_queries.rules.decisions.meanings import NO, YES

Grade: TypeAlias = dict[str, Any]  # by field, without those that the row leaves out
_Reader: TypeAlias = Callable[[Mapping[str, str]], Table]  # takes the field that each header stands for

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

_NAME = "The file"
_NOTHING: Mapping[str, str] = MappingProxyType({})
_OUTCOME = "truecount.grade.outcome"


@dataclass(frozen=True)
class GradeFile:
    grades: tuple[Grade, ...]
    ignored_columns: tuple[str, ...]
    columns: Mapping[str, str] = field(default_factory=dict)  # the column that each field was read from
    skipped: int = 0  # an export's rows that have no outcome yet, or name no decision
    sheet: str | None = None
    other_sheets: tuple[str, ...] = ()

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


class _Fitted(NamedTuple):
    table: Table
    found: Mapping[str, str]  # the columns that were found by what they hold


def read_grades(
    data: bytes,
    content_type: str,
    *,
    columns: Mapping[str, str] = _NOTHING,
    defaults: Mapping[str, str] = _NOTHING,
    tz: str | None = None,
    date_order: DateOrder | None = None,
    sheet: str | None = None,
    correct: Iterable[str] = (),
    incorrect: Iterable[str] = (),
    configured_words: Collection[str] = (),
    known: Known | None = None,
) -> GradeFile:
    """Reads a file of grades. Raises `Invalid` for the whole file if any row is bad.

    `columns` maps a field to the file's name for it, or to '' if a column of that name is something else.
    `defaults` gives a field's value for the rows that have none. The meanings of the words in `correct` and
    `incorrect` are stored with the rows. Those words, `configured_words` and `known` help to find columns.
    """
    columns, defaults, zone = by_field(columns), by_field(defaults), _zone(tz)
    meanings = _meanings(correct, incorrect)

    def fit(read: _Reader) -> _Fitted:
        table = read(by_header(columns))
        for name, column in columns.items():
            if column and name not in table.columns:
                raise table.lacks(f"{name} named {column!r}", f"correct --column {name}=NAME")
        found = find_columns(table, columns, defaults, meanings, configured_words, known)
        return _Fitted(read(by_header(columns | found)) if found else table, found)

    readers = _readers(data, content_type, sheet)
    title, (table, found) = _only_fitting(readers, fit)
    rows = table.rows
    # An export lists open tickets too, and those that no agent handled.
    if meanings or "label" in found:
        rows = [row for row in rows if row.cells.keys() & {"label", "value"} or "label" in defaults]
    if (naming := table.columns.keys() & NAMING) and all(map(found.get, naming)):
        rows = [row for row in rows if any(table.has(row, name) for name in naming)]
    file = _grades(replace(table, rows=rows), defaults, meanings, zone, date_order)
    others = tuple(its for its in readers if its and its != title)
    return replace(file, skipped=len(table.rows) - len(rows), sheet=title, other_sheets=others)


def grades_of_rows(
    name: str, header: Sequence[str], rows: Iterable[Sequence[str]], defaults: Mapping[str, str] = _NOTHING
) -> GradeFile:
    """Makes grades of a table of text that was written for this purpose, such as a query's result.

    So its `service` and `cost_usd` are read too. `name` begins each error, and an empty cell has no value.
    A row may have neither label nor value, which is how a grader takes its grade back.
    """
    table = Table(name, by_header(_NOTHING) | {fold(short): its for short, its in SHORT_NAMES.items()})
    names = table.match(0, header)
    for number, cells in enumerate(rows, 1):
        pairs = zip(names, map(str.strip, cells), strict=True)
        table.add(number, {its: cell for its, cell in pairs if its and cell})
    return _grades(table, by_field(defaults), _NOTHING, UTC, None, may_be_blank=True)


def _readers(data: bytes, content_type: str, sheet: str | None) -> dict[str | None, _Reader]:
    """Returns a reader for each sheet of a workbook, or else one for the file."""
    kind = media_type(content_type)
    if kind not in (*CSV_TYPES, *JSON_LINES_TYPES, workbook.MEDIA_TYPE):
        types = f"text/csv, application/x-ndjson or {workbook.MEDIA_TYPE}"
        raise UnsupportedType(f"Content-Type must be {types}, not {kind!r}.")
    if workbook.is_one(data, _NAME) or kind == workbook.MEDIA_TYPE:
        if not (sheets := workbook.read_sheets(data, _NAME, sheet)):
            raise Invalid(f"{_NAME} is empty." if sheet is None else f"The sheet {sheet!r} is empty.")
        return {title: partial(read_sheet, lines, f"The sheet {title!r}") for title, lines in sheets.items()}
    if sheet is not None:
        raise Invalid(f"{_NAME} is no .xlsx workbook, so it has no sheets; leave --sheet out.")
    return {None: partial(read_csv if kind in CSV_TYPES else read_json_lines, data, _NAME)}


def _only_fitting(
    readers: Mapping[str | None, _Reader], fit: Callable[[_Reader], _Fitted]
) -> tuple[str | None, _Fitted]:
    fitting, refusals = {}, []
    for title, read in readers.items():
        try:
            fitted = fit(read)
            if len(readers) > 1:
                _check_names(fitted.table, fitted.table.columns.keys())
            fitting[title] = fitted
        except Invalid as refusal:
            refusals.append(str(refusal))
    if len(fitting) > 1:
        titles = ", ".join(map(repr, fitting))
        raise Invalid(f"{_NAME} has outcomes in several sheets ({titles}); import each with --sheet NAME.")
    if not fitting:
        raise Invalid(" ".join(refusals[:5]))
    return fitting.popitem()


def _meanings(correct: Iterable[str], incorrect: Iterable[str]) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for meaning, words in (("correct", correct), ("incorrect", incorrect)):
        for word in words:
            if not word.strip():
                raise Invalid(f"--{meaning} takes a word, and was given none.")
            if meanings.setdefault(as_word(word), meaning) != meaning:
                raise Invalid(f"{word!r} is given as both correct and incorrect; keep one.")
    return meanings


def _with_opposites(meanings: Mapping[str, str], labels: Collection[str]) -> Mapping[str, str]:
    """Where "no" is said to be correct, "yes" must not keep its usual meaning, or every row would pass."""
    is_binary = set(labels) <= {"1", "0"}  # on a longer scale, they are no opposites
    for yes, no in [(YES, NO), (["1"], ["0"])] if is_binary else [(YES, NO)]:
        turned = dict.fromkeys(yes, "incorrect") | dict.fromkeys(no, "correct")
        stated = turned.keys() & meanings.keys()
        if stated and all(meanings[word] == turned[word] for word in stated):
            meanings = {**turned, **meanings}
    return meanings


def _zone(tz: str | None) -> tzinfo:
    try:
        return ZoneInfo(tz) if tz else UTC
    except (KeyError, ValueError, OSError):
        raise Invalid(f"{tz!r} is not a time zone; give --tz an IANA name such as Europe/Berlin.") from None


def _grades(
    table: Table,
    defaults: Mapping[str, str],
    meanings: Mapping[str, str],
    zone: tzinfo,
    order: DateOrder | None,
    *,
    may_be_blank: bool = False,
) -> GradeFile:
    numbers = Numbers(table.texts(*NUMBER_ATTRIBUTES), table.delimiter)
    times = Times(table.texts("time"), zone, order, "pass --date-order dmy or --date-order mdy")
    parsers = cell_parsers(numbers, times)
    given = _defaults(defaults, parsers)
    present = {*table.columns, *given}
    _check_names(table, present)
    if "source" not in present:
        cure = (
            "give every row's with --source (reality, math, human or ai_judge), or use --column source=NAME"
        )
        raise table.lacks("source", cure)
    if not present & {"label", "value"}:
        raise table.lacks("label or value", "name one with --column label=NAME or --column value=NAME")
    if "evaluation" not in present:
        given["evaluation"] = _evaluation(table)
    grades = tuple(_grade(table, row, parsers, given, may_be_blank) for row in table.rows)
    meanings = _with_opposites(meanings, {grade["label"] for grade in grades if "label" in grade})
    for grade in grades:
        if meaning := meanings.get(as_word(grade.get("label", ""))):
            grade["outcome"] = meaning
    return GradeFile(grades, tuple(table.ignored), table.columns)


def _defaults(defaults: Mapping[str, str], parsers: Parsers) -> Grade:
    given = {}
    for name, text in defaults.items():
        try:
            if text.strip() and (value := parsers[name](text.strip())) is not None:
                given[name] = value
        except ValueError as error:
            raise Invalid(f"The default {name} {text!r} {error}.") from None
    return given


def _check_names(table: Table, present: Collection[str]) -> None:
    if not any(name in present for name in NAMING):
        cure = "name one with --column key=NAME or --column response_id=NAME"
        raise table.lacks("response_id, key, trace_id or conversation", cure)


def _evaluation(table: Table) -> str:
    """Names an evaluation after its column, so that a Status and a Rating do not replace one another."""
    column = table.columns.get("label") or table.columns.get("value", "")
    name = re.sub(r"[\W_]+", "_", column.lower()).strip("_")
    return name if name and fold(column) not in by_header(_NOTHING) else "outcome"


def _grade(table: Table, row: Row, parsers: Parsers, given: Grade, may_be_blank: bool) -> Grade:
    grade = dict(given)
    for name, text in row.cells.items():
        if name == "label":  # it skips the test for empty cells, since "None" may be a team's own word
            grade[name] = text.lower()
        elif name != "conversation" and (value := table.read(row, name, parsers[name])) is not None:
            grade[name] = value
    if grade.get("scope") == "decision":  # the usual scope, which a record leaves unsaid
        del grade["scope"]

    def missing(cause: str, *names: str) -> Invalid:
        blank = next((name for name in names if name in table.columns and name not in grade), names[0])
        return table.refusal(row.number, f"{cause}; fill it in, or remove the row", blank)

    if grade.keys().isdisjoint(NAMING):
        # It is read only now, since beside another name an export's conversation may be a transcript.
        if not (conversation := table.read(row, "conversation", parsers["conversation"])):
            raise missing("the row names no decision", *NAMING)
        grade["conversation"] = conversation
    for name in ("source", "evaluation"):
        if name not in grade:
            raise missing(f"the row has no {name}", name)
    if "label" not in grade and "value" not in grade and ("value" in row.cells or not may_be_blank):
        raise missing("the row has no label or value", "label", "value")
    if "trace_id" not in grade:
        grade.pop("span_id", None)
    elif "span_id" not in grade and ("response_id" in grade or "key" in grade):
        del grade["trace_id"]  # the id or the key is what names the decision
    return grade


def _log(grade: Grade, time: int) -> RawLog:
    strings = {attribute: grade[name] for name, attribute in TEXT_ATTRIBUTES.items() if name in grade}
    strings |= {f"truecount.{name}": text for name, text in grade.items() if name.startswith(LABEL)}
    if "outcome" in grade:
        strings[_OUTCOME] = grade["outcome"]
    numbers = {attribute: grade[name] for name, attribute in NUMBER_ATTRIBUTES.items() if name in grade}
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
