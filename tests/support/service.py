"""A real `truecount serve` in a process of its own, reached over real sockets."""

import atexit
import itertools
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache

import httpx
import pytest

from tests.support import forks
from tests.support.paths import SHARED

COMMAND = [sys.executable, "-c", "from truecount.cli import main; main()"]
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("TRUECOUNT_", "OTEL_"))
}
_WIDE = ENVIRONMENT | {"COLUMNS": "160"}


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs outside data: ../shared/{path}")
    return SHARED / path


@cache
def own_ports():
    """A block below those that the system hands out. Holding its first keeps other test processes out."""
    for first in range(20_000, 32_000, 500):
        with suppress(OSError):
            atexit.register(socket.create_server(("127.0.0.1", first)).close)
            return itertools.cycle(range(first + 1, first + 500))
    raise RuntimeError("Every block of ports is taken.")


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(own_ports()))):
            return port


def truecount(*arguments, **options):
    options = {"env": _WIDE, "timeout": 120} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


class Service:
    def __init__(
        self,
        folder,
        config=None,
        files=None,
        flags=(),
        prelude="",
        python=(sys.executable,),
        with_config=True,
        may_fork=False,
    ):
        """`prelude` is Python for the process to run first, and `python` the command that runs it.

        With `may_fork`, its commands run in forks, and so does the service if it has neither of those.
        """
        self.command = [*python, "-c", f"{prelude}\n{COMMAND[-1]}".lstrip("\n")]
        self.may_fork = may_fork
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.flags = ["--otlp-http-port", 0, "--otlp-grpc-port", 0, "--data-dir", folder / "data", *flags]
        if with_config:
            self.configure(config or "", files)
        self.start()

    def configure(self, config, files=None):
        for name, text in {"truecount.toml": config, **(files or {})}.items():
            (self.folder / name).write_text(text)

    def start(self):
        config = self.folder / "truecount.toml"
        arguments = ["serve", "--port", self.port, *["--config", config] * config.exists(), *self.flags]
        self.process = self._launch([*map(str, arguments)])
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.http.get("/healthz").raise_for_status()
                return
            except httpx.TransportError:
                time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"The service did not start:\n{self.log}")

    def _launch(self, arguments):
        log = self.folder / "log"
        with log.open("a") as output:
            if self.may_fork and self.command == COMMAND:
                return forks.Fork(arguments, ENVIRONMENT, self.folder, log, log)
            return subprocess.Popen(
                [*self.command, *arguments], stdout=output, stderr=output, env=ENVIRONMENT, cwd=self.folder
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def close(self):
        self.kill()
        self.http.close()

    def send(self, signal, body, content_type="application/x-protobuf"):
        response = self.http.post(f"/v1/{signal}", content=body, headers={"content-type": content_type})
        assert response.status_code == 200, (response.content, self.log)

    def send_files(self, paths):
        """Saved bodies, named like `01.traces.pb`."""
        for path in paths:
            kind = "application/json" if path.suffix == ".json" else "application/x-protobuf"
            self.send(path.name.split(".")[-2], path.read_bytes(), kind)

    def get(self, route, **parameters):
        response = self.http.get(f"/api/v1/{route}", params={"wait": 60} | parameters)
        assert response.status_code == 200, (response.text, self.log)
        answer = response.json()
        assert "settling" not in {warning["code"] for warning in answer["warnings"]}, self.log
        return answer

    def data(self, route, **parameters):
        return self.get(route, **parameters)["data"]

    def warnings(self, route, **parameters):
        return {warning["code"]: warning["count"] for warning in self.get(route, **parameters)["warnings"]}

    def upload(self, text, content_type="text/csv", **parameters):
        return self.http.post(
            "/api/v1/grades", content=text, params=parameters, headers={"content-type": content_type}
        )

    def cli(self, *arguments):
        arguments = [*map(str, arguments), "--url", self.url]
        return forks.completed(arguments, _WIDE, timeout=120) if self.may_fork else truecount(*arguments)
