"""One round's changes. They gather in a scratch table, which a commit adds to the settled rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from hashlib import blake2b
from itertools import islice
from typing import Any

import orjson

from truecount_queries.clickhouse.engine import Engine, Parameters
from truecount_queries.settling.seen import Seen
from truecount_queries.templates import render

KEYS_PER_QUERY = 3000  # a server takes a parameter of 128 KiB at most
ROWS_PER_INSERT = 50_000

Row = tuple[str, str, str, Any]  # a kind, a key, a name that is unique under them for its owner, a body
_Bodies = dict[str, str]  # by `sub`; an empty one is gone


class Lane:
    """What a round may read. This one may read anything."""

    max_rows = 2**62  # under one key

    def enter(self, keys: Set[str]) -> None:
        """Is told of keys before they are read."""

    def admit(self, sizes: Mapping[str, int]) -> None:
        """Is told how much lies under some keys."""


class Work:
    """Working rows by kind and key, as they will be once this round commits."""

    def __init__(
        self, engine: Engine, settled: str, scratch: str, seen: Seen | None = None, lane: Lane | None = None
    ) -> None:
        self.lane = lane or Lane()
        self.scratch = scratch
        self._seen = seen
        self._engine = engine
        self._tables = {"settled": settled, "work": scratch}
        self.start_over()
        engine.run(f"TRUNCATE TABLE {scratch}", in_memory=True)
        self.insert([{"kind": "begun"}])

    def start_over(self) -> None:
        """Forgets all but the scratch table."""
        self._fetched: defaultdict[str, set[str]] = defaultdict(set)
        self._stored: defaultdict[str, defaultdict[str, _Bodies]] = defaultdict(lambda: defaultdict(dict))
        self._changes: defaultdict[str, defaultdict[str, _Bodies]] = defaultdict(lambda: defaultdict(dict))
        self._manifests: dict[str, dict[str, dict[str, str]]] = {}
        self.longest_trace = 0  # of those that were read, in records

    def run(self, stage: str, parameters: Parameters | None = None, **tables: str) -> None:
        sql = render(f"settling/sql/{stage}.sql", None, **self._tables, **tables)
        self._engine.run(sql, parameters, in_memory=stage != "commit")

    def select(self, query: str, parameters: Parameters | None = None) -> Iterator[tuple[Any, ...]]:
        sql = render(f"settling/sql/{query}.sql", **self._tables)
        return zip(*self._engine.columns(sql, parameters), strict=True)

    def select_by_key(
        self, query: str, keys: Iterable[str], **parameters: object
    ) -> Iterator[tuple[Any, ...]]:
        # Sorted, so that no two queries read the same stretch of the table.
        ordered = sorted(keys)
        for start in range(0, len(ordered), KEYS_PER_QUERY):
            yield from self.select(
                query, parameters | {"keys": " ".join(ordered[start : start + KEYS_PER_QUERY])}
            )

    def maybe_stored(self, keys: Collection[str]) -> Collection[str]:
        return self._seen.among(keys, self._tables["settled"]) if self._seen else keys

    def fetch(self, kinds: Sequence[str], keys: Iterable[str]) -> None:
        """Reads, all at once, what `get` and `subs` are about to be asked."""
        wanted = set(keys)
        missing = {kind: keys for kind in kinds if (keys := wanted - self._fetched[kind])}
        self.lane.enter(wanted)
        sought = self.maybe_stored(set().union(*missing.values()))
        for kind, key, sub, body in self.select_by_key(
            "fetch", sought, kinds=list(missing), limit=self.lane.max_rows + 1
        ):
            self._stored[kind][key][sub] = body
        for kind in missing:
            self._fetched[kind] |= wanted
            stored = self._stored[kind]
            self.lane.admit({key: len(stored[key]) for key in sought if key in stored})

    def records(self, traces: Set[str], limit: int) -> Iterator[tuple[str, str, str]]:
        """Each one's trace, name and body."""
        stored = self.maybe_stored(traces)
        yield from self.select_by_key("records", stored, limit=limit)
        yield from self.select_by_key("new_records", traces - set(stored), limit=limit)

    def get(self, kind: str, key: str) -> dict[str, Any]:
        bodies = self._bodies(kind, key)
        return {sub: orjson.loads(body) for sub, body in bodies.items() if body} if bodies else {}

    def subs(self, kind: str, key: str) -> list[str]:
        return [sub for sub, body in self._bodies(kind, key).items() if body]

    def changes(self, kind: str) -> Mapping[str, _Bodies]:
        return self._changes[kind]

    def put(self, kind: str, key: str, sub: str, content: object) -> None:
        """No content removes the row."""
        self._changes[kind][key][sub] = "" if content is None else to_json(content)

    def replace(self, owner: str, group: str, rows: Iterable[Row]) -> set[str]:
        """Makes these the owner's rows of this group, and returns the keys under which any changed.

        The owner's manifest lists what it wrote before, wherever that went, so all can be taken back.
        """
        if owner not in self._manifests:
            self._manifests[owner] = self.get("manifest", owner).get("", {})
        manifest = self._manifests[owner]
        before, after, changed = manifest.pop(group, {}), {}, set()
        for kind, key, name, content in rows:
            body, entry = _dumps(content), f"{kind} {key} {name}"
            after[entry] = digest = blake2b(body, digest_size=8).hexdigest()
            if digest != before.get(entry):
                self._changes[kind][key][f"{name}@{owner}"] = body.decode()
                changed.add(key)
        for entry in before.keys() - after.keys():
            kind, key, name = entry.split(" ")
            self.put(kind, key, f"{name}@{owner}", None)
            changed.add(key)
        if after:
            manifest[group] = after
        if changed:
            self.put("manifest", owner, "", manifest or None)
        return changed

    def written_by(self, owner: str, kind: str) -> set[str]:
        """The keys under which an owner has rows of a kind."""
        groups = self.get("manifest", owner).get("", {}).values()
        return {entry.split(" ")[1] for group in groups for entry in group if entry.startswith(f"{kind} ")}

    def changed_keys(self) -> set[str]:
        return {key for changes in self._changes.values() for key, bodies in changes.items() if bodies}

    def leading_to(self, keys: Set[str]) -> set[str]:
        """What may have brought this round to some keys: who changed rows there, and what lists them."""
        found: set[str] = set()
        for rows in (*self._stored.values(), *self._changes.values()):
            found.update(key for key, subs in rows.items() if not keys.isdisjoint(map(_named_by, subs)))
        for changes in self._changes.values():
            found.update(_named_by(sub) for key in keys & changes.keys() for sub in changes[key])
        for owner, manifest in self._manifests.items():
            if any(entry.split(" ")[1] in keys for group in manifest.values() for entry in group):
                found.add(owner)
        return found - {""}

    def insert(self, rows: Iterable[Mapping[str, object]]) -> None:
        remaining = iter(rows)
        while some := list(islice(remaining, ROWS_PER_INSERT)):
            self._engine.insert(self.scratch, _dumps(some), in_memory=True)

    def insert_changes(self) -> None:
        remaining = (
            (kind, key, sub, body, int(not body))
            for kind, changes in self._changes.items()
            for key, bodies in changes.items()
            for sub, body in bodies.items()
        )
        while some := list(islice(remaining, ROWS_PER_INSERT)):
            columns = orjson.dumps(list(zip(*some, strict=True)))
            self._engine.insert_columns(self.scratch, ("kind", "key", "sub", "body", "gone"), columns)

    def _bodies(self, kind: str, key: str) -> _Bodies:
        if key not in self._fetched[kind]:
            raise KeyError(f"The {kind} rows of {key} were not fetched.")
        stored, changes = self._stored[kind].get(key), self._changes[kind].get(key)
        return stored | changes if stored and changes else stored or changes or {}


def to_json(content: object) -> str:
    return _dumps(content).decode()


def _dumps(content: object) -> bytes:
    """With sorted keys, so that a row is the same whichever round made it."""
    return orjson.dumps(content, default=_money, option=orjson.OPT_SORT_KEYS)


def _money(amount: Decimal) -> str:
    return f"{amount:f}"


def name_of(sub: str) -> str:
    return sub.partition("@")[0]


def owner_of(sub: str) -> str:
    return sub.partition("@")[2]


def _named_by(sub: str) -> str:
    """A row's owner, or the relative that a row with no owner is about."""
    return sub.rpartition("@")[2]
