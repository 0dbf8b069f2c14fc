"""Where spans go and with which credentials, as OpenTelemetry's variables state it."""

import hashlib
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any, Self
from urllib.parse import urlsplit

from opentelemetry.util.re import parse_env_headers

from truecount.errors import TruecountError

_PREFIX = "OTEL_EXPORTER_OTLP_"


@dataclass(frozen=True)
class Destination:
    protocol: str  # http or grpc
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 10
    compression: str = "none"
    certificate: str = ""
    client_certificate: str = ""
    client_key: str = ""
    credential_provider: str = ""

    @classmethod
    def from_environment(cls) -> Self:
        protocol = _protocol()
        compression = _setting("COMPRESSION").lower() or "none"
        if compression not in ("none", "gzip", "deflate"):
            raise _bad("COMPRESSION", f"gzip, deflate or none, not {compression!r}")
        return cls(
            protocol,
            _checked(_grpc_url() if protocol == "grpc" else _http_url()),
            parse_env_headers(_setting("HEADERS"), liberal=True),
            _timeout(),
            compression,
            _setting("CERTIFICATE"),
            _setting("CLIENT_CERTIFICATE"),
            _setting("CLIENT_KEY"),
            _setting("CREDENTIAL_PROVIDER", f"OTEL_PYTHON_EXPORTER_OTLP_{protocol.upper()}_"),
        )

    @property
    def address(self) -> str:
        """The URL without its password and query, which is safe to show and to store."""
        url = urlsplit(self.url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"

    @property
    def fingerprint(self) -> str:
        """A hash that names the destination. It includes credentials, which choose the account there."""
        parts = [self.url, sorted(self.headers.items()), self.client_certificate, self.credential_provider]
        # A slow, short digest, so that it gives no password away.
        return hashlib.pbkdf2_hmac(
            "sha256", json.dumps(parts).encode(), self.protocol.encode(), 10_000, 8
        ).hex()

    def provided_credentials(self) -> Any:
        """The session or channel credentials that a plug-in makes, if the variables name one."""
        if not self.credential_provider:
            return None
        return entry_points(group="opentelemetry_otlp_credential_provider")[self.credential_provider].load()()


def _setting(name: str, prefix: str = _PREFIX) -> str:
    return os.environ.get(f"{prefix}TRACES_{name}", "").strip() or os.environ.get(prefix + name, "").strip()


def _bad(name: str, allowed: str) -> TruecountError:
    return TruecountError("bad_setting", f"{_PREFIX}{name} must be {allowed}.")


def _protocol() -> str:
    protocol = _setting("PROTOCOL").lower()
    # A receiver takes both of HTTP's encodings on one port.
    if protocol in ("", "http/protobuf", "http/json"):
        return "http"
    if protocol != "grpc":
        raise _bad("PROTOCOL", f"http/protobuf or grpc, not {protocol!r}")
    return protocol


def _http_url() -> str:
    base = _setting("ENDPOINT") or "http://localhost:4318"
    return os.environ.get(f"{_PREFIX}TRACES_ENDPOINT", "").strip() or f"{base.removesuffix('/')}/v1/traces"


def _grpc_url() -> str:
    endpoint = _setting("ENDPOINT") or "http://localhost:4317"
    insecure = _setting("INSECURE").lower()
    plain = insecure == "true" if insecure else endpoint.startswith("http://")
    scheme = "http" if plain and not endpoint.startswith("https://") else "https"
    # Anything but a URL is a target in gRPC's own syntax, such as host:4317 or unix:///run/otlp.
    if endpoint.startswith(("http://", "https://")):
        endpoint = endpoint.split("/")[2]
    return f"{scheme}://{endpoint}"


def _checked(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise _bad("ENDPOINT", "a URL such as http://localhost:4318")
    return url


def _timeout() -> float:
    try:
        seconds = float(_setting("TIMEOUT") or Destination.timeout)
    except ValueError:
        seconds = math.nan
    # A bad value gives the default, as in OpenTelemetry's exporters. The cap is because a socket cannot wait
    # for ever.
    return min(seconds, 86_400) if seconds > 0 else Destination.timeout
