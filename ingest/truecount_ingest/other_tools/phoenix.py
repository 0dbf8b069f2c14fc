"""Phoenix's annotations of spans, traces and sessions, from its API or its client's data frames."""

import re
from collections.abc import Iterable

from truecount_ingest.other_tools.exports import Entry, Export, File
from truecount_ingest.other_tools.scores import Reading, Score, Subject, score_id
from truecount_queries.intake.stored_spans import StoredSpans

_SPAN = ("span_id", "context.span_id")
_TRACE = ("trace_id", "context.trace_id")
_NAME = ("annotation_name", "name")
_SCORE, _LABEL, _EXPLANATION = ((f"result.{part}", part) for part in ("score", "label", "explanation"))
_FIELDS = (
    *(*_SPAN, *_TRACE, *_NAME, *_SCORE, *_LABEL, *_EXPLANATION, "session_id", "document_position"),
    *("identifier", "annotator_kind", "source", "user_id", "updated_at", "created_at", "metadata.direction"),
    "optimization_direction",
)


def read(files: Iterable[File], stored: StoredSpans, now: int, _service: str) -> Reading:
    reading, annotations, directions = Reading(), [], {}
    for entry in (entry for file in files for entry in Export.of_file(file, _FIELDS)):
        if entry.has("optimization_direction") and not entry.has(*_SPAN, *_TRACE, "session_id"):
            directions[entry.required(*_NAME)] = entry.text("optimization_direction")
        elif entry.text("document_position"):
            reading.skipped["annotations of a retrieved document"] += 1
        else:
            annotations.append(entry)
    traces = stored.traces_of({_hex_id(entry, _SPAN, 16) for entry in annotations} - {""})
    reading.scores = [_score(entry, traces, directions, now) for entry in annotations]
    return reading


def _score(entry: Entry, traces: dict[str, str], directions: dict[str, str], now: int) -> Score:
    span_id, trace_id, session = _hex_id(entry, _SPAN, 16), _hex_id(entry, _TRACE, 32), entry.id("session_id")
    if not (named := span_id or trace_id or session):
        raise entry.refusal(
            "it has no span_id, trace_id or session_id (in a data frame, reset the index first)"
        )
    if trace_id := trace_id or traces.get(span_id, ""):
        subject = Subject(trace_id, span_id)
    else:
        subject = Subject(not_found=span_id) if span_id else Subject(conversation=session)
    name, kind = entry.required(*_NAME), entry.text("annotator_kind").upper()
    if not entry.has(*_SCORE, *_LABEL, *_EXPLANATION, "result"):
        raise entry.refusal("it has no result, so it is no annotation")
    # The client calls every annotation a person's unless it is told otherwise. The pages' are.
    is_human = kind == "HUMAN" and entry.text("source").upper() == "APP"
    direction = entry.text("metadata.direction", "optimization_direction") or directions.get(name, "")
    return Score(
        # Phoenix updates an annotation by these. Its own ids are counters, which every server starts at 1.
        score_id("phoenix", (named, name, entry.text("identifier"))),
        "phoenix",
        subject,
        name,
        entry.time("updated_at", "created_at") or now,
        now,
        entry.number(*_SCORE),
        entry.text(*_LABEL),
        entry.text(*_EXPLANATION),
        source="human" if is_human else "ai_judge" if kind == "LLM" else "",
        by_code=kind == "CODE",
        grader=entry.text("user_id") if is_human else "",
        direction=direction.lower() if direction.lower() in ("minimize", "maximize") else "",
    )


def _hex_id(entry: Entry, fields: tuple[str, ...], digits: int) -> str:
    stated = entry.id(*fields).lower().removeprefix("0x")
    if stated and not re.fullmatch(f"[0-9a-f]{{{digits}}}", stated):
        raise entry.refusal(f"{stated!r:.80} is not {digits} hex digits; export it as text", fields[0])
    return stated
