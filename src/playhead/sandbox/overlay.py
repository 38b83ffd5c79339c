"""The private view at the level `sandbox`: overlays in a mount namespace of the run's own.

A user namespace may not lay an overlay over a directory that has other mounts below it, so `/`
cannot have one. Each large directory gets its own, and the supervisor refuses writes elsewhere.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import stat
import struct
from collections.abc import Iterable, Sequence

from playhead.sandbox import linux
from playhead.sandbox.layer import Layer, status
from playhead.sandbox.levels import Obstacle
from playhead.workspace import paths
from playhead.workspace.location import upwards

_NEW_USERS, _NEW_MOUNTS = 0x10000000, 0x20000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_NO_CAPABILITIES = (struct.pack("Ii", 0x20080522, 0), bytes(24))
_DISKS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs")
_NOT_DATA = ("/boot", "/lost+found", "/run", "/snap", "/var/lib/docker", "/var/lib/kubelet")


class Overlay:
    """Plans the mounts in the executor. The child that becomes the program then makes them.

    `needed` has the working and the temporary directory. The paths in `real` show the real files.
    """

    def __init__(self, layer: Layer, needed: Sequence[str], real: Iterable[str]) -> None:
        self._layer, self._needed = layer, needed
        self._real = [path for path in real if os.path.exists(path)]
        self._is_root = os.geteuid() == 0
        home = os.path.realpath(os.path.expanduser("~"))
        # These count by themselves where the home directory has a mount in it.
        in_home = [os.path.join(home, name) for name in (".cache", ".config", ".local")]
        self._usual = [*needed, home, *filter(os.path.isdir, in_home), "/var/tmp", "/dev/shm"]
        self.covered = _coverable(self._usual)

    def prepare(self) -> None:
        """Make the layer's directories. Raises OSError if overlays would not do here."""
        here, temporary = self._needed
        for path, remedy in ((here, "work in another directory"), (temporary, "TMPDIR=/var/tmp")):
            if not paths.is_under(path, self.covered):
                raise Obstacle(f"{path} has other mounts below it", remedy)
        if not self.is_mapped(os.stat(here)) and os.access(here, os.W_OK) and here != temporary:
            remedy = f"sudo chown -R {os.geteuid()}:{os.getegid()} {shlex.quote(here)}"
            raise Obstacle(f"{here} belongs to another user or group", remedy)
        # The kernel cannot copy a directory of another owner into the layer, so that is done here.
        above = {each for path in self._usual for each in upwards(path) if os.path.isdir(each)}
        foreign = {path for path in above if not self.is_mapped(os.stat(path))}
        for path in sorted({*self.covered, *foreign}, reverse=True):
            os.makedirs(copy := self._layer.upper + path, exist_ok=True)
            if paths.is_under(path, self.covered):
                real = os.stat(path)
                mode = stat.S_IMODE(real.st_mode)
                os.chmod(copy, mode if os.access(path, os.W_OK) else mode & ~0o222 | 0o500)
                if self._is_root:
                    with contextlib.suppress(OSError):  # The owner may be unknown in a container.
                        os.chown(copy, real.st_uid, real.st_gid)
        for index in range(len(self.covered)):
            os.makedirs(os.path.join(self._layer.upper, "..", "work", str(index)))

    def unshare(self) -> None:
        """In the child: enter the namespaces. The executor then calls `map_ids`."""
        linux.call("unshare", _NEW_USERS | _NEW_MOUNTS)

    def map_ids(self, pid: int) -> None:
        """Keep the user's ids in the child. Root keeps all ids, and so its access to all files."""
        if not self._is_root:
            _write(f"/proc/{pid}/setgroups", "deny")
        for kind, own in (("uid", os.geteuid()), ("gid", os.getegid())):
            with open(f"/proc/self/{kind}_map") as file:
                ranges = [line.split()[::2] for line in file] if self._is_root else [[own, 1]]
            _write(f"/proc/{pid}/{kind}_map", "".join(f"{a} {a} {n}\n" for a, n in ranges))

    def mount(self, cwd: str) -> list[str]:
        """In the child: make the mounts. Returns the directories that they do cover."""
        _mount(None, "/", _RECURSIVE | _PRIVATE)
        real = {path: os.open(path, os.O_PATH) for path in self._real}
        os.chdir(os.path.dirname(self._layer.upper))  # An overlay is about to hide this directory.
        covered = []
        for index, path in enumerate(self.covered):
            lower = re.sub(r"([,:\\])", r"\\\1", path)
            # Without `volatile`, the end of each run would wait for the whole disk to be synced.
            options = f"lowerdir={lower},upperdir=upper{lower},workdir=work/{index}"
            data = os.fsencode(f"{options},userxattr,volatile")
            try:
                _mount(b"overlay", path, 0, data)
                covered.append(path)
            except OSError:
                if any(paths.is_under(each, [path]) for each in self._needed):
                    raise
        for path, fd in real.items():
            _mount(b"/proc/self/fd/%d" % fd, path, _BIND | _RECURSIVE)
            os.close(fd)
        os.chdir(cwd)
        if not self._is_root:  # A warm start has no `exec`, which would drop them.
            linux.call("capset", *_NO_CAPABILITIES)
        return covered

    def is_mapped(self, entry: os.stat_result) -> bool:
        """Return whether a file's owner and group exist in the user namespace."""
        return self._is_root or (entry.st_uid, entry.st_gid) == (os.geteuid(), os.getegid())

    def cannot_copy(self, path: str) -> str | None:
        """Name the path, or a directory above it, that the kernel cannot copy into the layer."""
        for each in () if self._is_root else upwards(path):
            if status(self._layer.upper + each):
                break
            if (real := status(each)) and not self.is_mapped(real):
                return each
        return None


def _coverable(usual: Sequence[str]) -> list[str]:
    """Return the largest directories that a program may change, with no mount below them."""
    mounts: dict[str, str] = {}
    usual = list(map(os.path.realpath, usual))
    with open("/proc/self/mountinfo", errors="surrogateescape") as file:
        for line in file:
            point = re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), line.split()[4])
            mounts[point] = line.partition(" - ")[2].split()[0]
    crossed = {above for point in mounts for above in upwards(os.path.dirname(point))}
    wanted = [entry.path for entry in os.scandir("/") if entry.is_dir(follow_symlinks=False)]
    wanted += [point for point, kind in mounts.items() if kind in _DISKS]
    wanted = [path for path in wanted if not paths.is_under(path, _NOT_DATA)]
    found = set()
    for path in (*wanted, *usual):
        free = [each for each in upwards(path) if each not in crossed]
        if free and not paths.is_system(free[-1]) and os.path.isdir(free[-1]):
            found.add(free[-1])
    usable = (path for path in found if os.access(path, os.R_OK | os.X_OK))
    return sorted(path for path in usable if not os.statvfs(path).f_flag & os.ST_RDONLY)


def _mount(source: bytes | None, path: str, flags: int, options: bytes | None = None) -> None:
    kind = source if options else None
    linux.call("mount", source, os.fsencode(path), kind, flags | linux.OWN_MOUNT, options)


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)
