"""One round: what some fresh records change in the count. It needs no engine, and stores nothing.

The rules are applied twice to the group of units that the records bear on, without them and with them.
The difference is the change. So a row that is counted is never read back.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from truecount_queries.counting.change.filing import Filed, Filing, Fresh, hashed
from truecount_queries.counting.change.identities import Identities
from truecount_queries.counting.change.units import Opened, Units, lost
from truecount_queries.counting.change.workload import Allowance, Workload
from truecount_queries.rules import keys, limits
from truecount_queries.rules.count import count
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import Forwarded, Scored, SetAside
from truecount_queries.rules.rows import Row
from truecount_queries.rules.traces.copies import Identified
from truecount_queries.rules.traces.pairing import Places
from truecount_queries.rules.traces.stray_tools import PaidTools
from truecount_queries.rules.traces.trace import IsMath, Outgoing

_encode = msgspec.json.Encoder().encode


@dataclass
class Change:
    filings: list[Filing] = field(default_factory=list)
    drafts: list[bytes] = field(default_factory=list)  # JSON arrays: a sign, a version and a `Row`'s fields
    price_names: set[str] = field(default_factory=set)
    skipped: int = 0  # the change in the number of reports that something is set aside
    # The change in the number of scores that are neither 1 nor 0.
    scores: Counter[Scored] = field(default_factory=Counter)
    # The units and names that the round looked up; filing under any of them makes the change stale.
    sought: set[int] = field(default_factory=set)


class _Versions(Struct, gc=False):
    """A unit with its ids judged, before the round and after it."""

    before: Identified | None
    after: Identified
    couplings: set[str]  # the couplings of both versions together

    @property
    def both(self) -> tuple[Identified, ...]:
        return (self.before, self.after) if self.before else (self.after,)

    def changed_tool_places(self) -> Iterator[tuple[str, frozenset[str]]]:
        """Leaves out the places of a long run's earlier tool calls, where all other runs' would be read."""
        versions = [its.paid_tools for its in self.both if its.paid_tools]
        for tools in versions:
            for place, who in tools.places.items():
                if len(versions) == 1 or versions[0].told_at(place) != versions[1].told_at(place):
                    yield place, who


class _IdentifiedUnits(dict[Opened, _Versions]):
    """Works out each unit's versions when they are first asked for. Its ids must be judged by then."""

    def __init__(self, identities: Identities) -> None:
        self._identities = identities

    def __missing__(self, unit: Opened) -> _Versions:
        before = Identified(trace, self._identities.before) if (trace := unit.before) else None
        after = Identified(unit.after, self._identities.after)
        couplings = before.couplings | after.couplings if before else after.couplings
        self[unit] = versions = _Versions(before, after, couplings)
        return versions


class Round:
    def __init__(self, filed: Filed, is_math: IsMath, allowance: Allowance, fresh: Fresh) -> None:
        workload = Workload({hashed(name): len(records) for name, records in fresh.items()}, allowance)
        self._fresh = fresh
        self._budget = Budget(allowance.budget)
        self._units = Units(filed, workload, is_math, self._budget)
        self._identities = Identities(self._units)
        self._identified = _IdentifiedUnits(self._identities)

    def change(self, *, replacing: bool = False) -> Change:
        """Works out the change. If `replacing`, the fresh records replace their units' own stored ones."""
        changed = self._file(replacing)
        group = self._with_stray_tools(self._group(changed), changed)
        change = Change(sought=self._units.sought)
        versions = [self._identified[unit] for unit in group]
        for unit, its in zip(group, versions, strict=True):
            self._note_names(unit, its.before, its.after)
        change.filings = [filing for unit in self._units.by_name.values() if (filing := unit.filing())]
        added = dict(self._drafts([its.after for its in versions], change, 1))
        for version, draft in self._drafts([its.before for its in versions if its.before], change, -1):
            if not added.pop(version, None):
                change.drafts.append(signed(-1, version, draft))
        change.drafts += (signed(1, version, draft) for version, draft in added.items())
        self._budget.spend(sum(map(len, change.drafts)) // 64)  # the commit makes a second copy of the drafts
        return change

    def survey(self) -> list[Identified]:
        """Returns the fresh records' units, and all that they send grades to or are coupled to.

        Each unit is as it would be after the round.
        """
        changed = self._file(False)
        units, frontier = changed | self._identities.judge_ids_of(changed), set(self._units.open(self._fresh))
        while frontier:
            units |= frontier
            self._identities.judge_ids_of(frontier)
            onward: Fresh = defaultdict(list)
            for unit in frontier:
                self._send(unit, {}, unit.after.outgoing, onward)
                if not keys.is_box(unit.name):
                    self._send(unit, {}, self._identified[unit].after.outgoing, onward)
            frontier = set(self._units.open(onward)) - units
        return [self._identified[unit].after for unit in self._group(units)]

    def _file(self, replacing: bool) -> set[Opened]:
        """Adds the fresh records, forwards grades, and returns the units that changed.

        The forwarding ends, since a grade follows a limited number of links.
        """
        changed: set[Opened] = set()
        pending = self._fresh
        while pending:
            onward: Fresh = defaultdict(list)
            for unit in self._units.open(pending):
                sent = unit.after.outgoing if unit.stored or unit.added else {}
                if replacing:
                    unit.keep_only_forwarded()
                if unit.add(pending[unit.name]) or replacing:
                    changed.add(unit)
                    if sent or unit.after.outgoing:
                        self._send(unit, sent, unit.after.outgoing, onward)
            pending, replacing = onward, False
        return changed

    def _send(self, sender: Opened, before: Outgoing, after: Outgoing, onward: Fresh) -> None:
        news = [(to, Forwarded(name, None)) for to, name in before.keys() - after.keys()]
        news += [(address[0], record) for address, record in after.items() if before.get(address) != record]
        for to, record in news:
            onward[to].append(record)
        self._units.join(sender, [hashed(to) for to, _ in news])

    def _group(self, changed: set[Opened]) -> set[Opened]:
        moved = changed | self._identities.judge_ids_of(changed)
        self._identities.judge_ids_of(moved - changed)
        moved |= self._fill_boxes(moved)
        moved |= self._close_crowded_keys(moved)
        return self._coupled_to(moved)

    def _fill_boxes(self, moved: set[Opened]) -> set[Opened]:
        """Forwards the grades that prove, once ids are judged, to belong in a box. Returns changed boxes."""
        onward: Fresh = defaultdict(list)
        for unit in moved:
            if not keys.is_box(unit.name):
                versions = self._identified[unit]
                before, after = versions.before, versions.after
                if after.outgoing or (before and before.outgoing):
                    self._send(unit, before.outgoing if before else {}, after.outgoing, onward)
                    self._identities.share(after.identities)
        return {box for box in self._units.open(onward) if box.add(onward[box.name])}

    def _close_crowded_keys(self, moved: set[Opened]) -> set[Opened]:
        stating: defaultdict[str, list[Opened]] = defaultdict(list)
        for unit in moved:
            if unit.name.startswith(keys.KEY_BOX):
                stating.setdefault(unit.name, [])
            elif not keys.is_box(unit.name):
                after = self._identified[unit].after
                for key in (*after.keyed, *after.conversations):
                    stating[keys.KEY_BOX + key].append(unit)
        boxes = [box for box in self._boxes(stating) if box.unit.forwarded]
        stored, closed = self._units.holders([box.name for box in boxes]), set()
        for box in boxes:
            traces = {*stored.get(box.name, ()), *(unit.hash for unit in stating[box.name])} - {box.hash}
            if len(traces) > limits.TRACES_OF_A_KEY:
                what = f"the grades of {box.name.removeprefix(keys.KEY_BOX)}"
                box.add([SetAside(what, f"over {limits.TRACES_OF_A_KEY:,} traces name it")])
                closed.add(box)
        return closed

    def _boxes(self, stating: dict[str, list[Opened]]) -> list[Opened]:
        """Opens those of the keys' boxes that exist. Most keys are never graded, and have no box."""
        names = self._units.existing(stating)
        for name in names:
            for unit in stating[name]:
                self._units.join(unit, [hashed(name)])
        return self._units.open(names)

    def _coupled_to(self, moved: set[Opened]) -> set[Opened]:
        group, frontier, sought = set(moved), moved, set[str]()
        while frontier:
            seekers: defaultdict[str, list[Opened]] = defaultdict(list)
            for unit in frontier:
                for name in self._identified[unit].couplings:
                    if name not in sought:
                        seekers[name].append(unit)
            sought.update(seekers)
            # A key couples traces only through a grade that names it.
            stated = {name: seekers.pop(name) for name in [*seekers] if name.startswith(keys.KEY_BOX)}
            boxes = [box for box in self._boxes(stated) if self._identified[box].couplings]
            seekers |= {box.name: stated[box.name] for box in boxes}
            wanted = {
                name: (seekers[name][0], [*units, *(unit.hash for unit in seekers[name])])
                for name, units in self._units.holders(seekers).items()
            }
            found = self._units.reach(wanted)
            twins = self._open_twins(frontier, sought)
            self._identities.judge_ids_of(twins.union(*found.values()) - group)
            # A unit may stay listed under a name that it has lost.
            frontier = {
                unit
                for name, units in found.items()
                for unit in units
                if name in self._identified[unit].couplings
            }
            frontier = (frontier | twins) - group
            group |= frontier
        return group

    def _open_twins(self, units: set[Opened], sought: set[str]) -> set[Opened]:
        """Opens the stored units that may hold twins of these units' calls. Adds the places to `sought`."""
        visits = [
            (place, who, unit)
            for unit in units
            for version in self._identified[unit].both
            for place, who in version.meeting_places.items()
            if place not in sought
        ]
        sought.update(met := self._met(visits))
        wanted: dict[str, tuple[Opened, list[int]]] = {}
        for place, _, unit in visits if met else ():
            if place in met:
                self._units.join(unit, [wanted.setdefault(place, (unit, met[place]))[0].hash])
        return {unit for its in self._units.reach(wanted).values() for unit in its}

    def _with_stray_tools(self, group: set[Opened], changed: set[Opened]) -> set[Opened]:
        """Adds the stray tool calls whose twins may have changed, and the units in which strays seek twins.

        Those last bring no group of their own. Nothing that they depend on has changed, so their rows are
        the same before and after.
        """
        visits = [(*its, unit) for unit in changed for its in self._identified[unit].changed_tool_places()]
        strays = self._units.listed({keys.STRAYS + place for place, _, _ in visits})
        met = self._met([visit for visit in visits if keys.STRAYS + visit[0] in strays])
        if moved := self._units.consult(strays[keys.STRAYS + place] for place in met) - group:
            self._identities.judge_ids_of(moved)
            group = group | self._coupled_to(moved)
        homes = [
            (home, its.places[home], unit) for unit, its in self._paid_tools(group) for home in its.homes
        ]
        if around := self._units.consult(self._met(homes).values()) - group:
            self._identities.judge_ids_of(around)
        return group | around

    def _paid_tools(self, units: set[Opened]) -> Iterator[tuple[Opened, PaidTools]]:
        for unit in units:
            for version in self._identified[unit].both:
                if version.paid_tools:
                    yield unit, version.paid_tools

    def _met(self, visits: list[tuple[str, frozenset[str], Opened]]) -> dict[str, list[int]]:
        """Returns the stored units at those of the places where a visitor may find a twin.

        Work that shares an instrumentation has no twins. A unit is filed under each meeting place once alone,
        and once with each of its instrumentations. If one of those lists is as long as the first, every unit
        there shares that instrumentation, and none had to be read to tell.
        """
        stored = self._units.listed([place for place, _, _ in visits])
        visits = [visit for visit in visits if visit[0] in stored]
        alike = self._units.listed([f"{place} {its}" for place, who, _ in visits for its in who])
        return {
            place: stored[place]
            for place, who, _ in visits
            if all(len(stored[place]) > len(alike.get(f"{place} {its}", ())) for its in who)
        }

    def _note_names(self, unit: Opened, before: Identified | None, after: Identified) -> None:
        unit.names |= after.couplings - before.couplings if before else after.couplings
        _note_places(unit, before.meeting_places if before else {}, after.meeting_places)
        if tools := after.paid_tools:
            known = before.paid_tools if before else None
            _note_places(unit, known.places if known else {}, tools.places)
            unit.names.update(
                keys.STRAYS + home for home in tools.homes.difference(known.homes if known else ())
            )
        for id in after.trace.ids - before.trace.ids if before else after.trace.ids:
            if keys.ID_BOX + id not in after.couplings:
                unit.names.add(self._identities.name_for(id))
        # Lost names are noted, or they would keep coupling many units: every run that opens with a cached
        # call looks like the others until its next call comes.
        for name in before.couplings - after.couplings if before else ():
            unit.names.add(lost(name))
            if name.startswith(keys.ID_BOX) and (id := name.removeprefix(keys.ID_BOX)) in after.trace.ids:
                unit.names.add(self._identities.name_for(id))

    def _drafts(self, traces: list[Identified], change: Change, sign: int) -> Iterator[tuple[int, bytes]]:
        for row in count(traces, self._budget):
            version, draft = encoded(row)
            self._budget.spend(len(draft) // 64)
            for item in row.items:
                change.price_names.add(item.price_name)
            for _, mark in zip(row.grades, row.marks, strict=False):
                if (finding := mark.finding).score not in (None, 0, 1) and not finding.fault:
                    change.scores[finding.evaluation, finding.source, finding.by_checker] += sign
            if row.kind == "skipped":
                change.skipped += sign
            yield version, draft


def _note_places(unit: Opened, before: Places, after: Places) -> None:
    """Files a unit anew at a place where it has lost an instrumentation, so that its list falls behind."""
    for place, who in after.items():
        if (known := before.get(place)) is not None and known <= who:
            who -= known
        else:
            unit.names.add(place)
        for its in who:
            unit.names.add(f"{place} {its}")


def encoded(row: Row) -> tuple[int, bytes]:
    """Returns a row's version and its draft. The version is a hash, so a cancellation gets the same one."""
    draft = _encode(row)
    return xxh3_64_intdigest(draft), draft


def signed(sign: int, version: int, draft: bytes) -> bytes:
    return b"[%d,%d,%b" % (sign, version, draft[1:])


def filed_under(filings: Iterable[Filing]) -> set[int]:
    return {name for filing in filings for name in (filing.unit, *filing.names)}
