"""What a caller may ask of spend and of runs. Both take the same filters, so a figure's runs add up to it."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from truecount_api.answers.parameters import KEYS, AnySource, Scope, Values, keys_in
from truecount_queries.config import COST_KINDS
from truecount_queries.errors import BadParameter

MAX_ROWS = 100_000


class Spent(Scope):
    call_model: Annotated[
        Values, Field(description="Only calls to this model, whatever others their decision has.")
    ]
    agent: Annotated[Values, Field(description="Only what this agent spent, without its named sub-agents.")]
    tool: Annotated[Values, Field(description="Only this tool's own costs, and the calls made inside it.")]
    kind: Annotated[Values, Field(description=f"Only costs of this kind: {', '.join(COST_KINDS)}.")]
    crashed: bool = Field(False, description="Only what crashed runs spent.")
    looped: bool = Field(False, description="Only what runs that looped spent.")
    unpriced: bool = Field(False, description="Only calls and other costs of unknown amount.")
    cache_hit: bool = Field(False, description="Only calls that a response cache answered.")

    @field_validator("kind")
    @classmethod
    def _refuse_other_kinds(cls, kinds: list[str]) -> list[str]:
        for kind in set(kinds) - set(COST_KINDS):
            raise BadParameter(
                "kind", f"kind={kind!r} is no kind of cost. There are: {', '.join(COST_KINDS)}."
            )
        return kinds


OF_SPEND = tuple(name for name in Spent.model_fields if name not in Scope.model_fields)


class SpendParameters(Spent):
    source: AnySource | None = Field(None, description="Count as graded only what this source has graded.")
    by: list[str] = Field(
        [],
        description="Split it by `kind`, `agent`, `tool` or a breakdown's keys. `model` is each call's own.",
    )
    limit: int | None = Field(
        None,
        ge=1,
        le=MAX_ROWS,
        description="With `by`: only so many of the dearest rows, and the rest as one.",
    )

    @field_validator("by")
    @classmethod
    def _split(cls, given: list[str]) -> list[str]:
        return keys_in(given, [*KEYS, "kind", "agent", "tool", "label.KEY"])

    def bind(self) -> dict[str, Any]:
        return super().bind() | {"source": self.source or ""}


class RunsParameters(Spent):
    order: Literal["dearest", "latest"] = Field("dearest", description="Which runs come first.")
    limit: int = Field(50, ge=1, le=10_000, description="Rows in a page.")
    cursor: str | None = Field(
        None, pattern="^(dearest|latest)-[0-9a-f]{32}$", description="The last page's `next`."
    )

    def bind(self) -> dict[str, Any]:
        order, _, rank = (self.cursor or f"{self.order}-0").partition("-")
        if order != self.order:
            raise BadParameter("cursor", f"This cursor is of a list with order={order}.")
        return super().bind() | {"after": str(int(rank, 16))}
