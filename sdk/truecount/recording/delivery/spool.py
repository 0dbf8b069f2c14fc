"""The private folders in which spans wait for their endpoint, one for each destination.

Processes share a folder without locks. A file appears whole and never changes, and two processes that
send the same one do no harm, since a span that arrives twice counts once.
"""

import errno
import json
import os
import re
import secrets
import stat
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from truecount.recording.delivery.destination import Destination

MAX_BYTES = 2**30
_BLOCK_BYTES = 4096
_LABEL = "truecount-destination.json"
_NAME = re.compile(r"[0-9a-f]+-(\d+)-(\d+)\.traces\.pb")
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class KeptFile:
    """One OTLP request. Its name states its spans and size, so a folder is measured by listing it."""

    path: Path
    spans: int
    size: int

    def read(self) -> bytes | None:
        """Reads the file, or gives None if another process has delivered it. Raises `ValueError` if torn."""
        try:
            body = self.path.read_bytes()
        except FileNotFoundError:
            return None
        if len(body) != self.size:
            raise ValueError(f"{self.path} is damaged")
        return body

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Spool:
    folder: Path
    protocol: str
    address: str

    @classmethod
    def of(cls, destination: Destination) -> Self:
        return cls(root() / destination.fingerprint, destination.protocol, destination.address)

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        """Returns the spool in a folder, or None if the folder is not one."""
        try:
            label = json.loads((folder / _LABEL).read_text())
            return cls(folder.resolve(), label["protocol"], label["address"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def files(self) -> list[KeptFile]:
        try:
            _make_private(self.folder)
            paths = list(self.folder.iterdir())
        except (FileNotFoundError, NotADirectoryError):
            return []
        _sweep(paths)
        named = ((path, _NAME.fullmatch(path.name)) for path in paths)
        return [KeptFile(path, int(name[1]), int(name[2])) for path, name in named if name]

    def write(self, body: bytes, spans: int, *, bounded: bool = True) -> KeptFile:
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            _make_private(folder)
        if bounded and sum(max(file.size, _BLOCK_BYTES) for file in self.files()) + len(body) > MAX_BYTES:
            raise OSError(errno.EDQUOT, f"it holds the most that it may, {MAX_BYTES // 2**20:,} MiB")
        if not (self.folder / _LABEL).exists():
            _write(
                self.folder / _LABEL,
                json.dumps({"protocol": self.protocol, "address": self.address}).encode(),
            )
        path = self.folder / f"{secrets.token_hex(8)}-{spans}-{len(body)}.traces.pb"
        _write(path, body)
        return KeptFile(path, spans, len(body))


def root() -> Path:
    """Returns the spools' parent: in the user's state folder, or the temporary one if that is read-only."""
    if (stated := Path(os.environ.get("XDG_STATE_HOME", ""))).is_absolute():
        return stated / "truecount-unsent"
    with suppress(RuntimeError, OSError):
        state = Path.home() / ".local/state"
        if os.access(next(path for path in (state, *state.parents) if path.exists()), os.W_OK):
            return state / "truecount-unsent"
    with suppress(OSError):
        return Path(tempfile.gettempdir()) / f"truecount-unsent-{_user()}"
    return Path("/tmp") / f"truecount-unsent-{_user()}"


def _user() -> int:
    return os.geteuid() if hasattr(os, "geteuid") else 0


def _make_private(folder: Path) -> None:
    """Makes a folder private.

    Another user's could leak our prompts, or feed us spans to send with our token.
    """
    found = folder.lstat()
    if found.st_uid != _user() or stat.S_ISLNK(found.st_mode):
        raise PermissionError(errno.EACCES, "it is a link, or another user's", str(folder))
    if stat.S_IMODE(found.st_mode) != 0o700:
        folder.chmod(0o700)


def _write(path: Path, body: bytes) -> None:
    descriptor, name = tempfile.mkstemp(".part", dir=path.parent)  # with the mode 0600
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(body)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def _sweep(paths: list[Path]) -> None:
    """Removes what a process was writing when it was killed."""
    for path in paths:
        with suppress(OSError):
            if path.name.endswith(".part") and path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                path.unlink()
