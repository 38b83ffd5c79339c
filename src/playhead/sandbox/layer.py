"""The layer that holds what a run has changed. Laid over the real files, it is the private view.

A changed file is at its own absolute path below `upper/`. The kernel's overlay marks deletions
in that tree. Where hooks make the view, they are listed in the file `deleted`, which only grows:
a real path that is hidden stays hidden, and an entry in `upper/` goes before that.

The functions of `posix` are used throughout, since the hooks replace those of `os`.
"""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator

from playhead.system import IS_POSIX
from playhead.workspace import paths

if IS_POSIX:
    import posix

Listing = dict[str, os.stat_result | None]  # By path. None for one that was deleted.
# Marks an open for reading that has been through the hooks, and that the kernel need not report.
# It has no effect on reading.
REDIRECTED = os.O_DSYNC if IS_POSIX else 0


def status(path: str) -> os.stat_result | None:
    """Return what `lstat` does, or None if there is no such path."""
    try:
        return posix.lstat(path)
    except (OSError, ValueError):
        return None


def names_in(directory: str) -> list[str]:
    """List a directory as it is on disk."""
    fd = posix.open(directory, os.O_RDONLY | os.O_DIRECTORY | REDIRECTED)
    try:
        return posix.listdir(fd)
    finally:
        posix.close(fd)


class Layer:
    """One run's layer, in its private directory. Each of the run's processes may have an object."""

    def __init__(self, directory: str) -> None:
        self.upper = os.path.join(directory, "upper")
        self._list = os.path.join(directory, "deleted")
        self._read = 0
        self._hidden: set[str] = set()
        self._directories: dict[str, str] = {}  # With their links followed.

    def create(self) -> None:
        """Make the empty layer on disk."""
        posix.mkdir(self.upper, 0o700)
        posix.close(posix.open(self._list, os.O_CREAT | os.O_WRONLY, 0o600))

    def hide(self, path: str) -> None:
        """Hide a real path, and all below it. Every process then follows links afresh."""
        fd = posix.open(self._list, os.O_WRONLY | os.O_APPEND)
        try:
            posix.write(fd, os.fsencode(path) + b"\0")
        finally:
            posix.close(fd)

    def _catch_up(self) -> None:
        size = posix.stat(self._list).st_size
        if size > self._read:
            fd = posix.open(self._list, os.O_RDONLY | REDIRECTED)
            try:
                added = posix.pread(fd, size - self._read, self._read)
            finally:
                posix.close(fd)
            self._hidden.update(map(os.fsdecode, added.split(b"\0")[:-1]))
            self._directories, self._read = {}, size

    def is_hidden(self, path: str) -> bool:
        """Return whether the real path, or a directory above it, was deleted in the view."""
        while path and self._hidden:
            if path in self._hidden:
                return True
            path = path.rpartition("/")[0]
        return False

    def locate(self, path: str) -> str:
        """Return the place on disk of a resolved path. For a deleted one, nothing is there."""
        copy = self.upper + path
        return copy if self.is_hidden(path) or status(copy) else path

    def in_view(self, place: str) -> str:
        """Return the path by which the program knows a place on disk."""
        is_copy = paths.is_under(place, (self.upper,))
        return (place[len(self.upper) :] or "/") if is_copy else place

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """Follow the links of an absolute path, as they are in the view that hooks make."""
        self._catch_up()
        parent, _, name = path.rpartition("/")
        if parent not in self._directories:
            self._directories[parent] = paths.resolve(parent, self._read_link).rstrip("/")
        path = f"{self._directories[parent]}/{name}"
        if name in ("", ".", "..") or (follow and self._read_link(path)):
            return paths.resolve(path, self._read_link)
        return path

    def _read_link(self, path: str) -> str | None:
        try:
            return posix.readlink(self.locate(path))
        except (OSError, ValueError):
            return None

    def names(self, directory: str) -> list[str]:
        """List a resolved directory of the view that hooks make."""
        place = self.locate(directory)
        own = names_in(place)
        if place == directory or self.is_hidden(directory) or not status(directory):
            return own
        prefix = directory.rstrip("/")
        real = (name for name in names_in(directory) if f"{prefix}/{name}" not in self._hidden)
        return list(dict.fromkeys((*real, *own)))

    def listing(self) -> Listing:
        """List all that the layer holds, at any level. A deleted tree is listed file by file."""
        self._catch_up()
        found: Listing = {}
        hidden = self._hidden - {""}
        for path, entry in _walk(self.upper, ""):
            if stat.S_ISCHR(entry.st_mode):  # The overlay's mark for a deletion.
                hidden.add(path)
                continue
            found[path] = entry
            if stat.S_ISDIR(entry.st_mode) and _is_opaque(self.upper + path):
                hidden.add(path)
        for top in hidden:
            if real := status(top):
                found.setdefault(top, None)
                for path, _ in _walk("", top) if stat.S_ISDIR(real.st_mode) else ():
                    found.setdefault(path, None)
        return found


def _walk(root: str, directory: str) -> Iterator[tuple[str, os.stat_result]]:
    with contextlib.suppress(OSError):  # The program may be changing it.
        for name in posix.listdir(root + directory):
            path = f"{directory}/{name}"
            if name != "__pycache__" and (entry := status(root + path)):
                yield path, entry
                if stat.S_ISDIR(entry.st_mode):
                    yield from _walk(root, path)


def _is_opaque(place: str) -> bool:
    """Return whether the overlay made this directory in place of a real one that was deleted."""
    try:
        return hasattr(posix, "getxattr") and posix.getxattr(place, "user.overlay.opaque") == b"y"
    except OSError:
        return False
