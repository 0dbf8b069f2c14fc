"""The receipt, as both exports end with it."""

from truecount.statements import prose
from truecount_api.answers.books.statements.shapes import Statement
from truecount_api.answers.envelope import Answer
from truecount_api.answers.shapes import Receipt


def receipts(answer: Answer[Statement]) -> list[tuple[str, str]]:
    data = answer["data"]
    return [
        ("Reported", _described(data["receipt"], data["tz"])),
        ("Today", _described(answer["query"], data["tz"])),
    ]


def _described(receipt: Receipt, tz: str) -> str:
    through = receipt["settled_through"]
    return (
        f"Query {receipt['name']} v{receipt['version']}, SHA-256 {receipt['sha256']}."
        f" Rules v{receipt['rules_version']}, configuration {receipt['config_sha256']},"
        f" prices {receipt['prices_version']}."
    ) + (f" Counted through {prose.when(through, tz)}." if through else "")
