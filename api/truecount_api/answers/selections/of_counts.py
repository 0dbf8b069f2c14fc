"""The decisions behind the counts. Coverage and crashes are of calls and runs, and so have none."""

from truecount_api.answers.envelope import Answer
from truecount_api.answers.selections.filters import Selections, filters_of, narrowed, of_figures, selected
from truecount_api.answers.shapes import Agreement, Breakdown, Correction, Headline


def headline(answer: Answer[Headline]) -> Selections:
    return of_figures("", filters_of(answer), answer["data"])


def breakdown(answer: Answer[Breakdown]) -> Selections:
    filters, by = filters_of(answer), answer["data"]["by"]
    # A reason may be shown redacted, and would then select other decisions than its own.
    for at, row in enumerate([] if "reason" in by else answer["data"]["rows"]):
        yield from of_figures(f"rows/{at}/", narrowed(filters, {key: row[key] for key in by}), row)


def correction(answer: Answer[Correction]) -> Selections:
    """The flattering figure counts some decisions twice, so no list adds up to it."""
    filters = filters_of(answer)
    yield "true/priced", selected(filters, cost="known")
    yield "true/correct", selected(filters, answer["data"]["true"]["correct"], verdict="correct")


def agreement(answer: Answer[Agreement]) -> Selections:
    data = answer["data"]
    filters = filters_of(answer) | {"source": data["a"], "other_source": data["b"]}
    for name, size, by_a, by_b in (
        ("both", data["both"], "correct", "correct"),
        ("only_a", data["only_a"], "correct", "incorrect"),
        ("only_b", data["only_b"], "incorrect", "correct"),
        ("neither", data["neither"], "incorrect", "incorrect"),
    ):
        yield name, selected(filters, size, verdict=by_a, other_verdict=by_b)
