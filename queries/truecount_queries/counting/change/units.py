"""The units that one round has opened, each as it was before the round and as it is after."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from truecount_queries.counting.change.filing import Filed, Filing, decode, hashed, hashes
from truecount_queries.counting.change.workload import Workload
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import Forwarded, Record, SetAside, Witnesses
from truecount_queries.rules.traces.order import Unit
from truecount_queries.rules.traces.trace import IsMath, Trace

FEW_HOLDERS = 2


class Opened:
    __slots__ = (
        "_after",
        "_before",
        "_read",
        "added",
        "hash",
        "name",
        "names",
        "replaced",
        "stored",
        "unit",
    )

    def __init__(self, read: Callable[[Unit], Trace], unit: Unit, *, is_stored: bool) -> None:
        self.name, self.hash = unit.name, hashed(unit.name)
        self.stored, self.unit = unit if is_stored else None, unit
        self.added: list[Record] = []
        self.names: set[str] = set()  # the new names under which other units can find it
        self.replaced = False  # it has lost a record, so it is stored anew
        self._read = read
        self._before: Trace | None = None
        self._after: Trace | None = None

    @property
    def before(self) -> Trace | None:
        if self.stored and not self._before:
            self._before = self._read(self.stored)
        return self._before

    @property
    def after(self) -> Trace:
        if not self._after:
            self._after = (self.unit is self.stored and self.before) or self._read(self.unit)
        return self._after

    @property
    def ids(self) -> set[str]:
        return self.before.ids | self.after.ids if self.before else self.after.ids

    def add(self, records: list[Record]) -> bool:
        """Adds the records, and says whether any of them was new."""
        unit = self.unit.copy() if self.unit is self.stored else self.unit
        if added := unit.add(records):
            self.unit, self._after = unit, None
            self.added += added
            self.replaced = self.replaced or any(map(_takes_away, added))
        return bool(added)

    def keep_only_forwarded(self) -> None:
        self.unit, self._after, self.replaced = (
            Unit(self.name, forwarded=self.unit.forwarded.copy()),
            None,
            True,
        )

    def filing(self) -> Filing | None:
        if not (self.added or self.names or self.replaced):
            return None
        records = self.unit.records() if self.replaced else self.added
        return Filing.of(self.name, records, self.names, replaces=self.replaced)


class Units:
    def __init__(self, filed: Filed, workload: Workload, is_math: IsMath, budget: Budget) -> None:
        self.by_name: dict[str, Opened] = {}
        self.sought: set[int] = set()  # all the units and names that the round's result depends on
        self._filed = filed
        self._workload = workload
        self._read = partial(Trace, is_math=is_math, budget=budget)
        self._by_hash: defaultdict[int, list[Opened]] = defaultdict(list)
        self._loaded: set[int] = set()

    def open(self, names: Collection[str]) -> list[Opened]:
        """Opens the units, and creates those of which nothing is stored."""
        self._load(hashes(names))
        return [self.by_name.get(name) or self.create(name) for name in names]

    def create(self, name: str) -> Opened:
        """Opens a new unit. The caller must know that nothing of it is stored."""
        return self._keep(Unit(name), is_stored=False)

    def existing(self, names: Collection[str]) -> set[str]:
        by_hash = self._seek(names)
        stored = self._filed.weights(list(by_hash)) if names else ()
        return {by_hash[unit] for unit in stored} | (self.by_name.keys() & names)

    def holders(self, names: Collection[str]) -> dict[str, list[int]]:
        """Returns the units filed under each name.

        Those that have lost it are left out only of long lists.
        """
        found = self.listed(names)
        crowded = {lost(name): name for name, units in found.items() if len(units) > FEW_HOLDERS}
        for name, units in self.listed(crowded).items():
            found[crowded[name]] = list(Counter(found[crowded[name]]) - Counter(units))
        return found

    def join(self, origin: Opened, others: list[int]) -> None:
        """Says that one unit's records lead the round to these others."""
        self._workload.join(origin.hash, others)

    def reach(self, wanted: Mapping[str, tuple[Opened, list[int]]]) -> dict[str, list[Opened]]:
        """Opens some units for each name, on behalf of the unit that leads to them."""
        for origin, others in wanted.values():
            self.join(origin, others)
        self._workload.check()
        self._load(other for _, others in wanted.values() for other in others)
        return {
            name: [unit for other in set(others) for unit in self._by_hash.get(other, ())]
            for name, (_, others) in wanted.items()
        }

    def consult(self, lists: Iterable[list[int]]) -> set[Opened]:
        """Opens units that join no group, and so count only towards the round's limit in all."""
        if units := {unit for its in lists for unit in its}:
            self._load(units)
        return {opened for unit in units for opened in self._by_hash.get(unit, ())}

    def listed(self, names: Collection[str]) -> dict[str, list[int]]:
        """Returns the units filed under each name, repeated for each time that they were filed under it."""
        by_hash = self._seek(names)
        stored = self._filed.holders(list(by_hash)) if names else {}
        return {by_hash[name]: units for name, units in stored.items()}

    def _seek(self, names: Collection[str]) -> dict[int, str]:
        by_hash = dict(zip(hashes(names), names, strict=True))
        self.sought.update(by_hash)
        return by_hash

    def _load(self, units: Iterable[int]) -> None:
        new = set(units) - self._loaded
        self._loaded |= new
        self.sought |= new
        weights = self._filed.weights(new) if new else {}
        self._workload.add(weights)
        self._workload.check()
        for body in self._filed.bodies(weights) if weights else ():
            if body:
                name, records = decode(body)
                (self.by_name.get(name) or self._keep(Unit(name), is_stored=True)).unit.add(records)

    def _keep(self, unit: Unit, *, is_stored: bool) -> Opened:
        self.by_name[unit.name] = opened = Opened(self._read, unit, is_stored=is_stored)
        self._by_hash[opened.hash].append(opened)
        return opened


def lost(name: str) -> str:
    """Returns the name under which a unit is filed each time that it loses `name`."""
    return f"lost:{name}"


def _takes_away(record: Record) -> bool:
    kind = type(record)
    return kind is Witnesses or kind is SetAside or (type(record) is Forwarded and not record.pointer)
