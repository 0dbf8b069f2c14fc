"""Record AI decisions and their grades as OpenTelemetry spans, and read what a correct one costs."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from truecount import checkers
from truecount.errors import TruecountError
from truecount.recording.blocks import Decision, Grading, decision, grading
from truecount.recording.grades import Source
from truecount.recording.late import grade, outcome
from truecount.recording.tracing import flush

__all__ = [
    "Client",
    "Decision",
    "Grading",
    "Source",
    "TruecountError",
    "checkers",
    "decision",
    "flush",
    "grade",
    "grading",
    "outcome",
]

if TYPE_CHECKING:
    from truecount.client import Client
else:
    # Without the cli extra, `from truecount import *` must still give all that records.
    if not find_spec("httpx"):
        __all__.remove("Client")

    def __getattr__(name: str) -> object:
        # An agent that only records should not pay for importing an HTTP client.
        if name == "Client":
            from truecount.client import Client

            return Client
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
