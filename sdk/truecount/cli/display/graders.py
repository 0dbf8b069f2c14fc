"""The SQL graders, as text."""

import json
from pathlib import Path

from truecount.answers import Graders, GraderTest, ReadyGrader
from truecount.cli.display.layout import Heading, Lines, fields, paragraph, table
from truecount.client import Answer
from truecount.words import count, inert

_RESULTS = {
    "correct": "Correct",
    "incorrect": "Incorrect",
    "unscored": "Neither right nor wrong",
    "no_grade": "No grade",
    "unmatched": "Matching no decision",
    "expired": "Skipped, as their data has expired",
}


def graders(answer: Answer[Graders]) -> Lines:
    rows = answer.data["rows"]
    if rows:
        cells = [
            (its["name"], its["evaluation"], its["source"], its["state"].replace("_", " "), its["ran_at"] or "never")
            for its in rows
        ]
        yield from table(("Grader", "Evaluation", "Source", "State", "Last ran"), cells)
    else:
        yield "The config file has no [[grader]]."
    for its in rows:
        if its["error"]:
            yield from paragraph(f"{its['name']} fails: {its['error']}")
        if its["ungraded_through"]:
            yield from paragraph(f"{its['name']} skips decisions up to {its['ungraded_through']}, whose data had expired.")
    yield ""
    yield Heading("Ready-made, for `truecount graders new KIND`")
    yield from table(("Kind", "What it does"), [(its["name"], its["summary"]) for its in answer.data["ready"]], text=[1])


def config_lines(ready: ReadyGrader, file: Path) -> str:
    stated = {"evaluation": ready["evaluation"], "source": ready["source"], "sql": file.as_posix(), "every": "5m"}
    return "\n".join(["[[grader]]", *(f"{key} = {json.dumps(text, ensure_ascii=False)}" for key, text in stated.items())])


def tested(answer: Answer[GraderTest]) -> Lines:
    data = answer.data
    counts = {result: number for result, number in data.items() if isinstance(number, int) and number}
    yield Heading(f"What {inert(data['name'])} would grade. Nothing was stored.")
    if not counts:
        yield "The query gave no rows."
    yield from fields((_RESULTS[result], count(number)) for result, number in counts.items())
    if data["examples"]:
        examples = [
            (_RESULTS[its["result"]], its["subject"], its["label"] or _score(its["value"]), its["reason"] or "")
            for its in data["examples"]
        ]
        yield ""
        yield from table(("Example", "Subject", "Says", "Reason"), examples, text=[0, 3])


def _score(value: float | None) -> str:
    return "" if value is None else f"{value:g}"
