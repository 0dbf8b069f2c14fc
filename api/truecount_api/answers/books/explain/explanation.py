"""Why the cost per correct decision changed between two periods."""

import time
from collections.abc import Iterator, Sequence
from math import isclose
from typing import NamedTuple

from truecount_analysis.changes import grading, split
from truecount_analysis.changes.sums import Slice
from truecount_analysis.statistics import costs
from truecount_api.answers.advice import drift
from truecount_api.answers.advice.evidence import Key
from truecount_api.answers.books.explain import keys, wording
from truecount_api.answers.books.explain.parameters import ExplainParameters, Span
from truecount_api.answers.books.explain.shapes import (
    Effects,
    Explanation,
    PriceParts,
    SliceChange,
    SliceFigures,
)
from truecount_api.answers.books.explain.sides import Side
from truecount_api.answers.books.explain.usage import Usage
from truecount_api.answers.envelope import Answer, Row, answer, coded
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.answers.shapes import CodedWarning, Headline
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue


class Moved(NamedTuple):
    """A slice, with its rows of the query `slices`."""

    values: Key
    before: Row | None
    after: Row | None
    effects: split.Effects


def explain(service: Service, asked: ExplainParameters) -> Answer[Explanation]:
    now, zone = time.time_ns(), periods.zone(asked.tz)
    spans = asked.spans(now)

    def during(start: int, end: int) -> BreakdownParameters:
        return asked.selection(start=periods.rfc3339(start), to=periods.rfc3339(end))

    selections = [during(*span) for span in spans]
    names = [wording.name_of(span, zone) for span in spans]
    earlier, later = sorted(spans)
    bound = during(earlier.start, later.end).bind() | {"by": asked.by}
    for name, span in zip(("baseline", "candidate"), spans, strict=True):
        bound |= {f"{name}_from": periods.rfc3339(span.start), f"{name}_to": periods.rfc3339(span.end)}

    def read() -> tuple[Explanation, list[CodedWarning]]:
        one, other = (Side(service, selection) for selection in selections)
        by, stands_out = asked.by, False
        if not by:
            key, stands_out = keys.best(service, (one, other))
            by = [key] if key else []
        one.read_slices(by)
        other.read_slices(by)
        data: Explanation = {
            "sentence": "",
            "reason": None,
            "change_usd": None,
            "change_ci": None,
            "within_noise": None,
            "method": "shapley",
            "effects": None,
            "price_parts": None,
            "periods": {"baseline": names[0], "candidate": names[1]},
            "baseline": one.headline,
            "candidate": other.headline,
            "by": by,
            "by_basis": "asked" if asked.by else "explains_most" if stands_out else "none_stands_out",
            "rows": [],
            "rest": None,
        }
        if reason := wording.why_null(names[0], one.headline) or wording.why_null(names[1], other.headline):
            data["sentence"] = data["reason"] = f"{reason}, so there is no change to explain."
            warnings = [coded("nothing_correct", data["sentence"])]
        else:
            sides = [list(side.slices.values()) for side in (one, other)]
            usage = Usage(service.store.count.rules.prices, sides, min(later.end - 1, now))
            gaps = list(_less_graded(one, other, *names))
            whole, leader = _add_the_split(data, one, other, usage, asked.limit)
            data["sentence"] = wording.sentence(data, whole, leader, is_graded_alike=not gaps)
            warnings = [*_about_noise(data), *gaps]
        warnings += _pending(service, during(*earlier), later, now)
        for name, side in (("Baseline", one), ("Candidate", other)):
            warnings += [warning | {"message": f"{name}: {warning['message']}"} for warning in side.warnings]
        return data, warnings

    return answer(service, catalogue.find("explain", asked.version), bound, asked.wait, read)


def _add_the_split(
    data: Explanation, one: Side, other: Side, usage: Usage, limit: int
) -> tuple[split.Effects, str | None]:
    """Returns the whole of the effects, and the name of the slice that did most, if one stands out."""
    by, names = data["by"], sorted(one.slices.keys() | other.slices.keys())
    pairs = [(one.slices.get(values), other.slices.get(values)) for values in names]
    found = split.split([Slice(*map(usage.work, pair)) for pair in pairs], usage.prices)
    moved = [Moved(values, *pair, effects) for values, pair, effects in zip(names, pairs, found, strict=True)]
    moved.sort(key=lambda its: -abs(its.effects.change))
    whole = split.Effects.of_all(its.effects for its in moved)
    change = (other.headline["cost_per_correct_usd"] or 0) - (one.headline["cost_per_correct_usd"] or 0)
    interval = (
        costs.change(one.sample, other.sample, None).difference_ci if one.sample and other.sample else None
    )
    data["change_usd"], data["change_ci"] = change, interval
    data["within_noise"] = interval[0] <= 0 <= interval[1] if interval else None
    data["effects"], data["price_parts"] = _shown(whole)
    data["rows"] = [
        {**{key: value or None for key, value in zip(by, its.values, strict=True)}, **_row([its], data)}
        for its in moved[:limit]
    ]
    data["rest"] = _row(moved[limit:], data) if moved[limit:] else None
    first, *others = sorted(moved, key=lambda its: -its.effects.change * change)
    if (
        data["by_basis"] == "none_stands_out"
        or not others
        or isclose(first.effects.change, others[0].effects.change)
    ):
        return whole, None
    return whole, wording.slice_named(by, first.values, _row([first], data)["presence"])


def _shown(its: split.Effects) -> tuple[Effects, PriceParts]:
    return {
        "mix": its.mix,
        "calls": its.calls,
        "tokens": its.tokens,
        "price": its.price,
        "other_costs": its.other_costs,
        "correctness": its.correctness,
    }, {"model": its.model, "caching": its.caching, "rates": its.rates}


def _row(moved: Sequence[Moved], data: Explanation) -> SliceChange:
    whole = split.Effects.of_all(its.effects for its in moved)
    effects, price_parts = _shown(whole)
    before = _figures([its.before for its in moved if its.before], data["baseline"])
    after = _figures([its.after for its in moved if its.after], data["candidate"])
    return {
        "change_usd": whole.change,
        "presence": "new" if not before["decisions"] else "both" if after["decisions"] else "gone",
        "effects": effects,
        "price_parts": price_parts,
        "baseline": before,
        "candidate": after,
    }


def _figures(rows: Sequence[Row], whole: Headline) -> SliceFigures:
    decisions, correct, unpriced, divisor, spend = (
        sum(row[name] for row in rows)
        for name in ("decisions", "correct", "unpriced_decisions", "priced_correct", "spend")
    )
    return {
        "decisions": decisions,
        "correct": correct,
        "unpriced": unpriced,
        "share": (decisions - unpriced) / (whole["decisions"] - whole["unpriced"]),
        "spend_usd": float(spend),
        "cost_per_correct_usd": float(spend) / divisor if divisor else None,
    }


def _about_noise(data: Explanation) -> Iterator[CodedWarning]:
    if data["within_noise"]:
        yield coded("within_noise", "The change is within noise, so its effects may be chance too.")
    elif data["within_noise"] is None:
        yield coded("too_few_decisions", "There are too few cases to tell the change from noise.")


def _less_graded(one: Side, other: Side, first: str, second: str) -> Iterator[CodedWarning]:
    for more, less, periods_named in ((one, other, (first, second)), (other, one, (second, first))):
        if gap := grading.gap(more.graded, less.graded):
            yield coded("less_graded", wording.less_graded(gap, *periods_named))


def _pending(service: Service, earlier: BreakdownParameters, later: Span, now: int) -> list[CodedWarning]:
    delays = drift.delays_in(service, earlier)
    due, end = now - (delays[-1] * periods.SECOND if delays else 0), min(later.end, now)
    if end - due <= abs(end - later.start) / 100:
        return []
    message = (
        f"Outcomes of decisions since {periods.rfc3339(max(due, later.start))[:16]}Z may still be due, by how"
        " late they usually come. The first to arrive are not a fair sample."
    )
    return [coded("outcomes_pending", message)]
