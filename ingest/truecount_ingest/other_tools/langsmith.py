"""LangSmith's feedback. It names runs by UUIDs, and how those relate to spans depends on who traced them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

from truecount_ingest.other_tools.exports import Entry, Export, File
from truecount_ingest.other_tools.scores import Reading, Score, Subject, is_a_category, score_id
from truecount_queries.intake.stored_spans import StoredSpans

# Feedback with one of these says which of several runs was preferred, and not whether any was right.
_COMPARISON = ("comparative_experiment_id", "feedback_group_id")
_FIELDS = (
    *("id", "run_id", "trace_id", "feedback_thread_id", "start_time", "created_at", "modified_at"),
    *("key", "score", "value", "comment", "correction", "extra.error"),
    *("feedback_source.type", "feedback_source.user_id", *_COMPARISON),
)
_RUN_ID_ATTRIBUTE = "langsmith.span.id"
_SDK_ATTRIBUTE = "langsmith.span.kind"
_PADDING = "0" * 16


class _Run(NamedTuple):
    id: UUID
    trace: UUID | None
    start: int | None  # in microseconds


def read(files: Iterable[File], stored: StoredSpans, now: int, _service: str) -> Reading:
    entries = [(entry, _run(entry)) for file in files for entry in Export.of_file(file, _FIELDS)]
    places = _places({run for _, run in entries if run}, stored)
    reading = Reading()
    for entry, run in entries:
        if entry.text(*_COMPARISON):
            reading.skipped["preferences between runs"] += 1
        elif run:
            reading.scores.append(_score(entry, places.get(run, Subject(not_found=str(run.id))), now))
        elif thread := entry.id("feedback_thread_id"):
            reading.scores.append(_score(entry, Subject(conversation=thread), now))
        else:
            reading.skipped["feedback on a whole experiment"] += 1
    return reading


def _run(entry: Entry) -> _Run | None:
    entry.required("key")
    if not entry.has("run_id", "feedback_thread_id"):
        raise entry.refusal("it has no run_id")
    run, start = _uuid(entry, "run_id"), entry.time("start_time")
    return _Run(run, _uuid(entry, "trace_id"), start and start // 1000) if run else None


def _uuid(entry: Entry, field: str) -> UUID | None:
    try:
        return UUID(text) if (text := entry.id(field)) else None
    except ValueError:
        raise entry.refusal(f"{entry.text(field)!r:.80} is not a UUID", field) from None


def _places(runs: set[_Run], stored: StoredSpans) -> dict[_Run, Subject]:
    """Seeks each run in several ways. Its own span comes before other libraries' part of its work."""
    places: dict[_Run, Subject] = {}
    for seek in (_by_padded_id, _by_attribute, _by_start, _by_derived_ids):
        places |= seek(runs - places.keys(), stored)
    return places


def _by_padded_id(runs: set[_Run], stored: StoredSpans) -> Iterator[tuple[_Run, Subject]]:
    """A run that reached LangSmith as OTLP has its span's id, after zeros."""
    span_ids = {run: run.id.hex[16:] for run in runs if run.id.hex.startswith(_PADDING)}
    traces = stored.traces_of(set(span_ids.values()))
    return ((run, Subject(traces[its], its)) for run, its in span_ids.items() if its in traces)


def _by_attribute(runs: set[_Run], stored: StoredSpans) -> Iterator[tuple[_Run, Subject]]:
    """Some of LangSmith's SDKs put the run's id on its span."""
    found = stored.by_attribute(_RUN_ID_ATTRIBUTE, {str(run.id) for run in runs})
    return ((run, Subject(*found[str(run.id)])) for run in runs if str(run.id) in found)


def _by_start(runs: set[_Run], stored: StoredSpans) -> Iterator[tuple[_Run, Subject]]:
    """The Python SDK gives its spans random ids. All that they share with a run is its start."""
    # A start in whole milliseconds is too coarse to tell runs apart.
    starts = {run: run.start for run in runs if run.start and run.start % 1000}
    found = stored.by_start(_SDK_ATTRIBUTE, set(starts.values()))
    return ((run, Subject(*found[start])) for run, start in starts.items() if start in found)


def _by_derived_ids(runs: set[_Run], stored: StoredSpans) -> Iterator[tuple[_Run, Subject]]:
    """In `traceable`, other libraries' spans have the root's UUID as trace, and half a run's as parent."""
    traces = {run: (run.trace or run.id).hex for run in runs}
    copies = stored.in_traces(set(traces.values()))
    known = {(its.trace_id, id) for its in copies for id in (its.span_id, its.parent_id, "")}
    for run, trace_id in traces.items():
        span_id = "" if run.id.hex == trace_id else run.id.hex[:16]
        if (trace_id, span_id) in known:
            yield run, Subject(trace_id, span_id)


def _score(entry: Entry, subject: Subject, now: int) -> Score:
    key, value, time = entry.text("key"), entry.text("value"), entry.time("modified_at", "created_at")
    label = value if is_a_category(value) else ""
    prose = ("" if label else value, entry.text("comment"), entry.text("correction"))
    # The SDK calls every evaluator `model`, and `auto_eval` may be a model or code.
    kind, user = entry.text("feedback_source.type").lower(), entry.text("feedback_source.user_id")
    is_human = kind == "app"
    told_apart_by = (entry.text("run_id", "feedback_thread_id"), key, time, kind, user)
    return Score(
        score_id("langsmith", entry.id("id").lower() or told_apart_by),
        "langsmith",
        subject,
        key,
        time or now,
        now,
        entry.number("score"),
        label,
        "\n\n".join(filter(None, prose)),
        source="human" if is_human else "",
        grader=user if is_human else "",
        error="evaluator_error" if entry.text("extra.error").lower() == "true" else "",
    )
