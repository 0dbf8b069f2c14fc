"""The fields of an outcome: their names in a header, their attributes, and how their cells are read."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import cache, partial
from typing import TypeAlias

from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.text import choices, fold
from truecount_ingest.files.times import EPOCH, Times
from truecount_queries.config import COST_KINDS, SOURCES
from truecount_queries.errors import Invalid

Parsers: TypeAlias = Mapping[str, Callable[[str], str | float | None]]

TEXT_ATTRIBUTES = {
    "response_id": "gen_ai.response.id",
    "key": "truecount.key",
    "conversation": "gen_ai.conversation.id",
    "key_service": "truecount.grade.service",
    "source": "augmentloop.grade.source",
    "evaluation": "gen_ai.evaluation.name",
    "label": "gen_ai.evaluation.score.label",
    "score_direction": "truecount.grade.direction",
    "scope": "truecount.grade.scope",
    "explanation": "gen_ai.evaluation.explanation",
    "reason": "augmentloop.grade.reason",
    "grader": "truecount.grader.id",
    "grader_revision": "truecount.revision.grader",
    "added_cost_kind": "truecount.cost.kind",
}
NUMBER_ATTRIBUTES = {
    "value": "gen_ai.evaluation.score.value",
    "grader_cost_usd": "truecount.grader.cost.usd",
    "added_cost_usd": "truecount.cost.usd",
}
FIELDS = (*TEXT_ATTRIBUTES, *NUMBER_ATTRIBUTES, "trace_id", "span_id", "time")
LABEL = "label."  # begins the name of a field that is a team's own filter, such as `label.customer`
# An export's columns of these names often mean other things, so a header alone does not make them fields.
SHORT_NAMES = {
    "service": "key_service",
    "cost": "added_cost_usd",
    "cost_usd": "added_cost_usd",
    "cost_kind": "added_cost_kind",
}
NAMING = ("response_id", "key", "trace_id", "conversation")

SCOPES = ("episode", "decision")
_MANGLED = re.compile(r"\d([.,]\d+E\+?|E\+)\d+|#(REF!|VALUE!|NAME\?|NUM!|DIV/0!|#+)", re.IGNORECASE)


def by_field(given: Mapping[str, str]) -> dict[str, str]:
    """Checks the names that a user gave, and replaces the short ones."""
    for name in given:
        if name not in (*FIELDS, *SHORT_NAMES) and not (name.startswith(LABEL) and name != LABEL):
            raise Invalid(f"An outcome has no field {name!r}; {choices(name, (*FIELDS, 'label.KEY'))}.")
    return {SHORT_NAMES.get(name, name): text for name, text in given.items()}


def by_header(columns: Mapping[str, str]) -> dict[str, str]:
    """Returns the field that each header stands for, given the columns that were chosen for some fields."""
    attributes = TEXT_ATTRIBUTES | NUMBER_ATTRIBUTES
    usual = {
        fold(spelling): name
        for name in FIELDS
        if name not in columns
        for spelling in (name, attributes.get(name, name))
    }
    if columns.get("added_cost_usd") and "added_cost_kind" not in columns:
        usual[fold("cost_kind")] = "added_cost_kind"
    usual |= {LABEL: LABEL, f"truecount.{LABEL}": LABEL}
    usual |= {fold(name): "" for name in columns if name.startswith(LABEL)}
    chosen: dict[str, str] = {}
    for name, column in columns.items():
        if column and (other := chosen.setdefault(fold(column), name)) != name:
            raise Invalid(f"--column gives {column!r} as both {other} and {name}; keep one.")
    return usual | chosen


def cell_parsers(numbers: Numbers, times: Times) -> Parsers:
    def value(text: str) -> float:
        truth = {"true": 1.0, "false": 0.0}.get(text.lower())
        return float(numbers.plain(text)) if truth is None else truth

    def dollars(text: str) -> float:
        return float(numbers.dollars(text))

    def time(text: str) -> int:
        try:
            moment = times.read(text)
        except ValueError as error:
            raise ValueError(f"{error} (--column time= ignores a column that means something else)") from None
        # At least 1, since a log record's time of 0 means that it has none.
        return max(1, (moment - EPOCH) // timedelta(microseconds=1) * 1000)

    parsers: Parsers = {
        "response_id": plain_id,
        "key": plain_id,
        "conversation": plain_id,
        "trace_id": partial(hex_id, digits=32),
        "span_id": partial(hex_id, digits=16),
        "source": _one_of("source", SOURCES),
        "scope": _one_of("scope", SCOPES),
        "label": str.lower,
        "value": value,
        "grader_cost_usd": dollars,
        "added_cost_usd": dollars,
        "added_cost_kind": _one_of("added_cost_kind", COST_KINDS),
        "score_direction": _one_of("score_direction", ("minimize", "maximize")),
        "time": time,
    }
    return defaultdict(lambda: str, parsers)


def plain_id(text: str) -> str:
    if _MANGLED.fullmatch(text):
        raise ValueError("is what a spreadsheet has left of an id; export the column again, as text")
    # pandas writes 1041 as 1041.0 once its column has a gap.
    return text.partition(".")[0] if re.fullmatch(r"\d{1,15}\.0+", text) else text


def hex_id(text: str, digits: int) -> str | None:
    hexadecimal = plain_id(text).lower().removeprefix("0x").replace("-", "")
    if not re.fullmatch(f"[0-9a-f]{{{digits}}}", hexadecimal):
        raise ValueError(f"is not {digits} hex digits; export the column as text, to keep leading zeros")
    return hexadecimal if hexadecimal.strip("0") else None


def _one_of(name: str, values: tuple[str, ...]) -> Callable[[str], str]:
    by_fold = {fold(value): value for value in values}
    article = "an" if name[0] in "aeiou" else "a"

    @cache
    def parse(text: str) -> str:
        if fold(text) not in by_fold:
            aside = f"--column {name}= ignores a column that means something else"
            raise ValueError(f"is not {article} {name}; use one of {', '.join(values)} ({aside})")
        return by_fold[fold(text)]

    return parse
