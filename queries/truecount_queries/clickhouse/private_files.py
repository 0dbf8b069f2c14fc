"""Keeps an embedded store's files, its backups and its temporary files to their user."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_OTHERS = 0o077


@contextmanager
def made_private() -> Iterator[None]:
    """Sets the umask of the whole process, since the engine has no setting for the modes of its files."""
    before = os.umask(_OTHERS)
    try:
        yield
    finally:
        os.umask(before)


@contextmanager
def temporary_files_in(folder: Path) -> Iterator[None]:
    """Keeps temporary files in a folder that is emptied at each start.

    The driver spools each insert to a temporary file, which a kill would leave behind with its prompts.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    before, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = before


def restrict(folder: Path, ours: Sequence[Path]) -> None:
    """Takes other users' rights away from `ours`, and from the folder too if it holds nothing else."""
    for top in ours:
        _restrict(top)
        for parent, folders, files in os.walk(top):
            for name in (*folders, *files):
                _restrict(Path(parent, name))
    with suppress(FileNotFoundError, PermissionError):
        if {*folder.iterdir()} <= {*ours}:
            _restrict(folder)


def _restrict(path: Path) -> None:
    with suppress(OSError):  # it may be gone, or lie on a disk that is read-only or has no modes
        found = path.lstat()
        if found.st_mode & _OTHERS and found.st_uid == os.getuid() and not stat.S_ISLNK(found.st_mode):
            path.chmod(stat.S_IMODE(found.st_mode) & ~_OTHERS)
