"""The public types. All data in them is what JSON can hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol


class ToolError(Exception):
    """A tool's own refusal or failure. The agent sees its message, and may try again."""


class InfrastructureError(Exception):
    """For an agent to raise when its model's provider fails. The trial then neither passes nor fails."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object"})
    """A JSON Schema of the arguments."""
    _: KW_ONLY
    returns: Mapping[str, Any] | None = None
    """A JSON Schema of the result."""
    read_only: bool = False


class Environment(Protocol):
    """What tools act on. One is made for each trial. It may have a `revision`."""

    def reset(self, state: Any, seed: int) -> None:
        """Begin from a case's initial state, which is None if it gives none."""

    def execute(self, tool: str, arguments: dict[str, Any]) -> Any:
        """The tool's result. Raise `ToolError` for what the agent should see as a failure."""

    def state(self) -> Any:
        """The current state, for graders. The agent never sees it."""


@dataclass(kw_only=True)
class Turn:
    """What an agent is called with, once for each message of the user's. It returns its reply as text."""

    messages: list[dict[str, str]]
    """The conversation so far, each with a `role` and its `content`."""
    tools: Sequence[Tool]
    execute: Callable[[str, dict[str, Any]], Any]
    record_response: Callable[..., None]
    """Records a call to a model, as `Decision.record_response` does."""
    seed: int = 0
    memory: dict[str, Any] = field(default_factory=dict)
    """The agent's own storage, which lasts for one trial."""

    @property
    def text(self) -> str:
        """The latest message."""
        return self.messages[-1]["content"]

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """Calls a tool and returns its result, or raises `ToolError`."""
        return self.execute(tool, arguments)


@dataclass(frozen=True)
class Action:
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    result: Any = None
    error: str | None = None
    heard: str = ""
    """The user's latest message at the time."""
    state: Any = None
    """The environment's state after the action. A replay has none."""


@dataclass(frozen=True, kw_only=True)
class Trajectory:
    answer: str = ""
    """The agent's last reply."""
    replies: Sequence[str] = ()
    """All the agent's replies, one for each turn."""
    actions: Sequence[Action] = ()
    messages: Sequence[Mapping[str, str]] = ()
    initial_state: Any = None
    state: Any = None
    """The environment's state at the end. A replay has none."""


@dataclass(frozen=True)
class Grader:
    """Code that proves a trajectory right or wrong. Cases name it."""

    name: str
    test: Callable[[Trajectory], bool]
    _: KW_ONLY
    revision: str | int
    wrong: Trajectory
    """A trajectory that the grader must reject, or no run starts."""
    right: Trajectory | None = None
    """A trajectory that the grader must accept."""
    needs_state: bool = False
    """Whether the grader reads the environment's state. If so, a replay leaves it out."""


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The environment, tools, graders and components that cases refer to by name. A case holds no code."""

    environment: Callable[[], Environment] | None = None
    tools: Sequence[Tool] = ()
    graders: Sequence[Grader] = ()
    components: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
