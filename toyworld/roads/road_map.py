"""The road map, and the fastest ways across it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, product

import networkx as nx

from toyworld.chance import chance

SIDE = 5

Road = tuple[str, str, float]
Route = tuple[str, ...]


class RoadMap:
    """One-way roads between junctions, each with its time in minutes."""

    def __init__(self, name: str, roads: Iterable[Road]) -> None:
        self.name = name
        self.roads = list(roads)
        self._graph: nx.DiGraph[str] = nx.DiGraph()
        self._graph.add_weighted_edges_from(self.roads)
        self._fastest = dict(nx.all_pairs_dijkstra_path_length(self._graph))
        self.junctions = sorted(self._graph)

    def exits(self, junction: str) -> dict[str, float]:
        """The minutes to each junction that is one road away."""
        return {end: road["weight"] for end, road in sorted(self._graph[junction].items())}

    def minutes(self, route: Sequence[str]) -> float:
        return float(sum(self._graph[start][end]["weight"] for start, end in pairwise(route)))

    def fastest_minutes(self, start: str, end: str) -> float:
        return float(self._fastest[start][end])

    def minutes_by_exit(self, start: str, end: str) -> dict[str, float]:
        """The best time from `start` to `end` by way of each road out."""
        return {
            via: minutes + self._fastest[via][end]
            for via, minutes in self.exits(start).items()
            if end in self._fastest[via]
        }

    def fastest_route(self, start: str, end: str) -> Route:
        # Walked here so that ties break by name, whatever order networkx would take them in.
        route = [start]
        while route[-1] != end:
            options = self.minutes_by_exit(route[-1], end)
            route.append(min(options, key=options.__getitem__))
        return tuple(route)


def draw_map(seed: int) -> RoadMap:
    """A grid of streets, each direction with its own time, and some one-way diagonals."""

    def junction(row: int, column: int) -> str:
        return f"J{row * SIDE + column + 1}"

    roads = []
    for row, column in product(range(SIDE), repeat=2):
        for down, right in product((-1, 0, 1), repeat=2):
            if (down, right) == (0, 0) or not (0 <= row + down < SIDE and 0 <= column + right < SIDE):
                continue
            start, end = junction(row, column), junction(row + down, column + right)
            if down and right and chance(seed, "diagonal", start, end) > 0.15:
                continue
            # Half minutes add up exactly in binary, so equal routes are equal everywhere.
            roads.append((start, end, 2 + int(15 * chance(seed, "minutes", start, end)) / 2))
    return RoadMap(f"map{seed}", roads)
