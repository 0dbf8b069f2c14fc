"""The answers that weigh evidence, for a person to read."""

from collections.abc import Mapping
from typing import Any

from truecount import advice, answers, words
from truecount.cli.display.layout import Heading, Lines, fields, paragraph, table
from truecount.client import Answer
from truecount.words import between, count, counted, duration, money, percent, points

_EXAMPLES = 8
_UNSTATED = "(unstated)"
_METHODS = {
    "fixed_sample": "a fixed sample, which holds for one look",
    "confidence_sequence": "a confidence sequence, which holds however often you look",
}


def trials(answer: Answer[advice.Trials]) -> Lines:
    data = answer.data
    source = words.source(data["source"])
    yield Heading(f"{counted(data['trials'], 'trial')} of {counted(data['cases'], 'case')}, by {source}")
    error = data["standard_error"]
    yield from fields(
        [
            ("Pass rate", percent(data["pass_hat_k"].get("1")) + between(data["pass_rate_ci"])),
            ("Standard error", words.UNKNOWN if error is None else f"{error:.4f}, over cases"),
            ("Crashes", f"{data['crashes']:,}, counted as failures" if data["crashes"] else None),
            ("Left out", f"{counted(data['errors'], 'error')}, {data['ungraded']:,} ungraded"),
        ]
    )
    if data["cases"]:
        yield ""
        rows = ([k, percent(any_), percent(data["pass_hat_k"][k])] for k, any_ in data["pass_at_k"].items())
        yield from table(["k", "pass@k (any)", "pass^k (all)"], rows, figures=2)
        yield ""
    for name, some in (
        ("Always", data["always"]),
        ("Sometimes", data["sometimes"]),
        ("Never", data["never"]),
    ):
        if some["count"]:
            yield from paragraph(f"{name} passed: {_listed(some['count'], some['examples'])}")


def comparison(answer: Answer[advice.Comparison]) -> Lines:
    return _comparison(answer.data, answer.query["parameters"])


def gate(answer: Answer[advice.Gate]) -> Lines:
    data = answer.data
    yield Heading(f"Gate: {data['outcome'].replace('_', ' ')}")
    if not data["comparison"] or data["reason"] != data["comparison"]["reason"]:
        yield from paragraph(data["reason"])
    yield from fields(gated_on(data))
    if data["comparison"]:
        yield ""
        yield from _comparison(data["comparison"], answer.query["parameters"])


def gated_on(data: advice.Gate) -> list[tuple[str, str | None]]:
    def listed(some: advice.SomeCases | None) -> str | None:
        return _listed(some["count"], some["examples"]) if some and some["count"] else None

    kinds = {
        "rate": "the correct rate",
        "cases": "these cases alone, and not the rate on other work",
        None: None,
    }
    return [
        ("Gated on", kinds[data["kind"]]),
        ("Broken", listed(data["broken"])),
        ("Unsettled", listed(data["unsettled"])),
        ("Flaky", listed(data["flaky"])),
        ("Missing", listed(data["missing"])),
    ]


def sides(data: advice.Comparison, names: Mapping[str, Any]) -> list[list[str]]:
    """With a header."""

    def row(name: str, side: answers.Headline) -> list[str]:
        cost = words.per_correct(side["cost_per_correct_usd"], side["correct"])
        cost += between(side["cost_per_correct_ci"], money)
        return [name, f"{side['correct']:,}/{side['decisions']:,}", percent(side["correct_rate"]), cost]

    return [
        [data["by"], "Correct", "Rate", "Per correct"],
        row(f"{names['baseline']} (baseline)", data["baseline"]),
        row(names["candidate"], data["candidate"]),
    ]


def differences(data: advice.Comparison) -> list[tuple[str, str | None]]:
    cost, p_value = data["cost_per_correct_difference_usd"], data["p_value"]
    method = "paired by case" if data["paired"] else "unpaired" + ", at a common mix" * data["mix_adjusted"]
    moved = [
        f"{row['value'] or _UNSTATED} {points(row['difference'])}" for row in data["slices"] if row["moved"]
    ]
    return [
        ("Rate", points(data["difference"]) + between(data["difference_ci"], points)),
        ("Test", method + ("" if p_value is None else f", p = {p_value:.3g}")),
        ("Method", _METHODS[data["method"]]),
        (
            "Per correct",
            words.signed_money(cost) + between(data["cost_per_correct_difference_ci"], words.signed_money),
        ),
        (
            "Needed",
            f"{needed:,} more cases or decisions on each side"
            if (needed := data["samples_needed"])
            else None,
        ),
        ("Regressed", _flips(data["regressed"])),
        ("Improved", _flips(data["improved"])),
        ("Moved", "; ".join(moved)),
    ]


def _comparison(data: advice.Comparison, names: Mapping[str, Any]) -> Lines:
    source = words.source(data["baseline"]["source"])
    yield Heading(f"Verdict, by {source}: {data['verdict'].replace('_', ' ')}")
    yield from paragraph(f"{data['reason']} The margin is {data['margin'] * 100:g} points.")
    header, *rows = sides(data, names)
    yield from ("", *table(header, rows, text=[0], figures=3), "")
    yield from fields(differences(data))


def _flips(flips: advice.Flips) -> str | None:
    return _listed(flips["count"], [flip["case"] for flip in flips["examples"]]) if flips["count"] else None


def _listed(total: int, cases: list[str]) -> str:
    return f"{counted(total, 'case')} ({', '.join(cases[:_EXAMPLES])}{', ...' * (total > _EXAMPLES)})"


def routing(answer: Answer[advice.Routing]) -> Lines:
    if not answer.data["rows"]:
        yield Heading("No graded decisions that name a model")
    for number, row in enumerate(answer.data["rows"]):
        yield from [""] * bool(number)
        yield Heading(f"{row['decision_type'] or _UNSTATED}: {row['verdict']}")
        models = {model["model"]: model for model in row["models"]}
        facts = [("Current", _model(models[row["current"]]))]
        if row["verdict"] != "keep":
            ratio, needed = row["cost_ratio"], row["samples_needed"]
            facts += [
                ("Proposed", _model(models[row["proposed"]])),
                ("Cheaper", f"{ratio:,.1f} times" if ratio else "it is free"),
                (
                    "Saving",
                    f"{money(row['saving_usd'])} so far; {money(row['monthly_saving_usd'])} a month now",
                ),
                ("Needed", f"{needed:,} more cases or decisions for each" if needed else ""),
            ]
        if row["verdict"] == "switch" and row["next_to_try"]:
            facts.append(("Next to try", _model(models[row["next_to_try"]])))
        yield from fields([*facts, ("Method", _METHODS[row["method"]])])
        yield from paragraph(row["reason"], "  ")


def _model(model: advice.ModelFigures) -> str:
    return (
        f"{model['model']}: {model['correct']:,}/{model['decisions']:,},"
        f" {money(model['cost_per_decision_usd'])} each"
    )


def judges(answer: Answer[advice.Judges]) -> Lines:
    if not answer.data["rows"]:
        yield Heading("No decisions graded by ai_judge")
    for number, row in enumerate(answer.data["rows"]):
        yield from [""] * bool(number)
        judge = " ".join(filter(None, [row["grader"] or "An unnamed judge", row["grader_revision"]]))
        yield Heading(f"{judge}, on {row['evaluation']}")
        passing = "are correct" if row["asks_correctness"] else "deserve a pass"
        right, estimate = row["checked"] - row["wrong"], row["estimated_correct_rate"]
        reach = between(row["estimated_correct_rate_ci"])
        yield from fields(
            [
                ("Judged", f"{row['judged']:,}, of which {row['checked']:,} are checked"),
                (
                    "Passed",
                    (
                        f"{row['false_passes']:,} of {row['wrong']:,} wrong"
                        f" answers{between(row['false_pass_rate_ci'])}"
                    ),
                ),
                (
                    "Failed",
                    f"{row['false_fails']:,} of {right:,} right answers{between(row['false_fail_rate_ci'])}",
                ),
                ("Kappa", words.UNKNOWN if row["kappa"] is None else f"{row['kappa']:.2f}"),
                (
                    "Cost",
                    money(row["cost_usd"]) + ", by its share of the answers" * bool(row["apportioned_usd"]),
                ),
                ("Bias", "it favours its own family" if row["favours_own_family"] else None),
                (
                    "Estimate",
                    None if estimate is None else f"{percent(estimate)} of the rest {passing}{reach}",
                ),
            ]
        )
        yield from (*paragraph(row["estimate_note"], "  "), "")
        yield from table(
            ["Judged model", "Wrong, passed", "Right, failed", "Leniency"],
            (
                [
                    (model["model"] or _UNSTATED) + " (own family)" * model["own_family"],
                    f"{model['false_passes']:,}/{model['wrong']:,}",
                    f"{model['false_fails']:,}/{model['checked'] - model['wrong']:,}",
                    points(model["leniency"]),
                ]
                for model in row["models"]
            ),
            text=[0],
            figures=3,
        )


def audit_sample(answer: Answer[advice.AuditSample]) -> Lines:
    rows = answer.data["rows"]
    yield Heading(f"{counted(len({row['decision_id'] for row in rows}), 'decision')} to audit")
    yield from (
        f"{row['decision_id']}  {words.moment(row['decided_at'])}  {row['evaluation']}"
        f"  {row['decision_type'] or ''}"
        for row in rows
    )
    if rows:
        yield ""
        yield "With --format csv, put pass or fail on each `evaluation` in `label`."
        yield "Then run `truecount import grades`."


def drift(answer: Answer[advice.Drift]) -> Lines:
    data, late = answer.data, answer.data["lateness"]
    found = [row for row in data["rows"] if row["drifted"]]
    tests = counted(len(data["rows"]), "test")
    yield Heading(
        "Too little to compare" if data["drifted"] is None else f"Drift in {len(found) or 'none'} of {tests}"
    )
    yield from fields(
        [
            (
                "Decisions",
                f"{count(data['recent_decisions'])} recent, {count(data['reference_decisions'])} before",
            ),
            (
                "Grades come",
                f"half in {duration(late['median_seconds'])}, 99% in {duration(late['p99_seconds'])}",
            ),
            ("Overdue", counted(late["overdue_calls"], "call") if late["overdue_calls"] else None),
            ("Method", _METHODS[data["method"]]),
        ]
    )
    if found:
        yield ""
        yield from table(
            ["Measure", "Slice", "Before", "Recent", "p"], map(_change, found), text=[1], figures=3
        )
    if untested := data["untested"][:_EXAMPLES]:
        rows = ([its["measure"], _where(its["slice"]), its["reason"].replace("_", " ")] for its in untested)
        yield from ("", *table(["Untested", "Slice", "Why"], rows, text=[1]))


def _where(values: Mapping[str, str | None]) -> str:
    return ", ".join(value or _UNSTATED for value in values.values()) or "all"


def _change(row: advice.Change) -> list[str]:
    shown = money if row["measure"] == "cost_per_decision" else percent
    where = _where(row["slice"])
    return [row["measure"], where, shown(row["reference"]), shown(row["recent"]), f"{row['p_value']:.2g}"]
