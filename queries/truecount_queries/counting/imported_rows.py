"""How the rows of an outcome file rank against the grades that are stored (R8). This needs no engine."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from truecount_queries.config import OPINIONS, Config
from truecount_queries.rules.decisions.meanings import Meaning, meaning_of
from truecount_queries.rules.decisions.scales import scales, source_of
from truecount_queries.rules.records import Cost, Finding, Grade

# A file's times are whole microseconds. The nanoseconds within one put the imports of that time in order.
_NANOSECONDS = 1000


@dataclass(frozen=True, slots=True)
class Placed:
    """A row, and what it would be about."""

    grade: Grade
    subject: str
    is_matched: bool
    is_ambiguous: bool
    stored: Sequence[Grade]  # the grades that the subject already has
    began: int = 0  # the start of its first call


class _Slot(NamedTuple):
    """What grades compete for."""

    subject: str
    source: str
    evaluation: str
    grader: str


class ImportedRows:
    def __init__(self, rows: Mapping[int, Placed], config: Config, known_scales: Iterable[str]) -> None:
        """`rows` are by their position in the file."""
        self._rows, self._config = rows, config
        findings = {row.grade.finding for row in rows.values()}
        shown = (
            (its.evaluation, its.source, its.by_checker) for its in findings if its.score not in (None, 0, 1)
        )
        self._scales = {*known_scales, *scales(shown, config.sources)}
        self._positions: defaultdict[_Slot, list[int]] = defaultdict(list)
        for position, row in rows.items():
            self._positions[self._slot(row.subject, row.grade)].append(position)
        self._stored: defaultdict[_Slot, list[Grade]] = defaultdict(list)
        for subject, stored in {row.subject: row.stored for row in rows.values()}.items():
            for grade in stored:
                self._stored[self._slot(subject, grade)].append(grade)

    def meaning(self, grade: Grade) -> Meaning | None:
        return meaning_of(grade.finding, self._config, self._scales)

    def new_times(self, stamp: int, stamps: Collection[int], restamp: Callable[[], int]) -> dict[int, int]:
        """Returns a time for each row that another import has spoken of, so that the last import stands.

        Rows without a time have `stamp`, and `stamps` are those of all uploads from that one on. A row that
        says the same as the last import gets that import's time, so that it is not stored twice.
        """
        times: dict[int, int] = {}
        for slot in self._positions.keys() & self._stored.keys():
            rows_at: defaultdict[int, list[int]] = defaultdict(list)
            for position in self._positions[slot]:
                if not (grade := self._rows[position].grade).untimed:
                    rows_at[grade.time].append(position)
            rivals_of: defaultdict[int, list[Grade]] = defaultdict(list)
            for grade in self._stored[slot]:
                rivals_of[stamp if grade.time in stamps else grade.time - grade.time % _NANOSECONDS].append(
                    grade
                )
            for time in rows_at.keys() & rivals_of.keys():
                last = max(grade.time for grade in rivals_of[time])
                said = {_said(grade) for grade in rivals_of[time] if grade.time == last}
                if said != {_said(self._rows[position].grade) for position in rows_at[time]}:
                    last = restamp() if time == stamp else last + 1
                times |= dict.fromkeys(rows_at[time], last)
        return times

    def outranked(self, times: Sequence[int]) -> Iterator[int]:
        """Yields the rows that are the file's last word on a decision, and say other than what stands."""
        for slot, positions in self._positions.items():
            if len(positions) == 1 and slot not in self._stored:
                continue
            own = {
                position: (0 if grade.untimed else times[position], meaning == "incorrect")
                for position in positions
                if (meaning := self.meaning(grade := self._rows[position].grade))
            }
            stored = [
                (0 if grade.untimed else grade.time, meaning == "incorrect")
                for grade in self._stored.get(slot, ())
                if (meaning := self.meaning(grade))
            ]
            if own:
                (latest, _), (_, fails) = max(own.values()), max([*own.values(), *stored])
                yield from (position for position, rank in own.items() if rank == (latest, not fails))

    def _slot(self, subject: str, grade: Grade) -> _Slot:
        finding = grade.finding
        source = source_of(finding.evaluation, finding.source, finding.by_checker, self._config.sources)
        return _Slot(subject, source, finding.evaluation, finding.grader if source in OPINIONS else "")


def _said(grade: Grade) -> tuple[Finding, Cost | None, str, frozenset[tuple[str, str]]]:
    return grade.finding, grade.cost, grade.reason, frozenset(grade.about.items())
