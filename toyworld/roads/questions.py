"""The three decision types, each with its answer key."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from toyworld.roads.road_map import RoadMap, Route

TIERS = ("easy", "medium", "hard")


@dataclass(frozen=True)
class Question(ABC):
    type: ClassVar[str]

    map: RoadMap
    start: str

    @property
    def case(self) -> str:
        return f"{self.map.name}/{self.type}/{self.subject}"

    @property
    def difficulty(self) -> str:
        return "easy" if self.roads_ahead <= 2 else "medium" if self.roads_ahead <= 4 else "hard"

    @property
    @abstractmethod
    def subject(self) -> str:
        """What sets this question apart from the others of its type."""

    @property
    @abstractmethod
    def roads_ahead(self) -> int:
        """How many roads a driver must look ahead."""

    @abstractmethod
    def right_answers(self) -> list[str]: ...

    @abstractmethod
    def wrong_answers(self) -> list[str]:
        """Plausible mistakes."""

    def journeys(self) -> dict[str, float]:
        """The minutes on clear roads that follow from each answer. Empty if nobody sets off."""
        return {}


@dataclass(frozen=True)
class RouteChoice(Question):
    """Which of two routes is faster?"""

    type = "route_choice"

    a: Route
    b: Route

    @property
    def subject(self) -> str:
        return f"{self.start}-{self.a[-1]}"

    @property
    def roads_ahead(self) -> int:
        return min(len(self.a), len(self.b)) - 1

    def right_answers(self) -> list[str]:
        return _least(self.journeys())

    def wrong_answers(self) -> list[str]:
        return _rest(self.journeys())

    def journeys(self) -> dict[str, float]:
        return {"A": self.map.minutes(self.a), "B": self.map.minutes(self.b)}


@dataclass(frozen=True)
class JourneyTime(Question):
    """How many minutes does the fastest journey take?"""

    type = "journey_time"

    end: str

    @property
    def subject(self) -> str:
        return f"{self.start}-{self.end}"

    @property
    def roads_ahead(self) -> int:
        return len(self.map.fastest_route(self.start, self.end)) - 1

    @property
    def minutes(self) -> float:
        return self.map.fastest_minutes(self.start, self.end)

    def right_answers(self) -> list[str]:
        return [f"{self.minutes:g}"]

    def wrong_answers(self) -> list[str]:
        return [f"{self.minutes * factor:g}" for factor in (0.5, 0.75, 1.25, 1.5)]


@dataclass(frozen=True)
class NextJunction(Question):
    """Which junction is next on the fastest way to `end`? With no `end`, which is nearest?"""

    type = "next_junction"

    end: str | None = None

    @property
    def subject(self) -> str:
        return f"{self.start}-{self.end or 'nearest'}"

    @property
    def roads_ahead(self) -> int:
        return 1 if self.end is None else len(self.map.fastest_route(self.start, self.end)) - 1

    def right_answers(self) -> list[str]:
        return _least(self.journeys() or self.map.exits(self.start))

    def wrong_answers(self) -> list[str]:
        return _rest(self.journeys() or self.map.exits(self.start))

    def journeys(self) -> dict[str, float]:
        return {} if self.end is None else self.map.minutes_by_exit(self.start, self.end)


def _least(minutes: dict[str, float]) -> list[str]:
    return [answer for answer, taken in minutes.items() if taken == min(minutes.values())]


def _rest(minutes: dict[str, float]) -> list[str]:
    return [answer for answer in minutes if answer not in _least(minutes)]
