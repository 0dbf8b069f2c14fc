"""Who may read, write and administer."""

import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from truecount_queries.errors import Forbidden, Invalid, Unauthorized

Role = Literal["read", "write", "admin"]
ROLES: frozenset[Role] = frozenset({"read", "write", "admin"})


@dataclass(frozen=True)
class Access:
    """With no token at all, everyone is an administrator, and only browsers are kept out."""

    read_token: str | None = field(default=None, repr=False)
    write_token: str | None = field(default=None, repr=False)
    admin_token: str | None = field(default=None, repr=False)
    allow_unauthenticated: bool = False
    allowed_hosts: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return not (self.read_token or self.write_token or self.admin_token)

    @property
    def obtainable(self) -> frozenset[Role]:
        """The roles that some token gives."""
        tokens = (self.read_token, self.write_token, self.admin_token)
        return frozenset().union(*(self.roles(f"Bearer {token}") for token in tokens if token))

    def check_listening_on(self, host: str) -> None:
        address = _address(host)
        loopback = address.is_loopback if address else host == "localhost"
        if self.is_open and not loopback and not self.allow_unauthenticated:
            raise Invalid(
                f"Refusing to listen on {host or 'every address'} with no token, as anyone could then"
                " read and write: set TRUECOUNT_ADMIN_TOKEN (and the read and write tokens), or pass"
                " --allow-unauthenticated."
            )

    def roles(self, authorization: str) -> frozenset[Role]:
        if self.is_open:
            return ROLES
        scheme, _, given = authorization.partition(" ")

        def is_given(token: str | None) -> bool:
            return bool(token and hmac.compare_digest(given.strip().encode(), token.strip().encode()))

        grants: list[tuple[str | None, frozenset[Role]]] = [
            (self.read_token, frozenset({"read"})),
            (self.write_token, frozenset({"write"})),
            (self.admin_token, ROLES),
        ]
        held = [
            roles
            for token, roles in grants
            if scheme.lower() == "bearer" and given.strip() and is_given(token)
        ]
        return frozenset().union(*held)

    def require(self, role: Role, authorization: str) -> None:
        if not (roles := self.roles(authorization)):
            raise Unauthorized(f"This needs the {role} token, sent as `Authorization: Bearer TOKEN`.")
        if role not in roles:
            cure = "" if role in self.obtainable else f" The service has none: start it with --{role}-token."
            raise Forbidden(f"This needs the {role} token, and was sent another.{cure}")

    def require_of_request(self, role: Role, headers: Mapping[str, str]) -> None:
        if self.is_open:
            self._keep_browsers_out(headers)
        self.require(role, headers.get("authorization", ""))

    def _keep_browsers_out(self, headers: Mapping[str, str]) -> None:
        """A page from elsewhere shows in `Origin`, or in `Host` if its name was made to resolve to us."""
        host = headers.get("host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if not (_address(name) or name in ("localhost", *map(str.lower, self.allowed_hosts))):
            raise Forbidden(
                f"With no token set, the name {name!r} is not answered to. Add it with --allow-host.",
                code="host_not_allowed",
            )
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            raise Forbidden(
                "With no token set, other sites' pages may not call this.", code="origin_not_allowed"
            )


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
