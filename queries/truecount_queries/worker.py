"""Further processes, which take work off the interpreter that serves requests."""

import gc
import multiprocessing
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Caller = TypeVar("Caller")
T = TypeVar("T")

IDLE_SECONDS = 60.0  # a worker keeps the memory of its largest job, so an idle one ends


class _Callback(NamedTuple):
    method: str
    arguments: tuple[object, ...]


class _Outcome(NamedTuple):
    value: object = None
    error: Exception | None = None


class Worker:
    """It does one job at a time. Its process starts when it is needed, and ends when it has been idle."""

    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._turn = threading.Lock()
        self._pipe: Connection | None = None
        self._last_used = 0.0

    def run(self, work: Callable[Arguments, T], *arguments: Arguments.args, **options: Arguments.kwargs) -> T:
        return cast(T, self._finish(partial(work, *arguments, **options), None))

    def run_for(
        self,
        caller: Caller,
        work: Callable[Concatenate[Caller, Arguments], T],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> T:
        """The work gets a stand-in for `caller`, whose methods run here, on this thread."""
        return cast(T, self._finish(partial(work, cast(Caller, _StandIn()), *arguments, **options), caller))

    def _finish(self, job: Callable[[], object], caller: object) -> object:
        with self._turn:
            if (
                not self._pipe or self._pipe.closed or self._pipe.poll()
            ):  # between jobs, only its end can be read
                self._pipe = self._start()
            pipe = self._pipe
            try:
                pipe.send(job)
                while isinstance(reply := pipe.recv(), _Callback):
                    pipe.send(getattr(caller, reply.method)(*reply.arguments))
            except BaseException:
                pipe.close()  # which ends a process that is in the middle of the job
                raise
            self._last_used = time.monotonic()
        if reply.error:
            raise reply.error
        return reply.value

    def _start(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(target=_work, args=[theirs], daemon=True)
        with theirs:
            process.start()
        threading.Thread(target=self._end_when_idle, args=[process, ours], daemon=True).start()
        return ours

    def _end_when_idle(self, process: BaseProcess, pipe: Connection) -> None:
        while not pipe.closed:
            time.sleep(self._idle_seconds / 10)
            with self._turn:
                if pipe is not self._pipe or time.monotonic() > self._last_used + self._idle_seconds:
                    pipe.close()
        process.join()


# The rest runs in the worker.

_service: Connection


class _StandIn:
    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):  # pickle looks for methods of its own
            raise AttributeError(method)

        def call(*arguments: object) -> Any:
            _service.send(_Callback(method, arguments))
            return _service.recv()

        return call


def _work(service: Connection) -> None:
    global _service
    _service = service
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both, and the service still has requests
    gc.set_threshold(100_000)  # its work builds many objects that all live to the end
    with suppress(EOFError, OSError):  # the service has ended
        while True:
            service.send(_outcome_of(service.recv()))


def _outcome_of(job: Callable[[], object]) -> _Outcome:
    try:
        return _Outcome(job())
    except Exception as error:
        error.add_note(traceback.format_exc())  # pickle drops the traceback
        return _Outcome(error=error.with_traceback(None))
