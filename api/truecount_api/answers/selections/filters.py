"""The filters of `/decisions` that select what an answer has counted."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from truecount_api.answers.envelope import Answer
from truecount_api.answers.parameters import BUCKETS, FILTERS
from truecount_api.answers.shapes import Selection
from truecount_queries import periods

Filters = dict[str, str | list[str]]
Selections = Iterator[tuple[str, Selection]]  # each with its figure's path in `data`

# A filter with one of these values does nothing, and is left out.
_IDLE = {
    "from": periods.rfc3339(0),
    "to": periods.rfc3339(periods.END_OF_TIME),
    "tz": "UTC",
    "level": "outermost",
}


def filters_of(answer: Answer[Any]) -> Filters:
    """They come from the receipt, where relative times and defaults are resolved."""
    bound = answer["query"]["parameters"]
    labels = zip(bound["label_keys"], bound["label_values"], strict=True)
    return {
        **{
            name: bound[name] for name in ("from", "to", "tz", "source", "level", *FILTERS) if bound.get(name)
        },
        **{f"label.{key}": values for key, values in labels},
        "layer": bound["layer"] or ["all"],
    }


def selected(filters: Filters, decisions: int | None = None, **more: str) -> Selection:
    stated = {name: value for name, value in (filters | more).items() if value != _IDLE.get(name)}
    return {"filters": stated, "decisions": decisions}


def narrowed(filters: Filters, keys: Mapping[str, str | None]) -> Filters:
    """To one row of a breakdown. The empty text selects what states no value."""
    found = filters | {key: [value or ""] for key, value in keys.items() if key not in BUCKETS}
    for unit in BUCKETS:
        if first := keys.get(unit):
            found = during(found, *_bucket(unit, first))
    return found


def during(filters: Filters, start: str, end: str) -> Filters:
    """The part of the filters' period that lies between these times."""
    zone = periods.zone(str(filters.get("tz", "UTC")))
    starts, ends = (
        [periods.parse(name, str(text), zone, 0) for text in (filters[name], other)]
        for name, other in (("from", start), ("to", end))
    )
    return filters | {"from": periods.rfc3339(min(max(starts), min(ends))), "to": periods.rfc3339(min(ends))}


def of_figures(path: str, filters: Filters, figures: Mapping[str, Any]) -> Selections:
    """Of a headline's figures. Its rate and its spend rest on all of its `decisions`."""
    yield f"{path}decisions", selected(filters, figures["decisions"])
    yield f"{path}correct", selected(filters, figures["correct"], verdict="correct")
    if lacking := figures["unpriced"]:
        each = figures["cost_per_correct_usd"]
        # The divisor is not in the answer, but follows from the quotient unless that is 0.
        divisor = 0 if each is None else round(figures["spend_usd"] / each) if each else None
        yield f"{path}unpriced", selected(filters, lacking, cost="unknown")
        yield f"{path}priced", selected(filters, figures["decisions"] - lacking, cost="known")
        yield f"{path}priced_correct", selected(filters, divisor, cost="known", verdict="correct")


def _bucket(unit: str, first: str) -> tuple[str, str]:
    """Days are given as dates, since in some zones they are not all of one length."""
    if unit == "hour":
        return first, (datetime.fromisoformat(first) + timedelta(hours=1)).isoformat()
    later = date.fromisoformat(first) + timedelta(days={"day": 1, "week": 7, "month": 31}[unit])
    return first, (later.replace(day=1) if unit == "month" else later).isoformat()
