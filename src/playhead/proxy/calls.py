"""Carries one HTTP call as a step: it is answered by the executor, or sent on and recorded."""

from __future__ import annotations

import contextlib
import errno
import re
import ssl
import threading
from collections.abc import Iterator
from http import HTTPStatus
from typing import NamedTuple

import h11

from playhead import dialects
from playhead.proxy import code_assist
from playhead.proxy.peer import Gone, Peer, Route, Server, readable, splice, split_origin
from playhead.proxy.receipts import receipts
from playhead.runtime.channel import handing_over
from playhead.runtime.context import Where, inside, warn
from playhead.runtime.transports import http1
from playhead.runtime.transports.exchange import SOURCE_HEADER, Exchange, start_exchange
from playhead.runtime.transports.routes import route as route_of

Headers = list[tuple[str, str]]

_OF_ONE_HOP = frozenset(
    ("connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade")
) | {"http2-settings", "transfer-encoding", "expect"}
# SDKs act on this event, and do not wait for the stream's end.
_LAST_EVENT = re.compile(
    rb"(?:^|\n)(?:data: ?\[DONE\]|event: ?(?:message_stop|response\.completed))\r?\n"
)
_MOST_HELD = 1 << 20  # A response of known length up to this is stored before it is passed on.
_SECONDS_TO_HANG_UP = 5
_SECONDS_FOR_A_TURN = 2
_ending = threading.Lock()
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_agents: set[tuple[str, str]] = set()  # The run and strand of each guest that has called a model.


class Call(NamedTuple):
    """A request as the program would have sent it to its server."""

    method: str
    url: str
    headers: Headers  # With names in lower case.
    body: bytes


class Carrier:
    """Carries the calls of one of the program's connections, and keeps one to their server."""

    def __init__(self, program: Peer) -> None:
        self.program, self.route = program, Route()
        self.is_from_hook = False  # Node's, which can be told why a server was not reached.
        self.port = 0  # The program's, if it says how much it has read.
        self._server: Server | None = None
        self._envelope: code_assist.Envelope | None = None  # Of the call under way.

    def close(self) -> None:
        if self._server:
            self._server.socket.close()
        self._server = None

    def carry(self, where: Where, call: Call, *, is_guest: bool) -> None:
        """Answer one call. After an error the program's connection is of no more use."""
        if dict(call.headers).get("upgrade", "h2c") != "h2c":
            self._upgrade(where, call)
            return
        call = call._replace(headers=[each for each in call.headers if each[0] not in _OF_ONE_HOP])
        encoding = dict(call.headers).get("content-encoding", "")
        body = decompress(encoding, call.body) if encoding else call.body
        if is_guest and not _is_an_agent(where, call, body):
            ask_to_connect(where, call.url)
            self._forward(call, None)
            return
        self._envelope = code_assist.envelope_of(call.url, body)
        url, body = self._envelope.opened() if self._envelope else (call.url, body)
        if (
            not where.run.steered
            and self._is_open_to(url)
            and dialects.recognize(call.method, url, body)
        ):
            self._send(_unencoded(call))  # The step is then stored while the server works.
        with inside(where):
            exchange = start_exchange(call.method, url, call.headers, body)
        if isinstance(exchange, bytes):
            self.reply(200, exchange)
        elif exchange is None:
            self._forward(call, None)
        else:
            self._step(exchange, call)

    def reply(self, status: int, body: bytes, *headers: tuple[str, str]) -> None:
        """Answer in the proxy's own name."""
        head = _head(status, [("content-length", str(len(body))), *headers])
        self.program.send(head, h11.Data(data=body), h11.EndOfMessage())

    def _step(self, exchange: Exchange, call: Call) -> None:
        exchange.effect.answer.wait()
        if exchange.effect.given:
            self._give(exchange, call.method)
            return
        if edited := exchange.edited(call.url, call.headers):
            url, headers, body = edited
            if self._envelope:
                inner = url if url != call.url else self._envelope.opened()[0]
                url, body = call.url, self._envelope.closed(inner, body)
            headers.pop("content-encoding", None)
            call = Call(call.method, url, list(headers.items()), body)
        try:
            self._forward(_unencoded(call), exchange)
        except (OSError, h11.ProtocolError) as error:
            has_begun = self.program.http.our_state is not h11.SEND_RESPONSE
            if isinstance(error, h11.ProtocolError):
                error = ConnectionResetError(errno.ECONNRESET, str(error))
            _finish(exchange, error=None if isinstance(error, Gone) and has_begun else error)
            if isinstance(error, ssl.SSLError):  # The program is told only that its call failed.
                warn(f"the proxy could not reach {split_origin(call.url)[1]}: {error}")
            raise

    def _give(self, exchange: Exchange, method: str) -> None:
        record, given = exchange.effect.decision.record, exchange.given_response()
        error = record.get("error")
        if given is None:
            if error and error["type"].endswith(":Gone"):  # It is to give up again by itself.
                self.program.has_hung_up(record.get("seconds", 0) + _SECONDS_TO_HANG_UP)
            _finish(exchange)
            self._tell(f"{error and error['type']} {error and error['message']}")
            raise Gone
        status, headers, chunks = given
        if self._envelope:
            chunks = [code_assist.enclosed(b"".join(chunks))]
            headers = [each for each in headers if each[0] != "content-length"]
        exchange.respond(status, headers, decompress)
        for chunk in chunks:
            exchange.feed(chunk)
        events = [_head(status, headers), *(h11.Data(data=chunk) for chunk in chunks)]
        is_cut_off = bool(error or record.get("partial"))
        self._hand_over(exchange, events if is_cut_off else [*events, h11.EndOfMessage()])
        if record.get("partial"):
            # A subscription stays open. Any other was left by the program, and has to be again.
            is_subscription = method == "GET" and "event-stream" in dict(headers).get(
                "content-type", ""
            )
            patience = None if is_subscription else record.get("seconds", 0) + _SECONDS_TO_HANG_UP
            if not self.program.has_hung_up(patience):
                exchange.after_given_chunks()
        if is_cut_off:
            raise Gone

    def _hand_over(self, exchange: Exchange, events: list[h11.Event]) -> None:
        """End a step, and give the program what it lacks of the response before any other's end.

        The order in which steps end is then the one in which the program sees their results.
        """
        if sum(len(each.data) for each in events if isinstance(each, h11.Data)) > _MOST_HELD:
            _finish(exchange, complete=True)  # Sending may take as long as the program likes.
            self._pass_on(events)
            return
        with handing_over() if exchange.effect.where.run.steered else _one_at_a_time():
            _finish(exchange, complete=True)
            if self.port:
                receipts.wait(self.port)
            self._pass_on(events)
            if self.port:
                receipts.expect(self.port, self.program.sent)

    def _forward(self, call: Call, exchange: Exchange | None) -> None:
        server, response = self._ask(call)
        headers = headers_of(response)
        if exchange:
            exchange.respond(response.status_code, headers, decompress)
        head = _head(response.status_code, [each for each in headers if each[0] not in _OF_ONE_HOP])
        length = int(dict(headers).get("content-length", _MOST_HELD))
        held: list[h11.Event] = [head]
        # A program starts a tool as soon as it has read the call, which may not be allowed.
        is_held_whole = exchange is not None and exchange.may_be_refused
        is_ending = False
        while True:
            if (event := server.http.next_event()) is h11.NEED_DATA:
                if length >= _MOST_HELD and not is_held_whole:
                    self._pass_on(held)
                event = server.receive(self.program)
            if not isinstance(event, h11.Data):
                break
            held.append(event)
            if exchange and not exchange.effect.ended:
                exchange.feed(chunk := bytes(event.data))
                is_ending = is_ending or (length >= _MOST_HELD and bool(_LAST_EVENT.search(chunk)))
                if is_ending and chunk.endswith((b"\n\n", b"\r\n\r\n")):
                    self._hand_over(exchange, held)
        held.append(h11.EndOfMessage())
        if exchange and not exchange.effect.ended:
            self._hand_over(exchange, held)
        else:
            self._pass_on(held)
        if not server.starts_over():
            self.close()

    def _pass_on(self, events: list[h11.Event]) -> None:
        try:
            self.program.send(*events)
        except OSError as error:
            raise Gone("the program closed the connection") from error
        events.clear()

    def _ask(self, call: Call) -> tuple[Server, h11.Response]:
        """Send a request unless that is done. Return the connection, and the response's head."""
        server = self._server
        if server is None or server.http.our_state is h11.IDLE:
            if not self._is_open_to(call.url):
                self.close()
                self._server = self._connect(_split(call.url)[0])
            server = self._send(call)
        while (response := server.receive(self.program)).status_code in (100, 102, 103):
            pass
        return server, response

    def _is_open_to(self, url: str) -> bool:
        server = self._server
        is_same = server and server.origin == _split(url)[0]
        return bool(server and is_same and not readable(server.socket, seconds=0))

    def _send(self, call: Call) -> Server:
        server, path = self._server, _split(call.url)[1]
        assert server
        headers = [
            each for each in call.headers if each[0] not in ("content-length", SOURCE_HEADER)
        ]
        if call.body or "content-length" in dict(call.headers):
            headers.append(("content-length", str(len(call.body))))
        if server.takes_whole_url:
            path, headers = call.url, headers + server.proxy_headers
        request = h11.Request(method=call.method, target=path, headers=_encoded(headers))
        # A server may answer and close before it has read all, as with 413.
        with contextlib.suppress(OSError):
            server.send(request, h11.Data(data=call.body), h11.EndOfMessage())
        return server

    def _connect(self, origin: str) -> Server:
        try:
            return Server(origin, self.route)
        except OSError as error:
            self._tell(f"{type(error).__name__} {error}")
            raise

    def _tell(self, error: str) -> None:
        if self.is_from_hook:
            self.program.socket.sendall(f"PLAYHEAD {error}".encode())

    def _upgrade(self, where: Where, call: Call) -> None:
        """Pass a WebSocket on, unrecorded, unless its client can fall back to HTTP."""
        if call.url.partition("?")[0].endswith("/responses") and not self.is_from_hook:
            self.reply(426, b"")
            return
        from playhead.runtime.transports.unseen import unseen

        with inside(where):
            unseen("WebSocket", call.url)
        own = [each for each in call.headers if not each[0].startswith("proxy-")]
        server, response = self._ask(call._replace(headers=own))
        if response.status_code == 101:
            self.program.send(response)
            splice(self.program, server)
        else:
            self.program.send(response, h11.Data(data=server.body()), h11.EndOfMessage())
        self.close()


def ask_to_connect(where: Where, url: str) -> None:
    """Put a connection that is no step to the executor. Return only if it may be made."""
    _, host, port = split_origin(url)
    with inside(where._replace(access="child")):
        if not where.run.controlled:
            from playhead.runtime import reach

            reach.note("net", f"port {port}")
            return
        way = route_of("GET", f"{_split(url)[0]}/", "", b"")
        if isinstance(way, bytes):
            raise Gone  # Telemetry, which a replay must not send again.
        if way == "step":
            from playhead.runtime.guard import Abandoned, ask

            try:
                action = f"connect to {host}:{port}"
                ask("connect", action, host=host, port=port, step=where.step, is_tunnel=True)
            except Abandoned:
                raise Gone from None


def _is_an_agent(where: Where, call: Call, body: bytes) -> bool:
    """Return whether a Python program's child has called a model or an MCP server, now or earlier.

    Until then its calls are no steps, so that one such as `curl` is replayed as a whole.
    """
    guest = (where.run.id, where.strand)
    greets_mcp = b'"jsonrpc"' in body[:2000] and b"protocolVersion" in body[:2000]
    if guest not in _agents and (greets_mcp or dialects.recognize(call.method, call.url, body)):
        _agents.add(guest)
    return guest in _agents


@contextlib.contextmanager
def _one_at_a_time() -> Iterator[None]:
    is_held = _ending.acquire(timeout=_SECONDS_FOR_A_TURN)
    try:
        yield
    finally:
        if is_held:
            _ending.release()


def _finish(exchange: Exchange, *, complete: bool = False, error: Exception | None = None) -> None:
    with inside(exchange.effect.where):
        exchange.finish(complete=complete, error=error)
    exchange.effect.answer.wait()


def _unencoded(call: Call) -> Call:
    """Ask for a response that is not compressed, whose chunks can then be stored."""
    headers = [(n, "identity" if n == "accept-encoding" else v) for n, v in call.headers]
    return call._replace(headers=headers)


def _split(url: str) -> tuple[str, str]:
    found = re.match(r"([^/]*//[^/?]*)/?(.*)", url)
    assert found
    return found[1], f"/{found[2]}"


def headers_of(message: h11.Request | h11.Response) -> Headers:
    """Return a message's headers as text."""
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in message.headers]


def _encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers]


def _head(status: int, headers: Headers) -> h11.Response:
    reason = _PHRASES.get(status, "")
    return h11.Response(status_code=status, headers=_encoded(headers), reason=reason)


def decompress(encoding: str, data: bytes) -> bytes:
    """Return a body without its content encoding, or as it is if that cannot be undone."""
    if encoding == "zstd":
        import zstandard

        with contextlib.suppress(zstandard.ZstdError):
            return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    return http1.decompress(encoding, data)
