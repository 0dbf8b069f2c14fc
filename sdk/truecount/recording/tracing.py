"""Which tracer provider records, and how Truecount's spans are started on it."""

import copy
import functools
import threading
from collections.abc import Mapping

from opentelemetry import trace
from opentelemetry.trace import Tracer, TracerProvider

from truecount import arguments

Attributes = dict[str, str | bool | int | float]

_setting_up = threading.Lock()


def stated(attributes: Mapping[str, str | bool | int | float | None]) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None}


def tracer(provider: TracerProvider | None) -> Tracer:
    """A tracer that keeps every span, on the given provider or else the global one."""
    from opentelemetry.sdk.trace import Tracer as SdkTracer
    from opentelemetry.sdk.trace.sampling import ALWAYS_ON

    found = (provider or _global_provider()).get_tracer("truecount")
    if isinstance(found, SdkTracer):
        # These spans must all be kept. A sampler would lose spend, and could keep a decision but drop its
        # late outcome. The copy leaves the provider and its other tracers alone.
        found = copy.copy(found)
        found.sampler = ALWAYS_ON
    return found


def flush(timeout: float = 10.0, *, tracer_provider: TracerProvider | None = None) -> bool:
    """Send what has been recorded, waiting at most `timeout` seconds.

    On the provider that Truecount set up, True means that everything recorded since the last
    flush was delivered. On your own, it is what that provider's `force_flush` answers.
    """
    seconds = arguments.amount("timeout", timeout)
    force_flush = getattr(tracer_provider or trace.get_tracer_provider(), "force_flush", None)
    if force_flush is None:
        return True
    # OpenTelemetry's batch processor ignores the timeout that it is given.
    answers: list[bool] = []
    worker = threading.Thread(target=lambda: answers.append(force_flush(int(seconds * 1000))), daemon=True)
    try:
        worker.start()
    except RuntimeError:  # Python 3.12 refuses a new thread to an exit handler.
        return force_flush(int(seconds * 1000)) is True
    worker.join(seconds)
    return answers == [True]


def _global_provider() -> TracerProvider:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        with _setting_up:
            _set_up()
    return trace.get_tracer_provider()


@functools.cache
def _set_up() -> None:
    from truecount.recording.provider import provider_from_environment

    # Global, because that is where a library that instruments the model's call looks.
    trace.set_tracer_provider(provider_from_environment())
