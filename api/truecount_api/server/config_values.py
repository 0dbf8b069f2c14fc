"""Reads the values that several parts of the config file have, and says what is wrong with one."""

from collections.abc import Mapping
from typing import Any

from truecount_ingest.files.text import choices, fold
from truecount_queries.config import SOURCES


class Mistake(Exception):
    """What is wrong with a key, and the cure. `load` adds the file's name."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")


def known(table: Mapping[str, Any], keys: Mapping[str, str], where: str) -> dict[str, Any]:
    """The table under our names for its keys, whatever their letter case."""
    by_fold = {fold(spelling): name for spelling, name in keys.items()}
    found = {}
    for key, value in table.items():
        name = by_fold.get(fold(key))
        if name is None:
            check_placement(where + key, key)
            raise Mistake(where + key, f"there is no such key; {choices(key, keys)}")
        if name in found:
            raise Mistake(where + key, f"{name} is given twice; keep one")
        found[name] = value
    return found


def check_placement(where: str, key: str) -> None:
    if key == "prices":
        raise Mistake(where, "TOML reads it as part of the table above; move it to the top of the file")


def text_of(where: str, value: object) -> str:
    if isinstance(value, str) and value.strip():
        return value.strip()
    raise Mistake(where, f"{value!r} is not a name; write one, in quotes")


def source_of(where: str, value: object) -> str:
    for source in SOURCES:
        if isinstance(value, str) and fold(value) == fold(source):
            return source
    raise Mistake(where, f"{value!r} is not a source; use one of {', '.join(SOURCES)}")


def tables_of(name: str, value: object) -> list[dict[str, Any]]:
    tables = [value] if isinstance(value, dict) else value
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise Mistake(name, f"it must be a table; write [[{name}]] on a line, and its keys below")
    return tables
