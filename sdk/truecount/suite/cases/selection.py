"""Chooses the cases that can run in a layer, and checks them before anything is spent."""

from collections.abc import Sequence

from truecount.suite import expectations, grading
from truecount.suite.cases import contracts
from truecount.suite.cases.case_files import Case, refuse
from truecount.suite.interface import Suite
from truecount.suite.settings import Setup


def select(cases: Sequence[Case], suite: Suite, setup: Setup) -> tuple[dict[str, Case], dict[str, str]]:
    """Returns the cases that can run, and the reason why each other cannot, both by id."""
    refuse([mistake for case in cases for mistake in contracts.misfits(case, suite)])
    if setup.layer == "contract":
        return {case.id: case for case in cases}, {}
    skipped = {case.id: reason for case in cases if (reason := why_not(case, suite, setup))}
    kept = {case.id: case for case in cases if case.id not in skipped}
    mistakes = [] if kept else [f"{id} cannot run in this layer: {why}." for id, why in skipped.items()]
    for case in kept.values():
        with grading.time_limit(setup.timeout):
            mistakes += contracts.self_tests(case, suite)
    refuse(mistakes)
    return kept, skipped


def why_not(case: Case, suite: Suite, setup: Setup) -> str | None:
    data, layer = case.data, setup.layer
    if layer not in data.get("layers", [layer]):
        return "its `layers` leave this one out"
    # With nothing to answer its calls, no agent could pass.
    acts = "initial_state" in data or case.expected.get("required")
    if layer == "regression" and acts and not data.get("recordings"):
        return "it has no recordings"
    whole, stateless = (grading.checks(case, suite, with_state=its) for its in (True, False))
    with_state = layer == "interactive" and (setup.sandbox or suite.environment)
    needs_one = acts or whole != stateless or data.keys() & {"recordings", "tools"}
    if layer == "interactive" and needs_one and not with_state:
        return "it needs an environment, from --suite or --sandbox"
    if not expectations.can_fail(whole if with_state else stateless):
        return "it expects nothing that can be checked here"
    return None
