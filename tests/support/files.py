"""Searches a folder's files, replaced and temporary ones included, with the engine's compression undone."""

import os
import re
import struct
from contextlib import suppress
from pathlib import Path

import pyarrow

# The engine keeps replaced parts for half a minute, which the tests need not wait for.
QUICK_CLEANUP = """
from truecount_queries.clickhouse import lost_writes
lost_writes.KEEP_REPLACED_SECONDS = 1
"""
CODECS = {0x82: "lz4_raw", 0x90: "zstd"}
DELTAS = 0x91  # a chain of codecs, which only columns of numbers have
HEADER = struct.Struct("<16xBII")  # a checksum; the codec; the sizes, compressed and not


def decompressed(data):
    blocks, start = [], 0
    while start + HEADER.size <= len(data):
        codec, size, whole = HEADER.unpack_from(data, start)
        block, start = data[start + HEADER.size : start + 16 + size], start + 16 + size
        if codec != DELTAS:
            blocks.append(
                block if codec == 2 else pyarrow.decompress(block, whole, CODECS[codec], asbytes=True)
            )
    return b"".join(blocks)


def paths_in(folder):
    """Unlike `rglob`, this allows for folders that the engine removes meanwhile."""
    return [Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files)]


def found_in(folder, pattern):
    """Every text that matches, in any file.

    The engine renames a part before it removes it, so the search goes on until a listing has no new path.
    """
    found, seen = set(), set()
    while paths := set(paths_in(folder)) - seen:
        seen |= paths
        for path in paths:
            with suppress(FileNotFoundError, IsADirectoryError):
                data = path.read_bytes()
                if path.suffix == ".bin" and not path.parent.name.startswith("tmp_"):  # still being written
                    data = decompressed(data)
                found |= {match.decode("latin-1") for match in re.findall(pattern, data)}
    return found
