import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def play(run):
    """Runs the cases with no service, and gives the artifact with the exit code."""

    def play(*arguments):
        result = run("run", "--offline", "--format", "json", "--concurrency", 1, *arguments)
        assert result.out, result.err
        return json.loads(result.out) | {"code": result.code, "err": result.err}

    return play


@pytest.fixture
def endpoint():
    """Serves a function of a path and a body, which gives a body, a status, or both."""
    servers = []

    def start(answer, retry_after=0):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                reply = answer(self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
                status, reply = reply if isinstance(reply, tuple) else (200, reply)
                self.send_response(reply if isinstance(reply, int) else status)
                self.send_header("retry-after", str(retry_after))
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
