"""Leads the model calls of libcurl's bindings, and of a bare socket, to the proxy.

No hook can read these in the process. Their other traffic is left as it is.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from types import ModuleType
from typing import Any

from playhead.runtime import audit
from playhead.runtime.context import Where, current, position, process, unrecorded
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch

_MODEL_PATH = (
    r"(?:/(?:completions|responses|v1/messages|embeddings|api/chat|api/generate|converse[\w-]*)"
    r"|:(?:stream)?(?:[gG]enerateContent|[rR]awPredict))/?(?:[? ]|$)"
)
# Options of libcurl. With these the proxy could not reach the server as libcurl would.
_URL, _NO_PROXY, _CA_INFO, _VERIFIES = 10002, 10177, 10065, 64
_OWN_WAYS = (10004, 10025, 10097, 10203, 10231, 10243)  # A proxy, a certificate, an address.


def install(module: ModuleType) -> None:
    if "proxy" not in process.handshake or process.handshake.get("older"):
        return
    if module.__name__ == "socket":
        _Sockets(module)
    else:
        patch(module.Curl, "setopt", _setopt)


def _door(where: Where) -> tuple[Any, Any]:
    from playhead.runtime.processes.proxied import place_of

    where.run.secrets.learn(process.handshake["proxy"]["secret"])
    return process.handshake["proxy"], place_of(where)


def _setopt(setopt: Any, curl: Any, option: int, value: Any) -> Any:
    result, where = setopt(curl, option, value), current()
    if option == _URL:
        curl._playhead_url = None
        url = os.fsdecode(value or "")
        is_led = where and url.startswith("http") and re.search(_MODEL_PATH, url)
        if where and is_led and not getattr(curl, "_playhead_has_own_way", False):
            from playhead.workspace.proxy_variables import HOST, can_forward, url_through

            if can_forward(os.environ, process.handshake["proxy"]) and "@" not in url.split("/")[2]:
                curl._playhead_url = value
                setopt(curl, option, url_through(*_door(where), url).encode())
                others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
                setopt(curl, _NO_PROXY, ",".join(filter(None, (HOST, others))).encode())
    elif _is_own_way(option, value):
        curl._playhead_has_own_way = True
        if given := getattr(curl, "_playhead_url", None):
            setopt(curl, _URL, given)
    return result


def _is_own_way(option: int, value: Any) -> bool:
    if option == _CA_INFO and value:
        from ssl import get_default_verify_paths

        path = os.fsdecode(value)
        known = (get_default_verify_paths().cafile, *os.environ.values())
        return path not in known and not path.endswith("cacert.pem")  # certifi's.
    return bool(value) if option in _OWN_WAYS else option == _VERIFIES and not value


def _was_called(address: Any) -> bool:
    """Return whether the recording may have a bare socket's model call to this address."""
    if not (isinstance(address, tuple) and current()):
        return False
    from urllib.parse import urlsplit

    from playhead.workspace.proxy_variables import names_a_provider

    named = [url for name, url in os.environ.items() if names_a_provider(name, url)]
    for url in map(urlsplit, (*process.handshake["proxied"], *named)):
        host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        is_a_number = ":" in host or host.replace(".", "").isdigit()  # It was looked up by then.
        if str(address[1]) == str(port) and (is_a_number or address[0] == host):
            return True
    return False


class _Sockets:
    """Watches the first bytes on a socket, and swaps it for one to the proxy if they call a model.

    In a replay, a connection to where the recording has such a call goes to the proxy at once.
    """

    def __init__(self, socket: Any) -> None:
        self._socket = socket
        self._classes: dict[type, type] = {}
        self._held: set[int] = set()  # The descriptors that lead to the proxy, and wait.
        self._origins: dict[int, tuple[str, int]] = {}  # By descriptor.
        audit.on(("socket.connect",), self._connects)
        when_imported("ssl", lambda ssl: patch(ssl.SSLContext, "wrap_socket", self._wrap))
        if process.handshake.get("proxied"):
            patch(socket, "create_connection", self._create)
            patch(socket.socket, "connect", self._connect)
            when_imported("ssl", lambda ssl: patch(ssl.SSLSocket, "connect", self._connect))

    def _create(self, create: Any, address: Any, *args: Any, **options: Any) -> Any:
        if not _was_called(address):
            return create(address, *args, **options)
        return self._hold(self._socket.socket(), address)

    def _connect(self, connect: Any, connection: Any, address: Any) -> None:
        is_plain = connection.family == self._socket.AF_INET and connection.gettimeout() != 0
        if is_plain and _was_called(address):
            self._hold(connection, address)
        else:
            connect(connection, address)

    def _hold(self, connection: Any, address: Any) -> Any:
        """Connect to the proxy, and leave it to the first bytes what becomes of the connection."""
        with unrecorded():
            self._socket.socket.connect(
                connection, ("127.0.0.1", process.handshake["proxy"]["port"])
            )
        self._watch(connection, (address[0], int(address[1])))
        self._held.add(connection.fileno())
        return connection

    def _connects(self, event: str, args: tuple[Any, ...]) -> None:
        connection, address = args
        if isinstance(address, tuple) and current() and connection.gettimeout() != 0:
            self._held.discard(connection.fileno())
            self._watch(connection, (str(address[0]), address[1]))

    def _watch(self, connection: Any, origin: tuple[str, int]) -> None:
        kind = type(connection)
        if kind.__module__ not in ("socket", "ssl") or connection.type != self._socket.SOCK_STREAM:
            return
        if kind not in self._classes:
            methods = {name: self._first(kind, name) for name in ("send", "sendall")}
            self._classes[kind] = type(kind.__name__, (kind,), {"__slots__": (), **methods})
        connection.__class__ = self._classes[kind]
        self._origins[connection.fileno()] = origin

    def _first(self, kind: type, name: str) -> Any:
        def send(connection: Any, data: Any, *rest: Any) -> Any:
            connection.__class__ = kind
            origin, where = self._origins.pop(connection.fileno(), None), current()
            line = bytes(memoryview(data)[:1000]).partition(b"\r\n")[0].decode("latin-1")
            if origin and where and line.startswith("POST /") and re.search(_MODEL_PATH, line):
                self._swap(connection, where, origin)
            elif origin and connection.fileno() in self._held:
                from playhead.runtime.guard import connecting

                connecting(*origin, once=False)
                self._swap(connection, where or position(), origin)
            return getattr(connection, name)(data, *rest)

        return send

    def _wrap(self, wrap: Any, context: Any, sock: Any, *args: Any, **options: Any) -> Any:
        origin = self._origins.get(sock.fileno()) if type(sock) in self._classes.values() else None
        if origin and sock.fileno() in self._held:
            options["do_handshake_on_connect"] = False
        secure = wrap(context, sock, *args, **options)
        if origin:
            self._watch(secure, origin)
        return secure

    def _swap(self, connection: Any, where: Any, origin: tuple[str, int]) -> None:
        from playhead.workspace.proxy_variables import HOST, token

        proxy, place = _door(where)
        context = getattr(connection, "context", None)
        host = getattr(connection, "server_hostname", None) or origin[0]
        host = f"[{host}]" if ":" in host else host
        greeting = {
            "token": token(proxy, place),
            "origin": f"{'https' if context else 'http'}://{host}:{origin[1]}",
            "direct": True,
            "roots": "",
            "verifies": bool(context and context.verify_mode),
        }
        with unrecorded(), self._socket.create_connection((HOST, proxy["port"])) as ours:
            ours.sendall(json.dumps(greeting).encode() + b"\n")
            os.dup2(ours.fileno(), connection.fileno(), inheritable=False)
        connection.settimeout(connection.gettimeout())
        with contextlib.suppress(AttributeError):
            connection._sslobj = None
