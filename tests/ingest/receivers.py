"""Both receivers on real sockets, in front of a sink that keeps its rows in memory."""

import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass

import orjson
import uvicorn
from fastapi import FastAPI

from truecount_ingest.otlp import grpc, http

LIMIT = 200_000


class MemorySink:
    def __init__(self):
        self.reset()

    def reset(self):
        self.spans, self.logs = [], []
        self.submitted = threading.Semaphore(0)
        self.refusal = None  # raised by `submit` itself
        self.stored = Future()  # a test swaps this for one that is pending or has failed
        self.stored.set_result(None)

    def submit(self, spans=(), logs=()):
        if self.refusal:
            raise self.refusal
        self.spans += [orjson.loads(b"{" + row) for row in spans]
        self.logs += [orjson.loads(b"{" + row) for row in logs]
        self.submitted.release()
        return self.stored


@dataclass
class Receivers:
    sink: MemorySink
    url: str
    grpc_address: str


def free_port(host="127.0.0.1"):
    with socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        return probe.getsockname()[1]


@contextmanager
def running() -> Iterator[Receivers]:
    sink = MemorySink()
    app = FastAPI()
    app.include_router(http.router(sink, LIMIT))
    # Listening already, so an early request waits in the backlog.
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    web = uvicorn.Server(uvicorn.Config(app, log_config=None))
    thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
    thread.start()
    port = free_port()
    rpc = grpc.start(sink, "127.0.0.1", port, LIMIT)
    try:
        yield Receivers(sink, f"http://127.0.0.1:{listener.getsockname()[1]}", f"127.0.0.1:{port}")
    finally:
        rpc.stop(0).wait()
        web.should_exit = True
        thread.join()
