"""Runs a function before SIGTERM ends the process, where the application does not handle that signal."""

import _signal  # type: ignore[import-not-found]
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType


class _Handler(int):
    """It equals SIG_DFL, so the `signal` module reports it as the default.

    Applications decide by the handler that they find whether to set their own, and whether to pass the
    signal on. They must decide as they would without us.
    """

    last_step: Callable[[], None]

    def __call__(self, number: int, frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
        try:
            self.last_step()
        finally:
            os.kill(os.getpid(), number)


def watch(last_step: Callable[[], None]) -> bool:
    """False if it has to be asked again, since only the main thread may set a handler."""
    if threading.current_thread() is not threading.main_thread():
        return False
    # By default a container's first process ignores the signal, and so goes on sending.
    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL and os.getpid() != 1:
        handler = _Handler(signal.SIG_DFL)
        handler.last_step = last_step
        with suppress(ValueError):  # A subinterpreter may set no handler.
            # The public function would turn the handler into a plain SIG_DFL.
            _signal.signal(signal.SIGTERM, handler)
    return True


def unwatch() -> None:
    if isinstance(_signal.getsignal(signal.SIGTERM), _Handler):
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
