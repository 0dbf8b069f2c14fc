"""A grade, its source (R6) and its outcome (R7)."""

from dataclasses import dataclass
from typing import Any

from truecount_queries.config import SOURCES, Config, Void
from truecount_queries.periods import nanoseconds
from truecount_queries.rules import dialects
from truecount_queries.settling.fields import Fields, Usage, description, money, number, response_id

_LABELS = dict.fromkeys(("correct", "pass", "true", "yes"), True) | dict.fromkeys(
    ("incorrect", "fail", "false", "no"), False
)
_OPINION_TYPES = {"llm_judge": "ai_judge", "human": "human"}


@dataclass(slots=True)
class Grade:
    id: str
    carrier: str  # span, event or log
    trace_id: str
    span_id: str
    time: int
    end: int
    fields: Fields
    resource: Fields
    points_at: str = ""  # a span of the trace in which the grade now rests
    links_followed: int = 0
    grader_calls_beneath: bool = False

    @property
    def response_id(self) -> str:
        return response_id(self.fields)

    @property
    def widened(self) -> bool:
        return self.fields.get("scope", "").lower() == "episode"

    @property
    def revision(self) -> str:
        return self.fields.get("grader_revision") or self.resource.get("grader_revision", "")

    @property
    def states_a_call(self) -> bool:
        """R5: it gives a model, tokens, a cost, a type or a case."""
        if "decision_type" in self.fields or "case" in self.fields:
            return True
        usage = Usage.read(self.fields)
        return bool(usage.model) or usage.states_tokens_or_cost

    def source(self, config: Config) -> tuple[str, str]:
        """The source, and whether it was stated, mapped by the user or inferred."""
        if (stated := self.fields.get("source", "").lower()) in SOURCES:
            return stated, "stated"
        evaluator = self.fields.get("evaluator_type", "").lower()
        if evaluator in _OPINION_TYPES:
            return _OPINION_TYPES[evaluator], "stated"
        if mapped := config.sources.get(self.fields["evaluation"]):
            return mapped, "mapped"
        return ("math", "inferred") if evaluator in dialects.CHECKER_TYPES else ("unknown", "")

    def outcome(self, config: Config) -> str:
        if any(self._matches(void) for void in config.voids):
            return "void"
        if "error" in self.fields:
            return "error"
        passed = self._passed(config.thresholds.get(self.fields["evaluation"]))
        return "unscored" if passed is None else "correct" if passed else "incorrect"

    def row(self, config: Config) -> dict[str, Any]:
        fields = self.fields
        source, basis = self.source(config)
        return {
            "id": self.id,
            "carrier": self.carrier,
            "trace_id": self.trace_id,
            "span_id": self.span_id,
            "start": self.time,
            "subject": {name: fields[name] for name in ("response_id", "key", "scope") if name in fields},
            "source": source,
            "basis": basis,
            "evaluation": fields["evaluation"],
            "grader": fields.get("grader", ""),
            "revision": self.revision,
            "outcome": self.outcome(config),
            "label": fields.get("label", ""),
            "value": fields.get("value", ""),
            "error": fields.get("error", ""),
            "reason": fields.get("reason", ""),
            "explanation": fields.get("explanation", ""),
            "model": fields.get("request_model") or fields.get("response_model", ""),
            "service": self.resource.get("service", ""),
            "about": description(fields),
            "resource": description(self.resource),
            "stated_cost": money(fields.get("stated_cost")),
            "grader_cost": None if self.grader_calls_beneath else money(fields.get("grader_cost")),
        }

    def _passed(self, threshold: float | None) -> bool | None:
        if (label := self.fields.get("label", "").lower()) in _LABELS:
            return _LABELS[label]
        text = self.fields.get("value", "").lower()
        value = number({"true": "1", "false": "0"}.get(text, text))
        if threshold is not None and value is not None:
            return float(value) >= threshold
        if (passed := self.fields.get("passed", "").lower()) in _LABELS:
            return _LABELS[passed]
        return bool(value) if value in (0, 1) else None

    def _matches(self, void: Void) -> bool:
        return (
            void.evaluation in (None, self.fields["evaluation"])
            and void.grader_revision in (None, self.revision)
            and (void.start is None or nanoseconds(void.start) <= self.time)
            and (void.end is None or self.time < nanoseconds(void.end))
        )
