"""Starting, stopping, being killed, and who is let in."""

import signal
import socket

import grpc
import httpx
import pytest
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as OverGrpc
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as OverHttp
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import toyworld
import truecount as sdk
from tests.support.cases import PASS, decide, problem
from tests.support.records import Case, bodies, send
from tests.support.service import free_port, truecount
from truecount_queries.reports.audit.guard import VIEWS

TOKENS = {"read": "r3ad", "write": "wr1te", "admin": "adm1n"}
QUIET = ("--otlp-http-port", 0, "--otlp-grpc-port", 0)


def with_otlp_ports(start, *flags):
    http, rpc = free_port(), free_port()
    service = start(flags=["--otlp-http-port", http, "--otlp-grpc-port", rpc, *flags])
    service.otlp_http, service.otlp_grpc = f"http://127.0.0.1:{http}", f"127.0.0.1:{rpc}"
    return service


@pytest.fixture(scope="module")
def service(shared_serve):
    return with_otlp_ports(shared_serve)


@pytest.fixture(scope="module")
def guarded(shared_serve):
    return with_otlp_ports(shared_serve, *(f"--{role}-token={token}" for role, token in TOKENS.items()))


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_the_sdk_through_the_stock_exporters(service, transport):
    exporter = (
        OverHttp(f"{service.otlp_http}/v1/traces")
        if transport == "http"
        else OverGrpc(service.otlp_grpc, insecure=True)
    )
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    for answer in ("4", "5"):
        with sdk.decision(transport, tracer_provider=provider) as decision:
            decision.record_response(model="zz", cost_usd=0.25)
            decision.check(sdk.checkers.exact("4"), answer)
    sdk.outcome(
        "paid", True, reference=decision.reference, grader="billing", revision="1", tracer_provider=provider
    )
    provider.shutdown()

    assert service.data("headline", decision_type=transport)["cost_per_correct_usd"] == 0.5
    assert service.data("agreement", decision_type=transport)["only_b"] == 1


@pytest.mark.slow
def test_the_toy_world_counts_as_it_tallied_itself(serve):
    service = serve()
    for _ in range(2):
        tally = toyworld.send_run(service.url, size=8)
    for source in ("math", "reality"):
        own, data = getattr(tally, source), service.data("headline", source=source)
        assert (data["decisions"], data["correct"], data["spend_usd"]) == (
            own.decisions,
            own.correct,
            float(own.spend_usd),
        )
    assert service.data("spend")["grader_usd"] == float(tally.grader_usd)


@pytest.mark.slow
def test_sigterm_ends_it_cleanly(serve):
    service, case = serve(may_fork=False), Case("term")
    decide(case, "r", PASS)
    send(service, case.records)
    service.process.send_signal(signal.SIGTERM)
    assert service.process.wait(60) == 0
    assert "Traceback" not in service.log
    service.start()
    assert service.data("headline")["correct"] == 1


@pytest.mark.heavy
def test_what_keeps_it_from_starting_gets_one_sentence(service, tmp_path):
    (tmp_path / "broken.toml").write_text("[sources\n")
    (tmp_path / "file").touch()
    fresh = ("--port", 0, *QUIET, "--data-dir", tmp_path / "data")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, cause in (
            (("--port", taken.getsockname()[1]), "address already in use"),
            (("--otlp-grpc-port", taken.getsockname()[1]), "--otlp-grpc-port"),
            (("--data-dir", service.folder / "data"), "is in use by another"),
            (("--data-dir", tmp_path / "file"), "cannot be used"),
            (("--data-dir", tmp_path / "R&D/data"), "? or &"),
            (("--data-dir", tmp_path / "why?"), "? or &"),
            (("--config", tmp_path / "broken.toml"), "broken.toml"),
            (("--host", "0.0.0.0"), "--allow-unauthenticated"),
            (("--signoz",), "--clickhouse-url"),
        ):
            done = truecount("serve", *fresh, *flags)
            assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
            assert cause in done.stderr


@pytest.mark.parametrize(
    ("method", "path", "role"),
    [
        ("GET", "/api/v1/headline", "read"),
        ("POST", "/api/v1/sql", "read"),
        ("POST", "/api/v1/grades", "write"),
        ("POST", "/v1/traces", "write"),
        ("POST", "/v1/metrics", "write"),
        ("GET", "/api/v1/admin/rebuild", "admin"),
    ],
)
def test_each_token_opens_its_own_routes(guarded, method, path, role):
    def status(token):
        return guarded.http.request(
            method, path, headers={"authorization": f"Bearer {token}".encode()}
        ).status_code

    assert guarded.http.request(method, path).status_code == status("wrong") == status("é") == 401
    for holder, token in TOKENS.items():
        assert (status(token) in (401, 403)) == (holder not in (role, "admin"))


def test_no_route_but_health_and_its_description_is_open(guarded):
    paths = guarded.http.get("/openapi.json").json()["paths"]
    assert [
        path
        for path in paths
        for method in paths[path]
        if guarded.http.request(method, path).status_code != 401
    ] == ["/healthz"]


def test_both_otlp_ports_ask_for_the_write_token(guarded):
    case = Case("guarded")
    decide(case, "r")
    [(_, body)] = bodies(case.records)
    with grpc.insecure_channel(guarded.otlp_grpc) as channel:
        export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        for token, code in (
            ("no", grpc.StatusCode.UNAUTHENTICATED),
            ("r3ad", grpc.StatusCode.PERMISSION_DENIED),
        ):
            with pytest.raises(grpc.RpcError) as refused:
                export(body, metadata=[("authorization", f"Bearer {token}")])
            assert refused.value.code() == code
        assert httpx.post(f"{guarded.otlp_http}/v1/traces", content=body).status_code == 401
        assert '"calls": 0' in guarded.cli("spend", "--token", "r3ad", "--format", "json").stdout
        export(body, metadata=[("authorization", "Bearer wr1te")])
    assert '"calls": 1' in guarded.cli("spend", "--token", "r3ad", "--format", "json", "--wait", 60).stdout
    assert not any(token in guarded.log for token in TOKENS.values())


def test_only_the_administrator_sees_content(guarded):
    case = Case("content")
    case.span(
        "call", op="chat", **{"gen_ai.input.messages": "secret-1", "gen_ai.tool.call.arguments": "secret-2"}
    )
    case.event("call", **PASS, **{"gen_ai.output.messages": "secret-3"})
    case.event("call", content="secret-4")
    case.log("call", **PASS, **{"gen_ai.input.messages": "secret-5"})
    for name, body in bodies(case.records):
        headers = {"authorization": "Bearer wr1te", "content-type": "application/x-protobuf"}
        guarded.http.post(f"/v1/{name}", content=body, headers=headers).raise_for_status()

    def select(view, token):
        headers = {"authorization": f"Bearer {token}"}
        return guarded.http.post(
            "/api/v1/sql?wait=60", json={"sql": f"SELECT * FROM {view}"}, headers=headers
        )

    for view in sorted(VIEWS - {"costs_v1", "episodes_v1", "skipped_v1"}):
        assert select(view, "r3ad").json()["data"]["rows"]
        assert "secret" not in select(view, "r3ad").text
    assert "administrator" in select("span_content_v1", "r3ad").json()["detail"]
    content = select("span_content_v1", "adm1n").text + select("log_content_v1", "adm1n").text
    assert all(f"secret-{number}" in content for number in range(1, 6))


def test_with_no_token_a_web_page_can_neither_read_nor_write(service):
    assert problem(service.http.get("/api/v1/spend", headers={"host": "rebound.example"})) == (
        403,
        "host_not_allowed",
    )
    for origin in ("https://elsewhere.example", "null", "http://127.0.0.1:1"):
        assert problem(service.http.post("/api/v1/admin/rebuild", headers={"origin": origin})) == (
            403,
            "origin_not_allowed",
        )
        assert (
            httpx.post(f"{service.otlp_http}/v1/logs", json={}, headers={"origin": origin}).status_code == 403
        )
    for headers in ({"origin": service.url}, {"host": f"localhost:{service.port}"}, {"host": "[::1]:1"}):
        assert service.http.get("/api/v1/spend", headers=headers).status_code == 200
    assert httpx.get(f"{service.otlp_http}/api/v1/spend").status_code == 404
