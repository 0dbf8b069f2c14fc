"""Langfuse's exports, whose rows are observations, scores or traces."""

import re
from collections.abc import Container, Iterable, Iterator

from truecount_ingest.other_tools.exports import Export, File
from truecount_ingest.other_tools.langfuse import listings, observations, scores
from truecount_ingest.other_tools.scores import MILLISECOND, SCOPE, Reading, Subject
from truecount_queries.intake.raw import RawSpan
from truecount_queries.intake.stored_spans import StoredSpans

_ROW_FIELDS = (*observations.FIELDS, *listings.FIELDS)
FIELDS = (*scores.FIELDS, *_ROW_FIELDS)

# Langfuse's pages put the time of an export in its name, in milliseconds.
_NAMED_TIME = re.compile(r"(?<!\d)(\d{13})-lf-\w+-export-[^/\\]*$")


def read(files: Iterable[File], stored: StoredSpans, now: int, service: str) -> Reading:
    reading, spans, undated = Reading(), [], []
    for file in files:
        export, rows = _export(file), []
        exported_at = min(int(named[1]) * MILLISECOND, now) if (named := _NAMED_TIME.search(file.name)) else 0
        for entry in export:
            if entry.has("start_time"):
                spans.append(span := observations.observation(entry, service, now))
                rows.append(listings.Row(entry, _subject(span), span["timestamp"]))
            elif entry.has("value", "string_value", "data_type"):
                if score := scores.exported(entry, now, exported_at):
                    reading.scores.append(score)
                else:
                    reading.skipped[scores.NO_DECISION] += 1
            elif entry.has("type") and entry.has("trace_id"):
                undated.append(span := observations.observation(entry, service, now))
                rows.append(listings.Row(entry, _subject(span), now))
            elif entry.text("id") and entry.has("timestamp") and not entry.has("trace_id"):
                spans.append(span := observations.trace(entry, service))
                rows.append(listings.Row(entry, Subject(span["trace_id"]), span["timestamp"]))
            else:
                raise entry.refusal("it has neither an observation's type nor a score's value")
        listings.add_cells(reading, export, rows, exported_at, now)
        reading.listings += listings.of_traces(rows)
    # Files may overlap, and an observation that was still running is exported again.
    distinct = {_subject(span): span for span in sorted(spans, key=_end)}
    only_undated = {_subject(span): span for span in undated if _subject(span) not in distinct}
    distinct |= only_undated
    _reconcile(reading, distinct, only_undated.keys(), stored)
    reading.with_calls = set(_with_calls(distinct))
    return reading


def _export(file: File) -> Export:
    """In a table of traces or observations, a column such as `value` or `comment` is a score's name."""
    export = Export.of_file(file, FIELDS)
    of_scores = any(its in scores.FIELDS and its not in _ROW_FIELDS for its in export.table.columns)
    if of_scores and listings.is_recent(export) and all(its.has("tags", "start_time") for its in export):
        return Export.of_file(file, _ROW_FIELDS)
    return export


def _reconcile(
    reading: Reading, spans: dict[Subject, RawSpan], undated: Container[Subject], stored: StoredSpans
) -> None:
    """Adds the spans, so that each replaces an earlier import of itself, and never what was sent live."""
    copies = stored.in_traces({its.trace_id for its in spans})
    live = {Subject(its.trace_id, its.span_id) for its in copies if its.scope != SCOPE}
    live |= {_top(its.trace_id) for its in live}
    ends = {Subject(its.trace_id, its.span_id): its.end for its in copies if its.scope == SCOPE}
    for subject, span in spans.items():
        top = _top(subject.trace_id)
        # A copy with no time would move the one that is here to today.
        if subject in live or (subject in undated and subject in ends):
            reading.already_traced += 1
            continue
        reading.undated += subject in undated
        if not span["parent_span_id"] and subject != top and (top in spans or top in ends):
            span["parent_span_id"] = top.span_id
        # Each import ends a nanosecond after the last. A copy that was still running ends far too early.
        if subject in ends and 0 <= ends[subject] - _end(span) < MILLISECOND:
            span["duration_nano"] = ends[subject] + 1 - span["timestamp"]
        reading.spans.append(span)


def _with_calls(spans: dict[Subject, RawSpan]) -> Iterator[Subject]:
    """Yields each call, and the spans, trace and conversation that hold it."""
    seen = set()
    for subject, call in spans.items():
        if call["attributes_string"].get("langfuse.observation.type") not in observations.CALLS:
            continue
        yield Subject(subject.trace_id)
        while subject not in seen and (span := spans.get(subject)):
            seen.add(subject)
            yield from (subject, Subject(conversation=span["attributes_string"].get("session.id", "")))
            subject = Subject(subject.trace_id, span["parent_span_id"])


def _top(trace_id: str) -> Subject:
    return Subject(trace_id, observations.span_of_trace(trace_id))


def _subject(span: RawSpan) -> Subject:
    return Subject(span["trace_id"], span["span_id"])


def _end(span: RawSpan) -> int:
    return span["timestamp"] + span["duration_nano"]
