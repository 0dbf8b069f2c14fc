"""An answer's data as one flat table, for CSV and pandas."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args, get_type_hints, is_typeddict

from truecount import advice, answers, books, loop

Record = Mapping[str, Any]

_SHAPES = vars(answers) | vars(advice) | vars(loop) | vars(books)
# Each part of these fields gets a column. Any other nested value stays whole, in one cell.
_SPREAD = ("naive", "true", "baseline", "candidate", "effects", "price_parts")


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]


def flat_table(data: Record, shape: str) -> Table:
    """`shape` names the type of `data`. It decides the columns, so that an empty table has them too."""
    match shape:
        case "Rows":
            return Table(data["columns"], data["rows"])
        case "KnownValues":
            return Table(["value"], [[value] for value in data["values"]])
        case "Views":
            rows = [[view, *column] for view, columns in data["views"].items() for column in columns.items()]
            return Table(["view", "column", "type"], rows)
        case "Verified":
            return of_records(data["differences"], _fields(answers.Difference))
        case "Quality":
            findings = [{"check": check, **finding} for check, finding in data.items()]
            return of_records(findings, ["check", *_fields(answers.Finding)])
        case "Breakdown":
            figures = (name for name in _fields(answers.Headline) if name != "coverage")
            return of_records(data["rows"], [*data["by"], *figures])
        case "Spend" if "by" in data:
            return _with_rest(data, _fields(answers.SpendPart))
        case "Explanation":
            return _with_rest(data, _fields(books.SliceChange))
        case "Statements":
            summary = (name for name in _fields(books.StatementSummary) if name != "then")
            reported = [row | row["then"] for row in data["rows"]]
            return of_records(reported, [*summary, *_fields(answers.Headline)])
        case "Statement":
            then, now = ({"cause": end, **data[end]} for end in ("then", "now"))
            return of_records(
                [then, *data["causes"], now], [*_fields(books.CauseRow), "cost_per_correct_usd"]
            )
        case "StatementLine":
            lines = [{"by": its["by"], **row} for its in data["breakdowns"] for row in its["rows"]]
            return of_records(lines, ["by", *_fields(books.StatementLine)])
    if "rows" in data:
        return of_records(data["rows"], _fields_of_rows(shape))
    return of_records([data])


def _with_rest(data: Record, fields: Sequence[str]) -> Table:
    """What a limit leaves out is a last row, so that the rows still add up to the whole."""
    rest = [dict.fromkeys(data["by"], "(the rest)") | data["rest"]] if data.get("rest") else []
    return of_records([*data["rows"], *rest], [*data["by"], *fields])


def of_records(records: Sequence[Record], fields: Sequence[str] = ()) -> Table:
    """Without `fields`, the columns are those of the first record."""
    first = records[0] if records else {}
    fields = fields or list(first)
    columns = [name for name, _ in _cells(first, fields)]
    return Table(columns, [[value for _, value in _cells(record, fields)] for record in records])


def _fields(record_type: type) -> list[str]:
    return list(record_type.__annotations__)


def _fields_of_rows(shape: str) -> list[str]:
    """Gives none where the shape does not declare them."""
    declared = get_args(get_type_hints(_SHAPES[shape])["rows"]) if shape else ()
    return _fields(declared[0]) if declared and is_typeddict(declared[0]) else []


def _cells(record: Record, fields: Iterable[str]) -> Iterator[tuple[str, Any]]:
    for name in fields:
        value = record.get(name)
        if name.startswith("label."):  # the user chose this name, so its ending means nothing
            yield name, value
        elif name.endswith("_ci"):
            yield from zip((f"{name}_low", f"{name}_high"), value or (None, None), strict=True)
        elif name == "verdicts":
            yield from ((f"verdict_{its}", (value or {}).get(its)) for its in answers.VERDICT_SOURCES)
        elif name in _SPREAD and isinstance(value, dict):
            yield from ((f"{name}_{part}", figure) for part, figure in _cells(value, value))
        else:
            yield name, value
