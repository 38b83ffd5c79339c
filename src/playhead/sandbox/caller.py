"""Reads the arguments of a system call that waits: its paths, addresses and descriptors."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import re
import socket
import struct

from playhead.sandbox import linux
from playhead.sandbox.network import Address
from playhead.sandbox.seccomp import SystemCall
from playhead.system import stat_fields
from playhead.workspace.handshake import VARIABLE

_HERE = -100  # In place of a directory's descriptor.
_PAGE = 4096
_PIDFD_GETFD = 438
_HANDSHAKE = re.compile(rb"(?:^|\0)%b=([^\0]+)" % VARIABLE.encode())


class CallingThread:
    """The thread that makes a call. Its methods raise OSError if it cannot be read."""

    def __init__(self, call: SystemCall) -> None:
        self.call = call
        self.name, self.thread, self.arguments = call.name, call.thread, call.arguments
        self._home = f"/proc/{call.thread}"
        self.root = f"{self._home}/root"  # Below it, the files are as the thread sees them.

    def number(self, place: int) -> int:
        """Return the argument at this place as a signed integer."""
        return ctypes.c_int(self.arguments[place]).value

    def memory(self, address: int, size: int) -> bytes:
        """Read bytes from the thread's memory."""
        fd = os.open(f"{self._home}/mem", os.O_RDONLY)
        try:
            return os.pread(fd, size, address)
        finally:
            os.close(fd)

    def path(self, directory: int | None, place: int | None) -> str:
        """Return a path argument, made absolute.

        `directory` and `place` say which arguments hold its directory and its text.
        """
        address = 0 if place is None else self.arguments[place]
        text = os.fsdecode(self.memory(address, _PAGE).partition(b"\0")[0]) if address else ""
        return self.absolute(text, _HERE if directory is None else self.number(directory))

    def absolute(self, path: str, fd: int = _HERE) -> str:
        """Return a path made absolute against a descriptor, or the thread's working directory."""
        if path.startswith("/"):
            return path
        start = os.readlink(f"{self._home}/cwd") if fd == _HERE else self.descriptor(fd)
        return f"{start}/{path}" if path else start

    def descriptor(self, fd: int) -> str:
        """Return the path that is open there, or a name such as `socket:[123]`."""
        return os.readlink(f"{self._home}/fd/{fd}")

    def is_datagram(self, fd: int) -> bool:
        return os.getxattr(f"{self._home}/fd/{fd}", "system.sockprotoname").startswith(b"UDP")

    def addresses(self) -> list[Address]:
        """Return the addresses of a `bind`, a `connect`, or one of the calls that send."""
        if self.name in ("sendmsg", "sendmmsg"):
            count = self.number(2) if self.name == "sendmmsg" else 1
            headers = self.memory(self.arguments[1], 64 * count)
            places = [struct.unpack_from("PI", headers, 64 * index) for index in range(count)]
        else:
            first = 4 if self.name == "sendto" else 1
            places = [(self.arguments[first], self.number(first + 1))]
        found = (self._address(self.memory(at, size)) for at, size in places if at and size)
        return [address for address in found if address]

    def _address(self, data: bytes) -> Address | None:
        family, port = struct.unpack_from("H", data)[0], int.from_bytes(data[2:4], "big")
        if family == socket.AF_INET:
            return Address(socket.inet_ntop(family, data[4:8]), port)
        if family == socket.AF_INET6:
            return Address(socket.inet_ntop(family, data[8:24]), port)
        if family == socket.AF_UNIX:
            if data[2:3] in (b"\0", b""):  # An abstract name, which is no file.
                return Address(os.fsdecode(data[2:]))
            return Address(self.absolute(os.fsdecode(data[2:].partition(b"\0")[0])))
        if family == socket.AF_UNSPEC or (family == socket.AF_NETLINK and not any(data[4:])):
            return None  # It disconnects, or asks the kernel about the machine's interfaces.
        return Address(f"an address of the family {family}")

    def field(self, file: str, name: str, base: int = 10) -> int:
        """Return a number from one of the files that the kernel has about the thread."""
        with open(f"{self._home}/{file}") as lines:
            return next(int(line.split()[1], base) for line in lines if line.startswith(f"{name}:"))

    def has_own_mounts(self, first: int) -> bool:
        """Return whether it has other mounts than we and the run's `first` process have."""
        with contextlib.suppress(OSError):  # The first may have ended.
            return (
                len({os.readlink(f"/proc/{p}/ns/mnt") for p in ("self", self.thread, first)}) == 3
            )
        return False

    def started_by(self) -> str | None:
        """Return the step that started its process, or one above that, as its environment says."""
        pid = self.thread
        with contextlib.suppress(OSError, ValueError, KeyError):
            while pid not in (0, 1, os.getpid()):
                with open(f"/proc/{pid}/environ", "rb") as file:
                    found = _HANDSHAKE.search(file.read())
                if found:
                    return json.loads(found[1]).get("step")  # type: ignore[no-any-return]
                pid = int(stat_fields(f"/proc/{pid}")[1])
        return None

    def socket(self, fd: int) -> socket.socket:
        """Return a copy of one of its sockets."""
        process = os.pidfd_open(self.field("status", "Tgid"))
        try:
            return socket.socket(fileno=linux.call("syscall", _PIDFD_GETFD, process, fd, 0))
        finally:
            os.close(process)
