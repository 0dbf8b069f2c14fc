"""A statement stays put, and each later change shows under its own cause."""

import time

import pytest

from tests.api.books.bridges import adds_up, causes, close, reconfigure
from tests.queries.admin.disk import everything_stored
from tests.queries.admin.test_forget import CUSTOMER, forget
from tests.support.cases import FAIL, PASS, decide, problem
from tests.support.files import found_in
from tests.support.records import SECOND, Case, send
from tests.support.signoz import until
from truecount_api.answers.books.statements.parameters import CloseParameters
from truecount_queries.errors import BadParameter

PRICES = "model,input_usd_per_mtok,output_usd_per_mtok\nzz,{},0"
CONFIG = 'prices = "prices.csv"\n[thresholds]\nfit = {}\n'
PAID, UNPAID = (grade | {"evaluation": "paid", "source": "reality"} for grade in (PASS, FAIL))
DAY = 86_400


@pytest.fixture(scope="module")
def service(shared_serve):
    return shared_serve(CONFIG.format(0.5), {"prices.csv": PRICES.format(1)})


def late(service, case):
    """Sends what has been added to the case since it was last sent."""
    send(service, case.records)
    case.records.clear()


def turn(case, name, key, **stated):
    case.span(f"{name}/agent", op="invoke_agent", key=key, at=stated.pop("at", None))
    case.span(f"{name}/call", f"{name}/agent", **{"op": "chat", "id": name, "model": "zz"} | stated)


def opened(service, name, cause, **parameters):
    return service.data(f"statements/{name}/decisions", cause=cause, **parameters)


def test_late_data_shows_under_its_causes_and_each_line_opens_its_decisions(service):
    case = Case("late")
    decide(case, "same", PASS, cost=1.0)
    decide(case, "turned", PASS, cost=2.0)
    decide(case, "ungraded", cost=4.0)
    turn(case, "first", "ticket", cost=8.0)
    case.log(key="ticket", **PASS)
    late(service, case)
    closed = close(service, name="late", period="2026-03", service="late")
    assert closed["then"] == closed["now"] == service.data("headline", service="late")
    assert (closed["start"], closed["end"]) == ("2026-03-01T00:00:00Z", "2026-04-01T00:00:00Z")
    assert (closed["provisional"], closed["all_spend_usd"], causes(closed)) == (False, 15, {})

    case.log("turned/call", **FAIL)
    case.log("ungraded/call", **PASS)
    turn(case, "second", "ticket", cost=16.0)
    turn(case, "before", "ticket", cost=32.0, at=-60)
    decide(case, "new", FAIL, cost=64.0)
    decide(case, "april", PASS, cost=128.0, at=31 * DAY)
    late(service, case)
    statement = service.data("statements/late")
    assert statement["then"] == closed["then"]
    assert causes(statement) == {
        "late_decisions": (1, 0, 16 + 32 + 64),
        "late_grades": (1, 1, 4),
        "regraded": (0, -1, 0),
    }
    adds_up(statement)

    first = opened(service, "late", "late_decisions", limit=1)
    second = opened(service, "late", "late_decisions", limit=1, cursor=first["next"])
    assert second["next"] is None
    shown = [(row["id"], row["decisions"], row["spend_usd"]) for row in first["rows"] + second["rows"]]
    ticket, new = (service.data(f"decisions/late:{name}")["id"] for name in ("ticket", "new"))
    assert shown == [(ticket, 0, 48), (new, 1, 64)]


@pytest.mark.slow
def test_with_only_outcomes_it_is_closed_by_reality_and_stays_so(service):
    case = Case("outcomes")
    decide(case, "a", PAID, cost=2.0)
    late(service, case)
    closed = close(service, name="outcomes", service="outcomes")
    assert (closed["then"]["source"], closed["then"]["cost_per_correct_usd"]) == ("reality", 2)

    send(service, [case.log("a/call", **FAIL)])
    statement = service.data("statements/outcomes")
    assert (statement["now"], causes(statement)) == (closed["then"], {})


def test_a_name_is_taken_once_and_a_bad_request_takes_none(service):
    def post(**parameters):
        return service.http.post("/api/v1/statements", params=parameters)

    assert problem(post(period="2019-13")) == problem(post(name="a/b")) == (422, "invalid_parameter")
    assert problem(post(period="2099")) == problem(post()) == (422, "invalid_parameter")
    assert problem(post(period="2019-Q1", source="ai_judge")) == (422, "source_not_provable")
    empty = post(name="2019-Q1", tz="Europe/Paris").json()
    assert (empty["data"]["start"], empty["data"]["end"]) == ("2018-12-31T23:00:00Z", "2019-03-31T22:00:00Z")
    assert (empty["data"]["then"]["cost_per_correct_usd"], empty["data"]["change_usd"]) == (None, None)
    assert "nothing_correct" in [warning["code"] for warning in empty["data"]["warnings_then"]]
    assert problem(post(name="2019-Q1", period="2020")) == (409, "statement_exists")
    assert "'2019-Q1'?" in service.http.get("/api/v1/statements/2019-Q2").json()["detail"]
    assert [row["name"] for row in service.data("statements")["rows"]].count("2019-Q1") == 1


@pytest.mark.parametrize("name", ["10月\u3000決算", "می\u200cشود", '50\xa0% "net"'])
def test_a_name_may_have_the_spaces_and_joiners_of_any_script(name):
    assert CloseParameters(name=name).name == name
    for unfit in (f"{name}\n{name}", f"\u202e{name}", ".."):
        with pytest.raises(BadParameter):
            CloseParameters(name=unfit)


@pytest.mark.slow
def test_a_chargeback_has_all_spend_and_shows_apart_what_no_label_claims(service):
    case = Case("charged")
    decide(case, "a", PASS | {"grader_cost": 0.5}, cost=1.0, **{CUSTOMER: "=acme"})
    decide(case, "b", FAIL, cost=2.0, **{CUSTOMER: "=acme"})
    decide(case, "c", cost=4.0, **{CUSTOMER: "beta"})
    decide(case, "d", PASS, cost=8.0)
    decide(case, "e", PASS, cost=None, model="unpriced", input=5, **{CUSTOMER: "beta"})
    late(service, case)
    closed = close(service, name="charged", service="charged")
    decide(case, "f", PASS, cost=16.0, **{CUSTOMER: "beta"})
    late(service, case)

    by = {its["by"]: its["rows"] for its in service.data("statements/charged")["breakdowns"]}
    assert list(by) == ["decision_type", "model", "label.customer"]
    fields = ("value", "kind", "decisions", "cost_per_correct_usd", "all_spend_usd", "unpriced_calls")
    assert [tuple(row[name] for name in fields) for row in by["label.customer"]] == [
        ("beta", "stated", 1, None, 4, 1),
        ("=acme", "stated", 2, 3, 3.5, 0),
        (None, "unclaimed", 1, 8, 8, 0),
    ]
    assert closed["all_spend_usd"] == 15.5
    assert "unstated_labels" in service.warnings("statements/charged", by="label.custmer")


@pytest.mark.slow
def test_a_decision_that_enters_or_leaves_the_selection_has_the_cause_that_moved_it(service):
    case = Case("moving")
    decide(case, "claimed", cost=1.0)
    decide(case, "corrected", PASS | {CUSTOMER: "acme"}, cost=2.0)
    turn(case, "march", "ticket", cost=4.0)
    case.log(key="ticket", **PASS | {CUSTOMER: "acme"})
    late(service, case)
    close(service, name="moving", period="2026-03", service="moving", **{"label.customer": "acme"})

    case.log("claimed/call", **PASS | {CUSTOMER: "acme"})
    case.log("corrected/call", **PASS | {CUSTOMER: "beta"})
    turn(case, "february", "ticket", cost=8.0, at=-3 * DAY)
    late(service, case)
    assert causes(service.data("statements/moving")) == {
        "late_decisions": (-1, -1, -4),
        "late_grades": (1, 1, 1),
        "regraded": (-1, -1, -2),
    }
    [left] = opened(service, "moving", "late_decisions")["rows"]
    assert left["id"] == service.data("decisions/moving:ticket")["id"]


@pytest.mark.slow
def test_it_is_provisional_while_outcomes_usually_still_come(service):
    case = Case("due", start=time.time_ns() - 30 * DAY * SECOND)
    for day in range(29):
        decide(case, f"day{day}", at=day * DAY + 3600)
        if day < 25:
            case.log(f"day{day}/call", at=(day + 5) * DAY, **(PAID if day % 5 else UNPAID))
    late(service, case)
    asked = {"service": "due", "source": "reality"}
    assert not close(service, name="old", period="30d..10d", **asked)["provisional"]

    recent = close(service, name="recent", period="30d..1d", **asked)
    assert (recent["provisional"], recent["then"]["cost_per_correct_usd"]) == (True, 25 / 20)
    outlook = recent["outlook"]
    assert (outlook["reason"], outlook["usual_delay_seconds"]) == ("outcomes_due", 5 * DAY - 3600)
    assert (outlook["ungraded_runs"], outlook["low_usd"], outlook["high_usd"]) == (3, 28 / 23, 28 / 20)
    by_math = close(service, name="by math", period="30d..1d", service="due", source="math")
    assert by_math["outlook"]["reason"] == "delay_unknown"
    assert close(service, name="open", period="30d..", **asked)["outlook"]["reason"] == "period_open"


@pytest.mark.slow
def test_its_range_allows_for_what_wrong_outcomes_cost(service):
    case = Case("escalated", start=time.time_ns() - 10 * DAY * SECOND)
    escalation = UNPAID | {"added_cost": 40.0, "cost_kind": "human"}
    for name, outcome in (("right", PAID), ("wrong", escalation)):
        decide(case, name, at=0)
        case.log(f"{name}/call", at=5 * DAY, **outcome)
    decide(case, "due", at=8 * DAY)
    late(service, case)
    asked = {"period": "11d..1d", "service": "escalated", "source": "reality"}
    outlook = close(service, name="escalated", **asked)["outlook"]
    send(service, [case.log("due/call", at=9 * DAY, **escalation)])
    assert outlook["high_usd"] == service.data("statements/escalated")["now"]["cost_per_correct_usd"] == 83


@pytest.mark.slow
def test_it_is_provisional_until_the_outcomes_of_its_last_days_are_imported(service):
    case, asked = Case("weekly", start=time.time_ns() - 20 * DAY * SECOND), {"service": "weekly"}
    for day in range(20):
        decide(case, f"day{day}", at=day * DAY + 3600)
        if day < 13:
            case.log(f"day{day}/call", at=day * DAY + 7200, **PAID)
    late(service, case)
    assert close(service, name="before", period="20d..4d", **asked)["outlook"]["ungraded_runs"] == 3

    for day in range(14, 19):
        case.log(f"day{day}/call", at=day * DAY + 7200, **PAID)
    late(service, case)
    assert not close(service, name="after", period="20d..4d", **asked)["provisional"]


@pytest.mark.slow
def test_new_prices_and_rules_are_told_apart_from_late_data(service):
    case, million = Case("priced"), {"cost": None, "input": 1_000_000}
    decide(case, "plain", PASS, **million)
    decide(case, "close", {"evaluation": "fit", "source": "math", "value": 0.6}, **million)
    decide(case, "voided", PASS | {"evaluation": "stale"}, **million)
    decide(case, "unpriced", PASS, model="yy", **million)
    decide(case, "untyped", PASS, cost=100.0, **{"app.intent": "refund"})
    turn(case, "first", "ticket", **million)
    case.log(key="ticket", **PASS)
    late(service, case)
    close(service, name="priced", service="priced")
    close(service, name="refunds", service="priced", decision_type="refund")

    turn(case, "second", "ticket", **million)
    case.log("close/call", **PAID)  # another source's grade is not why its verdict turns
    late(service, case)
    config = CONFIG.format(0.7) + '[attributes]\ntype = "app.intent"\n[[void]]\nevaluation = "stale"'
    reconfigure(service, config, {"prices.csv": PRICES.format(3) + "\nyy,10,0"})
    statement = service.data("statements/priced")
    assert causes(statement) == {
        "late_decisions": (0, 0, 3),
        "repriced": (0, 0, 2 + 2 + 2 + 10),
        "reconfigured": (-1, -2, -1),
    }
    adds_up(statement)
    assert causes(service.data("statements/refunds")) == {"reconfigured": (1, 1, 100)}
    first = opened(service, "priced", "repriced", limit=2)
    rest = opened(service, "priced", "repriced", cursor=first["next"])
    assert [row["spend_usd"] for row in first["rows"] + rest["rows"]] == [2, 2, 10, 2]


@pytest.mark.slow
def test_outcomes_costs_and_tools_prices_keep_their_causes_among_other_changes(service):
    def outcomes(**costs):
        rows = "".join(f"costs:{key},reality,solved,no,{usd},acme\n" for key, usd in costs.items())
        service.upload(
            f"key,source,evaluation,label,added_cost_usd,label.customer\n{rows}"
        ).raise_for_status()

    def priced(calls, tools=""):
        return {
            "prices.csv": f"model,input_usd_per_mtok,output_usd_per_mtok,tool,usd_per_call\n{calls}\n{tools}"
        }

    reconfigure(service, CONFIG.format(0.5), priced("zz,1,0,,"))
    case = Case("costs")
    for key in ("searched", "corrected", "reopened", "waiting"):
        turn(case, key, key, cost=1.0)
    case.span("searched/tool", "searched/agent", tool="search")
    late(service, case)
    outcomes(searched="", corrected=4, reopened="")
    close(service, name="costs", source="reality", **{"label.customer": "acme"})

    turn(case, "again", "reopened", cost=8.0)
    case.span("again/tool", "again/agent", tool="lookup", cost=0.25)
    # A call that carries its own grade is a late decision like any other.
    case.span("self/call", op="chat", cost=64.0, **PAID | {CUSTOMER: "acme"})
    late(service, case)
    outcomes(corrected=2, reopened=32, waiting="")
    expected = {"late_decisions": (1, 1, 72.25), "late_grades": (1, 0, 1), "regraded": (0, 0, 32 - 2)}
    reconfigure(service, CONFIG.format(0.5), priced("zz,2,0,,"))
    assert causes(service.data("statements/costs")) == expected

    voiding = CONFIG.format(0.5) + '[[void]]\nevaluation = "another"'
    reconfigure(service, voiding, priced("zz,2,0,,", ",,,search,0.5"))
    assert causes(service.data("statements/costs")) == expected | {"repriced": (0, 0, 0.5)}
    assert [row["spend_usd"] for row in opened(service, "costs", "regraded")["rows"]] == [-2, 32]


@pytest.mark.slow
def test_an_erasure_takes_rows_and_names_and_a_backup_keeps_the_rest(serve):
    service, case = serve(), Case("shop")
    decide(case, "a", PASS, cost=1.0, **{CUSTOMER: "zenobia", "truecount.label.site": "zenobia.example"})
    decide(case, "b", PASS, cost=2.0, **{CUSTOMER: "beta"})
    case.log("b/call", service="crm", **FAIL)
    for name, cost in (("first", 4.0), ("second", 8.0)):
        turn(case, name, "ticket", cost=cost)
    case.log(key="ticket", **PASS | {CUSTOMER: "beta"})
    late(service, case)
    closed = close(service, name="2026-03")
    theirs = close(service, name="theirs", **{"label.customer": "zenobia"})
    close(service, name="their site", **{"label.customer": "zenobia", "label.site": "zenobia.example"})

    forget(service, **{"label.customer": "zenobia"})
    forget(service, service="crm")
    forget(service, trace=case.ref("second/call").trace)
    statement = service.data("statements/2026-03")
    assert (statement["then"], causes(statement)) == (closed["then"], {"erased": (-1, 0, -9)})
    lines = [(row["value"], row["kind"], row["spend_usd"]) for row in statement["breakdowns"][2]["rows"]]
    assert lines == [("beta", "stated", 14), (None, "erased", 1)]
    assert [row["spend_usd"] for row in opened(service, "2026-03", "erased")["rows"]] == [0, -8]
    erased = service.data("statements/theirs")
    assert (erased["then"], erased["filters"]) == (theirs["then"], {"label.customer": ["(erased)"]})
    until(lambda: not found_in(service.folder / "data", rb"UPDATE.*zenobia"))  # in mutations' files
    service.http.post("/api/v1/admin/backup", params={"name": "books"}).raise_for_status()
    assert "zenobia" not in everything_stored(service)

    restored = serve(flags=["--backup-dir", service.folder / "data/backups"])
    restored.http.post("/api/v1/admin/restore", params={"name": "books"}).raise_for_status()
    reconfigure(restored, "")
    assert restored.data("statements/2026-03") == statement
