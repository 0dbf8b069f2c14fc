"""Reads the sums that the statistics take."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from truecount_analysis.advice.regressions import Tried
from truecount_analysis.statistics.intervals import Rate
from truecount_analysis.statistics.samples import Coverage, Pairs, Sample
from truecount_api.answers.counts import MAX_BREAKDOWN_ROWS, in_cases, independent, keys_of, may_cluster
from truecount_api.answers.envelope import Row, coded, run
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.server.service import Service
from truecount_queries.errors import Invalid

Key = tuple[str, ...]
LISTED = 30
ONE_LOOK = coded(
    "one_look",
    "`samples_needed` is for a new and larger run."
    " If you add to this one, ask with `method=confidence_sequence`.",
)


class Evidence:
    """Of one selection, by each of some groupings. It takes one scan, and another if decisions cluster."""

    def __init__(self, service: Service, selection: BreakdownParameters, *groupings: Sequence[str]) -> None:
        self._service = service
        self._selection = selection
        self._groupings = [list(by) for by in dict.fromkeys(map(tuple, groupings))]
        self._keys = list(dict.fromkeys(key for by in groupings for key in by))

    @cached_property
    def _sums(self) -> list[Row]:
        return self._ask("evidence", self._keys)

    @cached_property
    def _by_case(self) -> list[Row]:
        return self._ask("cases", self._keys)

    @cached_property
    def whole(self) -> Row:
        """It has the fields of the query `headline`, which has a row even when nothing is selected."""
        found = (row for _, row in self._grouped(self._sums, ()))
        return next(found, None) or self._ask("headline", ())[0]

    @cached_property
    def trials(self) -> list[Row]:
        """The rows of the query `trials`."""
        return self._ask("trials", ())

    @property
    def has_cases(self) -> bool:
        return any(row["decisions_with_case"] for row in self._sums)

    def samples(self, *by: str) -> dict[Key, Sample]:
        if self.has_cases or any(map(may_cluster, self._sums)):
            return {key: in_cases(row) for key, row in self._grouped(self._by_case, by)}
        return {key: independent(row) for key, row in self._grouped(self._sums, by) if row["decisions"]}

    def trials_with_verdicts(self) -> Rate | None:
        rows = self.trials
        scored = sum(row["trials"] * row["cases"] for row in rows)
        tried = scored + sum(row["errors"] + row["ungraded"] for row in rows)
        return Rate((scored - sum(row["crashes"] for row in rows)) / tried, tried) if tried else None

    def trials_by_case(self) -> dict[str, Tried]:
        return {row["case_id"]: Tried(row["trials"], row["passes"]) for row in self._ask("case_trials", ())}

    def work(self, *by: str) -> dict[Key, Row]:
        """The rows of the query `evidence`."""
        return {key: row for key, row in self._grouped(self._sums, by) if row["has_work"]}

    def work_of_every_type(self, *by: str) -> dict[Key, Row]:
        if not self._selection.decision_type:
            return self.work(*by)
        return Evidence(self._service, self._selection.model_copy(update={"decision_type": []}), by).work(*by)

    def pairs(self, sides: dict[str, str]) -> dict[Key, dict[Key, list[Row]]]:
        """By the grouping, and then by its keys' values."""
        rows = self._ask("pairs", self._keys, **sides)
        found: dict[Key, dict[Key, list[Row]]] = {tuple(by): {} for by in self._groupings}
        for by, groups in found.items():
            for key, row in self._grouped(rows, by):
                groups.setdefault(key, []).append(row)
        return found

    def _grouped(self, rows: list[Row], by: Sequence[str]) -> Iterator[tuple[Key, Row]]:
        assert list(by) in self._groupings
        for row in rows:
            if row["grouped_by"] == list(by):
                values = dict(zip(self._keys, keys_of(row, self._keys), strict=True))
                yield tuple(values[key] for key in by), row

    def _ask(self, query: str, by: Sequence[str], **more: Any) -> list[Row]:
        bound = self._selection.model_copy(update={"by": list(by)}).bind() | more
        rows = run(self._service, query, bound | {"groupings": self._groupings, "limit": MAX_BREAKDOWN_ROWS})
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


def coverage_by_type(kept: Collection[str], work: Mapping[str, Row]) -> dict[str, Coverage]:
    """Of some types. If only grades state the type, each has a share of the ungraded calls."""
    found = {kind: coverage(work[kind]) for kind in kept if kind in work}
    if "" in work and "" not in found and not work[""]["decisions"]:
        graded = sum(row["graded_calls"] for row in work.values())
        share = sum(its.graded_calls for its in found.values()) / max(graded, 1)
        found[""] = Coverage(round(work[""]["all_calls"] * share))
    return found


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


def unknown(key: str, value: str, known: Iterable[str], parameter: str) -> Invalid:
    names = sorted(filter(None, known))
    listed = ", ".join(names[:LISTED]) + (
        f", and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    )
    there = f"There are: {listed}." if names else "There is none; see `layer` and the period."
    return Invalid(
        f"Under these filters nothing has the {key} {value!r}. {there}",
        code="unknown_value",
        parameter=parameter,
    )
