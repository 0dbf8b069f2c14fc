"""A small OTLP/HTTP receiver on a real socket, which keeps what it is sent."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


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
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Otlp(Handler):
    def do_POST(self):
        request = ExportTraceServiceRequest.FromString(self.body())
        status = self.server.status if self.path == "/v1/traces" else 404
        self.server.headers.append(self.headers)
        if status == 200:
            self.server.spans.extend(spans_of(request))
        self.answer(status)


@contextmanager
def otlp_sink():
    with serving(_Otlp) as server:
        server.spans, server.headers, server.status = [], [], 200
        yield server
