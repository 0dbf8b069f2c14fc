"""Finds the answer in a driver's reply."""

import re

from toyworld.roads.questions import JourneyTime, NextJunction, Question, RouteChoice

_VALUE = {
    # Only capitals count, or the article in "a guess" would be a route. A lone letter may be in either case.
    RouteChoice.type: re.compile(r"\b[AB]\b|^[ab](?=\W*$)"),
    # A number does not count if it is the 9 of J9, or either half of "12,5".
    JourneyTime.type: re.compile(r"(?<![\w.,])-?\d+(?:\.\d+)?(?![.,]?\d)"),
    NextJunction.type: re.compile(r"\bJ\d+\b", re.IGNORECASE),
}
_CONCLUSION = re.compile(r"(?:\banswer[ *_]*:|\bthe (?:\w+ )?answer is\b:?)\W*?(-?\w.*)", re.IGNORECASE)
_ASIDE = re.compile(r"(?<=\w)[ *]*\(.*?\)")


def parse_answer(question: Question, reply: str) -> str:
    """The one value on the line after the last "Answer:", or else on the reply's last line.

    Raises ValueError where that line has none or several: to pick one would be to answer for the
    driver.
    """
    lines = _CONCLUSION.findall(reply) or re.findall(r"-?\w.*", reply) or [""]
    line = _ASIDE.sub("", lines[-1]).rpartition("=")[2]
    values: set[str] = {value.upper() for value in _VALUE[question.type].findall(line)}
    if len(values) != 1:
        raise ValueError("The reply does not end in one answer.")
    return values.pop()
