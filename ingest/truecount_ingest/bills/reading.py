"""Tells which exports a file holds, and has each read."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from truecount_ingest.bills import replies
from truecount_ingest.bills.entries import Entry, Source
from truecount_ingest.bills.shapes import Shape, shape_of
from truecount_ingest.bills.unpacking import File, Unpacker
from truecount_ingest.files.table import Table
from truecount_queries.books.bills.lines import Bill
from truecount_queries.errors import Invalid, TooLarge

MAX_LINES = 500_000

# How the clouds number an export's parts: costs-00001.csv.gz, part_0_0001.csv, costs000000000000.csv.
_PART = re.compile(r"(?:(?<![a-z])part[-_ ]?(\d{1,12})[^/]*|(?<!\d)(0\d{4,11})(\.[a-z]+)+)$", re.IGNORECASE)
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
    bills: list[Bill] = []
    for are_replies, run in groupby(files, File.is_json):
        for bill in (_of_replies if are_replies else _of_tables)(list(run), unpacker):
            bills = [*(its for its in bills if its != bill), bill]
            if sum(len(its.lines) for its in bills) > MAX_LINES:
                raise _too_many_lines()
    if not bills:
        raise Invalid(f"{files[0].name if len(files) == 1 else name} has no charges and no usage in it.")
    return bills


def _of_replies(files: list[File], unpacker: Unpacker) -> Iterator[Bill]:
    pages = (page for file in files for page in replies.pages(unpacker.whole(file), file.name))
    for report in replies.reports(pages):
        # Idle days do not show whether they are of costs or of tokens, so alone they replace neither.
        busy = (its.table for its in report if any(row.cells.get("results") != "0" for row in its.table.rows))
        if not (shapes := [_shape(table) for table in busy]):
            continue
        bills = shapes[0].read(chain.from_iterable(Source(its.table) for its in report), shapes[0].format)
        notes = replies.notes(report)
        as_of = min((page.as_of for page in report if page.as_of), default=None)
        yield from (replace(bill, as_of=as_of, notes=(*notes, *bill.notes)) for bill in bills)


def _of_tables(files: list[File], unpacker: Unpacker) -> Iterator[Bill]:
    exports: dict[str, dict[str, File]] = {}
    for place, file in enumerate(files):
        export = _PART.sub("", file.name) if _PART.search(file.name) else f"\0{place}"
        exports.setdefault(export, {})[file.name] = file
    for parts in exports.values():
        sources = chain.from_iterable(map(unpacker.sources, parts.values()))
        for shape, alike in groupby(sources, lambda source: _shape(source.table)):
            if shape.format == "focus":
                _require_every_part(list(parts))
                yield from shape.read(chain.from_iterable(alike), shape.format)
            else:
                yield from shape.read(_limited(chain.from_iterable(alike)), shape.format)


def _require_every_part(names: list[str]) -> None:
    """Each part has some of every day's rows, so one alone would replace those days with too little."""
    numbers = {int(found[1] or found[2]) for name in names if (found := _PART.search(name))}
    first = 0 if re.search(r"part_\d+_\d", names[0]) else 1  # Azure counts from 0
    missing = next(
        (number for number in range(first, max(numbers, default=0)) if number not in numbers), None
    )
    if missing is not None:
        raise Invalid(
            f"{names[0]} is a part of an export whose part {missing} is missing; import them all at once."
        )


def _shape(table: Table) -> Shape:
    if shape := shape_of(table.columns):
        return shape
    money = (re.fullmatch(r"cost_(?!usd)([a-z]{3})", column.lower()) for column in table.ignored)
    if other := next(filter(None, money), None):
        raise Invalid(f"{table.name} is in {other[1].upper()}; only bills in US dollars can be read.")
    # A row of data may have been taken for the header, and may hold an e-mail address.
    columns = [column for column in (*table.columns.values(), *table.ignored) if "@" not in column]
    found = ", ".join(f"{column!r:.40}" for column in columns[:20]) or "none"
    raise Invalid(f"{table.name} is a bill of an unknown shape (its columns: {found}); {_KNOWN}.")


def _limited(entries: Iterable[Entry]) -> Iterator[Entry]:
    for count, entry in enumerate(entries):
        if count == MAX_LINES:
            raise _too_many_lines()
        yield entry


def _too_many_lines() -> TooLarge:
    return TooLarge(f"The bill has over {MAX_LINES:,} charges; import fewer days at a time.")
