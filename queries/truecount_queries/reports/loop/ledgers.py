"""Reviews of candidates, and the cases that runs have registered. Both are only ever added to."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from truecount_queries.clickhouse.engine import Engine

# A backup that is restored twice repeats its rows.
_REVIEWS = """
SELECT toUnixTimestamp64Nano(at) AS time, candidate, action, reviewer, note, detail
FROM reviews ORDER BY at, id LIMIT 1 BY id
"""
_CASES = """
SELECT case_id, toUnixTimestamp64Nano(max(at)),
    untuple(argMax((fingerprint, expectations, candidate, reviewed), at))
FROM registrations GROUP BY case_id ORDER BY min(at), case_id
"""


@dataclass(frozen=True)
class Review:
    time: int
    candidate: str
    action: str
    reviewer: str
    note: str
    detail: dict[str, Any]


@dataclass(frozen=True)
class Registered:
    """A case as its latest run had it."""

    id: str
    last: int
    fingerprint: str  # of what the agent is given
    expectations: str
    candidate: str
    reviewed: str


class ReviewLog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.turn = threading.Lock()  # held from reading the log until adding what depends on it

    def read(self) -> list[Review]:
        return [
            Review(**row | {"detail": orjson.loads(row["detail"])}) for row in self._engine.rows(_REVIEWS)
        ]

    def add(self, candidate: str, action: str, reviewer: str, note: str, detail: Mapping[str, Any]) -> None:
        row = {"candidate": candidate, "action": action, "reviewer": reviewer, "note": note}
        self._engine.insert("reviews", orjson.dumps(row | {"detail": orjson.dumps(detail).decode()}))


class Registry:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def read(self) -> list[Registered]:
        """Oldest first."""
        return [Registered(*row) for row in zip(*self._engine.columns(_CASES), strict=True)]

    def revisions(self) -> dict[tuple[str, str], tuple[str, str]]:
        """By case and run: its grader's, and a digest of all that it gave the agent."""
        sql = "SELECT case_id, run, argMax((grader_revision, given), at) FROM registrations GROUP BY 1, 2"
        return {(case, run): its for case, run, its in zip(*self._engine.columns(sql), strict=True)}

    def add(self, run: str, cases: Iterable[Mapping[str, object]]) -> None:
        if rows := [{"run": run, "case_id": case.pop("id"), **case} for case in map(dict, cases)]:
            self._engine.insert("registrations", orjson.dumps(rows))
