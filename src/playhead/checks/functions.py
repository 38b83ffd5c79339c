"""A check that is the user's own function: `file.py:function`. It runs in Playhead's process."""

from __future__ import annotations

import ast
import asyncio
import inspect
import os
import re
import runpy
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from playhead.checks.facts import Facts
from playhead.model.errors import PlayheadError

FORM = re.compile(r"(?P<path>[^'\"\n]+\.py):(?P<name>\w*)")
_HINT = "Write it as `def check(run): return 'sorry' in run.output`, and name it file.py:check."
_ONE_AT_A_TIME = threading.RLock()  # Trials end in parallel, which a user's function need not bear.


class Function:
    def __init__(self, text: str, directory: str) -> None:
        self.text = text.strip()
        self.names: set[str] = set()
        self.tools: list[str] = []
        shown, _, name = self.text.rpartition(":")
        self._path = os.path.abspath(os.path.join(directory, shown))
        self._function = _load(self._path, shown, name)
        self._only_asserts = _only_asserts(self._path, name)

    def failure(self, facts: Facts) -> str | None:
        try:
            with _ONE_AT_A_TIME:
                answer = self._function(facts)
                answer = asyncio.run(answer) if inspect.iscoroutine(answer) else answer
        except AssertionError as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            return f"{os.path.basename(frame.filename)}:{frame.lineno}: {str(error) or frame.line}"
        if answer or (answer is None and self._only_asserts):
            return None
        return f"it returned {answer!r}"


def _load(path: str, shown: str, name: str) -> Callable[[Facts], Any]:
    if not os.path.isfile(path):
        raise PlayheadError(f"The check names {shown}, but there is no file {path}.", _HINT)
    try:
        with _ONE_AT_A_TIME:
            if os.path.dirname(path) not in sys.path:
                sys.path.append(os.path.dirname(path))  # For the modules beside it.
            function = runpy.run_path(path, run_name="playhead_check").get(name)
    except SyntaxError as error:
        raise PlayheadError(f"{error.filename}:{error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        raise PlayheadError(
            f"{shown}:{lines[-1] if lines else 1}: loading the check raised {error!r}.",
            "It is loaded into Playhead's own Python, and can import what is installed there.",
        ) from None
    if not callable(function):
        raise PlayheadError(f"{shown} has no function {name!r}.", _HINT)
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise PlayheadError(f"{shown}: {name} must take one argument, the run.", _HINT) from None
    return function  # type: ignore[no-any-return]


def _only_asserts(path: str, name: str) -> bool:
    """None is a pass from a function that asserts, and a failure from `return re.search(...)`."""
    with open(path, "rb") as file:
        module = ast.parse(file.read())
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            inside = list(ast.walk(node))
            returns = any(isinstance(each, ast.Return) and each.value for each in inside)
            return not returns and any(isinstance(each, ast.Assert | ast.Raise) for each in inside)
    return False
