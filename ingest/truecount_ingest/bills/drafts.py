"""Gathers an export's lines into one bill for each account."""

from collections import defaultdict
from datetime import date, datetime, time

from truecount_ingest.bills.entries import NO_TOKENS, Entry, days_spanned, hashed
from truecount_queries.books.bills.lines import Bill, BillLine, Kind
from truecount_queries.errors import Invalid


class Draft:
    def __init__(self, provider: str, kind: Kind, format: str) -> None:
        self._provider, self._kind, self._format = provider, kind, format
        self._lines: defaultdict[str, list[BillLine]] = defaultdict(list)
        self._days: set[date] = set()
        self._first_bucket: datetime | None = None
        self._key_ids: set[str] = set()
        self._key_names: set[str] = set()
        self.notes: list[str] = []

    def cover(self, entry: Entry, start: str, end: str) -> date:
        """Returns the day of a row from an export that lists its idle periods too."""
        self._days.add(day := entry.day(start, end))
        began = entry.time(start)
        self._first_bucket = min(began, self._first_bucket or began)
        return day

    def add(self, line: BillLine, scope: str = "") -> None:
        self._lines[scope].append(line)

    def note_key(self, id: str, name: str) -> None:
        self._key_ids.add(id)
        self._key_names.add(name)

    def bills(self) -> list[Bill]:
        busy = {line.day for lines in self._lines.values() for line in lines}
        spanned = days_spanned(self._days | busy)
        days = busy if self._kind == "calls" else self._days or spanned
        # Tokens are often asked for from some days ago to the second. That part must not replace its day.
        if self._kind == "usage" and (first := self._first_bucket) and first.time() != time():
            part = f"only a part of {first.date()}, from {first:%H:%M} UTC"
            if not (days := days - {first.date()}):
                raise Invalid(f"The export covers {part}; export whole UTC days.")
            self.notes.append(f"The export covers {part}, so that day was left out.")
        if len(self._lines) == 2 and "" in self._lines:  # some rows do not name the one organization
            unnamed = self._lines.pop("")
            next(iter(self._lines.values())).extend(unnamed)
        if days and not self._lines:
            return [self._bill("", [], days)]
        return [self._bill(scope, lines, days) for scope, lines in self._lines.items()]

    def _bill(self, scope: str, lines: list[BillLine], days: set[date]) -> Bill:
        notes = list(self.notes)
        if any(not line.model and line.part not in NO_TOKENS and line.category == "usage" for line in lines):
            notes.append(
                "Some of the export's lines name no model, so they can be compared only by day."
                " Export it grouped by model, line item or description."
            )
        kept = tuple(line for line in lines if line.day in days)
        ids, names = (sorted(map(hashed, its - {""})) for its in (self._key_ids, self._key_names))
        covered = tuple(sorted(days))
        return Bill(
            self._provider, self._kind, self._format, covered, kept, scope, ids, names, notes=tuple(notes)
        )
