"""Read the TOML config file, and the price file that it names."""

import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from truecount_api.server.config_sources import ConfigSources
from truecount_ingest.files.price_file import PriceFile, read_prices
from truecount_ingest.files.text import choices, decode, fold, nearest
from truecount_ingest.files.times import Times
from truecount_queries.config import SOURCES, Config, Void
from truecount_queries.errors import Invalid

_KEYS = {
    key: key for key in ("prices", "sources", "thresholds", "labels", "keys", "attributes", "void", "redact")
}
_VOID_KEYS = {key: key for key in ("evaluation", "grader_revision", "from", "to", "note", "reason")} | {
    "revision": "grader_revision"
}
_TARGETS = {"type": "decision_type", "decisiontype": "decision_type", "case": "case", "key": "key"}


class _Mistake(Exception):
    """What is wrong with a key, and the cure. `load` adds the file's name."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")


def load(path: Path, files: ConfigSources | None = None) -> Config:
    """The configuration at `path`. Raises `Invalid` with one sentence. Every file is read through `files`."""
    files = files or ConfigSources()
    text = decode(files.read(path, "the config file", "correct --config or TRUECOUNT_CONFIG"), str(path))
    try:
        return _config(tomllib.loads(text), path, files)
    except RecursionError:
        raise Invalid(f"{path} nests its tables or lists too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"{path} is not valid TOML: {error}; {_syntax_cure(str(error))}.") from None
    except _Mistake as mistake:
        raise Invalid(f"{path}, {mistake}.") from None


def price_file(path: Path) -> Path | None:
    """The file that the config file names now. None if it names none, or cannot be read."""
    try:
        document = tomllib.loads(decode(path.read_bytes(), str(path)))
        name = _known(document, _KEYS, "").get("prices")
    except (OSError, Invalid, RecursionError, tomllib.TOMLDecodeError, _Mistake):
        return None
    return path.parent / name.strip() if isinstance(name, str) else None


def _syntax_cure(error: str) -> str:
    if "overwrite" in error or "twice" in error:
        return 'give each key and table once, and quote a name that begins another ("route", "route.fastest")'
    if "Unescaped" in error or "hex" in error:
        return "write a path with / between its folders, and a pattern in single quotes"
    return 'write key = "text" or key = 0.5, with straight quotes around text and around a key with spaces'


def _config(document: Mapping[str, Any], path: Path, files: ConfigSources) -> Config:
    given = _known(document, _KEYS, "")
    prices = None
    if "prices" in given:
        if not isinstance(given["prices"], str):
            raise _Mistake("prices", 'it must name a CSV file; write prices = "prices.csv"')
        prices = path.parent / given["prices"].strip()
    cure = f"correct prices in {path}, which is relative to that file's folder"
    own = read_prices(files.read(prices, "the price file", cure), str(prices)) if prices else PriceFile()
    thresholds, ceilings = _limits(given)
    return Config(
        sources={key: _source(key, value) for key, value in _entries(given, "sources")},
        thresholds=thresholds,
        ceilings=ceilings,
        labels=_labels(given),
        shared_keys=_shared_keys(given),
        attributes=_attributes(given),
        voids=_voids(given.get("void", [])),
        redactions={key: _pattern(key, value) for key, value in _entries(given, "redact")},
        prices=own.models,
        tool_prices=own.tools,
        discounts=own.discounts,
    )


def _known(table: Mapping[str, Any], keys: Mapping[str, str], where: str) -> dict[str, Any]:
    """The table under our names for its keys, whatever their letter case."""
    by_fold = {fold(spelling): name for spelling, name in keys.items()}
    found = {}
    for key, value in table.items():
        name = by_fold.get(fold(key))
        if name is None:
            _check_placement(where + key, key)
            raise _Mistake(where + key, f"there is no such key; {choices(key, keys)}")
        if name in found:
            raise _Mistake(where + key, f"{name} is given twice; keep one")
        found[name] = value
    return found


def _check_placement(where: str, key: str) -> None:
    if key == "prices":
        raise _Mistake(where, "TOML reads it as part of the table above; move it to the top of the file")


def _entries(given: Mapping[str, Any], name: str) -> Iterator[tuple[str, Any]]:
    table = given.get(name, {})
    if not isinstance(table, dict):
        raise _Mistake(name, f"it must be a table; write [{name}] on a line, and its entries below")
    seen = set()
    for key, value in _flattened(table):
        if isinstance(value, str) and "." in value:
            _check_placement(f"[{name}] {key}", key)
        if key in seen:
            raise _Mistake(f"[{name}] {key}", "it is given twice; keep one")
        seen.add(key)
        yield key, value


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Names have dots, and TOML makes nested tables of those unless they are quoted."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield (prefix + key).strip(), value


def _source(key: str, value: object) -> str:
    for source in SOURCES:
        if isinstance(value, str) and fold(value) == fold(source):
            return source
    raise _Mistake(f"[sources] {key}", f"{value!r} is not a source; use one of {', '.join(SOURCES)}")


def _limits(given: Mapping[str, Any]) -> tuple[dict[str, float], dict[str, float]]:
    """The scores at or above which evaluations pass, and those at or below which others do."""
    limits: dict[str, dict[str, float]] = {"at_least": {}, "at_most": {}}
    for key, value in _entries(given, "thresholds"):
        name, _, last = key.rpartition(".")
        side = next((side for side in limits if name and fold(side) == fold(last)), None)
        # Else a misspelt side would be taken for the end of an evaluation's name, and do nothing.
        if name and not side and re.match(r"at[-_ ]", last, re.IGNORECASE) and nearest(last, limits):
            raise _Mistake(f"[thresholds] {key}", f"{last!r} is no kind of limit; {choices(last, limits)}")
        name = name if side else key
        if any(name in its for its in limits.values()):
            raise _Mistake(f"[thresholds] {name}", "it has two limits; keep one")
        limits[side or "at_least"][name] = _threshold(key, value)
    return limits["at_least"], limits["at_most"]


def _labels(given: Mapping[str, Any]) -> dict[str, bool]:
    found: dict[str, bool] = {}
    for outcome, words in _table(given, "labels", "correct", "incorrect").items():
        where = f"[labels] {outcome}"
        for word in words if isinstance(words, list) else [words]:
            if found.setdefault(_text(where, word).lower(), outcome == "correct") != (outcome == "correct"):
                raise _Mistake(where, f"{word!r} is listed as both correct and incorrect; keep one")
    return dict(sorted(found.items()))


def _shared_keys(given: Mapping[str, Any]) -> tuple[tuple[str, ...], ...]:
    where, stated = "[keys] shared", _table(given, "keys", "shared").get("shared", [])
    if isinstance(stated, list) and stated and all(isinstance(service, str) for service in stated):
        stated = [stated]
    if not isinstance(stated, list) or not all(isinstance(its, list) and len(its) > 1 for its in stated):
        raise _Mistake(where, 'it must list groups of two or more services, like [["intake", "worker"]]')
    groups: list[set[str]] = []
    for services in stated:
        group = {_text(where, service) for service in services}
        joined = group.union(*(other for other in groups if other & group))
        groups = [other for other in groups if not other & group] + [joined]
    return tuple(sorted(tuple(sorted(group)) for group in groups))


def _table(given: Mapping[str, Any], name: str, *keys: str) -> dict[str, Any]:
    return _known(dict(_entries(given, name)), {key: key for key in keys}, f"[{name}] ")


def _threshold(key: str, value: object) -> float:
    # The comparison fails for NaN, the infinities and an integer too big for a float.
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max:
        return float(value)
    raise _Mistake(f"[thresholds] {key}", f"it must be a number without quotes, like 0.8, not {value!r}")


def _pattern(key: str, value: object) -> str:
    where, text = f"[redact] {key}", _text(f"[redact] {key}", value)
    try:
        matches_nothing = re.fullmatch(text, "")
    except re.error as error:
        raise _Mistake(where, f"it is no regular expression ({error}); write one in single quotes") from None
    if matches_nothing:
        raise _Mistake(where, "it matches empty text; write + in place of *")
    if not text.isprintable():
        raise _Mistake(where, "TOML read its backslashes as escapes; write it in single quotes")
    return text


def _attributes(given: Mapping[str, Any]) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in _entries(given, "attributes"):
        where = f"[attributes] {key}"
        for item in value if isinstance(value, list) else [value]:
            text = _text(where, item)
            attribute, target = (text, _target(key)) if _target(key) else (key, _target(text))
            if target is None:
                cure = choices(key, ("type", "case", "key", "label.NAME"))
                raise _Mistake(where, f"an attribute cannot be read as that; {cure}")
            if found.setdefault(attribute, target) != target:
                raise _Mistake(where, f"{attribute!r} is already read as {found[attribute]}; keep one use")
    return dict(sorted(found.items()))


def _target(text: str) -> str | None:
    head, _, name = text.partition(".")
    if name:
        return f"label.{name}" if fold(head) in ("label", "labels") else None
    return _TARGETS.get(fold(head))


def _voids(tables: object) -> tuple[Void, ...]:
    tables = [tables] if isinstance(tables, dict) else tables
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise _Mistake("void", "it must be a table; write [[void]] on a line, and its keys below")
    voids = {_void(table, f"[[void]] number {number}") for number, table in enumerate(tables, 1)}
    return tuple(sorted(voids, key=repr))  # so that moving a void within the file recounts nothing


def _void(table: Mapping[str, Any], where: str) -> Void:
    given = _known(table, _VOID_KEYS, f"{where}, ")
    texts = {
        key: _text(f"{where}, {key}", given[key]) for key in ("evaluation", "grader_revision") if key in given
    }
    times = {key: _time(f"{where}, {key}", given[key]) for key in ("from", "to") if key in given}
    if not texts and not times:
        raise _Mistake(where, "it would void every grade; give an evaluation, grader_revision, from or to")
    if len(times) == 2 and times["from"] >= times["to"]:
        raise _Mistake(where, "its period is empty; to is not included, so it must be later than from")
    return Void(texts.get("evaluation"), texts.get("grader_revision"), times.get("from"), times.get("to"))


def _text(where: str, value: object) -> str:
    if isinstance(value, str) and value.strip():
        return value.strip()
    raise _Mistake(where, f"{value!r} is not a name; write one, in quotes")


def _time(where: str, value: object) -> datetime:
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        return Times().read(text)
    except ValueError as error:
        raise _Mistake(where, f"{text!r} {error}") from None
