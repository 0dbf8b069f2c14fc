"""Tells which exports a file holds, and has each read."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from truecount_ingest.bills import parts, pasting, replies
from truecount_ingest.bills.entries import Entry, Source
from truecount_ingest.bills.shapes import Shape, shape_of
from truecount_ingest.bills.unpacking import File, Unpacker
from truecount_ingest.files.table import Table
from truecount_queries.books.bills.lines import Bill
from truecount_queries.errors import Invalid, TooLarge

MAX_LINES = 500_000
MAX_EXPORTS = 1000

_OVERLAP = (
    "Some days are in more than one of these exports. An account's day counts once, as the newest has it."
)
_KNOWN = (
    "give OpenAI's or Anthropic's export or API reply of costs or tokens, OpenRouter's activity, or a"
    " cloud's FOCUS export"
)


def read(data: bytes, name: str = "The bill") -> list[Bill]:
    """Reads a file of any known shape, which its bytes tell. Raises `Invalid` or `TooLarge`.

    A cloud's file may hold several providers or accounts, and a zip archive several files, so there may be
    several bills. Store all or none, in this order: of two that overlap, the later is the newer.
    """
    unpacker = Unpacker()
    files = list(unpacker.files(File(name, lambda: io.BytesIO(data))))
    found = chain.from_iterable(
        (_of_replies if export[0].is_json() else _of_tables)(export, unpacker) for export in _exports(files)
    )
    bills: list[Bill] = []
    for count, bill in enumerate(found):
        if count == MAX_EXPORTS:
            raise TooLarge(f"There are over {MAX_EXPORTS:,} exports or accounts; import fewer at a time.")
        bills = [*(its for its in bills if its != bill), bill]
        if sum(len(its.lines) for its in bills) > MAX_LINES:
            raise _too_many_lines()
    if not bills:
        raise Invalid(f"{files[0].name if len(files) == 1 else name} has no charges and no usage in it.")
    days = [(its.provider, its.scope, day) for its in bills if its.kind == "costs" for day in its.days]
    if len(set(days)) < len(days):
        bills[-1] = replace(bills[-1], notes=(*bills[-1].notes, _OVERLAP))
    return bills


def _exports(files: list[File]) -> list[list[File]]:
    """Groups the files that may be one export's: numbered parts, and replies that follow one another."""
    exports: dict[str | int, list[File]] = {}
    replies_from: int | None = None
    for place, file in enumerate(files):
        if file.is_json():
            replies_from = place if replies_from is None else replies_from
            exports.setdefault(replies_from, []).append(file)
        else:
            replies_from, part = None, parts.of(file.name)
            exports.setdefault(part.export if part else place, []).append(file)
    return list(exports.values())


def _of_replies(files: list[File], unpacker: Unpacker) -> Iterator[Bill]:
    pages = (page for file in files for page in replies.pages(unpacker.whole(file), file.name))
    for report in replies.reports(pages):
        # Idle days do not show whether they are of costs or of tokens, so alone they replace neither.
        busy = (its.table for its in report if any(row.cells.get("results") != "0" for row in its.table.rows))
        if not (shapes := [_shape(table) for table in busy]):
            continue
        if shapes[0].format == "focus":  # its parts would be taken for separate replies
            raise Invalid(f"{report[0].table.name} is FOCUS as JSON; export it as CSV or Parquet.")
        bills = shapes[0].read(chain.from_iterable(map(_results, report)), shapes[0].format)
        notes = replies.notes(report)
        as_of = min((page.as_of for page in report if page.as_of), default=None)
        yield from (replace(bill, as_of=as_of, notes=(*notes, *bill.notes)) for bill in bills)


def _results(page: replies.Page) -> Iterable[Entry]:
    """Several replies' buckets may have been joined in one list."""
    source = Source(page.table)
    is_joined = page.buckets > len(set(page.starts))
    return pasting.unless_begun_again(source, may_repeat=False) if is_joined else source


def _of_tables(files: list[File], unpacker: Unpacker) -> Iterator[Bill]:
    # A part that is here twice, such as both packed and unpacked, is read once.
    once = {parts.of(file.name): file for file in files}
    sources = chain.from_iterable(map(unpacker.sources, once.values()))
    for shape, alike in groupby(sources, lambda source: _shape(source.table)):
        if shape.format == "focus":
            parts.require_all([file.name for file in files])
            yield from shape.read(chain.from_iterable(map(pasting.unless_doubled, alike)), shape.format)
        else:  # only the clouds export in parts
            for source in alike:
                pasting.require_apart_by_headers(source, shape)
                entries = pasting.unless_begun_again(_limited(source), may_repeat=shape.may_repeat_rows)
                yield from shape.read(pasting.unless_doubled(entries), shape.format)


def _shape(table: Table) -> Shape:
    if shape := shape_of(table.columns):
        return shape
    money = (re.fullmatch(r"cost_(?!usd)([a-z]{3})", column.lower()) for column in table.ignored)
    if other := next(filter(None, money), None):
        raise Invalid(f"{table.name} is in {other[1].upper()}; only bills in US dollars can be read.")
    # A row of data may have been taken for the header, and may hold an e-mail address.
    columns = [column for column in (*table.columns.values(), *table.ignored) if "@" not in column]
    found = ", ".join(f"{column!r:.40}" for column in columns[:20]) or "none"
    raise Invalid(f"{table.name} is of an unknown shape (its columns: {found}); {_KNOWN}.")


def _limited(entries: Iterable[Entry]) -> Iterator[Entry]:
    for count, entry in enumerate(entries):
        if count == MAX_LINES:
            raise _too_many_lines()
        yield entry


def _too_many_lines() -> TooLarge:
    return TooLarge(f"The bill has over {MAX_LINES:,} charges; import fewer days at a time.")
