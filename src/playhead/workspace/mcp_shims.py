"""Puts a relay between a proxied program and each MCP server that it starts.

A command that is looked up on PATH finds a script first, which starts the relay if the arguments
are those of a server. A Python that is named by its path finds out for itself, as it starts.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from playhead.workspace import tool_marks
from playhead.workspace.agent_settings import hosts_in, mcp_servers_in, settings_of
from playhead.workspace.handshake import PACKAGE

if TYPE_CHECKING:
    from playhead.protocol import Handshake

VARIABLE = "_PLAYHEAD_MCP"  # The path of a file with the run's handshake and the servers.
_FILLED_IN = r"\$\{[^}]*\}|\$\w+|\{env:\w+\}"  # The program puts a variable's value there.
_MAIN = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from playhead.runtime.proxied.mcp_relay import main; main(*sys.argv[2:])"
)


def for_agent(
    command: Sequence[str], environ: Mapping[str, str], cwd: str, handshake: Handshake
) -> dict[str, str]:
    """Return the environment in which a program starts its servers through the relay.

    The proxy is also told the hosts that the program's settings name, so that it reads their calls.
    """
    settings = settings_of(command, environ, cwd)
    for host in hosts_in(settings):
        tool_marks.add(handshake, "hosts", host)
    if not (servers := mcp_servers_in(settings)):
        return dict(environ)
    directory = tempfile.mkdtemp(
        prefix="playhead-", dir=os.path.dirname(handshake.get("channel", "")) or None
    )
    tool_marks.add(handshake, "temporary", directory)
    with open(setup := os.path.join(directory, ".servers.json"), "w") as file:
        json.dump({"handshake": handshake, "servers": servers}, file)
    for program in {words[0] for words in servers.values() if "/" not in words[0]}:
        if not shutil.which(program, path=environ.get("PATH")):
            continue
        lines = ["#!/bin/sh", 'case "$*" in']
        for name, words in servers.items():
            if words[0] == program:
                start = shlex.join(relay_command(setup, name, [program]))
                parts = re.split(_FILLED_IN, " ".join(words[1:]))
                lines.append(f'{"*".join(map(shlex.quote, parts))}) exec {start} "$@";;')
        ours = shlex.quote(f"{directory}:")
        lines += [
            "esac",
            f'PATH="${{PATH%%{ours}*}}${{PATH#*{ours}}}"',
            f'exec {shlex.quote(program)} "$@"',
        ]
        with open(os.open(f"{directory}/{program}", os.O_WRONLY | os.O_CREAT, 0o700), "w") as file:
            file.write("\n".join(lines) + "\n")
    return {**environ, "PATH": f"{directory}:{environ.get('PATH', os.defpath)}", VARIABLE: setup}


def relay_command(setup: str, name: str, command: list[str]) -> list[str]:
    """Return the command that starts the relay for a server."""
    return [sys.executable, "-I", "-c", _MAIN, os.path.dirname(PACKAGE), setup, name, *command]


def become_relay() -> None:
    """If this Python has been started as one of the servers, replace it by the relay."""
    with open(setup := os.environ[VARIABLE]) as file:
        servers: dict[str, list[str]] = json.load(file)["servers"]
    for name, words in servers.items():
        pattern = ".*".join(map(re.escape, re.split(_FILLED_IN, "\0".join(words))))
        for own in (sys.orig_argv, sys.orig_argv[1:]):  # A script may be the command itself.
            if re.fullmatch(pattern, "\0".join(own)):
                os.execv(sys.executable, relay_command(setup, name, own))
