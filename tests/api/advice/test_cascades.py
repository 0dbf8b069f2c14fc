import json
import random
from collections import defaultdict
from fractions import Fraction
from itertools import permutations, product
from typing import NamedTuple

import pytest

from tests.api.advice import openhands
from tests.support.cases import FAIL, PASS, problem
from tests.support.outcomes import TRIAL, answered, asking, picked
from tests.support.paths import ROOT
from tests.support.records import Case, send
from truecount import Client

pytestmark = pytest.mark.slow

DOC = ROOT / "docs/guides/cascades.md"
# The cheap model fails the last four of ten, and the dear one the last of those.
CHEAP, DEAR = [1] * 6 + [0] * 4, [1] * 9 + [0]


def two_models(case, times=1, **stated):
    answered(case, CHEAP * times, cased=True, model="cheap", **stated)
    answered(case, DEAR * times, cased=True, model="dear", cost=10.0, **stated)


def figures(data, *names):
    return {">".join(row["models"]): picked(row, *names or ("correct", "spend_usd")) for row in data["rows"]}


def run_of(case, /, *calls, grade=None, failed=False, **stated):
    agent = case.span(f"{len(case.spans)}/agent", op="invoke_agent", failed=failed, **stated).name
    for number, call in enumerate(calls):
        case.span(f"{agent}{number}", agent, **{"op": "chat"} | call)
    if grade:
        case.event(agent, **grade)
    return agent


def test_failures_are_paired_and_the_checker_is_not_perfect_or_free(service, case):
    two_models(case)
    ask = asking(service, case)
    data = ask("cascades")
    # Were they independent, it would get 9.6 right.
    assert figures(data, "correct", "spend_usd", "reached") == {"cheap>dear": (9, 50, [1, 0.4])}
    assert data["rows"][0]["cost_per_correct_ci"] is None
    assert data["warnings"] == {"needs_checker", "checker_taken_as_free", "too_few_decisions"}
    data = ask("cascades", false_pass_rate=0.25, checker_cost=0.5)
    assert figures(data, "correct", "spend_usd", "checker_usd") == {"cheap>dear": (8.25, 45, 5)}
    assert "checker_taken_as_free" not in data["warnings"]


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"source": "reality"}, "source_not_math"),
        ({"source": "provable"}, "source_not_math"),
        ({"source": "ai_judge"}, "source_not_math"),
        ({"level": "step"}, "invalid_parameter"),
        ({"false_pass_rate": 5}, "invalid_parameter"),
        ({"false_pass_rate": "nan"}, "invalid_parameter"),
        ({"checker_cost": "nan"}, "invalid_parameter"),
        ({"checker_cost": -1}, "invalid_parameter"),
        ({"max_models": 4}, "invalid_parameter"),
    ],
    ids=str,
)
def test_refusals(service, asked, code):
    assert problem(service.http.get("/api/v1/cascades", params=asked)) == (422, code)


def test_openhands(service):
    openhands.load(service)
    data, expected = service.data("cascades", service=openhands.SERVICE), openhands.expected()
    found = figures(data, "correct", "spend_usd", "cost_per_correct_usd")
    for its in expected["computed_from_rows"]["cascades_assuming_a_free_perfect_checker"]:
        wanted = picked(its, "correct", "spend_usd", "cost_per_correct_usd")
        assert found[">".join(its["order"])] == pytest.approx(wanted, abs=1e-6)
    assert found["DeepSeek-V4-Pro>claude-fable-5"][::2] == pytest.approx((479, 0.593565), abs=5e-7)
    [search] = data["searches"]
    alone = {its["models"][0]: round(its["cost_per_correct_usd"], 6) for its in search["alone"]}
    models = expected["computed_from_rows"]["models"]
    assert alone == {name: its["cost_per_correct_usd"] for name, its in models.items()}
    assert (alone["claude-fable-5"], search["weighed"]) == (1.494672, 820)
    lines = {
        f"| {', '.join(its['models'])} | {its['correct']:g} | ${its['cost_per_correct_usd']:.6f} |"
        + " ${:.2f} to ${:.2f} |".format(*its["cost_per_correct_ci"])
        for its in data["rows"] + search["alone"]
    }
    assert len(lines.intersection(DOC.read_text().splitlines())) == 4
    for row in data["rows"]:
        assert row["correct_rate_ci"][0] < row["correct_rate"] < row["correct_rate_ci"][1]
        assert row["cost_per_correct_ci"][0] < row["cost_per_correct_usd"] < row["cost_per_correct_ci"][1]


def test_a_model_alone_can_beat_every_cascade(service, case):
    two_models(case)
    answered(case, DEAR, cased=True, model="bargain", cost=0.5)
    data = asking(service, case)("cascades")
    assert (data["rows"], data["warnings"]) == ([], {"no_cascade", "too_few_decisions"})
    assert "A model alone" in data["searches"][0]["reason"]


def test_a_model_that_tried_a_few_easy_cases_neither_wins_nor_empties_the_answer(service, case):
    two_models(case)
    answered(case, [1] * 3, cased=True, model="newcomer", cost=0.1)
    answered(case, [1] * 9 + [None], cased=True, model="nearly", cost=20.0)
    ask = asking(service, case)
    data = ask("cascades")
    assert figures(data, "cases", "correct", "spend_usd") == {"cheap>dear": (9, 9, 39)}
    assert picked(data["searches"][0], "cases_left_out", "left_out") == (
        1,
        [{"model": "newcomer", "cases": 3, "why": "few_shared_cases"}],
    )
    assert {"models_left_out", "cases_differ", "trials_apart"} <= data["warnings"]
    [search] = ask("cascades", min_cases=3)["searches"]
    assert [its["correct"] for its in search["alone"]] == [3] * 4
    assert figures(ask("cascades", lead_model=["cheap", "dear"])) == {"cheap>dear": (9, 50)}
    assert "share 11 cases" in ask("cascades", min_cases=11)["searches"][0]["reason"]


def test_an_unpriced_trial_is_never_free(service, case):
    two_models(case, 10)
    answered(case, [1] * 100, cased=True, model="unlisted", cost=None)
    answered(case, [0], cased=True, model="cheap", cost=None, **{TRIAL: 2})
    ask = asking(service, case)
    data = ask("cascades")
    assert figures(data) == {"cheap>dear": (90, 500)}
    assert data["searches"][0]["left_out"] == [{"model": "unlisted", "cases": 100, "why": "unpriced"}]
    assert {"unpriced", "models_left_out"} <= data["warnings"]
    assert ask("cascades", lead_model="unlisted")["rows"] == []


def test_a_run_that_was_cut_off_fails_no_model(service, case):
    for name in "abc":
        run_of(case, {"model": "dear", "cost": 10.0}, grade=PASS, case=name)
    run_of(case, {"model": "cheap", "cost": 1.0}, grade=FAIL, case="c")
    run_of(case, {"model": "cheap", "cost": 1.0}, grade=PASS, case="a")
    run_of(case, {"model": "cheap", "cost": 1.0}, failed=True, case="b", **{"truecount.cut_off": True})
    assert figures(asking(service, case)("cascades"), "cases", "spend_usd") == {"cheap>dear": (2, 12)}


def test_a_run_goes_to_its_lead_at_its_whole_cost_even_if_it_crashed(service, case):
    embeds = {"op": "embeddings", "model": "vectors", "input": 5, "cost": 0.25}
    cheap, dear = {"model": "cheap", "cost": 1.0}, {"model": "dear", "cost": 10.0}
    for name in "abcd":
        run_of(case, dear | {"cost": 100.0}, grade=PASS, case=name)
    run_of(case, cheap, dear, grade=PASS, case="a")
    run_of(case, embeds, cheap, dear, failed=True, case="b")
    run_of(case, cheap, grade=FAIL, case="c")
    run_of(case, cheap, cheap | {"failed": True, "cost": None}, failed=True, case="d")  # an outage
    run_of(case, cheap, failed=True, case="a", decision_type="never_graded")
    run_of(case, cheap, failed=True)
    ask = asking(service, case)
    data = ask("cascades")
    assert figures(data, "cases", "correct", "spend_usd") == {"cheap>dear": (3, 3, 223.25)}
    counts = service.warnings("cascades", service=case.name)
    assert picked(counts, "trials_apart", "crashed") == (1, 2)
    # No checker passes a crash, or is paid for one.
    assert figures(ask("cascades", false_pass_rate=1, checker_cost=1)) == {"cheap>dear": (2, 125.25)}
    assert figures(ask("cascades", lead_model=["cheap", "dear"])) == figures(data)


def test_the_checkers_recorded_cost_counts_and_a_judges_does_not(service, case):
    two_models(case, grade={"grader_id": "tests", "grader_cost": 0.5})
    for name in list(case.spans):
        case.event(name, **PASS | {"source": "ai_judge", "grader_id": "judge", "grader_cost": 7.0})
        case.event(name, **PASS | {"evaluation": "builds", "grader_id": "sandbox"})
    for grader, cost in (("sandbox", 2.0), ("judge", 90.0)):
        case.span(f"{grader}/grading", grader=True, grader_id=grader)
        case.span(f"{grader}/call", f"{grader}/grading", op="chat", model="helper", cost=cost)
    ask = asking(service, case)
    for filters in ({}, {"lead_model": ["cheap", "dear"]}, {"model": ["cheap", "dear"]}):
        assert figures(ask("cascades", **filters), "spend_usd", "checker_usd") == {"cheap>dear": (56, 6)}
    assert figures(ask("cascades", evaluation="exact"), "checker_usd") == {"cheap>dear": (5,)}
    case.span("sandbox/unpriced", "sandbox/grading", op="chat", model="helper", input=5)
    data = asking(service, case)("cascades")
    assert (data["rows"], "checker_cost" in data["searches"][0]["reason"]) == ([], True)
    assert figures(ask("cascades", checker_cost=0)) == {"cheap>dear": (9, 50)}


def handed_off(case, **stated):
    """The dear model passes three cases, and the cheap one two. The test adds its trial of the third."""
    for name in "abc":
        run_of(case, {"model": "dear", "cost": 100.0}, grade=PASS, case=name, **stated)
    for name in "ab":
        run_of(case, {"model": "cheap", "cost": 1.0}, grade=PASS, case=name, **stated)
    return {"model": "cheap", "cost": 1.0}, {"model": "dear", "cost": 10.0}


def test_a_filter_on_models_keeps_what_they_handed_on(service, case):
    run_of(case, *handed_off(case), grade=FAIL, case="c")
    assert figures(asking(service, case)("cascades", model=["cheap", "dear"])) == {"cheap>dear": (3, 113)}


@pytest.mark.parametrize("verdict", [None, FAIL | {"grader_cost": 3.0}], ids=["ungraded", "graded"])
@pytest.mark.parametrize("step", [{"evaluation": "step"}, {"source": "ai_judge"}], ids=["checked", "judged"])
def test_a_crash_is_no_failure_of_the_model_that_did_a_step(service, case, verdict, step):
    run = run_of(case, *handed_off(case), grade=verdict, failed=True, case="c")
    case.event(f"{run}1", **PASS | step)
    data = asking(service, case)("cascades")
    assert figures(data) == {"cheap>dear": (3, 113)}
    assert [picked(its, "correct", "spend_usd") for its in data["searches"][0]["alone"]] == [
        (2, 13),
        (3, 300),
    ]


def test_a_crashed_run_pays_for_its_sub_agent_of_another_type(service, case):
    cheap, dear = handed_off(case, decision_type="main")
    run = run_of(case, cheap, failed=True, case="c", decision_type="main")
    case.span(f"{run}sub", run, op="invoke_agent", decision_type="search")
    case.span(f"{run}call", f"{run}sub", op="chat", **dear)
    ask = asking(service, case)
    for filters in ({}, {"decision_type": "main"}):
        assert figures(ask("cascades", **filters)) == {"cheap>dear": (3, 113)}


def test_a_crash_after_a_graded_decision_of_another_type_has_its_own_lead(service, case):
    cheap, dear = handed_off(case, decision_type="refund")
    stages = dear | {"decision_type": "triage"}, cheap | {"decision_type": "refund"}
    case.event(f"{run_of(case, *stages, failed=True, case='c')}0", **PASS)
    assert figures(asking(service, case)("cascades")) == {"cheap>dear": (3, 103)}


def test_a_crash_whose_verdict_is_filtered_out_is_no_free_failure(service, case):
    run_of(case, *handed_off(case), grade=FAIL | {"grader_revision": "old"}, failed=True, case="c")
    [search] = asking(service, case)("cascades", grader_revision="")["searches"]
    assert search["cases"] == 2


def traced(case, grader, cost, **stated):
    span = case.span(f"{len(case.spans)}/grading", grader=True, grader_id=grader, **stated).name
    case.span(f"{span}call", span, op="chat", model="helper", cost=cost, input=5)


def test_a_checks_price_does_not_follow_other_traffic_or_the_filters(service, case):
    stated = {"decision_type": "code", "difficulty": "hard", "run": "nightly", "truecount.label.team": "a"}
    two_models(case, grade={"grader_id": "sandbox", "grader_revision": "new"}, **stated)
    answered(case, [1] * 20, grade={"grader_id": "sandbox"}, decision_type="sql")
    answered(case, [1] * 50, grade={"grader_id": "pattern"}, decision_type="code")
    traced(case, "sandbox", 80.0)
    traced(case, "pattern", None)
    ask = asking(service, case)
    for name, value in [*stated.items(), ("grader_revision", "new"), ("layer", "online")]:
        filters = {name.removeprefix("truecount."): value}
        assert figures(ask("cascades", **filters), "checker_usd") == {"cheap>dear": (20,)}, filters


@pytest.mark.parametrize(("judged", "paid"), [(True, 0), (False, 10)])
def test_calls_with_no_graders_id_are_a_judges_if_one_has_none(service, case, judged, paid):
    two_models(case)
    answered(case, [1] * judged, grade={"source": "ai_judge"})
    traced(case, None, 20.0)
    assert figures(asking(service, case)("cascades"), "checker_usd") == {"cheap>dear": (paid,)}


def test_a_run_has_its_own_checkers_price_and_pays_for_each_decision(service, case):
    for run, cost in (("short", 20.0), ("long", 120.0), ("long", 0.0)):
        two_models(case, grade={"grader_id": "sandbox"}, run=run)
        traced(case, "sandbox", cost, run=run)
    ask = asking(service, case)
    assert figures(ask("cascades", run="short"), "checker_usd") == {"cheap>dear": (10,)}
    assert figures(ask("cascades", run="long"), "checker_usd") == {"cheap>dear": (60,)}
    assert figures(ask("cascades", run="long", checker_cost=1), "checker_usd") == {"cheap>dear": (20,)}


def test_names_that_look_like_sql(service, case):
    names = ["a' {limit:UInt64} --", "é \\ %(b)s;\n"]
    for name, outcomes, cost in zip(names, (CHEAP, DEAR), (1.0, 10.0), strict=True):
        answered(case, outcomes, cased=True, model=f"{name}m", cost=cost, decision_type=names[0])
    data = asking(service, case)("cascades", decision_type=names[0])
    assert figures(data) == {"{}m>{}m".format(*names): (9, 50)}


def test_it_says_when_the_layer_is_why_there_is_nothing(service, case):
    two_models(case, layer="benchmark", run="nightly")
    answered(case, [1, 0])
    ask = asking(service, case)
    warnings = {its["code"]: its["message"] for its in service.get("cascades", service=case.name)["warnings"]}
    assert warnings.keys() == {"no_cases", "other_layers", "unpaired"}
    assert "layer=all" in warnings["no_cases"]
    for filters in ({"layer": "all"}, {"run": "nightly"}):
        assert figures(ask("cascades", **filters)) == {"cheap>dear": (9, 50)}


def test_too_many_models_are_refused_until_some_are_named(service, case):
    two_models(case)
    for number in range(49):
        answered(case, DEAR, cased=True, model=f"dearer-{number}", cost=11.0)
    ask = asking(service, case)
    response = service.http.get("/api/v1/cascades", params={"service": case.name, "wait": 60})
    assert (problem(response), "lead_model" in response.text) == ((422, "too_many_rows"), True)
    fifty = ["cheap", "dear", *(f"dearer-{number}" for number in range(48))]
    assert figures(ask("cascades", lead_model=fifty)) == {"cheap>dear": (9, 50)}


def test_the_command_the_client_and_a_routers_table(service, case, cli, tmp_path):
    two_models(case, 3, decision_type="triage")
    data, only = asking(service, case)("cascades"), ("--service", case.name)
    shown = cli("cascades", *only)
    assert "triage: 1 cascade, on 30 shared cases" in shown.out
    assert ("cheap > dear  90.0%" in shown.out, "needs_checker" in shown.err) == (True, True)
    full, empty = (cli("cascades", "--service", name, "--format", "csv").out for name in (case.name, "none"))
    assert full.splitlines()[:1] == empty.splitlines()
    with Client(service.url) as client:
        assert client.cascades(service=case.name).data["rows"] == data["rows"]
    file = tmp_path / "routes.json"
    cli("routing", *only, "--export", file)
    plain = json.loads(file.read_text())
    assert cli("routing", *only, "--margin", 0.05, "--export", file, "--cascades").code == 0
    more = json.loads(file.read_text())
    assert (list(plain), more["routes"]) == (["routes", "query"], plain["routes"])
    assert (more["cascades"]["rows"], more["cascades"]["query"]["name"]) == (data["rows"], "cascades")
    assert cli("routing", "--cascades").code == cli("cascades", "--source", "reality").code == 2


class Trial(NamedTuple):
    result: str  # passed, failed or crashed
    cost: int
    fee: int


def untidy(case, draw):
    """Gives the trials that count, by type, model and case."""
    trials = defaultdict(list)
    for kind, number, model in product(("code", "sql"), range(12), range(4)):
        # Cases have the same names in both types, and are hard for all models alike.
        skill = 0.35 + 0.15 * model - 0.3 * (number % 3 == 0)
        for trial in range(draw.choice([0] + [1] * 12 + [2, 3] * 3)):
            about = {"decision_type": kind, "case": f"q{number}", TRIAL: trial}
            result, cost, fee = draw.choices(("graded", "crashed", "broken"), (20, 2, 1))[0], 0, 0
            passes = [draw.random() < skill for _ in range(draw.choice([1, 1, 1, 2]))]
            for passed in passes if result == "graded" else [True]:
                calls = [{"model": f"m{model}", "cost": float(draw.randint(1, 3) * 3**model)}]
                calls += [{"model": "m3", "cost": 5.0}] * (draw.random() < 0.2)
                its_fee = draw.randint(0, 2) * (result == "graded")
                grade = {"graded": PASS if passed else FAIL, "broken": PASS | {"error": "timeout"}}.get(
                    result
                )
                grade = grade and grade | {"grader_cost": float(its_fee)}
                run_of(case, *calls, grade=grade, failed=result == "crashed", **about)
                cost, fee = cost + sum(int(call["cost"]) for call in calls), fee + its_fee
            if result != "broken":
                result = result if result == "crashed" else "passed" if all(passes) else "failed"
                trials[kind, f"m{model}", f"q{number}"].append(Trial(result, cost, fee))
    return trials


def played(tries, false_pass_rate):
    """Over every way to draw one trial of each model: the chance of a right answer, and the spend."""
    draws, correct, spend = list(product(*tries)), Fraction(0), Fraction(0)
    for drawn in draws:
        chance = Fraction(1, len(draws))
        for place, trial in enumerate(drawn, 1):
            spend += chance * (trial.cost + trial.fee * (place < len(drawn)))
            correct += chance * (trial.result == "passed")
            chance *= {"passed": 0, "failed": 1 - false_pass_rate, "crashed": 1}[trial.result]
    return correct, spend


def recounted(trials, kind, false_pass_rate, longest):
    models = [f"m{model}" for model in range(4)]
    cases = [f"q{n}" for n in range(12) if all(trials[kind, model, f"q{n}"] for model in models)]
    everything = []
    for order in (order for length in range(1, longest + 1) for order in permutations(models, length)):
        each = [played([trials[kind, model, name] for model in order], false_pass_rate) for name in cases]
        correct, spend = map(sum, zip(*each, strict=True))
        everything += [(order, correct, spend / correct)] if correct else []
    for at, (order, correct, cost) in enumerate(everything):
        rivals = [
            other
            for place, (other, its_correct, its_cost) in enumerate(everything)
            if its_correct >= correct and its_cost <= cost
            if (its_correct, its_cost) != (correct, cost) or place < at
        ]
        if len(order) > 1 and all(len(other) > len(order) for other in rivals):
            yield (kind, *order), (len(cases), float(correct), float(cost), bool(rivals))


@pytest.mark.parametrize("seed", range(8))
def test_untidy_traffic_against_a_recount(service, seed):
    case, draw = Case(f"untidy-{seed}"), random.Random(seed)
    trials = untidy(case, draw)
    draw.shuffle(case.records)
    for half in (case.records[::2], case.records[1::2]):  # so that rows are taken back
        send(service, half)
        service.get("spend")
    false_pass_rate, longest = Fraction(seed % 3, 8), 2 if seed == 7 else 3
    asked = {"false_pass_rate": float(false_pass_rate), "max_models": longest, "min_cases": 1}
    rows = service.data("cascades", service=case.name, **asked)["rows"]
    wanted = dict(
        row for kind in ("code", "sql") for row in recounted(trials, kind, false_pass_rate, longest)
    )
    assert sorted((row["decision_type"], *row["models"]) for row in rows) == sorted(wanted) != []
    for row in rows:
        found = (*picked(row, "cases", "correct", "cost_per_correct_usd"), bool(row["beaten_by"]))
        assert found == pytest.approx(wanted[row["decision_type"], *row["models"]])
    costs = [row["cost_per_correct_usd"] for row in rows]
    assert costs == sorted(costs)
    assert service.data("cascades", service=case.name, **asked)["rows"] == rows
