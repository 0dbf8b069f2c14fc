"""Finds the files in an archive, and the tables in a file."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO, NamedTuple, cast

from truecount_ingest.bills.entries import Source
from truecount_ingest.bills.shapes import FIELDS, shape_of
from truecount_ingest.files import workbook
from truecount_ingest.files.table import MAX_BYTES, MAX_ROWS, Row, Table, read_csv, read_sheet
from truecount_ingest.files.text import fold
from truecount_queries.errors import Invalid, TooLarge

MAX_FILES = 1000
MAX_UNPACKED_BYTES = 2**30
MAX_LONG_ROWS = 2_000_000

_MAX_DEPTH = 2  # the command packs its files, and one of them may be an archive
_LONGEST_LINE = 2**20
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, csv.Error, zlib.error, zipfile.BadZipFile)
_NO_BILL = re.compile(r"(^|/)(__MACOSX/|\.[^./][^/]*$)|manifest\.json$|/$", re.IGNORECASE)


class File(NamedTuple):
    name: str
    open: Callable[[], IO[bytes]]

    def head(self, size: int = 4096) -> bytes:
        with _intact(self.name), self.open() as stream:
            return stream.read(size)

    def is_json(self) -> bool:
        return self.head().removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"["))


class Unpacker:
    """Keeps one import within the limits, however its files are packed."""

    def __init__(self) -> None:
        self._files = self._bytes = self._rows = 0

    def files(self, file: File, depth: int = 0) -> Iterator[File]:
        self._files += depth > 0
        if self._files > MAX_FILES:
            raise TooLarge(f"There are over {MAX_FILES:,} files; import fewer at a time.")
        if file.head(2) == b"\x1f\x8b":
            packed = file.open
            file = File(file.name, lambda: cast(IO[bytes], gzip.GzipFile(fileobj=packed())))
        if file.head(4) != b"PK\x03\x04":
            yield file
            return
        with _intact(file.name):
            archive = zipfile.ZipFile(io.BytesIO(self.whole(file)))
        if "[Content_Types].xml" in archive.namelist():  # a workbook
            yield file
            return
        if depth == _MAX_DEPTH:
            raise Invalid(f"{file.name} is an archive within an archive; unpack it.")
        for member in archive.infolist():
            if not _NO_BILL.search(member.filename):
                yield from self.files(File(member.filename, partial(archive.open, member)), depth + 1)

    def whole(self, file: File) -> bytes:
        if len(data := file.head(MAX_BYTES + 1)) > MAX_BYTES:
            raise TooLarge(f"{file.name} is over the limit of {MAX_BYTES // 2**20} MiB; split it.")
        self._spend(len(data))
        return data

    def sources(self, file: File) -> Iterator[Source]:
        head = file.head()
        if head.startswith(b"%PDF"):
            raise Invalid(f"{file.name} is a PDF, which has no days or models; export the costs as CSV.")
        if re.match(rb"(?i)--.*\r\ncontent-disposition: form-data", head):
            raise Invalid(f"{file.name} came as a form; send the file itself, as `curl --data-binary` does.")
        if head.startswith(b"PAR1"):
            yield self._parquet(file)
        elif workbook.is_one(head, file.name):
            yield from _sheets(self.whole(file), file.name)
        elif len(data := file.head(MAX_BYTES + 1)) > MAX_BYTES or data.count(b"\n") > MAX_ROWS:
            records = self._csv_records(file)
            yield self._long_table(file.name, next(records), records)
        else:
            table = read_csv(data, file.name, FIELDS)
            self._spend(len(data), len(table.rows))
            yield Source(table)

    def _spend(self, size: int, rows: int = 0) -> None:
        self._bytes += size
        self._rows += rows
        if self._bytes > MAX_UNPACKED_BYTES or self._rows > MAX_LONG_ROWS:
            raise TooLarge(
                f"The bill has over {MAX_LONG_ROWS:,} rows, or unpacks to over {MAX_UNPACKED_BYTES // 2**30}"
                " GiB; export fewer days at a time, by day, or only the services that sell models."
            )

    def _long_table(self, name: str, header: Sequence[str], records: Iterable[Sequence[str]]) -> Source:
        """A cloud's bill is mostly rows that are left out, so a long one is never held in memory."""
        table = Table(name, FIELDS)
        places = [(place, field) for place, field in enumerate(table.match(1, header)) if field]

        def rows() -> Iterator[Row]:
            for number, record in enumerate(records, 2):
                self._spend(0, 1)
                if not any(record):
                    continue
                if len(record) != len(header):
                    raise table.refusal(number, f"it has {len(record)} cells, and the header {len(header)}")
                cells = {field: record[place].strip() for place, field in places if record[place]}
                yield Row(number, cells, hash(tuple(record)))

        return Source(table, rows())

    def _csv_records(self, file: File) -> Iterator[list[str]]:
        with _intact(file.name), io.TextIOWrapper(file.open(), "utf-8-sig", newline="") as text:

            def lines() -> Iterator[str]:
                while line := text.readline(_LONGEST_LINE):
                    if len(line) == _LONGEST_LINE:
                        raise TooLarge(f"{file.name} has a line of over {_LONGEST_LINE:,} characters.")
                    self._spend(len(line))
                    yield line

            yield from csv.reader(lines(), strict=True)

    def _parquet(self, file: File) -> Source:
        import pyarrow.parquet  # imported late, since it would slow every start

        with _intact(file.name, pyarrow.ArrowException):
            parquet = pyarrow.parquet.ParquetFile(io.BytesIO(self.whole(file)))
        names = parquet.schema_arrow.names
        header = [name for name in names if fold(name) in FIELDS]

        def batches() -> Iterator[Iterable[Sequence[str]]]:
            with _intact(file.name, pyarrow.ArrowException):
                for batch in parquet.iter_batches(1000, columns=header, use_threads=False):
                    self._spend(batch.nbytes)
                    columns = (column.cast("string").fill_null("").to_pylist() for column in batch.columns)
                    yield zip(*columns, strict=True)

        return self._long_table(file.name, header or names, chain.from_iterable(batches()))


def _sheets(data: bytes, name: str) -> Iterator[Source]:
    """Reads the sheets that hold an export, and passes over the others, such as pivot tables."""
    sheets = workbook.read_sheets(data, name, None)
    if not sheets:
        raise Invalid(f"{name} is empty.")
    titles: dict[str, str] = {}
    for title, lines in sheets.items():
        headers = ({FIELDS.get(fold(cell)) for cell in line.cells} for line in lines[:50])
        shape = next(filter(None, map(shape_of, headers)), None)
        if shape and (other := titles.setdefault(shape.format, title)) != title:
            raise Invalid(f"{name} has such a bill in both {other!r} and {title!r}; keep one sheet.")
    for title in titles.values() or list(sheets)[:1]:
        yield Source(read_sheet(sheets[title], f"{name}, sheet {title!r}", FIELDS))


@contextmanager
def _intact(name: str, *others: type[Exception]) -> Iterator[None]:
    damage: tuple[type[Exception], ...] = (*_DAMAGE, *others)
    try:
        yield
    except damage as error:
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise Invalid(f"{name} is damaged or cut short ({cause:.120}); download it again.") from None
