"""Inspect's logs as trials, read by Inspect's own library."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from truecount.extras import needs
from truecount.harnesses.tally import Tally, UnreadableError, tokens
from truecount.harnesses.times import nanoseconds
from truecount.pricing.usage import completed
from truecount.suite.grading import EVALUATIONS
from truecount.suite.results import Call, Score, Trial

with needs("inspect"):
    from inspect_ai.event import ModelEvent
    from inspect_ai.log import EvalLog, EvalSample, read_eval_log, read_eval_log_samples
    from inspect_ai.model import ModelUsage

# Scorers of Inspect's own, and of our exports, that ask no model.
_CODE = re.compile(r"(inspect_ai/)?(answer|choice|exact|f1|includes|match|math|pattern)[0-9]*")
_OURS = {name.replace(".", "_") for name in EVALUATIONS.values()}
_WORDS = {"c": 1, "yes": 1, "true": 1, "p": 0.5, "i": 0, "n": 0, "no": 0, "false": 0}
# Calls from these origins watch, grade, set up or play against the agent. Calls for its tools, helpers and
# compaction are the agent's own.
_NOT_THE_AGENTS = ("approval", "review", "sentinel", "scorer", "setup", "environment")
_NOT_LOGS = ("logs.json", "listing.json", "eval-set.json")


def find(paths: Iterable[Path]) -> list[Path]:
    def is_log(path: Path) -> bool:
        return path.suffix in (".eval", ".json") and path.name not in _NOT_LOGS and path.is_file()

    return [
        log
        for path in paths
        for log in (sorted(filter(is_log, path.rglob("*"))) if path.is_dir() else [path])
    ]


def read(path: Path, tally: Tally) -> list[Trial]:
    location, trials = str(path.resolve()), []  # absolute, so that it is never taken for a URL
    try:
        log = read_eval_log(location, header_only=path.suffix == ".eval")
    except Exception as error:
        raise UnreadableError(
            path, f"it is no log of Inspect's, or it is cut short ({_first_line(error)})"
        ) from None
    judges: set[str] = set()
    try:
        for sample in _samples(log, location):
            trials.append(_trial(log, sample, judges))
    except Exception as error:
        tally.warn("partial_log", path, f"it is damaged after {len(trials):,} trials ({_first_line(error)})")
    if count := sum(trial.withdrawn for trial in trials):
        tally.warn("invalidated", path, f"its invalidated samples neither pass nor fail: {count:,}")
    planned = len(log.eval.dataset.sample_ids or ()) * (log.eval.config.epochs or 1)
    if log.status != "success" or len(trials) < max(planned, 1):
        of = f" of {planned:,}" if planned > len(trials) else ""
        tally.warn("partial_log", path, f"its status is {log.status}, and it has {len(trials):,}{of} trials")
    else:
        _check_totals(log, trials, path, tally)
    # A scorer that asked a model in any sample is a judge in all of them.
    for score in (score for trial in trials for score in trial.scores):
        if score.grader in judges:
            score.source, score.deterministic = "ai_judge", False
    return trials


def _check_totals(log: EvalLog, trials: list[Trial], path: Path, tally: Tally) -> None:
    """Warns if the log's totals exceed its calls, as when a retried sample keeps only its last attempt."""
    stated = tokens([_call(model, usage, 0, None) for model, usage in log.stats.model_usage.items()])
    found = tokens([call for trial in trials for call in trial.calls])
    if sum(stated) > sum(found):
        message = "its totals ({} in, {} out) are above its samples' calls ({}, {})".format(*stated, *found)
        tally.warn("totals_differ", path, f"{message}, as after retries. The calls count")


def _samples(log: EvalLog, location: str) -> Iterable[EvalSample]:
    if not location.endswith(".eval"):
        return log.samples or ()
    if log.eval.dataset.sample_ids is None:
        return read_eval_log(location).samples or ()
    return read_eval_log_samples(location, all_samples_required=False)


def _trial(log: EvalLog, sample: EvalSample, judges: set[str]) -> Trial:
    spec, times = log.eval, [nanoseconds(event.timestamp) for event in sample.events]
    times = times or [nanoseconds(sample.started_at or spec.created)]
    calls: list[Call] = []
    approving = _unmarked_approvals(sample)
    for event, scorer in _model_events(sample):
        call = _call(event.model, event.output.usage, nanoseconds(event.timestamp), event.output.model)
        call.id = f"{call.time}:{len(calls)}"
        is_graders = scorer is not None or event.role == "grader"
        call.aside = is_graders or event.origin in _NOT_THE_AGENTS or id(event) in approving
        call.failed = bool(event.error) and not event.output.usage
        if event.cache == "read":
            call.cost_usd = 0.0
        else:
            call.response_id, call.end = _response_id(event), _end(event, call.time)
        calls.append(call)
        if scorer:
            judges.add(scorer)
            call.grader, call.grader_revision = scorer, str(spec.task_version)
    calls = calls or [_call(model, usage, min(times), None) for model, usage in sample.model_usage.items()]
    if sample.invalidation:  # a retry replaces this sample, and must not be charged for its calls
        calls = [replace(call, aside=True) for call in calls]
    return Trial(
        # A retry has a log of its own, with the same task id and the samples that were done.
        origin=f"inspect {spec.task_id}",
        run=f"{spec.task}-{spec.task_id}",
        case=_our_case(sample) or f"{spec.task}/{sample.id}",
        trial=str(sample.epoch),
        layer="benchmark",
        decision_type=spec.task,
        start=min(times),
        end=max(times),
        calls=calls,
        tools=[(event.function, event.error is not None) for event in sample.events if event.event == "tool"],
        scores=list(_scores(log, sample)),
        withdrawn=sample.invalidation is not None,
        attempt=_first_end(sample, times),
        more={
            "truecount.revision.agent": spec.revision.commit if spec.revision else None,
            "truecount.revision.environment": str(spec.task_version),
        },
    )


def _first_end(sample: EvalSample, times: list[int]) -> int | None:
    """Returns the time of a sample's last event when it was first logged. Rescoring adds later events."""
    completed = nanoseconds(sample.completed_at) if sample.completed_at else max(times)
    return max((time for time in times if time <= completed), default=None)


def _response_id(event: ModelEvent) -> str | None:
    """Returns a call's response id, which older logs have only in the provider's reply."""
    stated = event.output.response_id or (event.call and (event.call.response or {}).get("id"))
    return stated if isinstance(stated, str) else None


def _end(event: ModelEvent, start: int) -> int:
    return max(nanoseconds(event.completed) if event.completed else 0, start + 1)


def _our_case(sample: EvalSample) -> str:
    """Returns the id of the case that we exported as this sample, or '' for any other sample."""
    return str((sample.metadata or {}).get("truecount_case") or "")


def _model_events(sample: EvalSample) -> Iterator[tuple[ModelEvent, str | None]]:
    """Yields each call to a model, with the scorer that it lies beneath, if any."""
    scorers: dict[str | None, str | None] = {}
    step = None  # older logs have steps in place of spans
    for event in sample.events:
        if event.event == "span_begin":
            scorers[event.id] = event.name if event.type == "scorer" else scorers.get(event.parent_id)
        elif event.event == "step" and event.type == "scorer":
            step = event.name if event.action == "begin" else None
        elif isinstance(event, ModelEvent):
            yield event, scorers.get(event.span_id) or step


def _unmarked_approvals(sample: EvalSample) -> set[int]:
    """Finds an approver's calls in older logs, which state no origin.

    They lie between a tool call's proposal and its approval.
    """
    found: set[int] = set()
    earlier: list[ModelEvent] = []
    for event in sample.events:
        if isinstance(event, ModelEvent) and event.origin is None:
            earlier.append(event)
        elif event.event == "approval":
            beside = [its for its in earlier if its.span_id == event.span_id]
            if proposals := [at for at, its in enumerate(beside) if _proposes(its, event.call.id)]:
                found.update(map(id, beside[proposals[-1] + 1 :]))
    return found


def _proposes(event: ModelEvent, call_id: str) -> bool:
    return any(
        its.id == call_id for choice in event.output.choices for its in choice.message.tool_calls or ()
    )


def _call(model: str, usage: ModelUsage | None, time: int, responder: str | None) -> Call:
    provider, _, name = model.partition("/")
    call = Call(
        time=time, model=name or model, provider=provider if name else None, responder=responder or None
    )
    if not usage:
        return call
    stated = {
        "input": usage.input_tokens,
        "output": usage.output_tokens,
        "cache_read": usage.input_tokens_cache_read or 0,
        "cache_write": usage.input_tokens_cache_write or 0,
        "reasoning": usage.reasoning_tokens or 0,
        "total": usage.total_tokens,
    }
    call.cost_usd = usage.total_cost
    return call.with_counts(completed(stated, cache_outside=True))


def _scores(log: EvalLog, sample: EvalSample) -> Iterator[Score]:
    values = {name: score.value for name, score in (sample.scores or {}).items()}
    if (sample.error or sample.invalidation) and not values:
        names = [scorer.name for scorer in log.eval.scorers or ()]
        names = names or [score.scorer for score in (log.results.scores if log.results else ())]
        values = dict.fromkeys(names or ["sample"], math.nan)
    error = "invalidated" if sample.invalidation else "sample_error" if sample.error else "unscored"
    for scorer, whole in values.items():
        is_ours = scorer in _OURS and _our_case(sample)
        parts: dict[Any, Any] = (
            dict(whole)
            if isinstance(whole, dict)
            else dict(enumerate(whole))
            if isinstance(whole, list)
            else {None: whole}
        )
        for part, stated in parts.items():
            value = None if sample.invalidation else _number(stated)
            yield Score(
                name=scorer if part is None else f"{scorer}.{part}",
                value=value,
                error=None if value is not None else error,
                source="math" if is_ours else "ai_judge" if "model_graded_" in scorer else None,
                deterministic=bool(_CODE.fullmatch(scorer)),
                grader=scorer,
                revision=str(log.eval.task_version),
                reason=f"{sample.limit.type}_limit" if sample.limit and value != 1 else None,
            )


def _number(value: Any) -> float | None:
    try:
        number = float(_WORDS.get(value.lower(), value) if isinstance(value, str) else value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]
