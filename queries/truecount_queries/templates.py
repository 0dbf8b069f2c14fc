"""SQL files. Jinja only shares text between them: whatever a user wrote is bound or escaped by the driver."""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from clickhouse_connect.driver.binding import format_query_value
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from truecount.pricing.usage import PARTS
from truecount_queries.config import COST_KINDS
from truecount_queries.intake import raw
from truecount_queries.rules.decisions import meanings
from truecount_queries.rules.inputs import content, dialects
from truecount_queries.schema.dimensions import DIMENSIONS, REVISIONS
from truecount_queries.schema.sources import VERDICT_SOURCES

FOLDER = Path(__file__).parent
PLACEHOLDER = re.compile(r"\{([a-z_]+):([A-Z][^{}]*)\}")

_environment = Environment(
    loader=FileSystemLoader(FOLDER), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def _attribute_names(*fields: str) -> list[str]:
    return [name for field in fields for name in dialects.FIELDS[field] if isinstance(name, str)]


def _carriers(*fields: str) -> list[str]:
    """Returns every attribute that may carry these fields, including those of `Beside` and `Within`."""
    names = (name for field in fields for name in dialects.FIELDS[field])
    return [name if isinstance(name, str) else name.attribute for name in names]


_environment.globals.update(
    content=content,
    dialects=dialects,
    meanings=meanings,
    attribute_names=_attribute_names,
    carriers=_carriers,
    parts=PARTS,
    cost_kinds=COST_KINDS,
    dimensions=DIMENSIONS,
    revisions=list(REVISIONS),
    sources=VERDICT_SOURCES,
    signoz_tables=raw.SIGNOZ_TABLES,
)


def digest(path: str, **names: str) -> str:
    """Hashes a file's rendered SQL, so the hash changes with the macros and rules that it uses too."""
    return hashlib.sha256(_environment.get_template(path).render(names).encode()).hexdigest()[:8]


# The suffix of the tables that rows arrive by, so that a new release never replaces a running one's tables.
ARRIVALS = digest("schema/views/arrivals.sql", arrivals="")
_environment.globals.update(arrivals=ARRIVALS)


@lru_cache(maxsize=1024)
def render(path: str, used: frozenset[str] | None = None, **tables: str) -> str:
    """Renders an SQL file. `used` names the optional parts to keep, and the default keeps all."""

    def uses(*parts: str) -> bool:
        return used is None or not used.isdisjoint(parts)

    sql = _environment.get_template(path).render(tables, uses=uses, general=used is None)
    return re.sub(r"\n\s*\n", "\n", sql).strip()


def filled(sql: str, values: Mapping[str, object]) -> str:
    """Returns the SQL with each placeholder replaced by its escaped value."""

    def literal(placeholder: re.Match[str]) -> str:
        value = values[placeholder[1]]
        text = str(format_query_value(value))
        return f"CAST({text}, '{placeholder[2]}')" if value == [] else text

    return PLACEHOLDER.sub(literal, sql)


def statements(sql: str) -> list[str]:
    """Splits SQL into statements. It drops a lone comment, whose statement a template has left out."""
    texts = (text.strip() for text in re.split(r";\s*$", sql, flags=re.M))
    return [text for text in texts if any(line and not line.startswith("--") for line in text.splitlines())]
