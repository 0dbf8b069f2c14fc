"""The versioned queries: one file each, named `NAME.vN.sql`, whose first line says what it answers."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from truecount_queries.errors import Invalid, NotFound
from truecount_queries.periods import END_OF_TIME, rfc3339
from truecount_queries.templates import FOLDER, PLACEHOLDER, filled, render

_ALL_TIME = {"from": rfc3339(0), "to": rfc3339(END_OF_TIME)}


@dataclass(frozen=True)
class Query:
    name: str
    version: int
    description: str
    sql: str  # the general form, which takes every parameter
    sha256: str
    parameters: dict[str, str]  # each one's type

    def tailored(self, bound: Mapping[str, Any]) -> str:
        return tailored(f"reports/sql/{self.name}.v{self.version}.sql", bound)

    def taken_from(self, bound: Mapping[str, Any]) -> dict[str, Any]:
        """The values that a receipt shows."""
        return {name: value for name, value in bound.items() if name in self.parameters or name == "tz"}


def tailored(path: str, bound: Mapping[str, Any], **tables: str) -> str:
    """A file's SQL as it runs: with these values in it, and without the parts that they leave idle."""
    used = {name for name, value in bound.items() if value and value != _ALL_TIME.get(name)}
    used |= {f"by.{key.partition('.')[0]}" for key in bound.get("by", ())}
    used.add(f"side.{bound.get('side_key', '').partition('.')[0]}")
    if all(bound.get(end, "").endswith("-01T00:00:00Z") for end in _ALL_TIME):
        used.add("whole_months")
    if bound.get("tz") == "UTC":
        used.add("utc")
    if bound.get("level") == "step":
        used.add("steps")
    if bound.get("order") == "latest":
        used.add("latest")
    sizes = {"label_count": str(len(bound.get("label_keys", ()))), "key_count": str(len(bound.get("by", ())))}
    return filled(render(path, frozenset(used), **sizes, **tables), bound)


@cache
def catalogue() -> tuple[Query, ...]:
    queries = []
    for path in (FOLDER / "reports/sql").glob("*.sql"):
        name, version, _ = path.name.split(".")
        sql = render(f"reports/sql/{path.name}")
        description = sql.partition("\n")[0].removeprefix("-- ")
        parameters = dict(sorted(PLACEHOLDER.findall(sql)))
        queries.append(
            Query(
                name, int(version[1:]), description, sql, hashlib.sha256(sql.encode()).hexdigest(), parameters
            )
        )
    return tuple(sorted(queries, key=lambda query: (query.name, query.version)))


def find(name: str, version: int = 1) -> Query:
    """The default stays at 1 for good, so that a program's answers never change their meaning."""
    versions = {query.version: query for query in catalogue() if query.name == name}
    if not versions:
        known = ", ".join(sorted({query.name for query in catalogue()}))
        raise NotFound(f"There is no query {name!r}. There are: {known}.")
    if version not in versions:
        raise Invalid(
            f"The query {name} has no version {version}, only {sorted(versions)}.", code="unknown_version"
        )
    return versions[version]
