"""The scores that Langfuse lists in the row of a trace or an observation.

The tables from its pages have a column for each name of a score, whose cell is a list of bare values. A
trace's cell includes its observations' scores. A trace from its API has the list `scores` instead.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from truecount_ingest.files.text import fold
from truecount_ingest.other_tools.exports import Entry, Export, Json
from truecount_ingest.other_tools.scores import Listing, Reading, Score, Subject, is_a_category, score_id

FIELDS = ("scores", "updated_at")

# Langfuse's own columns that hold lists.
_OTHER_LISTS = re.compile("observations|toolcalls|toolcallnames|.*metadata(names|values)")
# What a data frame makes of the keys of Langfuse's objects. Some of it is content, which is no label.
_FLATTENED = re.compile(r"(input|output|metadata|model_?[pP]arameters|tool_?[dD]efinitions)\.")
_COMMENTS = "comments"
_MAX_VALUES = 100  # a longer list is something else, such as an embedding
_BOOLEANS = {"True": 1.0, "False": 0.0}  # as older tables write them


class Row(NamedTuple):
    entry: Entry
    subject: Subject
    start: int


def add_cells(reading: Reading, export: Export, rows: Sequence[Row], exported_at: int, now: int) -> None:
    """A cell does not say who made its values, so they have no source."""
    names = set(filter(_may_hold_scores, export.list_columns()))
    cells = [{name: _values(its) for name, its in row.entry.lists(names).items()} for row in rows]
    values = [(name, value) for its in cells for name, cell in its.items() for value in cell or ()]
    unread = {name for its in cells for name, cell in its.items() if cell is None}
    unread |= set(filter(export.has_other_cells, names))
    has_zeros = is_recent(export) or any(value == 0 for _, value in values)
    if not has_zeros:
        filled = Counter(name for its in cells for name, cell in its.items() if cell)
        unread |= {name for name, value in values if isinstance(value, float) and filled[name] < len(rows)}
    # A column with no value at all proves no deletion: Langfuse loses the categories of a name with a colon.
    with_values = frozenset(name for name, _ in values)
    reading.unread_columns |= unread & with_values
    if not (is_recent(export) or values):
        return  # other exports have no such columns, and so lack no score
    columns, complete_at = with_values - unread, exported_at if has_zeros else 0
    for row, its_cells in zip(rows, cells, strict=True):
        scores = [
            _score(row, name, position, value, exported_at or now)
            for name, cell in its_cells.items()
            if cell and name in columns
            for position, value in enumerate(cell)
        ]
        reading.scores += scores
        ids, evaluations = frozenset(its.id for its in scores), frozenset(its.evaluation for its in scores)
        reading.listings.append(Listing(row.subject, ids, complete_at, columns, evaluations))


def is_recent(export: Export) -> bool:
    """Until October 2025, a numeric score of 0 was left out. Tables have had comments only since then."""
    return _COMMENTS in export.table.ignored


def _may_hold_scores(column: str) -> bool:
    return not (column == _COMMENTS or _OTHER_LISTS.fullmatch(fold(column)) or _FLATTENED.match(column))


def _values(cell: Json) -> list[float | str] | None:
    """Gives None for what is no list of scores."""
    if not isinstance(cell, list) or len(cell) > _MAX_VALUES:
        return None
    numbers = [float(its) for its in cell if isinstance(its, int | float) and abs(its) <= sys.float_info.max]
    words = [its.strip() for its in cell if isinstance(its, str)]
    return [*numbers, *filter(None, words)] if len(numbers) + len(words) == len(cell) else None


def _score(row: Row, name: str, position: int, said: float | str, written: int) -> Score:
    own_id = score_id("langfuse cell", (str(row.subject), name, position))
    score = Score(own_id, "cell", row.subject, name, row.start, written)
    if isinstance(said, float):
        return replace(score, value=said)
    if said in _BOOLEANS:
        return replace(score, value=_BOOLEANS[said])
    return replace(score, label=said) if is_a_category(said) else replace(score, comment=said)


def of_traces(rows: Sequence[Row]) -> Iterator[Listing]:
    """Each trace may have been fetched on another day, so only its own times say how fresh its list is."""
    lists = [(row, its) for row in rows if isinstance(its := row.entry.nested("scores"), list)]
    # Asked for other fields only, the API gives empty lists. It may also filter a list of bare ids.
    are_complete = any(isinstance(its, dict) for _, listed in lists for its in listed)
    for row, listed in lists:
        objects = (its for its in listed if isinstance(its, dict))
        whole = list(Export.of_objects("A trace's scores", objects, ("id", "updated_at")))
        ids = [*(its.id("id") for its in whole), *(its for its in listed if isinstance(its, str))]
        updated = max(its.time("updated_at") or 0 for its in (row.entry, *whole))
        complete_at = updated if are_complete and len(whole) == len(listed) else 0
        yield Listing(row.subject, frozenset(score_id("langfuse", its) for its in ids), complete_at)
