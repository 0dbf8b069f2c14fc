"""One period of an explanation, as the store has it."""

from collections import defaultdict
from collections.abc import Sequence

from truecount_api.answers import counts
from truecount_api.answers.advice import evidence
from truecount_api.answers.advice.evidence import Evidence, Key
from truecount_api.answers.envelope import Row, run
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.answers.shapes import Headline
from truecount_api.answers.warnings import SelectionWarnings
from truecount_api.server.service import Service

MAX_LABELS = 1000  # that are looked at, when no key is given
_OF_THE_HEADLINE = (
    "decisions",
    "correct",
    "correct_rate",
    "spend",
    "unpriced_decisions",
    "priced_correct",
    "cost_per_correct_usd",
)


class Side:
    def __init__(
        self, service: Service, selection: BreakdownParameters, groupings: Sequence[Key], limit: int
    ) -> None:
        """It reads up to `limit` slices of each grouping."""
        keys = list(dict.fromkeys(key for by in groupings for key in by))
        bound = selection.bind()
        asked = bound | {"by": keys, "groupings": [[], *(list(by) for by in groupings)], "limit": limit}
        self.slices: defaultdict[Key, dict[Key, Row]] = defaultdict(dict)  # by grouping, and then by values
        for row in run(service, "slices", asked):
            self.slices[tuple(row["grouped_by"])][tuple(row["slice"])] = row

        found = Evidence(service, selection, (), ("decision_type",))
        self.sample = found.samples().get(())
        self.coverage = {kind: evidence.coverage(row) for (kind,), row in found.work("decision_type").items()}
        # Data may arrive between two queries, and the effects must still add up to the change.
        own = self.slices[()].get(()) or dict.fromkeys(_OF_THE_HEADLINE, 0)
        whole = found.whole | {name: own[name] for name in _OF_THE_HEADLINE}
        if not own["decisions"]:
            whole |= {"correct_rate": None, "cost_per_correct_usd": None}
        self.headline: Headline = {
            **counts.figures(whole, bound["source"], self.sample),
            **counts.crashes(whole),
            "coverage": whole["coverage"],
        }
        usual = SelectionWarnings(service, selection, bound, whole)
        self.warnings = counts.warnings(service, usual, selection, bound, [whole])


def labels(service: Service, selection: BreakdownParameters) -> list[Row]:
    """The rows of the query `slice_keys`."""
    return run(service, "slice_keys", selection.bind() | {"limit": MAX_LABELS})
