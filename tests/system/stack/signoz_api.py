"""A local server with the part of SigNoz's API that provisioning uses. It refuses what SigNoz would."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from clickhouse_connect.driver.exceptions import DatabaseError

from .acceptance import SCHEMAS, dashboard_faults, rule_faults, schema_faults

EMAIL, PASSWORD, ORGANISATION = "admin@example.com", "Truecount-local-1", "the-organisation"
ROLES = {"Bearer the-token": "admin", "editor-key": "editor", "viewer-key": "viewer"}


class Refusal(Exception):
    pass


class SigNozApi:
    def __init__(self, query=None):
        """`query` runs SQL. Without it every query succeeds."""
        self.query = query
        self.dashboards, self.rules, self.channels = {}, {}, {}
        self.locked = set()
        self.unready_for = 0
        self.only_pages = False
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method, path, parameters, body, role):
        """A status and its data."""
        match method, path:
            case "GET", ["v2", "readyz"]:
                self.unready_for -= 1
                _demand(self.unready_for < 0, 503, "not ready")
                return 200, {}
            case "GET", ["v2", "sessions", "context"]:
                _demand(parameters.keys() == {"email", "ref"}, 400, "email and ref are required")
                return 200, {"orgs": [{"id": ORGANISATION}]}
            case "POST", ["v2", "sessions", "email_password"]:
                _demand(body == {"email": EMAIL, "password": PASSWORD, "orgId": ORGANISATION}, 401, "invalid")
                return 200, {"accessToken": "the-token"}
        _demand(role, 401, "unauthenticated")
        _demand(role != "viewer" or method == "GET" or "query_range" in path, 403, "only editors may do this")
        match method, path:
            case "GET", ["v1", "channels"]:
                return 200, list(self.channels.values()) or None
            case "POST", ["v1", "channels"]:
                _demand(role == "admin", 403, "only admins may do this")
                _demand(
                    body["name"] not in self.channels and body["webhook_configs"][0]["url"], 400, "invalid"
                )
                self.channels[body["name"]] = body
                return 201, body
            case "GET", ["v2", "dashboards"]:
                offset, limit = int(parameters.get("offset", 0)), min(int(parameters.get("limit", 20)), 200)
                listed = [
                    {"id": id, "name": board["name"], "locked": id in self.locked}
                    for id, board in self.dashboards.items()
                ]
                return 200, {"dashboards": listed[offset : offset + limit], "total": len(listed)}
            case "POST", ["v2", "dashboards"]:
                _accept("dashboard_create", body, dashboard_faults(body))
                _demand(
                    all(old["name"] != body["name"] for old in self.dashboards.values()), 409, "name taken"
                )
                self.dashboards[id := str(uuid.uuid4())] = body
                return 201, body | {"id": id}
            case "PUT", ["v2", "dashboards", id]:
                _accept("dashboard_update", body, dashboard_faults(body))
                _demand(id not in self.locked, 400, "cannot update a locked dashboard")
                _demand(self.dashboards[id]["name"] == body["name"], 400, "the name is immutable")
                self.dashboards[id] = body
                return 200, body
            case "GET", ["v2", "rules"]:
                return 200, [
                    {
                        "id": id,
                        "alert": rule["alert"],
                        "state": "disabled" if rule.get("disabled") else "inactive",
                    }
                    for id, rule in self.rules.items()
                ]
            case "POST", ["v2", "rules"]:
                _accept("rule", body, rule_faults(body, self.channels))
                self.rules[str(uuid.uuid4())] = body
                return 201, body
            case "PUT", ["v2", "rules", id] if id in self.rules:
                _accept("rule", body, rule_faults(body, self.channels))
                self.rules[id] = body
                return 204, None
            case "POST", ["v5", "query_range"]:
                _accept("query_range", body, [])
                try:
                    if self.query:
                        self.query(body["compositeQuery"]["queries"][0]["spec"]["query"])
                except DatabaseError as error:
                    raise Refusal(500, str(error)) from None
                return 200, {}
        raise Refusal(404, "not found")


def _demand(met, status, message):
    if not met:
        raise Refusal(status, message)


def _accept(root, body, faults):
    faults = faults + (schema_faults(root, body) if SCHEMAS.exists() else [])
    _demand(not faults, 400, "; ".join(faults))


class _Handler(BaseHTTPRequestHandler):
    def _reply(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        role = ROLES.get(self.headers["authorization"] or self.headers["signoz-api-key"])
        path, parameters = url.path.split("/")[2:], dict(parse_qsl(url.query))
        try:
            status, data = self.server.api.answer(self.command, path, parameters, body, role)
            text = "" if status == 204 else json.dumps({"status": "success", "data": data})
        except Refusal as refusal:
            status, text = (
                refusal.args[0],
                json.dumps({"status": "error", "error": {"message": refusal.args[1]}}),
            )
        if self.server.api.only_pages:
            status, text = 200, "<!doctype html>"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = _reply

    def log_message(self, *_):
        pass
