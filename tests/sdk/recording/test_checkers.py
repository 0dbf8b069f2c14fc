import json
from decimal import Decimal

import pytest

from tests.sdk.recording.sink import Handler, serving
from truecount import TruecountError
from truecount.checkers import Checker, exact, json_schema, one_of, pattern, tolerance

ORDER = {
    "type": "object",
    "required": ["total"],
    "properties": {"total": {"$ref": "#/$defs/amount"}},
    "$defs": {"amount": {"type": "number", "minimum": 0}},
}


@pytest.mark.parametrize(
    ("checker", "answer", "reason"),
    [
        (exact("Paris"), " Paris\n", None),
        (exact("Paris"), "paris", "mismatch"),
        (exact("Straße", ignore_case=True), "STRASSE", None),
        (exact("Paris"), None, "unparseable"),
        (exact(42), "42", None),
        (exact(42), 42.0, None),
        (exact(42), "forty-two", "unparseable"),
        (exact(1), True, "mismatch"),
        (exact({"a": (1, True)}), '{"a": [1, true]}', None),
        (exact({"a": [1]}), '{"a": [true]}', "mismatch"),
        (exact("x", parse=lambda reply: json.loads(reply)["city"]), '{"city": "x"}', None),
        (exact("x", parse=lambda reply: json.loads(reply)["city"]), "{}", "unparseable"),
        (one_of(letter for letter in "ab"), "b", None),
        (one_of(["a", "b"]), "ab", "mismatch"),
        (one_of([1, "none"]), "none", None),
        (one_of([1, "none"]), "1", None),
        (tolerance(1, absolute=0.1), 1.1, None),
        (tolerance(1, absolute=0.1), "1.1000001", "out_of_range"),
        (tolerance(-10, relative=0.15), " -11.5 ", None),
        (tolerance(10, absolute=1, relative=0.01), 11, None),
        (tolerance(0, relative=0.5), 0.001, "out_of_range"),
        (tolerance(7, absolute=1), "7 + 5 = 12", "unparseable"),
        (tolerance(1, absolute=1), "nan", "unparseable"),
        (tolerance(1, absolute=1), "1e999", "unparseable"),
        (tolerance(1), True, "unparseable"),
        (pattern(r"[A-Z]{3}"), "EUR\n", None),
        (pattern(r"[A-Z]{3}"), "EUR or USD", "mismatch"),
        (pattern(r".*"), None, "unparseable"),
        (json_schema(ORDER), '{"total": 3}', None),
        (json_schema(ORDER), {"total": -3}, "invalid"),
        (json_schema(ORDER), '{"total": NaN}', "unparseable"),
        (json_schema(ORDER), '{"total": 3', "unparseable"),
    ],
)
def test_an_answer_is_right_or_wrong_for_a_reason(checker, answer, reason):
    result = checker(answer)
    assert (result.correct, result.reason, result.error) == (reason is None, reason, None)
    assert bool(result) is result.correct


@pytest.mark.parametrize("test", [lambda answer: {}[answer], lambda answer: None, lambda answer: "no"])
def test_a_checker_that_breaks_decides_nothing(test):
    result = Checker("mine", test, revision="1")("answer")
    assert result.correct is None
    assert isinstance(result.error, KeyError | TypeError)
    assert not result


def test_a_remote_schema_is_never_fetched():
    asked = []

    class Schemas(Handler):
        def do_GET(self):
            asked.append(self.path)
            self.answer(200, b"{}")

    with serving(Schemas) as server:
        result = json_schema({"$ref": f"{server.url}/schema.json"})("1")
    assert (asked, result.correct) == ([], None)


async def later(answer):
    return True


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: one_of("abc"), "collection"),
        (lambda: one_of([]), "at least one"),
        (lambda: tolerance("7"), "finite number"),
        (lambda: tolerance(7, relative=-1), "negative"),
        (lambda: pattern("("), "not a regular expression"),
        (lambda: json_schema({"type": "text"}), r"not valid at \$.type"),
        (lambda: json_schema("{}"), "dictionary"),
        (lambda: exact("a", parse="json"), "plain function"),
        (lambda: Checker("mine", later, revision="1"), "plain function"),
        (lambda: Checker("mine", bool, revision=""), "revision"),
    ],
)
def test_a_checker_that_cannot_work_is_refused_when_made(make, message):
    with pytest.raises(TruecountError, match=message):
        make()


def test_a_decimal_equals_its_own_text():
    assert exact(Decimal("19.99"))("19.99")
    assert exact({"total": 19.99})({"total": Decimal("19.990")})
    assert not exact(Decimal("19.99"))("19.98")
