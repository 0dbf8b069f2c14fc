"""Runs some last steps before SIGTERM ends the process, where the application does not handle that signal.

A Python handler stops the application's work, but only the main thread runs one, and only between calls
into C. If that thread has just begun to wait, it never does. So a thread of ours is told of the signal too,
by `faulthandler`, which writes to a socket from C. It steps in if the handler has not begun.
"""

import _signal  # type: ignore[import-not-found]
import ctypes
import faulthandler
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from signal import SIG_DFL, SIGTERM
from types import FrameType

STEP_IN_SECONDS = 0.1

# These get and set the handler at the level of C. Unlike the `signal` module, they work on any thread.
_installed = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_install = ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))


class _Handler(int):
    """Our handler. It equals SIG_DFL, so the `signal` module reports it as the default.

    Applications decide by the handler that they find whether to set their own, and whether to pass the
    signal on. They must decide as they would without us.
    """

    def __call__(self, number: int, frame: FrameType | None) -> None:
        _install(SIGTERM, None)  # A second signal ends the process at once.
        _watch.end()


class _Watch:
    def __init__(self) -> None:
        self._last_steps: set[Callable[[], None]] = set()
        self._ours: int | None = None  # our handler in C
        self._sockets: tuple[socket.socket, ...] = ()
        self._forking = threading.local()
        self._ending = False

    def add(self, last_step: Callable[[], None], *, on_main_thread: bool) -> None:
        self._last_steps.add(last_step)
        # By default a container's first process ignores the signal, and so goes on sending.
        if _installed(SIGTERM) not in (None, self._ours) or os.getpid() == 1:
            return
        # An ending interpreter starts no thread, and a subinterpreter sets no handler.
        with suppress(RuntimeError, ValueError, OSError):
            if not self._sockets:
                self._listen()
            faulthandler.unregister(SIGTERM)
            if on_main_thread:
                # The public function would turn the handler into a plain SIG_DFL.
                _signal.signal(SIGTERM, _Handler(SIG_DFL))
            has_handler = isinstance(_signal.getsignal(SIGTERM), _Handler)
            faulthandler.register(SIGTERM, self._sockets[1].fileno(), all_threads=False, chain=has_handler)
            self._ours = _installed(SIGTERM)

    def end(self) -> None:
        self._ending = True
        try:
            for step in list(self._last_steps):
                step()
        finally:
            # Repeated, since `faulthandler` on another thread may be about to put its handler back.
            while True:
                _install(SIGTERM, None)
                os.kill(os.getpid(), SIGTERM)

    def before_fork(self) -> None:
        """Blocks SIGTERM during a fork. A child that still had our handler would end its parent instead."""
        self._forking.mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, [SIGTERM])

    def after_fork(self) -> None:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, self._forking.mask)

    def after_fork_in_child(self) -> None:
        if self._ours:
            installed = _installed(SIGTERM)
            faulthandler.unregister(SIGTERM)
            if installed == self._ours:
                _signal.signal(SIGTERM, _signal.SIG_DFL)
            else:
                _install(SIGTERM, installed)
        for end in self._sockets:
            end.close()
        self._last_steps, self._ours, self._sockets, self._ending = set(), None, (), False
        self.after_fork()

    def _listen(self) -> None:
        hearing, telling = socket.socketpair()
        hearing.settimeout(None)
        telling.setblocking(False)

        def wait() -> None:
            with suppress(OSError):
                if hearing.recv(1):
                    time.sleep(STEP_IN_SECONDS)
                    if not self._ending:
                        self.end()

        threading.Thread(target=wait, name="truecount-sigterm", daemon=True).start()
        self._sockets = hearing, telling


_watch = _Watch()
_HAS_SIGNALS = os.name == "posix"
if _HAS_SIGNALS:
    os.register_at_fork(
        before=_watch.before_fork,
        after_in_parent=_watch.after_fork,
        after_in_child=_watch.after_fork_in_child,
    )


def watch(last_step: Callable[[], None], *, on_main_thread: bool) -> None:
    """Runs `last_step` at SIGTERM. Call it again from the main thread: no other may set a Python handler."""
    if _HAS_SIGNALS:
        _watch.add(last_step, on_main_thread=on_main_thread)
