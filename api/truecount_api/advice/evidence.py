"""Reads the sums that the statistics take."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from truecount_analysis.intervals import Rate
from truecount_analysis.samples import Costs, Coverage, Pairs, Sample
from truecount_api.answer import Row, run
from truecount_api.counts import MAX_BREAKDOWN_ROWS, clusters_of, keys_of
from truecount_api.parameters import BreakdownParameters
from truecount_api.service import Service
from truecount_queries.errors import Invalid

Key = tuple[str, ...]
LISTED = 30


class Evidence:
    """Of one selection, by some keys or any of them."""

    def __init__(self, service: Service, selection: BreakdownParameters, keys: Sequence[str]) -> None:
        self._service = service
        self._keys = list(dict.fromkeys(keys))
        self._selection = selection

    @cached_property
    def _finest(self) -> list[Row]:
        return self._ask("cases", self._keys)

    @property
    def has_cases(self) -> bool:
        return any(row["decisions_with_case"] for row in self._finest)

    def values(self, key: str) -> set[str]:
        return {keys_of(row, self._keys)[self._keys.index(key)] for row in self._finest}

    def samples(self, *by: str) -> dict[Key, Sample]:
        if self.has_cases:  # which stored sums do not tell apart, and which may lie in several slices
            rows = self._ask("cases", by, by_case=True)
            return {keys_of(row, by): _sample(row) for row in rows}
        groups: defaultdict[Key, list[Sample]] = defaultdict(list)
        for row in self._finest:
            values = dict(zip(self._keys, keys_of(row, self._keys), strict=True))
            groups[tuple(values[key] for key in by)].append(_sample(row))
        return {key: Sample.of_all(samples) for key, samples in groups.items()}

    def trials_with_verdicts(self) -> Rate | None:
        rows = self._ask("trials", ()) if self.has_cases else []
        scored = sum(row["trials"] * row["cases"] for row in rows)
        tried = scored + sum(row["errors"] + row["ungraded"] for row in rows)
        return Rate((scored - sum(row["crashes"] for row in rows)) / tried, tried) if tried else None

    def work(self, *by: str) -> dict[Key, Row]:
        """The rows of the query `coverage`."""
        return {keys_of(row, by): row for row in self._ask("coverage", by)}

    def pairs(self, sides: dict[str, str], *by: str) -> dict[Key, list[Row]]:
        groups: defaultdict[Key, list[Row]] = defaultdict(list)
        for row in self._ask("pairs", by, **sides):
            groups[keys_of(row, by)].append(row)
        return groups

    def _bound(self, by: Sequence[str]) -> dict[str, Any]:
        return self._selection.model_copy(update={"by": list(by)}).bind()

    def _ask(self, query: str, by: Sequence[str], **more: Any) -> list[Row]:
        bound = self._bound(by) | more
        rows = run(self._service, query, bound | {"limit": MAX_BREAKDOWN_ROWS})
        if len(rows) == MAX_BREAKDOWN_ROWS:
            message = (
                f"This has {MAX_BREAKDOWN_ROWS:,} slices or more. Narrow the filters, or use fewer keys."
            )
            raise Invalid(message, code="too_many_rows")
        return rows


def sides_of(
    key: str, baseline: str, candidate: str, one: BreakdownParameters, other: BreakdownParameters
) -> dict[str, str]:
    """What the query `pairs` tells two sides by."""
    sides = {"side_key": key, "baseline": baseline, "candidate": candidate}
    for name, side in (("baseline", one), ("candidate", other)):
        sides |= {f"{name}_from": str(side.start), f"{name}_to": str(side.to)}
    return sides


def coverage(row: Row) -> Coverage:
    return Coverage(
        row["all_calls"],
        row["graded_calls"],
        row["decisions"],
        row["attempted"],
        row["spoilt"],
        row["evaluations"],
    )


def as_pairs(rows: Iterable[Row]) -> Pairs:
    differences: dict[float, int] = {}
    sums: defaultdict[str, Any] = defaultdict(int)
    for row in rows:
        if row["sides"] == "both":
            differences[row["difference"]] = row["cases"]
            for name in ("xx", "xy", "yx", "yy"):
                sums[name] += row[name]
        else:
            sums[row["sides"]] += row["cases"]
    return Pairs(differences, **sums)


def unknown(key: str, value: str, known: Iterable[str]) -> Invalid:
    names = sorted(filter(None, known))
    listed = ", ".join(names[:LISTED]) + (
        f", and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    )
    there = f"There are: {listed}." if names else "There is none; see `layer` and the period."
    return Invalid(f"Under these filters nothing has the {key} {value!r}. {there}", code="unknown_value")


def _sample(row: Row) -> Sample:
    return Sample(clusters_of(row), Costs(*(row[f"cost_{name}"] for name in Costs._fields)))
