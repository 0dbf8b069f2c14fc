"""Judges each response id that several units name (R4), as it was before a round and as it is after."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from truecount_queries.counting.change.units import Opened, Units
from truecount_queries.rules import keys
from truecount_queries.rules.records import Mention, Witnesses
from truecount_queries.rules.traces.identity import Identity, judge, witnesses

# An id that more units than this name gets witnesses, so that the next unit need not open the others.
FEW_UNITS = 2


class Identities:
    def __init__(self, units: Units) -> None:
        self.before: dict[str, Identity] = {}
        self.after: dict[str, Identity] = {}
        self._units = units
        self._judged: set[str] = set()
        self._witnessed: set[str] = set()

    def judge_ids_of(self, units: Iterable[Opened]) -> set[Opened]:
        """Judges these units' ids, and returns the units for which an id's meaning may have changed.

        The first call must include all the units whose own records have changed.
        """
        naming: defaultdict[str, list[Opened]] = defaultdict(list)
        for unit in units:
            for id in unit.ids:
                if id not in self._judged:
                    naming[id].append(unit)
        self._judged.update(naming)
        stored = self._units.holders([keys.ID_BOX + id for id in naming])
        contested = {
            id: its
            for id, its in naming.items()
            if len(its) > 1
            or (keys.ID_BOX + id in stored and any(unit != its[0].hash for unit in stored[keys.ID_BOX + id]))
        }
        if not contested:
            return set()
        known = self._units.existing([_witnesses_of(id) for id in contested])
        kept = {unit.name: unit.unit.witnesses for unit in self._units.open(known)}
        in_doubt = [
            id
            for id, its in contested.items()
            if not self._by_witnesses(id, its, kept.get(_witnesses_of(id)))
        ]
        for id, others in self._holding(contested, {id: _all_names(id) for id in in_doubt}).items():
            self._by_all(id, {*others, *contested[id]})
        moved = {id: self._names_of_affected(id) for id in contested if self.before[id] != self.after[id]}
        return {unit for id, its in self._holding(contested, moved).items() for unit in its if id in unit.ids}

    def share(self, identities: dict[str, Identity]) -> None:
        """Keeps the judgements that one unit made alone, for the boxes that it sends grades to."""
        for id, identity in identities.items():
            self.after.setdefault(id, identity)

    def name_for(self, id: str) -> str:
        """Returns the name under which to file a unit that names an id but has no copy of its call."""
        return _listeners_of(id) if id in self._witnessed else keys.ID_BOX + id

    def _by_witnesses(self, id: str, naming: list[Opened], kept: Witnesses | None) -> bool:
        """Judges an id from its witnesses, and says whether they sufficed.

        They do not if one of them is lost, or if a copy that states more token counts arrives.
        """
        if not kept:
            return False
        self._witnessed.add(id)
        now = {mention for unit in naming for mention in _after(unit, id)}
        if not {mention for unit in naming for mention in _before(unit, id)}.difference(now).isdisjoint(
            kept.mentions
        ):
            return False
        now.update(kept.mentions)
        self.before[id], self.after[id] = judge(kept.mentions), judge(now)
        if (self.after[id].cached_after or 0) > (self.before[id].cached_after or 0):
            return False  # runs that no witness stands for may now be among the first
        self._keep(id, witnesses(now))
        return True

    def _by_all(self, id: str, units: set[Opened]) -> None:
        now = [mention for unit in units for mention in _after(unit, id)]
        self.before[id] = judge([mention for unit in units for mention in _before(unit, id)])
        self.after[id] = judge(now)
        naming = sum(id in unit.after.ids for unit in units)
        if naming > FEW_UNITS or (naming and id in self._witnessed):
            self._keep(id, witnesses(now))
        elif id in self._witnessed:
            self._units.open([_witnesses_of(id)])[0].keep_only_forwarded()

    def _keep(self, id: str, mentions: tuple[Mention, ...]) -> None:
        name = _witnesses_of(id)
        unit = self._units.by_name.get(name) or self._units.create(name)
        if not unit.unit.witnesses:
            unit.names.add(keys.ID_BOX + id)  # so that the id never looks like one unit's alone
        if unit.unit.witnesses != Witnesses(mentions):
            unit.add([Witnesses(mentions)])
        self._witnessed.add(id)

    def _names_of_affected(self, id: str) -> Iterable[str]:
        """Returns the names under which to find the units that an id's new judgement affects.

        Units with cache hits can mostly be skipped: a hit stays one, unless its run turns out to be a replay.
        """
        before, after = self.before[id], self.after[id]
        same_kind = (before.called, before.shared) == (after.called, after.shared)
        if not same_kind or (after.cached_after or 0) > (before.cached_after or 0) or "" in after.first_runs:
            return _all_names(id)
        return [keys.ID_BOX + id, *map(keys.of_run, after.first_runs - before.first_runs)]

    def _holding(
        self, naming: dict[str, list[Opened]], names: dict[str, Iterable[str]]
    ) -> dict[str, list[Opened]]:
        stored = self._units.holders([name for its in names.values() for name in its])
        wanted = {
            id: (
                naming[id][0],
                [*_hashes(naming[id]), *(unit for name in its for unit in stored.get(name, ()))],
            )
            for id, its in names.items()
        }
        return self._units.reach(wanted)


def _witnesses_of(id: str) -> str:
    """Names the unit of an id's witnesses. The id is hashed, since the unit may outlast its erasure."""
    return f"witnesses:{keys.of_response(id)}"


def _listeners_of(id: str) -> str:
    return f"listeners:{id}"


def _all_names(id: str) -> list[str]:
    return [keys.ID_BOX + id, _listeners_of(id)]


def _hashes(units: list[Opened]) -> Iterator[int]:
    return (unit.hash for unit in units)


def _before(unit: Opened, id: str) -> Iterable[Mention]:
    return unit.before.mentions().get(id, ()) if unit.before else ()


def _after(unit: Opened, id: str) -> Iterable[Mention]:
    return unit.after.mentions().get(id, ())
