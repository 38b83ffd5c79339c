"""What a piece of SQL does, as far as its text tells. What is not known to be harmless writes."""

from __future__ import annotations

import re
from typing import Literal

# `ensure` makes a table or index unless it is there, as programs do each time that they start.
Kind = Literal["none", "read", "ensure", "write"]
_WORST_LAST: tuple[Kind, ...] = ("none", "ensure", "read", "write")

_QUOTED = r"--[^\n]*|/\*.*?\*/|'[^']*'|\"[^\"]*\""
_NOT_CODE = {
    False: re.compile(_QUOTED + r"|`[^`]*`|\[[^\]]*\]", re.DOTALL),
    True: re.compile(
        r"\b[eE]'(?:[^'\\]|\\.|'')*'|(?<!\w)\$([^\W\d]\w*|)\$.*?\$\1\$|" + _QUOTED, re.DOTALL
    ),
}
_TRIGGER = re.compile(r"\b(create trigger if not exists)\b.*?; ?end\b")
_HOUSEKEEPING = re.compile(
    r"(?:begin|start|commit|end|rollback|abort|savepoint|release|set|reset|show|discard|close"
    r"|deallocate|listen|unlisten|fetch|move|detach)\b(?! prepared)"
)
_PRAGMA_WRITES = re.compile(
    r"(?:user_version|schema_version|application_id) ?[=(]|optimize|incremental_vacuum"
)
_ENSURES = re.compile(r"create [a-z ]*\bif not exists\b")
_QUERY = re.compile(r"[( ]*(?:select|with|values|table|explain|declare)\b|copy .*\bto stdout\b")
_WRITES = re.compile(
    r"\b(?:into|delete from|create)\b|(?<!for )(?<!key )\bupdate\b|\bexecute\b"
    r"|\b(?:nextval|setval|pg_notify|pg_terminate_backend|lo_\w+|dblink\w*) ?\("
)
# A function that is the whole point of a query is taken for a procedure, unless it is well known.
_CALLED = re.compile(r"^select (?!.*\bfrom\b)(?:\w+\.)?(\w+) ?\(|\b(?:from|join) (?:\w+\.)?(\w+)\(")
_WELL_KNOWN = re.compile(
    r"version|now|current_\w+|set_config|cast|exists|coalesce|count|array\w*|unnest|lateral|lower"
    r"|upper|generate_\w+|json\w*|regexp_\w+|string_\w+|\w*to_\w+|gen_random_uuid|date_\w+"
    r"|pg_(?:(?:try_)?advisory|get|is|backend|sleep|catalog)\w*"
)
_TABLES = re.compile(r"\b(?:from|join|table|copy) ([\w.]+)")
_CATALOG = re.compile(r"pg_|sqlite_|pragma_|information_schema\.|django_migrations$")


def kind_of(sql: str, *, postgres: bool) -> Kind:
    code = " ".join(_NOT_CODE[postgres].sub(_blank, sql).lower().split())
    kinds = {_kind(each.strip(), postgres) for each in _TRIGGER.sub(r"\1", code).split(";")}
    if {"ensure", "read"} <= kinds:  # It can be neither left out nor sent.
        return "write"
    return max(kinds, key=_WORST_LAST.index)


def _blank(found: re.Match[str]) -> str:
    """A quoted name stays a name, though never a keyword."""
    text = found[0]
    if text[0] in '"`[':
        name = re.sub(r"\W", "_", text[1:-1])
        return name if _CATALOG.match(name) else f"_{name}"
    return " " if text[0] in "-/" else " '' "


def _kind(code: str, postgres: bool) -> Kind:
    if not code or _HOUSEKEEPING.match(code):
        return "none"
    if code.startswith("pragma "):
        return "write" if _PRAGMA_WRITES.search(code) else "none"
    if _ENSURES.match(code):
        return "ensure"
    if not _QUERY.match(code) or _WRITES.search(code):
        return "write"
    called = ("".join(names) for names in _CALLED.findall(code))
    if postgres and not all(map(_WELL_KNOWN.fullmatch, called)):
        return "write"
    return "none" if all(map(_CATALOG.match, _TABLES.findall(code))) else "read"
