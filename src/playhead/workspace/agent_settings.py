"""Reads what a coding CLI's settings files say of its providers and its MCP servers.

The files are found from the program's name, and read by the shapes that such programs share.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from playhead.workspace.agent_state import directories_of, names_in
from playhead.workspace.location import project_root

_FORMATS = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_SETTINGS = re.compile(r"(?i)config|settings|mcp|provider")
_ADDRESS = r"""(?i)(?:url|api_?base|endpoint|host)\\?["']?\s*[:=]\s*\\?["']?https?://([\w.-]+)"""
_LARGEST = 5_000_000


def settings_of(command: Sequence[str], environ: Mapping[str, str], cwd: str) -> list[str]:
    """Return the texts that may hold a program's settings: its files, and its command's words."""
    names, texts = names_in(command), list(command[1:])
    projects = dict.fromkeys((os.path.abspath(cwd), project_root(cwd)))
    paths = [os.path.join(cwd, word.rpartition("=")[2]) for word in command[1:]]
    paths += [f"{project}/.mcp.json" for project in projects]
    homes = directories_of(names, environ)
    for name in names:
        paths.append(os.path.expanduser(f"~/.{name}.json"))
        paths += [f"{project}/{name}{ending}" for project in projects for ending in _FORMATS]
        homes += [f"{project}/.{name}" for project in projects]
    for home in filter(os.path.isdir, homes):
        found = (
            each
            for each in os.listdir(home)
            if _SETTINGS.search(each) or each.startswith(tuple(names))
        )
        paths += [os.path.join(home, each) for each in found]
    for path in dict.fromkeys(path for path in paths if path.lower().endswith(_FORMATS)):
        with contextlib.suppress(OSError, ValueError):
            if os.path.isfile(path):
                with open(path, encoding="utf-8-sig", errors="replace") as file:
                    texts.append(file.read(_LARGEST))
    return texts


def hosts_in(settings: Sequence[str]) -> list[str]:
    """Return the hosts that the settings give as the address of something."""
    return sorted({host.lower() for text in settings for host in re.findall(_ADDRESS, text)})


def mcp_servers_in(settings: Sequence[str]) -> dict[str, list[str]]:
    """Return the command of each MCP server that the settings have the program start, by name."""
    documents = (_parsed(text) for text in settings if "mcp" in text.lower())
    return dict(server for each in documents for server in _servers(each, is_mcp=False))


def _servers(value: Any, *, is_mcp: bool) -> Iterator[tuple[str, list[str]]]:
    for key, item in value.items() if isinstance(value, dict) else ():
        if not (is_mcp and isinstance(item, dict) and "command" in item):
            yield from _servers(item, is_mcp=is_mcp or key.lower().startswith("mcp"))
            continue
        parts = (item["command"], item.get("args") or [])
        words = [word for part in parts for word in (part if isinstance(part, list) else [part])]
        if words and all(isinstance(word, str) for word in words):
            yield key, words


def _parsed(text: str) -> Any:
    """Parse JSON, which may have comments, or TOML. The program itself reports a broken file."""
    bare = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/', r"\1", text)
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])', r"\1", bare))
    with contextlib.suppress(ImportError, ValueError, RecursionError):
        if sys.version_info >= (3, 11):
            import tomllib
        else:
            import tomli as tomllib
        return tomllib.loads(text)
    return None
