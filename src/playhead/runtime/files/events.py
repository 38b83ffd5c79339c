"""The audit events with which Python announces a change to a file, and the paths that they mean."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

# For each event: whether it follows a link, and where it has each path and its directory.
_PLACES: dict[str, tuple[bool, tuple[tuple[int, int | None], ...]]] = {
    "open": (True, ((0, None),)),
    "sqlite3.connect": (True, ((0, None),)),
    "os.truncate": (True, ((0, None),)),
    "os.chmod": (True, ((0, 2),)),
    "os.chown": (True, ((0, 3),)),
    "os.utime": (True, ((0, 3),)),
    "os.setxattr": (True, ((0, None),)),
    "os.mkdir": (False, ((0, 2),)),
    "os.remove": (False, ((0, 1),)),
    "os.rmdir": (False, ((0, 1),)),
    "os.rename": (False, ((0, 2), (1, 3))),
    "os.link": (False, ((1, 3),)),
    "os.symlink": (False, ((1, 2),)),
}
EVENTS = tuple(_PLACES)


def changed_by(event: str, args: tuple[Any, ...]) -> Iterator[tuple[str, bool]]:
    """Yield each path that an event changes, and whether a link is followed.

    A path is as it is named from the working directory.
    """
    follows, places = _PLACES[event]
    for place, directory in places:
        named = args[place]
        if isinstance(named, int):
            continue
        path = database_file(named)[0] if event == "sqlite3.connect" else os.fsdecode(named)
        if path and directory is not None and args[directory] not in (None, -1):
            path = os.path.join(path_of(args[directory]), path)
        if path:
            yield path, follows


def database_file(named: Any) -> tuple[str, str]:
    """Split what SQLite is given into a path, empty for memory, and the options of a URI."""
    path, options = os.fsdecode(named), ""
    if path.startswith("file:"):
        from urllib.parse import unquote, urlsplit

        path, options = unquote(urlsplit(path).path), urlsplit(path).query
    return "" if path == ":memory:" or "mode=memory" in options else path, options


def path_of(fd: int) -> str:
    """Return the path on disk of an open file or directory."""
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(fd, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    import posix

    try:
        return posix.readlink(f"/proc/self/fd/{fd}")
    except FileNotFoundError:
        posix.fstat(fd)  # Raises the error for a descriptor that is not open.
        raise


def real_path(path: str, follows: bool) -> str:
    """Return the path with its links resolved, but a last one only if it `follows`."""
    parent, name = os.path.split(path.rstrip("/") or "/")
    if follows or name in (".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(parent), name)
