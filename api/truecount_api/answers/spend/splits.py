"""Every call and dollar once: in all, and split by keys."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, cast

from truecount_api.answers.counts import keys_of, shown_keys
from truecount_api.answers.decisions import grade_words
from truecount_api.answers.envelope import Answer, Row, answer, coded, run
from truecount_api.answers.parameters import BUCKETS
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.spend.parameters import MAX_ROWS, OF_SPEND, SpendParameters
from truecount_api.answers.spend.shapes import Spend, SpendPart, SpendSums, UnpricedParts
from truecount_api.answers.warnings import SelectionWarnings, unpriced
from truecount_api.server.service import Service
from truecount_queries.errors import BadParameter, Invalid
from truecount_queries.reports import catalogue

_SUMMED = [name for name in SpendPart.__annotations__ if not name.endswith(("_share", "_rate"))]


def spend(service: Service, asked: SpendParameters, *, with_content: bool = False) -> Answer[Spend]:
    if asked.limit and not asked.by:
        raise BadParameter("limit", "`limit` needs `by`.")
    is_plain = not asked.by and not any(getattr(asked, name) for name in OF_SPEND)
    query = catalogue.find("spend" if is_plain else "spend_by", asked.version)
    # One row more than is wanted tells whether there are others.
    bound = asked.bind() | {"limit": (asked.limit or MAX_ROWS) + 1}

    def read() -> tuple[Spend, list[CodedWarning]]:
        if is_plain:
            [row] = run(service, query, bound)
            usual = SelectionWarnings(service, asked, bound, row)
            data = _plain(row | {"all_spend_usd": row["spend"]})
        else:
            usual = SelectionWarnings(service, asked, bound | {"by": []})
            data = _split(service, query, bound, asked)
        if "reason" in asked.by and not with_content:
            grade_words.redact_reasons(service, data["rows"])
        found = unpriced("Calls and other costs", data["unpriced_calls"]) + usual.of_spend()
        found += _unstated_labels(data)
        return data, found + usual.of_last_calls(*filter(None, [asked.source]))

    return answer(service, query, bound, asked.wait, read)


def _unstated_labels(data: Spend) -> list[CodedWarning]:
    """A label that is misspelt, or not yet mapped, would otherwise give one nameless row and no reason."""
    rows = [] if data.get("rest") else data.get("rows", [])
    labels = [key for key in data.get("by", []) if key.startswith("label.")]
    if not rows or not (unstated := [key for key in labels if not any(row[key] for row in rows)]):
        return []
    message = (
        f"None of this spend has {' or '.join(unstated)}. `truecount values --of labels` lists the labels"
        " that there are, and `truecount init` proposes attributes to map as labels."
    )
    return [coded("unstated_labels", message, len(unstated))]


def _plain(row: Row) -> Spend:
    found = {name: row.get(f"all_{name}", row.get(name)) for name in SpendSums.__annotations__}
    return cast(Spend, _as_floats(found))


def _split(service: Service, query: catalogue.Query, bound: dict[str, Any], asked: SpendParameters) -> Spend:
    rows, rest = run(service, query, bound), None
    total = _sums(rows)
    if len(rows) == bound["limit"]:
        if not asked.limit:
            message = f"This has over {MAX_ROWS:,} rows. Narrow the filters, use fewer keys, or set `limit`."
            raise Invalid(message, code="too_many_rows")
        # This is no part of the receipt, whose SQL gives the rows.
        total = _sums(service.store.engine.rows(query.tailored(bound | {"by": []})))
        rows, rest = rows[:-1], total.copy()
        rest.subtract(_sums(rows))
    if not asked.by:
        return _plain({f"all_{name}": total[f"all_{name}"] for name in _SUMMED})
    # The sort is stable, so within each period the dearest stay first.
    rows.sort(key=lambda row: keys_of(row, [key for key in asked.by if key in BUCKETS]))
    lacking = {part: total[f"{part}_unpriced"] for part in UnpricedParts.__annotations__}
    return {
        **_part(total),
        "by": asked.by,
        "rows": [{**shown_keys(row, asked.by, asked.tz), **_part(row)} for row in rows],
        "rest": None if rest is None else _part(rest),
        "unpriced_in": cast(UnpricedParts, lacking),
    }


def _sums(rows: Iterable[Row]) -> Counter[str]:
    """Dollars are still decimals here, so the sums are exact."""
    total: Counter[str] = Counter()
    for row in rows:
        total.update({name: value for name, value in row.items() if not name.startswith("by_")})
    return total


def _part(sums: Mapping[str, Any]) -> SpendPart:
    part = _as_floats({name: sums[f"all_{name}"] for name in _SUMMED})
    answered = part["calls"] + part["cache_hits"]
    part["cached_input_share"] = (
        part["cached_input_tokens"] / part["input_tokens"] if part["input_tokens"] else None
    )
    part["cache_hit_rate"] = part["cache_hits"] / answered if answered else None
    return cast(SpendPart, part)


def _as_floats(row: Row) -> Row:
    return {name: float(value) if name.endswith("_usd") else value for name, value in row.items()}
