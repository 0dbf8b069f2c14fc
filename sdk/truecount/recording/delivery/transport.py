"""What one attempt to send a request can come to, whichever protocol carries it."""

from typing import Protocol

from truecount.extras import needs
from truecount.recording.delivery.destination import Destination


class UndeliveredError(Exception):
    """The same request may be taken later. A busy endpoint says after how many seconds."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class TooLargeError(Exception):
    """A smaller request may be taken."""


class RefusedError(Exception):
    """The request will never be taken."""


class Transport(Protocol):
    def post(self, body: bytes, timeout: float) -> bytes:
        """Returns OTLP's response, or raises one of the errors above. No error quotes a secret."""

    def close(self) -> None: ...


def transport_to(destination: Destination) -> Transport:
    if destination.protocol == "http":
        from truecount.recording.delivery.over_http import HttpTransport

        return HttpTransport(destination)
    with needs("grpc"):
        from truecount.recording.delivery.over_grpc import GrpcTransport
    return GrpcTransport(destination)
