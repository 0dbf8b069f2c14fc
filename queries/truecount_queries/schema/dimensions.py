"""The one table of dimensions. Rows are described by these, and answers are filtered and split by them."""

from typing import NamedTuple


class Dimension(NamedTuple):
    name: str  # in a request, and as a field in rules/inputs/dialects.py
    column: str
    help: str  # the help text of its filter
    default: str = ""
    # Most are stated by a span, its ancestors or a grade. The others follow from the calls (R12).
    stated: bool = True


DIMENSIONS = (
    Dimension("service", "service", "Only this service.", stated=False),
    Dimension("deployment", "deployment", "Only this deployment."),
    Dimension("model", "model", "Only this model. Several in one decision are `a + b`.", stated=False),
    Dimension("lead_model", "lead_model", "Only work that this model led.", stated=False),
    Dimension("decision_type", "decision_type", "Only this type of decision."),
    Dimension("difficulty", "difficulty", "Only this difficulty."),
    Dimension("layer", "layer", "Only this layer, or `all`. Default: `online`, or all with `run`.", "online"),
    Dimension("agent_revision", "agent_revision", "Only this revision of the agent."),
    Dimension("environment_revision", "environment_revision", "Only this revision of the environment."),
    Dimension("simulator_revision", "simulator_revision", "Only this revision of the simulated user."),
    Dimension("run", "run", "Only this run of a suite."),
    Dimension("case", "case_id", "Only this case."),
    Dimension("trial", "trial", "Only this trial."),
    Dimension("conversation", "conversation", "Only this conversation."),
)
# A change in one of these may explain a change in results.
REVISIONS = tuple(its.name for its in DIMENSIONS if its.name.endswith("_revision"))
