"""How a run is set up."""

from dataclasses import dataclass
from typing import Literal

Layer = Literal["contract", "regression", "interactive"]


@dataclass(frozen=True)
class Setup:
    """The settings that decide a run's results. A run can be resumed only with the same ones."""

    layer: Layer = "contract"
    agent: str | None = None  # a reference or a URL
    suite: str | None = None
    model: str | None = None
    sandbox: str | None = None
    user: str | None = None  # a URL
    user_model: str | None = None
    price: tuple[float, float] | None = None  # dollars for a million of the agent's input and output tokens
    agent_revision: str | None = None
    environment_revision: str | None = None
    trials: int = 1
    seed: int = 0
    timeout: float = 120
    max_steps: int = 100


@dataclass(frozen=True)
class Limits:
    concurrency: int | None = None
    budget: float | None = None
    time_limit: float | None = None


def is_url(text: str | None) -> bool:
    return bool(text and text.startswith(("http://", "https://")))
