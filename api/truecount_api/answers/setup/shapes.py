"""The shapes of the answers about the config file."""

from typing import Literal

from typing_extensions import TypedDict

from truecount_api.server.config_watch import ConfigState


class AttributeProposal(TypedDict):
    """`mapped` is an active line of the file, and `suggested` a comment. `read` needs no line at all.

    `examples` is empty if they are content and the caller is not the administrator.
    """

    attribute: str
    use: str
    status: Literal["mapped", "suggested", "read"]
    traces: int
    values: int
    examples: list[str]
    note: str | None


class UndecidedEvaluation(TypedDict):
    """How many of its grades need a source or a threshold, and its words that need a meaning."""

    evaluation: str
    without_source: int
    scores: int
    lowest: float | None
    highest: float | None
    words: list[str]


class GraderProposal(TypedDict):
    """`file` is where the config file expects its `sql`."""

    evaluation: str
    source: str
    summary: str
    why: str
    file: str
    sql: str


class Proposals(TypedDict):
    """`text` is the config file. `scope` is what an import of outcomes by key needs, if anything."""

    sampled_traces: int
    attributes: list[AttributeProposal]
    evaluations: list[UndecidedEvaluation]
    graders: list[GraderProposal]
    scope: Literal["episode"] | None
    text: str


class ConfigStatus(TypedDict):
    """`file_sha256` is of the file that was last taken up. The rows are those of a recount under way."""

    state: ConfigState
    file: str
    file_sha256: str | None
    fault: str | None
    rows_done: int | None
    rows_total: int | None
