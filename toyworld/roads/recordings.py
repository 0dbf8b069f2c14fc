"""A live run as JSON Lines, one reply a line, so that it can be graded again without paying again."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from toyworld.chance import digest
from toyworld.roads.exam import exam
from toyworld.roads.prompts import write_prompt
from toyworld.roads.questions import Question
from toyworld.roads.replies import Reply
from truecount import TruecountError

_NAME = {"type": "string", "pattern": r"\S"}
_TOKENS = {"type": ["integer", "null"], "minimum": 0}
_FIELDS = {
    "format": {"const": 1},
    "seed": {"type": "integer"},
    "case": _NAME,
    "prompt_sha256": _NAME,
    "model": _NAME,
    "response_id": _NAME,
    "text": {"type": "string"},
    "input_tokens": _TOKENS,
    "output_tokens": _TOKENS,
    "cost_usd": {"type": ["number", "null"], "minimum": 0, "maximum": 1e6},
}
_LINE = Draft202012Validator({"type": "object", "properties": _FIELDS, "required": list(_FIELDS)})


def recorded(replies: Iterable[Reply], seed: int, path: Path) -> Iterator[Reply]:
    """Pass the replies on, writing each at once: they are paid for, and the run may be cut short."""
    try:
        file = path.open("x", encoding="utf-8")
    except OSError as error:
        raise TruecountError("bad_recording", f"Cannot create {path}: {error.strerror}.") from error
    try:
        with file:
            for reply in replies:
                print(_write_line(reply, seed), file=file, flush=True)
                yield reply
    finally:
        if not path.stat().st_size:
            path.unlink()


def read_recording(path: Path) -> list[Reply]:
    try:
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise TruecountError("bad_recording", f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise TruecountError("bad_recording", f"{path} is not UTF-8 text.") from error
    replies: dict[str, Reply] = {}
    for number, line in enumerate(content.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            reply = _read_line(line)
            if replies.setdefault(reply.response_id, reply) != reply:
                raise ValueError("an earlier, different reply has the same response_id")
        except ValueError as error:
            raise TruecountError("bad_recording", f"{path}, line {number}: {error}.") from error
    if not replies:
        raise TruecountError("bad_recording", f"{path} holds no replies.")
    return list(replies.values())


def _write_line(reply: Reply, seed: int) -> str:
    return json.dumps(
        {
            "format": 1,
            "seed": seed,
            "case": reply.question.case,
            "prompt_sha256": digest(write_prompt(reply.question)),
            "model": reply.model,
            "response_id": reply.response_id,
            "text": reply.text,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cost_usd": None if reply.cost_usd is None else float(reply.cost_usd),
        }
    )


def _read_line(line: str) -> Reply:
    try:
        # NaN and Infinity stay text, which the schema refuses.
        fields = json.loads(line, parse_constant=str)
    except json.JSONDecodeError as error:
        raise ValueError(f"not one JSON object ({error.msg})") from error
    if problem := best_match(_LINE.iter_errors(fields)):
        raise ValueError(": ".join([*map(str, problem.path), problem.message[:200]]))
    question = _questions(int(fields["seed"])).get(fields["case"])
    if question is None:
        raise ValueError(f"seed {fields['seed']} has no case {fields['case']!r}")
    if fields["prompt_sha256"] != digest(write_prompt(question)):
        raise ValueError("the reply was given to another prompt than this version of the toy world asks")
    return Reply(
        question,
        fields["model"],
        fields["response_id"],
        fields["text"],
        fields["input_tokens"],
        fields["output_tokens"],
        None if fields["cost_usd"] is None else Decimal(repr(fields["cost_usd"])),
    )


@cache
def _questions(seed: int) -> dict[str, Question]:
    return {question.case: question for question in exam(seed)}
