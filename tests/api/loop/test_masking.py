"""Reasons become causes, and personal data becomes stand-ins."""

import json
import random

import pytest
from stdnum import luhn

from tests.support.service import shared
from truecount_analysis.redaction.stand_ins import Redactor
from truecount_queries.rules.decisions.causes import masked

PERSONAL = [
    "ada.quill+trip@mail.example.org",
    "홍길동@회사.한국",
    "+1 (415) 555-0132",
    "415.555.0132",
    "(415) 555-0132",
    "+44 20 7946 0958",
    "010-4821-7733",
    "01048217733",
    "010- 4821- 7733",
    "010/4821/7733",
    "010\u31614821\u31617733",
    "0104821-7733",
    "0082-10-4821-7733",
    "050448217733",
    "14155550132",
    "138 4821 7733",
    "ivan@\u043f\u043e\u0447\u0442\u0430.\u0440\u0444",
    "900101 -1234567",
    "12-345678-90",
    "3782 8224 6310 005",
    "02-482-7733",
    "+82-10-4821-7733",
    "\uff10\uff11\uff10-\uff14\uff18\uff12\uff11-\uff17\uff17\uff13\uff13",
    "4111 1111 1111 1111",
    "5500-0000-0000-0004",
    "378282246310005",
    "900101-1234567",
    "9001012234567",
    "900101-5234567",
    "11-23-456789-01",
    "M12345678",
    "078-05-1120",
    "AB 12 34 56 C",
    "GB82 WEST 1234 5698 7654 32",
    "sk-proj-" + "Ab1" * 12,
    "sk_live_" + "x9" * 10,
    "ghp_" + "a1B" * 12,
    "AKIA" + "ABCD" * 4,
    "eyJhbGciOiJIUzI1.eyJzdWIiOiIx.c2lnbmF0dXJl",
]
HARMLESS = [
    "gpt-4o-2024-08-06",
    "claude-sonnet-4-5-20250929",
    "2026-03-02T12:00:00.123456789Z",
    "2026-03-02 12:30",
    "01.02.2026",
    "1766750000123",
    "1766750000",
    "0.4111111111111111",
    "order 5094406 for $1,203.50 on flight HAT139",
    "4bf92f3577b34da6a3ce929d0e0e4736",
    "550e8400-e29b-41d4-a716-446655440000",
    "the password is incorrect",
    "task-management-tool",
    "pk_customer_id1 logo@2x.png",
    "2023 2024 2025 2026",
    "search > book! > book",
    "mobile: 17, pin: true",
    "/orders/123/456/7890",
]


def tau_errors():
    lines = shared("data/tau-bench/gpt-4o-airline.jsonl").read_text().splitlines()
    return [call for line in lines for call in json.loads(line)["calls"] if call["error"]]


def test_tau_benchs_errors_have_eight_causes():
    errors = [call["error"] for call in tau_errors()]
    assert (len(errors), len(set(errors)), len(set(map(masked, errors)))) == (73, 23, 8)


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("timed out after 30.5s on 2026-03-02T10:00:00Z.", "timed out after <*> on <*>."),
        ("no user bob@mail.example at https://a.example/b?c=d", "no user <*> at <*>"),
        ("missing ids 4, 17, 23", "missing ids <*>"),
        ("tool 'search' can't find \"two red shoes\"", "tool 'search' can't find <*>"),
        ("주문 12345를 찾을 수 없음", "주문 <*> 찾을 수 없음"),
        ("주문 3번으로는 안 됨", "주문 <*> 안 됨"),
        ("'서울 역'을 찾을 수 없음", "<*> 찾을 수 없음"),
        ("김철수@naver.com에게 못 보냄", "<*> 못 보냄"),
        ("no `red shoes` in aisle \uff11\uff12", "no <*> in aisle <*>"),
        ('{"message": "disk 2 is full", "for": "Ada Quill"}', '{"message": "disk <*> is full", "for": <*>}'),
        ("订单12345不存在", "订单<*>不存在"),
        ("payment   declined\n", "payment declined"),
    ],
)
def test_what_varies_is_masked(reason, cause):
    assert masked(reason) == cause


@pytest.mark.parametrize("value", PERSONAL)
@pytest.mark.parametrize(
    "around", ["{}", "Mine is {}.", "제 것은 {}입니다", '{{"a": "x\\n{}"}}', "a=1&b={}&c", "'x\\n{}'"]
)
def test_personal_data_goes_wherever_it_stands(value, around):
    shown = Redactor()(around.format(value))
    assert value not in shown
    assert value[-6:] not in shown
    assert shown.startswith(around[0]) or around == "{}"


@pytest.mark.parametrize("text", HARMLESS)
def test_other_text_stays(text):
    assert Redactor()(text) == text


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("+1 415 555 2671 2024-05-01", "+1 410 000 0001 2024-05-01"),
        ("+82 10-1234-5678 3 times", "+82 10-0000-0001 3 times"),
        ("\\uc804\\ud654010-1234-5678", "\\uc804\\ud654010-0000-0001"),
        ("TEL01012345678, 1.010 - 1234 - 5678x204", "TEL01000000001, 1.010 - 0000 - 0001x204"),
        ("1234-5678-9012-3456", "4000-0000-0000-0010"),
        ({"homePhone": {"number": "5551234"}}, {"homePhone": {"number": "0000001"}}),
        (
            {"clientSecret": "search", "search": "search"},
            {"clientSecret": "redacted-key-1", "search": "search"},
        ),
        ({"pin": 4821, "said": "it is 4821, not 48210"}, {"pin": 9001, "said": "it is 9001, not 48210"}),
        ("password: Tr0ub,4dor&3x, ok", "password: redacted-key-1, ok"),
        ("?api_key=abcdefghij&page=2", "?api_key=redacted-key-1&page=2"),
        ({"password": "Tiger#2125551234"}, {"password": "redacted-key-1"}),
        ("redis://:s3cretpw@host", "redis://redacted-key-1@host"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\nabc\n-----END RSA PRIVATE KEY-----!",
            "redacted-key-1!",
        ),
        ("hp01048217733 card4111111111111111", "hp01000000001 card4000000000000010"),
        ('got {"to": "\\ud64d\\uae38@naver.com"}', 'got {"to": "person1@example.com"}'),
        ("{'cvv': 123, 'phone': '5550132'}", "{'cvv': 901, 'phone': '0000001'}"),
        ("주민번호: 900101-1234567 (900101-1234567)", "주민번호: 000101-3000001 (000101-3000001)"),
        ('password = "correct horse battery"', 'password = "redacted-key-1"'),
        ("<password>hunter22</password>", "<password>redacted-key-1</password>"),
        ("Authorization: Token 9944b09199c62bcf", "Authorization: Token redacted-key-1"),
        ({"name": "password", "value": "hunter22"}, {"name": "password", "value": "redacted-key-1"}),
        ({"휴대폰": ["4821-7733"], "mobile": "iOS 17"}, {"휴대폰": ["0000-0001"], "mobile": "iOS 17"}),
        (
            {"pwd": {"old": "Abc1x", "new": "abc1X"}},
            {"pwd": {"old": "redacted-key-1", "new": "redacted-key-2"}},
        ),
        ("EMP-12345 010-1234-5678", "redacted-staff-1"),
    ],
)
def test_awkward_places(given, shown):
    assert Redactor({"staff": r"EMP-\d+ \d+"})(given) == shown


def test_a_value_has_one_stand_in_of_its_own_shape():
    given = {
        "asked": "I am Ada@Mail.example, 010-4821-7733, not bo@mail.example."
        " Use 4111 1111 1111 1111 and tr0ub4dor.",
        "users": {
            "ada@mail.example": {"phone": "01048217733", "card": 4111111111111111, "password": "tr0ub4dor"}
        },
        "nested": json.dumps({"to": "ada@mail.example", "member": "VIP-0042"}),
    }
    shown = Redactor({"member": r"VIP-\d+"})(given)
    assert shown == {
        "asked": "I am person1@example.com, 010-0000-0001, not person2@example.com."
        " Use 4000 0000 0000 0010 and redacted-key-1.",
        "users": {
            "person1@example.com": {
                "phone": "01000000001",
                "card": 4000000000000010,
                "password": "redacted-key-1",
            }
        },
        "nested": '{"to": "person1@example.com", "member": "redacted-member-1"}',
    }
    assert luhn.is_valid("4000000000000010")


@pytest.mark.parametrize("seed", range(5))
def test_what_was_equal_stays_equal_and_nothing_else_becomes_so(seed):
    chance = random.Random(seed)
    pool = [f"010-{chance.randrange(1000, 9999)}-{chance.randrange(1000, 9999)}" for _ in range(9)]
    pool += [f"u{chance.randrange(10**6)}@mail.example" for _ in range(9)]
    pool += [f"9{chance.randrange(10)}0315-1{chance.randrange(10**5, 10**6)}" for _ in range(9)]
    values = chance.choices(pool, k=80)
    listed, joined = Redactor()([values, " and ".join(values)])
    assert joined == " and ".join(listed)
    assert len(set(values)) == len(set(listed)) == len(set(zip(values, listed, strict=True)))
    assert set(values).isdisjoint(listed)
