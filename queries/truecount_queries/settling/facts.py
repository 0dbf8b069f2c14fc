"""The rows that answers read. A subject has up to three kinds:

- its grades, as a `decision` or as `unmatched`;
- its own cost, as `spend` or `grader_spend`, so that each dollar is in one row whatever decisions hold it;
- the `grader_spend` that each of its grades states.
"""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from truecount_queries.settling.subjects import Subject
from truecount_queries.settling.work import to_json

Fact = dict[str, Any]

_COLUMNS = frozenset(
    {
        "deployment",
        "decision_type",
        "difficulty",
        "layer",
        "agent_revision",
        "environment_revision",
        "simulator_revision",
    }
)


def facts_of(subject: Subject, above: Mapping[str, Subject], below: Iterable[Subject]) -> Iterator[Fact]:
    """`above` are the episodes that hold it, by key, and `below` the calls and episodes that it holds."""
    above = {key: episode for key, episode in above.items() if not episode.voided}
    is_decision = subject.role == "agents"
    if subject.marks and is_decision:
        related = _verdicts(above.values(), "above", "") + _verdicts(below, "below", "")
        summed = any(episode.cost_origin == "sum_of_calls" for episode in above.values())
        detail = {
            "response_id": subject.response_id,
            "trace_id": subject.trace_id,
            "span_id": subject.span_id,
            "cost_origin": subject.cost_origin,
            "delays": subject.delays,
            "tools_under": subject.tools.get("under"),
        }
        yield (
            _fact("decision", "grades", subject, subject.cost, detail)
            | _usage(subject)
            | {
                "marks": subject.marks + related,
                "tool_path": subject.tools.get("path", ""),
                "hint": "cost_left_out" if subject.beyond_calls and summed else subject.hint,
                "unpriced": int(subject.cost is None),
                "with_case": int("case" in subject.about),
            }
        )
    elif subject.marks:
        marks = [[*mark[:-1], "void" if mark[-1] == "void" else "unmatched"] for mark in subject.marks]
        yield _fact("unmatched", "grades", subject, None, {"named": subject.named}) | {"marks": marks}

    if subject.size == 1 and subject.role != "unmatched":
        yield _call_spend(subject, above)
    elif subject.beyond_calls and not above:
        yield _fact("spend", "cost", subject, subject.beyond_calls, {}) | {
            "marks": _verdicts([subject], "own", "graded")
        }

    for number, (*whose, amount) in enumerate(subject.paid):
        fact = _fact("grader_spend", f"grading{number}", subject, Decimal(amount), {})
        yield fact | {"marks": _paid(*whose)}


def _call_spend(call: Subject, above: Mapping[str, Subject]) -> Fact:
    """R12: described by the largest episode that holds it."""
    outermost = min(above, key=lambda key: (-above[key].size, above[key].start, key), default="")
    detail = {
        "decision": outermost,
        "shared_id": call.response_id if call.shared_id else "",
        "model": call.model if call.cost is None else "",
        "crashed": call.crashed,
    }
    kind = "spend" if call.role == "agents" else "grader_spend"
    return (
        _fact(kind, "cost", above.get(outermost, call), call.cost, detail)
        | _usage(call)
        | {
            "marks": _verdicts([call, *above.values()], "own", "graded")
            if kind == "spend"
            else _paid("", "", *call.grader),
            "hint": "in_several" if len(above) > 1 else "",
            "unpriced": int(call.cost is None and call.calls > 0),
        }
    )


def _fact(
    kind: str, part: str, described_by: Subject, spend: Decimal | None, detail: Mapping[str, object]
) -> Fact:
    fact: Fact = {
        "kind": kind,
        "sub": part,
        "time": described_by.start,
        "service": described_by.service,
        "model": described_by.model,
        "layer": "online",
        "about": {},
        "body": to_json({name: value for name, value in detail.items() if value}),
        "n": 1,
        "spend_usd": spend or 0,
        "spend_squares": spend * spend if spend and kind == "decision" else 0,
    }
    for name, value in described_by.about.items():
        (fact if name in _COLUMNS else fact["about"])[name] = value
    return fact


def _paid(source: str, evaluation: str, grader: str, revision: str) -> list[list[str]]:
    return [["paid", source, evaluation, grader, "", "", "", "", revision, ""]]


def _usage(subject: Subject) -> Fact:
    return {
        "calls": subject.calls,
        "failed_calls": subject.failed_calls,
        "input_tokens": subject.input_tokens or 0,
        "output_tokens": subject.output_tokens or 0,
    }


def _verdicts(subjects: Iterable[Subject], place: str, outcome: str) -> list[list[str]]:
    """A mark for each source, evaluation and grader that has scored any of the subjects."""
    scored = {tuple(names) for subject in subjects for names in subject.scored}
    return [[place, *graded, outcome, "", "", "", "", ""] for graded in sorted(scored)]
