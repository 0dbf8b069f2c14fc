"""The checks that need no agent: of a case against its suite, and of the graders themselves."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from referencing.exceptions import Unresolvable

from truecount.suite import expectations, grading
from truecount.suite.cases.case_files import Case
from truecount.suite.cases.yaml_text import Where
from truecount.suite.expectations import Fault, breach_of
from truecount.suite.interface import Action, Suite, Tool, ToolError, Trajectory
from truecount.suite.playing.episode import described, tools_of

_NONSENSE = "\u2047 qzx"


def misfits(case: Case, suite: Suite) -> Iterator[str]:
    """Yields the misspelt names and impossible values in a case, which would make checks that cannot fail."""
    expected = case.expected
    graders = [(("graders", at), name) for at, name in enumerate(expected.get("graders", ()))]
    components = [
        (("components", at, "name"), its["name"]) for at, its in enumerate(expected.get("components", ()))
    ]
    tools = {tool.name: tool for tool in tools_of({"tools": case.data.get("tools", ())}, suite.tools)}
    rules = list(grading.rules_of(expected)) if tools else []
    named = [
        ((*where, part), rule[part]) for where, rule in rules for part in ("tool", "after") if part in rule
    ]
    uses: list[tuple[str, Any, Collection[str]]] = [
        ("grader", graders, {grader.name for grader in suite.graders}),
        ("component", components, suite.components.keys()),
        ("tool", named, tools.keys()),
    ]
    for where, rule in rules:
        if rule["tool"] in tools and (parameters := tools[rule["tool"]].parameters.get("properties")):
            arguments = [((*where, "arguments", name), name) for name in rule.get("arguments", ())]
            uses.append((f"argument of {rule['tool']}", arguments, parameters.keys()))
            for name, value in rule.get("arguments", {}).items():
                if breach := _breach_by(tools[rule["tool"]], name, value):
                    cause = f"{rule['tool']} does not take it: {breach.partition(': ')[2]}"
                    yield case.mistake(("expected", *where, "arguments", name), cause)
    for kind, found, known in uses:
        for where, name in found:
            if name not in known:
                there = (
                    f"it has {', '.join(sorted(known))}" if known else "give one with --suite, or remove this"
                )
                yield case.mistake(("expected", *where), f"the suite has no {kind} {name!r}; {there}")


def _breach_by(tool: Tool, argument: str, value: Any) -> str | None:
    """Says how a value breaks the tool's schema.

    Objects and lists may be given in part, so they are skipped.
    """
    schema = {part: tool.parameters.get(part, {}) for part in ("properties", "$defs", "definitions")}
    with suppress(Unresolvable):
        return None if isinstance(value, dict | list) else breach_of(schema, {argument: value})
    return None


def faults(case: Case, suite: Suite) -> list[Fault]:
    found = [("self_test", mistake) for mistake in self_tests(case, suite)]
    found += [("tool_contract", case.mistake(*mistake)) for mistake in _tool_contracts(case, suite)]
    return found + [("component", case.mistake(*mistake)) for mistake in _components(case, suite)]


def self_tests(case: Case, suite: Suite) -> Iterator[str]:
    """Yields a mistake for each grader or expectation that could never fail, or fails its own examples."""
    expected = case.expected
    for at, name in enumerate(expected.get("graders", ())):
        grader = next(grader for grader in suite.graders if grader.name == name)
        try:
            if grading.accepts(grader, grader.wrong):
                yield case.mistake(("expected", "graders", at), f"{name} accepts its known wrong trajectory")
            # A grader must not raise on a strange answer, which would turn a failure into an error.
            grading.accepts(grader, replace(grader.wrong, answer=_NONSENSE))
            if grader.right and not grading.accepts(grader, grader.right):
                yield case.mistake(("expected", "graders", at), f"{name} rejects its known right trajectory")
        except Exception as error:
            yield case.mistake(("expected", "graders", at), f"{name} fails its self-test: {described(error)}")
    if not (expectations.can_fail(expected) or expected.get("components")):
        yield case.mistake(("expected",), "it expects nothing, so no agent could fail")
    for at, outcome in enumerate(expected.get("outcomes", ())):
        answer = outcome.get("answer") or outcome.get("every_reply", {})
        asks_more = outcome.get("actions") or outcome.get("state_schema") or outcome.get("state", {}) != {}
        kinds = grading.faults_of({"outcomes": [{"answer": answer}]}, (), Trajectory(answer=_NONSENSE))
        if not (asks_more or "never" in answer or list(kinds)):
            yield case.mistake(("expected", "outcomes", at), "it accepts nonsense, and so anything")
    for at, wrong in enumerate(expected.get("known_wrong", ())):
        state = wrong.get("state", case.data.get("initial_state"))
        actions = [
            Action(**{name: part for name, part in action.items() if name != "any_arguments"}, state=state)
            for action in wrong.get("actions", ())
        ]
        trajectory = Trajectory(
            answer=wrong.get("answer", ""),
            replies=wrong.get("replies", ()),
            actions=actions,
            initial_state=case.data.get("initial_state"),
            state=state,
        )
        applied = grading.checks(case, suite, with_state=state is not None)
        if all(kind == "grader_error" for kind, _ in grading.faults_of(applied, suite.graders, trajectory)):
            yield case.mistake(("expected", "known_wrong", at), "nothing in the case rejects it")


def _tool_contracts(case: Case, suite: Suite) -> Iterator[tuple[Where, str]]:
    """Checks that the recordings fit today's tools, and so do the simulator's results for the same calls."""
    tools = {tool.name: tool for tool in tools_of(case.given, suite.tools)}
    environment = None
    where: Where = ("initial_state",)
    try:
        if suite.environment and "initial_state" in case.data:
            environment = suite.environment()
            environment.reset(deepcopy(case.data["initial_state"]), 0)
            json.dumps(environment.state())
        for at, recording in enumerate(case.data.get("recordings", ())):
            where, arguments = ("recordings", at), recording.get("arguments", {})
            if not (tool := tools.get(recording["tool"])):
                yield (*where, "tool"), f"there is no tool {recording['tool']!r}"
            elif breach := breach_of(tool.parameters, arguments):
                if "error" not in recording:
                    yield (*where, "arguments"), f"{tool.name} does not take them: {breach}"
            else:
                results = {"the recorded": recording["result"]} if "result" in recording else {}
                if environment:
                    with suppress(ToolError):
                        results["the simulator's"] = environment.execute(tool.name, deepcopy(arguments))
                for whose, result in results.items():
                    if breach := breach_of(tool.returns or {}, json.loads(json.dumps(result))):
                        yield where, f"{whose} result is not what {tool.name} returns: {breach}"
    except Exception as error:
        yield where, f"the environment, or a tool's schema, fails on it: {described(error)}"


def _components(case: Case, suite: Suite) -> Iterator[tuple[Where, str]]:
    for at, check in enumerate(case.expected.get("components", ())):
        where = "expected", "components", at
        try:
            output = json.loads(json.dumps(suite.components[check["name"]](deepcopy(check["input"]))))
        except Exception as error:
            yield where, f"{check['name']} raised {described(error)}"
        else:
            if not expectations.matches(check["output"], output):
                yield where, f"{check['name']} gave {json.dumps(output)[:200]}"
