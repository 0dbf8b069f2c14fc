"""A typed client for the REST API. Most of its methods are generated, and are in `routes`."""

import os
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypeVar, Unpack, cast

from truecount import answers, books
from truecount.arguments import invalid
from truecount.client import bill_fetching, bill_files, exports
from truecount.client import filters as takes
from truecount.client.answer import Answer
from truecount.client.asking import segment
from truecount.client.routes import Routes

__all__ = ["Answer", "Client"]

_PAGE_SIZE = 1000
_CONTENT_TYPES = {
    ".csv": "text/csv",
    ".txt": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".jsonl": "application/x-ndjson",
    ".ndjson": "application/x-ndjson",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".xls": "application/vnd.ms-excel",  # some are text, and the service says what is wrong with the others
}

_Page = TypeVar("_Page", answers.Decisions, answers.Runs)


def _pages(ask: Callable[..., Answer[_Page]], filters: dict[str, object]) -> Iterator[Answer[_Page]]:
    if filters.get("limit") is None:
        filters["limit"] = _PAGE_SIZE
    while True:
        page = ask(**filters)
        yield page
        if page.data["next"] is None:
            return
        # A period such as "7d" must not move between pages.
        period = page.query["parameters"]
        filters |= {"cursor": page.data["next"], "from_": period["from"], "to": period["to"]}


class Client(Routes):
    """Asks the service at `url`, else TRUECOUNT_URL or the local one. Failures raise `TruecountError`."""

    def decision_pages(self, **filters: Unpack[takes.Decisions]) -> Iterator[Answer[answers.Decisions]]:
        """Every page of decisions, each fetched when it is needed."""
        return _pages(self.decisions, dict(filters))

    def run_pages(self, **filters: Unpack[takes.Runs]) -> Iterator[Answer[answers.Runs]]:
        """Every page of the agents' runs, each fetched when it is needed."""
        return _pages(self.runs, dict(filters))

    def statement_decision_pages(
        self, name: str, cause: str, **keywords: Unpack[takes.StatementDecisions]
    ) -> Iterator[Answer[books.ChangedDecisions]]:
        """Every page of the decisions behind a line of a statement's bridge."""
        keywords["limit"] = keywords.get("limit") or _PAGE_SIZE
        while True:
            yield (page := self.statement_decisions(name, cast(Any, cause), **keywords))
            if page.data["next"] is None:
                return
            keywords["cursor"] = page.data["next"]

    def export_statement(
        self, name: str, format: Literal["html", "xlsx"] = "html", **keywords: Unpack[takes.Statement]
    ) -> bytes:
        """A statement as one page to print, or as an Excel workbook."""
        return self._download(f"statements/{segment('name', name)}/export", {"format": format, **keywords})

    def import_grades(
        self, path: str | os.PathLike[str], **options: Unpack[takes.ImportGrades]
    ) -> Answer[answers.Imported]:
        """Store a CSV, Excel or JSON Lines file of outcomes. `columns` maps fields; `defaults` fills gaps."""
        name = Path(path).name.lower()
        content_type = _CONTENT_TYPES.get(Path(name.removesuffix(".gz")).suffix)
        if content_type is None:
            raise invalid(
                f"{path} must be CSV, Excel or JSON Lines, with a name ending in {', '.join(_CONTENT_TYPES)}."
            )
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise invalid(f"Cannot read {path}: {error.strerror}.") from None
        headers = {
            "content-type": content_type,
            "content-encoding": "gzip" if name.endswith(".gz") else "identity",
        }
        return self._ask("POST", "grades", options, shape="Imported", content=content, headers=headers)

    def import_exports(
        self,
        tool: exports.Tool,
        *paths: str | os.PathLike[str],
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        **options: Unpack[takes.ImportExports],
    ) -> Answer[answers.ImportedExports]:
        """Store another tool's exports, from files or folders of them, in as many requests as they need."""
        route = f"imports/{segment('tool', tool)}"
        return exports.summed(
            self._ask("POST", route, options, shape="ImportedExports", json=batch, is_slow=True)
            for batch in exports.batches(map(Path, paths), on_progress)
        )

    def import_bill(
        self, *paths: str | os.PathLike[str], **options: Unpack[takes.ImportBill]
    ) -> Answer[books.ImportedBill]:
        """Store providers' bills, from files or folders of them. If one is refused, none is stored."""
        return self._send_bill(bill_files.of_paths(map(Path, paths)), options)

    def fetch_bill(
        self,
        provider: bill_fetching.Provider,
        *,
        from_: date | str | None = None,
        to: date | str | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        **options: Unpack[takes.ImportBill],
    ) -> Answer[books.ImportedBill]:
        """Fetch a bill with the admin key in the environment, and store it. The key is not sent on."""
        fetched = bill_fetching.fetch(provider, from_, to, on_progress)
        answer = self._send_bill(bill_files.of_replies(fetched.replies), options)
        answer.warnings.extend(fetched.warnings)
        return answer

    def _send_bill(self, archive: bytes, options: takes.ImportBill) -> Answer[books.ImportedBill]:
        sent = {"content": archive, "headers": {"content-type": "application/zip"}}
        return self._ask("POST", "bills", options, shape="ImportedBill", is_slow=True, **sent)

    def test_grader(
        self, name: str, sql: str | None = None, **period: Unpack[takes.TestGrader]
    ) -> Answer[answers.GraderTest]:
        """Show what a configured grader would grade, or with `sql` any query. Nothing is stored."""
        body = {"name": name, "sql": sql}
        return self._ask("POST", "graders/test", period, shape="GraderTest", json=body, is_slow=True)

    def update_prices(
        self, price_list: bytes | None, *, dry_run: bool = False
    ) -> Answer[answers.PriceUpdate]:
        """Have the service start to reprice by a list in genai-prices' form. None is the bundled list."""
        asked = {"dry_run": dry_run, "bundled": price_list is None}
        return self._ask("POST", "admin/prices", asked, shape="PriceUpdate", content=price_list, is_slow=True)

    def sql(self, sql: str, **options: Unpack[takes.Sql]) -> Answer[answers.Rows]:
        """Run one SELECT over the public views."""
        return self._ask("POST", "sql", options, shape="Rows", json={"sql": sql})
