"""Which of a grader's rows are stored. This needs no engine."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from truecount_queries.config import Config
from truecount_queries.counting.imported_rows import Placed
from truecount_queries.rules.decisions.meanings import Meaning, meaning_of
from truecount_queries.rules.decisions.replacement import Topic, topic_of
from truecount_queries.rules.records import Grade

Fate: TypeAlias = Literal["new", "unchanged", "unmatched", "expired"]
Result: TypeAlias = Literal["correct", "incorrect", "unscored", "no_grade", "unmatched", "expired"]


class Chosen(NamedTuple):
    """The row that speaks for its topic."""

    position: int
    topic: Topic
    fate: Fate
    meaning: Meaning | None
    state: str
    replaces: int  # the sequence number of the stored grade, or 0

    @property
    def result(self) -> Result:
        if self.fate == "unmatched" or self.fate == "expired":
            return self.fate
        return "no_grade" if self.state == "withdrawn" else self.meaning or "unscored"


class Row(NamedTuple):
    placed: Placed
    state: str  # as in `Numbering`


class Expiry(NamedTuple):
    """Through what time the data that the query reads had expired. A query cannot tell that from no event."""

    at_first_run: int
    now: Callable[[], int]  # which is slow to find, and seldom needed


def choose(rows: Mapping[int, Row], config: Config, expiry: Expiry) -> Iterator[Chosen]:
    def meaning(grade: Grade, state: str) -> Meaning | None:
        return None if state == "withdrawn" else meaning_of(grade.finding, config, ())

    def rank(position: int) -> tuple[bool, int, bool, bool, str]:
        grade, state = rows[position].placed.grade, rows[position].state
        fails = meaning(grade, state) == "incorrect"
        return (
            state == "final",
            grade.time * (not grade.untimed),
            fails,
            state != "withdrawn",
            repr(_said(grade)),
        )

    def fate(row: Placed, state: str, stored: Grade | None) -> Fate:
        if not row.is_matched:
            return "unmatched"
        if row.began <= expiry.at_first_run:
            return "expired"
        if not (stored and stored.numbering):
            return "unchanged" if state == "withdrawn" else "new"
        if stored.numbering.state == "final" or (stored.numbering.state, _said(stored)) == (
            state,
            _said(row.grade),
        ):
            return "unchanged"
        is_lost = state == "withdrawn" or (meaning(stored, "") == "incorrect" != meaning(row.grade, state))
        return "expired" if is_lost and row.began <= expiry.now() else "new"

    positions: defaultdict[Topic, list[int]] = defaultdict(list)
    for position, (row, _) in rows.items():
        positions[topic_of(row.grade)].append(position)
    for topic, its in positions.items():
        row, state = rows[position := its[0] if len(its) == 1 else max(its, key=rank)]
        stored = next((grade for grade in row.stored if grade.numbering and topic_of(grade) == topic), None)
        replaces = stored.numbering.sequence if stored and stored.numbering else 0
        yield Chosen(position, topic, fate(row, state, stored), meaning(row.grade, state), state, replaces)


def _said(grade: Grade) -> tuple[object, ...]:
    """All that can change a figure. The time is left out, or a row dated `now()` would be new at each run."""
    return grade.finding, grade.cost, grade.grader_cost, grade.reason, sorted(grade.about.items())
