"""Finds the changes that child processes and native code make, of which Python hears nothing.

Before the first of them runs, the project is listed and its files are copied to a temporary file,
since afterwards their earlier content is gone. Later listings are compared with that one. On
Linux, inotify says which directories to list again; elsewhere all are.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat
import struct
import sys
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import IO

from playhead.workspace import file_states
from playhead.workspace.file_states import ABSENT, FileState, Signature, signature
from playhead.workspace.handshake import stream_identity
from playhead.workspace.location import project_root, upwards
from playhead.workspace.paths import is_system, is_under

Found = tuple[str, Signature, Callable[[], FileState]]  # A path, and what was there before.

_MOST_LISTED = 250_000
_MOST_COPIED, _MOST_BYTES = 3_000, 40_000_000  # The newest files. Git may have the others.
_MOST_PACKED = 500_000_000
_NOT_COPIED = FileState("unkept", b"a process changed it, in a directory too large to copy first")
_SKIPPED = frozenset(
    ("__pycache__", ".playhead", "node_modules", "site-packages", ".cache", ".tox", ".nox")
) | {".mypy_cache", ".ruff_cache", ".npm", ".cargo", ".rustup", ".pyenv", ".local", "Library"}
# In an agent's own directory: what is neither a session nor a memory.
_NOT_STATE = re.compile(
    r"(?i)/\.?(?:logs?|debug|cache|backups|telemetry|statsig|shell.snapshots|plugins|packages|bin"
    r"|skills|downloads|snapshot|file-history|history\.jsonl|logs_[^/]*"
    r"|o?auth(?:_creds)?\.json|[^/]*(?:settings|config)[^/]*\.\w+)$"
)
_SYSTEM = ("/bin", "/boot", "/etc", "/lib", "/lib64", "/opt", "/run", "/sbin", "/usr", "/System")
_SIDE_FILE = re.compile("-wal$")
_DIRECTORY = (stat.S_IFDIR,)
_EVENTS = 0x3C6  # A file is modified, changed, moved, made or deleted.


class _Watcher:
    def __init__(self) -> None:
        import tempfile

        self.lock = threading.RLock()
        self.roots: list[str] = []
        self._known: dict[str, dict[str, Signature]] = {}  # By directory, then by name.
        self._listed = 0
        self._new: set[str] = set()  # The directories that the run has made.
        self._pack: IO[bytes] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._hints = _Hints()
        self._descriptors = self._identities()
        self._packed: dict[str, tuple[int, int]] = {}
        self._indexes: dict[str, tuple[int, int]] = {}  # Each repository's, when it was listed.

    def _identities(self) -> list[object]:
        return [stream_identity(fd) for fd in (self._pack.fileno(), self._hints.fd)]

    def is_intact(self) -> bool:
        """Return whether its descriptors are still its own. A daemon closes all that it finds."""
        return self._hints.fd < 0 or self._identities() == self._descriptors

    def add(self, root: str) -> None:
        """List a tree, and copy as many of its files as there is room for."""
        self.roots.append(root)
        files = [(path, found) for path, found in self._list_tree(root) if found and found[1:]]
        files.sort(key=lambda each: ("/.git/" not in each[0], -each[1][2]))
        room, still_open = _MOST_BYTES, file_states.open_files()
        for path, found in files[:_MOST_COPIED]:
            if found[1] <= room:
                room -= self._copy(path, found, still_open)
            if path.endswith("/.git/index") and path in self._packed:
                self._indexes[path.removesuffix("/.git/index")] = self._packed[path]

    def changes(self, unmade: Sequence[str] = ()) -> list[Found]:
        """Return each path that has changed since the last look.

        `unmade` are paths, perhaps outside the roots, where a directory may have been made.
        """
        found: list[Found] = []
        stirred = self._hints.take()
        for directory in sorted(self._known if stirred is None else stirred):
            if (before := self._known.get(directory)) is None:
                continue
            names = stirred[directory] if stirred else {*before, *_names_in(directory)}
            after = _list(directory, names, is_new=directory in self._new)
            for name in sorted(name for name in names if before.get(name) != after.get(name)):
                path = f"{directory}/{name}"
                found += self._found(path, before.pop(name, None))
                if name in after:
                    before[name] = after[name]
                    found += self._made(path)
        for path in unmade:
            found += self._made(path)
        still_open = file_states.open_files() if found else ()
        for path, _, _ in found:
            self._packed.pop(path, None)
            if (now := signature(path)) and now[1:] and self._pack.tell() < _MOST_PACKED:
                self._copy(path, now, still_open)
        return found

    def _made(self, top: str) -> list[Found]:
        """Return all that is in a new directory."""
        is_listed = signature(top) == _DIRECTORY and not is_left_out(top)
        inside = self._list_tree(top, is_new=True) if is_listed else ()
        return [(path, None, lambda: ABSENT) for path, _ in inside]

    def _found(self, path: str, before: Signature) -> Iterator[Found]:
        yield path, before, partial(self._earlier, path, before, self._packed.get(path))
        for name, inner in self._known.pop(path, {}).items():
            yield from self._found(f"{path}/{name}", inner)

    def _list_tree(self, top: str, *, is_new: bool = False) -> Iterator[tuple[str, Signature]]:
        waiting = [top]
        for directory in waiting:
            if directory in self._known or self._listed > _MOST_LISTED:
                continue
            self._hints.watch(directory)
            listing = self._known[directory] = _list(directory, _names_in(directory), is_new=is_new)
            if is_new:
                self._new.add(directory)
            self._listed += len(listing)
            for name, found in listing.items():
                yield (path := f"{directory}/{name}"), found
                if found == _DIRECTORY and not is_left_out(path):
                    waiting.append(path)

    def _copy(self, path: str, found: tuple[int, ...], still_open: Container[object]) -> int:
        if found[1] > file_states.MOST_BYTES or file_states.is_secret(path):
            return 0
        try:
            entry = os.lstat(path)
            if found[3:] or stat.S_ISLNK(found[0]) or (entry.st_dev, entry.st_ino) in still_open:
                if (state := file_states.read_state(path)).kind == "unkept":
                    return 0
                data = state.data
            else:
                with open(path, "rb", buffering=0) as file:
                    data = file.readall()
            start = self._pack.tell()
            if self._pack.write(data) == len(data):
                self._packed[path] = start, len(data)
        except OSError:
            return 0
        return len(data)

    def _earlier(self, path: str, before: Signature, packed: tuple[int, int] | None) -> FileState:
        if before is None or not before[1:]:
            return FileState("directory") if before else ABSENT
        if before[1] > file_states.MOST_BYTES:
            return file_states.TOO_LARGE
        if file_states.is_secret(path):
            return file_states.SECRET
        data = self._unpacked(packed) if packed else self._from_git(path, before)
        if data is None:
            return _NOT_COPIED
        if stat.S_ISLNK(before[0]):
            return FileState("link", data)
        return file_states.checked(FileState("file", data, stat.S_IMODE(before[0]), before[2]))

    def _unpacked(self, packed: tuple[int, int]) -> bytes:
        return os.pread(self._pack.fileno(), packed[1], packed[0])

    def _from_git(self, path: str, before: tuple[int, ...]) -> bytes | None:
        """Return the content that git had for the file, if the file had not changed since."""
        import tempfile

        from playhead.workspace.provenance import git

        top = next((each for each in upwards(path) if each in self._indexes), None)
        if top is None:
            return None
        with tempfile.NamedTemporaryFile(buffering=0) as index:
            index.write(self._unpacked(self._indexes[top]))
            listing = ("--literal-pathspecs", "ls-files", "--stage", "--debug", "--", path)
            entry = git(top, *listing, GIT_INDEX_FILE=index.name).decode(errors="replace")
        if f"mtime: {before[2] // 10**9}:" not in entry or f"size: {before[1]}\t" not in entry:
            return None
        data = git(top, "cat-file", "--filters", f"--path={path[len(top) + 1 :]}", entry.split()[1])
        return data if len(data) == before[1] else None


def is_left_out(directory: str) -> bool:
    """Return whether a directory is a cache or an environment, whose files are not followed."""
    return os.path.basename(directory) in _SKIPPED or os.path.exists(f"{directory}/pyvenv.cfg")


def _names_in(directory: str) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listdir(directory)
    return []


def _list(directory: str, names: Iterable[str], *, is_new: bool) -> dict[str, Signature]:
    """Return the signatures of these names in a directory.

    In a directory that is not new, what is left out stays as it is today, and is not listed.
    """
    skipped = _SKIPPED | {"objects", "lfs", "hooks"} if "/.git" in directory else _SKIPPED
    is_home = directory == os.path.expanduser("~")  # Its hidden directories are other programs'.
    listing: dict[str, Signature] = {}
    for name in names:
        path = f"{directory}/{name}"
        if name in (("__pycache__",) if is_new else skipped) or file_states.main_file(path) != path:
            continue
        if _state and _NOT_STATE.search(path) and is_state(path):
            continue
        found = signature(path)
        if found == _DIRECTORY and not is_new:
            is_hidden = is_home and name[0] == "." and name != ".git"
            found = None if is_hidden or is_left_out(path) else found
        if found:
            listing[name] = found
    return listing


class _Hints:
    """Which files something has happened to, as far as inotify is there to say."""

    def __init__(self) -> None:
        self._directories: dict[int, str] = {}
        self.fd = -1
        if sys.platform == "linux":
            with contextlib.suppress(ImportError, OSError):
                import ctypes

                self._libc = ctypes.CDLL(None)
                self.fd = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, directory: str) -> None:
        if self.fd >= 0:
            number = self._libc.inotify_add_watch(self.fd, os.fsencode(directory), _EVENTS)
            self._directories[number] = directory
            if number < 0 and os.access(directory, os.R_OK):  # The user's limit is reached.
                os.close(self.fd)
                self.fd = -1

    def take(self) -> dict[str, set[str]] | None:
        """Return the names with an event since the last call, by directory. None means any."""
        if self.fd < 0:
            return None
        names: dict[int, set[str]] = {}
        with contextlib.suppress(BlockingIOError):
            while True:
                events, at = os.read(self.fd, 1 << 16), 0
                while at < len(events):
                    number, _, _, size = struct.unpack_from("iIII", events, at)
                    name = os.fsdecode(events[at + 16 : at + 16 + size].rstrip(b"\0"))
                    names.setdefault(number, set()).update({name, _SIDE_FILE.sub("", name)} - {""})
                    at += 16 + size
        return None if -1 in names else {self._directories[n]: each for n, each in names.items()}


_watcher: _Watcher | None = None
_abandoned: list[_Watcher] = []  # Collecting one would close what is now the program's file.
_state: list[str] = []  # The directories in which agents keep their sessions and memory.
_writers = 0  # How many processes and native libraries may be writing.
_was_written = False  # Whether any has been, since the last look.


def start(*directories: str, state: Iterable[str] = ()) -> None:
    """Watch the projects around these directories, for a writer that is about to begin.

    `state` has the directories that the writer keeps for itself, if it is an agent.
    """
    global _watcher, _writers, _was_written
    if _watcher and not _watcher.is_intact():
        _abandoned.append(_watcher)
        _watcher = None
    watcher = _watcher = _watcher or _Watcher()
    with watcher.lock:
        if not _was_written:
            watcher.changes()  # Nothing of the run's made these.
        _writers, _was_written = _writers + 1, True
        for directory in filter(os.path.isdir, map(os.path.realpath, directories)):
            root = project_root(directory)
            repositories = (f"{each}/.git" for each in upwards(directory))
            repository = next(filter(os.path.isdir, repositories), "/")
            for each in (root if _is_a_project(root) else directory, repository):
                if not is_under(each, watcher.roots) and _is_a_project(each):
                    watcher.add(each)
        for each in state:
            if not (is_under(each, (*watcher.roots, *_state)) or is_under(os.getcwd(), [each])):
                _state.append(each)
                if os.path.isdir(each):
                    watcher.add(each)


def is_state(path: str) -> bool:
    """Return whether a path is in an agent's own directory. A change there is no tool's."""
    return bool(_state) and is_under(path, _state)


def stop() -> None:
    """Note that a writer has ended."""
    global _writers
    _writers -= 1


def is_on() -> bool:
    """Return whether a writer may have changed a file since the last look."""
    return _was_written


def changes(unmade: Sequence[str]) -> list[Found]:
    """Return what has changed since the last look, apart from the code that the program runs."""
    global _was_written
    if _watcher is None or not (_was_written and _watcher.is_intact()):
        return []
    with _watcher.lock:
        _was_written = _writers > 0
        found = _watcher.changes(unmade)
    if any(path.endswith(".py") for path, _, _ in found):  # The user may be editing it.
        modules = (getattr(each, "__dict__", {}) for each in list(sys.modules.values()))
        code = {module.get("__file__") for module in modules}
        found = [each for each in found if each[0] not in code]
    return found


def named_in(command: str, directory: str) -> list[str]:
    """Return the paths outside the working directory that a command names."""
    words = re.findall(r"(?<![\w./:$-])(?:(?:~|\.\.)?/[\w./@+-]*|\.\.(?![\w.]))", command)[:20]
    paths = (os.path.realpath(os.path.join(directory, os.path.expanduser(word))) for word in words)
    return [
        path
        for path in paths
        if not is_under(path, [directory])
        and _is_a_project(path)
        and os.path.isdir(os.path.dirname(path))
        and not (os.path.isfile(path) and os.access(path, os.X_OK))
    ]


def _is_a_project(path: str) -> bool:
    import tempfile

    if path in ("/", "/home", "/tmp", "/var", "/Users", os.path.realpath(tempfile.gettempdir())):
        return False
    is_installed = is_under(path, (*_SYSTEM, sys.prefix, sys.base_prefix)) or is_system(path)
    return not is_installed or is_under(os.getcwd(), [path.removesuffix("/.git")])


def _forget_in_child() -> None:
    global _watcher, _writers, _was_written
    _watcher, _writers, _was_written = None, 0, False


os.register_at_fork(after_in_child=_forget_in_child)
