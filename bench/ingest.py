"""Sends `History` to a service, and keeps note of what a store has been sent."""

import json
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from bench.history import History, prices
from tests.support.service import Service

SENDERS = 16
MAX_BACKLOG = 500_000


class Sent(NamedTuple):
    decisions: int = 0
    correct: int = 0
    spans: int = 0
    response_id: str = ""


class Store:
    """A service, on a folder that may hold an earlier run's store."""

    def __init__(self, folder: Path, in_a_month: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files = {} if (folder / "prices.csv").exists() else {"prices.csv": prices()}
        self.service = Service(folder, 'prices = "prices.csv"', files)
        self._in_a_month = in_a_month
        self._note = folder / "sent.json"
        self.sent = Sent(*json.loads(self._note.read_text())) if self._note.exists() else Sent()

    def next(self, seed: int = 0) -> History:
        history = History(seed or self.sent.decisions, self._in_a_month)
        history.decisions, history.correct, history.spans, _ = self.sent
        return history

    def send(self, history: History, bodies: Iterable[bytes]) -> None:
        with ThreadPoolExecutor(SENDERS) as pool:
            list(pool.map(lambda body: self.service.send("traces", body), bodies))
        self.sent = Sent(history.decisions, history.correct, history.spans, history.response_id)
        self._note.write_text(json.dumps(self.sent))

    def fill(self, decisions: int) -> None:
        while self.sent.decisions < decisions:
            while self.service.http.get("/healthz").json()["backlog_rows"] > MAX_BACKLOG:
                time.sleep(0.5)
            history = self.next()
            self.send(history, list(history.bodies(min(decisions - self.sent.decisions, 50_000))))
        self.wait_until_counted()

    def rates(self, decisions: int) -> tuple[float, float]:
        """Spans a second, until they are acknowledged and until they are counted."""
        history, before = self.next(), self.sent.spans
        bodies = list(history.bodies(decisions))
        began = time.perf_counter()
        self.send(history, bodies)
        stored = time.perf_counter()
        self.wait_until_counted()
        counted, spans = time.perf_counter(), self.sent.spans - before
        headline = self.service.data("headline", layer="all")
        assert (headline["decisions"], headline["correct"], headline["unpriced"]) == (*self.sent[:2], 0)
        return spans / (stored - began), spans / (counted - began)

    def wait_until_counted(self) -> None:
        while {"settling", "recounting"} & {
            warning["code"]
            for warning in self.service.http.get("/api/v1/queries/spend?wait=60").json()["warnings"]
        }:
            pass

    def close(self) -> None:
        self.service.close()
