"""sqlite3, and aiosqlite on top of it. Their classes are native, so connections get subclasses."""

from __future__ import annotations

import contextvars
import os
from functools import cache, partial
from types import ModuleType
from typing import Any
from urllib.parse import unquote

from playhead.runtime.context import unrecorded
from playhead.runtime.databases.judging import asker, may_send, who_asks
from playhead.runtime.databases.statements import kind_of
from playhead.runtime.patching import patch, patch_async

_FACTORY_PLACE = 4  # Among the arguments that follow the database.


def install(module: ModuleType) -> None:
    if module.__name__ == "aiosqlite.core":
        patch_async(module.Connection, "_execute", _on_its_thread)
    else:
        patch(module, "connect", partial(_connect, module))


async def _on_its_thread(execute: Any, connection: Any, work: Any, /, *args: Any, **kw: Any) -> Any:
    """The statement is the caller's, wherever and whenever the connection's thread was started."""
    context = contextvars.copy_context()
    context.run(asker.set, who_asks())
    return await execute(connection, partial(context.run, work), *args, **kw)


def _connect(module: Any, connect: Any, /, database: Any, *args: Any, **kwargs: Any) -> Any:
    given = args[_FACTORY_PLACE:]
    factory = given[0] if given else kwargs.get("factory", module.Connection)
    if not isinstance(factory, type):
        return connect(database, *args, **kwargs)  # The audit hook judges it as a file.
    judged = _mixed(_Connection, factory)
    if given:
        args = (*args[:_FACTORY_PLACE], judged, *given[1:])
    else:
        kwargs["factory"] = judged
    with unrecorded():
        connection = connect(database, *args, **kwargs)
    path, _, options = os.fsdecode(database).removeprefix("file:").partition("?")
    if os.fsdecode(database).startswith("file:"):
        path = unquote(path)
    if path not in ("", ":memory:") and "mode=memory" not in options:
        connection._playhead_path = path
        connection._playhead_is_new = not (os.path.exists(path) and os.path.getsize(path))
    return connection


@cache
def _mixed(judge: type, real: type) -> type:
    """The judge goes last before the native class, so a subclass's own methods still run first."""
    native = next(base for base in real.__mro__ if base.__module__ == "sqlite3")
    members = {"__module__": real.__module__, "__doc__": real.__doc__}
    bases = (judge, real) if real is native else (real, _mixed(judge, native))
    return type(real.__name__, bases, members)


def _may_send(connection: Any, sql: Any) -> bool:
    if not isinstance(sql, str):
        return True  # The driver says so in its own words.
    path = getattr(connection, "_playhead_path", None)
    if path is None:  # In memory, it is the program's own, for as long as it stays there.
        leaves = sql.lstrip()[:6].lower() in ("attach", "vacuum") and ":memory:" not in sql
        return not leaves or may_send(":memory:", sql, "sqlite")
    if connection._playhead_is_new and kind_of(sql, "sqlite") == "ensure":
        return True  # There is nothing to damage, and the program needs its tables.
    return may_send(os.path.basename(path), sql, "sqlite")


def _judged(name: str) -> Any:
    def run(cursor: Any, sql: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not _may_send(cursor.connection, sql):
            return cursor
        return getattr(super(_Cursor, cursor), name)(sql, *args, **kwargs)

    return run


class _Cursor:
    execute, executemany, executescript = map(_judged, ("execute", "executemany", "executescript"))


class _Connection:
    _playhead_path: str | None = None
    _playhead_is_new = False

    def cursor(self, factory: Any = None) -> Any:
        import sqlite3

        factory = factory or sqlite3.Cursor
        judged = _mixed(_Cursor, factory) if isinstance(factory, type) else factory
        return super().cursor(judged)  # type: ignore[misc]

    def execute(self, *args: Any) -> Any:
        return self.cursor().execute(*args)

    def executemany(self, *args: Any) -> Any:
        return self.cursor().executemany(*args)

    def executescript(self, *args: Any) -> Any:
        return self.cursor().executescript(*args)

    def blobopen(self, table: str, *args: Any, **options: Any) -> Any:
        verb = "SELECT a blob FROM" if options.get("readonly") else "UPDATE a blob of"
        if not _may_send(self, f"{verb} {table}"):
            options["readonly"] = True
        return super().blobopen(table, *args, **options)  # type: ignore[misc]

    def backup(self, target: Any, **options: Any) -> None:
        if _may_send(target, "a backup into it"):
            super().backup(target, **options)  # type: ignore[misc]
