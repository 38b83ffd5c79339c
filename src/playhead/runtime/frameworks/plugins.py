"""Finds the adapters that other packages declare, as entry points of the group `playhead.adapters`.

Reading every package's metadata would slow each start. So the workspace remembers which packages
of a directory have such an entry point, for as long as that directory is unchanged.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple
from zlib import crc32

from playhead.runtime.context import process, unrecorded

_HEADING = "[playhead.adapters]"
_MOST_DIRECTORIES = 100
_SETTLED_SECONDS = 2  # An installer may still be filling a directory that has changed since.


class Plugin(NamedTuple):
    """One entry point."""

    distribution: str
    trigger: str  # Its name: the module whose import sets it off.
    target: str  # Its value, as `module:function`.


def declared() -> Iterator[Plugin]:
    """Yield the entry points of the packages on `sys.path`."""
    met = set()
    with unrecorded():
        packages = _packages()
    for path in packages:
        name = os.path.basename(path).removesuffix(".dist-info").partition("-")[0]
        if name not in met:
            met.add(name)
            for line in _entries(path):
                trigger, _, target = map(str.strip, line.partition("="))
                yield Plugin(name.replace("_", "-"), trigger, target)


def _entries(package: str) -> list[str]:
    try:
        with open(os.path.join(package, "entry_points.txt"), "rb") as file:
            text = file.read().decode(errors="replace")
    except OSError:
        return []
    lines = text.partition(_HEADING)[2].partition("\n[")[0].splitlines()
    return [line for line in lines if "=" in line and not line.startswith("#")]


def _packages() -> list[str]:
    """Return the metadata directories of the packages that have an adapter."""
    workspace = process.handshake.get("workspace")
    cache = workspace and os.path.join(workspace, "adapters.json")
    known = _read(cache) if cache else {}
    found, new = [], {}
    for directory in filter(os.path.isabs, sys.path):
        with contextlib.suppress(OSError):
            changed = os.stat(directory).st_mtime
            key = str(crc32(os.fsencode(directory)))  # A path may hold anything.
            match known.get(key):
                case [float(then), list(names)] if then == changed:
                    pass
                case _:
                    names = [name for name in os.listdir(directory) if name.endswith(".dist-info")]
                    names = sorted(n for n in names if _entries(os.path.join(directory, n)))
                    if time.time() - changed > _SETTLED_SECONDS:
                        new[key] = [changed, names]
            found += [os.path.join(directory, os.path.basename(str(name))) for name in names]
    if cache and new and "sandbox" not in process.handshake:
        _write(cache, dict(list(known.items())[-_MOST_DIRECTORIES:]) | new)
    return found


def _read(cache: str) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError), open(cache, "rb") as file:
        if isinstance(known := json.load(file), dict):
            return known
    return {}


def _write(cache: str, known: dict[str, Any]) -> None:
    with contextlib.suppress(OSError):
        with open(draft := f"{cache}.{os.getpid()}", "w") as file:
            json.dump(known, file)
        os.replace(draft, cache)
