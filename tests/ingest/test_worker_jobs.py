import os
import signal
import time
from pathlib import Path

import pytest

from tests.support.signoz import until
from truecount_queries.worker import Worker


class Shelf(list):
    def refuse(self):
        raise KeyError("refused")


def add_twice(shelf, item):
    shelf.append(item)
    shelf.append(shelf.count(item))
    return os.getpid()


def be_refused(shelf):
    shelf.refuse()


def test_a_job_calls_back_and_a_failure_on_either_side_spoils_no_later_job():
    worker, shelf = Worker(), Shelf()
    first = worker.run_for(shelf, add_twice, "a")
    assert shelf == ["a", 1]
    assert first != os.getpid()

    with pytest.raises(ValueError, match="invalid literal"):
        worker.run(int, "x")
    assert worker.run(os.getpid) == first

    with pytest.raises(KeyError, match="refused"):
        worker.run_for(shelf, be_refused)
    with pytest.raises(EOFError):
        worker.run(os._exit, 1)
    assert worker.run_for(shelf, add_twice, "a") != first
    assert shelf == ["a", 1, "a", 2]


def test_a_death_between_jobs_fails_none():
    worker = Worker()
    os.kill(first := worker.run(os.getpid), signal.SIGKILL)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    assert worker.run(os.getpid) != first


def test_an_idle_worker_ends_and_a_busy_one_does_not():
    worker = Worker(idle_seconds=0.2)
    assert worker.run(time.sleep, 0.4) is None
    first = worker.run(os.getpid)
    until(lambda: not Path(f"/proc/{first}").exists())
    assert worker.run(os.getpid) != first
