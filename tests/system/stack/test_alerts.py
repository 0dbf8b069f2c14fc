"""Each alert's query, run on a ClickHouse server, trips on data made to trip it and not otherwise."""

import time

import pytest

from tests.support.records import MONDAY_NOON, Case, send
from truecount_api.cli.signoz import definitions

from . import querier

pytestmark = pytest.mark.slow

DATABASE = "alerted"
RULES = {rule["alert"].removeprefix("Truecount: "): rule for rule in definitions.rules(DATABASE, "ops", 0.05)}
HOUR, DAY = 3600, 86400
LATE = 40 * DAY


def decide(case, at, correct, wrong, cost=0.001, source="math", **more):
    for label in ["pass"] * correct + ["fail"] * wrong:
        name = f"t{len(case.records)}/call"
        case.span(name, at=at, op="chat", cost=cost, evaluation="exact", source=source, label=label, **more)
    return case


def history(name, earlier, recent):
    return decide(decide(Case(name), -3 * DAY, *earlier), -HOUR / 2, *recent)


def late_grades():
    case = Case("late")
    case.span("call", at=LATE - 20 * DAY, op="chat", id="r", cost=0.001)
    case.log(at=LATE, id="r", evaluation="solved", source="reality", label="pass")
    case.log(at=LATE, id="r", evaluation="exact", source="math", error="timeout")
    case.log(at=LATE, id="r", evaluation="tone", source="ai_judge", label="pass")
    return case


def shifted_mix():
    """Overall 90% becomes 60%, while each type stays as it was."""
    case = Case("shifted mix")
    for at, easy, hard in ((-3 * DAY, 80, 10), (-HOUR / 2, 20, 40)):
        decide(case, at, easy, 0, decision_type="easy")
        decide(case, at, hard, hard, decision_type="hard")
    return case


@pytest.fixture(scope="module")
def service(shared_serve, clickhouse):
    service = shared_serve(flags=["--clickhouse-url", clickhouse.url, "--database", DATABASE])
    cases = [
        decide(Case("dear by its wrong answers"), -HOUR, 1, 2, cost=0.02),
        decide(Case("dear by reality"), -HOUR, 1, 0, cost=0.07, source="reality"),
        decide(Case("dear by a third"), -HOUR, 3, 1, cost=0.05),
        decide(Case("never right"), -HOUR, 0, 4, cost=0.02),
        decide(Case("within budget"), -HOUR, 2, 2, cost=0.02),
        decide(Case("dear two days ago"), -2 * DAY, 1, 0, cost=9),
        decide(Case("dear in a benchmark"), -HOUR, 1, 0, cost=9, layer="benchmark"),
        decide(Case("dear by opinion"), -HOUR, 1, 0, cost=9, source="ai_judge"),
        decide(Case("unpriced"), -HOUR, 1, 0, cost=None),
        history("fallen", (90, 10), (10, 20)),
        history("steady", (90, 10), (36, 4)),
        history("risen", (50, 50), (40, 0)),
        history("within chance", (70, 30), (11, 9)),
        history("too few", (100, 0), (0, 5)),
        history("slightly down", (400, 0), (95, 5)),
        shifted_mix(),
        late_grades(),
    ]
    send(service, [record for case in cases for record in case.records])
    service.get("spend")
    return service


@pytest.fixture
def tripped(service, clickhouse):
    def tripped(name, seconds_after_noon=0):
        now = MONDAY_NOON // 10**6 + seconds_after_noon * 1000
        return querier.evaluate(clickhouse.client, RULES[name], now)

    return tripped


def test_cost_over_budget(service, tripped):
    def cost(source, name):
        return service.data("headline", source=source, service=name)["cost_per_correct_usd"]

    dear = [("math", "dear by its wrong answers"), ("reality", "dear by reality")]
    expected = {key: cost(*key) for key in dear} | {("math", "never right"): 0.08}
    assert tripped("cost per correct over budget") == expected | {("math", "dear by a third"): 0.06667}


def test_correct_rate_down(service, tripped):
    earlier, recent = (
        service.data("headline", service="fallen", **{edge: "2026-03-02"})["correct_rate"]
        for edge in ("to", "from")
    )
    assert (earlier, recent) == pytest.approx((0.9, 1 / 3))
    assert tripped("correct rate down") == {("math", "fallen", "(not stated)"): 56.7}


def test_grades_that_stop_are_absent(tripped):
    assert tripped("math grades absent") == tripped("reality grades absent") == {}
    assert tripped("math grades absent", 2 * HOUR) == "absent"
    assert tripped("reality grades absent", 2 * HOUR) == {}
    assert tripped("reality grades absent", 3 * DAY) == "absent"


def test_an_outcome_for_an_old_decision_is_not_absence(tripped):
    assert tripped("reality grades absent", LATE + 600) == {}


def test_errors_and_other_sources_do_not_hide_absence(tripped):
    assert tripped("math grades absent", LATE + 600) == "absent"


def test_count_stale(serve, clickhouse):
    service = serve(flags=["--clickhouse-url", clickhouse.url, "--database", "stale"])
    [rule] = [rule for rule in definitions.rules("stale", "ops", 1) if rule["alert"].endswith("count stale")]
    send(service, decide(Case("counted long ago"), 0, 1, 0).records)
    service.get("spend")
    service.kill()

    def after(statement):
        clickhouse.client.command(statement)
        return querier.evaluate(clickhouse.client, rule, int(time.time() * 1000))

    pulled = "INSERT INTO stale.pull_state (name, value) SELECT 'pulled_at', toUnixTimestamp(now()) - {}"
    waiting = "INSERT INTO stale.inbox (writer, seq, received) SELECT 'other', 1, now() - {}"
    assert after("SELECT 1") == {}
    assert after(pulled.format(900)) == {(): pytest.approx(900, abs=60)}
    assert after(pulled.format(15)) == {}
    assert after(waiting.format(15)) == {}
    assert after(waiting.format(600)) == {(): pytest.approx(600, abs=60)}


def test_no_alert_goes_untested():
    assert len(RULES) == 5
