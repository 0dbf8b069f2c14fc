"""The decisions behind clusters, fixes and the cases' results."""

from truecount_api.answers.envelope import Answer
from truecount_api.answers.loop.shapes import Candidate, Candidates, Loop, SuiteHealth
from truecount_api.answers.selections.filters import Filters, Selections, filters_of, narrowed, selected


def candidates(answer: Answer[Candidates]) -> Selections:
    for at, row in enumerate(answer["data"]["rows"]):
        yield f"rows/{at}/size", selected(filters_of(answer), row["size"], candidate=row["id"])


def candidate(answer: Answer[Candidate]) -> Selections:
    yield "size", selected(filters_of(answer), answer["data"]["size"], candidate=answer["data"]["id"])


def loop(answer: Answer[Loop]) -> Selections:
    """A fix is followed over all that is online, whatever the period of the runs."""
    for at, row in enumerate(answer["data"]["rows"]):
        for side, rate in (("before", row["before"]), ("after", row["after"])):
            filters: Filters = {"layer": ["online"], "candidate": row["candidate"], "fix": side}
            if rate:
                yield f"rows/{at}/{side}/failures", selected(filters, rate["failures"])
                yield f"rows/{at}/{side}/decisions", selected(filters, rate["decisions"], eligible="true")


def suite(answer: Answer[SuiteHealth]) -> Selections:
    for at, row in enumerate(answer["data"]["rows"]):
        yield f"rows/{at}/case", selected(narrowed(filters_of(answer), {"case": row["case"]}))
    for at, its in enumerate(answer["data"]["latest"]):
        filters = narrowed(
            filters_of(answer), {"case": its["case"], "run": its["run"], "layer": its["layer"]}
        )
        filters |= {"source": "math", "level": "all"}
        yield f"latest/{at}/scored", selected(filters, its["scored"])
        yield f"latest/{at}/passed", selected(filters, its["passed"], verdict="correct")
