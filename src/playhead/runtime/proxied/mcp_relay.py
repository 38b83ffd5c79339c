"""Stands between a proxied program and an MCP server on its standard streams.

Each request is a step. In a replay the server is never started. A fork starts it at its first live
request, and then makes the handshake that was answered from the recording.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn
from urllib.parse import quote

from playhead.dialects.wire import as_object, parse
from playhead.runtime.context import Where, inside, process
from playhead.runtime.halt import Halt
from playhead.runtime.runs import ActiveRun
from playhead.runtime.transports.exchange import Exchange, start_exchange
from playhead.workspace import handshake, mcp_shims
from playhead.workspace.location import Workspace
from playhead.workspace.settings import Settings

_JSON = [("content-type", "application/json")]


def main(setup: str, name: str, *command: str) -> None:
    """Relay until the program closes the server's input."""
    with open(setup) as file:
        given = process.handshake = json.load(file)["handshake"]
    process.settings, process.is_proxy = Settings(given["settings"]), True
    run = ActiveRun(given["run"], Workspace(given["workspace"]), given.get("channel"))
    others = (each for each in os.get_exec_path() if each != os.path.dirname(setup))
    os.environ |= {"PATH": os.pathsep.join(others), handshake.VARIABLE: ""}
    os.environ.pop(mcp_shims.VARIABLE, None)
    relay = _Relay(Where(run), name, command)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, relay.signalled)
    with contextlib.suppress(Halt, BrokenPipeError):
        relay.serve()
    relay.close()


class _Relay:
    def __init__(self, where: Where, name: str, command: tuple[str, ...]) -> None:
        self._where, self._name, self._command = where, name, command
        self._server: subprocess.Popen[bytes] | None = None
        self._reader = threading.Thread(target=self._read_server, daemon=True)
        self._skipped: list[bytes] = []  # The handshake, which the server has not had.
        self._waiting: dict[str, Callable[[bytes], object]] = {}  # By the request's id.
        self._writing = threading.Lock()

    def serve(self) -> None:
        if not self._where.run.steered:
            self._start()
        for line in sys.stdin.buffer:
            message = as_object(parse(line))
            if "id" in message and "method" in message:
                self._request(message, line)
            elif self._server:
                self._to_server(line)
            elif message.get("method") == "notifications/initialized":
                self._skipped.append(line)

    def _request(self, message: dict[str, Any], line: bytes) -> None:
        url = f"mcp://{quote(self._name, safe='')}/{quote(str(message['method']))}"
        with inside(self._where):
            exchange = start_exchange("POST", url, _JSON, line.strip())
        assert isinstance(exchange, Exchange)
        exchange.effect.answer.wait()
        if exchange.effect.given:
            if message["method"] == "initialize":
                self._skipped.append(line)
            self._answer(exchange, _given(exchange, message["id"]))
            return
        self._start()
        self._waiting[repr(message["id"])] = lambda said: self._answer(exchange, said)
        self._to_server(line)

    def _answer(self, exchange: Exchange, line: bytes) -> None:
        exchange.respond(200, _JSON, lambda _, data: data)
        exchange.feed(line.strip())
        exchange.finish(complete=True)
        exchange.effect.answer.wait()
        self._to_program(line)

    def _start(self) -> None:
        if self._server:
            return
        self._server = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._reader.start()
        for line in self._skipped:
            answered = threading.Event()
            if "id" in (message := json.loads(line)):
                self._waiting[repr(message["id"])] = lambda _, done=answered: done.set()  # type: ignore[misc]
            self._to_server(line)
            if "id" in message:
                answered.wait()

    def _read_server(self) -> NoReturn:
        assert self._server and self._server.stdout
        with contextlib.suppress(Halt, BrokenPipeError):
            for line in self._server.stdout:
                message = as_object(parse(line))
                key = "" if "method" in message else repr(message.get("id"))
                self._waiting.pop(key, self._to_program)(line)
        status = self._server.wait()
        self._where.run.close()
        os._exit(status if status >= 0 else 128 - status)

    def _to_server(self, line: bytes) -> None:
        assert self._server and self._server.stdin
        self._server.stdin.write(line)
        self._server.stdin.flush()

    def _to_program(self, line: bytes) -> None:
        with self._writing:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()

    def signalled(self, number: int, _: object) -> None:
        if self._server is None:
            os._exit(128 + number)
        self._server.send_signal(number)

    def close(self) -> None:
        """Close the server's input, and end as it does."""
        if self._server and self._server.stdin:
            with contextlib.suppress(BrokenPipeError):
                self._server.stdin.close()
            self._reader.join()


def _given(exchange: Exchange, request_id: object) -> bytes:
    """Return the executor's answer as a line for this request."""
    said = as_object(parse(exchange.effect.decision.payload))
    if "result" not in said:
        error = said.get("error") or exchange.effect.decision.record.get("error")
        said = {"error": {"code": -32603, "message": "It failed.", **as_object(error)}}
    return json.dumps({**said, "jsonrpc": "2.0", "id": request_id}).encode() + b"\n"
