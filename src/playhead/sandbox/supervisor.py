"""Answers the kernel about each system call that the filter holds, on a thread of the executor."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import socket
import stat
from collections.abc import Callable
from typing import Protocol

from playhead.sandbox import file_calls, network
from playhead.sandbox.caller import CallingThread
from playhead.sandbox.file_calls import CallRefused, CallResult, FileCalls, Opened
from playhead.sandbox.layer import status
from playhead.sandbox.members import Members
from playhead.sandbox.network import Address, Network
from playhead.sandbox.seccomp import Listener, SystemCall

_SIGNALS = ("kill", "rt_sigqueueinfo", "pidfd_send_signal")


class Referee(Protocol):
    """What the supervisor asks of the executor, which knows what is allowed.

    `by` is the step that started the process which makes the system call, if one did.
    """

    def may_connect(self, address: Address, by: str | None) -> bool: ...

    def may_act(self, by: str | None) -> bool:
        """Return whether a signal, or a write to a pipe or device, is allowed just now."""

    def refused(self, action: str, why: str, reached: Address | str | None, by: str | None) -> None:
        """Hear of a refusal, and of the address or path that it concerns."""

    def starts(self, thread: int) -> None:
        """Hear that a thread is about to start a program."""

    def touched(self, path: str, appends: bool, by: Callable[[], str | None]) -> None:
        """Hear that a file of the view is about to change."""


class Supervisor:
    """Judges each held system call, and lets it go ahead, makes it, or refuses it."""

    def __init__(
        self, files: FileCalls, net: Network, members: Members, referee: Referee, channel: str
    ) -> None:
        self._files, self._network, self._members = files, net, members
        self._referee, self._channel = referee, Address(channel)
        self._poll = select.poll()
        self._decoys: dict[int, tuple[socket.socket, Address]] = {}

    def serve(self, listener: Listener, stop: int) -> None:
        """Answer calls until the descriptor `stop` is readable, or the run has no process left."""
        self._listener, poll = listener, self._poll
        for fd in (listener.fd, stop):
            poll.register(fd, select.POLLIN)
        try:
            while True:
                ready = dict(poll.poll())
                for fd in ready.keys() & self._decoys.keys():
                    self._caught(fd)
                if stop in ready or ready.get(listener.fd, select.POLLIN) != select.POLLIN:
                    return
                if listener.fd in ready:
                    with contextlib.suppress(OSError):  # The caller has died, or a signal has come.
                        self._take(listener.receive())
        finally:
            for decoy, _ in self._decoys.values():
                decoy.close()

    def _take(self, call: SystemCall) -> None:
        answer = self._answer(call)
        if answer is None:
            self._listener.proceed(call)
        elif isinstance(answer, Opened):
            try:
                self._listener.give(call, *answer)
            finally:
                os.close(answer.fd)
        else:
            self._listener.finish(call, answer)

    def _answer(self, call: SystemCall) -> CallResult:
        caller = CallingThread(call)
        try:
            return self._judge(caller)
        except CallRefused as refusal:
            if refusal.is_act and self._referee.may_act(caller.started_by()):
                return None
            self._referee.refused(refusal.action, refusal.why, refusal.path, caller.started_by())
        except PermissionError:
            why = "from a process that Playhead may not look into"
            self._referee.refused(f"call {call.name}", why, None, None)
        except OSError as error:  # A descriptor or an address that the kernel would not take.
            return errno.EBADF if error.errno == errno.ENOENT else errno.EFAULT
        except Exception as error:  # Whatever went wrong, the call must not go ahead unjudged.
            why = f"which Playhead failed on: {error!r}"
            self._referee.refused(f"call {call.name}", why, None, None)
        return errno.EACCES

    def _judge(self, caller: CallingThread) -> CallResult:
        if caller.name in file_calls.CALLS:
            return self._files.judge(caller)
        if caller.name == "bind":
            return self._bind(caller)
        if caller.name.startswith(("connect", "send")):
            return self._connect(caller)
        if caller.name == "execve":
            return self._start(caller)
        if caller.name in ("mount", "umount2") and caller.has_own_mounts(self._members.first):
            self._files.has_inner_mounts = True  # As a coding CLI's own sandbox has, inside ours.
            return None
        if caller.name not in _SIGNALS:
            raise CallRefused(f"call {caller.name}", why="which changes the machine", is_act=True)
        target = caller.number(0)
        if caller.name == "pidfd_send_signal":
            target = max(caller.field(f"fdinfo/{target}", "Pid"), 0) or caller.thread
        if caller.number(1) and self._members.is_outside(target, caller.thread):
            raise CallRefused(f"signal the process {target}", why="outside the run", is_act=True)
        return None

    def _start(self, caller: CallingThread) -> CallResult:
        """Refuse to start a set-user-id program.

        A program such as `sudo` gets no privileges under a filter, and would only fail.
        """
        self._referee.starts(caller.thread)
        path = self._files.resolve(caller, caller.path(None, 0), follow=True)
        entry = status(path)
        if entry and entry.st_mode & stat.S_ISUID and os.geteuid() not in (0, entry.st_uid):
            raise CallRefused(f"start {path}", why="which needs another user's privileges")
        return None

    def _bind(self, caller: CallingThread) -> CallResult:
        for address in caller.addresses():
            if address.port is not None:
                self._network.binds(caller.descriptor(caller.number(0))[len("socket:[") : -1])
                continue
            if address.host.startswith("/"):
                address = Address(self._files.resolve(caller, address.host, follow=False))
                if error := self._files.check(caller, "create", address.host, True):
                    return errno.EADDRINUSE if error == errno.EEXIST else error
            self._network.serves(address)
        return None

    def _connect(self, caller: CallingThread) -> CallResult:
        fd, connects = caller.number(0), caller.name == "connect"
        for address in caller.addresses():
            if address == self._channel:
                continue
            is_probe = connects and address.port is not None and caller.is_datagram(fd)
            is_granted = self._network.is_granted(caller.thread, is_probe=is_probe)
            named, is_file = address, address.host.startswith("/")
            if is_file:
                address = Address(self._files.resolve(caller, address.host, follow=True))
            if address.port == 0 or (not is_granted and self._network.is_inside(address)):
                continue
            real = status(address.host) if is_file else None
            if is_file and not (real and stat.S_ISSOCK(real.st_mode)):
                continue  # Nobody outside listens there.
            is_free = is_granted or network.is_look_up(named)
            if not (is_free or self._referee.may_connect(named, by := caller.started_by())):
                if is_probe:
                    return self._divert(caller, fd, address)
                verb = "connect to" if connects else "send a datagram to"
                self._referee.refused(f"{verb} {named}", "", named, by)
                return errno.EACCES
            if real and connects and not self._network.is_inside(address):
                seen = status(caller.root + address.host)
                if seen is None or not os.path.samestat(real, seen):
                    return _connect_for(caller, fd, address.host)
        return None

    def _divert(self, caller: CallingThread, fd: int, address: Address) -> CallResult:
        """Connect a datagram socket to a decoy of ours, which hears if anything is sent on it.

        Such a connection sends nothing by itself. Resolvers and browsers make one to find a route.
        """
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        known = (decoy for decoy, stands_for in self._decoys.values() if stands_for == address)
        flags = caller.field(f"fdinfo/{fd}", "flags", 8)
        with socket.socket(family, socket.SOCK_DGRAM) as instead:
            try:
                if (decoy := next(known, None)) is None:
                    decoy = socket.socket(family, socket.SOCK_DGRAM)
                    self._decoys[decoy.fileno()] = decoy, address
                    decoy.bind(("::1" if ":" in address.host else "127.0.0.1", 0))
                    self._poll.register(decoy, select.POLLIN)
                instead.connect(decoy.getsockname())
            except OSError:
                return errno.ENETUNREACH  # The machine has no such kind of address.
            instead.setblocking(not flags & os.O_NONBLOCK)
            self._listener.swap(caller.call, instead.fileno(), fd, flags)
        return 0

    def _caught(self, fd: int) -> None:
        decoy, address = self._decoys[fd]
        decoy.recv(1)
        self._referee.refused(f"send a datagram to {address}", "", address, None)


def _connect_for(caller: CallingThread, fd: int, path: str) -> int:
    """Connect the program's socket from here, since an overlay hides who listens on a file."""
    with caller.socket(fd) as theirs:
        return theirs.connect_ex(path)
