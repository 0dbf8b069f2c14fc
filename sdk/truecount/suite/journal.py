"""A run's folder: a journal that is written as things happen, and from which the run resumes."""

import fcntl
import json
import os
import secrets
import threading
from pathlib import Path
from typing import Any

from truecount.arguments import invalid

VERSION = 1
Entry = dict[str, Any]


class Journal:
    """A run's log. The first line is the plan, and each other is a trial's `result` or an amount `spent`."""

    def __init__(self, folder: Path, plan: Entry, *, resume: bool) -> None:
        self.folder = folder
        self._path = folder / "journal.jsonl"
        self._adding = threading.Lock()
        if resume and not self._path.exists():
            raise invalid(f"There is no run to resume in {folder}. To start one, leave out --resume.")
        folder.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.entries = self._read()
            self._begin(json.loads(json.dumps(plan)), resume)
        except BlockingIOError:
            self.close()
            raise invalid(f"The run in {folder} is going on in another process.") from None
        except BaseException:
            self.close()
            raise

    @property
    def origin(self) -> str:
        return str(self.entries[0]["origin"])

    @property
    def plan(self) -> Entry:
        return dict(self.entries[0]["plan"])

    @property
    def spent(self) -> float:
        return float(sum(entry["spent"] or 0 for entry in self.entries if "spent" in entry))

    @property
    def results(self) -> list[Entry]:
        found = [entry["result"] for entry in self.entries if "result" in entry]
        return sorted(found, key=lambda result: (result["case"], result["trial"]))

    def add(self, entry: Entry) -> None:
        line = json.dumps(entry)
        with self._adding:
            self._file.write(f"{line}\n".encode())
            self._file.flush()
            os.fsync(self._file.fileno())
            self.entries.append(json.loads(line))

    def close(self) -> None:
        self._file.close()

    def _read(self) -> list[Entry]:
        self._file.seek(0)
        *lines, torn = self._file.read().split(b"\n")
        self._file.truncate(self._file.tell() - len(torn))
        entries = []
        for number, line in enumerate(lines, 1):
            try:
                entries.append(dict(json.loads(line)))
            except (ValueError, TypeError):
                raise invalid(f"{self._path}, line {number}: it is damaged; remove that line.") from None
        return entries

    def _begin(self, plan: Entry, resume: bool) -> None:
        if not self.entries:
            self.add({"version": VERSION, "origin": secrets.token_hex(16), "plan": plan})
        elif not resume:
            raise invalid(
                f"{self.folder} holds a run of this name. Choose another, or use `truecount run --resume`."
            )
        elif self.entries[0].get("version") != VERSION:
            raise invalid(f"{self._path} is of another version than this release reads.")
        elif changed := [name for name, value in plan.items() if self.plan.get(name) != value]:
            raise invalid(f"The run in {self.folder} had other {' and '.join(changed)}; start a new one.")
