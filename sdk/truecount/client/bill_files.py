"""Packs a bill's files into one zip archive, so that the service stores all of them or none."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from truecount.arguments import invalid

MAX_PACKED_BYTES = 64 * 2**20

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".zip")
_PIECE_BYTES = 2**20


def of_paths(paths: Iterable[Path]) -> bytes:
    """The files go in the order in which they were saved, since the service lets a later one win."""
    packed = io.BytesIO()
    try:
        files = sorted(_files(paths), key=lambda file: file.stat().st_mtime_ns)
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in files:
                name = file.as_posix().encode(errors="replace").decode()
                with file.open("rb") as source, archive.open(name, "w", force_zip64=True) as target:
                    while piece := source.read(_PIECE_BYTES):
                        target.write(piece)
                        if packed.tell() > MAX_PACKED_BYTES:
                            raise invalid(
                                f"The files are over the limit of {MAX_PACKED_BYTES // 2**20} MiB when"
                                " compressed; import fewer days at a time."
                            )
    except OSError as error:
        raise invalid(f"Cannot read {error.filename}: {error.strerror}.") from None
    return packed.getvalue()


def of_replies(replies: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, reply in replies.items():
            archive.writestr(name, reply)
    return packed.getvalue()


def _files(paths: Iterable[Path]) -> list[Path]:
    found: dict[Path, Path] = {}
    for path in paths:
        files = sorted(filter(_may_be_a_bill, path.rglob("*"))) if path.is_dir() else [path]
        if not files:
            raise invalid(f"{path} has no file whose name ends in {', '.join(_SUFFIXES)}.")
        for file in files:
            found.setdefault(file.resolve(), file)
    if not found:
        raise invalid("Give the file of a bill, or a folder of them.")
    return list(found.values())


def _may_be_a_bill(file: Path) -> bool:
    is_hidden = file.name.startswith((".", "~$"))  # Excel marks an open workbook with the second
    return file.is_file() and not is_hidden and file.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
