"""Planted text reaches no reader, and after expiry or an erasure it is in no file."""

import pytest

from tests.support.files import QUICK_CLEANUP, found_in
from tests.support.signoz import SigNoz, until
from tests.system.privacy import planted
from tests.system.privacy.planted import EMAIL, EXPLANATIONS, MARKER, OWN, TRACE, markers
from truecount_queries.reports.audit.guard import CONTENT_VIEWS, VIEWS

pytestmark = pytest.mark.slow

CONFIG = '[sources]\nmapped = "ai_judge"\n[attributes]\nlabel.team = "app.team"'
TOKENS = ["--read-token", "reader", "--admin-token", "admin"]
READER = {"authorization": "Bearer reader"}
# What is private and has no marker: personal data in a reason, and explanations that give no cause.
UNMARKED = (EMAIL, "divorce", "illness", "debts")
RAW_VIEWS = ("raw_spans_v1", "raw_logs_v1")


def start(serve, *flags):
    service = serve(CONFIG, flags=[*TOKENS, *flags], prelude=QUICK_CLEANUP)
    service.http.headers["authorization"] = "Bearer admin"
    return service


@pytest.fixture(scope="module")
def service(shared_serve):
    return filled(shared_serve)


def filled(serve):
    service = start(serve)
    planted.send(service)
    assert service.data("headline")["decisions"] == 1
    return service


def select(service, sql, headers=None):
    return service.http.post("/api/v1/sql?wait=60", json={"sql": sql}, headers=headers).raise_for_status()


def leaks(text):
    return markers(text) | {private for private in UNMARKED if private in text}


def in_files(service):
    return found_in(service.folder / "data", MARKER + b"|divorce|illness|debts")


def explanations(service, headers=None):
    grades = service.http.get("/api/v1/decisions/reply-1", headers=headers).json()["data"]["grades"]
    return {grade["evaluation"]: grade["explanation"] for grade in grades}


def figures(service):
    queue = {row["id"]: (row["reason"], row["size"]) for row in service.data("candidates")["rows"]}
    return service.data("breakdown", by="label.team,reason"), service.data("spend"), queue


@pytest.mark.parametrize("view", sorted(VIEWS))
def test_no_view_shows_it_to_a_reader(service, view):
    assert leaks(select(service, f"SELECT * FROM {view}", READER).text) == set()


def test_no_route_shows_it_to_a_reader(service):
    """The pages are static, and show what these routes and the views give."""
    ids = {"decisions": "reply-1", "traces": TRACE, "runs": TRACE, "queries": "headline"}
    ids["candidates"] = service.data("candidates")["rows"][0]["id"]
    ids["statements"] = "all"
    service.http.post("/api/v1/statements", params={"name": "all"}).raise_for_status()
    sides = {"baseline": "gpt-4o-mini", "candidate": "other"}
    asked = {"breakdown": {"by": "reason,evaluation,label.team"}, "compare": sides, "gate": sides}
    asked["spend"] = {"by": "reason,agent,tool"}
    answered = {}
    for path, methods in service.http.get("/openapi.json").json()["paths"].items():
        if "read" in methods.get("get", {}).get("tags", ()):
            route = path.split("/")[3]
            url = path.partition("{")[0] + ids[route] if "{" in path else path
            answered[path] = service.http.get(url, params=asked.get(route), headers=READER)
    answered["export"] = service.http.get("/api/v1/statements/all/export", headers=READER).raise_for_status()
    assert sum(reply.is_success for reply in answered.values()) >= 20
    assert {path: found for path, reply in answered.items() if (found := leaks(reply.text))} == {}
    for route in ("decisions/{id}", "breakdown"):
        assert "no user " in answered[f"/api/v1/{route}"].text
    assert [span["name"] for span in answered["/api/v1/traces/{id}"].json()["data"]["rows"]] == [
        "chat gpt-4o-mini",
        "<*>",
    ]


def test_no_mcp_tool_shows_it(service):
    def ask(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = READER | {"accept": "application/json, text/event-stream"}
        return service.http.post("/mcp", json=message, headers=headers).raise_for_status()

    asked = {"decision": {"id": "reply-1"}, "breakdown": {"by": "reason,evaluation"}}
    tools = [tool["name"] for tool in ask("tools/list").json()["result"]["tools"]]
    answered = {name: ask("tools/call", name=name, arguments=asked.get(name, {})).text for name in tools}
    assert all("no user " in answered[name] for name in (*asked, "candidates"))
    assert {name: found for name, text in answered.items() if (found := leaks(text))} == {}


def test_a_teams_own_attributes_stay_readable_and_mappable(service):
    for view in RAW_VIEWS:
        sql = (
            f"SELECT attributes_string, resources_string FROM {view} ORDER BY length(attributes_string) DESC"
        )
        for shown in select(service, sql, READER).json()["data"]["rows"][0]:
            assert OWN.items() <= shown.items()
    assert service.data("headline", **{"label.team": "Payments and refunds"})["decisions"] == 1


def test_the_administrator_sees_it_all(service):
    content = "".join(select(service, f"SELECT * FROM {view}").text for view in CONTENT_VIEWS)
    assert markers(content) == planted.stored_markers()
    assert explanations(service) == EXPLANATIONS
    assert set(explanations(service, READER).values()) == {None}
    assert EMAIL in str(service.data("decisions/reply-1"))
    # A breakdown goes through the public view, whoever asks.
    [row] = service.data("breakdown", by="reason", evaluation="reasoned")["rows"]
    assert row["reason"] == "no user <*>"


def test_the_rows_of_one_outcome_file_keep_their_own_explanations(serve):
    service = filled(serve)
    rows = "other,reality,paid,no,It is about another\nreply-1,reality,paid,no,The customer did not pay"
    service.upload(f"response_id,source,evaluation,label,explanation\n{rows}").raise_for_status()
    assert explanations(service)["paid"] == "The customer did not pay"
    assert "The customer did not pay" in service.cli("decisions", "reply-1", "--token", "admin").stdout


def expired(serve, flag):
    service = filled(serve)
    assert in_files(service) >= planted.stored_markers()
    before = figures(service)
    service.flags += [flag, "1s"]
    service.restart()
    views = RAW_VIEWS if flag == "--keep-raw" else CONTENT_VIEWS
    until(lambda: not any(select(service, f"SELECT 1 FROM {view}").json()["data"]["rows"] for view in views))
    return service, before


@pytest.mark.parametrize("flag", ["--keep-content", "--keep-raw"])
def test_expiry_leaves_the_causes_and_the_count(serve, flag):
    service, before = expired(serve, flag)
    cause = "got <*> for order <*>"
    kept = {name: text for name, text in explanations(service).items() if text}
    assert kept == {"on_span": cause, "on_event": cause, "in_log": cause}
    assert service.cli("rebuild", "--token", "admin").returncode == 0
    assert figures(service) == before
    until(lambda: not in_files(service))
    assert found_in(service.folder / "data", b"acme.tracing|one key was rounded") == {
        "acme.tracing",
        "one key was rounded",
    }


def test_after_expiry_it_is_in_no_file(serve):
    service, _ = expired(serve, "--keep-content")
    until(lambda: not in_files(service), seconds=30)
    assert service.cli("verify", "--token", "admin").returncode == 0


def test_after_an_erasure_it_is_in_no_file(serve):
    service = filled(serve)
    assert in_files(service) >= planted.stored_markers()
    assert service.cli("forget", "--label", "customer=ada", "--yes", "--token", "admin").returncode == 0
    until(lambda: not in_files(service) | found_in(service.folder / "data", EMAIL.encode()), seconds=30)


@pytest.mark.heavy
def test_pulled_rows_show_and_keep_no_more(serve, clickhouse):
    planted.send(SigNoz(clickhouse.client))
    service = start(serve, "--clickhouse-url", clickhouse.url, "--signoz")
    until(lambda: select(service, "SELECT 1 FROM raw_logs_v1").json()["data"]["rows"])
    until(lambda: service.data("headline")["decisions"])
    assert planted.word("spanmap") in select(service, "SELECT * FROM span_content_v1").text
    assert (
        leaks("".join(select(service, f"SELECT * FROM {view}", READER).text for view in RAW_VIEWS)) == set()
    )
    service.flags += ["--keep-content", "1s"]
    service.restart()
    tables = [f"SELECT * FROM truecount.{view.removesuffix('_v1')}" for view in RAW_VIEWS]
    until(lambda: not any(markers(clickhouse.client.raw_query(sql).decode()) for sql in tables))
