"""Classifies SQL by its text, for the executor to judge. What is not known counts as a write."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from playhead.runtime import reach
from playhead.runtime.context import current
from playhead.runtime.guard import Abandoned, is_let_out
from playhead.runtime.halt import halted
from playhead.runtime.stack import source_line, user_function

if TYPE_CHECKING:
    from playhead.protocol import Statement


# `ensure` makes a table or index unless it is there, as programs do each time that they start.
Kind = Literal["none", "read", "ensure", "write"]
Dialect = Literal["sqlite", "postgres", "mysql"]
_WORST_LAST: tuple[Kind, ...] = ("none", "ensure", "read", "write")

_QUOTED = r"--[^\n]*|/\*.*?\*/|'[^']*'|\"[^\"]*\""
_NOT_CODE = {
    "sqlite": re.compile(_QUOTED + r"|`[^`]*`|\[[^\]]*\]", re.DOTALL),
    "postgres": re.compile(
        r"\b[eE]'(?:[^'\\]|\\.|'')*'|(?<!\w)\$([^\W\d]\w*|)\$.*?\$\1\$|" + _QUOTED, re.DOTALL
    ),
    # The server runs what is inside `/*! ... */`, so only its ends go. `--` needs a space after it.
    "mysql": re.compile(
        r"(?:#|--(?!\S))[^\n]*|/\*M?!\d*|/\*.*?\*/|\*/(?!\*)|`[^`]*`"
        r"|'[^'\\]*(?:\\.[^'\\]*)*'|\"[^\"\\]*(?:\\.[^\"\\]*)*\"|['\"]",
        re.DOTALL,
    ),
}
_TRIGGER = re.compile(r"\b(create trigger if not exists)\b.*?; ?end\b")
_HOUSEKEEPING = re.compile(
    r"(?:begin|start|commit|end|rollback|abort|savepoint|release|set|reset|show|discard|close"
    r"|deallocate|listen|unlisten|fetch|move|detach)\b(?! prepared)"
)
_MYSQL_HOUSEKEEPING = re.compile(
    r"begin(?: work)?$|(?:start transaction|commit|rollback|savepoint|release savepoint|show|use"
    r"|(?:un)?lock tables?|deallocate|do 0$|xa (?:start|begin|end|recover))\b"
)
# Of MySQL's `SET`, those that outlast the session or run another statement.
_MYSQL_SETS = re.compile(
    r"^set (?:password|default role|statement|resource group)\b"
    r"|(?:^set |, ?|@@)(?:global|persist|persist_only)\b"
)
_ASSIGNED_CALL = re.compile(r"= ?(?:\w+\.)?(\w+) ?\(")
_PRAGMA_WRITES = re.compile(
    r"(?:user_version|schema_version|application_id) ?[=(]|optimize|incremental_vacuum"
)
_ENSURES = re.compile(r"create [a-z ]*\bif not exists\b")
_QUERY = re.compile(
    r"[( ]*(?:select|with|values|table|explain|declare|desc|describe)\b|copy .*\bto stdout\b"
)
_WRITES = re.compile(
    r"\b(?:into|delete from|create)\b|(?<!for )(?<!key )\bupdate\b|\bexecute\b|\bnext value for\b"
    r"|\b(?:nextval|setval|pg_notify|pg_terminate_backend|lo_\w+|dblink\w*) ?\("
)
# A function that is the whole point of a query is taken for a procedure, unless it is well known.
_CALLED = re.compile(r"^select (?!.*\bfrom\b)(?:\w+\.)?(\w+) ?\(|\b(?:from|join) (?:\w+\.)?(\w+)\(")
_WELL_KNOWN = re.compile(
    r"version|now|current_\w+|set_config|cast|exists|coalesce|count|array\w*|unnest|lateral|lower"
    r"|upper|generate_\w+|json\w*|regexp_\w+|string_\w+|\w*to_\w+|gen_random_uuid|date_\w+"
    r"|pg_(?:(?:try_)?advisory|get|is|backend|sleep|catalog)\w*"
    r"|database|schema|user|connection_id|last_insert_id|found_rows|row_count|convert\w*|concat\w*"
    r"|replace|if|ifnull|uuid|sleep|(?:get|release|is_free|is_used)_lock|cur(?:date|time)|utc_\w+"
    r"|unix_timestamp"
)
_TABLES = re.compile(r"\b(?:from|join|table|copy) ([\w.]+)")
_CATALOG = re.compile(
    r"pg_|sqlite_|pragma_|(?:information|performance)_schema\.|django_migrations$"
)


def kind_of(sql: str, dialect: Dialect) -> Kind:
    """Return the most consequential kind among the statements in a piece of SQL.

    `none` is housekeeping, or a query that reads no table of the user's.
    """
    code = " ".join(_NOT_CODE[dialect].sub(_blank, sql).lower().split())
    kinds = {_kind(each.strip(), dialect) for each in _TRIGGER.sub(r"\1", code).split(";")}
    if {"ensure", "read"} <= kinds:  # It can be neither left out nor sent.
        return "write"
    return max(kinds, key=_WORST_LAST.index)


def _blank(found: re.Match[str]) -> str:
    """Blank out a comment or a string. A quoted name stays a name, though never a keyword."""
    text = found[0]
    if text in ("'", '"'):  # The server may be set to read backslashes otherwise.
        return "; unclosed quote "
    if text[0] in '"`[':
        name = re.sub(r"\W", "_", text[1:-1])
        return name if _CATALOG.match(name) else f"_{name}"
    return " " if text[0] in "-/#*" else " '' "


def _kind(code: str, dialect: Dialect) -> Kind:
    housekeeping = _MYSQL_HOUSEKEEPING if dialect == "mysql" else _HOUSEKEEPING
    if not code or housekeeping.match(code):
        return "none"
    if code.startswith("set "):  # Only MySQL's comes this far.
        is_known = all(map(_WELL_KNOWN.fullmatch, _ASSIGNED_CALL.findall(code)))
        return "none" if is_known and not _MYSQL_SETS.search(code) else "write"
    if code.startswith("pragma "):
        return "write" if _PRAGMA_WRITES.search(code) else "none"
    if _ENSURES.match(code):
        return "ensure"
    if not _QUERY.match(code) or _WRITES.search(code):
        return "write"
    called = ("".join(names) for names in _CALLED.findall(code))
    if dialect != "sqlite" and not all(map(_WELL_KNOWN.fullmatch, called)):
        return "write"
    return "none" if all(map(_CATALOG.match, _TABLES.findall(code))) else "read"


# Asks the executor whether a driver may send a statement.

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
