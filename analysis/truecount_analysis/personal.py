"""The shapes of personal data and secrets. docs/candidates.md says what they miss."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import phonenumbers
from stdnum import iban, luhn


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: re.Pattern[str]  # its group `it`, if it has one, is what goes
    holds: Callable[[str], object] = bool
    length: Callable[[str], int] = len  # of a match that may have run on into the next number


def digits_of(text: str) -> str:
    return "".join(str(int(character)) for character in text if character.isdecimal())


def kind_of_field(name: str) -> str | None:
    """Under some names a value goes whatever its shape."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name[-100:])
    return next((kind for kind, names in _FIELDS.items() if names.fullmatch(words)), None)


def _rule(
    kind: str, *shapes: str, holds: Callable[[str], object] = bool, length: Callable[[str], int] = len
) -> Rule:
    # Not \b, since Korean joins its particles to a number, and an escape such as \n ends in a letter.
    start = r"(?:(?<![0-9A-Za-z])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\\u[0-9a-f]{4})|(?<=(?i:tel)))"
    no_decimal = r"(?!(?<=\d\.)\d{9})"
    shape = "|".join(shapes).replace("~", r"(?: - |[-. \u00a0\u2010-\u2015])")
    return Rule(
        kind, re.compile(rf"{start}{no_decimal}(?:{shape})(?:(?![0-9A-Za-z])|(?=x\d+\b))"), holds, length
    )


def _is_a_card(text: str) -> bool:
    """Times in milliseconds and finer begin with 1, and a tenth of them pass Luhn's check."""
    digits, groups = digits_of(text), re.findall(r"\d+", text)
    if len(groups) == 4:
        return not all(group[:2] in ("19", "20") for group in groups)
    return digits[0] in "234569" and luhn.is_valid(digits)


def _phone_length(text: str) -> int:
    ends = [group.end() for group in re.finditer(r"\d+", text)]
    for test in (phonenumbers.is_valid_number, phonenumbers.is_possible_number):
        for end in reversed(ends):
            with suppress(phonenumbers.NumberParseException):
                if test(phonenumbers.parse(text[:end].replace("%2B", "+"))):
                    return end
    return len(text)


def _is_no_file(address: str) -> bool:
    return not address.endswith((".png", ".jpg", ".svg", ".webp"))


def _is_random(text: str) -> bool:
    return all(len(re.findall(kind, text)) >= 3 for kind in ("[a-z]", "[A-Z]", "[0-9]"))


_SECRET = (
    r"pass(?:word|wd|phrase)|secret|(?:api|access|secret|private)[_ -]?key"
    r"|(?:access|auth|refresh|api|session)[_-]?token|비밀번호"
)
_QUOTE = r"""(?:\\?["'])?"""
_VALUE = r"""(?P<it>(?:(?!&\w{1,40}=)[!#-&(-\[\]-~]){5,500}(?<![,;.)}\]]))"""
_LETTER = r"0-9A-Za-z\u00c0-\u024f"
_AT_DOMAIN = rf"(?:@|%40)(?:[{_LETTER}\uac00-\ud7a3-]{{1,63}}\.){{1,8}}(?:[A-Za-z]{{2,24}}|한국)"
_PEM = r"-----{} [A-Z ]{{0,20}}PRIVATE KEY-----"

RULES = (
    Rule("key", re.compile(rf"{_PEM.format('BEGIN')}(?:[^-]|-(?!--))*+(?:{_PEM.format('END')})?")),
    Rule("key", re.compile(r"://(?P<it>[^\s/:@]{0,200}:[^\s/@]{1,200})@")),
    Rule("key", re.compile(r"(?:[Bb]earer|Authorization: Basic) +(?P<it>[\w.~+/=-]{12,})", re.ASCII)),
    Rule("key", re.compile(rf"(?:{_SECRET}){_QUOTE} ?[:=] ?{_QUOTE}{_VALUE}", re.I)),
    Rule(
        "key",
        re.compile(rf"(?:{_SECRET}|(?<![a-z])token){_QUOTE}(?: ?[:=] ?| is |는 ){_QUOTE}{_VALUE}", re.I),
        lambda text: not text.isalpha(),  # as in "the password is incorrect"
    ),
    _rule(
        "key",
        r"(?:sk|[pr]k_(?:live|test)|gsk|xai|hf|gh[pousr]|github_pat|glpat|xox[a-z]|whsec|npm|pypi|SG)"
        r"[-_.][A-Za-z0-9_.-]{9,500}[A-Za-z0-9]",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,200}",
        r"eyJ[A-Za-z0-9_-]{8,4000}\.[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*",
        holds=lambda text: re.search("[0-9A-Z]|[a-z]{16}", text),
    ),
    _rule("email", rf"(?!(?<=\\)[nrtu])[{_LETTER}][{_LETTER}._%+'-]{{0,63}}{_AT_DOMAIN}", holds=_is_no_file),
    Rule("email", re.compile(rf"(?<!\w)\w{{0,63}}[^\W{_LETTER}]{_AT_DOMAIN}")),  # a name in another script
    _rule("account", r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?", holds=iban.is_valid),
    _rule("resident", r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])~?[1-8](?:\d{6}|\*{6})", r"\d{6}-\d{7}"),
    _rule("card", r"(?:\d{4}~){3}\d{4}", r"\d{4}~\d{6}~\d{4,5}", r"\d{13,19}", holds=_is_a_card),
    _rule(
        "id",
        r"\d{3}[- ]\d\d[- ]\d{4}",  # the United States' SSN
        r"\d\d-\d\d-\d{6}-\d\d|\d{3}-\d\d-\d{5}",  # Korea's driving licence, and business number
        r"[MSRGD](?:\d{8}|\d{3}[A-Z]\d{4})",  # its passport
        r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]",  # the United Kingdom's NINO
        r"\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]",  # China's resident id
        r"(?<!\d )[2-9]\d{3} \d{4} \d{4}(?! \d)",  # India's Aadhaar
        r"\d{3}\.\d{3}\.\d{3}-\d\d",  # Brazil's CPF
    ),
    _rule(
        "phone",
        r"(?:\+|%2B)\d(?:\)?~?\(?\d){7,16}",
        holds=lambda text: len(digits_of(text)) >= 9,
        length=_phone_length,
    ),
    _rule(
        "phone",
        r"(?:1~)?(?:\(\d{3}\) ?|\d{3}~)\d{3}~\d{4}|[2-9]\d\d[2-9]\d{6}",
        r"(?:\(0\d{1,4}\) ?|(?:0\d{1,4}|82~1\d)(?:~|\) ?))(?:\d{3,4}~\d{3,4}|\d{6,8})",
        r"0\d(?:~\d\d){4}|0[1-9]\d{7,9}|821\d{8,9}",
        holds=lambda text: len(digits_of(text)) >= 9,
    ),
    _rule("key", r"[A-Za-z0-9+]{32,4000}={0,2}", holds=_is_random),
)
_FIELDS = {
    "key": re.compile(rf"(?:.*_)?(?:{_SECRET}|cvv|cvc|pin)|token|authorization", re.I),
    "card": re.compile(r"(?:.*_)?card_?(?:number|no)|카드번호", re.I),
    "id": re.compile(
        r"(?:.*_)?(?:ssn|rrn|(?:national|tax)_?id|passport(?:_?number|_no)?)|주민(?:등록)?번호", re.I
    ),
    "phone": re.compile(r"(?:.*_)?(?:(?:tele)?phone|mobile)(?:_?number|_no)?|전화번호", re.I),
}
