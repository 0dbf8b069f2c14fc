"""Turns a grader's rows into log records, by the reader of outcome files."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from truecount_ingest.files.grade_fields import NAMING, by_header
from truecount_ingest.files.grade_file import grades_of_rows
from truecount_ingest.files.text import fold
from truecount_queries.config import SqlGrader
from truecount_queries.errors import Invalid
from truecount_queries.graders.numbering import STATE
from truecount_queries.intake.raw import RawLog
from truecount_queries.reports.audit.auditor import Table

Cells: TypeAlias = tuple[str, ...]

_FIELDS = by_header({}) | {"final": "final"}
_FROM_CONFIG = ("grader", "grader_revision")


class Logs(NamedTuple):
    records: list[RawLog]
    ignored_columns: tuple[str, ...]


class Rows:
    def __init__(self, grader: SqlGrader, table: Table) -> None:
        self._grader, self._columns = grader, table.columns
        self._fields = [_FIELDS.get(fold(column), "") for column in table.columns]
        if taken := [field for field in self._fields if field in _FROM_CONFIG]:
            message = f"The query gives the column {taken[0]}, which the service sets itself; remove it."
            raise Invalid(message, code="sql_failed")
        naming = self._places(*NAMING)
        if not naming or not self._places("label", "value"):
            raise Invalid(
                f"The query gives the columns {', '.join(table.columns)}. It needs one of"
                f" {', '.join(NAMING)}, and label or value; name them with AS.",
                code="sql_failed",
            )
        groups: defaultdict[Cells, set[Cells]] = defaultdict(set)
        self.nameless = 0  # such as those of events that lack the key
        for row in table.rows:
            cells = tuple(map(_text, row))
            if any(names := tuple(cells[place] for place in naming)):
                groups[names].add(cells)
            else:
                self.nameless += 1
        self.by_subject = [frozenset(rows) for rows in groups.values()]

    def logs(self, rows: Sequence[Cells]) -> Logs:
        """A row with neither label nor value becomes a record that withdraws the grade."""
        saying, finals = self._places("label", "value"), self._places("final")
        states = [
            "withdrawn"
            if not any(cells[place] for place in saying)
            else "final"
            if any(cells[place].lower() in ("1", "true") for place in finals)
            else ""
            for cells in rows
        ]
        grader = self._grader
        defaults = {"source": grader.source, "evaluation": grader.evaluation}
        defaults |= {"grader": grader.name, "grader_revision": grader.revision}
        file = grades_of_rows("The query's result", self._columns, rows, defaults)
        logs = file.logs(time.time_ns())
        for log, state in zip(logs, states, strict=True):
            if state:
                log["attributes_string"][STATE] = state
        return Logs(logs, tuple(column for column in file.ignored_columns if fold(column) != "final"))

    def _places(self, *fields: str) -> list[int]:
        return [place for place, field in enumerate(self._fields) if field in fields]


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\0", "").strip()  # an unmatched join pads a fixed string with NULs
    return "" if value is None else json.dumps(value, ensure_ascii=False)
