"""What a case checks in each layer, and how a trial came out."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any, Literal

from truecount.suite import expectations
from truecount.suite.cases.case_files import Case, digest
from truecount.suite.cases.yaml_text import Where
from truecount.suite.expectations import Fault
from truecount.suite.interface import Action, Grader, Suite, Trajectory
from truecount.suite.playing.episode import Event, described, trajectory_of
from truecount.suite.results import Score

Outcome = Literal["passed", "failed", "error"]

REVISION = 2  # raise it when a change here or in `expectations` can turn a grade
# A replay shows what the agent does with recorded results, and never that the task gets done.
EVALUATIONS = {
    "contract": "case.contract",
    "regression": "component.replay",
    "interactive": "task.completion",
}
CRASHES = ("agent_crash", "agent_timeout", "step_limit")
ERRORS = ("environment_error", "user_error", "provider_error", "grader_error")


def checks(case: Case, suite: Suite, *, with_state: bool) -> dict[str, Any]:
    needy = {grader.name for grader in suite.graders if grader.needs_state and not with_state}
    graders = [name for name in case.expected.get("graders", ()) if name not in needy]
    return (expectations.without if with_state else expectations.stateless)(case.expected) | {
        "graders": graders
    }


def rules_of(expected: dict[str, Any]) -> Iterator[tuple[Where, dict[str, Any]]]:
    """Yields the expectations that name a tool, each with its place in the case."""
    parts: list[tuple[Where, Any]] = [
        ((part,), expected.get(part, ())) for part in ("required", "forbidden", "invariants")
    ]
    parts += [
        (("outcomes", at, "actions"), its.get("actions", ()))
        for at, its in enumerate(expected.get("outcomes", ()))
    ]
    return (((*where, at), rule) for where, rules in parts for at, rule in enumerate(rules) if "tool" in rule)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Limits the time of a user's graders and patterns.

    It needs a signal, so works only on the main thread.
    """

    def stop(*_: object) -> None:
        raise TimeoutError(f"it took over {seconds:g} s")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGALRM, stop), signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *before[1])
        signal.signal(signal.SIGALRM, before[0])


def revision_of(case: Case, suite: Suite) -> str:
    named = case.expected.get("graders", ())
    return digest(
        [REVISION, case.expected, {g.name: str(g.revision) for g in suite.graders if g.name in named}]
    )


def faults_of(expected: dict[str, Any], graders: Sequence[Grader], trajectory: Trajectory) -> Iterator[Fault]:
    """Yields the trajectory's faults, by the expectations and then by the graders that they name."""
    try:
        yield from expectations.faults(expected, asdict(trajectory))
    except Exception as error:
        yield "grader_error", described(error)
    for grader in graders:
        if grader.name in expected.get("graders", ()):
            try:
                if not accepts(grader, trajectory):
                    yield "grader_rejected", f"{grader.name} rejects it"
            except Exception as error:
                yield "grader_error", f"{grader.name}: {described(error)}"


def accepts(grader: Grader, trajectory: Trajectory) -> bool:
    verdict = grader.test(deepcopy(trajectory))
    if verdict not in (True, False):
        raise TypeError(f"it returned {type(verdict).__name__}, and no boolean")
    return bool(verdict)


def judge(case: Case, suite: Suite, events: Sequence[Event]) -> tuple[Trajectory, list[Fault]]:
    trajectory = trajectory_of(case.given, events)
    expected = checks(case, suite, with_state=any("state" in event for event in events))
    ending: list[Fault] = [tuple(event["fault"]) for event in events if "fault" in event][:1]
    if not ending:
        found = list(faults_of(expected, suite.graders, trajectory))
    else:
        # A trial that was cut short still fails for a forbidden action that it took before then.
        so_far = {part: expected.get(part, ()) for part in ("forbidden", "invariants")}
        tried = [*trajectory.actions, *(Action(**its["unanswered"]) for its in events if "unanswered" in its)]
        found = [*(faults_of(so_far, (), replace(trajectory, actions=tried)) if tried else ()), *ending]
    # A sandbox names its tools only during the trial, so rules about missing tools are caught here.
    for offered in (event["tools"] for event in events if "tools" in event):
        absent = {rule["tool"] for _, rule in rules_of(expected)} - set(offered)
        found = [("grader_error", f"the environment has no tool {min(absent)!r}")] if absent else found
    return trajectory, sorted(found, key=lambda fault: fault[0] in ERRORS)


def score_of(faults: Sequence[Fault], layer: str, revision: str) -> Score:
    outcome, kind = outcome_of(faults), faults[0][0] if faults else None
    return Score(
        name=EVALUATIONS[layer],
        value=None if outcome == "error" else float(outcome == "passed"),
        error=kind if outcome == "error" else None,
        source="math",
        grader="truecount",
        revision=revision,
        reason=kind,
    )


def outcome_of(faults: Sequence[Sequence[str]]) -> Outcome:
    return "passed" if not faults else "error" if faults[0][0] in ERRORS else "failed"
