"""A seccomp filter that has the kernel ask the executor before each call that can reach outside.

The filter passes to every thread and child, and cannot be removed. Once the executor has gone,
all such calls fail.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import platform
import struct
from typing import NamedTuple

from playhead.sandbox import linux
from playhead.sandbox.layer import REDIRECTED
from playhead.system import IS_POSIX

if IS_POSIX:
    import fcntl

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# The child hands over the filter's descriptor with these flags, before anybody can answer for it.
HANDOVER_FLAGS = 0x4880  # Linux's MSG_EOR, MSG_NOSIGNAL and MSG_CONFIRM.

# Each call's number on x86-64 and on AArch64, which lacks the older ones.
_NUMBERS = """
    open 2 -  openat 257 56  openat2 437 437  creat 85 -  truncate 76 45
    mkdir 83 -  mkdirat 258 34  mknod 133 -  mknodat 259 33
    rmdir 84 -  unlink 87 -  unlinkat 263 35  rename 82 -  renameat 264 38  renameat2 316 276
    link 86 -  linkat 265 37  symlink 88 -  symlinkat 266 36
    chmod 90 -  fchmod 91 52  fchmodat 268 53  fchmodat2 452 452
    chown 92 -  fchown 93 55  lchown 94 -  fchownat 260 54
    utime 132 -  utimes 235 -  futimesat 261 -  utimensat 280 88
    setxattr 188 5  lsetxattr 189 6  fsetxattr 190 7
    removexattr 197 14  lremovexattr 198 15  fremovexattr 199 16
    connect 42 203  sendto 44 206  sendmsg 46 211  sendmmsg 307 269  bind 49 200
    execve 59 221  kill 62 129  rt_sigqueueinfo 129 138  pidfd_send_signal 424 424
    mount 165 40  umount2 166 39  reboot 169 142  swapon 167 224  swapoff 168 225
    settimeofday 164 170  clock_settime 227 112  sethostname 170 161
    init_module 175 105  finit_module 313 273  delete_module 176 106
    msgsnd 69 189  mq_timedsend 242 182  mq_unlink 241 181
""".split()  # noqa: SIM905
# For each machine: its column above, its name in a filter, and the number of `seccomp`.
_MACHINES = {"x86_64": (1, 0xC000003E, 317), "aarch64": (2, 0xC00000B7, 277)}
_IO_URING_SETUP = 425  # Its work goes past a filter. Libraries do without it where it is missing.
_OLDEST_KERNEL = (5, 14)

_LOAD, _IF_EQUAL, _IF_ANY, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _ASK, _MISSING = 0x7FFF0000, 0x7FC00000, 0x50000 | errno.ENOSYS
_NO_NEW_PRIVILEGES, _SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 38, 1, 8, 32
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_CONTINUE, _IN_PLACE, _AND_ANSWER = 1, 1, 2

_Instruction = tuple[int, int, int, int]  # A code, where to jump if so and if not, and a value.


class SystemCall(NamedTuple):
    """A system call that waits for an answer."""

    id: int
    thread: int
    name: str
    arguments: tuple[int, ...]


class SeccompFilter:
    """The compiled seccomp program.

    With `reads`, an open for reading is reported too, unless the hooks have redirected it. The
    filter of a template leaves the mounts alone with which a child makes its private view.
    """

    handover_flags = HANDOVER_FLAGS

    def __init__(self, reads: bool, is_template: bool = False) -> None:
        self._arguments = reads, is_template
        release = tuple(int(part) for part in platform.release().split(".")[:2] if part.isdigit())
        if platform.machine() not in _MACHINES or release < _OLDEST_KERNEL:
            raise OSError("it needs Linux 5.14 or later, on x86-64 or AArch64")
        column, machine, self._seccomp = _MACHINES[platform.machine()]
        pairs = zip(_NUMBERS[column::3], _NUMBERS[::3], strict=True)
        self.names = {int(number): name for number, name in pairs if number != "-"}
        code: list[_Instruction] = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, machine), _end(_MISSING)]
        code += [(_LOAD, 0, 0, 0), (_IF_EQUAL, 0, 1, _IO_URING_SETUP), _end(_MISSING)]
        for number, name in self.names.items():
            rule = _rule(name, reads, is_template)
            code += [(_IF_EQUAL, 0, len(rule), number), *rule]
        code.append(_end(_ALLOW))
        self._code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in code))
        self._program = struct.pack("HP", len(code), ctypes.addressof(self._code))

    def __reduce__(self) -> tuple[type[SeccompFilter], tuple[bool, bool]]:
        return SeccompFilter, self._arguments

    def install(self) -> int:
        """In the child: put the filter on. Returns the descriptor on which its calls arrive."""
        linux.call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        start = ("syscall", self._seccomp, _SET_FILTER)
        with contextlib.suppress(OSError):  # Since Linux 5.19, a signal need not fail the call.
            return linux.call(*start, _NEW_LISTENER | _WAIT_KILLABLE, self._program)
        return linux.call(*start, _NEW_LISTENER, self._program)


def _end(action: int) -> _Instruction:
    return _RETURN, 0, 0, action


def _argument(place: int) -> _Instruction:
    return _LOAD, 0, 0, 16 + 8 * place


def _rule(name: str, reads: bool, is_template: bool) -> list[_Instruction]:
    """Return the instructions that decide whether to ask about one call."""
    allow_or_ask = [_end(_ALLOW), _end(_ASK)]
    if name in ("open", "openat"):
        flags = _argument(1 if name == "open" else 2)
        if reads:
            return [flags, (_IF_ANY, 2, 0, WRITING), (_IF_ANY, 0, 1, REDIRECTED), *allow_or_ask]
        return [flags, (_IF_ANY, 1, 0, WRITING), *allow_or_ask]
    if name == "sendto":  # With no address, it sends on a connection that was allowed.
        return [_argument(5), (_IF_EQUAL, 0, 1, 0), *allow_or_ask]
    if name == "sendmsg":
        return [_argument(2), (_IF_EQUAL, 0, 1, HANDOVER_FLAGS), *allow_or_ask]
    if name == "mount" and is_template:
        return [_argument(3), (_IF_ANY, 0, 1, linux.OWN_MOUNT), *allow_or_ask]
    return [_end(_ASK)]


class Listener:
    """The executor's end of a filter. Its methods raise OSError if the caller has died."""

    def __init__(self, fd: int, names: dict[int, str]) -> None:
        self.fd, self._names = fd, names

    def receive(self) -> SystemCall:
        """Return the next call that waits for an answer."""
        buffer = bytearray(80)
        fcntl.ioctl(self.fd, _RECEIVE, buffer)
        call_id, thread, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", buffer)
        return SystemCall(call_id, thread, self._names[number], tuple(arguments))

    def proceed(self, call: SystemCall) -> None:
        """Let the kernel make the call."""
        fcntl.ioctl(self.fd, _SEND, struct.pack("QqiI", call.id, 0, 0, _CONTINUE))

    def finish(self, call: SystemCall, error: int) -> None:
        """End the call without making it: with an error number, or with 0 for success."""
        fcntl.ioctl(self.fd, _SEND, struct.pack("QqiI", call.id, 0, -error, 0))

    def swap(self, call: SystemCall, fd: int, theirs: int, flags: int) -> None:
        """Put a copy of one of our descriptors in the place of one of the caller's."""
        request = struct.pack("QIIII", call.id, _IN_PLACE, fd, theirs, flags & os.O_CLOEXEC)
        fcntl.ioctl(self.fd, _ADD_DESCRIPTOR, request)

    def give(self, call: SystemCall, fd: int, flags: int) -> None:
        """End an `open` with a copy of one of our descriptors."""
        request = struct.pack("QIIII", call.id, _AND_ANSWER, fd, 0, flags & os.O_CLOEXEC)
        fcntl.ioctl(self.fd, _ADD_DESCRIPTOR, request)
