"""Two servers that know nothing of each other, behind one address."""

import itertools
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.queries.pull.test_server import refusal
from tests.support.clickhouse import ClickHouse
from tests.support.records import Case, bodies, send
from tests.support.signoz import until

pytestmark = pytest.mark.heavy

HOP_BY_HOP = {"connection", "keep-alive", "transfer-encoding", "content-length"}


class Balancer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def use(self, *nodes, by="request"):
        """Each request, or each connection, goes to the next of these."""
        self.turns, self.by = itertools.cycle(nodes), by

    def close(self):
        self.shutdown()
        self.server_close()


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    node = None

    def forward(self):
        if self.server.by == "request" or not self.node:
            self.node = next(self.server.turns)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        with closing(HTTPConnection("127.0.0.1", self.node.port)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            content = reply.read()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in HOP_BY_HOP:
                self.send_header(name, value)
        self.send_header("content-length", len(content))
        if self.close_connection:
            self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = forward


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    with closing(ClickHouse(tmp_path_factory.mktemp("other"))) as server:
        yield server


@pytest.fixture
def balancer():
    with closing(Balancer()) as balancer:
        yield balancer


def decisions(name, count):
    case = Case(name)
    for number in range(count):
        case.span(f"t{number}/call", op="chat", cost=1.0, evaluation="exact", source="math", label="pass")
    return case.records


@pytest.mark.parametrize("by", ["request", "connection"])
def test_several_nodes_are_refused_at_the_start(clickhouse, other, balancer, by):
    balancer.use(clickhouse, other, by=by)
    assert "is several nodes behind one address" in refusal(balancer.url, "--database", "refused")
    assert [node.client.command("EXISTS DATABASE refused") for node in (clickhouse, other)] == [0, 0]


def test_another_node_that_turns_up_later_runs_nothing_and_is_reported(serve, clickhouse, other, balancer):
    # With the same tables there, nothing would fail by itself.
    serve(flags=["--clickhouse-url", other.url]).kill()
    balancer.use(clickhouse)
    service = serve(flags=["--clickhouse-url", balancer.url])
    send(service, decisions("before", 100))
    assert service.data("headline")["decisions"] == 100
    assert service.http.get("/healthz").json()["status"] == "ok"
    [(_, body)] = bodies(decisions("during", 1))

    def write():
        return service.http.post(
            "/v1/traces", content=body, headers={"content-type": "application/x-protobuf"}
        )

    def read():
        return service.http.get("/api/v1/headline", params={"wait": 0})

    balancer.use(other)
    until(lambda: service.http.get("/healthz").json()["status"] == "degraded")
    assert (write().status_code, read().status_code) == (503, 503)
    assert "SEVERAL_NODES" in read().text
    assert "that node's own address" in service.log

    balancer.use(clickhouse, other)
    for _ in range(30):
        assert write().status_code in (200, 503)
        answer = read()
        assert answer.status_code == 503 or answer.json()["data"]["decisions"] >= 100
    assert other.client.command("SELECT count() FROM truecount.raw_spans") == 0

    balancer.use(clickhouse)
    until(lambda: write().status_code == 200)
    assert service.data("headline")["decisions"] == 101
