"""The three ways to run: simulated, live, and replayed from a recording."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from toyworld.chance import digest
from toyworld.delivery import Outbox
from toyworld.roads import simulated
from toyworld.roads.exam import exam
from toyworld.roads.live import LiveDrivers
from toyworld.roads.questions import Question
from toyworld.roads.recordings import read_recording, recorded
from toyworld.roads.replies import Reply
from toyworld.roads.selftest import harness_faults
from toyworld.roads.tally import Summary, summarize
from toyworld.roads.telemetry import record_run
from truecount import TruecountError

SEED = 1
SIZE = 30


def send_run(endpoint: str | None, *, seed: int = SEED, size: int = SIZE, timeout: float = 10) -> Summary:
    """Send a simulated run, of `size` questions of each type, to an OTLP/HTTP base URL.

    Returns once all of it is delivered, and raises TruecountError if a request has not succeeded
    in `timeout` seconds. The OTEL_* variables count only where `endpoint` is None.
    """
    outbox = Outbox(endpoint, timeout)
    replies = simulated.drive(_tested(exam(seed, size)))
    return _send(outbox, replies, f"toyworld-simulated-{seed}", live=False)


def send_live_run(
    endpoint: str | None,
    drivers: LiveDrivers,
    recording: Path,
    *,
    seed: int = SEED,
    size: int = SIZE,
    timeout: float = 10,
) -> Summary:
    """Ask real models, write `recording`, and send the run. One that is cut short is sent with a warning."""
    outbox = Outbox(endpoint, timeout)
    questions = _tested(exam(seed, size))
    replies: list[Reply] = []
    stopped = []
    try:
        for reply in recorded(drivers.drive(questions), seed, recording):
            replies.append(reply)
    except TruecountError as error:
        if not replies:
            raise
        planned = len(questions) * len(drivers.prices)
        stopped.append(f"The run stopped after {len(replies)} of {planned} decisions. {error}")
    try:
        summary = _send(outbox, replies, _live_run_id(replies), live=True)
    except TruecountError as error:
        raise TruecountError(error.code, f"{error} Send the run later with --replay {recording}") from error
    return replace(summary, warnings=(*stopped, *summary.warnings))


def send_recording(endpoint: str | None, recording: Path, *, timeout: float = 10) -> Summary:
    """Grade a live run's recording again and send it. No model is called."""
    replies = read_recording(recording)
    _tested(list(dict.fromkeys(reply.question for reply in replies)))
    return _send(Outbox(endpoint, timeout), replies, _live_run_id(replies), live=True)


def _tested(questions: list[Question]) -> list[Question]:
    if faults := harness_faults(questions):
        raise TruecountError("harness_broken", " ".join(faults.values()))
    return questions


def _live_run_id(replies: Sequence[Reply]) -> str:
    return f"toyworld-live-{digest(replies[0].response_id)[:8]}"


def _send(outbox: Outbox, replies: Sequence[Reply], run: str, *, live: bool) -> Summary:
    graded = record_run(replies, run, outbox.provider, live=live)
    outbox.send()
    return summarize(run, graded)
