"""Runs one call inside the user's program: what `module:function` means as a PROGRAM."""

from __future__ import annotations

import inspect
import json
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

from playhead.runtime.context import process, unrecorded
from playhead.runtime.stack import hide_frames
from playhead.runtime.values.decode import decode
from playhead.runtime.values.encode import encode


def main() -> None:
    """Import the entry's function, call it with its arguments, and store its result."""
    assert process.root, "the launcher loads the runtime first"
    run = process.root.run
    with unrecorded(), open(process.handshake["entry"], "rb") as file:
        entry = json.load(file)
    if "target" not in entry:
        from playhead.runtime.servers.notebooks import resend_cells

        resend_cells()
    sys.path[:1] = [os.path.abspath(entry.get("path") or "."), os.getcwd()]
    sys.argv[:] = [entry["target"]]
    try:
        function = _find(entry["target"])
        if entry["kind"] == "request":
            from playhead.runtime.servers.resend import resend

            resend(function)
        if entry["kind"] == "chat":
            from playhead.runtime.chatting import converse

            converse(function, run)
        result = function(*decode(entry["args"], _refuse), **decode(entry["kwargs"], _refuse))
        run.note(result=encode(_finished(result), run.secrets))
    except BaseException as error:
        hide_frames(error)
        raise


def _refuse(reason: str) -> NoReturn:
    assert process.root
    process.root.run.report_once(f"misuse:{reason}")
    if process.root.run.steered:
        process.root.run.send({"t": "fail", "reason": reason, "misuse": True})
    sys.exit(2)


def _find(target: str) -> Any:
    module, _, qualname = target.partition(":")
    try:
        found: Any = import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        _refuse(f"There is no module {module} in {os.getcwd()}.")
    for name in qualname.split("."):
        found = getattr(found, name, None)
    if not callable(found):
        _refuse(f"{module} has no function {qualname} at its top level.")
    return found


def _finished(result: Any) -> Any:
    if inspect.isgenerator(result):
        return list(result)
    if inspect.iscoroutine(result) or inspect.isasyncgen(result):
        import asyncio

        return asyncio.run(result if inspect.iscoroutine(result) else _collected(result))
    return result


async def _collected(items: Any) -> list[Any]:
    return [item async for item in items]
