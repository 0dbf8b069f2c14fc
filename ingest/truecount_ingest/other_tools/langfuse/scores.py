"""Langfuse's scores, as its SDKs send them and as it exports them."""

import re
from contextlib import suppress

from truecount_ingest.other_tools.exports import Entry
from truecount_ingest.other_tools.langfuse import ids
from truecount_ingest.other_tools.scores import Origin, Score, Subject, is_a_category, score_id
from truecount_queries.errors import Invalid

_AUTHOR = ("author_user_id", "author_user_name")
_MAKER = ("source", *_AUTHOR, "evaluator_id")
FIELDS = (
    *("id", "name", "value", "string_value", "data_type", "comment", "timestamp", "updated_at"),
    *("trace_id", "observation_id", "session_id", "dataset_run_id"),
    *("subject.kind", "subject.id", "subject.traceId"),
    *(*_MAKER, "config_id", "is_deleted"),
)
NO_DECISION = "scores of a whole dataset run"


def sent(entry: Entry, now: int) -> Score | None:
    """A sender may call its score an annotation, whoever made it, so it has no source."""
    return _score(entry, "sent", now, is_human=False)


def exported(entry: Entry, now: int, exported_at: int = 0) -> Score | None:
    # Only the API's version 3, which has `subject`, gives a category's name as its value.
    is_categorical = entry.text("data_type").upper() == "CATEGORICAL"
    may_be_an_index = is_categorical and not entry.has("string_value", "subject", "subject.id")
    if may_be_an_index and re.fullmatch(r"[0-9]+(\.0+)?", entry.text("value")):
        raise entry.refusal("it has only its category's number; export string_value too", "value")
    # The API can fill in an annotation for a person to check. That needs a config, and has no author.
    is_prefilled = entry.has(*_AUTHOR) and not entry.text(*_AUTHOR) and entry.text("config_id")
    # `EVAL` proves nothing, as an evaluator may be a model or code.
    is_human = entry.text("source").upper() == "ANNOTATION" and not is_prefilled
    # An export shows that a score was still there, whatever an earlier list lacked.
    written = max(exported_at, entry.time("updated_at") or 0) or now
    score = _score(entry, "langfuse", written, is_human=is_human)
    # Only a copy of Langfuse's own ClickHouse table has this column.
    return score.taken_back("deleted", now) if score and entry.number("is_deleted") else score


def _score(entry: Entry, origin: Origin, written: int, *, is_human: bool) -> Score | None:
    """Gives None for a dataset run's score."""
    name, time = entry.required("name"), entry.time("timestamp")
    value, label, prose = _said(entry)
    if (subject := _subject(entry)) is None:
        return None
    told_apart_by = (str(subject), name, time, *map(entry.text, _MAKER))
    return Score(
        score_id("langfuse", entry.id("id") or told_apart_by),
        origin,
        subject,
        name,
        time or written,
        written,
        value,
        label,
        "\n\n".join(filter(None, (prose, entry.text("comment")))),
        source="human" if is_human else "",
        grader=_author(entry) if is_human else "",
    )


def _author(entry: Entry) -> str:
    """Langfuse's pages export only a name. Readers see a grader's id, so that is a hash of the name."""
    name = entry.text("author_user_name")
    return entry.text("author_user_id") or (name and ids.span_id(f"author {name}"))


def _said(entry: Entry) -> tuple[float | None, str, str]:
    """A score's value, label and free text. Beside `string_value`, `value` is only a category's index."""
    entry.required("value", "string_value")
    kind = entry.text("data_type").upper()
    words = entry.text("string_value" if entry.has("string_value") else "value")
    match kind:
        case "CATEGORICAL":
            return None, words, ""
        case "TEXT" | "CORRECTION":
            return None, "", words
        case "NUMERIC":
            return entry.number("value", "string_value"), "", ""
        case "BOOLEAN":
            if (truth := entry.number("value", "string_value")) not in (0, 1):
                raise entry.refusal("a BOOLEAN score must be 1 or 0", "value")
            return truth, "", ""
        case "":
            with suppress(Invalid):
                return entry.number("string_value", "value"), "", ""
            return (None, words, "") if is_a_category(words) else (None, "", words)
    raise entry.refusal(f"{kind!r:.40} is not NUMERIC, BOOLEAN, CATEGORICAL, TEXT or CORRECTION", "data_type")


def _subject(entry: Entry) -> Subject | None:
    named = {entry.text("subject.kind").lower(): entry.id("subject.id")}
    trace = named.get("trace") or entry.id("subject.traceId", "trace_id")
    observation = named.get("observation") or entry.id("observation_id")
    if trace:
        return Subject(ids.trace_id(trace), ids.span_id(observation))
    if observation:
        raise entry.refusal("it names an observation, and not that observation's trace")
    if session := named.get("session") or entry.id("session_id"):
        return Subject(conversation=session)
    if "experiment" in named or entry.text("dataset_run_id"):
        return None
    raise entry.refusal(
        "it names no trace, observation or session (to export those by the API, ask for fields=subject)"
    )
