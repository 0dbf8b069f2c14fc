"""The runs behind spend. Their list has the same filters, so what it sums is the figure."""

from collections.abc import Mapping
from typing import Any

from truecount_api.answers.envelope import Answer
from truecount_api.answers.selections.filters import Filters, Selections, filters_of, narrowed, selected
from truecount_api.answers.spend.parameters import OF_SPEND
from truecount_api.answers.spend.shapes import Spend

# No filter selects spend by what its grades say.
_OF_GRADES = {"evaluation", "grader", "reason", "grader_revision"}
_FLAGS = {
    "crashed_usd": "crashed",
    "looped_usd": "looped",
    "unpriced_calls": "unpriced",
    "cache_hits": "cache_hit",
}


def spend(answer: Answer[Spend]) -> Selections:
    bound, data = answer["query"]["parameters"], answer["data"]
    filters = {name: values for name, values in filters_of(answer).items() if name != "source"}
    filters |= {name: "true" if bound[name] is True else bound[name] for name in OF_SPEND if bound.get(name)}
    yield from _of_part("", filters, data)
    by = data.get("by", [])
    for at, row in enumerate(data["rows"] if by and _OF_GRADES.isdisjoint(by) else []):
        keys = {"call_model" if key == "model" else key: row[key] for key in by}
        yield from _of_part(f"rows/{at}/", narrowed(filters, keys), row)


def _of_part(path: str, filters: Filters, part: Mapping[str, Any]) -> Selections:
    narrower = {name: filters | {flag: "true"} for name, flag in _FLAGS.items() if name in part}
    for name, its in {"spend_usd": filters, **narrower}.items():
        yield f"{path}{name}", {**selected(its), "of": "runs"}
