"""Parses PROGRAM as the user types it, and finds what to start for it.

It is `script.py ARGS`, `-- COMMAND ARGS` or `module:function ARGS`. A run that is one request to a
server also has that request as its entry.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from playhead.model.errors import PlayheadError
from playhead.workspace.handshake import ENTRY

if TYPE_CHECKING:
    from playhead.model.runs import Program, Run

_FUNCTION = re.compile(r"([^\W\d][\w.]*|\S+\.py):[^\W\d][\w.]*")
_OF_NODE = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_PYTHONS = ("python", "python3")


def parse_program(words: Sequence[str]) -> dict[str, Any]:
    """Return the fields of a `Program`.

    A plain dict, because `run` must start before much is imported.
    """
    first, *rest = words
    program = {"command": list(words), "cwd": os.getcwd(), "entry": None}
    if _FUNCTION.fullmatch(first) and not os.path.exists(first):
        return {**program, "command": ["python", *ENTRY], "entry": _entry(first, rest)}
    if first.endswith(".py"):
        require_script(first)
        return {**program, "command": ["python", *words]}
    if first.endswith(_OF_NODE) and not _starts_itself(first):
        require_script(first)
        return {**program, "command": ["node", *words]}
    return program


def _starts_itself(name: str) -> bool:
    """Return whether it is a command, or a script that names its own interpreter."""
    import shutil

    if (path := shutil.which(name)) is None:
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"#!"


def require_script(path: str, directory: str = ".") -> None:
    """Raise PlayheadError if the script does not exist."""
    if not os.path.isfile(os.path.join(directory, path)):
        raise PlayheadError(
            f"There is no script {path} in {os.path.abspath(directory)}.",
            "Name the program as script.py, module:function or -- COMMAND.",
        )


def _entry(target: str, arguments: Sequence[str]) -> dict[str, Any]:
    from playhead.model.values import parse_typed, tagged

    module, _, function = target.rpartition(":")
    directory = "."
    if module.endswith(".py"):
        require_script(module)
        directory, module = os.path.split(module.removesuffix(".py"))
    args = [tagged(parse_typed(text, f"Argument {n}", "")) for n, text in enumerate(arguments, 1)]
    entry = {"kind": "function", "target": f"{module}:{function}", "path": directory}
    return {**entry, "args": args, "kwargs": {}}


def program_name(program: Mapping[str, Any]) -> str:
    """Return a run's default name: its function, script or command."""
    if program["entry"]:
        return str(program["entry"]["target"])
    words = [os.path.basename(word) for word in program["command"]]
    named = [word for word in words if word.endswith((".py", *_OF_NODE))] or words
    return str(next((w for w in named if not w.startswith(("python", "-"))), words[0]))[:80]


def find_executable(name: str, environ: Mapping[str, str], directory: str = ".") -> str:
    """Return a command's absolute path, or raise PlayheadError. `python` may be `python3`."""
    names = _PYTHONS if name == "python" else (name,)
    folders = [directory] if os.sep in name else os.get_exec_path(environ)
    for candidate in (os.path.join(folder, each) for each in names for folder in folders):
        if os.path.isfile(candidate) and os.access(candidate, os.X_OK):
            return os.path.abspath(candidate)
    raise PlayheadError(
        f"There is no command {name}.",
        "Name the program as script.py, module:function or -- COMMAND.",
    )


def write_entry(entry: Mapping[str, Any], directory: str) -> str:
    """Write the entry to a file in the directory, and return its path.

    Arguments go by file, since they can be larger than the environment may be.
    """
    path = os.path.join(directory, "entry.json")
    with open(path, "w") as file:
        json.dump(entry, file)
    return path


# What the launcher needs to know of a run that is one request to a server.


def request_of(program: Program | None) -> dict[str, Any] | None:
    """Return the program's entry if it is a request to a server, or else None."""
    entry = program.entry if program else None
    return entry if entry and entry.get("kind") == "request" else None


def sent_to(named: dict[str, Any] | None, request: dict[str, Any]) -> dict[str, Any]:
    """Return the entry for a program that the user names: a server's command, or `module:app`.

    Only the user chooses what is imported, so a target in the recording is left behind.
    """
    app = {key: named[key] for key in ("target", "path", "notebook") if named and key in named}
    kept = ("kind", "protocol", "start_up", "request", "earlier", "borrowed")
    return {key: request[key] for key in kept if key in request} | app


def refuse_a_whole_server(run: Run) -> None:
    """Raise PlayheadError if the run is a server's own, and not one of its requests."""
    if run.extra.get("server"):
        raise PlayheadError(
            f"Run {run.id} is what a server did outside its requests, such as its start-up.",
            "Each request, event, task or cell that called a model is a run: see playhead list",
        )
