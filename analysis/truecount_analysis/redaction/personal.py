"""The shapes of personal data and secrets. docs/guides/failures.md says what they miss."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import phonenumbers
from stdnum import iban, luhn

# Not \b, since Korean joins its particles to a number, and an escape such as \n ends in a letter.
_WORD_START = r"(?:(?<![0-9A-Za-z])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\\u[0-9a-f]{4}))"
# A looser start, for shapes that are distinctive enough to match after letters, as in tel01012345678.
_NUMBER_START = rf"(?:(?<![0-9])|{_WORD_START})"
_SEPARATOR = r"(?: ?[-\u2010-\u2015\u2212\u3161] ?|[ \u00a0]{1,2}|\.)"


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: re.Pattern[str]  # only the group `it` is replaced, if the pattern has one
    holds: Callable[[str], object] = bool
    length: Callable[[str], int] = len  # how much of a match to replace, as it may run into the next number


def digits_of(text: str) -> str:
    return "".join(str(int(character)) for character in text if character.isdecimal())


def kind_of_field(name: str) -> str | None:
    """Returns the kind of secret that a field's name implies. Its value is replaced whatever its shape."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name[-100:])
    return next((kind for kind, names in _FIELDS.items() if names.fullmatch(words)), None)


def can_be(kind: str, text: str) -> bool:
    """Whether a field of that kind holds what its name says, unlike `mobile: iOS 17`."""
    return bool(text) if kind == "key" else len(digits_of(text)) >= 5


def _rule(
    kind: str,
    *shapes: str,
    start: str = _WORD_START,
    holds: Callable[[str], object] = bool,
    length: Callable[[str], int] = len,
) -> Rule:
    """Builds a rule that matches any of the shapes as a whole word. A `~` in a shape is a separator."""
    no_decimal = r"(?!(?<=\d\.)\d{9})"
    shape = "|".join(shapes).replace("~", _SEPARATOR)
    return Rule(
        kind, re.compile(rf"{start}{no_decimal}(?:{shape})(?:(?![0-9A-Za-z])|(?=x\d+\b))"), holds, length
    )


def _is_a_card(text: str) -> bool:
    """Says whether digits are a card number.

    Timestamps begin with 1, and a tenth of them pass Luhn's check.
    """
    digits, groups = digits_of(text), re.findall(r"\d+", text)
    if len(groups) == 4 and len(digits) == 16:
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
    r"pass(?:word|wd|phrase)|(?<![a-z])pwd|secret|(?:api|access|secret|private)[_ -]?key"
    r"|(?:access|auth|refresh|api|session|id)[_-]?token|비밀[_ ]?번호|비번|패스워드"
)
_NUMBER = r"[_ ]?(?:number|num|no)"
_NAMES = {  # of the fields that hold each kind of number
    "key": r"cvv|cvc|pin",
    "card": rf"card{_NUMBER}|(?:credit|debit)[_ ]?card|카드[_ ]?번호",
    "id": rf"(?:ssn|rrn|(?:national|tax)[_ ]?id|passport|social[_ ]security)(?:{_NUMBER})?"
    r"|(?:주민|외국인|여권|(?:운전)?면허)[_ ]?(?:등록[_ ]?)?번호",
    "phone": rf"(?:(?:tele|cell)?phone|mobile|tel|fax)(?:{_NUMBER})?"
    r"|(?:전화|휴대폰|핸드폰)(?:[_ ]?번호)?|연락처",
}
_QUOTE = r"""(?:\\?["'])?"""
_IS = rf"{_QUOTE} ?[:=] {{0,9}}"
_VALUE = r"""(?P<it>(?:(?!&\w{1,40}=|</)[!#-&(-\[\]-~]){5,500}(?<![,;.)}\]]))"""
_LETTER = r"0-9A-Za-z\u00c0-\u024f"
_AT_DOMAIN = r"(?:@|%40)(?:[\w-]{1,63}\.){1,8}(?:xn--[0-9a-z]+|[A-Za-z]{2,24}|한국|中国|рф)"
_PEM = r"-----{} [A-Z ]{{0,20}}PRIVATE KEY-----"

RULES = (
    Rule("key", re.compile(rf"{_PEM.format('BEGIN')}(?:[^-]|-(?!--))*+(?:{_PEM.format('END')})?")),
    Rule("key", re.compile(r"://(?P<it>[^\s/:@]{0,200}:[^\s/@]{1,200})@")),
    Rule(
        "key",
        re.compile(rf"(?:bearer|authorization{_IS}{_QUOTE}\w+) +(?P<it>[\w.~+/=-]{{12,}})", re.ASCII | re.I),
    ),
    Rule("key", re.compile(r"[?&](?:key|sig|signature)=(?P<it>[\w%-]{20,})", re.ASCII)),
    Rule("key", re.compile(rf"(?:{_SECRET})(?:{_IS}{_QUOTE}|>){_VALUE}", re.I)),
    Rule("key", re.compile(rf"""(?:{_SECRET}){_IS}(["'])(?P<it>[^"'\n]{{1,200}})\1""", re.I)),
    Rule(
        "key",
        re.compile(rf"(?:{_SECRET}|(?<![a-z])token)(?:{_IS}| is |[은는] ){_QUOTE}{_VALUE}", re.I),
        lambda text: not text.isalpha(),  # a plain word is no secret, as in "the password is incorrect"
    ),
    _rule(
        "key",
        r"(?:sk|[pr]k_(?:live|test)|gsk|xai|hf|gh[pousr]|github_pat|glpat|xox[a-z]|whsec|npm|pypi|SG|ya29)"
        r"[-_.][A-Za-z0-9_.-]{9,500}[A-Za-z0-9]",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,200}",
        r"eyJ[A-Za-z0-9_-]{8,4000}\.[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*",
        holds=lambda text: re.search("[0-9A-Z]|[a-z]{16}", text),
    ),
    Rule(
        "email",
        re.compile(rf"{_WORD_START}(?!(?<=\\)[nrtu])[{_LETTER}][{_LETTER}._%+'\u2019-]{{0,99}}{_AT_DOMAIN}"),
        _is_no_file,
    ),
    # An address whose name is in another script, written plainly or with JSON's escapes.
    Rule(
        "email", re.compile(rf"(?:(?<!\w)\w{{0,63}}[^\W{_LETTER}]|(?:\\u[0-9a-f]{{4}}){{1,20}}){_AT_DOMAIN}")
    ),
    _rule("account", r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?", holds=iban.is_valid),
    _rule(
        "resident",
        r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:~|[/_])?[1-8](?:\d{6}|\*{6})",
        r"\d{6}-\d{7}",
        start=_NUMBER_START,
    ),
    _rule(
        "card",
        r"(?:\d{4}(?:~|_)){3}\d{3,4}|\d{4}~\d{6}~\d{4,5}|\d{13,19}",
        start=_NUMBER_START,
        holds=_is_a_card,
    ),
    _rule(
        "id",
        r"\d{3}[- ]\d\d[- ]\d{4}",  # the United States' SSN
        r"(?:\d\d-)?\d\d-\d{6}-\d\d|\d{3}-\d\d-\d{5}",  # Korea's driving licence, and business number
        r"[MSRGD](?:\d{8}|\d{3}[A-Z]\d{4})",  # Korea's passport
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
        r"(?:1~)?(?:\(\d{3}\) ?\d{3}~?|\d{3}~\d{3}~)\d{4}|1?[2-9]\d\d[2-9]\d{6}",
        r"1[3-9]\d(?:~\d{4}~\d{4}|\d{8})",  # China's mobiles
        r"(?:\(0\d{1,4}\) ?|0\d{1,4}(?:~|\) ?))(?:\d{3,4}~\d{3,4}|\d{6,8})",
        r"0\d(?:~\d\d){4}|0[1-9]\d{7,9}|050\d{9}",
        holds=lambda text: len(digits_of(text)) >= 9,
    ),
    # Korea's mobiles, however they are typed.
    _rule("phone", r"(?:(?:00)?82~?0?|0)1[016789](?:~|[/_])?\d{3,4}(?:~|[/_])?\d{4}", start=_NUMBER_START),
    _rule("key", r"[A-Za-z0-9+]{32,4000}={0,2}", holds=_is_random),
    # A field's name is also recognised inside text, such as a dictionary that Python has printed. These rules
    # come last, so that a value with a known shape gets the same stand-in with the name and without.
    *(
        Rule(
            kind,
            re.compile(rf"(?<![a-z])(?:{names}){_IS}{_QUOTE}(?P<it>\d(?:-?\d){{2,18}})(?![\w.-]?\d)", re.I),
            partial(can_be, kind),
        )
        for kind, names in _NAMES.items()
    ),
)
_FIELDS = {kind: re.compile(rf"(?:.*_)?(?:{names})s?_?\d?", re.I) for kind, names in _NAMES.items()} | {
    "key": re.compile(
        rf"(?:.*_)?(?:{_SECRET}|{_NAMES['key']})s?\d?|token|authorization|(?:set_)?cookie", re.I
    )
}
