"""How far each grader has come. It is kept in the store, for a restart and for the other instances."""

import msgspec
from msgspec import Struct

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.graders.arrivals import Arrived

# A grader that was removed keeps its row, so that it goes on from there if it comes back unchanged.
_STORED = "SELECT substring(name, 8) AS id, value FROM remembered FINAL WHERE startsWith(name, 'grader ')"


class GraderProgress(Struct, frozen=True):
    count: str = ""  # names the count that it has graded. Under another, it reads history again
    arrived: Arrived = Arrived()
    graded_until: int = 0  # all before this is graded, as far as it had `arrived`
    is_caught_up: bool = False  # its last run came to the end of its period
    # Decisions up to this time had lost data to expiry when it first ran, and are never graded.
    expired_through: int | None = None
    ran_at: int | None = None
    failure: str = ""  # the code alone, since the engine's message may quote content
    results: frozenset[str] = frozenset()  # what its rows have come to, since it last began to read history


def stored(engine: Engine) -> dict[str, GraderProgress]:
    """By each grader's `id`."""
    return {row["id"]: msgspec.json.decode(row["value"], type=GraderProgress) for row in engine.rows(_STORED)}


def store(engine: Engine, id: str, progress: GraderProgress) -> None:
    row = {"name": f"grader {id}", "value": msgspec.json.encode(progress).decode()}
    engine.insert("remembered", msgspec.json.encode(row))
