"""Creates what SigNoz lacks and updates what it has, by name, so that a repeat adds nothing.

Each step gives lines that say what it did.
"""

import json
import re
import time
from collections.abc import Iterator
from functools import partial

from truecount.errors import TruecountError
from truecount_api.cli.signoz.client import SigNoz
from truecount_api.cli.signoz.definitions import CHANNEL, Json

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


def put_all(signoz: SigNoz, dashboards: list[Json], rules: list[Json]) -> Iterator[str]:
    """One that SigNoz refuses does not keep the others out, but fails the command at its end."""
    known_dashboards = {known["name"]: known for known in _known_dashboards(signoz)}
    known_rules = {known["alert"]: known for known in signoz.call("GET", "/api/v2/rules") or []}
    steps = [partial(_put_dashboard, board, known_dashboards.get(board["name"])) for board in dashboards]
    steps += [partial(_put_rule, rule, known_rules.get(rule["alert"])) for rule in rules]
    refusals = []
    for step in steps:
        try:
            yield step(signoz)
        except TruecountError as error:
            if error.code != "refused":
                raise
            refusals.append(error)
    if refusals:
        raise TruecountError("refused", " ".join(map(str, refusals)), refusals[0].status)


def _put_dashboard(dashboard: Json, old: Json | None, signoz: SigNoz) -> str:
    title = dashboard["spec"]["display"]["name"]
    if not old:
        id, done = signoz.call("POST", "/api/v2/dashboards", json=dashboard)["id"], "Created"
    elif old["locked"]:
        return f"Left the dashboard {title} as it was, since it is locked. To update it, unlock it first."
    else:
        id, done = old["id"], "Updated"
        signoz.call("PUT", f"/api/v2/dashboards/{id}", json=dashboard)
    # SigNoz ignores a dashboard's own `duration`, and opens it on 30 minutes unless the address says more.
    return f"{done} the dashboard {title}: {signoz.url}/dashboard/{id}?relativeTime=1d"


def _put_rule(rule: Json, old: Json | None, signoz: SigNoz) -> str:
    if not old:
        signoz.call("POST", "/api/v2/rules", json=rule)
        return f"Created the alert {rule['alert']}"
    # A team switches off what does not apply to it, and the stack provisions at every start.
    disabled = old.get("state") == "disabled"
    signoz.call("PUT", f"/api/v2/rules/{old['id']}", json=rule | {"disabled": disabled})
    return f"Updated the alert {rule['alert']}{', which stays disabled' * disabled}"


def check_views(signoz: SigNoz, database: str, documents: list[Json]) -> None:
    """SigNoz accepts a dashboard without running it, so have it read each view that the documents name."""
    now = time.time_ns() // 10**6
    for view in sorted(set(re.findall(rf"FROM {database}\.(\w+)", json.dumps(documents)))):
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
            if error.code != "refused":
                raise
            raise TruecountError(
                "views_unreadable",
                f"Nothing was changed, as SigNoz cannot read {database}.{view}. {error} Run `truecount serve`"
                " on SigNoz's ClickHouse with the same --database, and for SigNoz's ClickHouse user:"
                f" GRANT SELECT ON {database}.*",
            ) from None


def _known_dashboards(signoz: SigNoz) -> list[Json]:
    found: list[Json] = []
    while True:
        page = signoz.call("GET", "/api/v2/dashboards", params={"limit": PAGE, "offset": len(found)})
        found += page["dashboards"] or []
        if not page["dashboards"] or len(found) >= page["total"]:
            return found
