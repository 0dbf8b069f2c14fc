"""SigNoz's HTTP API. Each failure names its cause and its cure."""

import time
from typing import Any

import httpx

from truecount.errors import TruecountError

VERSION = "v0.138.0"


class SigNoz:
    def __init__(self, url: str) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.userinfo:
            message = "SigNoz's URL must look like http://HOST:8080, with no password in it."
            raise TruecountError("invalid_argument", message)
        self.url = str(address).rstrip("/")
        # A proxy from the environment cannot reach this machine's own ports.
        local = address.host in ("localhost", "127.0.0.1", "::1")
        self._http = httpx.Client(base_url=self.url, timeout=60, trust_env=not local)

    def close(self) -> None:
        self._http.close()

    def wait_until_ready(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            try:
                self.call("GET", "/api/v2/readyz")
                return
            except TruecountError as error:
                if error.code not in ("unreachable", "unavailable") or time.monotonic() >= deadline:
                    raise
            time.sleep(0.5)

    def use_key(self, key: str) -> None:
        if not (key.isascii() and key.isprintable()):
            raise TruecountError("invalid_argument", "The API key holds characters that no key has.")
        self._http.headers["SIGNOZ-API-KEY"] = key.strip()

    def sign_in(self, email: str, password: str) -> None:
        context = self.call("GET", "/api/v2/sessions/context", params={"email": email, "ref": self.url})
        if not context.get("orgs"):
            message = f"SigNoz has no organisation for {email}. Sign up at {self.url} first."
            raise TruecountError("unauthorized", message)
        login = {"email": email, "password": password, "orgId": context["orgs"][0]["id"]}
        try:
            session = self.call("POST", "/api/v2/sessions/email_password", json=login)
        except TruecountError as error:
            if not 400 <= (error.status or 0) < 500:
                raise
            message = f"SigNoz did not let {email} in. Check --email and --password, or use --api-key."
            raise TruecountError("unauthorized", message, error.status) from None
        self._http.headers["Authorization"] = f"Bearer {session['accessToken']}"

    def call(self, method: str, path: str, **request: Any) -> Any:
        """The `data` of SigNoz's reply."""
        try:
            response = self._http.request(method, path, **request)
        except httpx.HTTPError as error:
            message = f"SigNoz at {self.url} cannot be reached ({error}). Start it, or correct --signoz-url."
            raise TruecountError("unreachable", message) from None
        if response.status_code == httpx.codes.NO_CONTENT:
            return None
        reply = _json_object(response)
        if response.is_success and "status" in reply:
            return reply.get("data")
        raise self._refusal(f"{method} {path}", response.status_code, reply)

    def _refusal(self, request: str, status: int, reply: dict[str, Any]) -> TruecountError:
        error = reply.get("error")
        reason = error.get("message") if isinstance(error, dict) else error
        said = f"SigNoz at {self.url} answered {request} with {status}"
        said += f": {str(reason)[:500].rstrip('.')}." if reason else "."
        if status == 401:
            return TruecountError("unauthorized", f"{said} Check that --api-key is current.", status)
        if status == 403:
            cure = "The account needs the editor's role, and the admin's to create a channel."
            return TruecountError("forbidden", f"{said} {cure}", status)
        if status in (502, 503, 504):
            cure = "It is still starting or has no user yet: raise --wait, or read its log."
            return TruecountError("unavailable", f"{said} {cure}", status)
        if status == 501 or not reason:
            cure = f"Is that the address of SigNoz's own pages, and is it {VERSION} or later?"
            return TruecountError("not_signoz", f"{said} {cure}")
        return TruecountError("refused", said, status)


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        reply = response.json()
    except ValueError:
        return {}
    return reply if isinstance(reply, dict) else {}
