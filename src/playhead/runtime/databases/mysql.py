"""Hooks the MySQL drivers: PyMySQL, aiomysql, asyncmy, mysqlclient and mysql-connector-python."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from playhead.runtime.databases.hooks import (
    argument,
    before,
    hook_driver,
    is_async,
    opening,
    reach,
    reach_async,
)
from playhead.runtime.databases.sql import may_send
from playhead.runtime.hooking import Hook, find

_NOTHING = "DO 0"  # It is answered as a write that changed no row.
# Commands of the wire protocol.
_QUERY, _EXECUTE, _EXECUTE_MANY = 0x03, 0x17, 0xFA
_AS_SQL = {0x07: "FLUSH", 0x08: "SHUTDOWN", 0x0C: "KILL"}
_UNKNOWN = "EXECUTE a prepared statement"
# For each connection, the SQL of its prepared statements by their ids.
_prepared: WeakKeyDictionary[Any, dict[int, Any]] = WeakKeyDictionary()


def install(module: ModuleType) -> None:
    name = module.__name__
    package = name.partition(".")[0]
    hooks = {"MySQLdb": _mysqlclient, "mysql": _connector}.get(package, _pymysql)
    hook_driver(package, partial(hooks, name))


def _may_send(connection: Any, sql: Any) -> bool:
    names = (getattr(connection, each, None) for each in ("db", "_db", "_database"))
    return _may_send_to(next(filter(None, names), None), sql)


def _may_send_to(database: Any, sql: Any) -> bool:
    if not isinstance(sql, str | bytes | bytearray | memoryview):
        return True  # The driver says so in its own words.
    name = database.decode(errors="replace") if isinstance(database, bytes) else database
    return may_send(name or "mysql", sql, "mysql")


def _with_sql(name: str, send: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Guard a method whose first parameter, `name`, is the SQL."""
    if _may_send(connection, argument(args, kwargs, 0, name)):
        return send(connection, *args, **kwargs)
    kwargs.pop(name, None)
    return send(connection, _NOTHING, *args[1:], **kwargs)


def _with_text(sql: str, instead: str, send: Any, connection: Any, /, *args: Any, **kw: Any) -> Any:
    """Guard a method that does what `sql` says. `instead` names the method that sends SQL."""
    if _may_send(connection, sql):
        return send(connection, *args, **kw)
    return getattr(connection, instead)(_NOTHING)


def _preparing(target: str, name: str) -> Hook:
    """Return a hook that remembers a prepared statement's SQL, to judge it at each execution."""

    def keep(connection: Any, sql: Any, statement: Any) -> Any:
        _prepared.setdefault(connection, {})[_id_of(statement)] = sql
        return statement

    def prepare(run: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
        sql = argument(args, kwargs, 0, name)
        return keep(connection, sql, run(connection, *args, **kwargs))

    async def prepare_async(run: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
        sql = argument(args, kwargs, 0, name)
        return keep(connection, sql, await run(connection, *args, **kwargs))

    return Hook(target, prepare_async if is_async(target) else prepare)


def _id_of(statement: Any) -> int:
    if isinstance(statement, dict):
        return int(statement["statement_id"])
    return (
        statement if type(statement) is int else getattr(statement, "_statement_id", id(statement))
    )


def _sql_of(connection: Any, statement: Any) -> Any:
    return _prepared.get(connection, {}).get(_id_of(statement), _UNKNOWN)


def _pymysql(module: str) -> list[Hook]:
    """Return the hooks for PyMySQL, or for aiomysql or asyncmy, which send commands as it does."""
    cls = f"{module}:Connection"
    connect = f"{cls}.connect" if hasattr(find(cls), "connect") else f"{cls}._connect"
    prepares = [_preparing(f"{cls}.prepare", "query")] if hasattr(find(cls), "prepare") else []
    opens = partial(_connect, reach_async if is_async(connect) else reach)
    return [before(f"{cls}._execute_command", _command), *prepares, before(connect, opens)]


def _command(send: Any, connection: Any, command: int, sql: Any) -> Any:
    text = sql if command == _QUERY else _AS_SQL.get(command)
    if command in (_EXECUTE, _EXECUTE_MANY):
        text = _sql_of(connection, int.from_bytes(sql[:4], "little"))
    if _may_send(connection, text):
        return send(connection, command, sql)
    return send(connection, _QUERY, _NOTHING)


def _connect(opens: Any, connect: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Connect, after judging `init_command`, which is sent as a part of connecting."""
    for name in ("init_command", "_init_command"):
        if not _may_send(connection, getattr(connection, name, None)):
            setattr(connection, name, _NOTHING)
    return opens(connect, connection, *args, **kwargs)


def _mysqlclient(module: str) -> list[Hook]:
    cls = f"{module}:connection"
    commands = [name for name in ("kill", "shutdown") if hasattr(find(cls), name)]
    return [
        *(Hook(f"{cls}.{name}", partial(_with_sql, "query")) for name in ("query", "send_query")),
        *(Hook(f"{cls}.{name}", partial(_with_text, name.upper(), "query")) for name in commands),
        Hook(f"{cls}.__init__", _open_mysqlclient),
        opening(f"{cls}.ping"),  # It may connect again.
    ]


def _open_mysqlclient(init: Any, connection: Any, /, *args: Any, **kwargs: Any) -> None:
    database = argument(args, kwargs, 3, "database") or kwargs.get("db")
    if not _may_send_to(database, kwargs.get("init_command")):
        kwargs["init_command"] = _NOTHING
    reach(init, connection, *args, **kwargs)


def _connector(module: str) -> list[Hook]:
    """Return the hooks for mysql-connector-python's pure, C or asyncio connection."""
    is_native = module.endswith("_cext")
    cls = f"{module}:{'C' if is_native else ''}MySQLConnection"
    texts = {"cmd_query": "query", "cmd_query_iter": "statements"}
    if is_native:
        texts = dict.fromkeys(("cmd_query", "info_query", "_execute_query"), "query")
    commands = {"cmd_refresh": "FLUSH", "cmd_shutdown": "SHUTDOWN", "cmd_process_kill": "KILL"}
    opens = [f"{cls}._open_connection"]
    if ".aio." in module:
        opens = [f"{module}:MySQL{kind}Socket.open_connection" for kind in ("Tcp", "Unix")]
    return [
        *(before(f"{cls}.{name}", partial(_with_sql, sql)) for name, sql in texts.items()),
        *(
            before(f"{cls}.{n}", partial(_with_text, sql, "cmd_query"))
            for n, sql in commands.items()
        ),
        _preparing(f"{cls}.cmd_stmt_prepare", "statement"),
        before(f"{cls}.cmd_stmt_execute", _execute_prepared),
        *map(opening, opens),
    ]


def _execute_prepared(execute: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    sql = _sql_of(connection, argument(args, kwargs, 0, "statement_id"))
    return _with_text(sql, "cmd_query", execute, connection, *args, **kwargs)
