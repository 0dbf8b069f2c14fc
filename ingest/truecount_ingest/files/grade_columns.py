"""Finds the columns of an export that nobody named, by what they hold. Where two fit, it refuses."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Protocol

from truecount_ingest.files.grade_fields import NAMING, SCOPES, hex_id, plain_id
from truecount_ingest.files.table import Table
from truecount_ingest.files.text import as_word, fold
from truecount_ingest.files.workbook import UNCALCULATED
from truecount_queries.config import SOURCES
from truecount_queries.errors import Invalid

_CONVERSATION_HEADERS = ("conversationid", "sessionid")
_FEW_WORDS = 12
_MAX_SHOWN = 8
_LIKELIEST = 3
_OUTCOME_HEADER = re.compile("status|state|outcome|result|resol|solved|reopened|rating|satisfaction|verdict")
# A column of parent tickets matches a few keys too. It is no rival to one that matches many times more.
_FAR_MORE = 10


class Known(Protocol):
    """What the store knows."""

    def names(self, field: str, texts: Collection[str]) -> Collection[str]:
        """Returns those of the texts that are a `key` or conversation, a `response_id` or a `trace_id`."""
        ...

    def services(self) -> Collection[str]: ...


def find_columns(
    table: Table,
    settled: Collection[str],
    defaults: Collection[str],
    stated_words: Collection[str],
    configured_words: Collection[str],
    known: Known | None,
) -> dict[str, str]:
    """Returns a column for each field that the evidence gives one, or '' where it disproves a header.

    `settled` are the fields whose columns the user chose, and `defaults` those that have a default.
    """
    found = {}
    for name, values in (("source", SOURCES), ("scope", SCOPES)):
        # A CRM's Source is a channel such as Email.
        said = {fold(text) for text in set(table.texts(name))}
        if name in defaults and name not in settled and said and said.isdisjoint(map(fold, values)):
            found[name] = ""
    if "label" not in settled and (label := _label(table, defaults, stated_words, configured_words)):
        found["label"] = label
        if "value" in table.columns and "value" not in settled:
            found["value"] = ""  # such as a deal's
    spare = {column: texts for column, texts in table.others.items() if column != found.get("label")}
    found |= _naming(table, spare, settled, defaults, known)
    if known and "key_service" not in (*settled, *table.columns):
        for column in spare:
            # A CRM's Service is a product or a department.
            if fold(column) in ("service", "servicename") and spare[column].keys() & set(known.services()):
                found["key_service"] = column
    return found


def _label(
    table: Table, defaults: Collection[str], stated: Collection[str], configured: Collection[str]
) -> str | None:
    has_label = "label" in table.columns or "label" in defaults
    if stated and any(as_word(text) in stated for text in table.texts("label")):
        return None
    if not stated and (has_label or "value" in table.columns or "value" in defaults):
        return None
    words = stated or configured
    fitting = [
        column for column, texts in table.others.items() if any(as_word(its) in words for its in texts)
    ]
    if len(fitting) > 1:
        raise Invalid(
            f"{table.name} has the outcomes' words in several columns: {_with_words(table, fitting)}."
            " Choose one with --column label=NAME."
        )
    if fitting or has_label:
        return next(iter(fitting), None)
    if not table.rows:
        raise Invalid(f"{table.name} has no rows below its header.")
    likely = [column for column, texts in table.others.items() if len(texts) <= _FEW_WORDS]
    likely.sort(key=lambda column: _unlikeness(column, table.others[column]))
    cure = "say what its words mean with --correct WORD and --incorrect WORD, or use --column label=NAME"
    if stated:
        cure = (
            f"no column holds {' or '.join(map(repr, stated))}, so correct that, or use --column label=NAME"
        )
    if any(UNCALCULATED in texts for texts in table.others.values()):
        cure += ". Some formulas have no saved result, so open the file in Excel and save it again"
    raise table.lacks(
        "label or value", f"{cure}. It may be {_with_words(table, likely[:_LIKELIEST])}" if likely else cure
    )


def _unlikeness(column: str, texts: Counter[str]) -> tuple[bool, bool, bool, float]:
    """Outcomes are seldom numbers or dates. They vary, and yet they repeat, as ids and names do not."""
    has_digits = any(re.search(r"\d", text) for text in texts)
    return not _OUTCOME_HEADER.search(fold(column)), has_digits, len(texts) == 1, len(texts) / texts.total()


def _with_words(table: Table, columns: list[str]) -> str:
    def words(column: str) -> str:
        commonest = table.others[column].most_common(_MAX_SHOWN)
        return ", ".join(f"{word!r:.40} {count:,}" for word, count in commonest)

    return " or ".join(f"{column!r:.40} ({words(column)})" for column in columns[:_MAX_SHOWN])


def _naming(
    table: Table,
    spare: Mapping[str, Counter[str]],
    settled: Collection[str],
    defaults: Collection[str],
    known: Known | None,
) -> dict[str, str]:
    """Finds the column that names decisions."""
    present = {name for name in NAMING if name in table.columns or name in defaults}
    headed = [column for column in spare if fold(column) in _CONVERSATION_HEADERS]
    is_open = "conversation" not in (*settled, *present)
    by_header = {"conversation": headed[0]} if is_open and len(headed) == 1 else {}
    # A column called Conversation may hold the transcript.
    if present == {"conversation"} and "conversation" not in (*settled, *defaults) and known:
        present = present if known.names("key", set(table.texts("conversation"))) else set()
    if present or not known:
        return by_header
    matches = {
        (field, column): count
        for column, texts in spare.items()
        for field, count in [_matches(texts, known)]
        if count and field not in settled
    }
    most = max(matches.values(), default=0)
    fitting = [pair for pair, count in matches.items() if count * _FAR_MORE > most]
    if len(fitting) > 1:
        flags = (
            f"--column {field}={column!r:.40} ({matches[field, column]:,} match)" for field, column in fitting
        )
        raise Invalid(f"{table.name} has several columns that may name decisions; use {' or '.join(flags)}.")
    for field, column in fitting:
        unread = {"conversation": ""} if "conversation" in table.columns else {}
        return by_header if field == "key" and column in by_header.values() else unread | {field: column}
    if not by_header and "conversation" not in table.columns:
        cure = (
            "none holds an id that the traces state. If they state it in an attribute of their own, map that"
            " with `truecount init`. If they are still to come, name the column with --column key=NAME"
        )
        raise table.lacks("response_id, key, trace_id or conversation", cure)
    return by_header


def _matches(texts: Counter[str], known: Known) -> tuple[str, int]:
    """Returns the field as which a column matches most, and how many of its texts then do."""
    ids, trace_ids = set(), set()
    # Small numbers that repeat are counts or ratings, even where some tickets have such numbers.
    has_repeats = len(texts) < 0.8 * texts.total()
    for text in texts:
        with suppress(ValueError):
            if not (has_repeats and re.fullmatch(r"\d{1,3}(\.0+)?", text)):
                ids.add(plain_id(text))
            if len(text) >= 32:
                trace_ids.add(hex_id(text, 32) or "")
    asked = {"key": ids, "response_id": ids, "trace_id": trace_ids}
    return max(
        ((field, len(known.names(field, its))) for field, its in asked.items()), key=lambda its: its[1]
    )
