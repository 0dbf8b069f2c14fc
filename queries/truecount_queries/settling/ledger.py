"""Keeps the subjects and their facts up to date with a round's sightings and grades."""

from collections.abc import Iterable, Iterator
from itertools import chain

from truecount_queries import keys
from truecount_queries.settling import subjects
from truecount_queries.settling.facts import Fact, facts_of
from truecount_queries.settling.prices import PriceBook
from truecount_queries.settling.subjects import Subject
from truecount_queries.settling.work import Work

_RELATIONS = ("subject", "episode", "member", "nesting")


class Ledger:
    """A change reaches a subject's relatives only if it changed the subject."""

    def __init__(self, work: Work, prices: PriceBook) -> None:
        self._work = work
        self._prices = prices
        self._subjects: dict[str, Subject | None] = {}
        self._times: dict[str, list[int]] = {}
        self._stale = {*work.changes("member"), *work.changes("nesting")}

    def recount(self) -> None:
        work = self._work
        touched = {*work.changes("sighting"), *work.changes("grade")}
        work.fetch(("sighting", "grade", *_RELATIONS), touched)
        episodes = set(filter(keys.is_episode, touched))
        for key in touched - episodes:
            call = subjects.of_call(
                work.get("sighting", key).values(), work.get("grade", key).values(), self._prices
            )
            if self._update(key, call):
                episodes.update(self._above(key))

        work.fetch(("grade", *_RELATIONS), episodes)
        calls = {key: self._calls(key) for key in episodes}
        work.fetch(_RELATIONS, chain.from_iterable(calls.values()))
        self._stale |= episodes
        for key in episodes:
            held = list(self._present(calls[key]).values())
            if self._update(
                key, subjects.of_episode(held, work.get("grade", key).values()) if held else None
            ):
                self._stale.update(calls[key], work.subs("nesting", key))

    def subject(self, key: str) -> Subject | None:
        if key not in self._subjects:
            body = self._work.get("subject", key).get("")
            self._subjects[key] = Subject.load(body) if body else None
            self._times[key] = body["times"] if body else []
        return self._subjects[key]

    def facts(self) -> Iterator[Fact]:
        """Drafts each stale subject's facts anew, and marks its old ones as `stale`."""
        work = self._work
        work.fetch(_RELATIONS, self._stale)
        relatives = {key: (self._above(key), self._below(key)) for key in self._stale}
        work.fetch(("subject",), (other for above, below in relatives.values() for other in (*above, *below)))
        for key, (above, below) in relatives.items():
            subject = self.subject(key)
            facts = (
                list(facts_of(subject, self._present(above), self._present(below).values()))
                if subject
                else []
            )
            if subject:
                subject.times = sorted({fact["time"] for fact in facts})
            work.put("subject", key, "", subject)
            for fact in chain(facts, ({"kind": "stale", "time": time} for time in self._times[key])):
                # Padded, or the engine reads the seconds of an early time as a date.
                yield fact | {"key": key, "time": "{:010d}.{:09d}".format(*divmod(fact["time"], 10**9))}

    @property
    def retracts(self) -> bool:
        return any(self._times[key] for key in self._stale)

    def _update(self, key: str, subject: Subject | None) -> bool:
        if subject == self.subject(key):
            return False
        self._subjects[key] = subject
        self._stale.add(key)
        return True

    def _present(self, wanted: Iterable[str]) -> dict[str, Subject]:
        return {key: subject for key in wanted if (subject := self.subject(key))}

    def _calls(self, episode: str) -> list[str]:
        calls: list[str] = next((row["call_keys"] for row in self._work.get("episode", episode).values()), [])
        self._work.lane.admit({episode: len(calls)})
        return calls

    def _above(self, key: str) -> set[str]:
        return self._nested(key, "above") if keys.is_episode(key) else set(self._work.subs("member", key))

    def _below(self, key: str) -> set[str]:
        return self._nested(key, "below").union(self._calls(key)) if keys.is_episode(key) else set()

    def _nested(self, episode: str, place: str) -> set[str]:
        return {other for other, row in self._work.get("nesting", episode).items() if row["place"] == place}
