"""A subject is a call or an episode, with its grades: what it cost (R9), and how it is described (R12).

The rows read here are a call's sightings, one for each place where it shows, and its grades.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from typing import Any, Self

from truecount_queries.settling.causes import masked, why_it_failed
from truecount_queries.settling.fields import Fields, Usage
from truecount_queries.settling.prices import PriceBook

Body = dict[str, Any]
ZERO = Decimal(0)
_SCORED = ("correct", "incorrect")


@dataclass(slots=True)
class Subject:
    role: str  # a call of the `agents` or of `graders`, or `unmatched` where grades have found no call
    start: int
    size: int = 1
    calls: int = 0
    failed_calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: Decimal | None = None
    cost_origin: str = "unknown"
    priced_as: str = ""
    beyond_calls: Decimal = ZERO  # what an episode states that its calls do not account for
    paid: list[list[str]] = field(default_factory=list)  # source, evaluation, grader, revision and amount
    grader: list[str] = field(default_factory=list)  # of a grader's call: its id and revision
    crashed: bool = False
    delays: dict[str, int] = field(default_factory=dict)  # seconds until each proof's first scored grade
    own_service: str = ""  # before grades fill in what the calls do not state
    own_model: str = ""
    service: str = ""
    model: str = ""
    about: Fields = field(default_factory=dict)
    tools: Fields = field(default_factory=dict)  # as `ToolIndex.beneath` gives them
    marks: list[list[str]] = field(default_factory=list)  # its grades, latest first
    # What its relatives need of the marks. There may be many of both, so it is worked out once.
    scored: list[list[str]] = field(default_factory=list)  # by source, evaluation and grader
    voided: bool = False  # all of its grades are
    hint: str = ""
    response_id: str = ""
    shared_id: bool = False
    trace_id: str = ""
    span_id: str = ""
    named: str = ""
    times: list[int] = field(default_factory=list, compare=False)  # where its facts are

    @classmethod
    def load(cls, body: Body) -> Self:
        amounts: Body = {name: _amount(body[name]) for name in ("cost", "beyond_calls")}
        return cls(**body | amounts)


def of_call(sightings: Iterable[Body], grades: Iterable[Body], prices: PriceBook) -> Subject | None:
    copies = sorted(sightings, key=lambda s: (s["form"] != "span", s["start"], s["trace_id"], s["span_id"]))
    graded = _in_order(grades)
    if not copies:
        return _unmatched(graded) if graded else None

    # R4: each number's greatest value, and the rest from the earliest copy.
    first, usage = copies[0], reduce(Usage.merged, (Usage.load(copy["usage"]) for copy in copies))
    failed = first["error"] and not usage.above_zero
    call = Subject(
        role="graders" if all(copy["graders"] for copy in copies) else "agents",
        start=min(first["start"], graded[0]["start"])
        if graded and first["form"] != "span"
        else first["start"],
        calls=int(first["form"] != "none" and not failed),
        failed_calls=int(failed),
        input_tokens=usage.all_input_tokens,
        output_tokens=usage.output_tokens,
        own_service=_first(copies, "service") or "",
        own_model="" if first["form"] == "none" else usage.model,
        hint=first["hint"],
        grader=first["grader"] if first["graders"] else [],
        crashed=first["crashed"],
        response_id=usage.response_id,
        shared_id=first["shared_id"],
        trace_id=first["trace_id"],
        span_id=first["span_id"],
    )
    descriptions = [copy["about"] for copy in copies]
    if call.role == "graders":
        telling, call.named = [], "a call that a grader made"
    elif first["form"] == "span":
        telling = _unvoided(graded)
    else:
        # Grades are all that we know this call from, so even voided ones tell, and so do their resources.
        telling, call.own_service = graded, _first(graded + copies, "service") or ""
        descriptions += [row["resource"] for row in graded + copies]
    _take_grades(call, graded, telling, descriptions)

    for origin, cost in (
        ("stated_on_call", usage.stated_cost),
        ("stated_on_grade", _amount(_first(telling, "stated_cost"))),
        ("stated_on_span", _amount(_first(telling, "span_cost"))),
        ("failed", ZERO if failed else None),
        ("instrumentation", usage.reported_cost),
    ):
        if cost is not None:
            call.cost_origin, call.cost = origin, cost
            return call
    if rates := prices.rates(usage, call.start):
        call.cost_origin, call.priced_as, call.cost = rates.origin, rates.model, rates.cost(usage)
    return call


def of_episode(calls: list[Subject], grades: Iterable[Body]) -> Subject:
    graded = _in_order(grades)
    telling = _unvoided(graded)
    calls = sorted(calls, key=lambda call: (call.start, call.own_service, call.trace_id, call.span_id))
    episode = Subject(
        role="agents",
        start=calls[0].start,
        size=len(calls),
        calls=sum(call.calls for call in calls),
        failed_calls=sum(call.failed_calls for call in calls),
        input_tokens=sum(call.input_tokens or 0 for call in calls),
        output_tokens=sum(call.output_tokens or 0 for call in calls),
        own_service=next((call.own_service for call in calls if call.own_service), ""),
        own_model=" + ".join(sorted({call.own_model for call in calls} - {""})),
        trace_id=calls[0].trace_id,
        span_id=calls[0].span_id,
    )
    _take_grades(episode, graded, telling, [grade["span_about"] for grade in telling or graded])

    known = sum((call.cost for call in calls if call.cost is not None), ZERO)
    for origin, cost in (
        ("stated_on_span", _amount(_first(telling, "span_cost"))),
        ("stated_on_grade", _amount(_first(telling, "stated_cost"))),
        ("sum_of_calls", known if all(call.cost is not None for call in calls) else None),
    ):
        if cost is not None:
            episode.cost_origin, episode.cost, episode.beyond_calls = origin, cost, max(cost - known, ZERO)
            break
    return episode


def _unmatched(graded: list[Body]) -> Subject:
    subject = Subject("unmatched", graded[0]["start"], named=graded[0]["named"])
    _take_grades(subject, graded, graded, [grade["resource"] for grade in graded])
    return subject


def _take_grades(
    subject: Subject, graded: list[Body], telling: list[Body], descriptions: list[Fields]
) -> None:
    subject.service = subject.own_service or _first(telling, "service") or ""
    subject.model = subject.own_model or _first(telling, "model") or ""
    for about in reversed([grade["about"] for grade in telling] + descriptions):
        subject.about |= about
    subject.tools = next((grade["tools"] for grade in telling if "tools" in grade), {})
    subject.marks = [_mark(grade, subject.tools.get("error", "")) for grade in reversed(graded)]
    scored = {(g["source"], g["evaluation"], g["grader"]) for g in graded if g["outcome"] in _SCORED}
    subject.scored = [list(names) for names in sorted(scored)]
    subject.voided = bool(graded) and not _unvoided(graded)
    paid: dict[tuple[str, str, str], list[str]] = {}
    for grade in graded:
        source, evaluation, amount = grade["source"], grade["evaluation"], grade["grader_cost"]
        if amount and Decimal(amount):
            whose = [source, evaluation, grade["grader"], grade["revision"], amount]
            paid.setdefault((source, evaluation, amount), whose)
        if grade["outcome"] in _SCORED and source in ("math", "reality"):
            subject.delays.setdefault(source, max(grade["start"] - subject.start, 0) // 10**9)
    subject.paid = sorted(paid.values())


def _in_order(grades: Iterable[Body]) -> list[Body]:
    """Earliest first. On a tie the incorrect one counts as the later, so that it stands (R8)."""
    return sorted(
        grades, key=lambda g: (g["start"], g["outcome"] == "incorrect", g["reason"], g["revision"], g["id"])
    )


def _mark(grade: Body, tool_error: str) -> list[str]:
    """What SQL forms verdicts from. The note is what an answer has to warn of."""
    outcome = grade["outcome"]
    why = why_it_failed(grade, tool_error) if outcome == "incorrect" else ""
    note = grade["basis"].removeprefix("stated") if outcome in _SCORED else outcome
    return [
        "own",
        grade["source"],
        grade["evaluation"],
        grade["grader"],
        outcome,
        grade["reason"],
        why,
        masked(why),
        grade["revision"],
        note,
    ]


def _unvoided(grades: list[Body]) -> list[Body]:
    return [grade for grade in grades if grade["outcome"] != "void"]


def _first(rows: list[Body], name: str) -> str | None:
    return next((row[name] for row in rows if row[name]), None)


def _amount(text: str | None) -> Decimal | None:
    return None if text is None else Decimal(text)
