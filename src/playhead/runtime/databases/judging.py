"""Puts a statement to the executor before the driver sends it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from playhead.runtime.context import current
from playhead.runtime.databases.statements import Dialect, kind_of
from playhead.runtime.guard import bookkeeping
from playhead.runtime.halt import halted
from playhead.runtime.stack import called_from, is_user_code, source_line

# A function gives the text where that takes work, which only a replay or fork needs done.
Sql = str | bytes | bytearray | memoryview | Callable[[], str]

_MOST_SHOWN = 100
# They keep a database of their own, which holds none of the user's data.
_BOOKKEEPERS = ("IPython.core.history", "coverage.sqldata", "filelock")
# The user's code behind a statement that a driver runs on a thread of its own.
asker: ContextVar[dict[str, str | None] | None] = ContextVar("playhead_asker", default=None)


def may_send(database: str, sql: Sql, dialect: Dialect) -> bool:
    """False if it is to be left out. It does not return if the run is stopped."""
    where = current()
    if where is None or not where.run.controlled:
        return True
    if where.access == "live" and not halted.is_set():
        return True
    sql = _as_text(sql)
    kind = kind_of(sql, dialect)
    if kind == "none" or called_from(*bookkeeping, *_BOOKKEEPERS):
        return True
    text = " ".join(sql.split())
    record = {
        "t": "statement",
        "kind": kind,
        "database": database,
        "text": text[:_MOST_SHOWN] + ("…" if text[_MOST_SHOWN:] else ""),
        "tool": where.tool,
        "during": where.run.asked.uncontrolled() if where.run.asked else [],
        **(asker.get() or who_asks()),
    }
    answer = where.run.send(record)
    answer.wait()
    return not answer.record.get("skip")


def _as_text(sql: Sql) -> str:
    if callable(sql):
        return sql()
    return sql if isinstance(sql, str) else bytes(sql).decode(errors="replace")


def who_asks() -> dict[str, str | None]:
    return {"source": source_line(), "function": _function()}


def _function() -> str | None:
    """The innermost function of the user's that the settings could name."""
    frame: Any = sys._getframe(1)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        if "<" not in name and is_user_code(code, frame.f_globals):
            module = frame.f_globals.get("__name__")
            if module == "__main__":
                module = os.path.basename(code.co_filename).removesuffix(".py")
            return f"{module}:{name}"
        frame = frame.f_back
    return None
