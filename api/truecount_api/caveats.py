"""What an answer leaves out or rests on, as warnings."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from truecount.answers import Caveat
from truecount_api.answer import Row, caveat, run
from truecount_api.parameters import Described
from truecount_api.service import Service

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
_BESIDE = ThreadPoolExecutor(40, "caveats")  # as many as serve requests


class Caveats:
    """Everything under an answer's filters, before its source, layer and level narrow it."""

    def __init__(self, service: Service, scope: Described, bound: dict[str, Any]) -> None:
        self._scope = scope
        self._level = bound.get("level")
        # Planning takes most of a query's time, and one core. So this runs beside the answer's own query.
        self._found = _BESIDE.submit(run, service, "caveats", bound)

    @property
    def _rows(self) -> list[Row]:
        return self._found.result()

    def of_verdicts(self, *sources: str, source_by_default: bool = False) -> list[Caveat]:
        """For an answer about the decisions that have a verdict from each of the sources, or about all."""

        def graded(row: Row) -> bool:
            return all(source in row["graded_by"] for source in sources)

        def step(row: Row) -> bool:
            nested_for = sources or row["graded_by"]
            return bool(nested_for) and all(source in row["step_for"] for source in nested_for)

        found = [
            self._skipped(),
            self._cost_left_out(),
            self._other_layers("Decisions", self._sum("decision", graded, in_layer=False)),
            *self._notes(sources),
        ]
        if source_by_default:
            others = self._sum("decision", lambda row: bool(row["graded_by"]) and not graded(row))
            found.append(_counted("other_sources", "Decisions left out for having no math verdict", others))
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
        if len(sources) == 1 and self._level == "outermost":
            message = "Runs that seem graded by their last call alone, which hides the cost of the rest"
            found.append(_counted("last_call_only", message, self.last_calls_only(sources[0])))
            message = "Calls that are paid for again, since they are in episodes that overlap"
            found.append(_counted("overlapping_episodes", message, self.counted_again(sources[0])))
        return [warning for warning in found if warning["count"]]

    def of_spend(self) -> list[Caveat]:
        elsewhere = sum(
            self._sum(fact, _any, "all_calls", in_layer=False) for fact in ("spend", "grader_spend")
        )
        return [
            warning
            for warning in (self._skipped(), self._cost_left_out(), self._other_layers("Calls", elsewhere))
            if warning["count"]
        ]

    def last_calls_only(self, source: str) -> int:
        """Where every step is graded, as many first calls are as last ones."""

        def graded(hint: str) -> int:
            return self._sum("decision", lambda row: row["hint"] == hint and _outermost(row, source))

        return max(graded("last_call") - graded("first_call"), 0)

    def counted_again(self, source: str) -> int:
        in_decisions = self._sum("decision", lambda row: _outermost(row, source), "all_calls")
        distinct = self._sum("spend", lambda row: source in row["graded_by"], "all_calls")
        # A filter can select a decision and not its calls' spend, which alone is no overlap.
        return (
            max(in_decisions - distinct, 0)
            if self._sum("spend", lambda row: row["hint"] == "in_several")
            else 0
        )

    def _notes(self, sources: tuple[str, ...]) -> Iterator[Caveat]:
        stated = {*sources, *(("math", "reality") if "provable" in sources else ())}
        notes = [
            (*note.split(":"), row["count"]) for row in self._rows if row["in_layer"] for note in row["notes"]
        ]
        for name, (code, message) in _NOTES.items():
            count = sum(n for source, note, n in notes if note == name and (source in stated or not sources))
            yield _counted(code, message, count)
        if "unknown" not in sources:
            unknown = self._sum("decision", lambda row: "unknown" in row["graded_by"])
            yield _counted(
                "unknown_source", "Decisions with grades of unknown source, in no headline", unknown
            )

    def _cost_left_out(self) -> Caveat:
        message = (
            "Episodes that state more than their calls cost, which a wider episode and the spend leave out"
        )
        return _counted(
            "cost_left_out", message, self._sum("decision", lambda row: row["hint"] == "cost_left_out")
        )

    def _skipped(self) -> Caveat:
        return _counted("skipped", "Traces or keys too large to count", self._sum("skipped", _any))

    def _other_layers(self, what: str, count: int) -> Caveat:
        message = f"{what} left out for being in a layer other than online"
        return _counted("other_layers", message, count if self._scope.layer_by_default else 0)

    def _sum(
        self, fact: str, test: Callable[[Row], bool], column: str = "count", *, in_layer: bool = True
    ) -> int:
        return sum(
            row[column]
            for row in self._rows
            if row["fact"] == fact and row["in_layer"] == in_layer and test(row)
        )


def unpriced(what: str, count: int) -> list[Caveat]:
    message = f"{what} of unknown cost, left out of the money figures, which are therefore partial"
    return [_counted("unpriced", message, count)] if count else []


def _counted(code: str, message: str, count: int) -> Caveat:
    return caveat(code, f"{message}: {count:,}.", count)


def _outermost(row: Row, source: str) -> bool:
    return source in row["graded_by"] and source not in row["step_for"]


def _any(_: Row) -> bool:
    return True
