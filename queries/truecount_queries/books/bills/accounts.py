"""Whether two exports are of one account. Many name none, so their keys and their amounts must tell.

A fresh export repeats the earlier one's amounts, but for its last day, which may have grown since.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from truecount_queries.books.bills.exports import Export, Size, size
from truecount_queries.books.bills.lines import BillLine

_TELLING = 10  # times its rounding. Two accounts may well have the same amount if it is smaller


class Overlap(NamedTuple):
    """A day of a new export, with the earlier ones that are taken to tell of the same charges."""

    day: date
    new: Export
    earlier: Sequence[Export]

    @property
    def earlier_lines(self) -> list[BillLine]:
        return [line for its in self.earlier for line in its.lines[self.day]]


def identified(export: Export, earlier: Iterable[Export]) -> Export:
    """Gives an export the names that it lacks, from an earlier one that is shown to be of its account."""
    alike = (its for its in earlier if _share_an_id(export, its) or _repeats(export, its))
    same = next((its for its in alike if not _have_other_names(export, its)), None)
    if not same:
        return export
    return replace(
        export,
        account=export.account or same.account,
        scope=export.scope or same.scope,
        key_ids=export.key_ids or same.key_ids,
        key_names=export.key_names or same.key_names,
    )


def are_apart(a: Export, b: Export) -> bool:
    """Whether they tell of different charges, and so add up."""
    if _have_other_names(a, b):
        return True
    # If only one was given a name, it may be a fresh export of the other all the same.
    return a.account != b.account and (_differ_in_keys_or_projects(a, b) or not _repeats(a, b))


def is_in_doubt(overlaps: Sequence[Overlap]) -> bool:
    """Whether an export is so unlike the earlier ones that it may be another account's, or only a part."""
    charged = [its for its in overlaps if its.earlier_lines or its.new.lines[its.day]]
    if not any(size(its.earlier_lines).amount for its in charged):
        return False
    new = overlaps[0].new
    unlike = [its for its in charged if not _is_fresh(its)]
    if new.as_newest or new.kind == "calls" or len(unlike) * 2 <= len(charged):
        return False
    earlier = {other for its in unlike for other in its.earlier}
    if any(_lacks_some_of(new, other) for other in earlier):
        return True
    if all((new.account and new.account == its.account) or _share_an_id(new, its) for its in earlier):
        return False
    if any(len(its.earlier) > 1 for its in unlike):
        return True
    if len(unlike) == 1:
        return _has_shrunk_unevenly(unlike[0])
    # A discount may be applied to past days.
    return not _are_in_proportion([(new.sizes[its.day], size(its.earlier_lines)) for its in unlike])


def _have_other_names(a: Export, b: Export) -> bool:
    names = (([a.account], [b.account]), ([a.scope], [b.scope]), (a.key_ids, b.key_ids))
    # Tokens are exported a product at a time, such as completions or embeddings.
    if any(_are_disjoint(*its) for its in names) or (a.kind == "usage" and _are_disjoint(a.models, b.models)):
        return True
    return _differ_in_keys_or_projects(a, b) and not _repeats(a, b)  # or else they were renamed


def _differ_in_keys_or_projects(a: Export, b: Export) -> bool:
    """Whether they share no key's name, or no project's. Only exports of one format name a project alike."""
    return not (a.key_ids and b.key_ids) and (
        _are_disjoint(a.key_names, b.key_names)
        or (a.format == b.format and _are_disjoint(a.projects, b.projects))
    )


def _share_an_id(a: Export, b: Export) -> bool:
    return bool(a.scope and a.scope == b.scope) or not set(a.key_ids).isdisjoint(b.key_ids)


def _are_disjoint(some: Collection[str], others: Collection[str]) -> bool:
    return bool(some and others) and "" not in {*some, *others} and set(some).isdisjoint(others)


def _repeats(a: Export, b: Export) -> bool:
    """Whether they have the same amounts on most days. The last day of either may be only a part."""
    pairs = {day: (a.sizes[day], b.sizes[day]) for day in a.days & b.days if a.kind != "calls"}
    telling = {
        day: one.equals(other)
        for day, (one, other) in pairs.items()
        if any(its.amount > _TELLING * its.rounding for its in (one, other))
    } or {day: one == other for day, (one, other) in pairs.items() if one.amount or other.amount}
    last = min(a.last_day, b.last_day)
    return sum(1 if is_same else -(day != last) for day, is_same in telling.items()) > 0


def _is_fresh(overlap: Overlap) -> bool:
    """Whether the new export has what the earlier ones have of the day. They may have been filtered."""
    day, new, earlier = overlap.day, overlap.new, overlap.earlier_lines
    now, before = new.sizes[day], size(earlier)
    was_last = any(its.last_day == day for its in overlap.earlier)
    is_cut_short = day == new.last_day and len(new.days) > 1 and not was_last
    topics = {(line.project, line.model_id) for line in earlier}
    of_those = size([line for line in new.lines[day] if (line.project, line.model_id) in topics])
    if now.equals(before) or (earlier and of_those.equals(before)):
        return True
    return was_last if now.amount > before.amount else is_cut_short


def _lacks_some_of(new: Export, earlier: Export) -> bool:
    """Whether it has all the earlier one's days, and yet not all of its keys or projects."""
    pairs: list[tuple[Collection[str], Collection[str]]] = [
        (new.key_ids, earlier.key_ids)
        if new.key_ids and earlier.key_ids
        else (new.key_names, earlier.key_names)
    ]
    if new.format == earlier.format and "" not in new.projects | earlier.projects:
        pairs.append((new.projects, earlier.projects))
    return new.days >= earlier.days and any(ours and set(theirs) - set(ours) for ours, theirs in pairs)


def _has_shrunk_unevenly(overlap: Overlap) -> bool:
    """A correction to a single day adds to it, changes only some of its charges, or changes all alike."""
    lines, earlier = overlap.new.lines[overlap.day], overlap.earlier_lines
    pairs = [
        (size(_of(lines, topic)), size(_of(earlier, topic)))
        for topic in {(line.model_id, line.part) for line in earlier if line.billed_usd}
    ]
    return (
        overlap.new.format == overlap.earlier[0].format
        and len(pairs) > 1
        and size(lines).amount < size(earlier).amount
        and not any(now.equals(before) for now, before in pairs)
        and not _are_in_proportion(pairs)
    )


def _of(lines: Iterable[BillLine], topic: tuple[str, str]) -> list[BillLine]:
    return [line for line in lines if (line.model_id, line.part) == topic]


def _are_in_proportion(pairs: Sequence[tuple[Size, Size]]) -> bool:
    if not all(now.amount > 0 and before.amount > 0 for now, before in pairs):
        return False
    most_now, most_before = max(pairs, key=lambda pair: pair[1].amount)
    ratio = most_now.amount / most_before.amount
    slack = most_now.rounding + ratio * most_before.rounding
    return all(
        now.equals(Size(ratio * before.amount, ratio * before.rounding + slack)) for now, before in pairs
    )
