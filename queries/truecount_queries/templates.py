"""SQL files. Jinja only shares text between them: whatever a user wrote is bound by the engine."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from truecount_queries import dialects

FOLDER = Path(__file__).parent

_environment = Environment(
    loader=FileSystemLoader(FOLDER), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_environment.globals["dialects"] = dialects


@cache
def render(path: str, **tables: str) -> str:
    return _environment.get_template(path).render(tables).strip()


def statements(sql: str) -> list[str]:
    return [statement.strip() for statement in re.split(r";\s*$", sql, flags=re.M) if statement.strip()]
