"""One period of an explanation, as the store has it."""

import json
from collections import defaultdict
from collections.abc import Sequence

from truecount_analysis.changes.grading import Graded
from truecount_analysis.statistics.samples import Coverage, Sample
from truecount_api.answers import counts
from truecount_api.answers.advice.evidence import Key
from truecount_api.answers.counts import MAX_BREAKDOWN_ROWS
from truecount_api.answers.envelope import Row, run
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.answers.shapes import Headline
from truecount_api.answers.warnings import SelectionWarnings
from truecount_api.server.service import Service
from truecount_queries.errors import Invalid


class Side:
    def __init__(self, service: Service, selection: BreakdownParameters) -> None:
        self._service = service
        self.bound = selection.bind()
        [row] = run(service, "period", self.bound)
        self._whole = row
        self.sample = self._sample()
        self.slices: dict[Key, Row] = {}
        self.graded = _graded(row)
        usual = SelectionWarnings(service, selection, self.bound, row)
        self.warnings = counts.warnings(service, usual, selection, self.bound, [row])

    @property
    def headline(self) -> Headline:
        figures = counts.figures(self._whole, self.bound["source"], self.sample)
        return {**figures, **counts.crashes(self._whole), "coverage": self._whole["coverage"]}

    @property
    def repeats(self) -> float:
        """How many decisions there are in the case or conversation of the average decision."""
        return self.sample.clusters.size_squares / self.sample.decisions if self.sample else 1

    def read_slices(self, by: Sequence[str]) -> None:
        rows = run(self._service, "slices", self.bound | {"by": list(by), "limit": MAX_BREAKDOWN_ROWS + 2})
        if len(rows) > MAX_BREAKDOWN_ROWS + 1:
            message = f"This has over {MAX_BREAKDOWN_ROWS:,} slices. Narrow the filters, or use fewer keys."
            raise Invalid(message, code="too_many_rows", parameter="by")
        self.slices = {tuple(row["slice"]): row for row in rows[1:]}
        # Data may have changed since the first query, and the effects must still add up to the change.
        self._whole = self._whole | (rows[0] if rows else {"cost_per_correct_usd": None})

    def _sample(self) -> Sample | None:
        if counts.may_cluster(self._whole):
            for row in run(self._service, "cases", self.bound | {"groupings": [[]], "limit": 1}):
                return counts.in_cases(row)
        return counts.independent(self._whole) if self._whole["decisions"] else None


def _graded(row: Row) -> dict[str, Graded]:
    evaluations: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for names, decisions in zip(*row["by_evaluation"], strict=True):
        decision_type, evaluation = json.loads(names)
        evaluations[decision_type][evaluation] = decisions
    return {
        name: Graded(Coverage(calls, graded_calls, decisions, evaluations=evaluations[name]), usd)
        for name, calls, graded_calls, decisions, usd in zip(*row["by_type"], strict=True)
    }
