"""A column that is only called `cost_usd` may be what an outcome cost, or may repeat what its calls cost."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from truecount_ingest.files.grade_fields import by_field
from truecount_ingest.files.grade_file import Grade, GradeFile
from truecount_ingest.files.text import fold
from truecount_queries.config import Config
from truecount_queries.errors import Invalid
from truecount_queries.rules.decisions.meanings import meaning

_COST = "added_cost_usd"


def read_if_added(
    read: Callable[[Mapping[str, str]], GradeFile], columns: Mapping[str, str], config: Config
) -> GradeFile:
    """Reads a file, and takes such a column if the rows show that it pays for no call a second time.

    `read` takes the columns that are chosen for some fields, and `columns` are those that the user chose.
    """
    file = read(columns)
    bare = [column for column in file.ignored_columns if fold(column) == "costusd"]
    if len(bare) == 1 and _COST not in (*by_field(columns), *file.columns):
        with suppress(Invalid):  # a column that nobody asked for must not refuse the file
            costed = read({**columns, _COST: bare[0]})
            if _is_beside_the_calls(costed.grades, config):
                return costed
    return file


def _is_beside_the_calls(grades: Sequence[Grade], config: Config) -> bool:
    if not (paying := [grade for grade in grades if grade.get(_COST)]):
        return False
    if kinds := {grade.get("added_cost_kind") for grade in paying} - {None}:
        return "model" not in kinds
    means = cache(partial(meaning, config))

    def is_correct(grade: Grade) -> bool:
        said = grade["evaluation"], grade.get("label", ""), str(grade.get("value", ""))
        return bool((grade.get("outcome") or means(*said)) == "correct")

    # The calls behind a correct decision are not free, so a column that says so is about something else.
    return any(map(is_correct, grades)) and not any(map(is_correct, paying))
