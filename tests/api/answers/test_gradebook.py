"""Gradebook's published run, from its emitter's own request bodies."""

import json

import pytest

from tests.support.service import shared

pytestmark = pytest.mark.slow

ROUTES = ("headline", "breakdown", "correction", "agreement", "spend")


@pytest.fixture(scope="module")
def folder():
    return shared("data/gradebook-run")


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def service(shared_serve, folder):
    service = shared_serve()
    service.send_files(sorted((folder / "otlp").iterdir()))
    return service


def figures(data, like):
    return pytest.approx({name: data[name] for name in like}, abs=1e-12)


@pytest.mark.parametrize("source", ["math", "reality", "provable"])
def test_the_headline(service, expected, source):
    assert expected[source] == figures(service.data("headline", source=source), expected[source])


def test_the_flattering_figure(service):
    data = service.data("correction")
    assert data["naive"] == pytest.approx(
        {"spend_usd": 0.34104878, "correct": 389, "cost_per_correct_usd": 0.000876732082}
    )
    assert (round(data["true"]["cost_per_correct_usd"], 6), round(data["factor"], 2)) == (0.001507, 1.72)


def test_reality_passes_43_that_math_fails(service):
    assert service.data("agreement") == {
        "a": "math",
        "b": "reality",
        "both": 78,
        "only_a": 0,
        "only_b": 43,
        "neither": 19,
    }


def test_the_grid(service, expected):
    rows = {(row["decision_type"], row["model"]): row for row in service.data("breakdown")["rows"]}
    assert len(rows) == len(expected["grid"]) == 21
    for cell in expected["grid"]:
        assert cell == figures(rows[cell["decision_type"], cell["model"]], cell)


def test_replays_resends_and_kills_change_no_digit(service, folder):
    before = [service.data(route) for route in ROUTES]
    for bodies in ("otlp-replayed", "otlp"):
        service.send_files(sorted((folder / bodies).iterdir(), reverse=True))
        service.restart()
        assert [service.data(route) for route in ROUTES] == before


def test_the_judges_file_uploaded_twice(service, folder):
    headline = service.data("headline")
    for _ in range(2):
        reply = service.upload((folder / "judge-verdicts.csv").read_bytes()).json()["data"]
        assert (reply["accepted"], reply["matched"]) == (420, 420)
        judged = service.data("agreement", a="ai_judge", b="math")
        assert [judged[cell] for cell in ("both", "only_a", "only_b", "neither")] == [244, 114, 24, 38]
        assert round(service.data("spend")["grader_usd"], 6) == 0.130141
        assert service.data("headline") == headline


def test_the_protocols_own_examples_are_accepted(service):
    spend, examples = service.data("spend"), shared("data/otlp-examples")
    for signal, name in (("traces", "trace"), ("logs", "logs"), ("logs", "events"), ("metrics", "metrics")):
        service.send(signal, (examples / f"{name}.json").read_bytes(), "application/json")
    assert service.data("spend") == spend


def test_routing_from_sonnet(service):
    advice = service.data("routing", baseline="anthropic/claude-sonnet-4.6")
    rows = {row["decision_type"]: row for row in advice["rows"]}
    hop = rows["next_hop"]
    assert (hop["proposed"], round(hop["cost_ratio"], 1)) == ("google/gemini-2.5-flash-lite", 28.5)
    assert rows["eta_estimate"]["proposed"] == "anthropic/claude-haiku-4.5"
    assert {row["verdict"] for row in rows.values()} == {"promising"}


def test_the_judge_passes_most_wrong_answers(service, folder):
    service.upload((folder / "judge-verdicts.csv").read_text()).raise_for_status()
    [judge] = service.data("judges")["rows"]
    assert (judge["false_passes"], judge["wrong"], judge["false_fails"]) == (114, 152, 24)
    assert judge["cost_usd"] == pytest.approx(0.130141, abs=1e-6)
