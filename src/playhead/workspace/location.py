"""Finds the workspace: `$PLAYHEAD_DIR`, else the nearest `.playhead/`, else the project's root."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from playhead.system import IS_POSIX, lock

_NAME = ".playhead"
# What a workspace holds. A database has side files, whose names start with its own.
_ENTRIES = (
    "adapters.json",
    *("journals", "contents", "files.git", "downloads", "damaged", "demo", "hash-seed"),
    *("archive.db", "pushed.db", "team.db"),
)
_NEUTRAL = {".gitignore", ".gitkeep", ".keep", ".DS_Store", "lost+found"}
_HEADING = "# Playhead's recordings, which hold all that an agent saw."
_ROOT_MARKS = ("playhead.toml", "pyproject.toml", ".git")


def upwards(start: str) -> Iterator[str]:
    """Yield a path, made absolute, and each directory above it."""
    directory = os.path.abspath(start)
    yield directory
    while (parent := os.path.dirname(directory)) != directory:
        yield (directory := parent)


def project_root(start: str = ".") -> str:
    """Return the nearest directory with a project's file or `.git`, or else `start`."""
    for directory in upwards(start):
        if any(os.path.exists(os.path.join(directory, mark)) for mark in _ROOT_MARKS):
            return directory
    return os.path.abspath(start)


class Workspace:
    """The paths of the directory in which runs are kept."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self.journals = os.path.join(self.path, "journals")
        self.downloads = os.path.join(self.path, "downloads")  # Of pulls that were cut off.

    @classmethod
    def find(cls, start: str = ".") -> Workspace:
        """Return the workspace for a directory. It need not exist yet."""
        if named := os.environ.get("PLAYHEAD_DIR"):
            return cls(named)
        for directory in upwards(start):
            if os.path.isdir(path := os.path.join(directory, _NAME)):
                return cls(path)
        return cls(os.path.join(project_root(start), _NAME))

    def create(self) -> None:
        """Make the workspace if it is missing: for its owner alone, and unseen by git."""
        if not os.path.isdir(self.journals):
            os.makedirs(self.path, mode=0o700, exist_ok=True)
            os.makedirs(self.journals, mode=0o700, exist_ok=True)
        with contextlib.suppress(OSError):  # It may be read-only, or a volume that another owns.
            self._hide()

    def _hide(self) -> None:
        """Hide the directory, or only Playhead's own entries if it holds other things too."""
        with open(os.path.join(self.path, ".gitignore"), "a+", errors="replace") as file:
            file.seek(0)
            lines = file.read().splitlines()
            if _HEADING in lines or lines == ["*"]:
                return
            names = set(os.listdir(self.path)) - _NEUTRAL
            ours = {name for name in names if name.startswith(_ENTRIES)}
            if is_ours := names == ours or os.path.basename(self.path) == _NAME:
                patterns = ["*"]
            else:
                patterns = [f"/{name}{'*' * ('.' in name)}" for name in _ENTRIES]
                patterns += [] if lines else ["/.gitignore"]
            file.write("\n".join(("",) * bool(lines) + (_HEADING, *patterns, "")))
        for name in (".",) if is_ours else ours.intersection(_ENTRIES):
            path = os.path.join(self.path, name)
            os.chmod(path, os.stat(path).st_mode & 0o700)

    def hash_seed(self) -> str:
        """Return the seed that fixes the order of sets: the user's own, or else the workspace's."""
        if (chosen := os.environ.get("PYTHONHASHSEED", "")).isdigit():
            return chosen
        path = os.path.join(self.path, "hash-seed")
        with contextlib.suppress(OSError, ValueError), open(path) as file:
            return str(int(file.read()))
        seed = str(int.from_bytes(os.urandom(2), "big") + 1)
        with contextlib.suppress(OSError), open(path, "w") as file:
            file.write(seed)
        return seed


@contextlib.contextmanager
def locked(path: str, *, shared: bool = False) -> Iterator[None]:
    """Hold a lock on a directory, or on a file that is made if it is missing."""
    if os.path.isdir(path) and not IS_POSIX:  # There, a directory cannot be opened.
        path = os.path.join(path, "lock")
    fd = os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_CREAT | os.O_WRONLY, 0o600)
    try:
        lock(fd, shared=shared)
        yield
    finally:
        os.close(fd)
