"""The guard: in a replay or fork, stops what would touch the world behind Playhead's back.

A connection is stopped anywhere outside a tool that may run live. File writes and new processes
are stopped only while an uncontrolled or `local` tool may be running, so that the program's own
set-up and output pass. It is an audit hook: a tripwire, and no sandbox.
"""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from playhead.runtime.context import current, process, unrecorded, warn
from playhead.runtime.halt import halted
from playhead.runtime.patching import patch
from playhead.runtime.stack import called_by_user, called_from, is_user_code, source_line

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_HARMLESS_FILES = ("/dev/null", "/dev/tty", "/dev/stdout", "/dev/stderr")
_FIRST_PID = os.getpid()
_hosts: dict[str, str] = {}  # The name that each address was looked up by.
# Modules in which a framework keeps its own logs. Their files are exempt, as with `logging`.
bookkeeping: set[str] = set()


def install() -> None:
    patch(socket, "getaddrinfo", _getaddrinfo)
    sys.addaudithook(_audit)


@contextmanager
def reaching() -> Iterator[None]:
    """Announce that a hooked driver connects to its database, which is judged by statement."""
    with unrecorded():
        yield


def is_child() -> bool:
    return bool(process.handover.get("child")) or os.getpid() != _FIRST_PID


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if check := _CHECKS.get(event):
        check(*args)


def trip(action: str, *, host: str | None = None, port: int | None = None) -> None:
    """Returns if the executor allows it. With no host, it is a change to this machine."""
    where = current()
    if where is None or (where.access == "live" and not halted.is_set()):
        return
    during = where.run.asked.uncontrolled() if where.run.asked else []
    # A worker process does not know which tool its parent may be waiting for. The executor does.
    parent = os.getppid() if is_child() else None
    if not (host or during or parent or where.access == "local" or halted.is_set()):
        return
    if called_from("logging") or (host and called_from("multiprocessing.connection")):
        return
    if not host and (_is_importing() or called_from(*bookkeeping)):
        return
    record = {"t": "trip", "action": action, "host": host, "port": port, "during": during}
    where.run.send({**record, "tool": where.tool, "parent": parent, "source": source_line()}).wait()


def _is_importing() -> bool:
    """Whether an import does this. The program itself may run inside one, so only look so far."""
    frame: Any = sys._getframe()
    while frame and not is_user_code(frame.f_code, frame.f_globals):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False


def _getaddrinfo(resolve: Any, host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
    name = os.fsdecode(host) if host else ""
    try:
        found = resolve(host, port, *args, **kwargs)
    except socket.gaierror:
        if port:  # Offline, the program would get this error and never reach `connect`.
            trip(f"connect to {name}:{port}", host=name, port=port)
        raise
    _hosts.update({address[0]: name for *_, address in found})
    return found


def _connect(connection: Any, address: Any) -> None:
    if isinstance(address, tuple):
        host = _hosts.get(address[0], str(address[0]))
        trip(f"connect to {host}:{address[1]}", host=host, port=address[1])
    elif address is not None and (path := os.fsdecode(address)) != process.handover["channel"]:
        trip(f"connect to {path}", host=path)


def _open(path: Any, mode: Any, flags: int) -> None:
    if flags & _WRITING and not isinstance(path, int):
        _change("write to", path)
        if flags & os.O_APPEND and not _is_a_copy(os.path.abspath(os.fsdecode(path))):
            _mention(f"appends to {os.fsdecode(path)}")


def _is_a_copy(path: str) -> bool:
    """As the agent's files are in a scratch copy, and those that a server's start-up changes."""
    where, files = current(), process.handover.get("files", {})
    copied = tuple(os.path.join(files[key], "") for key in ("directory", "copy") if key in files)
    return path.startswith(copied) or bool(where and where.run.id != process.handover["run"])


def _change(verb: str, path: Any) -> None:
    name = str(path) if isinstance(path, int) else os.fsdecode(path)
    if name not in _HARMLESS_FILES and "__pycache__" not in name:
        trip(f"{verb} {name}")


def _changes(verb: str, place: int = 0) -> Callable[..., None]:
    return lambda *args: _change(verb, args[place])


def _make_directory(path: Any, *_: Any) -> None:
    if not os.path.isdir(path):
        _change("create", path)


def _open_database(path: Any) -> None:
    if os.fsdecode(path) not in ("", ":memory:"):
        _change("open the database", path)


def _start(program: Any, *_: Any) -> None:
    name = os.fsdecode(program) if program else "a process"
    trip(f"start {name}")
    if not os.path.basename(name).startswith("python") and program:  # A Python joins the run.
        _mention(f"starts {name}")


def _fork() -> None:
    """Outside a tool the child is under the guard too, so a pool may start its workers late."""
    if (where := current()) and (where.tool or halted.is_set()):
        _start(None)


def _mention(deed: str) -> None:
    """The program's own code may do this, and the user may not expect it to happen again."""
    where = current()
    if where is None or where.tool or called_from("logging") or not called_by_user():
        return
    if where.run.first_time(f"mention:{deed}"):
        warn(f"{source_line()} {deed}. That is outside any tool, so it really happens again.")


_CHECKS: dict[str, Callable[..., None]] = {
    "socket.connect": _connect,
    "socket.sendto": _connect,
    "socket.sendmsg": _connect,
    "open": _open,
    "os.mkdir": _make_directory,
    "sqlite3.connect": _open_database,
    "os.rename": _changes("rename"),
    "os.truncate": _changes("truncate"),
    "os.link": _changes("create", 1),
    "os.symlink": _changes("create", 1),
    **dict.fromkeys(("os.remove", "os.rmdir", "shutil.rmtree"), _changes("delete")),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime"), _changes("change")),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"), _start),
    "os.fork": _fork,
    "os.forkpty": lambda: _start(None),
}
