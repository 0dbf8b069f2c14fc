"""Grades on their three carriers (R2), with their source (R6), outcome (R7) and standing (R8)."""

from dataclasses import dataclass

from tests.support.records import ATTRIBUTES, Log, Ref

from . import reading
from .reading import can_be, clamp, lower, sound, text

SOURCES = ("math", "reality", "ai_judge", "human")
OPINIONS = ("ai_judge", "human")
RIGHT = "correct pass passed factual faithful grounded relevant non-toxic non_toxic safe"
WRONG = "incorrect fail failed hallucinated unfaithful ungrounded irrelevant unrelated toxic unsafe"
LABELS = dict.fromkeys(RIGHT.split(), "correct") | dict.fromkeys(WRONG.split(), "incorrect")
YES, NO = ("true", "yes", "y"), ("false", "no", "n")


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
    voided: bool
    untimed: bool
    trace: str | None = None  # if it names a trace and no span
    outcome: str = ""

    @property
    def turn(self):
        return 0 if self.untimed else self.start

    @property
    def stated_source(self):
        return _stated_source(self.attributes)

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
            or reading.states_tokens(self.attributes)
            or reading.money(self.attributes, "cost") is not None
            or text(self.attributes, "decision_type")
            or text(self.attributes, "case")
        )


def find_grades(records, forest, config):
    """Every grade, earliest first. A repeated log record appears twice, which changes no figure."""
    grades = []

    def add(carrier, attributes, resource, start, end, seat, pointed, untimed, trace=None):
        if evaluation := text(attributes, "evaluation"):
            start, end = clamp(start), clamp(end)
            voided = config.is_void(evaluation, text(attributes, "grader_revision"), start)
            reads = _source(attributes, config), voided, untimed, trace
            grades.append(Grade(carrier, attributes, resource, start, end, seat, pointed, *reads))

    for ref, span in forest.spans.items():
        own = dict(span.attributes)
        if reading.is_inference(own) or reading.is_agent(own):
            own.pop(ATTRIBUTES["error"], None)
            own.pop(ATTRIBUTES["added_cost"], None)
        pointed = forest.land(span.links[0], 1) if span.links else forest.land(ref)
        add("span", own, span.resource, span.start, span.end, ref, pointed, ref in forest.untimed)
        for event in span.events:
            alike = text(event.attributes, "evaluation") == text(own, "evaluation")
            attributes = own | event.attributes if alike else event.attributes
            time = sound(event.time, span.start)
            add("event", attributes, span.resource, time, time, ref, forest.land(ref), time != event.time)
    for log in records:
        if isinstance(log, Log):
            time, untimed = sound(log.time, log.observed), not can_be(log.time or log.observed)
            on, trace = (None, log.on.trace) if log.on and not log.on.span else (log.on, None)
            add("log", log.attributes, log.resource, time, time, on, forest.land(on), untimed, trace)
    scales = {
        (grade.source, grade.evaluation)
        for grade in grades
        if _value(grade.attributes) not in (None, 0, 1)
        and not (grade.voided or text(grade.attributes, "error"))
    }
    for grade in grades:
        grade.outcome = _outcome(grade.attributes, config, (grade.source, grade.evaluation) in scales)
    return sorted(grades, key=lambda grade: grade.turn)


def standing(grades, source):
    """The grades that stand for a source, earliest first."""
    sources = ("math", "reality") if source == "provable" else (source,)
    latest = {}
    for grade in sorted(grades, key=lambda grade: (grade.turn, grade.outcome == "incorrect")):
        if grade.source in sources and grade.outcome in ("correct", "incorrect") and not grade.voided:
            latest[grade.source, grade.evaluation, grade.grader if source in OPINIONS else None] = grade
    return sorted(latest.values(), key=lambda grade: grade.turn)


def _stated_source(attributes):
    if lower(attributes, "source") in SOURCES:
        return lower(attributes, "source")
    return {"llm_judge": "ai_judge", "llm": "ai_judge", "human": "human"}.get(
        lower(attributes, "evaluator_type")
    )


def _source(attributes, config):
    inferred = "math" if lower(attributes, "evaluator_type") == "deterministic" else "unknown"
    return _stated_source(attributes) or config.sources.get(text(attributes, "evaluation")) or inferred


def _value(attributes):
    return reading.number(attributes, "value" if text(attributes, "value") else "label")


def _outcome(attributes, config, is_a_scale):
    if text(attributes, "error"):
        return "error"
    if (stated := attributes.get("truecount.grade.outcome")) in ("correct", "incorrect"):
        return stated
    label, value = lower(attributes, "label"), _value(attributes)
    if outcome := config.labels.get(label) or LABELS.get(label):
        return outcome
    minimize = lower(attributes, "direction") == "minimize"
    threshold = config.thresholds.get(text(attributes, "evaluation"))
    is_a_word = label and reading.number(attributes, "label") is None
    if label in YES + NO:
        right = (label in YES) != minimize
    elif value is not None and isinstance(threshold, dict):
        right = value <= threshold["at_most"]
    elif value is not None and threshold is not None:
        right = value <= threshold if minimize else value >= threshold
    elif value in (0, 1) and not is_a_word and not is_a_scale:
        right = (value == 1) != minimize
    else:
        return "unscored"
    return "correct" if right else "incorrect"
