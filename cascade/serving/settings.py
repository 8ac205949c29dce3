"""How a server is set up."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path

from cascade.errors import CascadeError, option

MEGABYTE = 1_000_000
MAX_NOTES = 1000
MAX_SUGGESTIONS = 100_000
MAX_UPLOAD_MB = 100


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    store: Path | None = None
    users: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    # Names under which clients reach it, besides `host` and the machine's own.
    allowed_hosts: tuple[str, ...] = ()
    # Addresses or networks whose word is taken for a client's address and scheme.
    proxies: tuple[str, ...] = ()
    max_queue: int = 1024
    max_mb: float = 5
    # Of the app, for a browser that asks for neither English nor Spanish.
    language: str = "en"

    def __post_init__(self) -> None:
        if not self.users and not is_loopback(self.host):
            raise CascadeError(
                f"{option('host', self.host)} would let other machines in with no login. Add "
                f"{option('users')} with a file from `cascade users add`, or leave the host out."
            )
        if self.tls_key and not self.tls_cert:
            raise CascadeError(f"{option('tls_key')} needs its certificate: {option('tls_cert')}.")
        for proxy in self.proxies:
            try:
                ipaddress.ip_network(proxy)
            except ValueError:
                raise CascadeError(
                    f"{option('proxy', proxy)}: give an IP address, or a network such as "
                    "10.0.0.0/24."
                ) from None
        for name in ("max_queue", "max_mb"):
            if not getattr(self, name) > 0:
                raise CascadeError(f"{option(name, getattr(self, name))}: give more than 0.")


def is_loopback(host: str) -> bool:
    address = as_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
