import pytest

from tests.support.cases import FAIL, PASS
from tests.support.outcomes import answered, asking, picked


def opinion(passes, grader="gpt-judge", **more):
    return (PASS if passes else FAIL) | {"source": "ai_judge", "grader_id": grader} | more


def person(passes, evaluation):
    return (PASS if passes else FAIL) | {"source": "human", "evaluation": evaluation}


def errors(answer):
    return {
        row["evaluation"]: picked(row, "checked", "false_passes", "false_fails") for row in answer["rows"]
    }


def test_errors_favour_cost_and_the_estimate(service, case):
    def judged(truth, passes, count, model):
        grades = [*truth, opinion(passes, grader_revision="2", grader_cost=0.01), opinion(True, "yes-man")]
        answered(case, [grades] * count, model=model)

    thumb = PASS | {"source": "human", "evaluation": "user_feedback"}
    audit = FAIL | {"source": "human", "evaluation": "audit"}
    for truth, passes, count, model in [
        ([PASS], True, 90, "claude"),
        ([PASS], False, 10, "claude"),
        ([audit], True, 5, "claude"),
        ([FAIL], False, 45, "claude"),
        ([FAIL], True, 25, "gpt-4o"),
        ([FAIL], False, 25, "gpt-4o"),
        ([thumb], True, 72, "claude"),
        ([], False, 28, "claude"),
    ]:
        judged(truth, passes, count, model)
    ask = asking(service, case)
    judge, yes_man = ask("judges")["rows"]
    assert picked(judge, "grader", "grader_revision", "judged", "checked", "unchecked") == (
        "gpt-judge",
        "2",
        300,
        200,
        100,
    )
    assert picked(
        judge, "false_pass_rate", "false_fail_rate", "kappa", "leniency", "cost_usd", "estimated_correct_rate"
    ) == pytest.approx((0.3, 0.1, 0.6, 0.1, 3, 0.7))
    assert [picked(row, "own_family", "false_pass_rate") for row in judge["models"]] == [
        (False, 0.1),
        (True, 0.5),
    ]
    assert judge["favours_own_family"] is True
    assert picked(yes_man, "kappa", "estimated_correct_rate", "cost_usd") == (0, None, None)
    assert [
        picked(row, "checked", "false_passes")
        for row in ask("judges", against="human", grader="gpt-judge")["rows"]
    ] == [(5, 5)]
    assert ask("judges", evaluation="exact")["rows"][0]["checked"] == 200
    assert ask("headline")["decisions"] == 195
    assert "gpt-judge, yes-man" in service.cli("judges", "--grader", "gpt", "--service", case.name).stderr


def test_a_judges_own_calls_are_its_cost(service, case):
    [name] = answered(case, [0])
    case.span("judging/grade", links=[name], **opinion(True))
    case.span("judging/call", "judging/grade", op="chat", cost=0.25)
    [judge] = asking(service, case)("judges")["rows"]
    assert picked(judge, "grader", "false_passes", "cost_usd") == ("gpt-judge", 1, 0.25)


@pytest.mark.slow
def test_a_proof_of_correctness_says_nothing_of_tone(service, case):
    for right in (True, False):
        for polite in (True, False):
            said = [opinion(right, evaluation="Correctness"), opinion(polite, evaluation="tone")]
            answered(case, [[PASS if right else FAIL, *said]] * 5)
    ask = asking(service, case)
    answer = ask("judges")
    assert (errors(answer), answer["warnings"]) == ({"Correctness": (20, 0, 0), "tone": (0, 0, 0)}, set())
    correctness, tone = answer["rows"]
    assert picked(correctness, "asks_correctness", "kappa") == ("named", 1)
    assert picked(tone, "asks_correctness", "false_fail_rate", "unchecked_passed") == (None, None, 10)
    assert ask("judges", evaluation="tone")["rows"] == [tone]
    assert [row["evaluation"] for row in ask("judges/sample", size=3)["rows"]] == ["tone"] * 3
    printed = service.cli("judges", "--service", case.name, "--correctness", "tone").stdout
    assert ("gpt-judge, on tone" in printed, "5 of 10 right answers" in printed) == (True, True)


@pytest.mark.slow
def test_each_truth_counts_for_the_question_that_it_answers(service, case):
    said = [opinion(True, evaluation="facts"), opinion(True, evaluation="tone")]
    for truths, count in [
        ([person(False, "tone")], 1),
        ([person(False, "audit")], 2),
        ([person(False, "spelling")], 4),
        ([FAIL, person(True, "tone")], 8),
        ([FAIL | {"evaluation": "tone"}, person(True, "tone"), person(True, "facts")], 16),
    ]:
        answered(case, [[*truths, *said]] * count)
    ask = asking(service, case)
    assert errors(ask("judges")) == {"facts": (16, 0, 0), "tone": (25, 17, 0)}
    assert errors(ask("judges", correctness="facts")) == {"facts": (26, 10, 0), "tone": (25, 17, 0)}
    assert errors(ask("judges", correctness="facts", against="human")) == {
        "facts": (18, 2, 0),
        "tone": (25, 1, 0),
    }
    assert errors(ask("judges", against="math")) == {"facts": (0, 0, 0), "tone": (16, 16, 0)}


@pytest.mark.slow
def test_a_judges_only_question_is_taken_for_correctness_and_that_is_said(service, case):
    answered(case, [[FAIL, opinion(True, evaluation="plausible")]] * 2)
    answered(case, [[person(False, "audit"), opinion(True, evaluation="plausible")]])
    # A question with no threshold yet is a question all the same.
    unscored = {"source": "ai_judge", "grader_id": "other", "evaluation": "grounding", "value": 0.7}
    answered(case, [[FAIL, opinion(True, "other", evaluation="tone"), unscored]])
    ask = asking(service, case)
    assumed, denied = ask("judges"), ask("judges", correctness="none")
    assert errors(assumed) == {"plausible": (3, 3, 0), "tone": (0, 0, 0)}
    assert errors(denied) == {"plausible": (0, 0, 0), "tone": (0, 0, 0)}
    assert assumed["warnings"] - denied["warnings"] == {"assumed_question"}
    assert ask("judges", correctness="plausible")["warnings"] == denied["warnings"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("other", "tone"),
    [
        (opinion(True, "fact-judge", evaluation="correctness"), opinion(True, "tone-judge")),
        (opinion(True, evaluation="facts", grader_revision="1"), opinion(True, grader_revision="2")),
    ],
    ids=["judges", "revisions"],
)
def test_a_question_that_stands_beside_another_is_not_taken_for_correctness(service, case, other, tone):
    answered(case, [[FAIL, other], [FAIL, tone | {"evaluation": "tone"}]])
    ask = asking(service, case)
    assert errors(ask("judges"))["tone"] == (0, 0, 0)
    assert "tone" in {row["evaluation"] for row in ask("judges/sample")["rows"]}


@pytest.mark.slow
def test_a_judges_calls_need_no_revision_and_are_not_the_judged_models(service, case):
    answered(case, [[opinion(True, grader_revision="1")]] * 3, model="claude")
    answered(case, [[opinion(True, grader_revision="2")]], model="gpt-4o")
    case.span("judging/work", grader=True, grader_id="gpt-judge")
    case.span("judging/call", "judging/work", op="chat", model="gpt-4o", cost=4.0)
    ask = asking(service, case)
    assert [picked(row, "cost_usd", "apportioned_usd") for row in ask("judges")["rows"]] == [(3, 3), (1, 1)]
    assert [row["cost_usd"] for row in ask("judges", model="gpt-4o")["rows"]] == [None]


@pytest.mark.slow
def test_an_audit_names_the_service_of_a_key_that_others_use_too(service, case):
    answered(case, [None], key="T-1")
    answered(case, [None], key="T-1", service="elsewhere")
    case.log(key="T-1", key_service=case.name, **opinion(True))
    ask = asking(service, case)
    filled = service.cli("audit", "--service", case.name, "--format", "csv").stdout.strip() + "fail"
    assert service.upload(filled, **{"column.key_service": "service"}).json()["data"]["matched"] == 1
    assert errors(ask("judges")) == {"exact": (1, 1, 0)}


@pytest.mark.slow
def test_an_audit_finds_keys_that_look_like_formulas(service, case):
    for key in ("+442079460000", "-1001234"):
        answered(case, [None], **{"truecount.key": key})
        case.log(**{"truecount.key": key}, **opinion(True))
    ask = asking(service, case)
    header, *rows = service.cli("audit", "--service", case.name, "--format", "csv").stdout.splitlines()
    service.upload("\n".join([header, *(f"{row}fail" for row in rows)]))
    assert errors(ask("judges")) == {"exact": (2, 2, 0)}


@pytest.mark.slow
def test_a_judges_questions_share_its_cost(service, case):
    facts = opinion(True, evaluation="facts", grader_cost=0.5)
    answered(case, [[facts]] * 2)
    [name] = answered(case, [[facts]])
    case.span("judging/grade", links=[name], **opinion(True, evaluation="tone"))
    case.span("judging/call", "judging/grade", op="chat", cost=1.0)
    ask = asking(service, case)
    rows = ask("judges")["rows"]
    assert [picked(row, "cost_usd", "apportioned_usd") for row in rows] == [(2.25, 0.75), (0.25, 0.25)]
    assert sum(row["cost_usd"] for row in rows) == ask("spend")["grader_usd"]
    assert ask("judges", evaluation="tone")["rows"] == rows[1:]


@pytest.mark.slow
def test_an_audit_asks_each_open_question(service, case, tmp_path):
    said = [opinion(True, evaluation="correct"), opinion(True, evaluation="tone")]
    answered(
        case, [said] * 3 + [[PASS, *said], [person(True, "audit"), *said], [person(True, "tone"), *said]]
    )
    ask = asking(service, case)
    assert len({row["decision_id"] for row in ask("judges/sample", size=4)["rows"]}) == 4
    header, *rows = service.cli("audit", "--service", case.name, "--format", "csv").stdout.splitlines()
    filled = [row + ("fail" if row.endswith("tone,") else "pass") for row in rows]
    (tmp_path / "audit.csv").write_text("\n".join([header, *filled]))
    assert "Matched a decision: 9" in service.cli("import", "grades", tmp_path / "audit.csv").stdout
    assert errors(ask("judges")) == {"correct": (6, 0, 0), "tone": (6, 5, 0)}
    assert ask("judges/sample")["rows"] == []


@pytest.mark.slow
def test_a_sample_that_a_person_fills_in_audits_the_same_decisions(service, case, tmp_path):
    answered(case, [[opinion(True)]] * 6 + [[PASS, opinion(True)]] * 6)
    case.span("run/agent", op="invoke_agent")
    for name in ("a", "b"):
        case.span(f"run/{name}", "run/agent", op="chat", id=name, cost=1.0)
    case.log(id="b", scope="episode", **opinion(True))
    ask = asking(service, case)
    assert ask("judges/sample", size=3)["rows"] != ask("judges/sample", size=3, seed=1)["rows"]
    header, *rows = service.cli("audit", "--service", case.name, "--format", "csv").stdout.splitlines()
    (tmp_path / "audit.csv").write_text("\n".join([header, *(f"{row}incorrect" for row in rows)]))
    assert "Matched a decision: 7" in service.cli("import", "grades", tmp_path / "audit.csv").stdout
    [judge] = ask("judges")["rows"]
    assert (picked(judge, "false_passes", "unchecked"), ask("judges/sample")["rows"]) == ((7, 0), [])
