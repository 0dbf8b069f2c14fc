"""R4, for twins: two instrumentations tell of one call, in spans that no id and no nesting joins."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING

from truecount_queries.periods import SECOND
from truecount_queries.rules import keys
from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.traces.tree import Node

if TYPE_CHECKING:
    from truecount_queries.rules.traces.copies import Copy, Identified

# A log record is written when its call has ended, and two about one call come close together.
LOGGED_WITHIN, LOGGED_TOGETHER = 10 * SECOND, SECOND
# Twins in different traces find each other by the stretches of time that they share.
STRETCH, LONGEST = 256 * SECOND, 7200 * SECOND
SEVERAL = "several"

_DATE = re.compile(r"[-@_](20\d\d-?[01]\d-?[0-3]\d|latest)$")


def join_within(copies: list["Copy"]) -> dict[str, list["Copy"]]:
    """Gives the twins of one trace one key. Returns the calls that may have one elsewhere, by likeness."""
    is_mixed = len(copies) > 1 and len({copy.node.span.instrumentation for copy in copies}) > 1
    if is_mixed:
        _join_recorded(copies)
    alike: dict[str, list[Copy]] = {}
    for copy in copies:
        call, usage = copy.sighting, copy.sighting.usage
        if usage.input_tokens and call.form == "span" and (model := usage.model) and not copy.joined_as:
            likeness = f"{call.service} {_family(model)} {usage.input_tokens} {usage.output_tokens or 0}"
            alike.setdefault(likeness, []).append(copy)
    for likeness, its in alike.items() if is_mixed else ():
        joined = _join_all(its)
        alike[likeness] = [copy for copy in its if copy not in joined]
    return alike


def meeting_places(single: dict[str, list["Copy"]]) -> dict[str, str]:
    """The names that a trace shares with any that may hold its calls' twins, each with who recorded those."""
    places: dict[str, str] = {}
    for likeness, copies in single.items():
        for copy in copies:
            call, logged = copy.sighting, copy.node.span.logged
            first, last = call.start - LOGGED_WITHIN * logged, call.end + LOGGED_TOGETHER * logged
            who = copy.node.span.instrumentation
            for stretch in range(max(first, last - LONGEST) // STRETCH, last // STRETCH + 1):
                if places.setdefault(name := f"{keys.TWINS}{stretch} {likeness}", who) != who:
                    places[name] = SEVERAL
    return places


def join_across(traces: Iterable["Identified"]) -> None:
    first: dict[str, list[Copy]] = {}
    several: dict[str, list[Copy]] = {}
    for trace in traces:
        for likeness, copies in trace.single.items():
            if first.setdefault(likeness, copies) is not copies:
                several.setdefault(likeness, [*first[likeness]]).extend(copies)
    for copies in several.values():
        _join_all(copies)


def _join_all(alike: list["Copy"]) -> set["Copy"]:
    if len({copy.node.span.instrumentation for copy in alike}) < 2:
        return set()
    groups = list(_nested(alike))
    for group in groups:
        _join(group, "twin")
    return {copy for group in groups for copy in group}


def _nested(copies: list["Copy"]) -> Iterator[list["Copy"]]:
    """Each call goes with the one that holds it most closely, which leaves the most for the others."""
    groups: list[list[Copy]] = []
    # By who recorded a group, whether it has an id, and whether a log record began it: its end and number.
    open_to: defaultdict[tuple[frozenset[str], bool, bool], list[tuple[int, int]]] = defaultdict(list)
    for copy in sorted(copies, key=_outermost_first):
        call, logged = copy.sighting, copy.node.span.logged
        mine, has_id = call.instrumentations, bool(copy.response_id)
        holders = []
        for kind, ends in open_to.items():
            theirs, they_have_id, by_a_log = kind
            if mine.isdisjoint(theirs) and not (has_id and they_have_id) and (logged or not by_a_log):
                late = LOGGED_TOGETHER if by_a_log else LOGGED_WITHIN * logged
                place = bisect_left(ends, (call.end - late, 0))
                if place < len(ends) and ends[place][0] <= call.end + LONGEST:
                    holders.append((ends[place], kind, place))
        if holders:
            entry, kind, place = min(holders, key=itemgetter(0))
            del open_to[kind][place]
            groups[entry[1]].append(copy)
            insort(open_to[mine | kind[0], has_id or kind[1], kind[2]], entry)
        else:
            insort(open_to[mine, has_id, logged], (call.end, len(groups)))
            groups.append([copy])
    return (group for group in groups if len(group) > 1)


def _join_recorded(copies: list["Copy"]) -> None:
    """What the SDK records by hand comes after the call, so only the counts and the decision can tell."""
    recorded = [copy for copy in copies if _is_recorded(copy) and copy.sighting.usage.input_tokens]
    blocks = {copy.node.parent for copy in recorded}
    if not recorded or len(recorded) == len(copies):
        return
    traced: defaultdict[tuple[object, ...], list[Copy]] = defaultdict(list)
    nearest: dict[Node, Node | None] = {}
    for copy in sorted(copies, key=_earliness, reverse=True):
        if copy.sighting.form == "span" and not _is_recorded(copy):
            traced[_block_of(copy.node, blocks, nearest), *_counts(copy), bool(copy.response_id)].append(copy)
    ids = {copy.response_id for copy in copies if not _is_recorded(copy)}
    taken = {copy.response_id for copy in recorded} - {""}  # their ids have joined those already
    for copy in sorted(recorded, key=_earliness):
        if copy.response_id and copy.response_id in ids:
            continue
        for with_id in (False,) if copy.response_id else (True, False):
            others = traced[copy.node.parent, *_counts(copy), with_id]
            while others and others[-1].response_id in taken:
                others.pop()
            if others:
                other = others.pop()
                _join([other, copy], "recorded")
                other.stands_for = (copy,)
                break


def _block_of(node: Node, blocks: set[Node | None], nearest: dict[Node, Node | None]) -> Node | None:
    """The nearest of some spans above it. `nearest` remembers the way."""
    path, above = [], node.parent
    while above and above not in blocks and above not in nearest:
        path.append(above)
        above = above.parent
    block = nearest.get(above, above) if above else None
    nearest.update(dict.fromkeys(path, block))
    return block


def _join(group: list["Copy"], how: str) -> None:
    """An id names the call, if any of them has one."""
    named = next((copy for copy in group if copy.response_id), group[0])
    for copy in group:
        if copy is not group[0]:
            copy.joined_as = how
        for its in (copy, *copy.stands_for):
            its.key, its.cache_hit = named.key, named.cache_hit


def _is_recorded(copy: "Copy") -> bool:
    return copy.node.span.instrumentation.startswith(f"{dialects.SDK_SCOPE} ")


def _counts(copy: "Copy") -> tuple[int | None, int]:
    return copy.sighting.usage.input_tokens, copy.sighting.usage.output_tokens or 0


def _outermost_first(copy: "Copy") -> tuple[int, int, str, str]:
    return copy.sighting.start, -copy.sighting.end, copy.node.id, copy.key


def _earliness(copy: "Copy") -> tuple[int, str]:
    return copy.sighting.start, copy.key


@lru_cache(maxsize=1024)
def _family(model: str) -> str:
    """One library may add the provider or the date to a model's name."""
    return _DATE.sub("", model.lower().rpartition("/")[2])
