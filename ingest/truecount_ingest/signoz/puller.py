"""When to pull from SigNoz: the recent buckets every few seconds, and a sweep of all for the rest."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from truecount_queries.clickhouse.engine import EngineFault, report
from truecount_queries.intake.raw import SIGNOZ_TABLES
from truecount_queries.intake.signoz.copier import BUCKET_SECONDS, Bucket, Copier, cause

log = logging.getLogger(__name__)

PULL_SECONDS = 2
HEARTBEAT_SECONDS = 12
STALLED_SECONDS = 30
RECENT_SECONDS = 2 * BUCKET_SECONDS
BACKLOG_ROWS = 1_000_000  # how many of SigNoz's older rows to take between two pulls of the recent buckets
BACKLOG_BUCKETS = 500


@dataclass(frozen=True)
class Lag:
    seconds: float  # since the start of the last successful pull
    error: str | None
    backlog_rows: int  # in older buckets that are yet to be looked at

    @property
    def stalled(self) -> bool:
        return self.error is not None or self.seconds > STALLED_SECONDS


class Puller:
    def __init__(
        self,
        copier: Copier,
        sweep_seconds: float,
        leads: Callable[[], bool] = lambda: True,
        uncounted: Callable[[], int] = lambda: 0,
    ) -> None:
        self._leads = leads
        self._uncounted = uncounted
        self._copier = copier
        self._sweep_seconds = sweep_seconds
        # Rows in each slice of the recent buckets, kept so that unchanged slices can be skipped.
        self._slices: dict[Bucket, dict[int, int]] = {}
        self._backlog: dict[Bucket, int] = {}
        self._backlog_rows = 0
        self._traces_to_complete = False
        self._error: str | None = None
        self._pulled_at = time.time()
        self._swept_at = self._noted_at = 0.0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="puller", daemon=True)

    @property
    def lag(self) -> Lag:
        return Lag(max(time.time() - self._pulled_at, 0), self._error, self._backlog_rows)

    def start(self) -> None:
        self.sweep()  # so that the very first answer knows of the backfill
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def pull_recent(self) -> None:
        now = int(time.time())
        counts = self._copier.count_buckets(now - RECENT_SECONDS, now + RECENT_SECONDS)
        self._slices = {bucket: known for bucket, known in self._slices.items() if bucket in counts}
        for signal in SIGNOZ_TABLES:
            if changed := _of_signal(signal, self._changed(counts)):
                found = self._copier.count_slices(signal, list(changed))
                new = {
                    piece
                    for (start, piece), rows in found.items()
                    if self._slices.get((signal, start), {}).get(piece) != rows
                }
                self._copier.pull(signal, changed, sorted(new))
                for (start, piece), rows in found.items():
                    self._slices.setdefault((signal, start), {})[piece] = rows

    def sweep(self) -> None:
        self._swept_at = time.time()
        self._backlog = self._changed(self._copier.count_buckets())
        self._backlog_rows = self._unseen_rows()
        self._traces_to_complete = True

    def work_off_backlog(self) -> None:
        """Pulls one share of the backlog, the latest buckets first."""
        self._backlog = self._changed(self._backlog)
        share: dict[Bucket, int] = {}
        for bucket in sorted(self._backlog, key=lambda bucket: -bucket[1])[:BACKLOG_BUCKETS]:
            share[bucket] = self._backlog[bucket]
            if sum(share.values()) >= BACKLOG_ROWS:
                break
        for signal in SIGNOZ_TABLES:
            if counts := _of_signal(signal, share):
                self._copier.pull(signal, counts)
        self._backlog = self._changed(self._backlog)
        if self._backlog:
            log.info("Pulling SigNoz's history: %s rows to go.", f"{self._unseen_rows():,}")
        elif self._traces_to_complete:
            self._copier.complete_traces()
            self._traces_to_complete = False
        self._backlog_rows = self._unseen_rows()

    def _run(self) -> None:
        while not self._stop.is_set():
            leads = self._leads()
            try:
                self._tick() if leads else self._follow()
            except Exception as error:
                reason = cause(error) if isinstance(error, EngineFault) else "the service's log says why."
                if reason != self._error:
                    report(log, "A pull failed, and will be tried again", error)
                self._error = reason
            else:
                self._error = None
            if self._error or not (leads and self._backlog and self._has_room()):
                self._stop.wait(min(PULL_SECONDS, self._sweep_seconds))

    def _tick(self) -> None:
        began = time.time()
        self.pull_recent()
        self._pulled_at = began
        if not 0 <= began - self._swept_at < self._sweep_seconds:
            self.sweep()
        if self._has_room():
            self.work_off_backlog()
        if not 0 <= began - self._noted_at < HEARTBEAT_SECONDS:
            self._copier.note_success(int(began))
            self._noted_at = began

    def _has_room(self) -> bool:
        """Says whether to pull more history. All of it at once would fill the inbox and shut senders out."""
        return self._uncounted() < BACKLOG_ROWS

    def _follow(self) -> None:
        """Tracks the lag in an instance that does not settle, and so does not pull, for its warnings."""
        self._slices = {}
        self._pulled_at = self._copier.catch_up() or self._pulled_at
        if not 0 <= time.time() - self._swept_at < self._sweep_seconds:
            self.sweep()
        recent = time.time() - RECENT_SECONDS
        self._backlog = {
            bucket: rows for bucket, rows in self._changed(self._backlog).items() if bucket[1] < recent
        }
        self._backlog_rows = self._unseen_rows()

    def _changed(self, counts: Mapping[Bucket, int]) -> dict[Bucket, int]:
        return {bucket: rows for bucket, rows in counts.items() if self._copier.pulled.get(bucket) != rows}

    def _unseen_rows(self) -> int:
        return sum(
            max(rows - self._copier.pulled.get(bucket, 0), 0) for bucket, rows in self._backlog.items()
        )


def _of_signal(signal: str, counts: Mapping[Bucket, int]) -> dict[int, int]:
    return {start: rows for (its, start), rows in counts.items() if its == signal}
