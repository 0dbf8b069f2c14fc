"""Reads the config file's `[[grader]]` tables, and the SQL files that they name."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from truecount_api.server.config_sources import ConfigSources
from truecount_api.server.config_values import Mistake, known, source_of, tables_of, text_of
from truecount_ingest.files.text import decode
from truecount_queries import periods
from truecount_queries.config import SqlGrader

MAX_GRADERS = 100
_KEYS = {key: key for key in ("evaluation", "source", "sql", "every")}
_EXAMPLES = {"evaluation": "ticket.stayed_closed", "source": "reality", "sql": "graders/stayed_closed.sql"}


def read_graders(tables: object, folder: Path, files: ConfigSources) -> tuple[SqlGrader, ...]:
    graders: dict[str, SqlGrader] = {}
    for number, table in enumerate(tables_of("grader", tables), 1):
        where = f"[[grader]] number {number}"
        if number > MAX_GRADERS:
            raise Mistake(where, f"there may be at most {MAX_GRADERS} graders")
        grader = _grader(table, where, folder, files)
        if graders.setdefault(grader.name, grader) is not grader:
            raise Mistake(where, f"a grader is named after its file, and {grader.name!r} is taken; rename one")
    return tuple(graders[name] for name in sorted(graders))


def _grader(table: Mapping[str, Any], where: str, folder: Path, files: ConfigSources) -> SqlGrader:
    given = known(table, _KEYS, f"{where}, ")
    for key, example in _EXAMPLES.items():
        if key not in given:
            raise Mistake(where, f'it has no {key}; add a line such as {key} = "{example}"')
    name = text_of(f"{where}, sql", given["sql"])
    if "\n" in name or name.upper().startswith(("SELECT ", "WITH ")):
        raise Mistake(f"{where}, sql", "it must name a file; save the query in one")
    path = folder / name
    cure = f"correct sql in {where}, which is relative to the config file's folder"
    return SqlGrader(
        path.stem.strip(),
        text_of(f"{where}, evaluation", given["evaluation"]),
        source_of(f"{where}, source", given["source"]),
        decode(files.read(path, "the grader's file", cure), str(path)),
        _every(f"{where}, every", given.get("every", "5m")),
    )


def _every(where: str, value: object) -> timedelta:
    if isinstance(value, str) and (length := periods.length(value.replace(" ", "").lower())):
        return length
    raise Mistake(where, f'{value!r} is not a length of time; write one such as "30s", "5m", "1h" or "1d"')
