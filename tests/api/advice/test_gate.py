import json
from xml.etree import ElementTree

import pytest

from tests.analysis.draws import passing
from tests.support.cases import PASS
from tests.support.outcomes import TRIAL, answered, asking, picked
from tests.support.service import free_port, truecount

pytestmark = pytest.mark.slow

AB = {"baseline": "a", "candidate": "b"}


def test_the_gates_exit_codes_and_files(service, case, tmp_path):
    hostile = "<img src=x>|[a](http://b) @all *\x07*"
    answered(case, passing(90, 100), cased=True, layer="benchmark", model="a")
    answered(case, passing(92, 100), cased=True, layer="benchmark", model="good", cost=2.0)
    answered(case, passing(92, 100), cased=True, layer="benchmark", model="unpriced", cost=None)
    answered(case, passing(70, 100), cased=True, layer="benchmark", model=hostile)
    asking(service, case)
    markdown, junit = tmp_path / "gate.md", tmp_path / "gate.xml"

    def gate(candidate, *more, url=service.url):
        flags = [
            "--service",
            case.name,
            "--layer",
            "benchmark",
            "--markdown",
            markdown,
            "--junit",
            junit,
            "--url",
            url,
        ]
        code = truecount("gate", "--baseline", "a", "--candidate", candidate, *flags, *more).returncode
        faults = [node.get("type") for node in ElementTree.parse(junit).iter() if node.get("type")]
        return code, *faults

    assert gate("good", "--budget", 3) == (0,)
    assert gate(hostile) == (3, "regression")
    assert (
        "| &lt;img src=x&gt;\\|\\[a\\](http\\://b) @&#8203;all \\*\\\\u0007\\* | 70/100 |"
        in markdown.read_text()
    )
    assert gate("absent") == gate("unpriced", "--budget", 3) == (4, "not_enough_data")
    assert gate("good", "--budget", 2) == (5, "over_budget")
    assert gate("good", url=f"http://127.0.0.1:{free_port()}") == (1, "failed_to_run")


def test_a_budget_is_met_only_if_the_whole_interval_is(service, case):
    answered(case, passing(900, 1000), model="a")
    answered(case, passing(855, 950), model="b", cost=0.5)
    answered(case, passing(45, 50), model="b", cost=10.5)
    ask = asking(service, case)
    candidate = ask("headline", model="b")
    low, high = candidate["cost_per_correct_ci"]
    assert low < 1 < candidate["cost_per_correct_usd"] == pytest.approx(1 / 0.9)
    assert [row["cost_per_correct_ci"] for row in ask("breakdown", model="b")["rows"]] == [[low, high]]
    outcomes = [ask("gate", budget=budget, **AB)["outcome"] for budget in (low - 0.01, 1.2, high + 0.01)]
    assert outcomes == ["over_budget", "not_enough_data", "pass"]


def test_a_rise_in_cost_closes_the_gate(service, case):
    answered(case, passing(900, 1000), model="a")
    for model, correct, cost in (
        ("b", 900, 5.0),
        ("slightly", 900, 1.2),
        ("better", 990, 5.0),
        ("free", 900, 0.0),
    ):
        answered(case, passing(correct, 1000), model=model, cost=cost)
    answered(case, passing(900, 1000), model="unpriced", cost=None)
    answered(case, passing(900, 1000), model="also unpriced", cost=None)
    answered(case, passing(0, 1000), model="useless")
    for model, priced in (("gaps", 980), ("like gaps", 970), ("wide gaps", 700)):
        answered(case, passing(priced * 9 // 10, priced), model=model)
        answered(case, passing((1000 - priced) * 9 // 10, 1000 - priced), model=model, cost=None)
    answered(case, passing(810, 900), model="partly priced", cost=5.0)
    answered(case, passing(90, 100), model="partly priced", cost=None)
    ask = asking(service, case)
    assert ask("gate", baseline="free", candidate="b")["outcome"] == "not_enough_data"
    expected = [
        ("partly priced", {}, "not_enough_data"),
        ("b", {}, "over_budget"),
        ("b", {"budget": 6}, "pass"),
        ("b", {"max_cost_rise": 5}, "pass"),
        ("better", {}, "over_budget"),
        ("better", {"any_cost": True}, "pass"),
        ("better", {"budget": 6}, "pass"),
        ("better", {"max_cost_rise": 1}, "over_budget"),
        ("slightly", {}, "pass"),
        ("slightly", {"max_cost_rise": 0.1}, "over_budget"),
        ("slightly", {"max_cost_rise": 0.21}, "not_enough_data"),
        ("unpriced", {}, "not_enough_data"),
        ("unpriced", {"any_cost": True}, "pass"),
        ("free", {}, "pass"),
        ("unpriced", {"max_cost_rise": 1}, "not_enough_data"),
        ("free", {"max_cost_rise": 0}, "pass"),
    ]
    answers = [
        (model, limits, ask("gate", baseline="a", candidate=model, **limits)) for model, limits, _ in expected
    ]
    assert [(model, limits, data["outcome"]) for model, limits, data in answers] == expected
    assert not any("cost_unchecked" in data["warnings"] for *_, data in answers)
    assert ask("gate", baseline="gaps", candidate="wide gaps")["outcome"] == "not_enough_data"
    for sides in (("unpriced", "also unpriced"), ("unpriced", "b"), ("useless", "b"), ("gaps", "like gaps")):
        data = ask("gate", baseline=sides[0], candidate=sides[1])
        assert (data["outcome"], "cost_unchecked" in data["warnings"]) == ("pass", True), sides


def test_no_limit_is_said_with_a_flag(service, case, cli):
    answered(case, passing(700, 1000), model="a")
    answered(case, passing(900, 1000), model="b", cost=9.0)
    asking(service, case)
    line = ["gate", "--baseline", "a", "--candidate", "b", "--service", case.name]
    flags = ([], ["--any-cost"], ["--any-cost", "--budget", "1"])
    assert [cli(*line, *more).code for more in flags] == [5, 0, 2]


def test_a_rise_that_luck_explains_passes_with_a_warning(service, case):
    answered(case, passing(900, 1000), model="a")
    answered(case, passing(900, 999), model="b")
    answered(case, [1], model="b", cost=1500.0)
    data = asking(service, case)("gate", **AB)
    assert data["comparison"]["cost_per_correct_ratio"] > 2
    assert (data["outcome"], "cost_unchecked" in data["warnings"]) == ("pass", True), data["reason"]


def test_the_rise_is_taken_at_a_common_mix_of_work(service, case):
    for model, factor, easy, hard in (
        ("mostly easy", 1, 900, 100),
        ("mostly hard", 1, 100, 900),
        ("dear and easy", 5, 900, 100),
    ):
        for kind, count, cost in (("easy", easy, 1.0), ("hard", hard, 20.0)):
            answered(case, [1] * count, model=model, cost=cost * factor, grade={"decision_type": kind})
    ask = asking(service, case)
    equal = ask("gate", baseline="mostly easy", candidate="mostly hard", margin=0.1)
    dear = ask("gate", baseline="mostly hard", candidate="dear and easy", margin=0.1)
    assert (
        dear["comparison"]["cost_per_correct_ratio"] < 1 < 6 < equal["comparison"]["cost_per_correct_ratio"]
    )
    assert (equal["outcome"], dear["outcome"]) == ("pass", "over_budget")
    assert "5.00 times the baseline's at a common mix" in dear["reason"]


ERROR = [PASS | {"error": "timeout"}]
ALL = [1] * 10
NINE = passing(9, 10)
LAST = ["q009"]
# Each side's trials, as the outcomes of its ten cases; the outcome; the cases that it lists.
SUITES = {
    "unchanged": ([ALL], [ALL], "pass", {}),
    "one broken": ([ALL], [NINE], "regression", {"broken": LAST}),
    "nine mended and one broken": ([[0] * 9 + [1]], [NINE], "regression", {"broken": LAST}),
    "one still fails": ([passing(8, 10)], [NINE], "pass", {}),
    "one failure in three": ([ALL] * 3, [ALL, ALL, NINE], "not_enough_data", {"unsettled": LAST}),
    "one flake": ([ALL] * 10, [*[ALL] * 9, NINE], "pass", {"flaky": LAST}),
    "flaky before": ([ALL, NINE], [NINE] * 2, "pass", {"flaky": LAST}),
    "mostly failing": ([ALL] * 3, [ALL, NINE, NINE], "not_enough_data", {"unsettled": LAST}),
    "always, and now never": ([ALL] * 3, [NINE] * 3, "regression", {"broken": LAST}),
    "flaky, and now never": ([ALL, ALL, NINE], [NINE] * 3, "not_enough_data", {"unsettled": LAST}),
    "all turn flaky": (
        [ALL] * 3,
        [ALL, ALL, [0] * 10],
        "regression",
        {"unsettled": [f"q00{n}" for n in range(10)]},
    ),
    "one left out": ([ALL], [[1] * 9], "not_enough_data", {"missing": LAST}),
    "one error": ([ALL], [[1] * 9 + [ERROR]], "not_enough_data", {"missing": LAST}),
    "nothing passes": ([[0] * 10], [[0] * 10], "not_enough_data", {}),
}


def test_a_small_suite_is_gated_on_its_cases(service, case):
    for name, (*sides, _, _) in SUITES.items():
        for side, trials in zip("ab", sides, strict=True):
            for trial, outcomes in enumerate(trials):
                answered(
                    case, outcomes, cased=True, run=f"{name} {side}", layer="regression", **{TRIAL: trial}
                )
    ask = asking(service, case)

    def gate(name, **more):
        return ask("gate", by="run", baseline=f"{name} a", candidate=f"{name} b", **more)

    for name, (_, _, *expected) in SUITES.items():
        data = gate(name)
        lists = ("broken", "unsettled", "flaky", "missing")
        cases = {which: data[which]["examples"] for which in lists if data[which]["count"]}
        assert (data["kind"], [data["outcome"], cases]) == ("cases", expected), name
    unsettled = gate("one failure in three")
    assert (unsettled["trials_needed"], "with 20 trials" in unsettled["reason"]) == (20, True)
    assert ["In one trial" in gate(name)["reason"] for name in ("one broken", "always, and now never")] == [
        True,
        False,
    ]
    assert "trials_unnumbered" not in gate("one flake")["warnings"]
    on_rate = gate("unchanged", kind="rate")
    assert picked(on_rate, "kind", "outcome", "broken") == ("rate", "not_enough_data", None)
    assert on_rate["comparison"]["samples_needed"] == 63
    assert ("one_look" in on_rate["warnings"], "one_look" in gate("unchanged")["warnings"]) == (True, False)


def test_repeats_with_no_trial_number_hide_no_regression(service, case):
    for repeat in range(10):
        answered(
            case, [int(n != repeat or n == 9) for n in range(10)], cased=True, run="a", layer="regression"
        )
        answered(case, [0] * 9 + [1], cased=True, run="b", layer="regression")
    ask = asking(service, case)
    gate, trials = ask("gate", by="run", **AB), ask("trials", run="a")
    assert (gate["outcome"], "trials_unnumbered" in gate["warnings"] & trials["warnings"]) == (
        "regression",
        True,
    )


def test_a_small_suite_shows_its_own_rise_in_cost(service, case):
    for run, factor in (("a", 1), ("same", 1), ("dear", 5)):
        for number in range(10):
            answered(
                case,
                [1],
                **{"truecount.case.id": number},
                run=run,
                layer="regression",
                cost=0.01 * factor * 1.5**number,
            )
    ask = asking(service, case)
    assert ask("gate", by="run", baseline="a", candidate="dear")["outcome"] == "over_budget"
    assert ask("gate", by="run", baseline="a", candidate="same", max_cost_rise=0)["outcome"] == "pass"


def test_a_baseline_that_only_crashed_sets_no_limit(service, case):
    for number in range(3):
        run = case.span(
            f"{number}/agent",
            op="invoke_agent",
            case=f"q{number:03}",
            run="a",
            layer="regression",
            failed=True,
        ).name
        case.span(f"{number}/call", run, op="chat", model="zz", cost=1.0)
    answered(case, [1] * 3, cased=True, run="b", layer="regression")
    data = asking(service, case)("gate", by="run", kind="cases", **AB)
    assert (data["outcome"], "cost_unchecked" in data["warnings"]) == ("pass", True), data["reason"]


def test_ten_cases_of_a_benchmark_show_too_little(service, case):
    for model in "ab":
        answered(case, ALL, cased=True, model=model, layer="benchmark")
    data = asking(service, case)("gate", layer="benchmark", **AB)
    assert picked(data, "kind", "outcome") == ("rate", "not_enough_data")


def test_saved_runs_are_gated_with_no_service(tmp_path):
    (tmp_path / "cases").mkdir()
    for number in range(10):
        case = {
            "version": 1,
            "id": f"c{number}",
            "input": str(number),
            "expected": {"outcomes": [{"answer": {"contains": str(number)}}]},
        }
        (tmp_path / f"cases/c{number}.case.yaml").write_text(json.dumps(case))
    (tmp_path / "agents.py").write_text(
        "def sound(turn):\n"
        "    turn.record_response(model='gpt-4o-mini', input_tokens=1000, output_tokens=0)\n"
        "    return turn.text\n"
        "def flawed(turn):\n"
        "    return sound(turn).replace('7', 'x')\n"
    )

    def command(line):
        return truecount(*line.split(), "--offline", "--url", f"http://127.0.0.1:{free_port()}", cwd=tmp_path)

    for agent, code in (("sound", 0), ("flawed", 3)):
        ran = command(f"run --agent agents.py:{agent} --run {agent}")
        assert ran.returncode == code, ran.stderr
    closed = command("gate --baseline sound --candidate truecount-runs/flawed --markdown gate.md")
    assert (closed.returncode, "1 case (c7)" in (tmp_path / "gate.md").read_text()) == (3, True), (
        closed.stderr
    )
    opened = command("gate --baseline flawed --candidate truecount-runs/sound/run.json --format json")
    data = json.loads(opened.stdout)["data"]
    assert (opened.returncode, data["comparison"]["candidate"]["cost_per_correct_usd"]) == (
        0,
        pytest.approx(0.00015),
    )
    saved = json.loads((tmp_path / "truecount-runs/sound/run.json").read_text())
    (tmp_path / "short.json").write_text(json.dumps(saved | {"trials": saved["trials"][1:]}))
    assert command("gate --baseline sound --candidate short.json").returncode == 4
    for candidate, cause in (("absent", "is no saved run"), ("cases/c1.case.yaml", "is not a run.json")):
        refused = command(f"gate --baseline sound --candidate {candidate}")
        assert (refused.returncode, cause in refused.stderr) == (2, True)
