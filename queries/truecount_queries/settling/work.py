"""One round's changes. They gather in a scratch table, which a commit adds to the settled rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from hashlib import blake2b
from itertools import count
from typing import Any

import orjson

from truecount_queries.engine import Engine, Parameters
from truecount_queries.templates import render

Row = tuple[str, str, str, Any]  # a kind, a key, a name that is unique under them for its owner, a body


class Work:
    """Working rows by kind and key, as they will be once this round commits."""

    def __init__(self, engine: Engine, settled: str, scratch: str) -> None:
        self._engine = engine
        self._tables = {"settled": settled, "work": scratch}
        self._tickets = count()
        self._fetched: defaultdict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        self._changes: defaultdict[str, dict[str, dict[str, bytes]]] = defaultdict(dict)
        self._flushed: set[str] = set()
        self._manifests: dict[str, dict[str, dict[str, str]]] = {}
        engine.run(f"TRUNCATE TABLE {scratch}")

    def run(self, stage: str, parameters: Parameters | None = None, **tables: str) -> None:
        self._engine.run(render(f"settling/sql/{stage}.sql", **self._tables, **tables), parameters)

    def column(self, query: str) -> list[Any]:
        columns = self._engine.columns(render(f"settling/sql/{query}.sql", **self._tables))
        return list(columns[0]) if columns else []

    def fetch(self, kinds: tuple[str, ...], keys: Iterable[str]) -> None:
        """Reads, in one query, what `get` is about to be asked."""
        missing = {key for key in keys if any(key not in self._fetched[kind] for kind in kinds)}
        if not missing:
            return
        ticket = str(next(self._tickets))
        self._insert({"kind": "wanted", "key": key, "sub": ticket} for key in missing)
        for kind in kinds:
            self._fetched[kind].update((key, {}) for key in missing)
        sql = render("settling/sql/fetch.sql", **self._tables)
        found = self._engine.columns(sql, {"kinds": list(kinds), "ticket": ticket})
        for kind, key, sub, body in zip(*found, strict=True):
            self._fetched[kind][key][sub] = body

    def get(self, kind: str, key: str) -> dict[str, Any]:
        rows = self._fetched[kind][key] | self._changes[kind].get(key, {})
        return {sub: orjson.loads(body) for sub, body in rows.items() if body}

    def subs(self, kind: str, key: str) -> list[str]:
        rows = self._fetched[kind][key] | self._changes[kind].get(key, {})
        return [sub for sub, body in rows.items() if body]

    def changed(self, kind: str) -> set[str]:
        return set(self._changes[kind])

    def put(self, kind: str, key: str, sub: str, body: bytes) -> None:
        """An empty body removes the row."""
        self._changes[kind].setdefault(key, {})[sub] = body

    def replace(self, owner: str, group: str, rows: Iterable[Row]) -> set[str]:
        """Makes these the owner's rows of this group, and returns the keys under which any changed.

        The owner's manifest lists what it wrote before, wherever that went, so all can be taken back.
        """
        if owner not in self._manifests:
            self._manifests[owner] = self.get("manifest", owner).get("", {})
        manifest = self._manifests[owner]
        before, after, changed = manifest.pop(group, {}), {}, set()
        for kind, key, name, content in rows:
            body = orjson.dumps(content, default=_money)
            entry = f"{kind} {key} {name}"
            after[entry] = blake2b(body, digest_size=8).hexdigest()
            if after[entry] != before.get(entry):
                self.put(kind, key, f"{name}@{owner}", body)
                changed.add(key)
        for entry in before.keys() - after.keys():
            kind, key, name = entry.split(" ")
            self.put(kind, key, f"{name}@{owner}", b"")
            changed.add(key)
        if after:
            manifest[group] = after
        if changed:
            self.put("manifest", owner, "", orjson.dumps(manifest) if manifest else b"")
        return changed

    def flush(self, *kinds: str) -> None:
        """Hands the changes of these kinds, or of all that remain, to the SQL stages. Each kind goes once."""
        pending = set(kinds or self._changes) - self._flushed
        self._flushed |= pending
        self._insert(row for kind in pending for row in _lines(kind, self._changes[kind]))

    def _insert(self, rows: Iterable[Mapping[str, Any]]) -> None:
        if lines := b"\n".join(map(orjson.dumps, rows)):
            self._engine.insert(self._tables["work"], lines)


def _lines(kind: str, changes: Mapping[str, Mapping[str, bytes]]) -> Iterator[dict[str, Any]]:
    for key, rows in changes.items():
        for sub, body in rows.items():
            yield {"kind": kind, "key": key, "sub": sub, "body": body.decode(), "gone": int(not body)}


def _money(amount: Decimal) -> str:
    return f"{amount:f}"


def name_of(sub: str) -> str:
    return sub.partition("@")[0]


def owner_of(sub: str) -> str:
    return sub.partition("@")[2]
