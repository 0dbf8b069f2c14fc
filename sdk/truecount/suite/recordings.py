"""Finds the recorded result of a tool call. An exported Harbor task takes this file too."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .expectations import matches


class Recordings:
    """Each is served once, in any order, to a call with the very same arguments, unless it takes any."""

    def __init__(self, recordings: Sequence[Mapping[str, Any]], read_only: Collection[str]) -> None:
        self._left = list(recordings)
        self._read_only = read_only
        self._still_true: list[Mapping[str, Any]] = []  # what was read, with nothing changed since

    def take(self, tool: str, arguments: Mapping[str, Any]) -> Mapping[str, Any] | None:
        for recording in sorted((*self._left, *reversed(self._still_true)), key=_takes_any):
            if recording["tool"] == tool and (
                _takes_any(recording) or matches(recording.get("arguments", {}), arguments, exactly=True)
            ):
                self._left = [other for other in self._left if other is not recording]
                self._still_true = [*self._still_true, recording] if tool in self._read_only else []
                return recording
        return None


def _takes_any(recording: Mapping[str, Any]) -> bool:
    return bool(recording.get("any_arguments"))
