"""What an answer leaves out or rests on, as warnings."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from truecount_api.answers.envelope import Row, coded, run_beside
from truecount_api.answers.parameters import Described
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries.schema.sources import sources_in, stated_as

_NOTES = {
    "unscored": (
        "unscored_grades",
        "Grades with no known label or threshold, which are neither right nor wrong",
    ),
    "error": ("grader_errors", "Grades whose grader failed, which are neither right nor wrong"),
    "unmatched": ("unmatched_grades", "Grades that match no decision yet, and are not counted"),
    "void": ("voided_grades", "Grades that the configuration voids"),
    "mapped": ("mapped_source", "Grades that have their source from the configuration's map"),
    "inferred": (
        "inferred_source",
        "Grades taken as math because their evaluator calls itself deterministic",
    ),
}
NOTICES = {
    "dropped_records": "Spans that the SDK had to drop, which this lacks",
    "dropped_attributes": "Spans that lost attributes before they were sent",
    "altered_by_signoz": "Records whose key or token counts SigNoz may have altered",
    "unread_usage": "Records that look like usage or scores, and that no rule reads",
    "running_totals": "Tool calls of Spring AI 1.x, after which it states running totals of tokens",
    "estimated_usage": "Streams that seem to have stated no usage, whose tokens and cost a library estimated",
    "uncertain_cache": "Calls whose library leaves their cached tokens, and so their cost, in doubt",
    "impossible_times": "Calls and grades whose time cannot be true, and was replaced",
}


class Sums(NamedTuple):
    """Of the rows that are alike in all that a warning can be about."""

    kind: str
    in_layer: bool
    graded_by: list[str]
    step_for: list[str]
    notes: list[str]
    hint: str
    rows: int
    held_calls: int  # by decisions
    paid_calls: int
    crashed_runs: int
    crashed_usd: float

    @classmethod
    def read(cls, alike: str, *sums: Any) -> "Sums":
        kind, in_layer, graded_by, step_for, notes, hint = alike.split(",")
        sets = sources_in(int(graded_by)), sources_in(int(step_for))
        return cls(kind, in_layer == "1", *sets, notes.split(), hint, *sums)


class SelectionWarnings:
    """Everything under an answer's filters, before its source, layer and level narrow it."""

    def __init__(
        self, service: Service, scope: Described, bound: dict[str, Any], row: Row | None = None
    ) -> None:
        """`row` is the answer's own, if its query has summed this too."""
        self._service = service
        self._scope = scope
        self._level = bound.get("level")
        self._found = row or run_beside(service, "caveats", bound)
        # A run is named by its import alone, so a filter on it leaves out what was traced.
        has_imports = not scope.run and not {"all", "benchmark"}.isdisjoint(scope.layer)
        self._traced = run_beside(service, "also_traced", bound) if has_imports else None

    @cached_property
    def _rows(self) -> list[Sums]:
        row = self._found if isinstance(self._found, dict) else self._found.result()[0]
        return [Sums.read(*sums) for sums in zip(*row["for_warnings"], strict=True)]

    def of_verdicts(self, *sources: str, source_by_default: bool = False) -> list[CodedWarning]:
        """For an answer about the decisions that have a verdict from each of the sources, or about all."""

        def graded(row: Sums) -> bool:
            return all(source in row.graded_by for source in sources)

        def step(row: Sums) -> bool:
            nested_for = sources or row.graded_by
            return bool(nested_for) and all(source in row.step_for for source in nested_for)

        found = [
            *self._losses(),
            self._other_layers("Decisions", self._sum("decision", graded, in_layer=False)),
            *self._notes(sources),
        ]
        if source_by_default:
            others = self._sum("decision", lambda row: bool(row.graded_by) and not graded(row))
            message = f"Decisions left out for having no math verdict: {others:,}."
            if self._sum("decision", lambda row: "reality" in row.graded_by and not graded(row)):
                message += " For real outcomes, ask with the source reality."
            found.append(coded("other_sources", message, others))
        if self._level == "outermost":
            steps = self._sum("decision", lambda row: graded(row) and step(row))
            found.append(
                _counted("steps", "Graded steps inside graded episodes, which `level=step` counts", steps)
            )
        elif self._level == "step":
            whole = self._sum("decision", lambda row: graded(row) and not step(row))
            found.append(
                _counted("not_steps", "Decisions left out for being no step of a graded episode", whole)
            )
        if self._level != "step":
            found += self.of_last_calls(*sources)
        if len(sources) == 1 and self._level == "outermost":
            message = "Calls that are paid for again, since they are in episodes that overlap"
            found.append(_counted("overlapping_episodes", message, self.counted_again(sources[0])))
        return [warning for warning in found if warning["count"]]

    def of_spend(self) -> list[CodedWarning]:
        elsewhere = sum(row.paid_calls for row in self._rows if not row.in_layer)
        return [
            warning
            for warning in (*self._losses(), self._other_layers("Calls", elsewhere))
            if warning["count"]
        ]

    def of_last_calls(self, *sources: str) -> list[CodedWarning]:
        message = "Runs that seem graded by their last call alone, which hides the cost of the rest"
        count = max(map(self.last_calls_only, sources or ("math", "reality")))
        return [_counted("last_call_only", message, count)] if count else []

    def crashes(self, source: str) -> list[CodedWarning]:
        lost = [
            row
            for row in self._rows
            if row.in_layer and row.kind != "grader_spend" and source not in (*row.graded_by, *row.step_for)
        ]
        runs, usd = sum(row.crashed_runs for row in lost), sum(row.crashed_usd for row in lost)
        message = (
            f"Runs that ended in an error with no {source} verdict, and so count as neither right nor wrong:"
            f" {runs:,}. The cost per correct decision leaves out ${usd:,.6f} that crashed runs spent."
        )
        return [coded("crashed", message, runs)] if runs or usd else []

    def last_calls_only(self, source: str) -> int:
        """Where every step is graded, as many first calls are as last ones."""

        def graded(hint: str) -> int:
            return self._sum("decision", lambda row: row.hint == hint and _outermost(row, source))

        return max(graded("last_call") - graded("first_call"), 0)

    def counted_again(self, source: str) -> int:
        in_decisions = sum(row.held_calls for row in self._rows if row.in_layer and _outermost(row, source))
        distinct = sum(row.paid_calls for row in self._rows if row.in_layer and source in row.graded_by)
        # A filter can select a decision and not its calls' spend, which alone is no overlap.
        return (
            max(in_decisions - distinct, 0) if self._sum("spend", lambda row: row.hint == "in_several") else 0
        )

    def _notes(self, sources: tuple[str, ...]) -> Iterator[CodedWarning]:
        stated = {its for source in sources for its in stated_as(source)}
        notes = [(note.partition(":"), row.rows) for row in self._rows if row.in_layer for note in row.notes]
        for name, (code, message) in _NOTES.items():
            count = sum(
                n for (source, _, note), n in notes if note == name and (source in stated or not sources)
            )
            yield _counted(code, message, count)
        ambiguous = sum(
            row.rows
            for row in self._rows
            if row.in_layer and row.hint == "ambiguous_keys"
            for source, _, note in (its.partition(":") for its in row.notes)
            if note == "unmatched" and (source in stated or not sources)
        )
        message = "Grades that are not counted, since separate services state their key and they name none"
        yield _counted("ambiguous_keys", message, ambiguous)
        if "unknown" not in sources:
            unknown = self._sum("decision", lambda row: "unknown" in row.graded_by)
            yield _counted(
                "unknown_source", "Decisions with grades of unknown source, in no headline", unknown
            )

    def _losses(self) -> Iterator[CodedWarning]:
        skipped = self._service.store.count.status.progress.skipped
        yield _counted("skipped", "Traces or keys too large to count", skipped)
        if self._traced:
            message = (
                "Calls to an imported run's models during that run, which count twice if they are its own"
            )
            yield _counted("also_traced", message, self._traced.result()[0]["traced_calls"])
        for code, message in NOTICES.items():
            yield _counted(
                code, message, sum(row.rows for row in self._rows if row.in_layer and row.hint == code)
            )

    def _other_layers(self, what: str, count: int) -> CodedWarning:
        message = f"{what} left out for being in a layer other than online"
        return _counted("other_layers", message, count if self._scope.layer_by_default else 0)

    def _sum(self, kind: str, test: Callable[[Sums], bool], *, in_layer: bool = True) -> int:
        return sum(
            row.rows for row in self._rows if (row.kind, row.in_layer) == (kind, in_layer) and test(row)
        )


def unpriced(what: str, count: int) -> list[CodedWarning]:
    message = f"{what} of unknown cost, left out of the money figures, which are therefore partial"
    return [_counted("unpriced", message, count)] if count else []


def _counted(code: str, message: str, count: int) -> CodedWarning:
    return coded(code, f"{message}: {count:,}.", count)


def _outermost(row: Sums, source: str) -> bool:
    return source in row.graded_by and source not in row.step_for
