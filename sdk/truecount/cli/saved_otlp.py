"""Reads saved OTLP: one request in protobuf or JSON, or the collector's JSON Lines, gzipped or not."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, BinaryIO

from truecount.client.otlp import JSON_KEYS, JsonLines, Protobuf, Request, signal_of

MERGED_BYTES = 4 * 2**20
MAX_BODY_BYTES = 64 * 2**20
# A file cut or damaged at its start is still JSON Lines if one of its first lines is a whole request.
_LINES_TO_TELL = 20
_MENTIONS_OTLP = re.compile(r'"resource_?(spans|logs|metrics)"\s*:', re.IGNORECASE)
_TOO_LARGE = f"it is over the {MAX_BODY_BYTES // 2**20} MiB that one request may hold"


class NotOtlpError(Exception):
    pass


@dataclass(frozen=True)
class Fault:
    """A part of a file, or all of it, that looks like OTLP and cannot be sent."""

    reason: str
    line: int | None = None


_BAD_GZIP = (EOFError, gzip.BadGzipFile, zlib.error)
_DAMAGED = Fault("its gzip data is damaged or cut short")


def read(file: io.BufferedReader, name: str) -> Iterator[Request | Fault]:
    """Raises `NotOtlpError` before it yields anything."""
    try:
        if file.peek(2).startswith(b"\x1f\x8b"):
            file = io.BufferedReader(gzip.GzipFile(fileobj=file))
        head = file.peek(1)
        # JSON may start with a newline, the first tag of every request, but never holds the second tag.
        if head.startswith(b"\n") and b"\x12" in head:
            yield _protobuf(file, name)
        else:
            yield from _merged(_json(file))
    except _BAD_GZIP:
        yield _DAMAGED


def _protobuf(file: BinaryIO, name: str) -> Request | Fault:
    body = file.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        return Fault(_TOO_LARGE)
    named = set(name.lower().split(".")) & set(JSON_KEYS)
    signal = named.pop() if len(named) == 1 else signal_of(body)
    return Protobuf(signal, body) if signal else Fault("its protobuf is damaged or cut short")


def _json(file: BinaryIO) -> Iterator[JsonLines | Fault]:
    # Broken characters are replaced, as the service would replace them.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
    lines = enumerate(iter(lambda: text.readline(MAX_BODY_BYTES), ""), 1)
    head = []
    for number, line in islice(lines, _LINES_TO_TELL):
        head.append((number, line))
        if any(isinstance(part, JsonLines) for part in _parsed(line, number)):
            yield from _lines(chain(head, lines))
            return
    document = "".join(line for _, line in head) + text.read(MAX_BODY_BYTES)
    if not _MENTIONS_OTLP.search(document):
        raise NotOtlpError
    yield from [Fault(_TOO_LARGE)] if len(document) > MAX_BODY_BYTES else _parsed(document, 1)


def _lines(lines: Iterable[tuple[int, str]]) -> Iterator[JsonLines | Fault]:
    try:
        for number, line in lines:
            if line.strip():
                yield from _parsed(line.rstrip(), number)
    except _BAD_GZIP:
        # Met here, so that the lines that wait to be merged are still sent.
        yield _DAMAGED


def _parsed(text: str, line: int) -> Iterator[JsonLines | Fault]:
    try:
        request: Any = json.loads(text)
    except json.JSONDecodeError as error:
        yield Fault(f"it is not valid JSON ({error.msg}: column {error.colno})", line + error.lineno - 1)
        return
    except (ValueError, RecursionError):
        yield Fault("its JSON is nested too deep, or holds too long a number", line)
        return
    signals = [signal for signal, key in JSON_KEYS.items() if isinstance(request, dict) and key in request]
    if not signals and request != {}:
        yield Fault(
            f"it is not an OTLP request, which is an object with one of {', '.join(JSON_KEYS.values())}", line
        )
    for signal in signals:
        resources = request[JSON_KEYS[signal]]
        if isinstance(resources, list) and resources:
            yield JsonLines(signal, [(line, json.dumps(resources, separators=(",", ":"))[1:-1])])
        elif resources:
            yield Fault(f"its {JSON_KEYS[signal]} is not a list", line)


def _merged(parts: Iterable[JsonLines | Fault]) -> Iterator[JsonLines | Fault]:
    """Each request costs the service a write to disk, and the collector's lines are often one span each."""
    waiting: dict[str, list[tuple[int, str]]] = {signal: [] for signal in JSON_KEYS}
    sizes = dict.fromkeys(JSON_KEYS, 0)
    for part in parts:
        if isinstance(part, Fault):
            yield part
            continue
        signal, size = part.signal, sum(len(text) for _, text in part.lines)
        if waiting[signal] and sizes[signal] + size > MERGED_BYTES:
            yield JsonLines(signal, waiting[signal])
            waiting[signal], sizes[signal] = [], 0
        waiting[signal] += part.lines
        sizes[signal] += size
    yield from (JsonLines(signal, lines) for signal, lines in waiting.items() if lines)
