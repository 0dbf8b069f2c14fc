"""The evaluations that the config file has yet to explain."""

from typing import NamedTuple

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import render


class Undecided(NamedTuple):
    evaluation: str
    without_source: int  # grades
    scores: int  # grades whose score has no threshold
    lowest: float | None
    highest: float | None
    words: list[str]  # that have no meaning


def evaluations(engine: Engine) -> list[Undecided]:
    return [Undecided(**row) for row in engine.rows(render("reports/setup/sql/undecided.sql"))]
