"""The sandbox's hooks inside the program.

They know which thread, tool and line is about to connect, which the kernel does not, so they put
each connection to the executor first. At the level `in-process` they are all that there is, and
also stop signals, processes, and writes that got past the private view.
"""

from __future__ import annotations

import _socket
import contextlib
import os
import socket
import sys
from _thread import allocate_lock, get_native_id
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from playhead.runtime import audit, reach
from playhead.runtime.context import Where, position, process, unrecorded
from playhead.runtime.files import events
from playhead.runtime.imports import lazily, when_imported
from playhead.runtime.patch import patch
from playhead.runtime.stack import called_from, source_line, user_function
from playhead.workspace import paths

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from playhead.protocol import Attempt, AttemptFields, AttemptKind, Grant
    from playhead.runtime.files.view import View

_first_pid = os.getpid()
_hosts: dict[str, str] = {}  # The name that each address was looked up by.
_views: list[View] = []


class _Lent(NamedTuple):
    inode: int
    host: str
    port: int | None
    tool: str | None


_lent: dict[int, _Lent] = {}  # By descriptor: the connections that calls were allowed to make.
_lending = allocate_lock()


class Abandoned(Exception):
    """Ends a tool that was run again only for its changes to memory, and tried to reach outside."""


def level() -> str | None:
    """Return the sandbox's level, or None outside the sandbox."""
    return process.handshake["sandbox"]["level"] if "sandbox" in process.handshake else None


def view() -> View:
    """Return the private view, at a level where hooks make it."""
    return _views[0]


def install() -> None:
    """Hook connections and changes to files, as far as the sandbox's level needs."""
    sandbox = process.handshake["sandbox"]
    if level() != "sandbox":
        from playhead.runtime.files.view import install as install_view

        _views.append(install_view(sandbox["directory"], sandbox["real"]))
        for name in ("connect", "connect_ex"):
            patch(socket.socket, name, _connect_in_view)
    patch(_socket, "getaddrinfo", _getaddrinfo)  # gevent goes past the one in `socket`.
    patch(socket.socket, "bind", _bind)
    audit.on(("socket.connect", "socket.sendto", "socket.sendmsg"), _connects)
    when_imported("uvloop", lazily("transports.uvloop"))
    if sandbox["follows_files"] or level() == "in-process":
        audit.on(events.EVENTS, _changes)


def join() -> None:
    """In a template or its child: turn the hooks that are there to the handshake's sandbox."""
    global _first_pid
    _first_pid, sandbox = os.getpid(), process.handshake["sandbox"]
    for each in _views:
        each.move_to(sandbox["directory"], sandbox["real"])


def is_let_out(where: Where) -> bool:
    """Return whether this is a call that Playhead lets through, or a running allowed tool."""
    if where.access == "child":
        return False
    return where.own or (where.access == "live" and where.tool in where.run.calls)


def ask(kind: AttemptKind, action: str, **fields: Unpack[AttemptFields]) -> None:
    """Put an attempt to reach outside to the executor. Returns only if it may go ahead."""
    where = position()
    if where is None:
        return
    record: Attempt = {"t": "attempt", "kind": kind, "action": action, **fields}
    if kind == "connect" and is_let_out(where):
        record["is_let_out"] = True
        if level() == "in-process":
            return
    else:
        during = where.run.asked.uncontrolled() if where.run.asked and not where.own else []
        # A child, or a thread that has outlived its tool, may be working for any call.
        is_loose = where.access in ("child", "live")
        record |= {"tool": where.tool, "during": during, "is_loose": is_loose}
        record["is_in_child"] = bool(process.handshake.get("child")) or os.getpid() != _first_pid
        record |= {"source": source_line(), "function": user_function()}
    answer = where.run.send(record)
    answer.wait()
    if answer.record.get("abandon"):
        raise Abandoned(action)


@contextlib.contextmanager
def granted(*, looks_up: bool = False) -> Iterator[None]:
    """Have the kernel let this thread's native connections through, or only a name's look-up."""
    where = position() if level() in ("sandbox", "enforced") else None
    record: Grant = {"t": "grant", "thread": get_native_id(), "looks_up": looks_up}
    if where:
        where.run.send(record)
    try:
        yield
    finally:
        if where:
            where.run.send({**record, "revoke": True})


@contextlib.contextmanager
def reaching() -> Iterator[None]:
    """Let a database's driver connect, since each of its statements is judged."""
    if level() and (where := position()) and where.access == "child":
        ask("connect", "connect to a database")  # A tool's child has no statement judged.
    with granted(), unrecorded():
        yield


def connecting(host: str, port: int | None, verb: str = "connect to", *, once: bool = True) -> None:
    """Ask about a connection. With `once`, the kernel then lets this thread's next one through."""
    thread = get_native_id() if once else None
    action = f"{verb} {host}" if port is None else f"{verb} {host}:{port}"
    ask("connect", action.replace("\0", "@"), host=host, port=port, thread=thread)


def _getaddrinfo(resolve: Any, host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
    name = os.fsdecode(host) if host else ""
    try:
        with (
            contextlib.nullcontext() if name.replace(".", "").isdigit() else granted(looks_up=True)
        ):
            found = resolve(host, port, *args, **kwargs)
    except socket.gaierror:
        if port:  # Offline, the program would get this error and never reach `connect`.
            connecting(name, port, once=False)
        raise
    _hosts.update({address[0]: name for *_, address in found})
    return found


def _connects(event: str, args: tuple[Any, ...]) -> None:
    connection, address = args
    verb = "connect to" if event == "socket.connect" else "send a datagram to"
    if address is None or connection.family == getattr(socket, "AF_NETLINK", None):
        return
    if isinstance(address, tuple):
        host, port = _hosts.get(address[0], str(address[0])), address[1]
    elif (path := os.fsdecode(address)) != process.handshake["channel"]:
        host, port = path if path[:1] == "\0" else os.path.abspath(path), None
    else:
        return
    connecting(host, port, verb)
    where = position()
    if where and not where.own and event == "socket.connect" and (where.tool or where.run.asked):
        _lend(
            connection.fileno(), _Lent(os.fstat(connection.fileno()).st_ino, host, port, where.tool)
        )


def _lend(fd: int, lent: _Lent) -> None:
    """Remember which call made a connection.

    A connection outlasts the call that was allowed to make it, so each later send is judged.
    """
    with _lending:
        if not _lent:
            for name in ("send", "sendall", "sendmsg", "sendfile"):
                patch(socket.socket, name, _send)
            when_imported("ssl", _install_ssl)
        _lent[fd] = lent


def _install_ssl(ssl: ModuleType) -> None:
    for name in ("send", "write"):
        patch(ssl.SSLSocket, name, _send)


def _send(send: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (lent := _lent.get(fd := connection.fileno())) and (where := position()):
        is_its_own = lent.tool and where.tool == lent.tool  # Perhaps a thread that it has left.
        if not (is_its_own or is_let_out(where)) and os.fstat(fd).st_ino == lent.inode:
            connecting(lent.host, lent.port, "send to", once=False)
    return send(connection, *args, **kwargs)


def _is_socket_file(address: Any) -> bool:
    return isinstance(address, str | bytes) and address[:1] not in ("", "\0", b"", b"\0")


def _connect_in_view(connect: Any, connection: Any, address: Any) -> Any:
    if _is_socket_file(address) and address != process.handshake["channel"]:
        place = _views[0].place(address)
        address = place if paths.is_under(place, [_views[0].layer.upper]) else address
    return connect(connection, address)


def _bind(bind: Any, connection: Any, address: Any) -> None:
    if _views and _is_socket_file(address):
        address = _views[0].private(_views[0].resolved(address))
    bind(connection, address)
    if (where := position()) and (name := connection.getsockname()):
        host, port = name[:2] if isinstance(name, tuple) else (os.fsdecode(name), None)
        host = os.path.abspath(host) if _is_socket_file(name) else str(host)
        is_chosen = isinstance(address, tuple) and bool(address[1])
        where.run.send({"t": "serves", "host": host, "port": port, "is_chosen": is_chosen})


def _changes(event: str, args: tuple[Any, ...]) -> None:
    """Tell the executor who changes a file. With no kernel to do so, refuse a real change."""
    where = position()
    if where is None or (event == "open" and not args[2] & events.WRITING):
        return
    if _views and event == "open" and args[1] and sys._getframe(2).f_code.co_name == "builtin_open":
        return  # The view's own opener comes next.
    for named, follows in events.changed_by(event, args):
        if "/__pycache__" in named or (named.startswith("/dev/") and paths.is_harmless(named)):
            continue
        path = os.path.abspath(named) if _views else events.real_path(named, follows)
        if _views and not paths.is_under(path, [_views[0].layer.upper]):
            is_real = paths.is_under(path, _views[0].real) or paths.is_harmless(path)
            if level() == "in-process" and not is_real:
                is_file = os.path.isfile(path) or not os.path.exists(path)
                ask("write" if is_file else "act", f"change {path}", path=path)
        elif process.handshake["sandbox"]["follows_files"] and not where.own:
            path = _views[0].layer.in_view(path) if _views else path
            appends = event == "open" and bool(args[2] & os.O_APPEND)
            if event == "open" and not called_from("logging"):
                reach.note("files")
            where.run.send({"t": "opens", "path": path, "tool": where.tool, "appends": appends})
