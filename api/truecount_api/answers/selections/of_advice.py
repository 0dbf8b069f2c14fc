"""The decisions behind advice. A cascade's figures are expectations over trials, and so have none."""

from truecount_api.answers.advice.drift import LISTED
from truecount_api.answers.advice.shapes import Comparison, Drift, Errors, Judges, Routing
from truecount_api.answers.envelope import Answer
from truecount_api.answers.selections.filters import (
    Filters,
    Selections,
    during,
    filters_of,
    narrowed,
    of_figures,
    selected,
)


def compare(answer: Answer[Comparison]) -> Selections:
    data, bound = answer["data"], answer["query"]["parameters"]
    for side, figures in (("baseline", data["baseline"]), ("candidate", data["candidate"])):
        if data["by"] == "period":
            filters = filters_of(answer) | {end: bound[f"{side}_{end}"] for end in ("from", "to")}
        else:
            filters = narrowed(filters_of(answer), {bound["side_key"]: bound[side]})
        yield from of_figures(f"{side}/", filters, figures)
        for at, row in enumerate(data["slices"]):
            yield f"slices/{at}/{side}_rate", selected(narrowed(filters, {row["key"]: row["value"]}))
        for name, flips in (("improved", data["improved"]), ("regressed", data["regressed"])):
            for at, flip in enumerate(flips["examples"]):
                yield f"{name}/examples/{at}/{side}_rate", selected(narrowed(filters, {"case": flip["case"]}))


def routing(answer: Answer[Routing]) -> Selections:
    filters = filters_of(answer)
    for at, row in enumerate(answer["data"]["rows"]):
        for nth, its in enumerate(row["models"]):
            cell = narrowed(filters, {"decision_type": row["decision_type"], "lead_model": its["model"]})
            yield from of_figures(f"rows/{at}/models/{nth}/", cell, its)


def drift(answer: Answer[Drift]) -> Selections:
    """Mixes and graded shares are of calls, and so have none."""
    data, bound = answer["data"], answer["query"]["parameters"]
    # The rate of the whole may leave out the types that only one window has.
    has_lone_types = len(data["untested"]) == LISTED or any(
        list(row["slice"]) == ["decision_type"] and row["reason"] in ("new", "gone")
        for row in data["untested"]
    )
    for window, start, end, size in (
        ("reference", bound["reference_from"], bound["reference_to"], data["reference_decisions"]),
        ("recent", bound["from"], bound["to"], data["recent_decisions"]),
    ):
        whole = filters_of(answer) | {"from": start, "to": end}
        filters = during(whole, start, data["lateness"]["due_before"])
        yield f"{window}_decisions", selected(filters, size)
        for at, row in enumerate(data["rows"]):
            is_whole_rate = row["measure"] == "correct_rate" and not row["slice"]
            path, its = f"rows/{at}/{window}", narrowed(filters, row["slice"])
            if row["measure"] == "cost_per_decision":
                yield path, selected(its, cost="known")
            elif row["measure"] == "correct_rate" and not (is_whole_rate and has_lone_types):
                yield path, selected(its, size if is_whole_rate else None)


def judges(answer: Answer[Judges]) -> Selections:
    bound = answer["query"]["parameters"]
    for at, row in enumerate(answer["data"]["rows"]):
        path = f"rows/{at}/"
        stated = {
            "judge": row["grader"],
            "judge_revision": row["grader_revision"],
            "against": bound["against"],
            "correctness": bound["correctness"],
            # Under narrower filters a list could assume otherwise, so it is told.
            "asks_correctness": "true" if row["asks_correctness"] == "assumed" else None,
        }
        filters = filters_of(answer) | {"question": row["evaluation"]}
        filters |= {name: value for name, value in stated.items() if value}
        passed = (
            row["checked"] - row["wrong"] - row["false_fails"] + row["false_passes"] + row["unchecked_passed"]
        )
        yield f"{path}judged", selected(filters, row["judged"])
        yield f"{path}passed", selected(filters, passed, judge_said="correct")
        yield f"{path}unchecked", selected(filters, row["unchecked"], truth="unchecked")
        yield from _of_errors(path, filters, row)
        for nth, its in enumerate(row["models"]):
            yield from _of_errors(f"{path}models/{nth}/", narrowed(filters, {"model": its["model"]}), its)


def _of_errors(path: str, filters: Filters, its: Errors) -> Selections:
    yield f"{path}checked", selected(filters, its["checked"], truth="checked")
    yield f"{path}wrong", selected(filters, its["wrong"], truth="incorrect")
    yield f"{path}right", selected(filters, its["checked"] - its["wrong"], truth="correct")
    yield (
        f"{path}false_passes",
        selected(filters, its["false_passes"], truth="incorrect", judge_said="correct"),
    )
    yield f"{path}false_fails", selected(filters, its["false_fails"], truth="correct", judge_said="incorrect")
