"""Case files: reading them, telling them apart, and naming them."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from referencing.jsonschema import DRAFT202012

from truecount.errors import TruecountError
from truecount.suite.cases import yaml_text
from truecount.suite.cases.yaml_text import MistakeError, Where

SCHEMA = Path(__file__).with_name("case.v1.json")
MAX_BYTES = 4 * 2**20
MAX_NAMED = 20

_GIVEN = ("input", "initial_state", "user", "tools", "recordings")
_KEYWORDS = {*Draft202012Validator.VALIDATORS, "then", "else", "minContains", "maxContains", "definitions"}
_KEYWORDS |= {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"}
_KINDS = {
    "string": "text",
    "object": "fields with names",
    "array": "a list",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


@dataclass(frozen=True)
class Case:
    name: str  # the path of its file
    data: dict[str, Any]
    lines: dict[Where, int]

    @property
    def id(self) -> str:
        return str(self.data["id"])

    @property
    def expected(self) -> dict[str, Any]:
        expected: dict[str, Any] = self.data["expected"]
        return expected

    @property
    def given(self) -> dict[str, Any]:
        """The parts of the case that are sent to the agent's process."""
        given = {name: self.data[name] for name in _GIVEN if name in self.data}
        return given | {"responses": self.data.get("origin", {}).get("responses", [])}

    def seed(self, of_run: int, trial: int) -> int:
        return int(digest([of_run, self.id, trial]), 16) % 2**31

    def mistake(self, where: Where, cause: str) -> str:
        line = next(self.lines[where[:end]] for end in range(len(where), -1, -1) if where[:end] in self.lines)
        return _said(self.name, MistakeError(line, where, cause))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprint(data: dict[str, Any]) -> str:
    """Hashes a case's setup, so that cases which put an agent in the same position have the same hash."""
    said = [(message["role"], message["content"]) for message in messages_of(data)]
    user = data.get("user", {})
    said += [(part, reply.get(part, "")) for reply in user.get("replies", ()) for part in ("when", "say")]
    # A recording for any arguments is no part of what happened.
    recordings = (its for its in data.get("recordings", ()) if not its.get("any_arguments"))
    world = data.get("initial_state") or sorted(map(digest, recordings))
    return digest(
        [[(part, text.casefold().split()) for part, text in (*said, ("goal", user.get("goal", "")))], world]
    )


def messages_of(given: dict[str, Any]) -> list[dict[str, str]]:
    opening = given["input"]
    return [{"role": "user", "content": opening}] if isinstance(opening, str) else list(map(dict, opening))


def file_name(text: str) -> str:
    """A safe name for a file or a folder, and a different one for each text, even where case is ignored."""
    safe = re.sub(r"[^a-z0-9]+", "-", text.lower())[:80].strip("-")
    return safe if safe == text else f"{safe}-{digest(text)[:8]}".lstrip("-")


def refuse(mistakes: list[str]) -> None:
    if mistakes:
        more = [f"And {len(mistakes) - MAX_NAMED:,} more."] * (len(mistakes) > MAX_NAMED)
        raise TruecountError("invalid_case", "\n".join(mistakes[:MAX_NAMED] + more))


def load(paths: Iterable[Path]) -> list[Case]:
    """Loads the cases in files, and in the YAML files under folders. One error names every mistake."""
    paths = list(paths)
    cases: dict[str, Case] = {}
    mistakes = []
    for path in files_in(paths):
        try:
            case = read(path)
        except TruecountError as error:
            mistakes += str(error).splitlines()
            continue
        if (first := cases.setdefault(case.id, case)) is not case:
            mistakes.append(case.mistake(("id",), f"{first.name} has this id too"))
    refuse(mistakes if cases or mistakes else [f"There is no .yaml file in {', '.join(map(str, paths))}."])
    return sorted(cases.values(), key=lambda case: case.id)


def files_in(paths: Iterable[Path]) -> list[Path]:
    def under(folder: Path) -> Iterator[Path]:
        for path in sorted(folder.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            if path.suffix.lower() in (".yaml", ".yml") and path.is_file() and not hidden:
                yield path

    found = (file for path in paths for file in (under(path) if path.is_dir() else [path]))
    return list({path.resolve(): path for path in found}.values())


def read(path: Path) -> Case:
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise TruecountError("invalid_case", f"Cannot read {path}: {error.strerror}.") from None


def parse(text: bytes, name: str) -> Case:
    try:
        if len(text) > MAX_BYTES:
            raise MistakeError(1, (), f"it is over {MAX_BYTES // 2**20} MiB")
        case = Case(name, *yaml_text.load(text))
    except MistakeError as mistake:
        raise TruecountError("invalid_case", _said(name, mistake)) from None
    mistakes = [case.mistake(*_explained(error)) for error in _validator().iter_errors(case.data)]
    match case.data:
        case {"origin": {"lacked": [*lacked]}} if "input" not in case.data:
            mistakes += [f"Its trace lacked: {line}" for line in lacked]
    refuse(list(dict.fromkeys(mistakes)))
    refuse([case.mistake(where, cause) for where, cause in _beyond_the_schema(case.data)])
    return case


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(
        json.loads(SCHEMA.read_bytes()), format_checker=Draft202012Validator.FORMAT_CHECKER
    )


def _explained(error: ValidationError) -> tuple[Where, str]:
    where: Where = tuple(error.absolute_path)
    rule: Any = error.validator_value
    given: Any = error.instance
    match error.validator:
        case "additionalProperties":
            known = list(error.schema["properties"])  # type: ignore[index]
            name = next(name for name in given if name not in known)
            close = get_close_matches(name, known, 1)
            cure = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
            return (*where, name), f"there is no such field; {cure}"
        case "required":
            return (*where, next(name for name in rule if name not in given)), "it is missing"
        case "type":
            kinds = [rule] if isinstance(rule, str) else rule
            quote = "; put it in quotes" * (
                "string" in kinds and given is not None and not isinstance(given, list)
            )
            empty = "it is empty, and" if given is None else "it"
            return where, f"{empty} must be {' or '.join(map(_KINDS.__getitem__, kinds))}{quote}"
        case "minLength" | "minItems" | "minProperties":
            return where, "it is empty"
        case "const":
            return where, f"it must be {rule}, the one that this release reads, with no quotes"
        case "format":
            return (
                where,
                "it must be a date such as 2026-03-02" if rule == "date" else "it is no regular expression",
            )
        case "anyOf":
            return where, f"it needs one of {', '.join(option['required'][0] for option in rule)}"
        case "pattern":
            return where, "it must be one line, with no space around it"
    return where, error.message[-200:]


def _beyond_the_schema(data: dict[str, Any]) -> Iterator[tuple[Where, str]]:
    if messages_of(data)[-1]["role"] != "user":
        yield ("input",), "its last message must be the user's"
    for index, recording in enumerate(data.get("recordings", ())):
        if ("result" in recording) == ("error" in recording):
            yield ("recordings", index), "it needs either a result or an error"
    expected = data["expected"]
    holders: list[tuple[Where, Any]] = [
        (("tools", at), tool) for at, tool in enumerate(data.get("tools", ()))
    ]
    for part in ("outcomes", "invariants"):
        for index, rule in enumerate(expected.get(part, ())):
            holders += [
                (("expected", part, index), rule),
                *((("expected", part, index, its), rule.get(its, {})) for its in ("answer", "every_reply")),
            ]
    for where, holder in holders:
        for name in holder.keys() & {"parameters", "returns", "schema", "state_schema"}:
            try:
                Draft202012Validator.check_schema(holder[name])
            except SchemaError as error:
                yield (*where, name, *error.absolute_path), f"it is no JSON Schema: {error.message[-200:]}"
            else:
                for keyword in _unknown_keywords(holder[name]) if where[0] == "expected" else ():
                    yield (*where, name), f"JSON Schema has no keyword {keyword!r}, so it would check nothing"


def _unknown_keywords(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from (word for word in schema if word not in _KEYWORDS and not word.startswith("$"))
        for inner in DRAFT202012.subresources_of(schema):
            yield from _unknown_keywords(inner)


def _said(name: str, mistake: MistakeError) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in mistake.where).lstrip(
        "."
    )
    cause = " ".join(f"{field}: {mistake}".removeprefix(": ").split())
    return f"{name}, line {mistake.line}: {cause}" + "." * (not cause.endswith("?"))
