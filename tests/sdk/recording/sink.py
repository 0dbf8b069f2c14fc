"""A small OTLP/HTTP receiver on a real socket, which keeps what it is sent."""

import gzip
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import grpc
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)


@dataclass
class Received:
    name: str
    trace: str
    id: str
    parent: str
    links: list[str]
    attributes: dict
    resource: dict


def spans_of(request):
    def plain(attributes):
        return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}

    return [
        Received(
            span.name,
            span.trace_id.hex(),
            span.span_id.hex(),
            span.parent_span_id.hex(),
            [link.span_id.hex() for link in span.links],
            plain(span.attributes),
            plain(group.resource.attributes),
        )
        for group in request.resource_spans
        for scope in group.scope_spans
        for span in scope.spans
    ]


class Handler(BaseHTTPRequestHandler):
    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(handler, port=0, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Otlp(Handler):
    def do_POST(self):
        server, body = self.server, self.body()
        body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        server.headers.append(self.headers)
        server.answering.wait()
        status = server.statuses.pop(0) if server.statuses else server.status
        status = 404 if self.path != "/v1/traces" else 413 if len(body) > server.max_bytes else status
        if status == 200:
            server.spans.extend(spans_of(ExportTraceServiceRequest.FromString(body)))
        with suppress(ConnectionError):
            self.answer(status, *server.reply)


@contextmanager
def otlp_sink(port=0, tls=None):
    """It gives its `statuses` in turn and then its `status`, each with the body and headers of `reply`."""
    with serving(_Otlp, port, tls) as server:
        server.spans, server.headers, server.status, server.statuses = [], [], 200, []
        server.reply, server.max_bytes, server.answering = (), 64 * 2**20, threading.Event()
        server.answering.set()
        try:
            yield server
        finally:
            server.answering.set()


@contextmanager
def grpc_sink(port=0, busy=0, credentials=None):
    """It has gRPC's default limit of 4 MiB, and answers its first `busy` requests with a time to retry."""
    attempts = itertools.count()
    received = []

    class Traces(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):
            if next(attempts) < busy:
                status = Status(code=8)
                status.details.add().Pack(RetryInfo(retry_delay={"nanos": 1}))
                context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
                context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "")
            received.extend(spans_of(request))
            return ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Traces(), server)
    address = f"127.0.0.1:{port}"
    port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    server.start()
    try:
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", spans=received)
    finally:
        server.stop(None).wait()


def named(sink, name):
    """As the service counts them: a span that arrived twice is one."""
    return list({span.id: span for span in sink.spans if span.name == name}.values())


def dropped(sink):
    return sum(span.attributes["truecount.dropped.records"] for span in named(sink, "truecount.dropped"))
