"""An answer of the service, and its data as one flat table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from truecount.advice import Cascade
from truecount.answers import (
    VERDICT_SOURCES,
    CodedWarning,
    DecisionRow,
    Difference,
    Headline,
    Receipt,
    Selection,
)
from truecount.client import tables
from truecount.extras import needs
from truecount.loop import Candidate

if TYPE_CHECKING:
    import pandas

Data = TypeVar("Data", bound=Mapping[str, Any], covariant=True)


@dataclass(frozen=True)
class Answer(Generic[Data]):
    """The figures in `data`, the receipt for them in `query`, and what they leave out in `warnings`."""

    query: Receipt
    data: Data
    warnings: list[CodedWarning]
    # If they were asked for: by each figure's path in `data`, the filters that list its decisions.
    selections: dict[str, Selection] = field(default_factory=dict)
    shape: str = ""  # the name of the type of `data`

    def to_table(self) -> tables.Table:
        """The data as columns and rows, as in the command line's CSV."""
        return tables.flat_table(self.data, self.shape)

    def to_pandas(self) -> "pandas.DataFrame":
        """The data as a table, with the columns of the command line's CSV."""
        with needs("pandas"):
            import pandas
        columns, rows = self.to_table()
        return pandas.DataFrame(rows, columns=columns)


def flat_table(data: Mapping[str, Any]) -> tuple[list[str], list[list[Any]]]:
    """The columns depend on the route and never on the rows' values, so that pages can be joined."""
    if "columns" in data:
        return data["columns"], data["rows"]
    if "values" in data:
        return ["value"], [[value] for value in data["values"]]
    if "views" in data:
        columns_of = data["views"].items()
        return ["view", "column", "type"], [[view, *its] for view, all in columns_of for its in all.items()]
    if isinstance(data.get("differences"), list):
        fields = list(Difference.__annotations__)
        return fields, [[row[name] for name in fields] for row in data["differences"]]
    if "rows" in data:
        records = data["rows"]
    elif all(isinstance(finding, dict) for finding in data.values()):
        records = [{"check": check, **finding} for check, finding in data.items()]
    else:
        records = [data]
    if "by" in data and "rows" in data and "spend_usd" not in data:
        fields = [*data["by"], *(name for name in Headline.__annotations__ if name != "coverage")]
    elif "searches" in data:
        fields = list(Cascade.__annotations__)
    else:
        paged = Candidate if "recent_from" in data else DecisionRow
        fields = list(paged.__annotations__ if "next" in data else next(iter(records), ()))
    columns = [name for name, _ in _cells(records[0] if records else dict.fromkeys(fields), fields)]
    return columns, [[value for _, value in _cells(record, fields)] for record in records]


def _cells(record: Mapping[str, Any], fields: list[str]) -> Iterator[tuple[str, Any]]:
    for name in fields:
        value = record[name]
        if name.endswith("_ci"):
            yield from zip((f"{name}_low", f"{name}_high"), value or (None, None), strict=True)
        elif name == "verdicts":
            yield from ((f"verdict_{source}", (value or {}).get(source)) for source in VERDICT_SOURCES)
        elif name in ("naive", "true", "baseline", "candidate") and isinstance(value, dict):
            yield from ((f"{name}_{part}", figure) for part, figure in _cells(value, list(value)))
        else:
            yield name, value
