"""The files that one reading of the configuration took in, and whether any has changed since."""

import hashlib
import stat
from pathlib import Path
from typing import NamedTuple

from truecount_ingest.files.text import decode
from truecount_queries.errors import Invalid


class Stamp(NamedTuple):
    inode: int
    size: int
    changed_ns: int
    modified_ns: int


class ConfigSources:
    def __init__(self) -> None:
        self.blank: list[Path] = []
        self.sha256: dict[Path, str] = {}
        self._stamps: dict[Path, Stamp | None] = {}

    def exists(self, path: Path) -> bool:
        """A file that is missing is watched too, since it may appear."""
        return self._stamps.setdefault(path, _stamp(path)) is not None

    def read(self, path: Path, what: str, cure: str) -> bytes:
        self.exists(path)  # first, so that a change during the reading shows afterwards
        try:
            data = path.read_bytes()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise Invalid(f"Cannot read {what} {path} ({cause.lower()}); {cure}.") from None
        self.sha256[path] = hashlib.sha256(data).hexdigest()
        if not decode(data, str(path)).strip():
            self.blank.append(path)
        return data

    def have_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


def _stamp(path: Path) -> Stamp | None:
    try:
        its = path.stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(its.st_mode):  # a pipe can be read only once
        return Stamp(its.st_ino, 0, 0, 0)
    return Stamp(its.st_ino, its.st_size, its.st_ctime_ns, its.st_mtime_ns)
