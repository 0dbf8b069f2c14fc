"""A statement as one page to print. It has no script, and fetches nothing."""

from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from truecount import words
from truecount.statements import prose, tables
from truecount_api.answers.books.exports.receipt import receipts
from truecount_api.answers.books.statements.shapes import Statement
from truecount_api.answers.envelope import Answer

MOST_LINES = 1000  # of a breakdown, which is some 25 sheets of paper

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    # A mark that reverses the direction of text would reverse the figures after it too.
    finalize=lambda value: words.inert(value) if type(value) is str else value,
)


def page(answer: Answer[Statement], now: datetime) -> bytes:
    data = answer["data"]
    text = _TEMPLATES.get_template("page.html").render(
        statement=data,
        prose=prose,
        money=words.money,
        exported_at=now.isoformat(),
        warnings_today=prose.worth_adding(answer["warnings"], data["warnings_then"]),
        bridge=tables.bridge(data),
        breakdowns=[tables.breakdown(data, its, MOST_LINES) for its in data["breakdowns"] if its["rows"]],
        receipts=receipts(answer),
    )
    return text.encode()
