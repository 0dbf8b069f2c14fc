"""What all the client's methods share: a connection, and one way to ask."""

from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote

from truecount.arguments import text
from truecount.client.answer import Answer
from truecount.client.connection import TIMEOUT_SECONDS, Connection, json_of
from truecount.client.keywords import encode

_PATIENCE = (10, 86_400)  # seconds to connect, and to wait for work that reads the whole store


class Asking:
    def __init__(
        self, url: str | None = None, *, token: str | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._connection = Connection(url, token, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def _ask(
        self,
        method: str,
        route: str,
        keywords: Mapping[str, Any],
        *,
        shape: str = "",
        is_slow: bool = False,
        **options: Any,
    ) -> Answer[Any]:
        options |= {"timeout": _PATIENCE} if is_slow else {}
        response = self._connection.request(method, f"/api/v1/{route}", params=encode(keywords), **options)
        match body := json_of(response):
            case {"query": {"sha256": _} as query, "data": data, "warnings": warnings} if response.is_success:
                return Answer(query, data, warnings, body.get("selections", {}), shape)
        raise self._connection.failure(response)

    def _download(self, route: str, keywords: Mapping[str, Any]) -> bytes:
        response = self._connection.request(
            "GET", f"/api/v1/{route}", params=encode(keywords), timeout=_PATIENCE
        )
        # A proxy's page for signing in is a success too.
        if response.is_success and "content-disposition" in response.headers:
            return response.content
        raise self._connection.failure(response)


def segment(name: str, value: str) -> str:
    """A value as one part of a path. Dots are escaped too, or ".." would name another route."""
    return quote(text(name, value), safe="").replace(".", "%2E")
