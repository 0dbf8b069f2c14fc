"""The attributes by which a span or a grade states a cost other than a model call's."""

from typing import Literal, get_args

from truecount import arguments
from truecount.recording.tracing import Attributes

CostKind = Literal["model", "tool", "human", "other"]


def cost_attributes(usd: float, kind: CostKind, name: str | None = None) -> Attributes:
    attributes: Attributes = {
        "truecount.cost.usd": usd,
        "truecount.cost.kind": arguments.choice("A cost's kind", kind, get_args(CostKind)),
    }
    if name is not None:
        attributes["truecount.cost.name"] = arguments.text("name", name)
    return attributes
