"""What a draft expects. It rejects what failed, and demands only what correct decisions show."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from truecount.suite.expectations import plain
from truecount_analysis.triage import ranking
from truecount_api.answers.loop.drafting.borrowing import borrowed
from truecount_api.answers.loop.drafting.precedents import Precedent
from truecount_api.answers.loop.drafting.transcripts import Call, Transcript

Rule = dict[str, Any]  # a part of a case file


@dataclass
class Expected:
    required: dict[str, bool] = field(default_factory=dict)  # each tool, and whether it must succeed
    missing: list[str] = field(default_factory=list)  # those of them that the failure went without
    forbidden: list[Rule] = field(default_factory=list)
    only_once: list[str] = field(default_factory=list)
    grader: str | None = None
    answers: list[str] = field(default_factory=list)  # that it must not give again
    earlier: list[str] = field(default_factory=list)  # replies, a change in which will do as well
    unless_calls: list[str] = field(default_factory=list)  # tools, after which the same words may be right
    borrowed: list[Call] = field(
        default_factory=list
    )  # in the place of calls that only correct decisions made
    rejects_actions: bool = False

    @property
    def rejects_failure(self) -> bool:
        return bool(self.grader or self.answers or self.rejects_actions)


def of(failed: Transcript, evaluation: str, source: str, precedent: Precedent) -> Expected:
    """With no `evaluation`, nothing failed, and the decision was only rare or dear."""
    found = Expected(required=ranking.always_called(precedent.paths))
    # A team that records its state has a suite, where code that checks the outcome can run again.
    if source == "math" and failed.calls and failed.state is not None:
        found.grader = evaluation
        return found
    called = {call.tool for call in failed.calls}
    succeeded = {call.tool for call in failed.calls if not call.has_failed}
    found.missing = [
        tool for tool, must in found.required.items() if tool not in (succeeded if must else called)
    ]
    right = precedent.example.calls if precedent.example else ()
    changes = {call.tool for call in right if call.changes_state and not call.has_failed} - called
    found.borrowed = [
        borrowed(calls) for tool, calls in precedent.calls.items() if tool in found.missing or tool in changes
    ]
    if not evaluation:
        return found
    if source in ranking.PROOFS:
        _reject_actions(found, failed.calls, precedent)
    if not (failed.turns and failed.turns[-1].replies):
        pending = [call for call in failed.calls if call.is_pending and call.arguments is not None]
        found.forbidden += [{"tool": call.tool, "arguments": call.arguments} for call in pending]
    found.rejects_actions = bool(found.forbidden or found.only_once or found.missing)
    # Where its actions were at fault, the same words may well be right once those are.
    if not found.rejects_actions:
        _reject_answer(found, failed, precedent.example)
    return found


def _reject_actions(found: Expected, calls: Sequence[Call], precedent: Precedent) -> None:
    if (most := ranking.most_calls(precedent.paths, precedent.counted_paths)) is None:
        return
    changes = [call for call in calls if call.changes_state and call.result and not call.has_failed]
    found.forbidden = [{"tool": tool} for tool in sorted({call.tool for call in changes} - most.keys())]
    repeats = Counter((call.tool, json.dumps(call.arguments, sort_keys=True)) for call in changes)
    found.only_once = sorted(
        {tool for (tool, _), times in repeats.items() if times > 1 and most.get(tool) == 1}
    )


def _reject_answer(found: Expected, failed: Transcript, right: Transcript | None) -> None:
    """A last reply that a correct decision gave too, such as "You are welcome", may not be the fault."""
    if not (failed.turns and failed.turns[-1].replies):
        # Any answer is then better than none. If the answer was only not recorded, nothing can be said.
        found.answers = [""] * failed.has_crashed
        return
    harmless = {plain(reply) for turn in (right.turns if right else ()) for reply in turn.replies}
    found.answers = failed.turns[-1].replies
    if harmless.issuperset(map(plain, found.answers)):
        found.earlier = [its for turn in failed.turns for its in turn.replies if plain(its) not in harmless]
    found.unless_calls = [call.tool for call in found.borrowed]


def written(found: Expected, calls: Sequence[Call]) -> Rule:
    """As a case file has it. The failure is its `known_wrong`, so that no edit can let it pass unnoticed."""
    outcomes = [
        {"name": "not the answer that failed", "answer": {"never": found.answers}},
        *[{"name": "not the replies before it", "every_reply": {"never": found.earlier}}]
        * bool(found.earlier),
        *({"name": f"calls {tool}", "actions": [{"tool": tool}]} for tool in found.unless_calls),
    ]
    actions = [
        {"tool": call.tool}
        | ({"arguments": call.arguments} if call.is_pending and call.arguments else {})
        | ({"error": "It failed."} if call.has_failed else {})
        for call in calls
    ]
    wrong = {
        "answer": found.answers[0] if found.answers else None,
        "replies": found.earlier or None,
        "actions": actions or None,
    }
    parts = {
        "required": [
            {"tool": tool} | ({} if must_succeed else {"attempted": True})
            for tool, must_succeed in found.required.items()
        ],
        "forbidden": found.forbidden,
        "outcomes": outcomes * bool(found.answers),
        "invariants": [{"tool": tool, "at_most": 1} for tool in found.only_once],
        "graders": [found.grader] * bool(found.grader),
        "known_wrong": [{name: part for name, part in wrong.items() if part is not None}]
        * (found.rejects_failure and not found.grader),
    }
    return {name: part for name, part in parts.items() if part}


def allow_for_stand_ins(expected: Rule, unseen: Collection[str]) -> None:
    """Has the redacted answers rejected with any value in place of the `unseen` stand-ins.

    The agent is never given those, so it would say the real value, and could never repeat the answer.
    """
    if not unseen:
        return
    stand_ins = re.compile(f"({'|'.join(map(re.escape, sorted(unseen, key=len, reverse=True)))})")
    rules = (its.get("answer") or its.get("every_reply") for its in expected.get("outcomes", ()))
    for rule in filter(None, rules):
        if shapes := [_shape(stand_ins.split(its.strip())) for its in rule["never"] if stand_ins.search(its)]:
            rule["pattern"] = rf"(?is)\A(?!\s*(?:{'|'.join(shapes)})\s*\Z)"


def _shape(pieces: Sequence[str]) -> str:
    """Every second piece is a stand-in."""
    return "".join(_any_like(piece) if at % 2 else _spaced_anyhow(piece) for at, piece in enumerate(pieces))


def _spaced_anyhow(text: str) -> str:
    return r"\s+".join(map(re.escape, re.split(r"\s+", text)))


def _any_like(stand_in: str) -> str:
    if "@" in stand_in:
        return r"\S+@\S+"
    return ".+?" if stand_in.startswith("redacted-") else re.sub("[0-9]", r"\\d", re.escape(stand_in))
