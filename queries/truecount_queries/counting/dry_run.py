"""Rounds that commit nothing, which any instance can run: for an import's matches, or an erasure's plan."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence

import orjson

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.change.filing import Fresh, hashed
from truecount_queries.counting.change.round import Round
from truecount_queries.counting.change.workload import SLOW, Allowance, Crowded
from truecount_queries.counting.imported_rows import Placed
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.record_table import RecordTable
from truecount_queries.counting.settling.election import Election
from truecount_queries.counting.settling.lease import LIVE
from truecount_queries.errors import Unavailable
from truecount_queries.intake.raw import RawLog
from truecount_queries.rules import keys
from truecount_queries.rules.decisions.subjects import Subjects
from truecount_queries.rules.inputs.reading import Extracted
from truecount_queries.rules.limits import Budget, TooMuch
from truecount_queries.rules.records import Grade, Record, Span
from truecount_queries.rules.traces.copies import Identified
from truecount_queries.rules.traces.order import Unit
from truecount_queries.rules.traces.trace import Trace

LOGS_AT_ONCE = 10_000
MAX_CHARACTERS = 4096
_ROW = "Lrow"  # begins the name of a row that is not stored


class DryRuns:
    def __init__(self, engine: Engine, election: Election) -> None:
        self._engine = engine
        self._election = election
        self._lock = threading.Lock()
        # A generation and its records, for an instance that does not settle.
        self._own: tuple[int, RecordTable] | None = None

    def survey(self, fresh: Fresh, allowance: Allowance) -> list[Identified]:
        """Returns these records' units as they would be with them added, and all related units."""
        return Round(self._records(), self._election.rules.is_math, allowance, fresh).survey()

    def alone(self, name: str, records: Sequence[Record]) -> Identified:
        """Makes a unit of only these records, ignoring the limit on their number."""
        spans = {record.id: record for record in records if isinstance(record, Span)}
        logs = {record.name: record for record in records if isinstance(record, Grade)}
        return Identified(Trace(Unit(name, spans, logs), self._election.rules.is_math, Budget()), {})

    def placed(self, logs: Sequence[RawLog]) -> dict[int, Placed]:
        """Says what each of these grades, by its position, would be about in the present count."""
        reader, now = self._election.rules.reader, time.time_ns()
        records = (reader.read(_extracted(f"{_ROW}{place}", log, now)) for place, log in enumerate(logs))
        grades = [record for record in records if isinstance(record, Grade)]
        placed = {_place(grade): Placed(grade, grade.name, False, False, ()) for grade in grades}
        if not self._can_read(Progress.stored(self._engine, LIVE)):
            return placed
        parts = [grades[start : start + LOGS_AT_ONCE] for start in range(0, len(grades), LOGS_AT_ONCE)]
        while parts:
            part = parts.pop()
            try:
                placed |= {_place(row.grade): row for row in self._placed(part)}
            except (Crowded, TooMuch):  # a single row that is past the limits would be set aside
                parts += [part[: len(part) // 2], part[len(part) // 2 :]] if len(part) > 1 else []
        return placed

    def known(self, field: str, texts: Collection[str]) -> list[str]:
        """Returns the texts that traces state as a `key` or conversation, a `response_id` or a `trace_id`."""
        prefix = {"key": keys.KEY_BOX, "response_id": keys.ID_BOX, "trace_id": ""}[field]
        by_hash = {hashed(prefix + text): text for text in texts}
        if not prefix:
            return [by_hash[unit] for unit in self._records().weights(by_hash)]
        # The box of a name's own grades is filed under that name too, and is no trace.
        holders = self._records().holders(by_hash)
        return [by_hash[name] for name, units in holders.items() if any(unit != name for unit in units)]

    def _placed(self, grades: list[Grade]) -> Iterator[Placed]:
        fresh: Fresh = {}
        for grade in grades:
            fresh.setdefault(grade.unit, []).append(grade)
        for subject in Subjects(self.survey(fresh, SLOW), Budget(SLOW.budget)).by_key.values():
            is_matched = bool(subject.calls) or not all(copy.by_grader for copy, _ in subject.copies)
            stored = [its.grade for its, _ in subject.grades if not its.grade.name.startswith(_ROW)]
            calls = (call for call in subject.calls or [subject] if call.copies)
            began = min((call.copies[0][0].sighting.start for call in calls), default=0)
            for pointer, target in subject.grades:
                if pointer.grade.name.startswith(_ROW):
                    yield Placed(pointer.grade, subject.key, is_matched, target.is_ambiguous, stored, began)

    def _can_read(self, progress: Progress) -> bool:
        return progress.basis.reading == self._election.rules.basis.reading

    def _records(self) -> RecordTable:
        with self._lock:
            progress = Progress.stored(self._engine, LIVE)
            if not self._can_read(progress):
                raise Unavailable(
                    "History is being recounted, or this instance has another release or configuration than"
                    " the one that settles; try again when they agree.",
                    code="busy",
                )
            if settler := self._election.settler:
                self._own = None
                return settler.records()
            if not self._own or self._own[0] != progress.generation:
                self._own = progress.generation, RecordTable(self._engine, progress.generation)
            self._own[1].catch_up(progress.rounds)
            return self._own[1]


def _place(grade: Grade) -> int:
    return int(grade.name.removeprefix(_ROW))


def _extracted(name: str, log: RawLog, received: int) -> Extracted:
    """Converts a log record to the row that extract.sql would give for it."""
    stated = {**log["attributes_string"], **log["attributes_number"], **log["attributes_bool"]}
    texts = {its: str(value)[:MAX_CHARACTERS].strip(" ") for its, value in stated.items()}
    attributes, moment = {its: text for its, text in texts.items() if text}, log["timestamp"]
    resource = orjson.dumps(log["resources_string"]).decode()
    return Extracted(
        log["trace_id"],
        log["trace_id"] and log["span_id"],
        name,
        moment,
        moment,
        attributes,
        resource,
        received,
    )
