"""A slip in an edit is caught before `reload` ends the program that is running."""

from __future__ import annotations

import ast
import os
from pathlib import Path

_NOT_THE_USERS = ("site-packages", "node_modules", "__pycache__")
_MOST_DIRECTORIES = 2000


def syntax_error(directory: str, since: float) -> str | None:
    """The first one in the Python files that have changed since then."""
    for _, (folder, inner, names) in zip(
        range(_MOST_DIRECTORIES), os.walk(directory), strict=False
    ):
        inner[:] = [name for name in inner if name[0] != "." and name not in _NOT_THE_USERS]
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            try:
                if path.stat().st_mtime >= since:
                    ast.parse(path.read_bytes())
            except SyntaxError as error:
                return f"{path.relative_to(directory)}:{error.lineno}: {error.msg}."
            except (OSError, ValueError):
                continue
    return None
