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
    answered(case, passing(810, 900), model="partly priced", cost=5.0)
    answered(case, passing(90, 100), model="partly priced", cost=None)
    ask = asking(service, case)
    assert ask("gate", baseline="free", candidate="b")["outcome"] == "not_enough_data"
    expected = [
        ("partly priced", {}, "not_enough_data"),
        ("b", {}, "over_budget"),
        ("b", {"budget": 6}, "pass"),
        ("b", {"max_cost_rise": 5}, "pass"),
        ("better", {}, "pass"),
        ("better", {"max_cost_rise": 1}, "over_budget"),
        ("slightly", {}, "pass"),
        ("slightly", {"max_cost_rise": 0.1}, "over_budget"),
        ("slightly", {"max_cost_rise": 0.21}, "not_enough_data"),
        ("unpriced", {}, "pass"),
        ("unpriced", {"max_cost_rise": 1}, "not_enough_data"),
        ("free", {"max_cost_rise": 0}, "pass"),
    ]
    assert [
        (model, limits, ask("gate", baseline="a", candidate=model, **limits)["outcome"])
        for model, limits, _ in expected
    ] == expected
    unchecked = [
        (model, limits)
        for model, limits, _ in expected
        if "cost_unchecked" in ask("gate", baseline="a", candidate=model, **limits)["warnings"]
    ]
    assert unchecked == [("better", {}), ("unpriced", {})]


ERROR = [PASS | {"error": "timeout"}]
ALL = [1] * 10
# Each side's trials, as the outcomes of its ten cases; the outcome; the broken, flaky and missing cases.
SUITES = {
    "unchanged": ([ALL], [ALL], "pass", [], [], []),
    "one broken": ([ALL], [passing(9, 10)], "regression", ["q009"], [], []),
    "nine mended and one broken": ([[0] * 9 + [1]], [passing(9, 10)], "regression", ["q009"], [], []),
    "one still fails": ([passing(8, 10)], [passing(9, 10)], "pass", [], [], []),
    "one flake": ([ALL] * 3, [ALL, ALL, passing(9, 10)], "pass", [], ["q009"], []),
    "flaky before": ([ALL, passing(9, 10)], [passing(9, 10)] * 2, "pass", [], ["q009"], []),
    "mostly failing": ([ALL] * 3, [ALL, *[passing(9, 10)] * 2], "regression", ["q009"], [], []),
    "flaky, and now never": (
        [ALL, ALL, passing(9, 10)],
        [passing(9, 10)] * 3,
        "regression",
        ["q009"],
        [],
        [],
    ),
    "all turn flaky": ([ALL] * 3, [ALL, ALL, [0] * 10], "regression", [], [f"q00{n}" for n in range(10)], []),
    "one left out": ([ALL], [[1] * 9], "not_enough_data", [], [], ["q009"]),
    "one error": ([ALL], [[1] * 9 + [ERROR]], "not_enough_data", [], [], ["q009"]),
    "nothing passes": ([[0] * 10], [[0] * 10], "not_enough_data", [], [], []),
}


def test_a_small_suite_is_gated_on_its_cases(service, case):
    for name, (*sides, _, _, _, _) in SUITES.items():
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
        cases = [data[which]["examples"] for which in ("broken", "flaky", "missing")]
        assert (data["kind"], [data["outcome"], *cases]) == ("cases", expected), name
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
