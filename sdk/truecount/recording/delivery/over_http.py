"""OTLP over HTTP. OpenTelemetry's exporter takes no stored bytes, and does not say why it failed."""

import gzip
import zlib
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from truecount.recording.delivery.destination import Destination
from truecount.recording.delivery.transport import RefusedError, TooLargeError, UndeliveredError

_PROTOBUF = "application/x-protobuf"


class HttpTransport:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._session: requests.Session | None = None

    def post(self, body: bytes, timeout: float) -> bytes:
        to = self._destination
        headers = {"content-type": _PROTOBUF, **to.headers}
        if to.compression != "none":
            body = gzip.compress(body) if to.compression == "gzip" else zlib.compress(body)
            headers["content-encoding"] = to.compression
        try:
            self._session = self._session or self._open()
            response = self._session.post(
                to.url,
                body,
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
                verify=to.certificate or True,
            )
        except OSError as error:
            # Only the type is reported, since the message quotes the URL or a header.
            raise UndeliveredError(type(error).__name__) from None
        status, kind = response.status_code, response.headers.get("content-type", "")
        if status == 413:
            raise TooLargeError
        if status == 400:
            raise RefusedError("it answered 400")
        if status >= 300:
            raise UndeliveredError(f"it answered {status}", _retry_after(response))
        if kind.startswith("text/html") and response.content:
            raise UndeliveredError("it answered with a web page")
        return response.content if kind.startswith(_PROTOBUF) else b""

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _open(self) -> requests.Session:
        to = self._destination
        session: requests.Session = to.provided_credentials() or requests.Session()
        if to.client_certificate:
            session.cert = (to.client_certificate, to.client_key) if to.client_key else to.client_certificate
        url = urlsplit(to.url)
        # A proxy cannot reach this machine's loopback. TLS may need the environment's certificates.
        if url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1"):
            session.trust_env = False
        return session


def _retry_after(response: requests.Response) -> float | None:
    try:
        return Retry().parse_retry_after(response.headers.get("retry-after", ""))
    except (InvalidHeader, ValueError):
        return None
