"""A case, drafted from one failure. It expects only what the data shows, and says what that did not."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from truecount.suite.cases import case_files, yaml_text
from truecount_analysis.redaction.stand_ins import Redactor
from truecount_analysis.triage import ranking
from truecount_api.answers.content.json_text import for_reading
from truecount_api.answers.loop.drafting import expected, lacks
from truecount_api.answers.loop.drafting.precedents import Precedent
from truecount_api.answers.loop.drafting.transcripts import Call, Transcript
from truecount_api.answers.loop.shapes import Candidate, Draft, Mode
from truecount_api.answers.shapes import DecisionDetail

_SCHEMAS = Draft202012Validator(Draft202012Validator.META_SCHEMA)


class Failure(NamedTuple):
    decision: DecisionDetail
    evaluation: str  # empty if nothing failed it
    source: str
    transcript: Transcript


def draft(
    candidate: Candidate, failure: Failure, precedent: Precedent, redact: Redactor, reviewed: str
) -> tuple[Draft, dict[str, Any]]:
    """The draft, and the case in it. `candidate` is redacted."""
    decision, evaluation, source, transcript = failure
    expects = expected.of(transcript, evaluation, source, precedent)
    lacked = lacks.of(transcript, expects, evaluation, source)
    replies = list(_replies(transcript))
    recordings = [_recording(call, arguments=call.arguments) for call in transcript.calls if call.is_recorded]
    recordings += [_recording(call, any_arguments=True) for call in expects.borrowed]
    can_fail = expects.rejects_failure or not evaluation
    advice = ranking.modes(
        sources=[source],
        tools=[call.tool for call in transcript.calls if not call.is_handoff],
        has_state=transcript.state is not None,
        replies=len(replies),
        right_paths=len(precedent.counted_paths),
        rising="drift" in candidate["queues"],
    )
    given = {
        "difficulty": decision["difficulty"],
        "input": _input(transcript),
        "initial_state": transcript.state,
        "user": {"replies": replies} if replies else None,
        "tools": _tools(transcript, [*transcript.calls, *expects.borrowed], expects.required),
        "recordings": recordings or None,
    }
    # All at once, so that a value has the same stand-in in every turn, the state and the recordings.
    whole: dict[str, Any] = {
        "given": _stated(given),
        "expected": expected.written(expects, transcript.calls) if can_fail else {},
        "modes": [{"mode": mode, "why": why} for mode, why in advice],
        "lacked": [lack.what for lack in lacked],
    }
    shown = redact(whole)
    expected.allow_for_stand_ins(shown["expected"], _unseen(redact, shown["given"]))
    about = {"intent": _intent(candidate), "decision_type": candidate["decision_type"], "reviewed": reviewed}
    body, modes = (
        _stated(about) | shown["given"] | {"expected": shown["expected"]},
        list[Mode](shown["modes"]),
    )
    # With no input there is nothing to tell two drafts apart by.
    fingerprint = case_files.fingerprint(body) if transcript.turns else case_files.digest(decision["id"])
    turn_on = lacks.to_turn_on(transcript, lacked)
    said: list[str] = shown["lacked"] + [f"To record what is missing. {its}" for its in turn_on]
    responses = [case_files.digest(call["response_id"]) for call in decision["calls"] if call["response_id"]]
    origin = {
        "candidate": candidate["id"],
        "decision": decision["id"],
        "trace": decision["trace_id"],
        "time": decision["time"],
        "evaluation": candidate["evaluation"],
        "reason": candidate["reason"],
        "responses": responses or None,
        "lacked": said,
        "advice": [f"{mode['mode']}: {mode['why']}" for mode in modes],
    }
    id = case_files.file_name(
        f"{body.get('decision_type', 'case')[:40].lower().replace('_', '-')}-{fingerprint[:8]}"
    )
    case = {"version": 1, "id": id, **body, "origin": _stated(origin)}
    drafted: Draft = {
        "case": id,
        "fingerprint": fingerprint,
        "decision_id": decision["id"],
        "runs": not any(lack.stops_it for lack in lacked),
        "turns": len(transcript.turns),
        "lacked": said,
        "modes": modes,
        "text": yaml_text.dump(case),
    }
    return drafted, case


def _intent(candidate: Candidate) -> str:
    what = ": ".join(filter(None, (candidate["evaluation"], candidate["reason"])))
    return (
        f"Do not repeat this failure ({what})." if candidate["evaluation"] else f"Handle this well ({what})."
    )


def _input(transcript: Transcript) -> str | list[dict[str, str]] | None:
    if not transcript.turns:
        return None
    asked = transcript.turns[0].asked
    before = [said._asdict() for said in transcript.before]
    return [*before, {"role": "user", "content": asked}] if before else asked


def _replies(transcript: Transcript) -> Iterator[dict[str, str]]:
    """Where the agent can act, an answer waits for a question, since a "yes" unasked would let it."""
    acts = transcript.state is not None or any(call.changes_state for call in transcript.calls)
    for before, turn in zip(transcript.turns, transcript.turns[1:], strict=False):
        is_an_answer = any("?" in reply for reply in before.replies)
        yield ({"when": "?"} if acts and is_an_answer else {}) | {"say": turn.asked}


def _recording(call: Call, **answers: object) -> dict[str, Any]:
    assert call.result
    value, failed = call.result
    outcome = {"error": for_reading(value) or "The tool failed."} if failed else {"result": value}
    return {"tool": call.tool, **answers, **outcome}


def _tools(
    transcript: Transcript, calls: Sequence[Call], required: Iterable[str]
) -> list[dict[str, Any]] | None:
    """As the model was offered them. A case with a state leaves them to the suite that simulates it."""
    if not transcript.definitions or transcript.state is not None:
        return None
    arguments: dict[str, dict[str, Any]] = {name: {} for name in (*transcript.definitions, *required)}
    for call in calls:
        arguments.setdefault(call.tool, {}).update({name: {} for name in call.arguments or ()})
    found = []
    for name, seen in sorted(arguments.items()):
        _, description, schema = transcript.definitions.get(name) or (name, "", None)
        is_sound = schema is not None and _SCHEMAS.is_valid(schema)
        tool = {
            "name": name,
            "description": description or None,
            "parameters": schema if is_sound else {"type": "object", "properties": seen},
            "read_only": ranking.only_reads(name) or None,
        }
        found.append(_stated(tool))
    return found


def _unseen(redact: Redactor, given: dict[str, Any]) -> set[str]:
    """The stand-ins that an agent does not get from the case. It has a system prompt of its own."""
    said = [its for its in case_files.messages_of({"input": ""} | given) if its["role"] != "system"]
    seen = json.dumps([said, *map(given.get, ("initial_state", "user", "recordings"))], ensure_ascii=False)
    return {stand_in for stand_in in redact.stand_ins if stand_in not in seen}


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
