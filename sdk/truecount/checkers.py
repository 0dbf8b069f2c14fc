"""Checkers: code that computes whether an answer is correct.

Each takes `parse`, a function that first picks the value out of the model's reply.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from inspect import iscoroutinefunction
from typing import Any, NoReturn

from truecount import arguments

__all__ = ["Checker", "Result", "exact", "json_schema", "one_of", "pattern", "tolerance"]

_Parse = Callable[[Any], Any]

# Raise this when a change below can turn a grade.
_REVISION = "1"


@dataclass(frozen=True)
class Result:
    """What a checker found. True only if the answer is correct."""

    correct: bool | None
    """None if the checker broke."""
    reason: str | None = None
    """Why the answer is wrong. Never quotes it."""
    error: Exception | None = None
    """What the checker raised."""

    def __bool__(self) -> bool:
        return self.correct is True


@dataclass(frozen=True)
class Checker:
    """Reads an answer with `parse`, then decides with `test`.

    If `parse` raises, the answer is wrong: as an error it would leave the count and flatter the
    model. If `test` raises or gives no boolean, the checker broke, and the answer is not graded.
    """

    id: str
    test: Callable[[Any], bool]
    _: KW_ONLY
    revision: str | int
    parse: _Parse | None = None
    reason: str = "mismatch"
    """The reason given when `test` says no."""

    def __post_init__(self) -> None:
        arguments.text("id", self.id)
        arguments.text("revision", self.revision)
        _require_function("test", self.test)
        if self.parse is not None:
            _require_function("parse", self.parse)

    def __call__(self, answer: object) -> Result:
        try:
            value = answer if self.parse is None else self.parse(answer)
        except Exception:
            return Result(False, "unparseable")
        try:
            passed = self.test(value)
            if passed not in (True, False):
                raise TypeError(f"The test of {self.id!r} returned {type(passed).__name__}, not a boolean.")
        except Exception as error:
            return Result(None, error=error)
        return Result(True) if passed else Result(False, self.reason)


def exact(expected: object, *, ignore_case: bool = False, parse: _Parse | None = None) -> Checker:
    """Equal to `expected`. Text is compared without the space around it; other values are read as JSON."""
    return _membership("exact", [expected], ignore_case, parse)


def one_of(allowed: Iterable[object], *, ignore_case: bool = False, parse: _Parse | None = None) -> Checker:
    """Equal to any of `allowed`, compared as by `exact`."""
    if isinstance(allowed, str | bytes) or not (values := list(allowed)):
        raise arguments.invalid("allowed must be a collection of at least one answer.")
    return _membership("one_of", values, ignore_case, parse)


def tolerance(
    expected: float | Decimal, *, absolute: float = 0, relative: float = 0, parse: _Parse | None = None
) -> Checker:
    """A number within `absolute` of `expected`, or within the share `relative` of it. Bounds count."""
    target = _number(arguments.number("expected", expected))
    margin = max(
        _number(arguments.amount("absolute", absolute)),
        _number(arguments.amount("relative", relative)) * abs(target),
    )
    return _built_in("tolerance", lambda value: abs(value - target) <= margin, parse, _number, "out_of_range")


def pattern(regex: str | re.Pattern[str], *, parse: _Parse | None = None) -> Checker:
    """Text that matches `regex` as a whole, without the space around it."""
    try:
        compiled = re.compile(regex)
    except (re.error, TypeError) as error:
        raise arguments.invalid(f"{regex!r} is not a regular expression: {error}.") from error
    return _built_in("pattern", lambda value: compiled.fullmatch(value) is not None, parse, _text, "mismatch")


def json_schema(schema: Mapping[str, Any] | bool, *, parse: _Parse | None = None) -> Checker:
    """JSON text, or data, that is valid under `schema`. A `$ref` to another document is never fetched."""
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    if not isinstance(schema, Mapping | bool):
        raise arguments.invalid(f"schema must be a dictionary, not {type(schema).__name__}.")
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    try:
        dialect.check_schema(schema)  # type: ignore[arg-type]
    except SchemaError as error:
        raise arguments.invalid(f"The schema is not valid at {error.json_path}: {error.message}.") from error
    validator = dialect(schema, registry=Registry())
    return _built_in("json_schema", validator.is_valid, parse, _data, "invalid")


def _membership(id: str, allowed: list[object], ignore_case: bool, parse: _Parse | None) -> Checker:
    def plain(value: object) -> object:
        if isinstance(value, str):
            return value.strip().casefold() if ignore_case else value.strip()
        return _comparable(value)

    wanted = [plain(value) for value in allowed]

    def read(answer: object) -> object:
        if all(isinstance(value, str) for value in wanted):
            return _text(answer)
        return answer if isinstance(answer, str) and plain(answer) in wanted else _data(answer)

    return _built_in(id, lambda value: plain(value) in wanted, parse, read, "mismatch")


def _comparable(value: object) -> object:
    """Equality as JSON has it: true is not 1, and a tuple is a list."""
    if isinstance(value, bool):
        return (bool, value)
    if isinstance(value, float):
        return Decimal(str(value))  # as it is written, so that 19.99 equals Decimal("19.99")
    if isinstance(value, list | tuple):
        return [_comparable(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _comparable(item) for key, item in value.items()}
    return value


def _built_in(
    id: str, test: Callable[[Any], bool], parse: _Parse | None, read: _Parse, reason: str
) -> Checker:
    if parse is None:
        return Checker(id, test, revision=_REVISION, parse=read, reason=reason)
    _require_function("parse", parse)
    return Checker(id, test, revision=_REVISION, parse=lambda answer: read(parse(answer)), reason=reason)


def _require_function(name: str, value: object) -> None:
    if not callable(value) or iscoroutinefunction(value):
        raise arguments.invalid(f"{name} must be a plain function of the answer, not {value!r}.")


def _text(answer: object) -> str:
    if not isinstance(answer, str):
        raise TypeError("not text")
    return answer.strip()


def _number(answer: Any) -> Decimal:
    if isinstance(answer, bool) or not math.isfinite(value := float(answer)):
        raise ValueError("not a finite number")
    # In decimal, since in binary 1.1 is not within 0.1 of 1.
    return Decimal(repr(value))


def _data(answer: object) -> object:
    return json.loads(answer, parse_constant=_refuse) if isinstance(answer, str | bytes) else answer


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
