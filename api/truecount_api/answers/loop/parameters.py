"""What a caller may ask of the loop, or tell it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from truecount_api.answers.loop.shapes import Queue, Status
from truecount_api.answers.parameters import Described, Moment, Parameters, Values

QUEUED: tuple[Status, ...] = ("open", "promoted", "reopened")

Factor = Annotated[
    float | None,
    Field(
        ge=1e-9, le=1e9, description="For `override`: this factor of the rank, in place of the computed one."
    ),
]
Name = Annotated[str, Field(max_length=200)]


class Clustered(Described):
    evaluation: Annotated[Values, Field(description="Only the clusters of these evaluations.")]

    def bind(self) -> dict[str, Any]:
        # As a filter of grades, it would change which decisions count as having failed.
        return Described.bind(self.model_copy(update={"evaluation": []})) | {"grader": []}


def online() -> dict[str, Any]:
    """What reviews are about: all that is online."""
    return Clustered.model_validate({}).bind()


class CandidatesParameters(Clustered):
    queue: list[Queue] = Field([], description="Only the clusters in one of these.")
    status: list[Literal[Status, "all"]] = Field(list(QUEUED), description="Only clusters with this status.")
    limit: int = Field(20, ge=1, le=1000, description="Rows in a page.")
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,9}$", description="The last page's `next`.")


class Reviewing(Parameters):
    reviewer: Name = Field("", description="Who does this, for the log.")
    note: str = Field("", max_length=2000, description="Why, for the log.")
    expect: Literal[Status, "merged"] | None = Field(
        None, description="Refuse unless the candidate still has this status."
    )


class ReviewParameters(Reviewing):
    action: Literal["dismiss", "merge", "override", "fixed", "reopen"] = Field(description="What to do.")
    into: str | None = Field(None, description="For `merge`: the candidate that takes this one in.")
    at: Moment | None = Field(None, description="For `fixed`: when the fix went live. Default: now.")
    agent_revision: str | None = Field(None, description="For `fixed`: it went live with this revision.")
    impact: Factor = None
    likelihood: Factor = None
    reproducibility: Factor = None
    coverage_gap: Factor = None
    cost: Factor = None


class PromoteParameters(Reviewing):
    cases: int = Field(1, ge=1, le=20, description="The most cases to draft, each from another example.")
    example: str | None = Field(None, description="Draft from the decision with this id.")
    dry_run: bool = Field(False, description="Draft, and store nothing.")


class RegisteredCase(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: Name
    fingerprint: Name
    expectations: Name
    candidate: Name = ""
    reviewed: str = Field("", pattern=r"^([0-9]{4}-[0-9]{2}-[0-9]{2})?$")
    given: Name
    grader_revision: Name


class Registration(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run: str
    cases: list[RegisteredCase] = Field(max_length=5000)
