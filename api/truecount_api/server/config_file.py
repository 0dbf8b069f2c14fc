"""Read the TOML config file, and the files that it names."""

import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from truecount_api.server.config_graders import read_graders
from truecount_api.server.config_sources import ConfigSources
from truecount_api.server.config_values import Mistake, check_placement, known, source_of, tables_of, text_of
from truecount_ingest.files.price_file import PriceFile, read_prices
from truecount_ingest.files.text import choices, decode, fold, nearest
from truecount_ingest.files.times import Times
from truecount_queries.config import Config, Void
from truecount_queries.errors import Invalid

_KEYS = {
    key: key
    for key in ("prices", "sources", "thresholds", "labels", "keys", "attributes", "void", "redact", "grader")
}
_VOID_KEYS = {key: key for key in ("evaluation", "grader_revision", "from", "to", "note", "reason")} | {
    "revision": "grader_revision"
}
_TARGETS = {"type": "decision_type", "decisiontype": "decision_type", "case": "case", "key": "key"}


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
    except Mistake as mistake:
        raise Invalid(f"{path}, {mistake}.") from None


def price_file(path: Path) -> Path | None:
    """The file that the config file names now. None if it names none, or cannot be read."""
    try:
        document = tomllib.loads(decode(path.read_bytes(), str(path)))
        name = known(document, _KEYS, "").get("prices")
    except (OSError, Invalid, RecursionError, tomllib.TOMLDecodeError, Mistake):
        return None
    return path.parent / name.strip() if isinstance(name, str) else None


def _syntax_cure(error: str) -> str:
    if "overwrite" in error or "twice" in error:
        return 'give each key and table once, and quote a name that begins another ("route", "route.fastest")'
    if "Unescaped" in error or "hex" in error:
        return "write a path with / between its folders, and a pattern in single quotes"
    return 'write key = "text" or key = 0.5, with straight quotes around text and around a key with spaces'


def _config(document: Mapping[str, Any], path: Path, files: ConfigSources) -> Config:
    given = known(document, _KEYS, "")
    prices = None
    if "prices" in given:
        if not isinstance(given["prices"], str):
            raise Mistake("prices", 'it must name a CSV file; write prices = "prices.csv"')
        prices = path.parent / given["prices"].strip()
    cure = f"correct prices in {path}, which is relative to that file's folder"
    own = read_prices(files.read(prices, "the price file", cure), str(prices)) if prices else PriceFile()
    thresholds, ceilings = _limits(given)
    return Config(
        sources={key: source_of(f"[sources] {key}", value) for key, value in _entries(given, "sources")},
        thresholds=thresholds,
        ceilings=ceilings,
        labels=_labels(given),
        shared_keys=_shared_keys(given),
        attributes=_attributes(given),
        voids=_voids(given.get("void", [])),
        redactions={key: _pattern(key, value) for key, value in _entries(given, "redact")},
        graders=read_graders(given.get("grader", []), path.parent, files),
        prices=own.models,
        tool_prices=own.tools,
        discounts=own.discounts,
    )


def _entries(given: Mapping[str, Any], name: str) -> Iterator[tuple[str, Any]]:
    table = given.get(name, {})
    if not isinstance(table, dict):
        raise Mistake(name, f"it must be a table; write [{name}] on a line, and its entries below")
    seen = set()
    for key, value in _flattened(table):
        if isinstance(value, str) and "." in value:
            check_placement(f"[{name}] {key}", key)
        if key in seen:
            raise Mistake(f"[{name}] {key}", "it is given twice; keep one")
        seen.add(key)
        yield key, value


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Names have dots, and TOML makes nested tables of those unless they are quoted."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield (prefix + key).strip(), value


def _limits(given: Mapping[str, Any]) -> tuple[dict[str, float], dict[str, float]]:
    """The scores at or above which evaluations pass, and those at or below which others do."""
    limits: dict[str, dict[str, float]] = {"at_least": {}, "at_most": {}}
    for key, value in _entries(given, "thresholds"):
        name, _, last = key.rpartition(".")
        side = next((side for side in limits if name and fold(side) == fold(last)), None)
        # Else a misspelt side would be taken for the end of an evaluation's name, and do nothing.
        if name and not side and re.match(r"at[-_ ]", last, re.IGNORECASE) and nearest(last, limits):
            raise Mistake(f"[thresholds] {key}", f"{last!r} is no kind of limit; {choices(last, limits)}")
        name = name if side else key
        if any(name in its for its in limits.values()):
            raise Mistake(f"[thresholds] {name}", "it has two limits; keep one")
        limits[side or "at_least"][name] = _threshold(key, value)
    return limits["at_least"], limits["at_most"]


def _labels(given: Mapping[str, Any]) -> dict[str, bool]:
    found: dict[str, bool] = {}
    for outcome, words in _table(given, "labels", "correct", "incorrect").items():
        where = f"[labels] {outcome}"
        for word in words if isinstance(words, list) else [words]:
            if found.setdefault(text_of(where, word).lower(), outcome == "correct") != (outcome == "correct"):
                raise Mistake(where, f"{word!r} is listed as both correct and incorrect; keep one")
    return dict(sorted(found.items()))


def _shared_keys(given: Mapping[str, Any]) -> tuple[tuple[str, ...], ...]:
    where, stated = "[keys] shared", _table(given, "keys", "shared").get("shared", [])
    if isinstance(stated, list) and stated and all(isinstance(service, str) for service in stated):
        stated = [stated]
    if not isinstance(stated, list) or not all(isinstance(its, list) and len(its) > 1 for its in stated):
        raise Mistake(where, 'it must list groups of two or more services, like [["intake", "worker"]]')
    groups: list[set[str]] = []
    for services in stated:
        group = {text_of(where, service) for service in services}
        joined = group.union(*(other for other in groups if other & group))
        groups = [other for other in groups if not other & group] + [joined]
    return tuple(sorted(tuple(sorted(group)) for group in groups))


def _table(given: Mapping[str, Any], name: str, *keys: str) -> dict[str, Any]:
    return known(dict(_entries(given, name)), {key: key for key in keys}, f"[{name}] ")


def _threshold(key: str, value: object) -> float:
    # The comparison fails for NaN, the infinities and an integer too big for a float.
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max:
        return float(value)
    raise Mistake(f"[thresholds] {key}", f"it must be a number without quotes, like 0.8, not {value!r}")


def _pattern(key: str, value: object) -> str:
    where, text = f"[redact] {key}", text_of(f"[redact] {key}", value)
    try:
        matches_nothing = re.fullmatch(text, "")
    except re.error as error:
        raise Mistake(where, f"it is no regular expression ({error}); write one in single quotes") from None
    if matches_nothing:
        raise Mistake(where, "it matches empty text; write + in place of *")
    if not text.isprintable():
        raise Mistake(where, "TOML read its backslashes as escapes; write it in single quotes")
    return text


def _attributes(given: Mapping[str, Any]) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in _entries(given, "attributes"):
        where = f"[attributes] {key}"
        for item in value if isinstance(value, list) else [value]:
            text = text_of(where, item)
            attribute, target = (text, _target(key)) if _target(key) else (key, _target(text))
            if target is None:
                cure = choices(key, ("type", "case", "key", "label.NAME"))
                raise Mistake(where, f"an attribute cannot be read as that; {cure}")
            if found.setdefault(attribute, target) != target:
                raise Mistake(where, f"{attribute!r} is already read as {found[attribute]}; keep one use")
    return dict(sorted(found.items()))


def _target(text: str) -> str | None:
    head, _, name = text.partition(".")
    if name:
        return f"label.{name}" if fold(head) in ("label", "labels") else None
    return _TARGETS.get(fold(head))


def _voids(tables: object) -> tuple[Void, ...]:
    voids = {
        _void(table, f"[[void]] number {number}") for number, table in enumerate(tables_of("void", tables), 1)
    }
    return tuple(sorted(voids, key=repr))  # so that moving a void within the file recounts nothing


def _void(table: Mapping[str, Any], where: str) -> Void:
    given = known(table, _VOID_KEYS, f"{where}, ")
    texts = {
        key: text_of(f"{where}, {key}", given[key])
        for key in ("evaluation", "grader_revision")
        if key in given
    }
    times = {key: _time(f"{where}, {key}", given[key]) for key in ("from", "to") if key in given}
    if not texts and not times:
        raise Mistake(where, "it would void every grade; give an evaluation, grader_revision, from or to")
    if len(times) == 2 and times["from"] >= times["to"]:
        raise Mistake(where, "its period is empty; to is not included, so it must be later than from")
    return Void(texts.get("evaluation"), texts.get("grader_revision"), times.get("from"), times.get("to"))


def _time(where: str, value: object) -> datetime:
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        return Times().read(text)
    except ValueError as error:
        raise Mistake(where, f"{text!r} {error}") from None
