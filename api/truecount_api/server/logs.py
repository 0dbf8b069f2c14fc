"""The service's log, on standard error."""

import logging
import sys
from enum import StrEnum


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def configure(format: LogFormat | None) -> None:
    """By default a terminal gets text, and anything else a JSON object on each line."""
    handler = logging.StreamHandler()
    if format is LogFormat.JSON or (format is None and not sys.stderr.isatty()):
        from pythonjsonlogger.json import JsonFormatter  # here, since every command imports this module

        renamed = {"levelname": "level", "name": "logger", "exc_info": "traceback"}
        handler.setFormatter(
            JsonFormatter("%(levelname)s %(name)s %(message)s", rename_fields=renamed, timestamp="time")
        )
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=[handler]
    )
