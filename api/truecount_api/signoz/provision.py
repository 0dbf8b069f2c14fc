"""Creates what SigNoz lacks and updates what it has, by name, so that a repeat adds nothing.

Each step yields lines that say what it did.
"""

import time
from collections.abc import Iterator

from truecount.errors import TruecountError
from truecount_api.signoz.client import SigNoz
from truecount_api.signoz.definitions import CHANNEL, Json

PAGE = 200
# SigNoz refuses a rule that has no channel. A name under `.invalid` never resolves.
NOWHERE = "http://nowhere.invalid/"


def ensure_channel(signoz: SigNoz, name: str) -> Iterator[str]:
    known = sorted(channel["name"] for channel in signoz.call("GET", "/api/v1/channels") or [])
    if name in known:
        return
    if name != CHANNEL:
        raise TruecountError(
            "invalid_argument",
            f"SigNoz has no channel named {name!r}; it has {', '.join(map(repr, known)) or 'none'}."
            " Create it in SigNoz's settings first.",
        )
    channel = {"name": name, "webhook_configs": [{"url": NOWHERE, "send_resolved": True}]}
    signoz.call("POST", "/api/v1/channels", json=channel)
    yield f"Created the channel {name}, which tells nobody. Give it a webhook in SigNoz, or use --channel."


def put_dashboards(signoz: SigNoz, dashboards: list[Json]) -> Iterator[str]:
    ids = {known["name"]: known["id"] for known in _known_dashboards(signoz)}
    for dashboard in dashboards:
        title = dashboard["spec"]["display"]["name"]
        if id := ids.get(dashboard["name"]):
            signoz.call("PUT", f"/api/v2/dashboards/{id}", json=dashboard)
            yield f"Updated the dashboard {title}"
        else:
            signoz.call("POST", "/api/v2/dashboards", json=dashboard)
            yield f"Created the dashboard {title}"


def put_rules(signoz: SigNoz, rules: list[Json]) -> Iterator[str]:
    known = {rule["alert"]: rule for rule in signoz.call("GET", "/api/v2/rules") or []}
    for rule in rules:
        if old := known.get(rule["alert"]):
            # A team switches off what does not apply to it, and the stack provisions at every start.
            disabled = old.get("state") == "disabled"
            signoz.call("PUT", f"/api/v2/rules/{old['id']}", json=rule | {"disabled": disabled})
            yield f"Updated the alert {rule['alert']}{', which stays disabled' * disabled}"
        else:
            signoz.call("POST", "/api/v2/rules", json=rule)
            yield f"Created the alert {rule['alert']}"


def check_views(signoz: SigNoz, database: str) -> Iterator[str]:
    """SigNoz accepts a dashboard without running it, so have it read each view that we rely on."""
    now = time.time_ns() // 10**6
    for view in ("tallies_v1", "status_v1"):
        spec = {
            "name": "A",
            "query": f"SELECT count() AS value FROM (SELECT * FROM {database}.{view} LIMIT 1)",
        }
        request = {
            "schemaVersion": "v1",
            "start": now - 60_000,
            "end": now,
            "requestType": "scalar",
            "compositeQuery": {"queries": [{"type": "clickhouse_sql", "spec": spec}]},
        }
        try:
            signoz.call("POST", "/api/v5/query_range", json=request)
        except TruecountError as error:
            raise TruecountError(
                "views_unreadable",
                f"All is provisioned, but SigNoz cannot read {database}.{view}. {error} Run `truecount serve`"
                " on SigNoz's ClickHouse with the same --database, and for SigNoz's ClickHouse user:"
                f" GRANT SELECT ON {database}.*",
            ) from None
    yield f"SigNoz can read the count. See {signoz.url}/dashboard"


def _known_dashboards(signoz: SigNoz) -> list[Json]:
    found: list[Json] = []
    while True:
        page = signoz.call("GET", "/api/v2/dashboards", params={"limit": PAGE, "offset": len(found)})
        found += page["dashboards"] or []
        if not page["dashboards"] or len(found) >= page["total"]:
            return found
