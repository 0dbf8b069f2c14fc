"""Which questions a seed asks, and in what order."""

from collections.abc import Iterable, Iterator
from itertools import permutations, zip_longest

from toyworld.chance import chance, digest
from toyworld.roads.questions import TIERS, JourneyTime, NextJunction, Question, RouteChoice
from toyworld.roads.road_map import RoadMap, draw_map
from truecount import TruecountError


def exam(seed: int, size: int | None = None) -> list[Question]:
    """`size` questions of each type, or all that the map has.

    Types and tiers take turns, so a run that is cut short stays balanced, and a small exam is the
    beginning of a larger one.
    """
    road_map = draw_map(seed)
    trips = list(permutations(road_map.junctions, 2))
    nearest = [NextJunction(road_map, start) for start in road_map.junctions]
    by_type = [
        _by_turns(_route_choices(road_map, trips)),
        _by_turns(JourneyTime(road_map, *trip) for trip in trips),
        _by_turns([*nearest, *(NextJunction(road_map, *trip) for trip in trips)]),
    ]
    most = min(map(len, by_type))
    if size is not None and not 1 <= size <= most:
        raise TruecountError(
            "invalid_argument", f"The size must be from 1 to {most} on this map, not {size}."
        )
    return [question for turn in list(zip(*by_type, strict=False))[:size] for question in turn]


def _route_choices(road_map: RoadMap, trips: list[tuple[str, str]]) -> Iterator[Question]:
    """The fastest route against the best slower one that leaves by another road."""
    for start, end in trips:
        best = road_map.fastest_route(start, end)
        minutes = road_map.minutes_by_exit(start, end)
        for via in sorted(minutes, key=minutes.__getitem__):
            if minutes[via] > minutes[best[1]] and start not in (rest := road_map.fastest_route(via, end)):
                other = (start, *rest)
                a, b = (best, other) if chance(road_map.name, "order", start, end) < 0.5 else (other, best)
                yield RouteChoice(road_map, start, a, b)
                break


def _by_turns(questions: Iterable[Question]) -> list[Question]:
    tiers: dict[str, list[Question]] = {tier: [] for tier in TIERS}
    for question in sorted(questions, key=lambda question: digest(question.case)):
        if question.wrong_answers():
            tiers[question.difficulty].append(question)
    return [question for turn in zip_longest(*tiers.values()) for question in turn if question]
