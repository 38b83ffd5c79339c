"""The proxy's process: accepts connections, and finds out whose each request is and where it goes.

A request shows the secret in one of three ways: at the start of its path, as the password for an
HTTP proxy, or in the line with which Node's hook opens a connection.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import re
import signal
import socket
import ssl
import sys
import threading
import time
from base64 import b64decode
from typing import Any

import h11

from playhead.proxy.calls import Call, Carrier, ask_to_connect, headers_of
from playhead.proxy.hook import serve_hook
from playhead.proxy.peer import Peer, Route, Server, readable, splice, split_origin, usual_origin
from playhead.proxy.receipts import receipts
from playhead.proxy.session import Session
from playhead.runtime.context import process
from playhead.runtime.halt import Halt
from playhead.workspace.proxy_variables import HOST, Place, without_proxy
from playhead.workspace.settings import Settings

_THROUGH = re.compile(r"/(\w+)/(?:(https?)/(.+)|trust)")
_TLS_HANDSHAKE, _GREETING = b"\x16", b"{"  # Their first bytes.
_ONLY_H2 = re.compile(rb"\x00\x10\x00.\x00.(?:\x08grpc-exp)?\x02h2", re.DOTALL)  # In its ALPN.
_LONGEST_GREETING = 1 << 22
_SECONDS_TO_DRAIN = 1
_SECONDS_TO_SPEAK = 5


def main() -> None:
    """Serve until the launcher closes its end of the pair of sockets, or dies."""
    setup = json.load(sys.stdin)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    process.handshake, process.is_proxy = setup["handshake"], True
    process.settings = Settings(process.handshake["settings"])
    listener, launcher = (socket.socket(fileno=setup[name]) for name in ("listener", "launcher"))
    session, threads = Session(setup), list[threading.Thread]()
    if setup["watched"]:
        session.watch(setup["watched"])
        launcher.send(b".")
    gc.freeze()

    def serve(connection: socket.socket) -> None:
        try:
            _Connection(session, connection).serve()
        except Halt:  # The connection stays open: the program would take its end for an error.
            launcher.send(b"!")
            threading.Event().wait()

    while listener.fileno() in readable(listener, launcher):
        with contextlib.suppress(ConnectionError):
            thread = threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True)
            threads = [*filter(threading.Thread.is_alive, threads), thread]
            thread.start()
    end = time.monotonic() + _SECONDS_TO_DRAIN * ("channel" not in process.handshake)
    for thread in threads:
        thread.join(max(0, end - time.monotonic()))
    session.close()
    os._exit(0)


class _Connection:
    """One of the program's connections."""

    def __init__(self, session: Session, connection: socket.socket) -> None:
        self._session, self._carrier = session, Carrier(Peer(connection, h11.SERVER))
        self._own = f"http://{HOST}:{session.address['port']}"
        self._place: Place | None = None  # Both are known inside a tunnel.
        self._origin = ""

    def serve(self) -> None:
        """Answer requests until either side ends the connection."""
        try:
            connection = self._carrier.program.socket
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if connection.recv(1, socket.MSG_PEEK) != _GREETING or self._greeted():
                while self._request():
                    pass
        except (OSError, ValueError, h11.ProtocolError):
            pass  # The program learns of it from the connection's end.
        except Exception as error:
            self._session.where(Place()).run.fault(error)
        self._carrier.close()
        self._carrier.program.socket.close()

    def _greeted(self) -> bool:
        """Read the line with which Node's hook begins, and return whether HTTP follows."""
        said, rest = self._greeting()
        if (place := self._session.place(str(said.get("token")))) is None:
            return False
        if "origin" not in said:
            serve_hook(self._session, place, self._carrier.program.socket, rest)
            return False
        self._place, self._origin = place, usual_origin(said["origin"])
        if said.get("receipts"):
            self._carrier.port = self._carrier.program.socket.getpeername()[1]
            receipts.note(self._carrier.port, 0)
        self._go_on_as(said, rest)
        return True

    def _greeting(self) -> tuple[dict[str, Any], bytes]:
        data = b""
        while b"\n" not in data and len(data) < _LONGEST_GREETING:
            if not (more := self._carrier.program.socket.recv(1 << 16)):
                break
            data += more
        line, _, rest = data.partition(b"\n")
        return json.loads(line), rest

    def _go_on_as(self, said: dict[str, Any], rest: bytes) -> None:
        carrier = self._carrier
        carrier.route = Route(said["direct"], said["roots"], said["verifies"], carrier.route.via)
        carrier.is_from_hook = True
        if rest:
            carrier.program.http.receive_data(rest)

    def _request(self) -> bool:
        """Answer one request, and return whether another may follow."""
        carrier, program = self._carrier, self._carrier.program
        if not isinstance(request := program.receive(), h11.Request):
            return False
        method, url, headers = request.method.decode(), request.target.decode(), headers_of(request)
        place = self._place or self._session.place(_password(headers))
        if carrier.is_from_hook and not url.startswith("/") and self._origin != self._own:
            # Node takes this connection for one to the user's own proxy.
            login = [each for each in headers if each[0] == "proxy-authorization"]
            carrier.route = carrier.route._replace(via=(split_origin(self._origin)[1:], login))
        url = (self._origin + url if url.startswith("/") else url).removeprefix(self._own)
        if through := _THROUGH.fullmatch(url):
            place, url = self._session.place(through[1]), f"{through[2]}://{through[3]}"
        if place is None or url.startswith("/"):
            asks = ("proxy-authenticate", 'Basic realm="playhead"')
            status = 403 if through or url.startswith("/") else 407
            carrier.reply(status, b"This is the proxy of one Playhead run.\n", asks)
            return False
        if program.http.they_are_waiting_for_100_continue:
            program.send(h11.InformationalResponse(status_code=100, headers=[]))
        body = program.body()
        if method == "CONNECT":
            return self._tunnel(place, url)
        if through and not through[2]:
            carrier.reply(200, json.dumps(self._session.trust()).encode())
            return False
        host = url.split("/")[2].partition("?")[0]
        if through or "host" not in dict(headers):
            headers = [("host", host), *(each for each in headers if each[0] != "host")]
        call = Call(method, url, headers, without_proxy(self._session.address, body))
        carrier.carry(self._session.where(place), call, is_guest=place.is_guest)
        return program.starts_over()

    def _tunnel(self, place: Place, target: str) -> bool:
        """Answer a CONNECT, and return whether requests that the proxy can read follow."""
        carrier, program = self._carrier, self._carrier.program
        origin, host = usual_origin(f"https://{target}"), target.rpartition(":")[0].strip("[]")
        where, opened = self._session.where(place), h11.Response(status_code=200, headers=[])
        context = None if carrier.is_from_hook else self._session.context_for(host.lower())
        if not (context or carrier.is_from_hook or _is_plain(host, target)):
            ask_to_connect(where, origin)
            with (server := Server(origin, carrier.route, is_raw=True)).socket:
                program.send(opened)
                splice(program, server)
            return False
        program.send(opened)
        first = _first_byte(program.socket)
        carrier.program = Peer(program.socket, h11.SERVER)
        self._place, self._origin = place, origin
        if first == _GREETING and carrier.is_from_hook:
            self._go_on_as(*self._greeting())
        elif first.isupper():  # The name of a method.
            self._origin = usual_origin(f"http://{target}")
        elif context and first == _TLS_HANDSHAKE and not _needs_http2(program.socket):
            try:
                carrier.program.socket = context.wrap_socket(program.socket, server_side=True)
            except ssl.SSLError as error:
                if "ALERT" in str(error.reason):
                    self._session.was_distrusted(where, host.lower())
                raise
        else:
            ask_to_connect(where, origin)
            with (server := Server(origin, carrier.route, is_raw=True)).socket:
                splice(program, server)
            return False
        return True


def _first_byte(connection: socket.socket) -> bytes:
    """Return what the program begins with, or nothing if it waits for the server to speak first."""
    has_spoken = readable(connection, seconds=_SECONDS_TO_SPEAK)
    return connection.recv(1, socket.MSG_PEEK) if has_spoken else b""


def _needs_http2(connection: socket.socket) -> bool:
    """Return whether the start of a TLS handshake offers only HTTP/2, as that of gRPC does."""
    hello = connection.recv(1 << 14, socket.MSG_PEEK)
    return b"\x08http/1.1" not in hello and bool(_ONLY_H2.search(hello))


def _is_plain(host: str, target: str) -> bool:
    """Return whether a tunnel may well carry plain HTTP, which some clients send through one."""
    return target.endswith(":80") or host in ("localhost", "::1") or host.startswith("127.")


def _password(headers: list[tuple[str, str]]) -> str:
    login = dict(headers).get("proxy-authorization", "").rpartition(" ")[2]
    return b64decode(login).decode().partition(":")[2]
