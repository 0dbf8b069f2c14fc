"""Keeps the user's code, while it is tried, from sending traces to production's count."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from truecount.errors import TruecountError
from truecount.recording.provider import UnseededIds, span_limits

_DISABLED = "OTEL_SDK_DISABLED"  # a provider reads it when it is made


class _Sealed(TracerProvider):
    def __init__(self, only: SpanProcessor) -> None:
        super().__init__(ALWAYS_ON, id_generator=UnseededIds(), span_limits=span_limits())
        super().add_span_processor(only)

    def add_span_processor(self, span_processor: SpanProcessor) -> None:
        """Ignores the processor, since an agent adds its exporter to whichever provider is global."""


def take_over_tracing(only: SpanProcessor) -> None:
    """Sends all spans of the agent's process to `only`, and nowhere else. This cannot be undone."""
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        del os.environ[name]
    trace.set_tracer_provider(sealed := _Sealed(only))
    # Logfire and others keep a provider of their own, whose calls cost the trial as much as any.
    # A bound method keeps its `self`, so every provider now hands out the sealed one's tracers.
    TracerProvider.get_tracer = sealed.get_tracer  # type: ignore[method-assign, assignment]
    os.environ[_DISABLED] = "true"


@contextmanager
def contained() -> Iterator[None]:
    """Keeps the suite's code from tracing, writing to the command's output or choosing its exit code."""
    before, os.environ[_DISABLED] = os.environ.get(_DISABLED, "false"), "true"
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SystemExit as stop:
        raise TruecountError("suite_exited", f"The suite's code called exit({stop.code!r}).") from None
    finally:
        os.environ[_DISABLED] = before
