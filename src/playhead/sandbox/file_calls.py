"""Judges the system calls that change files, and finishes those that an overlay cannot make."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shutil
import stat
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from playhead.sandbox.caller import CallingThread
from playhead.sandbox.layer import Layer, names_in, status
from playhead.sandbox.members import Members
from playhead.sandbox.overlay import Overlay
from playhead.sandbox.seccomp import WRITING
from playhead.workspace import paths

_Place = tuple[int | None, int | None]  # Which arguments hold a path's directory and its text.


def _calls(verb: str, *places: _Place, names: str) -> dict[str, tuple[str, tuple[_Place, ...]]]:
    return dict.fromkeys(names.split(), (verb, places))


CALLS = {
    **_calls("write to", (None, 0), names="open creat truncate"),
    **_calls("write to", (0, 1), names="openat openat2"),
    **_calls("create", (None, 0), names="mkdir mknod"),
    **_calls("create", (0, 1), names="mkdirat mknodat"),
    **_calls("create", (None, 1), names="symlink"),
    **_calls("create", (1, 2), names="symlinkat"),
    **_calls("link", (None, 0), (None, 1), names="link"),
    **_calls("link", (0, 1), (2, 3), names="linkat"),
    **_calls("delete", (None, 0), names="rmdir unlink"),
    **_calls("delete", (0, 1), names="unlinkat"),
    **_calls("rename", (None, 0), (None, 1), names="rename"),
    **_calls("rename", (0, 1), (2, 3), names="renameat renameat2"),
    **_calls("change", (None, 0), names="chmod chown utime utimes setxattr removexattr"),
    **_calls("change the link", (None, 0), names="lchown lsetxattr lremovexattr"),
    **_calls("change", (0, 1), names="fchmodat fchmodat2 fchownat futimesat utimensat"),
    **_calls("change", (0, None), names="fchmod fchown fsetxattr fremovexattr"),
}
_SPECIAL = (stat.S_IFIFO, stat.S_IFCHR, stat.S_IFBLK)
_NO_FOLLOW = 0x100
_FLAGS_AT = {"fchownat": 4, "utimensat": 3, "fchmodat2": 3}
# Real files that native code may write at the level `enforced`. None is anybody's data: Python's
# bytecode, the C library's semaphores and shared memory, and the cache and locks of `uv run`.
_SCRATCH = re.compile(
    r".*/__pycache__(?:/.*)?|/dev/shm/(?:sem\.|psm_|pym-|__KMP_).*"
    r"|.*/\.cache/uv(?:/.*)?|.*/uv-[0-9a-f]+\.lock|.*venv[^/]*/\.lock"
)


class CallRefused(Exception):
    """The call would reach outside. `path` is what `--allow files:` would have to name.

    An act, such as a signal, has no private form. A call that is allowed may really do it.
    """

    def __init__(
        self, action: str, path: str | None = None, why: str = "", *, is_act: bool = False
    ) -> None:
        self.action, self.path, self.why, self.is_act = action, path, why, is_act


class Opened(NamedTuple):
    """The answer to an `open`: a descriptor of ours."""

    fd: int
    flags: int


# An error number, or 0 if we made the call. None if the kernel is to make it.
CallResult = int | Opened | None


class FileCalls:
    """Judges the file calls of one run.

    `overlay` is None at the level `enforced`, where only the hooks lead into the layer.
    """

    def __init__(
        self,
        layer: Layer,
        overlay: Overlay | None,
        real: Sequence[str],
        touched: Callable[[str, bool, Callable[[], str | None]], None],
        members: Members,
    ) -> None:
        self._members = members
        self.has_inner_mounts = False  # Whether a process has mounted anything for itself.
        self._layer, self._overlay, self._real, self._touched = layer, overlay, real, touched

    def judge(self, caller: CallingThread) -> CallResult:
        """Return the answer to a file call, or raise CallRefused if it would change a real file."""
        verb, places = CALLS[caller.name]
        flags = _open_flags(caller)
        named = [caller.path(*place) for place in places]
        if flags is not None and not flags & WRITING:
            return None if self._overlay else self._read(named[0], flags)
        if flags is not None and flags & os.O_TMPFILE == os.O_TMPFILE:
            return None  # It has no name.
        if not named[0].startswith("/") or named[0].endswith(" (deleted)"):
            return None  # A descriptor of a pipe, or of a file with no name.
        follows = verb in ("write to", "change") and not (flags or 0) & os.O_NOFOLLOW
        if caller.name in _FLAGS_AT and caller.number(_FLAGS_AT[caller.name]) & _NO_FOLLOW:
            follows = False
        found = [self.resolve(caller, path, follow=follows) for path in named]
        for path in found:
            makes = path is found[-1] and verb in ("create", "link", "rename")
            if error := self.check(caller, verb, path, makes or bool((flags or 0) & os.O_CREAT)):
                return error
        if self._overlay:
            for path in found:
                self._touched(path, bool((flags or 0) & os.O_APPEND), caller.started_by)
            if len(found) == 2:
                return self._move(caller, verb, *found)
        return None

    def resolve(self, caller: CallingThread, path: str, *, follow: bool) -> str:
        """Return the path with its links followed as the caller sees them."""

        def read_link(link: str) -> str | None:
            with contextlib.suppress(OSError):
                return os.readlink(caller.root + link)
            return None

        return paths.resolve(path, read_link, follow=follow)

    def check(self, caller: CallingThread, verb: str, path: str, creates: bool) -> int | None:
        """Raise CallRefused if the change would be real. Return its error if it fails anyway."""
        if paths.is_harmless(path) or paths.is_under(path, self._real):
            return None
        entry, overlay = status(caller.root + path), self._overlay
        is_special = entry is not None and stat.S_IFMT(entry.st_mode) in _SPECIAL
        is_act = verb == "write to" and is_special and not status(self._layer.upper + path)
        why = ""
        is_inside = self._is_mounted_inside(caller, path, entry) if overlay else None
        if is_act:
            why = "which is a pipe or device outside the run"
        elif is_inside is False and not is_special and (verb != "create" if entry else creates):
            raise CallRefused(f"{verb} {path}", None, "which is outside the private view")
        elif overlay and paths.is_under(path, overlay.covered):
            foreign = overlay.cannot_copy(os.path.dirname(path) if verb == "delete" else path)
            if foreign is None:
                return None
            why = f"but {foreign} has another owner or group, and cannot have a private copy"
        elif is_inside:
            return None
        elif overlay:
            why = "which is outside the private view"
        elif _SCRATCH.fullmatch(path):
            return None
        if error := _failure(verb, path, entry is not None, creates):
            return error
        raise CallRefused(f"{verb} {path}", path, why, is_act=is_act)

    def _is_mounted_inside(
        self, caller: CallingThread, path: str, entry: os.stat_result | None
    ) -> bool | None:
        """Return whether a sandbox inside ours has the path on a file system that is not real.

        There a path says nothing, since any directory may be mounted at it. Return None elsewhere.
        """
        if not (self.has_inner_mounts and caller.has_own_mounts(self._members.first)):
            return None
        directory, real = status(caller.root + os.path.dirname(path)), _devices("self")
        if directory is None:
            return None
        is_private = directory.st_dev in _devices(str(caller.thread)) - real
        return is_private and not (entry and entry.st_dev in real)

    def _read(self, named: str, flags: int) -> CallResult:
        """Show the view to native code that reads, which no hook has redirected."""
        if paths.is_under(named, self._real) or paths.is_system(named):
            return None
        path = self._layer.resolve(named, follow=not flags & os.O_NOFOLLOW)
        place = self._layer.locate(path)
        if place == path:
            return None
        if os.path.isdir(place) and os.path.isdir(path):
            if set(self._layer.names(path)) - {"__pycache__"} != {*names_in(path)} - {
                "__pycache__"
            }:
                raise CallRefused(f"list {path}", path, "which has other files in the private view")
            return None
        try:
            return Opened(os.open(place, flags | os.O_NONBLOCK), flags)
        except OSError as error:
            return error.errno

    def _move(self, caller: CallingThread, verb: str, source: str, target: str) -> CallResult:
        """Copy where the overlays would give an error that the real files do not."""
        assert self._overlay
        mounts = sorted((*self._overlay.covered, *self._real), key=len, reverse=True)
        tops = [next((m for m in mounts if paths.is_under(p, [m])), "/") for p in (source, target)]
        old, new = caller.root + source, caller.root + target
        entry = status(old)
        if entry is None or source == target or paths.is_system(source):
            return None
        is_tree = stat.S_ISDIR(entry.st_mode)
        if tops[0] == tops[1] and not (is_tree and os.path.isdir(source)):
            return None
        flags = caller.number(4) if caller.name == "renameat2" else 0
        try:
            if os.stat(tops[0]).st_dev != os.stat(tops[1]).st_dev:
                return errno.EXDEV
            if (flags or verb == "link") and status(new):
                return errno.EEXIST
            if is_tree and (verb == "link" or paths.is_under(target, [source])):
                return errno.EINVAL
            if is_tree and status(new):
                os.rmdir(new)
            elif os.path.islink(new) or (stat.S_ISLNK(entry.st_mode) and status(new)):
                os.unlink(new)
            os.stat(os.path.dirname(new))
            if is_tree:
                shutil.copytree(old, new, symlinks=True)
                shutil.rmtree(old)
                return 0
            shutil.copyfile(old, new, follow_symlinks=False)
            shutil.copystat(old, new, follow_symlinks=False)
            if verb == "rename":
                os.unlink(old)
        except OSError as error:
            return error.errno or errno.EIO
        return 0


def _open_flags(caller: CallingThread) -> int | None:
    if caller.name == "openat2":
        return int(struct.unpack("Q", caller.memory(caller.arguments[2], 8))[0])
    if caller.name == "creat":
        return WRITING
    return caller.number(1 + (caller.name == "openat")) if caller.name[:4] == "open" else None


def _failure(verb: str, path: str, exists: bool, creates: bool) -> int | None:
    """Return the error that the call would meet with no sandbox. That is no refusal."""
    if exists and verb == "create":
        return errno.EEXIST
    if not (exists or (creates and os.path.isdir(os.path.dirname(path)))):
        return errno.ENOENT
    if verb.startswith("change") or verb == "link":
        return None
    changed = path if exists and verb == "write to" else os.path.dirname(path)
    return None if os.access(changed, os.W_OK) else errno.EACCES


def _devices(process: str) -> set[int]:
    """Return the file systems that a process has mounted."""
    with open(f"/proc/{process}/mountinfo", errors="replace") as file:
        return {os.makedev(*map(int, line.split()[2].split(":"))) for line in file}
