"""Replaces personal data and secrets by stand-ins of the same shape.

Stand-ins are numbered, and not hashed: a phone number's hash is found by trying every number.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

from stdnum import luhn

from truecount_analysis.redaction.personal import RULES, Rule, can_be, digits_of, kind_of_field

T = TypeVar("T")
Match = tuple[int, int, str]  # a start, an end and a kind

MAX_ECHOES = 1000
# The kinds that are replaced by digits, each with the digits that its stand-ins begin with.
_NUMBERS = {"resident": "0001013", "card": "4", "id": "9", "account": "", "phone": ""}
# These inherit their parent field's kind.
_PARTS = {"value", "number", "home", "work", "old", "new", "current"}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


class Redactor:
    """Replaces secrets. The same value gets the same stand-in, in all that one redactor is given."""

    def __init__(self, patterns: Mapping[str, str] | None = None) -> None:
        own = (Rule(f"own {name}", re.compile(pattern)) for name, pattern in (patterns or {}).items())
        self._rules = (*own, *RULES)
        self._numbers: dict[str, dict[str, int]] = {}
        self._told: dict[str, str] = {}  # the kind of each value that only its context gave away
        self.stand_ins: set[str] = set()  # all that it has given out
        self._echo: re.Pattern[str] | None = None

    def __call__(self, value: T) -> T:
        """Redacts text, or any JSON data including its keys."""
        # A password that is found by its field's name may also appear earlier, so it takes a second pass.
        known = len(self._told)
        result: T = self._walk(value, None)
        if len(self._told) == known:
            return result
        # A plain word is not sought, since it may as well be the name of a tool or a field.
        sought = [text for text in self._told if len(text) >= (12 if text.isalpha() else 4)][:MAX_ECHOES]
        options = "|".join(map(re.escape, sorted(sought, key=len, reverse=True)))
        self._echo = re.compile(rf"(?<![0-9])(?:{options})(?![0-9])") if sought else None
        return cast(T, self._walk(value, None))

    def _walk(self, value: Any, kind: str | None) -> Any:
        """Redacts a value and all within it. `kind` is what the name of its field says that it is."""
        if isinstance(value, dict):
            # As in a list of headers or of a form's fields, where the name is a value too.
            kind = kind or kind_of_field(str(value.get("name") or value.get("key")))
            return {
                self._text(name): self._walk(item, kind if name in _PARTS else kind_of_field(name))
                for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._walk(item, kind) for item in value]
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            return float(self._walk(int(value), kind))
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        text = str(value)
        shown = self._text(text)
        if kind and (kind == "key" or shown == text) and can_be(kind, text):
            self._told[text] = kind
            shown = self._stand_in(kind, text)
        if isinstance(value, str):
            return shown
        return int(shown) if re.fullmatch(r"-?[0-9]+", shown) else shown

    def _text(self, text: str) -> str:
        if text.lstrip()[:1] in ("{", "["):
            # JSON inside a string hides its characters behind escapes, and has fields' names of its own.
            with suppress(ValueError, RecursionError):
                data = json.loads(text)
                shown = self._walk(data, None)
                return text if shown == data else json.dumps(shown, ensure_ascii=False)
        parts, done = [], 0
        for start, end, kind in _joined(self._matches(text)):
            parts += [text[done:start], self._stand_in(kind, text[start:end].translate(_FULL_WIDTH))]
            done = end
        return "".join(parts) + text[done:]

    def _matches(self, text: str) -> Iterator[Match]:
        plain = text.translate(_FULL_WIDTH)
        for rule in self._rules:
            group = "it" if "it" in rule.pattern.groupindex else 0
            for match in rule.pattern.finditer(text if rule.kind.startswith("own ") else plain):
                if (found := match[group]) and rule.holds(found):
                    yield match.start(group), match.start(group) + rule.length(found), rule.kind
                    if group:
                        self._told[found] = rule.kind
        for match in self._echo.finditer(text) if self._echo else ():
            yield *match.span(), self._told[match[0]]

    def _stand_in(self, kind: str, text: str) -> str:
        self.stand_ins.add(stand_in := self._numbered(kind, text))
        return stand_in

    def _numbered(self, kind: str, text: str) -> str:
        digits = digits_of(text)
        # A phone number gets the same stand-in with its country code and without.
        alike = {"phone": digits[-8:], "email": text.casefold().replace("%40", "@")}
        identity = alike.get(kind, digits if kind in _NUMBERS else text)
        known = self._numbers.setdefault(kind, {})
        number = known.setdefault(identity, len(known) + 1)
        if kind == "email":
            return f"person{number}@example.com"
        if kind not in _NUMBERS and not text.isdecimal():
            return f"redacted-{kind.removeprefix('own ')}-{number}"
        start = digits[:-8] + "0" if kind == "phone" else _NUMBERS.get(kind, "9")
        size = len(digits) - (kind == "card")
        new = (start + str(number).rjust(size - len(start), "0"))[-len(digits) :]
        places = iter(new + luhn.calc_check_digit(new) if kind == "card" else new)
        return re.sub(r"\d", lambda _: next(places), text)


def _joined(matches: Iterator[Match]) -> list[Match]:
    """Merges overlapping matches, so that no part of either is left. Of equal ones, the first rule's wins."""
    joined: list[Match] = []
    for start, end, kind in sorted(matches, key=lambda match: (match[0], -match[1])):
        if not joined or start >= joined[-1][1]:
            joined.append((start, end, kind))
        elif end > joined[-1][1]:
            first, _, its_kind = joined.pop()
            joined.append((first, end, kind if its_kind in _NUMBERS else its_kind))
    return joined
