"""Journal files: `<run id>.<writer id>.journal`, one for each process that takes part in a run."""

from __future__ import annotations

import os

from playhead.journal.frames import HEADER
from playhead.system import IS_POSIX, lock

SUFFIX = ".journal"


def new_id(size: int = 6) -> str:
    """Return a random id of `size` bytes, in hex."""
    return os.urandom(size).hex()


class JournalFile:
    """An open journal. Its lock tells readers that the writer is alive, and dies with it."""

    def __init__(self, directory: str, run_id: str) -> None:
        self.path = os.path.join(directory, f"{run_id}.{new_id(4)}{SUFFIX}")
        # It gets its name once it is locked, so that no reader takes it for abandoned.
        unnamed = self.path + ".new"
        self._fd = os.open(unnamed, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        try:
            lock(self._fd)
            self.write(HEADER)
            os.rename(unnamed, self.path)
        except OSError:
            self.close()
            os.unlink(unnamed)
            raise

    def write(self, frame: bytes) -> None:
        """Append a frame in one `write`, so that the frames of threads never interleave."""
        if os.write(self._fd, frame) != len(frame):
            raise OSError("the disk took only part of a write")

    def close(self) -> None:
        fd, self._fd = self._fd, -1
        if fd >= 0:
            os.close(fd)


def journals_by_run(directory: str) -> dict[str, list[str]]:
    """Return the paths of the journals in a directory, under their run's id."""
    found: dict[str, list[str]] = {}
    for name in sorted(os.listdir(directory)):
        if name.endswith(SUFFIX):
            found.setdefault(name.partition(".")[0], []).append(os.path.join(directory, name))
    return found


def is_being_written(path: str) -> bool:
    """Return whether the journal's writer still holds its lock.

    Windows cannot see the lock of a writer in WSL, so there a journal is never taken as closed.
    """
    with open(path, "rb") as file:
        return not (IS_POSIX and lock(file.fileno(), shared=True, wait=False))
