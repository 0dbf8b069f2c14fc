import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and then the last one again."""

    def do_GET(self):
        self.server.seen.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["content-length"] or 0)))
        )
        replies = self.server.replies
        status, content_type, body = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def other_server():
    """Stands for what is not the service: a proxy, or another program on its port."""
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.url, server.seen = f"http://127.0.0.1:{server.server_port}", []
        server.replies = [(200, "text/html", "<h1>Hello</h1>")]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
