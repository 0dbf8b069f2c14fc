"""Runs the command line in a fork of a process that has already imported the service.

Imports are over half of a service's start, and the tests start hundreds. Unlike new interpreters, forks
share one hash seed, begin with some memory already in use, and run no `atexit` handlers.
"""

import multiprocessing
import os
import signal
import subprocess
from contextlib import chdir
from multiprocessing import forkserver
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.paths import ROOT
from truecount.cli import main


def prepare():
    """Starts the process that forks are made from. It ends with ours."""
    forkserver.set_forkserver_preload([__name__, "tests.support.preloaded"])
    with chdir(ROOT):  # where it finds these modules
        forkserver.ensure_running()


class Fork:
    """Has those parts of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, environment, folder, out, err):
        """What it prints is appended to the files `out` and `err`."""
        context = multiprocessing.get_context("forkserver")
        self._process = context.Process(target=_run, args=(arguments, environment, folder, out, err))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("truecount", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def completed(arguments, environment, timeout):
    """As `subprocess.run` with the output captured as text."""
    with TemporaryDirectory() as scratch:
        out, err = Path(scratch, "out"), Path(scratch, "err")
        fork = Fork(arguments, environment, Path.cwd(), out, err)
        try:
            code = fork.wait(timeout)
        finally:
            fork.kill()
        return subprocess.CompletedProcess(arguments, code, out.read_text(), err.read_text())


def _run(arguments, environment, folder, out, err):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for stream, path in ((1, out), (2, err)):
        with path.open("a") as file:
            os.dup2(file.fileno(), stream)
    main(arguments)
