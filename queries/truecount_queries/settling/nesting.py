"""Which calls lie in which episodes, and which episodes inside which (R11)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain

from truecount_queries import keys
from truecount_queries.settling.work import Work


def enrol(work: Work, calls_of: Mapping[str, Sequence[str]]) -> None:
    """Lists an episode's calls while it has a grade: once, however many traces and names grade it."""
    regraded = list(filter(keys.is_episode, work.changes("grade")))
    work.fetch(("episode", "grade"), regraded)
    for episode in regraded:
        listed, graded = work.get("episode", episode).get(""), bool(work.subs("grade", episode))
        if graded != bool(listed):
            calls = listed["call_keys"] if listed else calls_of[episode]
            work.put("episode", episode, "", {"call_keys": calls} if graded else None)
            for call in calls:
                work.put("member", call, episode, {"size": len(calls)} if graded else None)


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

    sizes: dict[str, int] = {}

    @cache
    def holders(call: str) -> set[str]:
        members = work.get("member", call)
        sizes.update((episode, row["size"]) for episode, row in members.items())
        return set(members)

    for episode, calls in alive.items():
        # A relative shares at least two calls, so the commonest one, perhaps a cached response
        # that a million episodes hold, need not be searched.
        *rarer, commonest = sorted(map(holders, calls), key=len)
        shared = Counter(chain.from_iterable(rarer))
        del shared[episode]
        for other, count in shared.items():
            count += other in commonest
            size = sizes[other]
            if count in (size, len(calls)):
                inner, outer = (other, episode) if count == size else (episode, other)
                work.put("nesting", inner, outer, {"place": "above"})
                work.put("nesting", outer, inner, {"place": "below"})
