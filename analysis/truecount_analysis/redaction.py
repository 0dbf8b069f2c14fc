"""Replaces personal data and secrets by stand-ins of the same shape. docs/candidates.md says what it misses.

Stand-ins are numbered, and not hashed: a phone number's hash is found by trying every number.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from stdnum import iban, luhn

T = TypeVar("T")


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: re.Pattern[str]  # its group `it`, if it has one, is what goes
    holds: Callable[[str], object] = bool


def _digits(text: str) -> str:
    return "".join(str(int(character)) for character in text if character.isdecimal())


def _rule(kind: str, *shapes: str, holds: Callable[[str], object] = bool) -> Rule:
    # Not \b, since Korean joins its particles to a number. A decimal's digits are no number of their own.
    before = r"(?:(?<![0-9A-Za-z])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?<!\d)(?<!\d\.)"
    shape = "|".join(shapes).replace("~", r"[-. \u00a0\u2010-\u2015\uff0d]")
    return Rule(kind, re.compile(rf"{before}(?:{shape})(?![A-Za-z]|\d)"), holds)


def _is_a_card(text: str) -> bool:
    """Times in milliseconds and finer begin with 1, and a tenth of them pass Luhn's check."""
    digits = _digits(text)
    return digits[0] in "234569" and (luhn.is_valid(digits) or len(re.findall(r"\d{4}\D", text)) == 3)


def _is_random(text: str) -> bool:
    return all(len(re.findall(kind, text)) >= 3 for kind in ("[a-z]", "[A-Z]", "[0-9]"))


_SECRET_NAMES = (
    r"pass(?:word|wd|phrase)|secret|(?:api|access|secret|private)[_ -]?key"
    r"|(?:access|auth|refresh|api|session)[_-]?token|비밀번호"
)
_LETTER = r"0-9A-Za-z\u00c0-\u024f"
_AT_DOMAIN = rf"(?:@|%40|\uff20)(?:[{_LETTER}\uac00-\ud7a3-]{{1,63}}\.){{1,8}}(?:[A-Za-z]{{2,24}}|한국)"
RULES = (
    Rule(
        "key",
        re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?"),
    ),
    Rule("key", re.compile(r"://(?P<it>[^\s/:@]{1,200}:[^\s/@]{1,200})@")),
    Rule("key", re.compile(r"(?:[Bb]earer|Authorization: Basic) +(?P<it>[\w.~+/=-]{12,})", re.ASCII)),
    Rule(
        "key",
        re.compile(
            rf"""(?:{_SECRET_NAMES}|(?<![a-z])token)\\?["']?(?: ?[:=] ?| is |는 )"""
            r"""\\?["']?(?P<it>[!#-%(-+\--\[\]-~]{6,})""",
            re.I,
        ),
        lambda text: not text.rstrip(".").isalpha(),  # as in "the password is incorrect"
    ),
    _rule(
        "key",
        r"(?:sk|pk|rk|gsk|xai|hf|gh[pousr]|github_pat|glpat|xox[a-z]|whsec|npm|pypi|SG)[-_.][A-Za-z0-9_.-]{9,}[A-Za-z0-9]",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,}",
        r"eyJ[A-Za-z0-9_-]{8,4000}\.[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*",
        holds=lambda text: re.search("[0-9A-Z]|[a-z]{16}", text),
    ),
    _rule("email", rf"(?!(?<=\\)[nrt])[{_LETTER}][{_LETTER}._%+'-]{{0,63}}{_AT_DOMAIN}"),
    Rule("email", re.compile(rf"(?<!\w)\w{{0,63}}[^\W{_LETTER}]{_AT_DOMAIN}")),  # a name in another script
    _rule("account", r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?", holds=iban.is_valid),
    _rule(
        "resident",
        r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?: - |~)?[1-8](?:\d{6}|\*{6})",
        r"\d{6}-\d{7}",
    ),
    _rule("card", r"(?:\d{4}~){3}\d{4}", r"\d{4}~\d{6}~\d{4,5}", r"\d{13,19}", holds=_is_a_card),
    _rule(
        "id",
        r"\d{3}[- ]\d\d[- ]\d{4}",  # the United States' SSN
        r"\d\d-\d\d-\d{6}-\d\d|\d{3}-\d\d-\d{5}",  # Korea's driving licence, and business number
        r"[MSRGD](?:\d{8}|\d{3}[A-Z]\d{4})",  # its passport
        r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]",  # the United Kingdom's NINO
        r"\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]",  # China's resident id
        r"[2-9]\d{3} \d{4} \d{4}|\d{3}\.\d{3}\.\d{3}-\d\d",  # India's Aadhaar, Brazil's CPF
    ),
    _rule(
        "phone",
        r"(?:\+|%2B)\d{1,3}(?:~?\(?\d{1,5}\)?){1,5}",
        r"(?:1~)?(?:\(\d{3}\) ?|\d{3}~)\d{3}~\d{4}|[2-9]\d\d[2-9]\d{6}",
        r"(?:\(0\d{1,4}\) ?|(?:0\d{1,4}|82~1\d)(?:~|\) ?))(?:\d{3,4}~\d{3,4}|\d{6,8})",
        r"0\d(?:~\d\d){4}|0[1-9]\d{7,9}|821\d{8,9}",
        holds=lambda text: 9 <= len(_digits(text)) <= 15,
    ),
    _rule("key", r"[A-Za-z0-9+]{32,4000}={0,2}", holds=_is_random),
)
# Under these names a value goes whatever its shape.
_FIELDS = {
    "key": re.compile(rf"(?:.*[_-])?(?:{_SECRET_NAMES}|cvv|cvc|pin)|token|authorization", re.I),
    "card": re.compile(r"(?:credit[_-]?)?card[_-]?(?:number|no)|카드번호", re.I),
    "id": re.compile(
        r"ssn|rrn|(?:national|tax)[_-]?id|passport(?:[_-]?(?:number|no))?|주민(?:등록)?번호", re.I
    ),
    "phone": re.compile(r"(?:.*[_-])?(?:(?:tele)?phone|mobile)(?:[_-]?(?:number|no))?|전화번호", re.I),
}
_NUMBERS = {
    "resident": "0001013",
    "card": "4",
    "id": "9",
    "account": "",
    "phone": "",
}  # how each stand-in begins
_SHORTEST_ECHO = 6


class Redactor:
    """One value has one stand-in, in all that one redactor is given."""

    def __init__(self, patterns: Mapping[str, str] | None = None) -> None:
        own = (Rule(f"own {name}", re.compile(pattern)) for name, pattern in (patterns or {}).items())
        self._rules = (*own, *RULES)
        self._numbers: dict[str, dict[str, int]] = {}
        self._found: dict[str, str] = {}  # the kind of each text that was told by its context

    def __call__(self, value: T) -> T:
        """Of text, or of any JSON data, its keys included."""
        # A password that is known by its field's name may stand elsewhere too, and earlier.
        self._walk(value, "")
        result: T = self._walk(value, "")
        return result

    def _walk(self, value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {self._text(key): self._walk(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._walk(item, name) for item in value]
        if isinstance(value, float) and value.is_integer():
            return float(self._walk(int(value), name)) if abs(value) < 2**53 else value
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        text = str(value)
        shown = self._text(text)
        kind = next(
            (kind for kind, names in _FIELDS.items() if len(name) < 100 and names.fullmatch(name)), None
        )
        if kind and (text in self._found or shown == text) and (text if kind == "key" else _digits(text)):
            self._found[text] = kind
            shown = self._stand_in(kind, text)
        if isinstance(value, str) or shown == text:
            return value if shown == text else shown
        return int(_digits(shown) or 0)

    def _text(self, text: str) -> str:
        if text.lstrip()[:1] in ("{", "["):
            # JSON inside a string hides its characters behind escapes, and has fields' names of its own.
            with suppress(ValueError, RecursionError):
                data = json.loads(text)
                return (
                    text if (shown := self._walk(data, "")) == data else json.dumps(shown, ensure_ascii=False)
                )
        taken, found = bytearray(len(text)), []
        for start, end, kind in self._matches(text):
            if end > start and not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                found.append((start, end, kind))
        parts, done = [], 0
        for start, end, kind in sorted(found):
            parts += [text[done:start], self._stand_in(kind, text[start:end])]
            done = end
        return "".join(parts) + text[done:]

    def _matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The longest first, so that a pattern for part of an address does not leave the rest."""
        found = []
        for order, rule in enumerate(self._rules):
            group = "it" if "it" in rule.pattern.groupindex else 0
            for match in rule.pattern.finditer(text):
                if match[group] and rule.holds(match[group]):
                    found.append((order, *match.span(group), rule.kind))
                    if group:
                        self._found[match[group]] = rule.kind
        for known, kind in self._found.items():
            if len(known) >= _SHORTEST_ECHO and known in text:
                found += [(-1, *match.span(), kind) for match in re.finditer(re.escape(known), text)]
        found.sort(key=lambda match: (match[1] - match[2], match[0]))
        return (match[1:] for match in found)

    def _stand_in(self, kind: str, text: str) -> str:
        digits = _digits(text)
        # A phone number is the same with its country's code and without.
        identity = digits[-8:] if kind == "phone" else digits if kind in _NUMBERS else text.casefold()
        known = self._numbers.setdefault(kind, {})
        number = known.setdefault(identity.replace("%40", "@"), len(known) + 1)
        if kind == "email":
            return f"person{number}@example.com"
        if kind not in _NUMBERS:
            return f"redacted-{kind.removeprefix('own ')}-{number}"
        start = digits[:-8] + "0" if kind == "phone" else _NUMBERS[kind]
        new = (start + str(number).rjust(len(digits) - len(start) - (kind == "card"), "0"))[-len(digits) :]
        places = iter(new + luhn.calc_check_digit(new) if kind == "card" else new)
        return re.sub(r"\d", lambda _: next(places), text)
