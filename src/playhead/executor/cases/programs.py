"""A case's program, with no path in it that a clone in another place would lack."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from playhead.model.runs import Program
from playhead.workspace.location import project_root

_OF_THE_RUNTIME = ("hash_seed", "runtime")


def portable(program: Program) -> Program:
    """Python is named as such, and the project's files by their way from the working directory."""
    root = project_root(program.cwd)
    first, *rest = (_from_project(word, root, program.cwd) for word in program.command)
    is_python = os.path.isabs(program.command[0]) and os.path.basename(first).startswith("python")
    if (
        is_python
        and rest
        and os.path.dirname(program.command[1]) == os.path.dirname(program.command[0])
    ):
        rest[:1] = ["-m", os.path.basename(rest[0])]  # A server's own script, such as `uvicorn`.
    entry = program.entry
    if entry and entry.get("path"):
        entry = {**entry, "path": _from_project(entry["path"], root, program.cwd)}
    return replace(program, command=("python" if is_python else first, *rest), entry=entry)


def write_program(
    program: Program, cwd: str, environment: dict[str, Any], case_path: str
) -> dict[str, Any]:
    """`program` is redacted, which `cwd` and `environment` must not be."""
    interpreter = _from_project(environment.get("interpreter", ""), project_root(cwd), cwd)
    home = os.path.join(os.path.expanduser("~"), "")
    written = {
        "command": None if program.target else list(program.command),
        "entry": program.entry,
        "directory": os.path.relpath(cwd, os.path.dirname(os.path.realpath(case_path))),
        "interpreter": "~/" + interpreter[len(home) :]
        if interpreter.startswith(home)
        else interpreter,
        "credentials": list(environment.get("credentials", ())),
        **{name: environment.get(name) for name in _OF_THE_RUNTIME},
    }
    return {name: value for name, value in written.items() if value}


def read_program(written: dict[str, Any], case_path: str) -> tuple[Program, dict[str, Any]]:
    """With the run's `environment`."""
    beside = os.path.dirname(os.path.realpath(case_path))
    cwd = os.path.normpath(os.path.join(beside, written["directory"]))
    command = tuple(written.get("command", ("python",)))
    environment = {"credentials": written.get("credentials", [])}
    environment |= {name: written[name] for name in _OF_THE_RUNTIME if name in written}
    if interpreter := written.get("interpreter"):
        environment["interpreter"] = os.path.join(cwd, os.path.expanduser(interpreter))
    return Program(command=command, cwd=cwd, entry=written.get("entry")), environment


def _from_project(word: str, root: str, cwd: str) -> str:
    is_inside = word == root or word.startswith(os.path.join(root, ""))
    return os.path.relpath(word, cwd) if is_inside else word
