"""One end of an HTTP/1.1 connection, towards the program or towards a server."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import select
import socket
import ssl
import threading
from base64 import b64encode
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import h11

from playhead.proxy.hosts import client_context

_READ_SIZE = 120_000  # Small enough for the allocator to reuse, where it would map a larger one.
_LONGEST_HEAD = 1 << 20
_PORTS = {"http": 80, "https": 443}
_contexts = cache(client_context)
Via = tuple[tuple[str, int], list[tuple[str, str]]]  # A proxy's address, and its sign-in.


class Gone(ConnectionError):
    """The program has closed its connection."""


class Peer:
    """A socket with the state of its conversation."""

    def __init__(self, connection: socket.socket, role: Any) -> None:
        self.socket, self.sent = connection, 0
        self.http = h11.Connection(role, max_incomplete_event_size=_LONGEST_HEAD)

    def send(self, *events: h11.Event) -> None:
        """Write the events at once."""
        data = b"".join([self.http.send(event) or b"" for event in events])
        self.socket.sendall(data)
        self.sent += len(data)

    def receive(self, waiter: Peer | None = None) -> Any:
        """Return the next event. Raise Gone if the `waiter` for it hangs up first."""
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self._read(waiter))
        return event

    def body(self, waiter: Peer | None = None) -> bytes:
        """Read a message's body to its end."""
        parts = []
        while isinstance(event := self.receive(waiter), h11.Data):
            parts.append(event.data)
        return b"".join(parts)

    def _read(self, waiter: Peer | None) -> bytes:
        if waiter is None:
            return self.socket.recv(_READ_SIZE)
        while True:
            self.socket.setblocking(False)  # What comes first over TLS may be no data.
            try:
                return self.socket.recv(_READ_SIZE)
            except (BlockingIOError, ssl.SSLWantReadError):
                pass
            finally:
                self.socket.setblocking(True)
            if self.socket.fileno() not in readable(self.socket, waiter.socket):
                if waiter.has_hung_up():
                    raise Gone("the program closed the connection")
                return self.socket.recv(_READ_SIZE)

    def has_hung_up(self, seconds: float | None = 0) -> bool:
        """Return whether the other end closes the connection within that time."""
        if not readable(self.socket, seconds=seconds):
            return False
        try:
            return isinstance(self.socket, ssl.SSLSocket) or not self.socket.recv(
                1, socket.MSG_PEEK
            )
        except OSError:
            return True

    def starts_over(self) -> bool:
        """Get ready for another request, and return whether the connection can take one."""
        is_done = self.http.our_state is self.http.their_state is h11.DONE
        if is_done:
            self.http.start_next_cycle()
        return is_done


def readable(*sockets: socket.socket, seconds: float | None = None) -> set[int]:
    """Wait until one of the sockets can be read, and return the descriptors of those that can."""
    waiting = select.poll()
    for each in sockets:
        waiting.register(each, select.POLLIN)
    return {fd for fd, _ in waiting.poll(None if seconds is None else seconds * 1000)}


def splice(program: Peer, server: Peer) -> None:
    """Pass bytes both ways, unread, until both ends have closed."""

    def carry(source: Peer, target: Peer) -> None:
        with contextlib.suppress(OSError):
            data = source.http.trailing_data[0] or source.socket.recv(_READ_SIZE)
            while data:
                target.socket.sendall(data)
                data = source.socket.recv(_READ_SIZE)
        with contextlib.suppress(OSError):
            socket.socket.shutdown(target.socket, socket.SHUT_WR)

    back = threading.Thread(target=carry, args=(server, program), daemon=True)
    back.start()
    carry(program, server)
    back.join()


class Route(NamedTuple):
    """How the program would have reached a server."""

    is_direct: bool = False  # It takes no notice of the variables that name a proxy.
    roots: str = ""  # Authorities that it trusts beside the usual ones, in PEM.
    verifies: bool = True
    via: Via | None = None  # A proxy that it has chosen itself.


class Server(Peer):
    """A connection to a server, through the user's own proxy if there is one.

    With `is_raw` it carries the program's own bytes, and so has no TLS of its own.
    """

    def __init__(self, origin: str, route: Route, *, is_raw: bool = False) -> None:
        self.origin, (scheme, host, port) = origin, split_origin(origin)
        via = route.via or (None if route.is_direct else _users_proxy(scheme, host, port))
        connection = socket.create_connection(via[0] if via else (host, port))
        self.proxy_headers = via[1] if via else []
        self.takes_whole_url = bool(via) and scheme == "http" and not is_raw
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if via and not self.takes_whole_url:
                _tunnel(connection, f"[{host}]" if ":" in host else host, port, self.proxy_headers)
            if scheme == "https" and not is_raw:
                context = _contexts(route.roots, verifies=route.verifies)
                connection = context.wrap_socket(connection, server_hostname=host)
        except BaseException:
            connection.close()
            raise
        super().__init__(connection, h11.CLIENT)


def split_origin(url: str) -> tuple[str, str, int]:
    """Return a URL's scheme, host and port. Raise ValueError if it is not one of HTTP."""
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise ValueError("it is not the address of a server")
    return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]


def usual_origin(url: str) -> str:
    """Return a URL's scheme, host and port as clients write them: without the usual port."""
    scheme, host, port = split_origin(url)
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}" if port == _PORTS[scheme] else f"{scheme}://{host}:{port}"


def _users_proxy(scheme: str, host: str, port: int) -> Via | None:
    """Return the proxy that the user's variables name for a server."""
    if not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from urllib import request

    named = request.getproxies_environment()
    url = named.get(scheme) or named.get("all")
    others = named.get("no", "").replace("*.", ".")
    is_named = request.proxy_bypass_environment(f"{host}:{port}", {"no": others})  # type: ignore[attr-defined]
    if not url or is_named or any(_is_in(host, each.strip()) for each in others.split(",")):
        return None
    parts = urlsplit(url if "://" in url else f"http://{url}")
    login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}".encode()
    headers = [("proxy-authorization", f"Basic {b64encode(login).decode()}")]
    return (parts.hostname or "", parts.port or 80), headers if parts.username else []


def _is_in(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def _tunnel(connection: socket.socket, host: str, port: int, login: list[tuple[str, str]]) -> None:
    proxy, target = Peer(connection, h11.CLIENT), f"{host}:{port}"
    request = h11.Request(method="CONNECT", target=target, headers=[("host", target), *login])
    proxy.send(request, h11.EndOfMessage())
    if (status := getattr(proxy.receive(), "status_code", None)) != 200:
        raise ConnectionRefusedError(f"your own proxy answered {status} for {target}")
