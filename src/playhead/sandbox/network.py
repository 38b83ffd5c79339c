"""Which connections the kernel may make: those that were granted, and those that stay inside."""

from __future__ import annotations

import contextlib
import os
import socket
from functools import cache
from typing import NamedTuple

# The system's own services for looking up hosts and users.
_LOOK_UPS = (
    *("/run/nscd/", "/var/run/nscd/", "/run/systemd/resolve/", "/run/systemd/userdb/"),
    *("/var/lib/sss/pipes/nss", "/run/avahi-daemon/socket", "/var/run/avahi-daemon/socket"),
)
_TABLES = ("tcp", "tcp6", "udp", "udp6")


class Address(NamedTuple):
    """Where a socket connects or listens."""

    host: str  # Or the path of a Unix socket.
    port: int | None = None

    def __str__(self) -> str:
        return self.host.replace("\0", "@") if self.port is None else f"{self.host}:{self.port}"


class NetworkGrant(NamedTuple):
    """Leave for one of the program's threads to connect, which the runtime has asked for."""

    thread: int
    once: bool = False
    # It only looks a name up. The C library then connects datagram sockets to rank the addresses,
    # and sends nothing on them. An event loop has that done on another thread.
    looks_up: bool = False


class Network:
    """The connections that one run has been granted, and the places where it listens."""

    def __init__(self) -> None:
        self._grants: list[NetworkGrant] = []
        self._served: set[Address] = set()
        self._bound: set[str] = set()  # The inodes of the sockets that the run has bound.

    def grant(self, grant: NetworkGrant) -> None:
        """Let a thread connect."""
        if not (grant.once and grant in self._grants):
            self._grants.append(grant)

    def revoke(self, grant: NetworkGrant) -> None:
        """Take a grant back, if it is still there."""
        with contextlib.suppress(ValueError):
            self._grants.remove(grant)

    def is_granted(self, thread: int, *, is_probe: bool) -> bool:
        """Use up a grant for this connection, if there is one. A probe is a datagram's connect."""
        if (once := NetworkGrant(thread, once=True)) in self._grants:
            self.revoke(once)
            return True
        return NetworkGrant(thread) in self._grants or (
            is_probe and any(g.looks_up for g in self._grants)
        )

    def serves(self, address: Address) -> None:
        """Note that the run listens here."""
        self._served.add(address if address.port is None else Address("", address.port))

    def binds(self, inode: str) -> None:
        """Note a socket that is about to get its port."""
        self._bound.add(inode)

    def is_inside(self, address: Address) -> bool:
        """Return whether a server that the run itself started listens there."""
        if address.port is None:
            return address in self._served
        if not _is_this_machine(address.host):
            return False
        if Address("", address.port) in self._served:
            return True
        return bool(self._bound) and not self._bound.isdisjoint(_sockets_on(address.port))


def is_look_up(address: Address) -> bool:
    """Return whether it is the system's name server, or its cache of hosts and users."""
    if address.port != 53:
        return address.port is None and address.host.startswith(_LOOK_UPS)
    with contextlib.suppress(OSError), open("/etc/resolv.conf") as file:
        return address.host in ("127.0.0.1", *file.read().split())
    return False


@cache
def addresses_of(host: str) -> set[str]:
    """Return the IP addresses of a host name, or none if it does not resolve."""
    with contextlib.suppress(OSError, UnicodeError):
        return {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
    return set()


def _is_this_machine(host: str) -> bool:
    host = host.removeprefix("::ffff:")
    names = ("", "localhost", "::1", "::", "0.0.0.0", socket.gethostname())
    return host in names or (host.startswith("127.") and host.replace(".", "").isdigit())


def _sockets_on(port: int) -> set[str]:
    found = set()
    for table in filter(os.path.exists, (f"/proc/net/{name}" for name in _TABLES)):
        with open(table) as file:
            rows = map(str.split, file)
            found |= {row[9] for row in rows if row[1].endswith(f":{port:04X}")}
    return found
