"""R9: what an episode states beyond its calls' costs is also a cost of any episode around it."""

from decimal import Decimal

from truecount_queries.rules.decisions import costs, description
from truecount_queries.rules.decisions.subjects import Subject


def stated_cost(episode: Subject) -> Decimal | None:
    return costs.stated_of_episode(description.telling_grades(episode))[0]


def within(episode: Subject, calls: list[Subject]) -> tuple[list[Decimal | None], list[int]]:
    """A row's `inner_costs` and `inner_places`. Of episodes that overlap, the largest counts."""
    stating = [(its, usd) for its in episode.below if its.calls and (usd := stated_cost(its)) is not None]
    amounts: list[Decimal | None] = []
    places: dict[Subject, int] = {}
    for inner, usd in sorted(stating, key=lambda its: (-len(its[0].calls), its[0].key)):
        if places.keys().isdisjoint(inner.calls):
            amounts.append(usd)
            places |= dict.fromkeys(inner.calls, len(amounts))
    if not amounts:
        return [], []
    numbers = [places.get(call, len(amounts) + 1) for call in calls]
    return amounts + [None] * (len(places) < len(calls)), numbers
