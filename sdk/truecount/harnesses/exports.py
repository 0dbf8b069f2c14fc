"""Writes cases as another harness's tasks.

A case's text goes only into data files, never a path or script.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from truecount.suite import expectations
from truecount.suite.cases import yaml_text
from truecount.suite.cases.case_files import Case, file_name, messages_of
from truecount.suite.cases.selection import select
from truecount.suite.interface import Suite, Tool
from truecount.suite.playing import loading
from truecount.suite.playing.episode import tools_of
from truecount.suite.settings import Layer, Setup

_SUITE, _HARBOR = Path(expectations.__file__).parent, Path(__file__).with_name("harbor_task")

_INSPECT_TASK = '''"""Written by `truecount export inspect`. It needs Truecount's SDK beside Inspect."""

from pathlib import Path

from inspect_ai import task

from truecount.harnesses.inspect_task import build


@task
def truecount_cases():
    return build(Path(__file__).parent)
'''
_DOCKERFILE = """FROM python:3.12-slim
RUN pip install --no-cache-dir jsonschema
COPY replay /opt/replay
COPY tool /usr/local/bin/tool
WORKDIR /app
"""
_TOOL = '#!/bin/sh\nPYTHONPATH="${REPLAY_DIR:-/opt}" exec python3 -P -m replay.tool "$@"\n'
_TEST = '#!/bin/sh\nexec python3 "$(dirname "$0")/verify.py"\n'
_TASK = """schema_version = "1.4"

[task]
name = "truecount/{name}"

[metadata]
truecount_case = {id}

[agent]
timeout_sec = 600.0

[verifier]
timeout_sec = 60.0

[environment]
build_timeout_sec = 600.0
"""


def to_inspect(
    cases: Sequence[Case], folder: Path, reference: str | None, *, interactive: bool
) -> tuple[int, list[str]]:
    """Writes an Inspect task. Returns how many cases it has, and notes on those left out."""
    layer: Layer = "interactive" if interactive else "regression"
    chosen, skipped = select(cases, loading.suite_at(reference), Setup(layer))
    kept = {f"{file_name(id)}.yaml": case for id, case in chosen.items()}
    # Inspect loads a task from the task's own folder.
    root = os.path.relpath(Path.cwd(), folder.resolve())
    settings = {"version": 1, "layer": layer, "suite": reference, "suite_from": root, "cases": list(kept)}
    files = {f"cases/{name}": yaml_text.dump(case.data) for name, case in kept.items()}
    _write(folder, files | {"task.py": _INSPECT_TASK, "export.json": _json(settings)})
    return len(kept), _left_out(skipped)


def to_harbor(cases: Sequence[Case], folder: Path, reference: str | None) -> tuple[int, list[str]]:
    """Writes Harbor tasks. They have no simulator, user or suite code, so they check only what needs none."""
    suite = Suite(tools=loading.suite_at(reference).tools)
    kept, skipped = select(list(map(_weakened, cases)), suite, Setup("regression"))
    notes = _left_out(skipped)
    for case in (case for case in cases if case.id in kept):
        whole, left = expectations.without(case.expected), kept[case.id].expected
        if lost := [part for part in expectations.CHECKS if whole.get(part, []) != left.get(part, [])]:
            notes.append(f"{case.id} is weaker there: some of its {' and '.join(lost)} cannot be checked.")
        _write(folder / file_name(case.id), _harbor_files(case, left, tools_of(case.given, suite.tools)))
    others = {path.parent.name for path in folder.glob("*/task.toml")} - set(map(file_name, kept))
    notes += [f"{folder / name} is not of this export, and Harbor would run it." for name in sorted(others)]
    return len(kept), notes


def _weakened(case: Case) -> Case:
    left = expectations.without(
        case.expected | {"graders": []}, "state", "state_schema", "after_user_says", "every_reply"
    )
    expected = {part: left[part] for part in expectations.CHECKS if left.get(part)}
    return replace(case, data=case.data | {"expected": expected})


def _left_out(skipped: Mapping[str, str]) -> list[str]:
    return [f"{id} is left out: {reason}." for id, reason in skipped.items()]


def _harbor_files(case: Case, expected: Mapping[str, Any], tools: Sequence[Tool]) -> dict[str, str]:
    given = {
        "recordings": case.data.get("recordings", []),
        "read_only": [t.name for t in tools if t.read_only],
    }
    messages = messages_of(case.data)
    lines = [f"{its['role']}: {its['content']}" if messages[1:] else its["content"] for its in messages]
    if replies := case.data.get("user", {}).get("replies"):
        lines += [
            "Nobody can be asked. The user would go on to say:",
            "\n".join(f"- {its['say']}" for its in replies),
        ]
    if tools:
        lines.append("Call a tool with `tool NAME 'ARGUMENTS AS JSON'`. There are:")
        lines.append("\n".join(f"- {t.name}: {t.description} {json.dumps(t.parameters)}" for t in tools))
    lines.append("Write your final answer to the user in /app/answer.txt.")
    # TOML reads JSON's escapes, except those of surrogates, and it refuses a bare DEL.
    quoted = json.dumps(case.id, ensure_ascii=False).replace("\x7f", "\\u007f")
    return {
        "instruction.md": "\n\n".join(lines) + "\n",
        "task.toml": _TASK.format(name=file_name(case.id), id=quoted),
        "environment/Dockerfile": _DOCKERFILE,
        "environment/tool": _TOOL,
        "environment/replay/given.json": _json(given),
        "environment/replay/tool.py": (_HARBOR / "tool.py").read_text(),
        "environment/replay/recordings.py": (_SUITE / "recordings.py").read_text(),
        "environment/replay/expectations.py": (_SUITE / "expectations.py").read_text(),
        "tests/test.sh": _TEST,
        "tests/verify.py": (_HARBOR / "verify.py").read_text(),
        "tests/expectations.py": (_SUITE / "expectations.py").read_text(),
        "tests/expected.json": _json(expected),
    }


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", errors="replace")
        if text.startswith("#!") and path.suffix in ("", ".sh"):
            path.chmod(0o755)


def _json(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"
