"""The versioned queries: one file each, named `NAME.vN.sql`, whose first line says what it answers."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from truecount_queries.errors import Invalid, NotFound
from truecount_queries.periods import STRETCHES
from truecount_queries.templates import FOLDER, render


@dataclass(frozen=True)
class Query:
    name: str
    version: int
    description: str
    sql: str
    sha256: str
    parameters: dict[str, str]  # each one's type

    def tailored(self, bound: Mapping[str, Any]) -> str:
        """The SQL without the parts that these parameters leave idle."""
        used = {name for name, value in bound.items() if value}
        used |= {f"by.{key.partition('.')[0]}" for key in bound.get("by", ())}
        used |= {f"{start}..{end}" for _, start, end in STRETCHES if bound.get(start) != bound.get(end)}
        return render(f"reports/sql/{self.name}.v{self.version}.sql", frozenset(used))


@cache
def catalogue() -> tuple[Query, ...]:
    queries = []
    for path in (FOLDER / "reports/sql").glob("*.sql"):
        name, version, _ = path.name.split(".")
        sql = render(f"reports/sql/{path.name}")
        description = sql.partition("\n")[0].removeprefix("-- ")
        parameters = dict(sorted(re.findall(r"\{(\w+):([^{}]+)\}", sql)))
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
