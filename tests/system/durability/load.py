"""Senders and a reader that keep going while services and servers are killed."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx

from tests.support.cases import PASS
from tests.support.records import PROTOBUF, Case, bodies

BATCH = 10
# Each view is read at one moment, though not at the same one. After a whole round, it has whole batches.
WHOLE = """
SELECT
    sumIf(n, kind = 'decision') AS decided, sum(calls) AS paid, sum(spend_usd) AS usd,
    (SELECT count() FROM decisions_v1) AS listed, (SELECT count() FROM calls_v1) AS listed_calls
FROM totals_v1
"""


def acknowledges(service, signal, body, timeout=20):
    try:
        response = service.http.post(
            f"/v1/{signal}", content=body, headers={"content-type": PROTOBUF}, timeout=timeout
        )
    except httpx.TransportError:
        return False
    assert response.status_code in (200, 503), response.content
    return response.status_code == 200


class Load:
    """Batches of ten correct decisions at a dollar each. Nothing is sent again, so a loss would show."""

    def __init__(self, service):
        self.service = service
        self.attempted, self.acknowledged, self.readings = set(), set(), []
        self._numbers = itertools.count()
        self._stop = Event()

    @contextmanager
    def running(self, senders=3):
        with ThreadPoolExecutor(senders + 1) as pool:
            jobs = [pool.submit(work) for work in [self._read] + [self._send] * senders]
            try:
                yield self
            finally:
                self._stop.set()
            for job in jobs:
                job.result()

    def check(self, service=None, acknowledged=None):
        service, acknowledged = service or self.service, acknowledged or self.acknowledged
        rows = service.data("breakdown", by="service")["rows"]
        assert set() < acknowledged <= {row["service"] for row in rows} <= self.attempted
        assert {(row["decisions"], row["correct"], row["spend_usd"]) for row in rows} == {(BATCH,) * 3}
        assert self.readings == sorted(self.readings)
        assert service.cli("verify").returncode == 0

    def _send(self):
        while not self._stop.wait(random.uniform(0.02, 0.2)):
            case = Case(f"batch-{next(self._numbers)}")
            for number in range(BATCH):
                case.event(case.span(f"{number}/call", op="chat", cost=1.0).name, **PASS)
            self.attempted.add(case.name)
            if acknowledges(self.service, *bodies(case.records)[0]):
                self.acknowledged.add(case.name)
            else:
                time.sleep(0.3)

    def _read(self):
        while not self._stop.wait(0.1):
            try:
                response = self.service.http.post("/api/v1/sql?wait=0", json={"sql": WHOLE})
            except httpx.TransportError:
                continue
            if response.status_code != 503:
                [figures] = response.raise_for_status().json()["data"]["rows"]
                [decisions] = set(figures[:3])
                assert {figure % BATCH for figure in figures} == {0}
                self.readings.append(decisions)
