"""Outcome files, the configuration, and the doctor's cures."""

import tomllib

import pytest

from tests.support.cases import FAIL, PASS, decide, problem
from tests.support.records import Case, send
from tests.support.signoz import until

pytestmark = pytest.mark.slow

DAY = 86_400
HEADER = "response_id,source,evaluation,label\n"


def test_a_ticket_in_three_traces_is_one_decision(service, tmp_path):
    case = Case("ticket")
    for trace, cost in (("a", 1.0), ("b", 2.0), ("c", 4.0)):
        case.span(f"{trace}/handle", key="4711")
        case.span(f"{trace}/call", f"{trace}/handle", op="chat", model="zz", cost=cost)
    send(service, case.records[:4])
    export = tmp_path / "export.csv"
    export.write_text(
        "\ufeffClosed tickets\n\nTicket No;Owner;Resolved\nticket:4711;Support;Yes\nticket:9;Support;No\n"
    )
    flags = [
        "--column",
        "key=Ticket No",
        "--column",
        "label=Resolved",
        "--source",
        "reality",
        "--evaluation",
        "resolved",
    ]

    assert "Matched a decision: 1" in service.cli("import", "grades", export, "--dry-run", *flags).stdout
    assert service.data("headline", source="reality", service="ticket")["decisions"] == 0

    assert "Unmatched: 1" in service.cli("import", "grades", export, *flags).stdout
    assert service.data("headline", source="reality", service="ticket")["spend_usd"] == 3
    send(service, case.records[4:])
    data = service.data("headline", source="reality", service="ticket")
    assert (data["decisions"], data["cost_per_correct_usd"], data["coverage"]) == (1, 7, 1)


def test_the_last_import_stands_across_a_restart(service):
    case = Case("corrected")
    decide(case, "r")
    send(service, case.records)
    first, corrected = (f"{HEADER}corrected:r,reality,paid,{label}" for label in ("no", "yes"))
    for text, correct in ((first, 0), (corrected, 1), (first.replace(",", ";"), 0), (first, 0)):
        assert service.upload(text).json()["data"]["matched"] == 1
        assert service.data("headline", source="reality", service="corrected")["correct"] == correct
        service.restart() if text == corrected else None
    assert len(service.data("decisions/corrected:r")["grades"]) == 3


def test_a_file_with_a_bad_row_is_refused_whole(service):
    case = Case("refused")
    decide(case, "r")
    send(service, case.records)
    response = service.upload(f"{HEADER}refused:r,reality,paid,yes\nrefused:r,hearsay,paid,yes")
    assert problem(response)[0] == 422
    assert all(word in response.json()["detail"].lower() for word in ("row 3", "source", "hearsay"))
    assert service.data("headline", source="reality", service="refused")["decisions"] == 0
    assert problem(service.upload("x", "application/pdf"))[0] == 415


def test_voiding_a_week_changes_the_headline_and_unvoiding_restores_it(serve):
    service, case = serve(), Case("void")
    for day in range(21):
        decide(
            case,
            str(day),
            (PASS if 7 <= day < 14 or day % 2 else FAIL) | {"grader_revision": "2"},
            at=day * DAY,
        )
    send(service, case.records)
    before = service.get("headline")
    assert (before["data"]["decisions"], before["data"]["correct"]) == (21, 13)

    service.configure(
        '[[void]]\nevaluation = "exact"\ngrader_revision = "2"\nfrom = 2026-03-09\nto = 2026-03-16'
    )
    assert service.cli("rebuild").returncode == 0
    voided = service.get("headline")
    assert (voided["data"]["decisions"], voided["data"]["correct"]) == (14, 6)
    assert voided["query"]["config_sha256"] != before["query"]["config_sha256"]
    assert service.warnings("headline") == {"voided_grades": 7}
    assert service.data("decisions/void:8")["grades"][0]["outcome"] == "void"

    service.configure("[[void]]\nevalution = 1")
    assert "evalution" in service.cli("rebuild").stderr
    assert service.data("headline") == voided["data"]

    service.configure("# nothing is void")
    service.restart()
    assert service.get("headline") == before


@pytest.mark.heavy
def test_answers_are_whole_throughout_a_recount(serve):
    header = "model,input_usd_per_mtok,output_usd_per_mtok\n"
    service, case = serve('prices = "prices.csv"', {"prices.csv": f"{header}zz,1,1"}), Case("recount")
    for number in range(1500):
        decide(case, str(number), PASS, cost=None, input=10**6)
    send(service, case.records)

    def seen_on_the_way_to(price):
        old, seen = service.get("headline")["query"]["config_sha256"], set()
        service.configure('prices = "prices.csv"', {"prices.csv": f"{header}zz,{price},1"})
        service.http.post("/api/v1/admin/rebuild").raise_for_status()

        def recounted():
            answer = service.http.get("/api/v1/headline", params={"wait": 0}).json()
            is_old = answer["query"]["config_sha256"] == old
            codes = {warning["code"] for warning in answer["warnings"]}
            seen.add((is_old, "recounting" in codes, answer["data"]["spend_usd"]))
            return not is_old

        recounted()
        service.restart()
        until(recounted)
        return seen

    # A recount may end before the first question, and then another is needed.
    for price in range(2, 8):
        during, after = (True, True, 1500 * (price - 1)), (False, False, 1500 * price)
        if (seen := seen_on_the_way_to(price)) != {after}:
            break
    assert seen == {during, after}


def test_a_teams_own_attributes_apply_to_history(serve):
    service, case = serve(), Case("own")
    decide(case, "r", PASS, **{"app.intent": "refund", "app.tenant": "acme", "app.ticket": 4711})
    send(service, case.records)
    service.upload("key,source,evaluation,label\n4711,reality,resolved,yes")
    assert service.data("headline", source="reality")["decisions"] == 0

    service.configure('[attributes]\ntype = "app.intent"\nkey = "app.ticket"\nlabel.tenant = "app.tenant"')
    service.restart()
    [row] = service.data("breakdown", source="reality", by="decision_type,label.tenant")["rows"]
    assert (row["decision_type"], row["label.tenant"], row["correct"]) == ("refund", "acme", 1)


@pytest.fixture(scope="module")
def ailing(shared_serve):
    service = shared_serve()
    ill, sampled, graders = Case("ill"), Case("sampled"), Case("graders")
    decide(ill, "twice", PASS, PASS)
    decide(ill, "regraded", PASS, FAIL)
    decide(ill, "sourceless", PASS | {"source": None, "evaluation": 'tone "a.b"'})
    for stars in (2, 5):
        decide(ill, f"stars{stars}", PASS | {"evaluation": "stars", "label": None, "value": stars})
    decide(ill, "broken", PASS | {"error": "Timeout"})
    decide(ill, "unpriced", PASS, cost=None, model="house-7b", input=10**6)
    decide(ill, "streamed", cost=None, model="gpt-4o")
    for tokens in (1, 2):
        decide(ill, f"shared{tokens}", id="chatcmpl-213", input=tokens)
    ill.log(id="chatcmpl-213", **PASS)
    for number in range(20):
        decide(sampled, str(number), PASS) if number < 8 else sampled.log(id=str(number), **PASS)
    for number in range(10):
        for model in ("a", "b"):
            decide(graders, f"lax{model}{number}", PASS, model=model, decision_type="lax")
            decide(
                graders,
                f"deaf{model}{number}",
                PASS if model == "a" else FAIL,
                model=model,
                decision_type="deaf",
            )
    send(service, ill.records + sampled.records + graders.records)
    return service


def found(service, name):
    return {check: f["count"] for check, f in service.data("quality", service=name).items() if f["count"]}


def test_quality_counts_each_fault_worst_first(ailing):
    assert list(found(ailing, "ill").items()) == [
        ("unpriced", 2),
        ("unscored_grades", 2),
        ("unknown_source", 1),
        ("unmatched_grades", 1),
        ("grader_errors", 1),
        ("shared_ids", 1),
        ("regraded", 1),
        ("duplicate_grades", 1),
    ]
    assert found(ailing, "sampled") == {"sampled_traces": 12, "unmatched_grades": 12}
    assert found(ailing, "graders") == {"model_scores_zero": 1, "models_score_alike": 1}
    assert all(f["examples"] and f["cure"] for f in ailing.data("quality").values() if f["count"])


def test_the_pasted_cures_cure(ailing):
    quality = ailing.data("quality", service="ill")
    config = "\n".join(
        quality[check]["cure"].partition("\n")[2] for check in ("unknown_source", "unscored_grades")
    )
    assert tomllib.loads(config) == {"sources": {'tone "a.b"': "ai_judge"}, "thresholds": {"stars": 5}}
    prices = quality["unpriced"]["cure"].partition("\n")[2]
    assert prices == "model,input_usd_per_mtok,output_usd_per_mtok\nhouse-7b,,"

    ailing.configure(f'prices = "prices.csv"\n{config}', {"prices.csv": prices.replace(",,", ",3,4")})
    ailing.restart()
    assert found(ailing, "ill").keys().isdisjoint({"unknown_source", "unscored_grades"})
    assert ailing.data("decisions/ill:unpriced")["cost_usd"] == 3
