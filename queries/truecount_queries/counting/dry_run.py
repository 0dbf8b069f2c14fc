"""Rounds that commit nothing, which any instance can run: for an import's matches, or an erasure's plan."""

import threading
from collections.abc import Iterator, Sequence

import orjson

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.change.filing import Fresh
from truecount_queries.counting.change.round import Round
from truecount_queries.counting.change.workload import SLOW, Allowance, Crowded
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.record_table import RecordTable
from truecount_queries.counting.settling.election import Election
from truecount_queries.counting.settling.lease import LIVE
from truecount_queries.errors import Unavailable
from truecount_queries.intake.raw import RawLog
from truecount_queries.rules.decisions.subjects import Subjects
from truecount_queries.rules.inputs.reading import Extracted
from truecount_queries.rules.limits import Budget, TooMuch
from truecount_queries.rules.records import Grade, Record, Span
from truecount_queries.rules.traces.copies import Identified
from truecount_queries.rules.traces.order import Unit
from truecount_queries.rules.traces.trace import Trace

LOGS_AT_ONCE = 10_000
MAX_CHARACTERS = 4096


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

    def matching(self, logs: Sequence[RawLog]) -> set[int]:
        """Returns the positions of the log records that would match a decision in the present count."""
        if not self._can_read(Progress.stored(self._engine, LIVE)):
            return set()
        places = range(len(logs))
        parts = [places[start : start + LOGS_AT_ONCE] for start in places[::LOGS_AT_ONCE]]
        matched: set[int] = set()
        while parts:
            part = parts.pop()
            try:
                matched.update(self._matching({place: logs[place] for place in part}))
            except (Crowded, TooMuch):  # a single row that is past the limits would be set aside
                parts += [part[: len(part) // 2], part[len(part) // 2 :]] if len(part) > 1 else []
        return matched

    def _matching(self, logs: dict[int, RawLog]) -> Iterator[int]:
        fresh: Fresh = {}
        places = {f"Lrow{place}": place for place in logs}
        for name, place in places.items():
            row = _extracted(name, logs[place])
            if record := self._election.rules.reader.read(row):
                fresh.setdefault(row.unit, []).append(record)
        for subject in Subjects(self.survey(fresh, SLOW), Budget(SLOW.budget)).by_key.values():
            if subject.calls or not all(copy.by_grader for copy, _ in subject.copies):
                names = (pointer.grade.name for pointer, _ in subject.grades)
                yield from (places[name] for name in names if name in places)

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


def _extracted(name: str, log: RawLog) -> Extracted:
    """Converts a log record to the row that extract.sql would give for it."""
    stated = {**log["attributes_string"], **log["attributes_number"], **log["attributes_bool"]}
    texts = {its: str(value)[:MAX_CHARACTERS].strip(" ") for its, value in stated.items()}
    attributes, time = {its: text for its, text in texts.items() if text}, log["timestamp"]
    resource = orjson.dumps(log["resources_string"]).decode()
    return Extracted(
        log["trace_id"], log["trace_id"] and log["span_id"], name, time, time, attributes, resource
    )
