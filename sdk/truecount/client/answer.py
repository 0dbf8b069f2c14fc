"""An answer of the service."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from truecount.answers import (
    CodedWarning,
    Receipt,
    Selection,
)
from truecount.client import tables
from truecount.extras import needs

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
