"""One process's delivery: a thread that sends, a thread that spools late spans, and a count of drops."""

import logging
import math
import threading
import time
from contextlib import suppress

from opentelemetry import context
from opentelemetry.sdk.resources import Resource

from truecount.recording.delivery import bodies, posting
from truecount.recording.delivery.backlog import Backlog
from truecount.recording.delivery.destination import Destination
from truecount.recording.delivery.posting import Loss
from truecount.recording.delivery.spool import Spool
from truecount.recording.delivery.transport import UndeliveredError, transport_to

# These three are short because they bound what a process loses when it is killed outright.
GATHER_SECONDS = 0.005
BETWEEN_REQUESTS_SECONDS = 0.1
KEEP_AFTER_SECONDS = 1.0
# How long an ending process waits for the next request to be taken.
PATIENCE_SECONDS = 5.0
_LOOK_AGAIN_SECONDS = 30.0
_WARN_AGAIN_SECONDS = 60.0

_log = logging.getLogger("truecount")


class Sender:
    def __init__(self, destination: Destination, resource: Resource, max_spans: float) -> None:
        self._destination = destination
        self._resource = resource
        self._transport = transport_to(destination)
        self._backlog = Backlog(Spool.of(destination), max_spans)
        self._changed = self._backlog.changed
        self._taken = 0  # requests that got a final answer
        self._failures = 0  # failed attempts in a row
        self._busy = False  # whether the last failure named a time to try again
        self._last_round = -math.inf
        self._urged = False  # someone is waiting, so the next attempt must not be put off
        self._spool_empty = False
        self._must_keep = False
        self._cannot_keep = ""
        self._unreported = 0
        self._dropped_since_flush = False
        self._gave_up = False
        self._finished = False  # `finish` has run, and nothing has been recorded or flushed since
        self._warned: dict[str, float] = {}
        self._sending = threading.Thread(target=self._send_forever, name="truecount-send", daemon=True)
        self._keeping = threading.Thread(target=self._keep_forever, name="truecount-keep", daemon=True)

    def start(self) -> None:
        # Python 3.12 refuses new threads during exit. `finish` then spools the spans by itself.
        with suppress(RuntimeError):
            self._keeping.start()
            self._sending.start()

    def add(self, body: bytes) -> None:
        self._finished = False
        if not self._backlog.add(body):
            self.drop(Loss(1, "too many are already waiting to be sent"))

    def drop(self, loss: Loss) -> None:
        self._count(loss)
        self._tell(loss)

    def _count(self, loss: Loss) -> None:
        with self._changed:
            self._unreported += loss.records
            self._dropped_since_flush = True

    def _tell(self, loss: Loss) -> None:
        self._warn("Truecount is dropping spans: %s.", loss.reason)

    def flush(self, seconds: float) -> bool:
        with self._changed:
            end = self._backlog.added
            self._urge()
            if not self._changed.wait_for(lambda: not self._backlog.holds_any_before(end), seconds):
                return False
            dropped, self._dropped_since_flush = self._dropped_since_flush, False
        return not dropped

    def finish(self, seconds: float) -> None:
        """Sends for as long as the endpoint takes requests, up to `seconds`, and spools the rest."""
        try:
            if self._sending.is_alive() and not self._gave_up:
                self._report_drops()
                self._drain(time.monotonic() + seconds)
        finally:
            self._keep_the_rest()

    def _send_forever(self) -> None:
        # An instrumented HTTP library would otherwise make a span of each request, without end.
        context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        while True:
            self._gather()
            try:
                self._send_from_memory()
                self._send_from_spool()
            except Exception as error:
                self._backlog.release(done=False)
                self._pause_after(error)

    def _gather(self) -> None:
        backlog = self._backlog
        with self._changed:
            if self._spool_empty and not self._failures:
                # The wait times out now and then, to look for files that other processes have left.
                self._changed.wait_for(lambda: self._urged or backlog.holds_any_before(), _LOOK_AGAIN_SECONDS)
                rest = self._last_round + BETWEEN_REQUESTS_SECONDS - time.monotonic()
                self._changed.wait_for(lambda: self._urged or backlog.crowded, max(rest, GATHER_SECONDS))
            self._urged, self._last_round = False, time.monotonic()

    def _send_from_memory(self) -> None:
        if body := self._backlog.take_from_memory():
            self._conclude(self._post(body))

    def _send_from_spool(self) -> None:
        file = self._backlog.take_from_spool()
        with self._changed:
            self._spool_empty = file is None
            if not (file or self._backlog.in_memory):
                self._failures = 0  # Another process has delivered what this one could not.
            self._changed.notify_all()
        if not file:
            return
        try:
            body = file.read()
        except ValueError as error:
            self._conclude([Loss(file.spans, str(error))])
        else:
            self._conclude(self._post(body) if body else [])

    def _post(self, body: bytes) -> list[Loss]:
        # The timeout grows with each failure, or a slow link would fail on the same request for ever.
        return posting.post(self._transport, body, self._destination.timeout * min(1 + self._failures, 6))

    def _conclude(self, losses: list[Loss]) -> None:
        with self._changed:
            # After `finish`, nobody would report these losses. So a refused file is left for the next
            # process.
            self._changed.wait_for(lambda: not (losses and self._finished))
            for loss in losses:
                self._count(loss)
        for loss in losses:
            self._tell(loss)
        # Drops are reported only after a success, or refused reports would cause more reports without end.
        if not losses:
            self._report_drops()
        self._backlog.release(done=True)
        with self._changed:
            self._taken += 1
            self._failures, self._busy, self._gave_up = 0, False, False
            self._changed.notify_all()

    def _pause_after(self, error: Exception) -> None:
        # Of any other error only the type is shown, since its message might quote a secret.
        failure = error if isinstance(error, UndeliveredError) else UndeliveredError(type(error).__name__)
        self._warn(
            "Truecount cannot deliver to %s (%s). It will keep trying, while spans wait in %s.",
            self._destination.address,
            failure,
            self._backlog.spool.folder,
        )
        with self._changed:
            self._failures += 1
            self._busy = failure.retry_after is not None
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._urged and not self._busy, posting.pause(self._failures, failure.retry_after)
            )

    def _report_drops(self) -> None:
        with self._changed:
            count, self._unreported = self._unreported, 0
            if count:
                self._backlog.add(bodies.of_drops(count, self._resource), bounded=False)

    def _keep_forever(self) -> None:
        backlog = self._backlog
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._must_keep or backlog.in_memory)
                # After a failure to write, a full memory must not make this a busy loop.
                self._changed.wait_for(
                    lambda: self._must_keep or (backlog.crowded and not self._cannot_keep),
                    KEEP_AFTER_SECONDS if self._cannot_keep else KEEP_AFTER_SECONDS / 4,
                )
                asked = self._must_keep
                due = asked or self._failures or backlog.crowded or backlog.oldest_age > KEEP_AFTER_SECONDS
            if due:
                self._keep()
            if asked:
                with self._changed:
                    self._must_keep = False
                    self._changed.notify_all()

    def _keep(self) -> None:
        try:
            self._backlog.keep()
            self._cannot_keep = ""
        except Exception as error:
            reason = error.strerror if isinstance(error, OSError) else None
            self._cannot_keep = f"{self._backlog.spool.folder} takes no more ({reason or repr(error)})"

    def _urge(self) -> None:
        self._urged, self._finished = True, False
        self._changed.notify_all()

    def _drain(self, deadline: float) -> None:
        with self._changed:
            while not self._emptied() and time.monotonic() < deadline and self._await_progress(deadline):
                pass

    def _emptied(self) -> bool:
        return self._spool_empty and not self._backlog.holds_any_before()

    def _await_progress(self, deadline: float) -> bool:
        """Whether the endpoint takes one more request in good time."""
        start, taken, failures = time.monotonic(), self._taken, self._failures
        while not self._emptied() and self._taken == taken:
            # A busy endpoint is at least reachable, so it gets the exporter's whole timeout to find room.
            patience = max(self._destination.timeout, PATIENCE_SECONDS) if self._busy else PATIENCE_SECONDS
            left = min(start + patience, deadline) - time.monotonic()
            # One failure may be a stale connection. Two mean that the endpoint is away.
            if left <= 0 or (self._failures >= failures + 2 and not self._busy):
                return False
            if not self._urged:
                self._urge()
            self._changed.wait(left)
        return True

    def _keep_the_rest(self) -> None:
        backlog = self._backlog
        if not self._keeping.is_alive():
            self._keep()
        with self._changed:
            # The spooling thread does the write, since a signal handler that waited for its lock could
            # deadlock.
            while backlog.in_memory and self._keeping.is_alive():
                waiting, self._must_keep = backlog.in_memory, True
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._must_keep, PATIENCE_SECONDS)
                if backlog.in_memory >= waiting:
                    break
            lost = backlog.discard() if self._cannot_keep or self._must_keep else 0
            dropped, self._unreported = self._unreported + lost, 0
            kept, told = backlog.in_files, self._gave_up
            self._gave_up, self._finished = bool(kept or lost), True
        if dropped:
            with suppress(OSError):
                backlog.spool.write(bodies.of_drops(dropped, self._resource), 1, bounded=False)
            cause = f" {self._cannot_keep}." if lost and self._cannot_keep else ""
            _log.warning("Truecount dropped %d spans.%s", dropped, cause)
        if kept and not told:
            _log.warning(
                "Truecount could not deliver %d spans to %s. They are kept in %s for the next process"
                " that sends there, or for `truecount send`.",
                kept,
                self._destination.address,
                backlog.spool.folder,
            )

    def _warn(self, message: str, *values: object) -> None:
        now = time.monotonic()
        if now - self._warned.get(message, -math.inf) > _WARN_AGAIN_SECONDS:
            self._warned[message] = now
            _log.warning(message, *values)
