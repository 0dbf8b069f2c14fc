"""HTTP to the service, with failures that name their cure and never a secret."""

import os
from typing import Any

from truecount.arguments import invalid
from truecount.errors import TruecountError
from truecount.extras import needs

with needs("cli"):
    import httpx

DEFAULT_URL = "http://127.0.0.1:8420"
# An import may wait a minute for earlier data, and another for its own.
TIMEOUT_SECONDS = 150
_CONNECT_SECONDS = 10


class Connection:
    def __init__(self, url: str | None, token: str | None, timeout: float = TIMEOUT_SECONDS) -> None:
        address = _parse(url or os.environ.get("TRUECOUNT_URL") or DEFAULT_URL)
        token = (os.environ.get("TRUECOUNT_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise invalid("The token may hold only printable ASCII characters.")
        # Kept apart from its password, since httpx logs every URL.
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._http = httpx.Client(
            base_url=self.url,
            auth=(address.username, address.password) if address.userinfo and not token else None,
            headers={"authorization": f"Bearer {token}"} if token else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            # A proxy cannot reach this machine's loopback.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **options)
        except httpx.InvalidURL as error:
            raise invalid(f"The request does not fit in a URL: {error}.") from None
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            message = f"{self.url} did not answer in time; try again, or see the service's log."
            raise TruecountError("timeout", message) from None
        except httpx.RequestError as error:
            raise TruecountError(
                "unreachable",
                f"Cannot reach {self.url} ({str(error).rstrip('.') or type(error).__name__});"
                " start `truecount serve`, or set TRUECOUNT_URL to where it runs.",
            ) from None

    def failure(self, response: httpx.Response) -> TruecountError:
        """For any response but the one hoped for: the service's own problem, or what else answered."""
        status = response.status_code
        match json_of(response):
            case {"code": str(code), "detail": str(detail)} if response.is_error:
                return TruecountError(code, detail, status)
        answered = f"{self.url} answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
        if status in (401, 403):
            return TruecountError(
                "unauthorized", f"{answered}; set TRUECOUNT_TOKEN to a valid token.", status
            )
        if status == 429 or response.is_server_error:
            return TruecountError(
                "unavailable", f"{answered}; check that the service is up, and try again.", status
            )
        return TruecountError(
            "not_truecount",
            f"{answered}, but not as Truecount does; set TRUECOUNT_URL to where `truecount serve` runs.",
        )

    def close(self) -> None:
        self._http.close()


def json_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


def _parse(url: str) -> httpx.URL:
    # The URL is not quoted back: in one that does not parse, a password cannot be told from the rest.
    refusal = invalid(f"The service's URL must look like {DEFAULT_URL}, with any password percent-encoded.")
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        raise refusal from None
    stray = address.query or address.fragment or "@" in address.path or not 0 <= (address.port or 0) < 2**16
    if address.scheme not in ("http", "https") or not address.host or stray:
        raise refusal
    return address
