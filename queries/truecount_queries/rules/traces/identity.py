"""R4: what all of an id's mentions together show it to be."""

from collections.abc import Collection
from operator import attrgetter

from truecount_queries.rules.records import Mention, Value
from truecount_queries.rules.traces.repeats import CACHED_AFTER


class Identity(Value, frozen=True):
    called: bool = True  # some call has the id, and not only grades
    shared: bool = False
    cached_after: int | None = None  # a call that starts later, and in none of the first runs, is a cache hit
    first_runs: frozenset[str] = frozenset()

    def is_cache_hit(self, start: int, run: str) -> bool:
        return self.cached_after is not None and start > self.cached_after and run not in self.first_runs


ONE_CALL = Identity()


def judge(mentions: Collection[Mention]) -> Identity:
    calls = [mention for mention in mentions if mention.by_call]
    shared = len(mentions) > 1 and _is_shared(sorted(calls or mentions))
    if shared or not calls:
        return Identity(bool(calls), shared)
    cached_after = _answered(calls).end + CACHED_AFTER
    return Identity(True, False, cached_after, frozenset(c.run for c in calls if c.start <= cached_after))


def witnesses(mentions: Collection[Mention]) -> tuple[Mention, ...]:
    """Picks a few mentions that give the same judgement as all of them, even after more arrive.

    The oldest are chosen, since their traces are the least likely to change.
    """
    evidence = sorted([mention for mention in mentions if mention.by_call] or mentions)
    if not evidence:
        return ()
    chosen = {*_apart(evidence)}
    for field in ("input_tokens", "output_tokens", "place"):
        chosen.update(_differing(evidence, field))
    if (identity := judge(evidence)).cached_after is not None:
        first = [mention for mention in reversed(evidence) if mention.start <= identity.cached_after]
        chosen.update({mention.run: mention for mention in first}.values(), [_answered(evidence)])
    return tuple(sorted(chosen))


def _answered(calls: list[Mention]) -> Mention:
    """Returns the first mention to end, among those that state the most token counts.

    A request that runs in the background gets its id at once, and its tokens only when it is fetched.
    """
    return min(calls, key=lambda call: ((call.input_tokens < 0) + (call.output_tokens < 0), call.end))


def _is_shared(evidence: list[Mention]) -> bool:
    """An id is shared if its mentions differ in tokens and in place, and do not all overlap."""
    ended, later = _apart(evidence)
    tokens = max(len(_differing(evidence, field)) for field in ("input_tokens", "output_tokens"))
    return later.start > ended.end and tokens > 1 and len(_differing(evidence, "place")) > 1


def _apart(evidence: list[Mention]) -> tuple[Mention, Mention]:
    """Returns the first mention to end, and the first to start after that, or else the last to start."""
    ended = min(evidence, key=attrgetter("end"))
    return ended, next((mention for mention in evidence if mention.start > ended.end), evidence[-1])


def _differing(evidence: list[Mention], field: str) -> list[Mention]:
    """Returns the first mention of each of the field's first two known values."""
    found: dict[object, Mention] = {}
    for mention in evidence:
        if (value := getattr(mention, field)) != -1 and found.setdefault(value, mention) and len(found) == 2:
            break
    return list(found.values())
