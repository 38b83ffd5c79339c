"""Asks the executor whether a driver may send a statement."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from playhead.runtime import reach
from playhead.runtime.context import current
from playhead.runtime.databases.statements import Dialect, kind_of
from playhead.runtime.guard import Abandoned, is_let_out
from playhead.runtime.halt import halted
from playhead.runtime.stack import source_line, user_function

if TYPE_CHECKING:
    from playhead.protocol import Statement

# A function gives the text where that takes work, which only a replay or fork needs done.
Sql = str | bytes | bytearray | memoryview | Callable[[], str]

_MOST_SHOWN = 100


def may_send(database: str, sql: Sql, dialect: Dialect) -> bool:
    """Return whether to send a statement, or False to skip it.

    It does not return if the executor stops the run.
    """
    where = current()
    if where is None:
        return True
    reach.note("net")
    if (where.tool and not where.run.controlled) or (is_let_out(where) and not halted.is_set()):
        return True
    sql = _as_text(sql)
    kind = kind_of(sql, dialect)
    if kind == "write":
        reach.note("net", f"db:{database}")
    if kind == "none" or not where.run.controlled:
        return True
    text = " ".join(sql.split())
    record: Statement = {
        "t": "statement",
        "kind": kind,
        "database": database,
        "text": text[:_MOST_SHOWN] + ("…" if text[_MOST_SHOWN:] else ""),
        "tool": where.tool,
        "during": where.run.asked.uncontrolled() if where.run.asked else [],
        "source": source_line(),
        "function": user_function(),
    }
    answer = where.run.send(record)
    answer.wait()
    if answer.record.get("abandon"):
        raise Abandoned(text)
    return not answer.record.get("skip")


def _as_text(sql: Sql) -> str:
    if callable(sql):
        return sql()
    return sql if isinstance(sql, str) else bytes(sql).decode(errors="replace")
