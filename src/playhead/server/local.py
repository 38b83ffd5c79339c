"""The server for one person: on loopback, behind a token."""

from __future__ import annotations

import gc
import secrets
import socket
import threading
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request

from playhead.model.errors import PlayheadError
from playhead.server.access import Access, Gate, Refused

_LOOPBACK = "127.0.0.1"
_OWN_NAMES = (_LOOPBACK, "localhost", "[::1]")
_USUAL_PORT = 7529


def new_token() -> str:
    """Return a random token for one start of the server."""
    return secrets.token_urlsafe(24)


def token_gate(token: str, access: Access) -> Gate:
    """Return a gate that admits only requests to localhost that carry the token.

    The token travels in a header. A cookie would also go to every other port of this host.
    """

    async def gate(request: Request) -> Access:
        host = request.headers.get("host", "")
        # Any port will do, since a tunnel may change it.
        if host not in _OWN_NAMES and host.rpartition(":")[0] not in _OWN_NAMES:
            raise Refused(403, "This server answers only as localhost.", _USE_THE_ADDRESS)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            raise Refused(403, "Pages of other sites may not use this server.", _USE_THE_ADDRESS)
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(given.encode(), token.encode()):
            raise Refused(401, "The token is missing, or is not this server's.", _USE_THE_ADDRESS)
        return access

    return gate


_USE_THE_ADDRESS = "Open the whole address that `playhead ui` printed. Each start has a new token."


def listen(port: int | None, host: str = _LOOPBACK) -> socket.socket:
    """Open a listening socket. With no port, use the usual one, or a free one if it is taken."""
    place = (host, _USUAL_PORT if port is None else port)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(place, family=family, backlog=2048)
    except OSError as error:
        if port is None:
            return listen(0, host)
        raise PlayheadError(
            f"Cannot listen on port {port} of {host}: {str(error.strerror).partition(' (')[0]}.",
            "Give another --port, or --port 0 for a free one.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket, token: str, view: str = "") -> str:
    """Return the URL that opens the page. `view` is what follows the `#`."""
    home = urlsplit(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
    return home._replace(query=f"token={token}", fragment=view).geturl()


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Serve until Ctrl-C or SIGTERM. Uvicorn raises it again, so tidy up in `on_shutdown`."""
    # Loading a long run makes many objects and no garbage. Looking for some is a waste.
    gc.freeze()
    gc.set_threshold(200_000)
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=2,
        # Longer than httpx and nginx keep an idle connection, or we would close one as they send.
        timeout_keep_alive=75,
    )
    app.state.stopping = stopping = threading.Event()

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            stopping.set()  # Ends the event streams, which uvicorn is about to wait for.
            await super().shutdown(sockets)

    Server(config).run([listener])
