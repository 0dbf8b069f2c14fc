"""Further processes, which take work off the interpreter that counts."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
T = TypeVar("T")


class Worker:
    """Its process starts when it is first needed, and again if it has died."""

    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None

    def run(self, work: Callable[Arguments, T], *arguments: Arguments.args, **options: Arguments.kwargs) -> T:
        with self._starting:
            self._pool = pool = self._pool or ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _last_as_long_as_the_service
            )
        try:
            return pool.submit(work, *arguments, **options).result()
        except BrokenExecutor:
            if self._pool is pool:
                self._pool = None
            raise


def _last_as_long_as_the_service() -> None:
    def end_with_it() -> None:
        if service := multiprocessing.parent_process():
            service.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both, and the service still has requests
    threading.Thread(target=end_with_it, daemon=True).start()
    gc.set_threshold(100_000)  # its work builds many objects that all live to the end
