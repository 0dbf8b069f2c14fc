"""Fetches OpenAI's or Anthropic's bill. This runs in the user's process, so the admin key stays there."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from time import sleep
from typing import Literal, NamedTuple, TypeAlias

from truecount.answers import CodedWarning
from truecount.arguments import choice, invalid
from truecount.client.connection import json_of
from truecount.errors import TruecountError
from truecount.extras import needs

with needs("cli"):
    import httpx

Provider: TypeAlias = Literal["openai", "anthropic"]

MAX_DAYS = 1830
MAX_PAGES = 2000
TRIES = 5
_LONGEST_PAUSE_SECONDS = 60
_TIMEOUT_SECONDS = 60

_Query: TypeAlias = Mapping[str, str | int | list[str]]


class _Report(NamedTuple):
    path: str
    days_a_page: int
    group_by: list[str]


class _Api(NamedTuple):
    name: str
    key_variables: tuple[str, ...]
    url_variable: str
    url: str
    headers: Callable[[str], dict[str, str]]
    period: Callable[[datetime, datetime], _Query]
    costs: _Report
    usage: _Report


APIS = {
    "openai": _Api(
        "OpenAI",
        ("OPENAI_ADMIN_KEY",),
        "OPENAI_BASE_URL",
        "https://api.openai.com/v1",
        lambda key: {"authorization": f"Bearer {key}"},
        lambda start, end: {"start_time": int(start.timestamp()), "end_time": int(end.timestamp())},
        _Report("organization/costs", 180, ["line_item", "project_id"]),
        _Report("organization/usage/completions", 31, ["model", "batch", "service_tier", "project_id"]),
    ),
    "anthropic": _Api(
        "Anthropic",
        ("ANTHROPIC_ADMIN_KEY", "ANTHROPIC_ADMIN_API_KEY"),
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        lambda key: {"x-api-key": key, "anthropic-version": "2023-06-01"},
        lambda start, end: {"starting_at": f"{start:%FT%TZ}", "ending_at": f"{end:%FT%TZ}"},
        _Report("v1/organizations/cost_report", 31, ["description", "workspace_id"]),
        _Report("v1/organizations/usage_report/messages", 31, ["model", "service_tier", "workspace_id"]),
    ),
}


class Fetched(NamedTuple):
    replies: dict[str, bytes]  # each report's pages, one after another, by a name for messages
    warnings: list[CodedWarning]


def fetch(
    provider: str, from_: date | str | None, to: date | str | None, on_progress: Callable[[int, int], None]
) -> Fetched:
    """Gives every page or raises. Tokens are fetched too, as they tell untraced calls from another rate."""
    api = APIS[choice("provider", provider, APIS)]
    start, end = period(from_, to, datetime.now(UTC))
    key, url = _key(api), _url(api)
    fetched, days, done = Fetched({}, []), (end - start).days, 0
    # Redirects are not followed, since one could take the key to another host. No proxy can reach loopback.
    is_local = url.host in ("localhost", "127.0.0.1", "::1")
    with httpx.Client(
        base_url=url, headers=api.headers(key), timeout=_TIMEOUT_SECONDS, trust_env=not is_local
    ) as http:
        for name, report in (("cost", api.costs), ("usage", api.usage)):
            pages = []
            try:
                for page, buckets in _Asker(api, http, key).pages(report, api.period(start, end)):
                    pages.append(page)
                    on_progress(done := min(done + buckets, 2 * days), 2 * days)
            except _DeniedError as error:
                # The costs are the bill. A gateway or a restricted key may offer nothing else.
                if report is api.costs or pages:
                    raise
                message = f"{api.name} answered {error.answered} for the tokens, so only the costs were read."
                fetched.warnings.append({"code": "bill_note", "message": message, "count": None})
            else:
                fetched.replies[f"{api.name}'s {name} report"] = b"\n".join(pages)
    return fetched


def period(from_: date | str | None, to: date | str | None, now: datetime) -> tuple[datetime, datetime]:
    """Whole UTC days, by default those of last month and this one. `to` is exclusive."""
    last_month = (now.replace(day=1) - timedelta(days=1)).replace(day=1)
    start = _midnight(last_month if from_ is None else _moment("from", from_, now))
    until = min(now if to is None else _moment("to", to, now), now)
    end = _midnight(until + timedelta(days=1, microseconds=-1))
    if start >= end:
        raise invalid(f"There is no day from {start:%Y-%m-%d} up to {until:%Y-%m-%d}; `to` is exclusive.")
    if (end - start).days > MAX_DAYS:
        raise invalid(f"The period has over {MAX_DAYS:,} days; fetch fewer at a time.")
    return start, end


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


def _moment(name: str, given: date | str, now: datetime) -> datetime:
    text = str(given).strip()
    if ago := re.fullmatch(r"now|(\d{1,4})([dw])", text):
        return now - timedelta(days=int(ago[1] or 0) * (7 if ago[2] == "w" else 1))
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        if moment.year >= 1970:
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise invalid(f"{name} must be a day such as 2026-10-01, now, or a time ago such as 30d, not {text!r}.")


def _key(api: _Api) -> str:
    for variable in api.key_variables:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[!-~]+", key):
                raise invalid(f"{variable} has a space or a character that no key has; set it again.")
            return key
    raise invalid(
        f"Set {' or '.join(api.key_variables)} to an admin key of {api.name}'s, or give the file of a bill."
        " An ordinary API key cannot read costs."
    )


def _url(api: _Api) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(os.environ.get(api.url_variable, "").strip() or api.url)
        if url.scheme in ("http", "https") and url.host and not url.userinfo and (url.port or 0) < 2**16:
            return url
    raise invalid(f"{api.url_variable} must look like {api.url}.")


def _with_organization(response: httpx.Response) -> bytes:
    """Anthropic names the organization only in a header, and it is what keeps two bills apart."""
    if not (id := response.headers.get("anthropic-organization-id")):
        return response.content
    return response.content.replace(b"{", f'{{"anthropic-organization-id":{json.dumps(id)},'.encode(), 1)


class _DeniedError(TruecountError):
    answered = 0


class _Asker(NamedTuple):
    api: _Api
    http: httpx.Client
    key: str

    def pages(self, report: _Report, period: _Query) -> Iterator[tuple[bytes, int]]:
        """Yields each page as it came, so that no amount loses a digit, with its number of days."""
        query = {**period, "bucket_width": "1d", "limit": report.days_a_page, "group_by[]": report.group_by}
        cursors: set[str] = set()
        while len(cursors) < MAX_PAGES:
            response = self._get(report.path, query)
            match json_of(response):
                case {"data": list(buckets)} as page:
                    yield (
                        _with_organization(response).replace(f'"{self.key}"'.encode(), b"null"),
                        len(buckets),
                    )
                case _:
                    raise self._failure(f"answered, but not with a report; check {self.api.url_variable}")
            if not page.get("has_more"):
                return
            if not isinstance(cursor := page.get("next_page"), str) or cursor in ("", *cursors):
                raise self._failure("says that there are more pages, but does not name a new one")
            cursors.add(cursor)
            query["page"] = cursor
        raise self._failure(f"has over {MAX_PAGES:,} pages; fetch fewer days at a time")

    def _get(self, path: str, query: _Query) -> httpx.Response:
        for tried in range(1, TRIES + 1):
            pause = 2.0 ** (tried - 2)
            try:
                response = self.http.get(path, params=query)
            except httpx.RequestError as error:
                cause = f"could not be reached ({str(error).rstrip('.') or type(error).__name__})"
            else:
                if response.is_success:
                    return response
                if response.status_code not in (408, 429) and not response.is_server_error:
                    raise self._refusal(response)
                cause = f"answered {response.status_code}"
                if re.fullmatch(r"\d{1,9}(\.\d+)?", asked := response.headers.get("retry-after", "")):
                    pause = min(float(asked), _LONGEST_PAUSE_SECONDS)
            if tried < TRIES:
                sleep(pause)
        raise self._failure(f"{cause} in {TRIES} tries; try again later")

    def _refusal(self, response: httpx.Response) -> TruecountError:
        status, variable = response.status_code, self.api.url_variable
        if status in (401, 403):  # such a reply quotes part of the key
            cure = f"check that {' or '.join(self.api.key_variables)} is an admin key that may read usage"
        elif response.has_redirect_location:
            cure = f"a redirect is not followed with an admin key, so set {variable} to the final address"
        else:
            match json_of(response):
                case {"error": {"message": str(said)}} if status != 404:
                    cure = f"it says {self._without_key(said)!r:.300}"
                case _:
                    cure = f"check {variable}"
        failure = self._failure(f"answered {status}; {cure}")
        if status in (401, 403, 404):
            failure = _DeniedError(failure.code, str(failure))
            failure.answered = status
        return failure

    def _failure(self, cause: str) -> TruecountError:
        message = f"Nothing was imported. {self.api.name} at {self.http.base_url.host} {cause}."
        return TruecountError("provider_failed", self._without_key(message))

    def _without_key(self, text: str) -> str:
        return re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)|\bsk-\S+", "[key]", text)
