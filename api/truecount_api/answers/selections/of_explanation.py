"""The decisions behind an explanation. An effect is a difference, and so has those of both periods."""

from truecount_api.answers.books.explain.shapes import Explanation
from truecount_api.answers.envelope import Answer
from truecount_api.answers.selections.filters import Selections, filters_of, narrowed, of_figures


def explain(answer: Answer[Explanation]) -> Selections:
    data, bound = answer["data"], answer["query"]["parameters"]
    for side, figures in (("baseline", data["baseline"]), ("candidate", data["candidate"])):
        filters = filters_of(answer) | {end: bound[f"{side}_{end}"] for end in ("from", "to")}
        yield from of_figures(f"{side}/", filters, figures)
        for at, row in enumerate(data["rows"]):
            its = narrowed(filters, {key: row[key] for key in data["by"]})
            yield from of_figures(f"rows/{at}/{side}/", its, row[side])
