"""Hooks psycopg and asyncpg."""

from __future__ import annotations

from functools import cache, partial
from types import ModuleType, SimpleNamespace
from typing import Any

from playhead.runtime.databases.hooks import hook_driver, opening, reach, reach_async
from playhead.runtime.databases.sql import Sql, may_send
from playhead.runtime.hooking import Hook
from playhead.runtime.patch import patch, patch_async

NOTHING = "SELECT NULL WHERE false"
# What each of asyncpg's calls gives when its statement is left out.
_NO_ROWS: dict[str, Any] = {
    "executemany": None,
    "fetch": [],
    "fetchmany": [],
    "fetchrow": None,
    "fetchval": None,
}


def install(module: ModuleType) -> None:
    if module.__name__ == "asyncpg":
        hook_driver("asyncpg", partial(_asyncpg, module))
    elif hook_driver("psycopg", partial(_psycopg, module)):
        _announce_connections(module)


def _may_send(database: str, sql: Sql) -> bool:
    return may_send(database, sql, "postgres")


def _psycopg(module: ModuleType) -> list[Hook]:
    cancels = ["BaseConnection.cancel"]
    if hasattr(module.Connection, "cancel_safe"):
        cancels += ["Connection.cancel_safe", "AsyncConnection.cancel_safe"]
    return [
        Hook("psycopg._cursor_base:BaseCursor._convert_query", _convert, "query params"),
        *(opening(f"psycopg:{name}") for name in cancels),
    ]


def _announce_connections(psycopg: Any) -> None:
    """Hook psycopg's `connect`, keeping it a class method so that it still gets the subclass."""
    for cls, apply, wrapper in (
        (psycopg.Connection, patch, reach),
        (psycopg.AsyncConnection, patch_async, reach_async),
    ):
        holder = SimpleNamespace(connect=cls.connect.__func__)
        apply(holder, "connect", wrapper)
        cls.connect = classmethod(holder.connect)
    psycopg.connect = psycopg.Connection.connect


def _convert(convert: Any, cursor: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Judge a psycopg statement.

    Each passes here once, in any kind of cursor, before it is sent.
    """
    query = convert(cursor, *args, **kwargs)
    if _may_send(cursor.connection.info.dbname, query.query):
        return query
    nothing = _without_parameters(cursor._query_cls)(cursor._tx)
    nothing.convert(NOTHING, None)
    return nothing


@cache
def _without_parameters(query: Any) -> Any:
    """Return a query class that ignores parameters, since `executemany` still hands it each row."""
    return type(query.__name__, (query,), {"dump": lambda self, _: query.dump(self, None)})


def _asyncpg(module: ModuleType) -> list[Hook]:
    calls = {name: value for name, value in _NO_ROWS.items() if hasattr(module.Connection, name)}
    connection, statement = "asyncpg:Connection", "asyncpg.prepared_stmt:PreparedStatement"
    direct = {**calls, "execute": "", "_copy_in": "COPY 0", "_copy_out": "COPY 0"}
    prepared = {f"{statement}.{name}": value for name, value in {**calls, "explain": []}.items()}
    prepared |= {f"asyncpg.cursor:BaseCursor.{name}": [] for name in ("_bind", "_bind_exec")}
    return [
        Hook(f"{connection}.copy_records_to_table", _copy_records, "table_name"),
        *(Hook(f"{connection}.{name}", partial(_direct, v)) for name, v in direct.items()),
        *(Hook(target, partial(_prepared, value)) for target, value in prepared.items()),
        opening("asyncpg.connect_utils:_connect"),
        opening("asyncpg.connect_utils:_cancel"),
    ]


async def _direct(empty: Any, run: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    sql = args[0] if args else kwargs.get("query") or kwargs.get("command")
    if _may_send(connection._params.database, str(sql)):
        return await run(connection, *args, **kwargs)
    return empty


async def _prepared(empty: Any, run: Any, statement: Any, /, *args: Any, **kwargs: Any) -> Any:
    if _may_send(statement._connection._params.database, statement._query):
        return await run(statement, *args, **kwargs)
    return empty


async def _copy_records(copy: Any, connection: Any, /, table_name: str, **options: Any) -> Any:
    if _may_send(connection._params.database, f"COPY {table_name} FROM STDIN"):
        return await copy(connection, table_name, **options)
    return "COPY 0"
