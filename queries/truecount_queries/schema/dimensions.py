"""The one table of dimensions. Rows are described by these, and answers are filtered and split by them."""

from typing import NamedTuple


class Dimension(NamedTuple):
    name: str  # in a request, and as a field in rules/inputs/dialects.py
    column: str
    default: str = ""
    # Most are stated by a span, its ancestors or a grade. The others follow from the calls (R12).
    stated: bool = True


DIMENSIONS = (
    Dimension("service", "service", stated=False),
    Dimension("deployment", "deployment"),
    Dimension("model", "model", stated=False),
    Dimension("lead_model", "lead_model", stated=False),
    Dimension("decision_type", "decision_type"),
    Dimension("difficulty", "difficulty"),
    Dimension("layer", "layer", default="online"),
    Dimension("agent_revision", "agent_revision"),
    Dimension("environment_revision", "environment_revision"),
    Dimension("simulator_revision", "simulator_revision"),
    Dimension("run", "run"),
    Dimension("case", "case_id"),
    Dimension("trial", "trial"),
    Dimension("conversation", "conversation"),
)
