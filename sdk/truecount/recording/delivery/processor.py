"""Hands ended spans to this process's sender, and has it finish however the process ends."""

import atexit
import multiprocessing
import multiprocessing.util
import os
import threading

from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor

from truecount.recording.delivery import bodies, sigterm
from truecount.recording.delivery.destination import Destination
from truecount.recording.delivery.posting import Loss
from truecount.recording.delivery.sender import Sender
from truecount.recording.delivery.transport import transport_to

EXIT_SECONDS = 60.0
# Docker kills a container 10 seconds after SIGTERM.
SIGTERM_SECONDS = 5.0


class Delivery(SpanProcessor):
    def __init__(self, destination: Destination, resource: Resource, max_spans: float) -> None:
        transport_to(destination).close()  # A missing package is reported now, and not from inside a span.
        self._destination = destination
        self._resource = resource
        self._max_spans = max_spans
        self._reset()
        # If Python is already exiting, the exit handler below never runs, so each span is sent as it ends.
        main = threading.main_thread()
        self._exiting = threading.current_thread() is main and not main.is_alive()
        atexit.register(self._at_exit)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        self._started()

    def on_end(self, span: ReadableSpan) -> None:
        if not span.context.trace_flags.sampled:
            return
        sender = self._started()
        try:
            # Each span is encoded now, so that it can be measured and stored, and a bad one loses no other.
            body = bodies.of_span(span)
        except Exception as error:
            sender.drop(Loss(1, f"one could not be encoded ({type(error).__name__})"))
        else:
            sender.add(body)
        if self._exiting:
            self.shutdown()

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return self._sender is None or self._sender.flush(timeout_millis / 1000)

    def shutdown(self) -> None:
        if self._sender:
            self._sender.finish(EXIT_SECONDS)

    def _reset(self) -> None:
        """A forked child leaves its parent's spans, connection and locks to the parent."""
        self._sender: Sender | None = None
        self._starting = threading.RLock()
        self._watching_from: set[bool] = set()  # whether SIGTERM was watched from the main thread, or another
        self._exiting = False

    def _started(self) -> Sender:
        """Starts the sender at the first span, so that a child process that records nothing is unaffected."""
        with self._starting:
            if self._sender is None:
                self._sender = Sender(self._destination, self._resource, self._max_spans)
                self._sender.start()
                if multiprocessing.parent_process():
                    # The workers of `multiprocessing` run these finalizers, but no exit handlers.
                    multiprocessing.util.Finalize(None, self._at_exit, exitpriority=0)
            on_main_thread = threading.current_thread() is threading.main_thread()
            if on_main_thread not in self._watching_from:
                self._watching_from.add(on_main_thread)
                sigterm.watch(self._at_sigterm, on_main_thread=on_main_thread)
            return self._sender

    def _at_sigterm(self) -> None:
        if self._sender:
            self._sender.finish(SIGTERM_SECONDS)

    def _at_exit(self) -> None:
        # Exit handlers that run after this one may still record, so each later span is sent as it ends.
        self._exiting = True
        self.shutdown()
