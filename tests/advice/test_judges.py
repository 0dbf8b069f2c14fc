import pytest

from tests.advice.traffic import answered, asking, picked
from tests.api.cases import FAIL, PASS


def opinion(passes, grader="gpt-judge", **more):
    return (PASS if passes else FAIL) | {"source": "ai_judge", "grader_id": grader} | more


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
