"""Cuts another tool's exports into requests, and adds up the answers."""

import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, Literal, TypedDict

from truecount.answers import CodedWarning, ImportedEvaluation, ImportedExports
from truecount.arguments import invalid
from truecount.client.answer import Answer
from truecount.extras import needs

Tool = Literal["langfuse", "phoenix", "langsmith"]

REQUEST_CHARACTERS = 8 * 2**20  # as JSON, these stay under the service's limit of 64 MiB
REQUEST_FILES = 1000
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
_EXAMPLES = 10
_NO_SPACE = re.compile(r"\S")


class Part(TypedDict):
    name: str
    text: str
    rows_before: int


class Batch(TypedDict):
    files: list[Part]
    is_part: bool


def batches(paths: Iterable[Path], on_progress: Callable[[int, int], None]) -> Iterator[Batch]:
    """Small files share a request, and a large one takes several. Progress is in bytes."""
    files: list[Part] = []
    size, is_part = 0, False
    for part in _parts(_files(paths), on_progress):
        if files and (size + len(part["text"]) > REQUEST_CHARACTERS or len(files) == REQUEST_FILES):
            yield {"files": files, "is_part": True}
            files, size, is_part = [], 0, True
        files.append(part)
        size += len(part["text"])
    yield {"files": files, "is_part": is_part}


def summed(answers: Iterable[Answer[ImportedExports]]) -> Answer[ImportedExports]:
    return reduce(_added, answers)


def _files(paths: Iterable[Path]) -> list[Path]:
    """Scores come last, so that they find their calls, and traces first, as observations hang from them."""
    found = [
        file
        for path in paths
        for file in (sorted(filter(_is_export, path.rglob("*"))) if path.is_dir() else [path])
    ]
    if not found:
        raise invalid(f"There is no file there whose name ends in {', '.join(_SUFFIXES)}.")

    def turn(file: Path) -> tuple[bool, bool]:
        name = f"{file.parent.name}/{file.name}".lower()
        return "scores" in name, "traces" not in name

    return sorted(dict.fromkeys(found), key=turn)


def _is_export(file: Path) -> bool:
    is_manifest = "manifests" in file.parts[-2:] or file.name.startswith(".")
    return file.is_file() and _suffix(file) in _SUFFIXES and not is_manifest


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def _parts(files: list[Path], on_progress: Callable[[int, int], None]) -> Iterator[Part]:
    sizes = [file.stat().st_size if file.exists() else 0 for file in files]
    total = sum(sizes)
    for file, done in zip(files, accumulate(sizes, initial=0), strict=False):
        try:
            with file.open("rb") as raw:
                binary = gzip.GzipFile(fileobj=raw) if file.name.lower().endswith(".gz") else raw
                text = io.TextIOWrapper(binary, "utf-8-sig", newline="")
                is_parquet = _suffix(file) == ".parquet"
                for part in _cut(file, _parquet_rows(binary)) if is_parquet else _of_text(file, text):
                    yield part
                    on_progress(done + (raw.tell() if raw.seekable() else 0), total)
        except UnicodeDecodeError:
            raise invalid(f"{file} is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8').") from None
        except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
            raise invalid(f"Cannot read {file}: {getattr(error, 'strerror', None) or error}.") from None


def _of_text(file: Path, text: IO[str]) -> Iterator[Part]:
    head = text.readlines(REQUEST_CHARACTERS)
    if sum(map(len, head)) < REQUEST_CHARACTERS:
        return iter([{"name": str(file), "text": "".join(head), "rows_before": 0}])
    first, lines = head[0].strip(), chain(head, text)
    if not first.startswith(("{", "[")):
        rows = _csv_rows(lines)
        return _cut(file, rows, header=next(rows))
    if first.startswith("{") and first.endswith("}") and len(head) > 1:
        return _cut(file, lines)
    return _cut(file, _json_rows("".join(lines)))


def _json_rows(text: str) -> Iterator[str]:
    """The entries of an array, or of an API's replies that follow one another."""
    decoder, position = json.JSONDecoder(), 0
    while opening := _NO_SPACE.search(text, position):
        value, position = decoder.raw_decode(text, opening.start())
        entries = value.get("data", value) if isinstance(value, dict) else value
        yield from (json.dumps(its) + "\n" for its in (entries if isinstance(entries, list) else [entries]))


def _csv_rows(lines: Iterable[str]) -> Iterator[str]:
    """A row goes on past the end of a line while a quote is open."""
    row, quotes = [], 0
    for line in lines:
        row.append(line)
        if (quotes := quotes + line.count('"')) % 2 == 0:
            yield "".join(row)
            row = []
    yield "".join(row)


def _parquet_rows(binary: IO[bytes] | gzip.GzipFile) -> Iterator[str]:
    with needs("parquet"):
        from pyarrow.parquet import ParquetFile

    def as_text(value: object) -> str:
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    for batch in ParquetFile(binary).iter_batches(batch_size=1000):
        yield from (json.dumps(row, default=as_text) + "\n" for row in batch.to_pylist())


def _cut(file: Path, rows: Iterable[str], header: str = "") -> Iterator[Part]:
    held: list[str] = []
    size = before = 0
    for row in rows:
        if held and size + len(row) > REQUEST_CHARACTERS:
            yield {"name": str(file), "text": header + "".join(held), "rows_before": before}
            held, size, before = [], 0, before + len(held)
        held.append(row)
        size += len(row)
    yield {"name": str(file), "text": header + "".join(held), "rows_before": before}


def _added(earlier: Answer[ImportedExports], later: Answer[ImportedExports]) -> Answer[ImportedExports]:
    one, other = earlier.data, later.data
    data = other.copy()
    for count in (
        "observations",
        "already_traced",
        "scores",
        "matched",
        "unmatched",
        "unplaced",
        "skipped",
        "withdrawn",
    ):
        data[count] += one[count]
    for examples in ("unmatched_examples", "unplaced_examples"):
        data[examples] = list(dict.fromkeys(one[examples] + other[examples]))[:_EXAMPLES]
    data["evaluations"] = _added_evaluations(one["evaluations"] + other["evaluations"])
    warnings = later.warnings
    if data["dry_run"] and one["observations"] and other["unmatched"]:
        message = "This dry run took several requests, which do not see each other. More scores may match."
        warnings = [*warnings, {"code": "matched_early", "message": message, "count": None}]
    return replace(later, data=data, warnings=_added_warnings(earlier.warnings, warnings))


def _added_evaluations(rows: list[ImportedEvaluation]) -> list[ImportedEvaluation]:
    scores: Counter[tuple[str, str]] = Counter()
    matched: Counter[tuple[str, str]] = Counter()
    for row in rows:
        scores[row["evaluation"], row["source"]] += row["scores"]
        matched[row["evaluation"], row["source"]] += row["matched"]
    return [
        {"evaluation": its[0], "source": its[1], "scores": scores[its], "matched": matched[its]}
        for its in sorted(scores)
    ]


def _added_warnings(earlier: list[CodedWarning], later: list[CodedWarning]) -> list[CodedWarning]:
    added = {(its["code"], its["message"]): its.copy() for its in earlier}
    for its in later:
        known = added.setdefault((its["code"], its["message"]), its)
        if known is not its and known["count"] and its["count"]:
            known["count"] += its["count"]
    return list(added.values())
