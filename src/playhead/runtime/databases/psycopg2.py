"""Hooks psycopg2's native classes, which every cursor factory and extra goes through."""

from __future__ import annotations

import sys
from functools import partial
from types import ModuleType
from typing import Any

from playhead.runtime.databases.hooks import argument, hook_driver, opening, reach
from playhead.runtime.databases.postgres import NOTHING
from playhead.runtime.databases.sql import Sql, may_send
from playhead.runtime.hooking import Hook, find

_CURSOR = "psycopg2.extensions:cursor"
_CONNECTION = "psycopg2.extensions:connection"
_LARGE_OBJECT = "psycopg2.extensions:lobject"
_REPLICATION = "psycopg2._psycopg:ReplicationCursor"
_OPEN = (1, 2, 5)  # A connection's `status`, when it is ready or in a transaction.
# For each method: the SQL that it sends, and the place and name of the argument that fills it in.
_QUERIES = {
    "execute": ("{}", 0, "query"),
    "executemany": ("{}", 0, "query"),
    "callproc": ("SELECT * FROM {}()", 0, "procname"),
}
_STREAMS = {
    f"{_CURSOR}.copy_expert": ("{}", 0, "sql"),
    f"{_CURSOR}.copy_from": ("COPY {} FROM STDIN", 1, "table"),
    f"{_CURSOR}.copy_to": ("COPY {} TO STDOUT", 1, "table"),
    f"{_REPLICATION}.start_replication_expert": ("{}", 0, "command"),
}
_databases: dict[int, str] = {}  # By a large object's id. It does not tell its connection.


def install(module: ModuleType) -> None:
    hook_driver("psycopg2", _hooks)


def _hooks() -> list[Hook]:
    return [
        *(Hook(f"{_CURSOR}.{name}", partial(_query, form)) for name, form in _QUERIES.items()),
        *(Hook(target, partial(_stream, form)) for target, form in _STREAMS.items()),
        *(
            Hook(f"{_CONNECTION}.tpc_{name}", partial(_end, name))
            for name in ("commit", "rollback")
        ),
        *(Hook(f"{_LARGE_OBJECT}.{name}", _change) for name in ("write", "truncate", "unlink")),
        Hook(f"{_LARGE_OBJECT}.__init__", _open_large_object),
        Hook(f"{_CONNECTION}.poll", _poll),
        opening(f"{_CONNECTION}.cancel"),
        opening("psycopg2:_connect"),
    ]


def _may_send(connection: Any, sql: Sql) -> bool:
    if connection is None or connection.closed:
        return True  # The driver says so in its own words.
    return may_send(connection.info.dbname, sql, "postgres")


def _may_call(form: Any, cursor: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    template, place, name = form
    given = argument(args, kwargs, place, name)

    def sql() -> str:
        text = given.as_string(cursor) if hasattr(given, "as_string") else given
        return str(template.format(text.decode(errors="replace") if type(text) is bytes else text))

    is_sql = isinstance(given, str | bytes) or hasattr(given, "as_string")
    return not is_sql or _may_send(cursor.connection, sql)


def _query(form: Any, run: Any, cursor: Any, /, *args: Any, **kwargs: Any) -> Any:
    if _may_call(form, cursor, args, kwargs):
        return run(cursor, *args, **kwargs)
    return find(_CURSOR).execute(cursor, NOTHING)  # So that there are no rows to fetch.


def _stream(form: Any, run: Any, cursor: Any, /, *args: Any, **kwargs: Any) -> Any:
    return run(cursor, *args, **kwargs) if _may_call(form, cursor, args, kwargs) else None


def _end(verb: str, end: Any, connection: Any, /, *xid: Any) -> None:
    """Commit or roll back in two phases.

    With an id it is judged, as it ends another's transaction.
    """
    if not xid or _may_send(connection, f"{verb.upper()} PREPARED '{xid[0]}'"):
        end(connection, *xid)


def _open_large_object(init: Any, large: Any, connection: Any, /, *args: Any) -> None:
    is_new = not (args and args[0])
    if is_new and not _may_send(connection, "SELECT lo_create(0)"):
        raise sys.modules["psycopg2"].OperationalError("Playhead left out a new large object")
    init(large, connection, *args)
    _databases[id(large)] = connection.info.dbname


def _change(change: Any, large: Any, /, *args: Any) -> Any:
    sql = f"SELECT lo_{change.__name__}({large.oid})"
    if may_send(_databases.get(id(large), "postgres"), sql, "postgres"):
        return change(large, *args)
    return len(args[0]) if change.__name__ == "write" else None


def _poll(poll: Any, connection: Any) -> Any:
    """Poll a connection, which may try its next address if it is still opening."""
    return poll(connection) if connection.status in _OPEN else reach(poll, connection)
