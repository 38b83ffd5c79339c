"""Answers Node's hook about all that is no HTTP call: clock and random values, output, children.

Each message is a line of JSON. The hook waits for a line in return only if it says `waits`.
"""

from __future__ import annotations

import json
import socket
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from playhead.proxy.receipts import receipts
from playhead.proxy.session import Session
from playhead.redact.variables import dotenv_variables
from playhead.runtime.context import Where
from playhead.workspace.proxy_variables import Place, runs_elsewhere, through_proxy


def serve_hook(session: Session, place: Place, connection: socket.socket, first: bytes) -> None:
    """Answer one Node thread's messages, of which `first` has the beginning, until it ends."""
    where = session.where(place)
    for message in map(json.loads, _lines(connection, first)):
        answer = _answer(session, place, where, message)
        if message["waits"]:
            connection.sendall(json.dumps(answer).encode() + b"\n")


def _lines(connection: socket.socket, data: bytes) -> Iterator[bytes]:
    parts: list[bytes] = []
    while data := data or connection.recv(1 << 16):
        *ends, rest = data.split(b"\n")
        for end in ends:
            yield b"".join((*parts, end))
            parts.clear()
        parts.append(rest)
        data = b""


def _answer(session: Session, place: Place, where: Where, message: dict[str, Any]) -> Any:
    run, at, strand = where.run, message["at"], where.strand + message["thread"]
    match message["t"]:
        case "draw":
            site, value = f"{strand}|{message['site']}", message["value"]
            said = run.send(
                {"t": "draw", "scope": where.tool, "site": site, "value": value, "at": at}
            )
            return said.record.get("value")
        case "read":
            receipts.note(message["port"], message["size"])
            return None
        case "out":
            run.report_once("printed")
            data = b64decode(message["data"])
            said = run.send({"t": "out", "scope": where.tool, "strand": strand, "at": at}, data)
            return "withheld" in said.record
        case "child" if runs_elsewhere(message["command"]):
            return message["environ"]
        case "child":
            child = place._replace(strand=f"{strand}/{message['name']}")
            trust = session.trust() if message["trusts"] else None
            return through_proxy(
                message["environ"], session.address, child, trust, dotenv_variables(".")
            )
    raise ValueError(message["t"])
