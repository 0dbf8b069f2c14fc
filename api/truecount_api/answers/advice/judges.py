"""Each judge's answers to each question against the truth, and a sample for a person to audit."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from truecount_analysis.advice import judges as statistics
from truecount_analysis.statistics import significance
from truecount_analysis.statistics.intervals import ALPHA, Clusters, Rate
from truecount_api.answers.advice import evidence
from truecount_api.answers.advice.parameters import JudgesParameters, SampleParameters
from truecount_api.answers.advice.questions import Question, Questions
from truecount_api.answers.advice.shapes import AuditSample, Errors, Judge, JudgedModel, Judges, ToAudit
from truecount_api.answers.counts import clusters_of
from truecount_api.answers.envelope import Answer, Row, answer, coded, run
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import SelectionWarnings
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue

# By the truth: right, wrong, or '' where there is none. `correct` counts what the judge passed.
Seen = Mapping[str, Clusters]
_NONE = Clusters(0, 0, 0, 0, 0, 0)


class Part(NamedTuple):
    """Of a question's cost."""

    usd: float
    is_apportioned: bool


def judges(service: Service, asked: JudgesParameters) -> Answer[Judges]:
    query, bound = catalogue.find("judges", asked.version), asked.bind() | {"by_case": False}

    def read() -> tuple[Judges, list[CodedWarning]]:
        usual, questions = SelectionWarnings(service, asked, bound), Questions(service, asked, bound)
        bound.update(questions.bind())  # in the receipt too
        rows = run(service, query, bound)
        if any(row["may_cluster"] for row in rows):
            bound["by_case"] = True
            rows = run(service, query, bound)
        known = {question.grader for question in questions.answered}
        for name in set(asked.grader) - known:
            raise evidence.unknown("judge", name, known, "grader")
        by_question: defaultdict[Question, list[Row]] = defaultdict(list)
        for row in rows:
            by_question[Question(row["grader"], row["revision"], row["evaluation"])].append(row)
        costs: defaultdict[Question, list[Part]] = defaultdict(list)
        for paid, its in by_question.items():
            # A judge's call names its own model, and not the one that it judged.
            is_misfiltered = not paid.evaluation and (asked.model or asked.lead_model)
            if not is_misfiltered and (usd := _paid(its)) is not None:
                for question, share in questions.shares(paid).items():
                    costs[question].append(Part(usd * share, is_apportioned=share < 1))
        found = [
            _judge(question, questions, its, costs[question])
            for question, its in sorted(by_question.items())
            if any(row["decisions"] for row in its)
        ]
        warnings = usual.of_verdicts("ai_judge") + _assumptions(questions, by_question)
        if count := sum(row["unpriced_calls"] for row in rows if row["in_all"]):
            warnings.append(coded("unpriced", f"Judges' calls of unknown cost: {count:,}.", count))
        return {"rows": found}, warnings

    return answer(service, query, bound, asked.wait, read)


def sample(service: Service, asked: SampleParameters) -> Answer[AuditSample]:
    """It leaves out what the judge said, so that the audit is blind."""
    query, bound = catalogue.find("audit_sample", asked.version), asked.bind()

    def read() -> tuple[AuditSample, list[CodedWarning]]:
        bound.update(Questions(service, asked, bound).bind())
        drawn = run(service, query, bound)
        subjects = {
            row["decision_id"]: row
            for row in run(service, "audit_subjects", {"ids": [r["id"] for r in drawn]})
        }
        return {"rows": [_to_audit(row, subjects[row["id"]]) for row in drawn if row["id"] in subjects]}, []

    return answer(service, query, bound, asked.wait, read)


def _to_audit(decision: Row, subject: Row) -> ToAudit:
    return {
        "decision_id": decision["id"],
        "decided_at": periods.rfc3339(decision["time_ns"]),
        "judged_model": decision["model"] or None,
        "decision_type": decision["decision_type"] or None,
        "service": decision["service"] or None,
        "response_id": subject["stated_response_id"] or None,
        "key": subject["stated_key"] or None,
        "trace_id": subject["trace_id"] or None,
        "span_id": subject["span_id"] or None,
        "scope": "episode" if subject["stated_scope"].lower() == "episode" else None,
        "source": "human",
        "evaluation": decision["evaluation"],
        "label": None,
    }


def _assumptions(questions: Questions, by_question: Mapping[Question, list[Row]]) -> list[CodedWarning]:
    names = {
        question.evaluation
        for question, rows in by_question.items()
        if questions.asks_correctness(question) == "assumed" and any(row["indirect"] for row in rows)
    }
    message = (
        "A judge's only question is taken to ask whether the decision is correct, and is held against grades"
        f" of other names: {', '.join(sorted(names)[:20])}. If it asks something else, its errors mean"
        " nothing. Name those that do ask it in `correctness`, or give `none`."
    )
    return [coded("assumed_question", message, len(names))] if names else []


def _paid(rows: list[Row]) -> float | None:
    totals = [row for row in rows if row["in_all"]]
    priced = sum(row["payments"] - row["unpriced_calls"] for row in totals)
    return float(sum(row["cost_usd"] for row in totals)) if priced else None


def _judge(question: Question, questions: Questions, rows: list[Row], costs: list[Part]) -> Judge:
    grader, asks_correctness = question.grader, questions.asks_correctness(question)
    by_model: defaultdict[str | None, dict[str, Clusters]] = defaultdict(dict)
    for row in rows:
        if row["decisions"]:
            model = None if row["in_all"] else row["judged_model"]
            by_model[model][row["truth"]] = clusters_of(row)
    seen = by_model.pop(None)
    right, wrong, unchecked = (seen.get(truth, _NONE) for truth in ("right", "wrong", ""))
    kin = {
        model
        for model in by_model
        if grader and model and statistics.family(model) == statistics.family(grader)
    }
    models: list[JudgedModel] = [
        {"model": model or None, "own_family": model in kin, **_errors(its)}
        for model, its in sorted(by_model.items(), key=lambda item: item[0] or "")
    ]
    estimate = None
    if not unchecked.decisions:
        note = "Everything that this judge saw has been checked."
    elif not (right.decisions or wrong.decisions or asks_correctness):
        note = (
            "No proof and no person has answered this question. Audit it, or if it asks whether the decision"
            " is correct, name it in `correctness`."
        )
    elif not (right.decisions and wrong.decisions):
        note = "No estimate: its errors are unknown until both right and wrong decisions are checked."
    elif estimate := statistics.corrected(Rate.of(unchecked), Rate.of(right), Rate.of(wrong)):
        note = (
            "An estimate, and no proof. It holds if the judge errs alike on checked and unchecked decisions."
        )
    else:
        note = "No estimate: the checks so far do not show this judge telling right from wrong here."
    return {
        "grader": grader or None,
        "grader_revision": question.revision or None,
        "evaluation": question.evaluation,
        "asks_correctness": asks_correctness,
        "judged": sum(clusters.decisions for clusters in seen.values()),
        **_errors(seen),
        "kappa": statistics.kappa(
            right.correct, wrong.correct, right.decisions - right.correct, wrong.decisions - wrong.correct
        ),
        "cost_usd": sum(part.usd for part in costs) if costs else None,
        "apportioned_usd": sum((part.usd for part in costs if part.is_apportioned), 0.0),
        "favours_own_family": _favours(
            [its for model, its in by_model.items() if model in kin],
            [its for model, its in by_model.items() if model not in kin],
        ),
        "unchecked": unchecked.decisions,
        "unchecked_passed": unchecked.correct,
        "estimated_correct_rate": estimate[0] if estimate else None,
        "estimated_correct_rate_ci": estimate[1] if estimate else None,
        "estimate_note": note,
        "models": models,
    }


def _errors(seen: Seen) -> Errors:
    right, wrong = seen.get("right", _NONE), seen.get("wrong", _NONE)
    checked, false_fails = right.decisions + wrong.decisions, right.decisions - right.correct
    passing = Rate.of(wrong) if wrong.decisions else None
    failing = Rate.of(right)._replace(value=false_fails / right.decisions) if right.decisions else None
    return {
        "checked": checked,
        "wrong": wrong.decisions,
        "false_passes": wrong.correct,
        "false_pass_rate": passing.value if passing else None,
        "false_pass_rate_ci": passing.interval() if passing else None,
        "false_fails": false_fails,
        "false_fail_rate": failing.value if failing else None,
        "false_fail_rate_ci": failing.interval() if failing else None,
        "interval_method": max((rate.method for rate in (passing, failing) if rate), default=None),
        "leniency": (wrong.correct - false_fails) / checked if checked else None,
    }


def _favours(own: list[Seen], others: list[Seen]) -> bool | None:
    """Whether it passes more of its own family's wrong answers."""
    rates = []
    for group in (own, others):
        if not (wrong := [seen["wrong"] for seen in group if "wrong" in seen]):
            return None
        rates.append(Rate.of(Clusters(*map(sum, zip(*wrong, strict=True)))))
    return rates[0].value > rates[1].value and significance.of_rates(*rates) < ALPHA
