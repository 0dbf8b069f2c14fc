"""Read a request's body within a size limit, compressed or not."""

import asyncio
import gzip
import io
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import Request
from starlette.requests import ClientDisconnect

from truecount_ingest.otlp.memory_budget import MemoryBudget
from truecount_queries.errors import TooLarge, Unavailable, Undecodable, UnsupportedType

ARRIVAL_SECONDS = 120
# Few threads, as each may inflate a body up to the limit before it is refused.
_INFLATERS = ThreadPoolExecutor(2, "inflater")


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


async def read_body(request: Request, max_bytes: int, budget: MemoryBudget) -> bytes:
    """The body, decompressed. Raises `TooLarge`, `Unavailable`, `Undecodable` or `UnsupportedType`."""
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding != "identity" and encoding not in _DECOMPRESSORS:
        raise UnsupportedType(f"Content-Encoding {encoding!r} is not supported; use gzip, deflate or none.")
    too_large = TooLarge(f"The body is over the limit of {max_bytes:,} bytes; send less at a time.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    received = io.BytesIO()
    try:
        async with asyncio.timeout(ARRIVAL_SECONDS):
            async for chunk in request.stream():
                received.write(chunk)
                if received.tell() > max_bytes:
                    raise too_large
                budget.grow_to(received.tell())
    except TimeoutError:
        raise Unavailable(f"The body took over {ARRIVAL_SECONDS} s to arrive; send it again.") from None
    except ClientDisconnect:
        raise Undecodable("The connection closed before the body ended.") from None
    body = received.getvalue()
    if encoding == "identity":
        return body
    try:
        # One byte past the limit shows that a body is too large, without inflating the rest.
        body = await asyncio.wrap_future(_INFLATERS.submit(_DECOMPRESSORS[encoding], body, max_bytes + 1))
    except (OSError, EOFError, zlib.error):
        raise Undecodable(f"The body is not whole {encoding} data, as its Content-Encoding says.") from None
    if len(body) > max_bytes:
        raise too_large
    budget.grow_to(len(body))
    return body


def _gunzip(body: bytes, size: int) -> bytes:
    with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
        return file.read(size)


def _inflate(body: bytes, size: int) -> bytes:
    stream = zlib.decompressobj()
    plain = stream.decompress(body, size)
    if len(plain) < size and not stream.eof:
        raise EOFError
    return plain


_DECOMPRESSORS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gunzip,
    "x-gzip": _gunzip,
    "deflate": _inflate,
}
