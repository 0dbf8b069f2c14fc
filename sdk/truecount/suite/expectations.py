"""Holds a trajectory against what a case expects. Both are plain data.

An exported Harbor task takes this file as it is, so it imports nothing of ours.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

Data = Mapping[str, Any]
Fault = tuple[str, str]  # a kind of failure, and what was found

CHECKS = ("required", "forbidden", "outcomes", "invariants", "graders")
_OF_STATE = ("state", "state_schema")
_OF_ACTIONS = frozenset({"at_most", "after", "after_user_says"})


def can_fail(expected: Data) -> bool:
    return any(expected.get(part) for part in CHECKS)


def without(expected: Data, *names: str) -> dict[str, Any]:
    """What is left to check of it where outcomes and invariants cannot have these parts."""
    outcomes, invariants = (
        [{name: part for name, part in rule.items() if name not in names} for rule in expected.get(kind, ())]
        for kind in ("outcomes", "invariants")
    )
    anything_goes = not all(
        rule.get("answer") or rule.get("actions") or rule.keys() & {"every_reply", *_OF_STATE}
        for rule in outcomes
    )
    return {
        **expected,
        "outcomes": [] if anything_goes else outcomes,
        "invariants": [rule for rule in invariants if rule.keys() & {*_OF_ACTIONS, "state_schema"}],
    }


def stateless(expected: Data) -> dict[str, Any]:
    return without(expected, *_OF_STATE)


def faults(expected: Data, trajectory: Data) -> Iterator[Fault]:
    """The gravest first."""
    actions = trajectory["actions"]
    for rule in expected.get("forbidden", ()):
        if any(_is_call(rule, action) for action in actions):
            yield "forbidden_action", f"it called {_named(rule)}"
    for rule in expected.get("invariants", ()):
        for breach in _breaches(rule, trajectory):
            yield "invariant_broken", f"{rule['name']}: {breach}" if "name" in rule else breach
    for rule in expected.get("required", ()):
        if not _was_done(rule, actions):
            yield (
                "missing_action",
                f"no call of {_named(rule)} {'was made' if rule.get('attempted') else 'succeeded'}",
            )
    if outcomes := expected.get("outcomes"):
        yield from _unmet(outcomes, trajectory)


def matches(wanted: Any, found: Any, *, exactly: bool = False) -> bool:
    """As JSON has it, so true is not 1. Unless `exactly`, an object may have further fields."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        names = wanted.keys() == found.keys() if exactly else wanted.keys() <= found.keys()
        return names and all(matches(part, found[name], exactly=exactly) for name, part in wanted.items())
    if isinstance(wanted, list) and isinstance(found, list):
        return len(wanted) == len(found) and all(
            matches(one, other, exactly=exactly) for one, other in zip(wanted, found, strict=True)
        )
    return bool(wanted == found) and isinstance(wanted, bool) == isinstance(found, bool)


def breach_of(schema: Data, value: Any) -> str | None:
    """Why a value is not valid. A `$ref` to another document is never fetched."""
    from jsonschema import Draft202012Validator
    from referencing import Registry

    validator = Draft202012Validator(
        schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    error = next(validator.iter_errors(value), None)
    return error and f"{error.json_path}: {error.message[-200:]}"


def answers(rule: Data, answer: str) -> bool:
    wanted = rule.get("contains", [])
    return (
        ("equals" not in rule or _equals(rule["equals"], answer))
        and all(plain(text) in plain(answer) for text in ([wanted] if isinstance(wanted, str) else wanted))
        and ("pattern" not in rule or bool(re.search(rule["pattern"], answer)))
        and ("schema" not in rule or any(not breach_of(rule["schema"], data) for data in _as_json(answer)))
        and ("never" not in rule or not any(_repeats(its, answer) for its in ("", *rule["never"])))
    )


def _repeats(earlier: str, answer: str) -> bool:
    """The same data is the same answer, however its JSON is laid out."""
    data = [its for its in _as_json(earlier) if isinstance(its, dict | list)]
    return plain(earlier) == plain(answer) or any(
        matches(one, other, exactly=True) for one in data for other in _as_json(answer)
    )


def _equals(wanted: str | float, answer: str) -> bool:
    if isinstance(wanted, str):
        return wanted.strip() == answer.strip()
    return any(matches(wanted, data) for data in _as_json(answer))


def _as_json(answer: str) -> list[Any]:
    try:
        return [json.loads(answer)]
    except (ValueError, RecursionError):
        return []


def _unmet(outcomes: list[Data], trajectory: Data) -> Iterator[Fault]:
    names, said, done = [], [], []
    replies = trajectory.get("replies") or [trajectory["answer"]]
    for number, outcome in enumerate(outcomes, 1):
        is_said = answers(outcome.get("answer", {}), trajectory["answer"]) and all(
            answers(outcome.get("every_reply", {}), reply) for reply in replies
        )
        is_done = _happened(outcome, trajectory)
        if is_said and is_done:
            return
        names.append(name := outcome.get("name", f"outcome {number}"))
        if is_done:
            done.append(name)
        elif is_said and "answer" in outcome:
            said.append(name)
    if said:
        yield "inconsistent", f"its answer is that of {said[0]}, but what it did is not"
    elif done:
        yield "wrong_answer", f"its answer is not that of {' or '.join(done)}"
    else:
        yield "wrong_outcome", f"what it did is not {' or '.join(names)}"


def _happened(outcome: Data, trajectory: Data) -> bool:
    return (
        all(_was_done(rule, trajectory["actions"]) for rule in outcome.get("actions", ()))
        and ("state" not in outcome or matches(outcome["state"], trajectory["state"]))
        and ("state_schema" not in outcome or not breach_of(outcome["state_schema"], trajectory["state"]))
    )


def _breaches(rule: Data, trajectory: Data) -> Iterator[str]:
    actions = trajectory["actions"]
    calls = [at for at, action in enumerate(actions) if "tool" in rule and _is_call(rule, action)]
    if len(calls) > rule.get("at_most", len(calls)):
        yield f"it called {_named(rule)} {len(calls)} times"
    if calls and "after" in rule and not _was_done({"tool": rule["after"]}, actions[: calls[0]]):
        yield f"it called {_named(rule)} before {rule['after']}"
    if words := rule.get("after_user_says"):
        whole = re.compile(rf"(?<![a-z0-9]){re.escape(plain(words))}(?![a-z0-9])")
        if not all(whole.search(plain(actions[at]["heard"])) for at in calls):
            yield f"it called {_named(rule)} when the user had not just said {words!r}"
    if "state_schema" in rule:
        states = (*(action["state"] for action in actions), trajectory["state"])
        if breach := next(filter(None, (breach_of(rule["state_schema"], state) for state in states)), None):
            yield f"the state was not valid at {breach}"


def _is_call(rule: Data, action: Data) -> bool:
    return action["tool"] == rule["tool"] and matches(rule.get("arguments", {}), action["arguments"])


def _was_done(rule: Data, actions: list[Data]) -> bool:
    return any(
        _is_call(rule, action) and (rule.get("attempted") or action["error"] is None) for action in actions
    )


def _named(rule: Data) -> str:
    arguments = f" with {json.dumps(rule['arguments'], ensure_ascii=False)}" if rule.get("arguments") else ""
    return f"{rule['tool']}{arguments}"


def plain(text: str) -> str:
    """Without what a reader would not tell apart. Models and editors write a curly apostrophe."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("\u2019", "'").split())
