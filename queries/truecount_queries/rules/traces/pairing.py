"""R4: which of several like spans tell of one piece of work, as far as their times and ids can tell."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple, TypeAlias, TypeVar

from truecount_queries.periods import SECOND

# A log record is written when its call has ended, and two about one call come close together.
LOGGED_WITHIN, LOGGED_TOGETHER = 10 * SECOND, SECOND
LONGEST = 7200 * SECOND
# A framework calls its handlers in turn, so the span that starts second may also end second.
STAGGERED = SECOND // 4

# The names under which a trace seeks twins, each with the instrumentations that tell of all its work there.
Places: TypeAlias = dict[str, frozenset[str]]

_Work = TypeVar("_Work")


class Told(NamedTuple):
    """Who tells of a piece of work, and what they call it."""

    instrumentations: frozenset[str]
    names: frozenset[str]
    has_id: bool
    logged: bool = False

    def fits(self, inner: "Told") -> bool:
        return (
            self.instrumentations.isdisjoint(inner.instrumentations)
            and not self.names.isdisjoint(inner.names)
            and not (self.has_id and inner.has_id)
            and (inner.logged or not self.logged)
        )


def nested(
    outermost_first: Iterable[tuple[_Work, int, int, Told]], *, by_any_name: bool
) -> list[list[_Work]]:
    """Groups the spans that tell of one piece of work. Each comes with its start and its end.

    A span joins the group that holds it most tightly, which leaves the wider groups for other spans. It must
    share a name with the group's first member, or with any member if `by_any_name`.
    """
    groups: list[list[_Work]] = []
    open_to: defaultdict[Told, list[tuple[int, int]]] = defaultdict(list)  # groups' ends and numbers
    for work, start, end, mine in outermost_first:
        holders = []
        after_a_span = LOGGED_WITHIN if mine.logged else min(STAGGERED, max(end - start, 0) // 2)
        for theirs, ends in open_to.items():
            if theirs.fits(mine):
                late = LOGGED_TOGETHER if theirs.logged else after_a_span
                place = bisect_left(ends, (end - late, 0))
                if place < len(ends) and ends[place][0] <= end + LONGEST:
                    holders.append((ends[place], theirs, place))
        if holders:
            entry, theirs, place = min(holders, key=itemgetter(0))
            del open_to[theirs][place]
            groups[entry[1]].append(work)
            names = theirs.names | mine.names if by_any_name else theirs.names
            both = theirs.instrumentations | mine.instrumentations
            insort(open_to[Told(both, names, theirs.has_id or mine.has_id, theirs.logged)], entry)
        else:
            insort(open_to[mine], (end, len(groups)))
            groups.append([work])
    return [group for group in groups if len(group) > 1]
