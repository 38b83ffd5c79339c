"""Gives the proxy to a child that is not Python, so that its model calls are steps of the run."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache

from playhead.redact.variables import dotenv_variables
from playhead.runtime.context import Where, process, unrecorded
from playhead.workspace.proxy_variables import HOST, Place, runs_elsewhere, through_proxy

# Any child gets the address variables and Node's hook. These get the variables of an HTTP proxy
# too, which not every program can use, and which would outlast the run in a daemon.
_AGENTS = (
    r"(?<![\w.-])(?:claude|codex|gemini|opencode|goose|amp|crush|cursor-agent|copilot|qwen|droid"
    r"|aichat|mods|bun|deno)(?![\w./-])"
)


def place_of(where: Where) -> Place:
    """Return a place in the form that the proxy is told it."""
    return Place(where.run.id, where.step, where.tool, where.strand, is_guest=True)


def environment_for(
    child: Where, words: list[str], environ: Mapping[str, str], cwd: str
) -> dict[str, str]:
    """Return the environment in which a child's calls are recorded at its place."""
    if runs_elsewhere(" ".join(words)):
        return dict(environ)
    proxy = process.handshake["proxy"]
    child.run.secrets.learn(proxy["secret"])
    trust = _trust() if re.search(_AGENTS, " ".join(words)) else None
    if trust:
        from playhead.workspace.mcp_shims import for_agent

        with unrecorded():
            environ = for_agent(words, environ, cwd, process.handshake)
    # At the lower levels, listing a directory may be refused, and no such child calls a model.
    with unrecorded():
        level = process.handshake["sandbox"]["level"] if "sandbox" in process.handshake else None
        loaded = dotenv_variables(cwd) if level in (None, "sandbox") else ()
    return through_proxy(environ, proxy, place_of(child), trust, loaded)


@cache
def _trust() -> dict[str, str] | None:
    """Ask the proxy for the variables with which its certificates are trusted."""
    import socket

    proxy = process.handshake["proxy"]
    with unrecorded(), socket.socket() as connection:
        if connection.connect_ex((HOST, proxy["port"])):  # This process has outlived its run.
            return None
        connection.sendall(f"GET /{proxy['secret']}/trust HTTP/1.0\r\n\r\n".encode())
        with connection.makefile("rb") as response:
            found: dict[str, str] | None = json.loads(response.read().partition(b"\r\n\r\n")[2])
    return found
