"""Signs of a broken grader, in how the models score on one kind of decision."""

from collections.abc import Mapping
from typing import NamedTuple

ENOUGH = 10  # decisions; with fewer, either sign is ordinary luck
ALIKE = 0.02


class Score(NamedTuple):
    correct: int
    decisions: int


def scoring_zero(models: Mapping[str, Score]) -> list[str]:
    return sorted(model for model, score in models.items() if score.decisions >= ENOUGH and not score.correct)


def all_alike(models: Mapping[str, Score]) -> bool:
    rates = [score.correct / score.decisions for score in models.values() if score.decisions >= ENOUGH]
    return len(rates) > 1 and round(max(rates) - min(rates), 9) <= ALIKE
