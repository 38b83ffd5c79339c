"""The project's settings: `playhead.toml`, or `[tool.playhead]` in `pyproject.toml`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from typing import Any

from playhead.model import placeholders
from playhead.model.errors import PlayheadError
from playhead.model.paths import parse_path
from playhead.workspace.location import upwards

EFFECTS = ("read", "write", "local", "retrieval")
KINDS = (*placeholders.KINDS, "id")  # Of the values that are redacted.


class Settings:
    """Checked settings. `values` is plain JSON, which is how they reach the user's process."""

    def __init__(self, values: dict[str, Any] | None = None, path: str | None = None) -> None:
        self.values = values or {}
        self.path = path
        # For each key of `[tools]`: the name that the model knows it by, and its effect.
        self.tools: dict[str, tuple[str, str]] = {}
        for key, entry in self.values.get("tools", {}).items():
            table = entry if isinstance(entry, dict) else {"effect": entry}
            name = table.get(
                "name", key.rpartition(":")[2].rpartition(".")[2] if ":" in key else key
            )
            self.tools[key] = (name, table.get("effect", "unknown"))
        self.effects = {name: kind for name, kind in self.tools.values() if kind != "unknown"}

    def directory(self, key: str) -> str | None:
        """Return the directory that a setting names, relative to the settings' file."""
        named = self.values.get(key)
        return named and os.path.join(os.path.dirname(self.path or ""), os.path.expanduser(named))

    @property
    def permits(self) -> list[str]:
        """Return what `allow` lists. A path in it counts from the file that names it."""
        here = os.path.dirname(self.path or "")
        return [
            f"files:{os.path.join(here, os.path.expanduser(text[6:]))}"
            if text[:6] == "files:"
            else text
            for text in self.texts("allow")
        ]

    @property
    def credentials(self) -> dict[str, str]:
        """Return `[server.credentials]`, which a replay gives in place of redacted ones."""
        return dict(self.values.get("server", {}).get("credentials", {}))

    def texts(self, key: str) -> list[str]:
        """Return a setting that is a list of strings, or an empty list."""
        return list(self.values.get(key, ()))


def load_settings(start: str = ".") -> Settings:
    """Read and check the nearest settings at or above `start`. With none, return the defaults."""
    for directory in upwards(start):
        for name in ("playhead.toml", "pyproject.toml"):
            path = os.path.join(directory, name)
            if os.path.isfile(path) and (values := _read(path)) is not None:
                _check(values, path)
                return Settings(values, path)
    return Settings()


def _read(path: str) -> dict[str, Any] | None:
    shared = path.endswith("pyproject.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if shared and "playhead" not in text:
            return None
        if sys.version_info >= (3, 11):
            import tomllib
        else:
            import tomli as tomllib
        document: dict[str, Any] = tomllib.loads(text)
    except UnicodeDecodeError:
        raise PlayheadError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise PlayheadError(f"{path} cannot be read: {error}.") from None
    tools = document.get("tool")
    section = tools.get("playhead") if isinstance(tools, dict) else None
    if not isinstance(section, dict | None):
        raise PlayheadError(
            f"{path}: tool.playhead is not a table.", "Write it as [tool.playhead]."
        )
    return section if shared or section is not None else document


def _check(values: dict[str, Any], path: str) -> None:
    for key, value in values.items():
        try:
            if key not in _CHECKS:
                raise PlayheadError(
                    "there is no such setting.", f"There are: {', '.join(_CHECKS)}."
                )
            _CHECKS[key](value)
        except PlayheadError as error:
            raise PlayheadError(f"{path}: {key}: {error.message}", error.hint) from None


def _texts(each: Callable[[str], object] = str) -> Callable[[Any], None]:
    def check(value: Any) -> None:
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise PlayheadError('it must be a list of strings, as in ["one", "two"].')
        for item in value:
            each(item)

    return check


def _pattern(text: str) -> None:
    try:
        re.compile(text)
    except re.error as error:
        raise PlayheadError(f"{text!r} is not a regular expression: {error}.") from None


def _tools(table: Any) -> None:
    if not isinstance(table, dict):
        raise PlayheadError("it must be a table, under a line that reads [tools].")
    for key, entry in table.items():
        if key in _CHECKS and isinstance(entry, list):
            raise PlayheadError(f"{key} is not a tool.", "Move that line above [tools].")
        fields = entry if isinstance(entry, dict) else {"effect": entry}
        if (
            fields.keys() - {"name", "effect"}
            or fields.get("effect", "write") not in EFFECTS
            or not isinstance(fields.get("name", ""), str)
        ):
            raise PlayheadError(
                f"{key} is set to {entry!r}.",
                f"Use one of {', '.join(map(repr, EFFECTS))}, or a table with name and effect. "
                "Put a key that holds a dot in quotes.",
            )


def _redact(table: Any) -> None:
    def kind(name: str) -> None:
        if name not in KINDS:
            raise PlayheadError(f"{name!r} is no kind of value.", f"There are: {', '.join(KINDS)}.")

    checks = {"patterns": _texts(_pattern), "fields": _texts(), "public": _texts()}
    checks |= dict.fromkeys(("keep", "at_recording"), _texts(kind))
    if not isinstance(table, dict) or table.keys() - checks.keys():
        raise PlayheadError(f"it must be a table with any of: {', '.join(checks)}.")
    for key, value in table.items():
        if key != "at_recording" or not isinstance(value, bool):
            checks[key](value)


def _judge(entry: Any) -> None:
    table = entry if isinstance(entry, dict) else {"model": entry}
    known = {"model", "base_url", "dialect", "key_env"}
    if table.keys() - known or not all(isinstance(value, str) for value in table.values()):
        raise PlayheadError(f"it must name a model, or be a table of: {', '.join(sorted(known))}.")


def _model_address(table: Any) -> None:
    known = {"base_url", "dialect", "key_env"}
    is_known = isinstance(table, dict) and table.keys() <= known
    if not (is_known and all(isinstance(value, str) for value in table.values())):
        raise PlayheadError(f"it must be a table of: {', '.join(sorted(known))}.")


def _directory(value: Any) -> None:
    if not isinstance(value, str) or not value:
        raise PlayheadError('it must name a directory, as in "tests/cases".')


def _server(table: Any) -> None:
    if not isinstance(table, dict) or table.keys() - {"session", "user", "credentials"}:
        raise PlayheadError("it must be a table with any of: session, user, credentials.")
    for key in table.keys() & {"session", "user"}:
        place, _, name = str(table[key]).partition(":")
        if place not in ("header", "body", "query") or not name.strip():
            hint = 'Write it as "header:X-Session-Id", "body:chat.id" or "query:thread".'
            raise PlayheadError(f"{key} is set to {table[key]!r}.", hint)
        parse_path(name.strip())
    given = table.get("credentials", {})
    if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
        raise PlayheadError('credentials must be a table, as in Authorization = "Bearer test".')


_CHECKS: dict[str, Callable[[Any], None]] = {
    "server": _server,
    "judge": _judge,
    "simulated_user": _model_address,
    "cases": _directory,
    "files": _directory,
    "tools": _tools,
    "allow": _texts(),
    "volatile": _texts(parse_path),
    "volatile_text": _texts(_pattern),
    "passthrough": _texts(),
    "user_code": _texts(),
    "redact": _redact,
}
