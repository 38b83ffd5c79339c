"""What is at a path: how it is read for keeping, and how it is put back.

A SQLite database counts as one file, together with its journal and its write-ahead log.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

MOST_BYTES = 10_000_000  # Of one file.
Signature = tuple[int, ...] | None  # It differs once the file has changed. None for no file.

_SQLITE = b"SQLite format 3\0"
_SIDECARS = ("-wal", "-shm", "-journal")
_SECRET_NAME = (
    r"(?i)/(?:\.env(?:\.[^/]*|rc)?|[^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)|id_(?:[rd]sa|ecdsa|ed25519)[\w.-]*"
    r"|\.(?:netrc|pgpass|npmrc|pypirc|git-credentials|htpasswd|my\.cnf|s3cfg|vault-token)|kubeconfig"
    r"|\.?(?:credentials?|secrets?)(?:\.\w+)?"
    r"|[^/]*(?:token[_.-]?cache|access[_-]?tokens?|msal)[^/]*|\.?token(?:\.(?:json|pickle|txt))?"
    r"|\.?cookies?(?:[._-]?jar)?(?:\.(?:txt|json|pkl|pickle))?"
    r"|\.(?:ssh|aws|azure|gnupg|kube|docker)/.*|\.config/(?:gcloud|gh)/.*)$"
)
# Code that handles credentials is named after them too.
_HARMLESS_NAME = (
    r"\.(?:pyi?|[jt]sx?|go|rs|rb|java|kt|cs|php|c|h|cpp|md|rst|example|sample|template)$"
)
_SECRET_CONTENT = rb'PRIVATE KEY-----|"(?:refresh|access)_?[tT]oken"\s*:\s*"[^"]{8}'
# Lines of settings, which are looked for only in a small file.
_SECRET_SETTING = (
    rb'(?m)"(?:client_secret|private_key)"\s*:\s*"[^"]{8}|^\turl = \w+://[^/\s]+:[^/\s]+@'
    rb"|^(?:export )?[A-Z_]*(?:SECRET|PASSWORD|TOKEN|_KEY)[A-Z_]*=(?=\S*\d)[^\s$(]{12}"
)
_END = 4096
_parked: dict[tuple[int, int], int] = {}  # Our descriptors of files that the program has open.


class FileState(NamedTuple):
    """What is at a path.

    `data` is a file's bytes, a link's target, the appended bytes, or why it was not kept.
    """

    kind: Literal["absent", "file", "link", "directory", "appended", "unkept"]
    data: bytes = b""
    mode: int = 0
    modified: int = 0  # In nanoseconds since the epoch, or 0 to take the time of writing.


ABSENT = FileState("absent")
TOO_LARGE = FileState("unkept", b"it is over %d MB" % (MOST_BYTES // 10**6))
SECRET = FileState("unkept", b"it may hold credentials")


def main_file(path: str) -> str:
    """Return the database for one of SQLite's side files, and any other path as it is."""
    if path.endswith(_SIDECARS) and os.path.isfile(database := path.rpartition("-")[0]):
        return database
    return path


def signature(place: str, entry: os.stat_result | None = None) -> Signature:
    """Return the file's signature. Only files, links and directories have one."""
    try:
        entry = entry or os.lstat(place)
    except (OSError, ValueError):
        return None
    if stat.S_ISDIR(entry.st_mode):
        return (stat.S_IFDIR,)
    if not (stat.S_ISREG(entry.st_mode) or stat.S_ISLNK(entry.st_mode)):
        return None
    own = (entry.st_mode, entry.st_size, entry.st_mtime_ns)
    if entry.st_size and entry.st_size % 512 == 0:  # As a database's size always is.
        with contextlib.suppress(OSError):
            if (log := os.lstat(f"{place}-wal")).st_size:
                return (*own, log.st_size, log.st_mtime_ns)
    return own


def size_in(found: Signature) -> int:
    """Return the size in a signature, or 0 if it has none."""
    return found[1] if found and found[1:] else 0


def read_state(
    place: str, *, appended_after: int | None = None, is_kept: bool = True, most: int = MOST_BYTES
) -> FileState:
    """Read what is there, or only the bytes that follow the first `appended_after`.

    What `is_kept` may hold no credentials.
    """
    found = signature(place)
    if found is None:
        return ABSENT
    try:
        if stat.S_ISDIR(found[0]):
            return FileState("directory", mode=stat.S_IMODE(os.lstat(place).st_mode))
        if stat.S_ISLNK(found[0]):
            return FileState("link", os.fsencode(os.readlink(place)))
        if is_kept and is_secret(place):
            return SECRET
        if found[1] - (appended_after or 0) > most:
            return TOO_LARGE
        data = _read(place, appended_after or 0)
        if found[3:] and data.startswith(_SQLITE):
            data = _with_log(data, _read(f"{place}-wal", 0))
    except OSError as error:
        return FileState("unkept", f"it could not be read: {error.strerror}".encode())
    kind: Literal["file", "appended"] = "file" if appended_after is None else "appended"
    state = FileState(kind, data, stat.S_IMODE(found[0]), found[2])
    return checked(state) if is_kept else state


def ends_of(place: str, size: int) -> bytes | None:
    """Return the first and last of a file's first `size` bytes.

    They tell later whether those bytes are still there.
    """
    with contextlib.suppress(OSError):
        part = min(size, _END)
        return _read(place, 0, part) + _read(place, size - part, part) if size else b""
    return None


def checked(state: FileState, path: str = "") -> FileState:
    """Return the state as it may be kept: not at all if it holds a private key or a token."""
    if state.kind in ("file", "appended") and is_secret(path):
        return SECRET
    is_setting = len(state.data) < 1 << 16 and re.search(_SECRET_SETTING, state.data)
    return SECRET if is_setting or re.search(_SECRET_CONTENT, state.data) else state


def is_secret(path: str) -> bool:
    """Return whether the path's name is that of a file that holds credentials."""
    return bool(re.search(_SECRET_NAME, path)) and not re.search(_HARMLESS_NAME, path)


def open_files() -> Counter[tuple[int, int]]:
    """Count the program's descriptors of each file, by its device and inode."""
    found: Counter[tuple[int, int]] = Counter()
    with contextlib.suppress(OSError):
        for fd in set(map(int, os.listdir("/dev/fd"))).difference(_parked.values()):
            with contextlib.suppress(OSError):
                entry = os.fstat(fd)
                found[entry.st_dev, entry.st_ino] += 1
    return found


def _read(place: str, start: int, size: int | None = None) -> bytes:
    """Read part of a file without dropping the program's locks.

    Closing any descriptor of a file drops the process's POSIX locks on it, SQLite's too. So ours
    stays open for as long as the program has one.
    """
    entry = os.stat(place)
    key = (entry.st_dev, entry.st_ino)
    if key not in _parked:
        _parked[key] = os.open(place, os.O_RDONLY)
    try:
        return os.pread(_parked[key], size or max(entry.st_size - start, 0), start)
    finally:
        for unused in _parked.keys() - open_files().keys():
            os.close(_parked.pop(unused))


@contextlib.contextmanager
def _database(data: bytes, log: bytes = b"") -> Iterator[tuple[Any, str]]:
    import sqlite3
    import tempfile

    with tempfile.TemporaryDirectory(prefix="playhead-") as directory:
        path = os.path.join(directory, "db")
        for name, content in ((path, data), (f"{path}-wal", log)):
            with open(name, "wb") as file:
                file.write(content)
        try:
            with contextlib.closing(sqlite3.connect(path)) as connection:
                yield connection, path
        except sqlite3.Error as error:
            raise OSError(0, str(error)) from None


def _with_log(data: bytes, log: bytes) -> bytes:
    with _database(data, log) as (connection, path):
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        connection.close()
        return _read(path, 0)


def compared_part(state: FileState) -> bytes:
    """Return the content without a database's counters, which change when it is copied."""
    return state.data[100:] if state.data.startswith(_SQLITE) else state.data


def is_same(one: FileState, other: FileState) -> bool:
    """Return whether two states are of one kind, and equal in their `compared_part`."""
    if one.kind != other.kind or one.kind == "unkept":
        return False
    return compared_part(one) == compared_part(other)


def write_state(path: str, state: FileState) -> None:
    """Write a state to a path. A file is changed in place, since the program may have it open."""
    found = signature(path)
    if state.kind == "unkept" or (found and state.kind == "directory" and os.path.isdir(path)):
        return
    if found and not (state.kind in ("file", "appended") and stat.S_ISREG(found[0])):
        _remove(path, found)
        found = None
    if state.kind == "absent":
        return
    os.makedirs(path if state.kind == "directory" else os.path.dirname(path), exist_ok=True)
    if state.kind == "link":
        os.symlink(os.fsdecode(state.data), path)
    elif state.kind == "directory":
        if state.mode:  # Its files are still to be written.
            os.chmod(path, state.mode | stat.S_IRWXU)
    else:
        if found and not found[0] & stat.S_IWUSR:
            os.chmod(path, 0o600)
        if state.data.startswith(_SQLITE) and found and os.path.exists(f"{path}-wal"):
            _copy_database(state.data, path)
        else:
            with open(path, "ab" if state.kind == "appended" else "wb") as file:
                file.write(state.data)
        if state.mode and stat.S_IMODE(os.stat(path).st_mode) != state.mode:
            os.chmod(path, state.mode)
        if state.modified and state.kind == "file" and not state.data.startswith(_SQLITE):
            os.utime(path, ns=(state.modified, state.modified))


def _remove(path: str, found: tuple[int, ...]) -> None:
    import shutil

    if stat.S_ISDIR(found[0]):
        for directory, _, _ in os.walk(path):
            if not os.access(directory, os.W_OK):
                os.chmod(directory, stat.S_IRWXU)
        shutil.rmtree(path)
        return
    for each in (path, *(path + ending for ending in _SIDECARS)):
        if each == path or (os.path.isfile(each) and found[1] % 512 == 0):
            os.unlink(each)


def _copy_database(data: bytes, path: str) -> None:
    """Overwrite a database through SQLite, so that its log and open connections agree."""
    import sqlite3

    def unless_busy(status: int, *_: int) -> None:
        if status in (5, 6):
            raise OSError(0, "the database is locked")

    with _database(data) as (source, _), contextlib.closing(sqlite3.connect(path)) as target:
        source.backup(target, progress=unless_busy)
