"""An explanation becomes a cause, and a reason loses its personal data, in SQL."""

import json
import random
from contextlib import closing

import pytest
from jinja2 import Environment, FileSystemLoader

from tests.api.loop.test_masking import PERSONAL, tau_errors
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import FOLDER

# The causes that the first release gave. Candidates' ids are made of them.
ORDINARY = {
    "": "",
    " \n": "",
    "timed out after 30.5s on 2026-03-02T10:00:00Z.": "timed out after <*> on <*>.",
    "no user bob@mail.example at https://a.example/b?c=d": "no user <*> at <*>",
    "missing ids 4, 17, 23": "missing ids <*>",
    "tool 'search' can't find \"two red shoes\"": "tool 'search' can't find <*>",
    "order 123's total isn't the café's": "order <*>'s total isn't the café's",
    "a 5\" nail in the users' box_of_nails": "a <*>\" nail in the users' box_of_nails",
    "expected 'billing', got 'ticket_7'": "expected 'billing', got '<*>'",
    "주문 12345를 찾을 수 없음": "주문 <*> 찾을 수 없음",
    "'서울 역'을 찾을 수 없음": "<*> 찾을 수 없음",
    "김철수@naver.com에게 못 보냄": "<*> 못 보냄",
    "no `red shoes` in aisle \uff11\uff12": "no <*> in aisle <*>",
    '{"message": "disk 2 is full", "for": "Ada Quill"}': '{"message": "disk <*> is full", "for": <*>}',
    "订单12345不存在": "订单<*>不存在",
    "payment \u00a0 declined\n": "payment declined",
    "word " * 300: "word " * 40 + "...",
}
PRIVATE = {
    "got 'it's my own secret' instead": "got <*> instead",
    'got "she said \\"my secret\\" to me" instead': "got <*> instead",
    'got "' + "a long secret " * 100 + '" instead': "got <*>",
    "got «mon petit secret» or 「我的秘密」": "got <*> or <*>",
    "wrote to иван@почта.рф and o'brien@mail.example": "wrote to <*> and <*>",
    "sent password=swordfish twice": "sent password=<*> twice",
    "card 4111 1111 1111 1111 declined": "card <*> declined",
}
PIECES = [*"\"\"''`“”„«  _,.:\\@-a7é을中", "<*>", "word", "://", '"message": ', "password=", " ...", "x" * 90]


@pytest.fixture(scope="module")
def through(tmp_path_factory):
    macros = Environment(loader=FileSystemLoader(FOLDER)).get_template("macros/causes.sql").module
    with closing(Engine.in_folder(tmp_path_factory.mktemp("causes"), "truecount")) as engine:
        engine.run("CREATE TABLE texts (text String) ENGINE = Memory")

        def through(macro, texts):
            engine.run("TRUNCATE TABLE texts")
            engine.insert("texts", json.dumps([{"text": text} for text in texts]).encode())
            rows = engine.rows(f"SELECT text, {getattr(macros, macro)('text')} AS shown FROM texts")
            return {row["text"]: row["shown"] for row in rows}

        yield through


def test_what_varies_or_is_private_is_masked(through):
    assert through("cause_of", ORDINARY | PRIVATE) == ORDINARY | PRIVATE


def test_tau_benchs_errors_have_eight_causes(through):
    assert len(set(through("cause_of", [call["error"] for call in tau_errors()]).values())) == 8


def test_a_cause_is_its_own_cause(through):
    chance = random.Random(1)
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 30))) for _ in range(5000)]
    causes = set(through("cause_of", [*texts, *ORDINARY, *PRIVATE]).values())
    assert len(causes) > 1000
    assert {cause: again for cause, again in through("cause_of", causes).items() if again != cause} == {}


def test_a_reason_loses_its_personal_data_and_keeps_its_codes(through):
    assert set(through("redacted", [f"for {value} only" for value in PERSONAL]).values()) == {"for <*> only"}
    codes = ["", "http_404", "wrong_route", "gpt-4o-2024-08-06", "invalid token: expired", "2 of 5 missing"]
    assert through("redacted", codes) == {code: code for code in codes}
