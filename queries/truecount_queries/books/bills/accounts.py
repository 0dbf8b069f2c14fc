"""Whether two exports are of one account. Many name none, so their keys and their amounts must tell.

A fresh export repeats the earlier one's amounts, but for its last day, which may have grown since.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from truecount_queries.books.bills.exports import Export, Size, size
from truecount_queries.books.bills.lines import BillLine

_TELLING = 10  # times its rounding. Two accounts may well have the same amount if it is smaller
_TELLING_DAYS = 3  # in common. With fewer, whatever differs is taken for a correction
_SLIGHT = Decimal("0.05")  # of a day, which late charges may add to it or a credit take from it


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


def apart_from(export: Export, earlier: Collection[Export]) -> set[Export]:
    """Those that tell of other charges than it does, and so add to it."""
    keys = {*export.key_ids, *export.key_names}
    has_known_key = any(keys.intersection([*its.key_ids, *its.key_names]) for its in earlier)
    apart = (its for its in earlier if _are_apart(export, its))
    return {its for its in apart if has_known_key or not _may_have_new_keys(export, its)}


def is_in_doubt(overlaps: Sequence[Overlap]) -> bool:
    """Whether an export is so unlike the earlier ones that it may be another account's, or only a part."""
    charged = [its for its in overlaps if its.earlier_lines or its.new.lines[its.day]]
    if not any(size(its.earlier_lines).amount for its in charged):
        return False
    new = overlaps[0].new
    if new.as_newest or new.kind == "calls":
        return False
    if any(_may_have_new_keys(new, other) for other in {other for its in charged for other in its.earlier}):
        return True
    unlike = [its for its in charged if not _is_fresh(its)]
    if len(unlike) * 2 <= len(charged):
        return False
    earlier = {other for its in unlike for other in its.earlier}
    if any(_lacks_some_of(new, other) for other in earlier):
        return True
    if all((new.account and new.account == its.account) or _share_an_id(new, its) for its in earlier):
        return False
    return any(len(its.earlier) > 1 for its in unlike) or not _is_correction(charged, unlike)


def _are_apart(a: Export, b: Export) -> bool:
    if _have_other_names(a, b):
        return True
    # If only one was given a name, it may be a fresh export of the other all the same.
    return a.account != b.account and (_differ_in_keys_or_projects(a, b) or not _repeats(a, b))


def _may_have_new_keys(new: Export, earlier: Export) -> bool:
    """Whether only keys part them, and they share just the day on which one ends, so amounts cannot tell."""
    first, second = sorted((earlier, new), key=lambda its: its.last_day)
    day = first.last_day
    return (
        first.days != second.days
        and first.days & second.days == {day}
        and first.sizes[day].amount <= second.sizes[day].amount
        and _are_apart(new, earlier)
        and not _are_apart(replace(new, key_ids=(), key_names=()), earlier)
    )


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
    last = min(a.last_day, b.last_day)
    shared = ((day, a.sizes[day], b.sizes[day]) for day in a.days & b.days if a.kind != "calls")
    pairs = [(one, other) for day, one, other in shared if day != last or one.equals(other)]
    are_same = [one.equals(other) for one, other in pairs if _is_telling(one) or _is_telling(other)]
    are_same = are_same or [one == other for one, other in pairs if one.amount or other.amount]
    return sum(are_same) * 2 > len(are_same)


def _is_telling(charges: Size) -> bool:
    return charges.amount > _TELLING * charges.rounding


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


def _is_correction(charged: Sequence[Overlap], unlike: Sequence[Overlap]) -> bool:
    """A correction leaves some days or models alone, or changes all days alike, or slightly one way."""
    pairs = [(its.new.sizes[its.day], size(its.earlier_lines)) for its in unlike]
    return (
        len(charged) < _TELLING_DAYS
        or sum(map(_leaves_a_model_alone, charged)) * 3 >= len(charged)
        or _are_in_proportion(pairs)
        or any(
            all(0 < way * (now.amount - before.amount) <= _SLIGHT * before.amount for now, before in pairs)
            for way in (1, -1)
        )
    )


def _leaves_a_model_alone(overlap: Overlap) -> bool:
    """An export that lacks one of the earlier models was filtered, and so is no correction."""
    sides = overlap.new.lines[overlap.day], overlap.earlier_lines
    pairs = [
        [size([line for line in lines if line.model_id == model]) for lines in sides]
        for model in {line.model_id for line in overlap.earlier_lines}
    ]
    telling = [(now, before) for now, before in pairs if _is_telling(before)]
    return all(now.amount for now, _ in telling) and any(now.equals(before) for now, before in telling)


def _are_in_proportion(pairs: Sequence[tuple[Size, Size]]) -> bool:
    if not all(now.amount > 0 and before.amount > 0 for now, before in pairs):
        return False
    most_now, most_before = max(pairs, key=lambda pair: pair[1].amount)
    ratio = most_now.amount / most_before.amount
    slack = most_now.rounding + ratio * most_before.rounding
    return all(
        now.equals(Size(ratio * before.amount, ratio * before.rounding + slack)) for now, before in pairs
    )
