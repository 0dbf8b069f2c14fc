"""A case, drafted from one failure. It expects only what the data shows, and says what that did not."""

from collections.abc import Iterator, Mapping
from typing import Any

from truecount.suite.cases import case_files, yaml_text
from truecount_analysis.redaction.stand_ins import Redactor
from truecount_analysis.triage import ranking
from truecount_api.answers.envelope import Row
from truecount_api.answers.loop.shapes import Candidate, Draft, Mode
from truecount_api.answers.loop.transcripts import Message, Transcript


def draft(
    candidate: Candidate,
    member: Row,
    decision: Mapping[str, Any],
    transcript: Transcript,
    right_paths: Mapping[str, int],
    redact: Redactor,
    reviewed: str,
) -> tuple[Draft, dict[str, Any]]:
    """The draft, and the case in it. `candidate` is redacted, and `member` is from the query `members`."""
    opening, replies = _conversation(transcript.messages)
    is_proven = member["source"] in ranking.PROOFS
    expected = _expected(member["evaluation"], is_proven, transcript, right_paths)
    advice = ranking.modes(
        sources=[member["source"]],
        tools=transcript.tools,
        has_state=transcript.state is not None,
        replies=len(replies),
        right_paths=len(right_paths),
        rising="drift" in candidate["queues"],
    )
    # All at once, so that a value has the same stand-in in the input, the state and the recordings.
    content, notes = redact(
        [
            {
                "difficulty": decision["difficulty"],
                "input": opening[0]["content"] if len(opening) == 1 else opening or "",
                "initial_state": transcript.state,
                "user": {"replies": replies} if replies else None,
                "recordings": transcript.recordings or None,
                "expected": expected,
            },
            {"modes": [{"mode": mode, "why": why} for mode, why in advice]},
        ]
    )
    about = {"intent": _intent(candidate), "decision_type": candidate["decision_type"], "reviewed": reviewed}
    body, modes = _stated(about | content), list[Mode](notes["modes"])
    # With no input there is nothing to tell two drafts apart by.
    fingerprint = case_files.fingerprint(body) if opening else case_files.digest(decision["id"])
    lacked = list(_lacked(transcript, bool(opening), is_proven, expected))
    origin = {
        "candidate": candidate["id"],
        "decision": decision["id"],
        "trace": decision["trace_id"],
        "time": decision["time"],
        "evaluation": candidate["evaluation"],
        "reason": candidate["reason"],
        "responses": [
            case_files.digest(call["response_id"]) for call in decision["calls"] if call["response_id"]
        ]
        or None,
        "lacked": lacked or None,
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
        "lacked": lacked,
        "modes": modes,
        "text": yaml_text.dump(case),
    }
    return drafted, case


def _intent(candidate: Candidate) -> str:
    what = ": ".join(filter(None, (candidate["evaluation"], candidate["reason"])))
    return (
        f"Do not repeat this failure ({what})." if candidate["evaluation"] else f"Handle this well ({what})."
    )


def _conversation(messages: list[Message]) -> tuple[list[Message], list[dict[str, str]]]:
    """The messages up to the user's first, and the user's later ones as a script."""
    first = next((at for at, message in enumerate(messages) if message["role"] == "user"), -1)
    while 0 <= first < len(messages) - 1 and messages[first + 1]["role"] == "user":
        first += 1
    replies = [
        # An answer to a question waits for one.
        ({"when": "?"} if "?" in before["content"] and before["role"] == "assistant" else {})
        | {"say": said["content"]}
        for before, said in zip(messages[first:], messages[first + 1 :], strict=False)
        if said["role"] == "user"
    ]
    return messages[: first + 1], replies


def _expected(
    evaluation: str, is_proven: bool, transcript: Transcript, right_paths: Mapping[str, int]
) -> dict[str, Any]:
    required = [
        {"tool": tool} if succeeded else {"tool": tool, "attempted": True}
        for tool, succeeded in ranking.always_called(right_paths).items()
    ]
    expected: dict[str, Any] = {"required": required} if required else {}
    # Where an agent acted, its words may well have been right, and only the check that failed it can tell.
    if transcript.tools and is_proven:
        expected["graders"] = [evaluation]
    elif evaluation and transcript.answer:
        expected["outcomes"] = [
            {"name": "not the answer that failed", "answer": {"never": [transcript.answer]}}
        ]
    return expected


def _lacked(
    transcript: Transcript, has_input: bool, is_proven: bool, expected: Mapping[str, Any]
) -> Iterator[str]:
    if transcript.expired:
        yield "Its content, which has expired."
    if not has_input:
        yield "The input (gen_ai.input.messages). The case cannot run until it is filled in."
    if transcript.is_cut:
        yield "The end of some JSON, which a limit on the length of attributes seems to have cut off."
    if transcript.has_media:
        yield "The input's images, sound or files, which a case cannot hold."
    if missing := len(transcript.tools) - len(transcript.recordings):
        yield f"The arguments or the result of {missing:,} of its tool calls, at which a replay will diverge."
    if transcript.state is None and any(map(ranking.changes_state, transcript.tools)):
        yield "The initial state (truecount.state.initial), which a simulator needs."
    if "graders" in expected:
        yield "The check's code. The suite needs a grader of the evaluation's name, or the case an outcome."
    elif is_proven and "outcomes" not in expected:
        yield "The answer that failed (gen_ai.output.messages), so the case does not reject it."
        yield "The right answer. State the allowed outcomes."
    elif is_proven:
        yield "The right answer. Until it is stated, any other than the one that failed will pass."
    else:
        yield "A proof of what is right. State the allowed outcomes."


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
