"""A second process, in which bodies are decoded while this one's interpreter counts."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
T = TypeVar("T")

_starting = threading.Lock()


def run(work: Callable[Arguments, T], *arguments: Arguments.args, **options: Arguments.kwargs) -> T:
    """The process starts when it is first needed, and again if it has died."""
    with _starting:
        pool = _pool()
    try:
        return pool.submit(work, *arguments, **options).result()
    except BrokenExecutor:
        _pool.cache_clear()
        raise


@cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _last_as_long_as_the_service)


def _last_as_long_as_the_service() -> None:
    def end_with_it() -> None:
        if service := multiprocessing.parent_process():
            service.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both, and the service still has requests
    threading.Thread(target=end_with_it, daemon=True).start()
