"""Which episodes lie inside which (R11). That a single call does, its `member` rows say already."""

from collections import Counter
from functools import cache
from itertools import chain

from truecount_queries.settling.work import Work, name_of


def nest(work: Work) -> None:
    """An episode's calls never change, so only one that comes or goes changes the nesting."""
    episodes = set(work.changes("episode"))
    work.fetch(("episode", "nesting"), episodes)
    alive = {key: row["call_keys"] for key in episodes for row in work.get("episode", key).values()}
    for episode in episodes - alive.keys():
        for other in work.subs("nesting", episode):
            work.put("nesting", episode, other, None)
            work.put("nesting", other, episode, None)

    work.fetch(("member",), chain.from_iterable(alive.values()))

    @cache
    def holders(call: str) -> dict[str, int]:
        return {name_of(sub): row["size"] for sub, row in work.get("member", call).items()}

    for episode, calls in alive.items():
        # A relative shares at least two calls, so the commonest one, perhaps a cached response
        # that a million episodes hold, need not be searched.
        *rarer, commonest = sorted(map(holders, calls), key=len)
        shared = Counter(chain.from_iterable(rarer))
        del shared[episode]
        for other, count in shared.items():
            count += other in commonest
            size = next(held[other] for held in rarer if other in held)
            if count in (size, len(calls)):
                inner, outer = (other, episode) if count == size else (episode, other)
                work.put("nesting", inner, outer, {"place": "above"})
                work.put("nesting", outer, inner, {"place": "below"})
