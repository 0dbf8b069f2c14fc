"""`truecount init`, from traces with no grades to a true cost per correct ticket."""

import json
import re
import time

import pytest

from tests.queries.pull.conftest import pulling  # noqa: F401
from tests.support.cases import decide
from tests.support.records import SECOND, Case, send
from tests.support.service import shared
from tests.support.signoz import until
from truecount_queries.reports.setup.sample import SAMPLED_ROWS

pytestmark = pytest.mark.slow

# For each capture, its tickets in the order served: the customer, how many calls each took, and its status.
TICKETS = {
    "anthropic-native": [
        ("native-1", "", 2, "Solved"),
        ("native-2", "", 2, "Solved"),
        ("native-3", "", 2, "Escalated"),
    ],
    "anthropic-openinference-1h-cache": [("oi-h", "", 2, "Solved")],
    "google-adk": [("ADK-1", "", 5, "Solved"), ("ADK-2", "", 2, "Escalated")],
    "langgraph-anthropic-sdk-invoke": [("PR-invoke", "", 2, "Solved")],
    "langgraph-anthropic-sdk-stream": [("PR-stream", "", 2, "Solved")],
    "langgraph-langfuse": [("LF-1", "acme", 6, "Escalated"), ("LF-2", "globex", 2, "Solved")],
    "langgraph-langsmith-otel": [("LS-1", "acme", 6, "Solved"), ("LS-2", "globex", 2, "Escalated")],
    "openai-agents-openinference": [
        ("OA-1", "acme", 5, "Solved"),
        ("OA-2", "globex", 2, "Escalated"),
        ("OA-3", "acme", 3, "Solved"),
    ],
}


@pytest.fixture
def beside(run, monkeypatch):
    """The command line, in a service's folder."""

    def move_to(service):
        monkeypatch.chdir(service.folder)
        monkeypatch.setenv("TRUECOUNT_URL", service.url)
        return run

    return move_to


@pytest.mark.parametrize("capture", TICKETS)
def test_a_real_librarys_traces_give_the_true_cost_per_correct_ticket(serve, beside, capture):
    folder, tickets = shared(f"data/captures/{capture}"), TICKETS[capture]
    service = serve(with_config=False)
    cli = beside(service)
    service.send_files(sorted(folder.glob("*.pb")))
    rows = [f"{ticket},Help,{status}" for ticket, _, _, status in tickets]
    (service.folder / "crm.csv").write_text("\n".join(["Ticket ID,Subject,Status", *rows]))

    assert cli("init").code == 0
    meanings = ["--correct", "Solved", "--incorrect", "Escalated"]
    imported = cli("import", "grades", "crm.csv", "--source", "reality", *meanings, "--format", "json")
    assert imported.data["matched"] == len(tickets)

    served = [call["usd"] for call in json.loads((folder / "expected.json").read_text())["served"]]
    solved = sum(status == "Solved" for *_, status in tickets)
    headline = service.data("headline", source="reality")
    assert (headline["decisions"], headline["correct"]) == (len(tickets), solved)
    assert headline["cost_per_correct_usd"] == pytest.approx(sum(served) / solved)
    for ticket, customer, calls, _ in tickets:
        decision, its, served = service.data(f"decisions/{ticket}"), served[:calls], served[calls:]
        assert decision["cost_usd"] == pytest.approx(sum(its)), ticket
        assert decision["labels"].get("customer", "") == customer


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(with_config=False, flags=["--admin-token", "a", "--read-token", "r"])
    service.http.headers["authorization"] = "Bearer a"
    case = Case("shop")
    for number, (score, word) in enumerate([(2, "Solved"), (4.5, "Escalated"), (4.5, "Solved")]):
        metadata = {"ticket_id": f"private-{number}", "customer": "Jane Private", "private_ticket": "x y"}
        grades = (
            {"evaluation": "stars", "value": score},
            {"evaluation": "crm", "source": "reality", "label": word},
        )
        decide(case, str(number), *grades, metadata=json.dumps(metadata), **{"app.intent": "refund"})
    send(service, case.records)
    return service


def test_evaluations_are_listed_and_nothing_is_guessed_for_them(service):
    data = service.data("proposals")
    assert [tuple(its.values()) for its in data["evaluations"]] == [
        ("crm", 0, 0, None, None, ["escalated", "solved"]),
        ("stars", 3, 3, 2, 4.5, []),
    ]
    assert re.findall(r"^[^#\n].*", data["text"], re.M) == [
        "[attributes]",
        'key = "metadata.ticket_id"',
        'type = "app.intent"',
    ]
    assert data["text"].count('# "stars" = "?"') == 2


def test_a_reader_gets_the_proposals_without_their_content(service):
    reply = service.http.get("/api/v1/proposals", headers={"authorization": "Bearer r"})
    assert "private" not in reply.text.lower()
    assert 'key = "metadata.ticket_id"' in reply.json()["data"]["text"]
    assert '"refund"' in reply.json()["data"]["text"]
    assert "content_withheld" in reply.text


def test_a_file_is_replaced_only_when_told_and_one_that_the_service_does_not_read_is_pointed_out(
    service, beside
):
    cli, file = beside(service), service.folder / "elsewhere/truecount.toml"
    file.parent.mkdir()
    file.write_text("mine")
    refused = cli("init", file, "--token", "a")
    assert (refused.code, "--force" in refused.err) == (2, True)
    printed = cli("init", file, "--print", "--token", "a").out
    assert file.read_text() == "mine"
    for _ in range(2):
        forced = cli("init", file.parent, "--force", "--token", "a")
    assert (file.read_text(), file.with_suffix(".toml.bak").read_text()) == (printed, "mine")
    assert f"it reads {service.folder / 'truecount.toml'}" in forced.err
    assert "taken it up" not in forced.out


def test_an_empty_store_gets_no_file_and_a_large_one_is_sampled_throughout(serve, beside):
    service = serve(with_config=False)
    assert beside(service)("init").code != 0
    assert not (service.folder / "truecount.toml").exists()
    for batch in range(8):
        case, name = Case(f"batch{batch}"), "app.ticket" if batch else "early.claim_id"
        for number in range(3000):
            case.span(f"{number}/call", op="chat", cost=1.0, **{name: f"{batch}-{number}"})
        send(service, case.records)
    data = service.data("proposals")
    assert data["sampled_traces"] == SAMPLED_ROWS
    assert 'key = ["app.ticket", "early.claim_id"]' in data["text"]


def tickets_and_later_events():
    case = Case("desk", time.time_ns() - 3600 * SECOND)
    for number in range(3):
        case.span(
            f"{number}/run", op="invoke_agent", failed=number == 2, metadata=f'{{"ticket_id": "T-{number}"}}'
        )
        case.span(
            f"{number}/call", f"{number}/run", op="chat", cost=1.0, **{"gen_ai.completion.0.content": "{}"}
        )
        for tool in ("verify_user", "issue_refund"):
            case.span(f"{number}/{tool}", f"{number}/run", op="execute_tool", tool=tool)
    for name in ("ticket.reopened", "ticket.closed", "GET /tickets"):
        case.span(f"{name}/event", service="crm", **{"crm.case_number": "T-1"}).name = name
    return case.records


@pytest.mark.parametrize("by_signoz", [False, True])
def test_the_graders_that_fit_are_written_and_grade_once_uncommented(request, serve, beside, by_signoz):
    sink = request.getfixturevalue("pulling")() if by_signoz else serve()
    service = sink.service if by_signoz else sink
    send(sink, tickets_and_later_events())
    sink.data("spend")
    graders = beside(service)("init", "--force", "--format", "json").data["graders"]
    files = ["no_ticket_reopened", "run_finished", "valid_json", "forbidden_tools"]
    assert [its["file"] for its in graders] == [f"graders/{name}.sql" for name in files]
    assert "'issue_refund' AS guarded" in (service.folder / "graders/forbidden_tools.sql").read_text()

    text = (service.folder / "truecount.toml").read_text()
    service.configure(re.sub(r"(?m)^# (\[\[grader|(evaluation|source|sql|every) =)", r"\1", text))
    until(lambda: service.data("headline", source="provable")["decisions"] == 2)
    assert service.data("decisions/T-1")["verdicts"]["reality"] == "incorrect"
    assert service.data("decisions", source="math")["rows"][0]["verdicts"]["math"] == "incorrect"
