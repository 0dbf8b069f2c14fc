"""Grades on their three carriers (R2), with their source (R6), outcome (R7) and standing (R8)."""

from dataclasses import dataclass

from . import reading
from .reading import clamp, lower, text
from .records import ATTRIBUTES, Log, Ref

SOURCES = ("math", "reality", "ai_judge", "human")
OPINIONS = ("ai_judge", "human")
LABELS = {
    **dict.fromkeys(("correct", "pass", "true", "yes"), "correct"),
    **dict.fromkeys(("incorrect", "fail", "false", "no"), "incorrect"),
}


@dataclass(eq=False)
class Grade:
    carrier: str
    attributes: dict
    resource: dict
    start: int
    end: int
    seat: Ref | None
    pointed: Ref | None
    source: str
    outcome: str
    voided: bool

    @property
    def evaluation(self):
        return text(self.attributes, "evaluation")

    @property
    def id(self):
        return reading.response_id(self.attributes)

    @property
    def grader(self):
        return text(self.attributes, "grader_id") or text(self.attributes, "evaluator_id")

    @property
    def states_a_decision(self):
        return bool(
            reading.model(self.attributes)
            or any(reading.has(self.attributes, name) for name in reading.TOKENS)
            or reading.money(self.attributes, "cost") is not None
            or text(self.attributes, "decision_type")
            or text(self.attributes, "case")
        )


def find_grades(records, forest, config):
    """Every grade, earliest first. A repeated log record appears twice, which changes no figure."""
    grades = []

    def add(carrier, attributes, resource, start, end, seat, pointed):
        if evaluation := text(attributes, "evaluation"):
            start, end = clamp(start), clamp(end)
            voided = config.is_void(evaluation, text(attributes, "grader_revision"), start)
            reads = _source(attributes, config), _outcome(attributes, config), voided
            grades.append(Grade(carrier, attributes, resource, start, end, seat, pointed, *reads))

    for ref, span in forest.spans.items():
        own = dict(span.attributes)
        if reading.is_inference(own) or reading.is_agent(own):
            own.pop(ATTRIBUTES["error"], None)
        pointed = forest.land(span.links[0], 1) if span.links else forest.land(ref)
        add("span", own, span.resource, span.start, span.end, ref, pointed)
        for event in span.events:
            alike = text(event.attributes, "evaluation") == text(own, "evaluation")
            attributes = own | event.attributes if alike else event.attributes
            add("event", attributes, span.resource, event.time, event.time, ref, forest.land(ref))
    for log in records:
        if isinstance(log, Log):
            time = log.time or log.observed
            add("log", log.attributes, log.resource, time, time, log.on, forest.land(log.on))
    return sorted(grades, key=lambda grade: grade.start)


def standing(grades, source):
    """The grades that stand for a source, earliest first."""
    sources = ("math", "reality") if source == "provable" else (source,)
    latest = {}
    for grade in sorted(grades, key=lambda grade: (grade.start, grade.outcome == "incorrect")):
        if grade.source in sources and grade.outcome in ("correct", "incorrect") and not grade.voided:
            latest[grade.source, grade.evaluation, grade.grader if source in OPINIONS else None] = grade
    return sorted(latest.values(), key=lambda grade: grade.start)


def _source(attributes, config):
    if lower(attributes, "source") in SOURCES:
        return lower(attributes, "source")
    kind = lower(attributes, "evaluator_type")
    declared_opinion = {"llm_judge": "ai_judge", "human": "human"}.get(kind)
    mapped = config.sources.get(text(attributes, "evaluation"))
    return declared_opinion or mapped or ("math" if kind == "deterministic" else "unknown")


def _outcome(attributes, config):
    if text(attributes, "error"):
        return "error"
    if lower(attributes, "label") in LABELS:
        return LABELS[lower(attributes, "label")]
    value = reading.number(attributes, "value")
    threshold = config.thresholds.get(text(attributes, "evaluation"))
    if value is not None and threshold is not None:
        return "correct" if value >= threshold else "incorrect"
    return {1: "correct", 0: "incorrect"}.get(value, "unscored")
