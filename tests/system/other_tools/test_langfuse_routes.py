"""What Langfuse's SDKs send, in bodies of our own making."""

import gzip
import json
import random
import time

import httpx
import pytest

from tests.support.records import PROTOBUF, bodies, send
from tests.system.other_tools.traffic import grades, select, tickets, verdicts
from truecount_ingest.other_tools.scores import Score, Subject, latest

KEYS = ("pk-lf-anything", "wr1te")
NOON = "2026-03-02T12:30:00.123456Z"


def post(service, route, body):
    return service.http.post(f"/api/public/{route}", content=json.dumps(body), auth=KEYS)


def about(case, span=None, trace=None):
    ref = case.ref(span or f"{trace}/agent")
    return {"traceId": ref.trace} | ({"observationId": ref.span} if span else {})


def as_events(scores):
    return {
        "batch": [
            {"id": f"event-{n}", "type": "score-create", "timestamp": its.pop("timestamp", NOON), "body": its}
            for n, its in enumerate(map(dict, scores))
        ]
    }


@pytest.mark.parametrize("port", ["url", "otlp_url"])
def test_every_route_takes_the_write_token_as_the_secret_key(service, port):
    [(_, spans)] = bodies(tickets(f"keys-{port}", "a").records)
    otlp = {
        "content": gzip.compress(spans),
        "headers": {"content-type": PROTOBUF, "content-encoding": "gzip"},
    }
    requests = [
        ("POST", "otel/v1/traces", otlp, 200),
        ("POST", "scores", {"json": []}, 202),
        ("POST", "ingestion", {"json": {"batch": []}}, 207),
        ("POST", "media", {"json": {"sha256Hash": "a+b/c"}}, 201),
        ("GET", "projects", {}, 200),
    ]
    with httpx.Client(base_url=f"{getattr(service, port)}/api/public", trust_env=False) as http:
        for method, route, options, status in requests:
            keys = [None, ("wr1te", "wrong"), ("pk", "é"), ("pk", "r3ad"), KEYS]
            statuses = [http.request(method, route, auth=its, **options).status_code for its in keys]
            assert statuses == [401, 401, 401, 403, status], route
        assert http.get("projects", headers={"authorization": "Basic ?"}).status_code == 401
        assert "Prompts and datasets" in http.get("v2/prompts/greeting", auth=KEYS).json()["detail"]
    assert service.http.get("/api/v1/spend", auth=("pk", "adm1n")).status_code == 401


@pytest.mark.parametrize("version", [pytest.param(4, marks=pytest.mark.slow), 5])
def test_scores_of_each_level_and_type(service, version):
    case = tickets(f"levels-{version}", "a", "b", "c")
    scores = [
        {"name": "exact", "value": 1.0, "dataType": "BOOLEAN", **about(case, trace="a")},
        {"name": "exact", "value": 0, **about(case, "b/reply")},
        {"name": "exact", "value": "Solved", "dataType": "CATEGORICAL", **about(case, "c/agent")},
        {"name": "exact", "value": "pass", "dataType": "TEXT", **about(case, "b/reply")},
        {"name": "resolved", "value": "escalated", "sessionId": f"{case.name}-session"},
        {
            "name": "stars",
            "value": 4,
            "dataType": "NUMERIC",
            "source": "ANNOTATION",
            **about(case, trace="a"),
        },
    ]
    scores = [{"id": f"{case.name}-{n}", "timestamp": NOON, **its} for n, its in enumerate(scores)]
    reply = post(service, "scores", scores) if version == 5 else post(service, "ingestion", as_events(scores))
    assert (reply.status_code, reply.json().get("errors", [])) == ({4: 207, 5: 202}[version], [])
    send(service, case.records)  # a score is often sent before its span ends

    assert verdicts(service, case.name) == (3, 2, 5)
    assert verdicts(service, case.name, "reality") == (1, 0, 6)
    assert grades(service, case.name) == [
        ["exact", "math", "correct"],
        ["exact", "math", "correct"],
        ["exact", "math", "incorrect"],
        ["exact", "math", "unscored"],
        ["resolved", "reality", "incorrect"],
        ["stars", "unknown", "unscored"],
    ]


@pytest.mark.slow
def test_an_id_updates_its_score(service):
    case = tickets("updated", "a", "b")
    send(service, case.records)

    def score(value, timestamp=NOON, trace="a"):
        return {
            "id": "same",
            "name": "exact",
            "value": value,
            "timestamp": timestamp,
            **about(case, trace=trace),
        }

    later = "2026-03-02T12:31:00Z"
    for batches, outcome in [
        ([[score(0.5)], [score(0)], [score(1)]], "correct"),
        ([[score(1, later), score(0, later)], [score(1)]], "incorrect"),  # the last is a late retry
        ([[score(0, later), score(1, later, "b")]], "correct"),
    ]:
        for batch in batches:
            post(service, "scores", batch).raise_for_status()
        assert grades(service, case.name) == [["exact", "math", outcome]]


def test_copies_of_a_score_rank_by_time_and_then_by_arrival():
    draw = random.Random(16)
    for _ in range(200):
        times = [draw.randrange(3) * 5 * 10**9 for _ in range(4)]
        arrivals = [(10**4 + its) * 10**6 for its in draw.sample(range(30 * 86_400_000), 4)]
        copies = [Score("s", "sent", Subject(), "e", *its) for its in zip(times, arrivals, strict=True)]
        assert latest(copies) == [max(copies, key=lambda its: (its.time, its.written))]


def test_a_bad_score_is_rejected_alone(service):
    case = tickets("partly", "a")
    send(service, case.records)
    good = {"name": "exact", "value": 1, "comment": "half a \ud83d", **about(case, trace="a")}
    bad = {
        "no name": good | {"name": " "},
        "no value": good | {"value": float("nan")},
        "must be 1 or 0": good | {"value": 2, "dataType": "BOOLEAN"},
        "not a number": good | {"value": "high", "dataType": "NUMERIC"},
        "not NUMERIC": good | {"dataType": "COLOUR"},
        "not a date": good | {"timestamp": "soon"},
        "names no trace": {"name": "exact", "value": 1},
        "observation's trace": {"name": "exact", "value": 1, "observationId": "ab"},
        "dataset run": {"name": "exact", "value": 1, "datasetRunId": "run"},
        "JSON object": 7,
    }
    reply = post(service, "scores", [*bad.values(), good])
    assert (reply.status_code, reply.json()["accepted"], reply.json()["rejected"]) == (207, 1, len(bad))
    for cause, error in zip(bad, reply.json()["errors"], strict=True):
        assert cause in error["message"]
    assert verdicts(service, case.name) == (1, 1, 2)

    events = as_events([good, bad["no name"]])["batch"] + [{"id": "old", "type": "generation-create"}, None]
    reply = post(service, "ingestion", {"batch": events}).json()
    assert [its["id"] for its in reply["successes"]] == ["event-0"]
    assert [its["id"] for its in reply["errors"]] == ["event-1", "old", ""]
    assert post(service, "scores", good | {"id": "alone"}).json() == {"id": "alone"}
    assert post(service, "scores", bad["no name"]).status_code == 400
    assert post(service, "scores", [0] * 10_001).status_code == 413
    for body in (b"{", b"[" * 100_000, b"\xff"):
        assert service.http.post("/api/public/scores", content=body, auth=KEYS).status_code == 400


@pytest.mark.slow
def test_a_comment_is_content_and_is_erased_with_its_trace(service):
    case = tickets("private", "a")
    send(service, case.records)
    scores = [
        {"name": "exact", "value": 0, "comment": "Wilhelmina wants her money back"},
        {"name": "note", "value": "Wilhelmina is upset", "dataType": "TEXT"},
    ]
    post(service, "scores", [its | about(case, trace="a") for its in scores]).raise_for_status()
    [decision] = service.data("decisions", service=case.name)["rows"]
    for route in (f"decisions/{decision['id']}", "candidates", "breakdown?by=reason", "quality"):
        reply = service.http.get(f"/api/v1/{route}", headers={"authorization": "Bearer r3ad"})
        assert (reply.status_code, "Wilhelmina" in reply.text) == (200, False), route
    for view in (name for name in service.data("views")["views"] if "content" not in name):
        assert "Wilhelmina" not in str(select(service, f"SELECT * FROM {view}", "r3ad")), view
    assert str(service.data(f"decisions/{decision['id']}")).count("Wilhelmina") == 2

    kept = "SELECT count() FROM raw_spans_v1 WHERE name = 'score'"
    [[before]] = select(service, kept)
    service.http.post("/api/v1/admin/forget", params={"trace": case.ref("a/agent").trace}).raise_for_status()
    while service.data("admin/forget")["running"]:
        time.sleep(0.1)
    assert select(service, kept) == [[before - 2]]
