"""Runs players in processes of their own, since a thread that hangs cannot be stopped."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from multiprocessing import Pipe
from typing import Any

from truecount.arguments import invalid
from truecount.suite.playing.episode import Event
from truecount.suite.settings import Setup

START_SECONDS = 120
GRACE_SECONDS = 1.0  # for an agent to let go of a trial that has ended
_POLL_SECONDS = 0.25


class Worker:
    """Runs trials in one process, and starts a new process after a hang or a crash."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def start(self) -> str:
        """Starts the process, and returns the agent's revision."""
        self._channel, theirs = Pipe()
        lifeline, self._lifeline = os.pipe()
        descriptors = theirs.fileno(), lifeline
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "truecount.suite.playing.player", *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            stdout=2,  # what an agent prints is no part of our output
            pass_fds=descriptors,
            start_new_session=True,
            env=os.environ | {"PYTHONHASHSEED": str(self._setup.seed % 2**32)},
        )
        theirs.close()
        os.close(lifeline)
        with suppress(OSError, EOFError):
            self._channel.send_bytes(json.dumps({"setup": asdict(self._setup), "path": sys.path}).encode())
            match self._receive(time.monotonic() + START_SECONDS):
                case {"revision": str(revision)}:
                    return revision
                case {"refusal": str(refusal)}:
                    self.close()
                    raise invalid(refusal)
        self.close()
        raise invalid(f"The agent ended its process while it was imported, or took over {START_SECONDS} s.")

    def play(self, given: dict[str, Any], seed: int) -> Iterator[Event]:
        """The trial's events. If it does not end well, one of them is a `fault`."""
        if self._process and self._process.poll() is not None:
            self.close()
        if not self._process:
            self.start()
        part, since, was_cut_short = "agent", time.monotonic(), False
        deadline, timeout = since + self._setup.timeout, self._setup.timeout
        try:
            self._channel.send_bytes(json.dumps({"given": given, "seed": seed}).encode())
            while event := self._receive(deadline):
                if "done" in event:
                    if was_cut_short and event["has_tasks"]:
                        self.close()  # leftover tasks would go on spending, at the next trial's expense
                    return
                deadline += event.get("waits", 0)
                if "in" in event:
                    part, since = event["in"], time.monotonic()
                if "fault" in event:
                    was_cut_short = True
                    deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
                yield event
            # An agent that loops may happen to be inside a tool when its time is up.
            stuck = part != "agent" and time.monotonic() - since > timeout / 2
            fault = f"{part}_error" if stuck else "agent_timeout", f"it did not end in {timeout:g} s"
        except (OSError, EOFError):
            fault = "agent_crash" if part == "agent" else f"{part}_error", "its process ended"
        self.close()
        yield {"fault": fault}

    def stop(self) -> None:
        """Stops the worker, from any thread. The trial under way raises `StoppedError`."""
        self._stopped = True

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self._channel.close()
            os.close(self._lifeline)

    def _receive(self, deadline: float) -> Event | None:
        while (left := deadline - time.monotonic()) > 0:
            if self._stopped:
                raise StoppedError
            if self._channel.poll(min(left, _POLL_SECONDS)):
                event: Event = json.loads(self._channel.recv_bytes())
                return event
            # A child of the agent's may keep the channel open.
            if self._process and self._process.poll() is not None and not self._channel.poll():
                raise EOFError
        return None


class StoppedError(Exception):
    """The run stops, and the trial has no result."""
