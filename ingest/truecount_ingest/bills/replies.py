"""Saved replies of the providers' APIs. Each page becomes a table, with a row for each result."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import Any

from truecount_ingest.bills.entries import Source
from truecount_ingest.bills.shapes import FIELDS, shape_of
from truecount_ingest.files.table import Table
from truecount_ingest.files.text import decode
from truecount_ingest.files.times import Times
from truecount_queries.errors import Invalid

_NO_SPACE = re.compile(r"[^\s,]")
_WRAPPERS = ("group", "cost", "usage")  # the analytics API nests the older API's fields in these
# Numbers stay as they were written, so that an amount loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


@dataclass(frozen=True)
class Page:
    table: Table
    has_more: bool
    cursor: str
    as_of: datetime | None
    buckets: int

    @cached_property
    def identity(self) -> object:
        """What a page has in common with itself when it is asked for again."""
        if self.cursor:
            return self.cursor, frozenset(self.table.columns), *self.starts[:1]
        return repr(self.table.rows)

    @cached_property
    def starts(self) -> list[str]:
        """Its buckets' times, which sort as text. It is empty if the rows are in no buckets."""
        rows = (row.cells for row in self.table.rows if "results" in row.cells)
        return [cells.get("start_time") or cells.get("starting_at", "") for cells in rows]


def pages(data: bytes, name: str) -> list[Page]:
    """Reads a page, an array of pages, or pages one after another. Their bare `data` is read as one page."""
    found = [its for value in _values(decode(data, name), name) for its in _each(value)]
    if not all(isinstance(its, dict) for its in found):
        raise Invalid(f"{name} is of an unknown shape: it is JSON, but no reply of a provider's API.")
    if any(its.get("error") for its in found):
        raise Invalid(f"{name} holds a provider's error in place of a page of its bill; ask for it again.")
    if not any("data" in its for its in found):
        found = [{"data": found}]
    return [
        _page(reply, f"{name}, page {number}" if len(found) > 1 else name)
        for number, reply in enumerate(found, 1)
    ]


def reports(pages: Iterable[Page]) -> Iterator[list[Page]]:
    """Groups the pages that follow from one request. A page that was saved twice is kept once."""
    report: dict[object, Page] = {}
    for page in pages:
        last = next(reversed(report.values()), None)
        is_again = last and page.identity in report and (last.has_more or page.identity == last.identity)
        if last and not is_again and not _continues(next(iter(report.values())), last, page):
            yield list(report.values())
            report = {}
        report[page.identity] = page
    if report:
        yield list(report.values())


def notes(report: list[Page]) -> list[str]:
    """Says if a report is incomplete. It is refused unless the days that it does have are whole."""
    last = report[-1]
    if not last.has_more:
        return []
    cause = "is incomplete: its last page has has_more set to true"
    cure = "Save every page, by sending next_page as page, or use `truecount import bill --provider`."
    buckets = Source(last.table) if last.starts else ()
    ends = (entry.time(name) for entry in buckets for name in ("end_time", "ending_at") if entry.text(name))
    if (end := max(ends, default=None)) is None or end.time() != time():
        raise Invalid(f"{last.table.name} {cause}. {cure}")
    return [f"The reply {cause}, so the days from {end.date()} on are missing. {cure}"]


def _continues(first: Page, last: Page, page: Page) -> bool:
    shapes = {shape.format for its in (first, last, page) if (shape := shape_of(its.table.columns))}
    goes_back = page.starts and last.starts and min(page.starts) < max(last.starts)
    return last.has_more and len(shapes) < 2 and not goes_back


def _values(text: str, name: str) -> Iterator[Any]:
    position = 0
    while opening := _NO_SPACE.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            raise Invalid(f"{name}, line {error.lineno}: this is not whole JSON ({error.msg}).") from None
        except RecursionError:
            raise Invalid(f"{name} is nested too deep to be a provider's reply.") from None
        yield value


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _page(reply: dict[str, Any], name: str) -> Page:
    table = Table(name, FIELDS)
    items = _objects(reply.get("data"), table, "data")
    # A fetch adds this header. A reply's own `organization_id` may spell the same id otherwise.
    organization = {"organization_id": reply.get("anthropic-organization-id")}
    for item in items:
        results = _objects(item["results"], table, "results") if "results" in item else None
        for result in results or [{}]:
            number = len(table.rows) + 1
            values = dict(_flattened(organization | item | result if result else item))
            names = table.match(number, values)
            cells = {name: text for name, text in zip(names, values.values(), strict=True) if name and text}
            if result and not cells.keys() - item.keys() - organization.keys():
                raise table.refusal(number, "this result is of an unknown shape, with no amount or tokens")
            table.add(number, cells if results is None else cells | {"results": str(len(results))})
    try:
        refreshed = reply.get("data_refreshed_at")
        as_of = Times().read(refreshed) if isinstance(refreshed, str) else None
    except ValueError as error:
        raise Invalid(f"{name}: its data_refreshed_at {error}.") from None
    buckets = sum("results" in item for item in items)
    return Page(table, reply.get("has_more") is True, str(reply.get("next_page") or ""), as_of, buckets)


def _objects(value: Any, table: Table, key: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(its, dict) for its in value):
        raise Invalid(f"{table.name} is of an unknown shape: its {key!r} is not a list of objects.")
    return value


def _flattened(result: dict[str, Any], prefix: str = "", depth: int = 2) -> Iterator[tuple[str, str]]:
    for key, value in result.items():
        if isinstance(value, dict):
            if depth:
                yield from _flattened(value, prefix if key in _WRAPPERS else f"{prefix}{key}.", depth - 1)
        elif key != "results" and value is not None:
            text = (
                value.strip() if isinstance(value, str) else "[…]" if isinstance(value, list) else str(value)
            )
            yield prefix + key, text.encode(errors="replace").decode()  # JSON can spell half a character
