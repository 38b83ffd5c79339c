"""The private view where there is no overlay: Python's file functions are sent into the layer.

The program keeps its own paths. A file is copied into the layer when it is first changed. What
gets past these hooks is refused, by the kernel or by the guard's audit hook.

A file that another process of the run has open for reading does not show later changes.
"""

from __future__ import annotations

import builtins
import contextlib
import errno
import io
import os
import posix
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from playhead.runtime.files.events import WRITING, database_file, path_of
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import StandIn
from playhead.sandbox.layer import REDIRECTED, Layer, names_in, status
from playhead.workspace import paths

_real_open = io.open
_CHUNK = 1 << 20


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def _has_slash(path: Any) -> bool:
    """Return whether a path ends in a slash, and so can only name a directory."""
    return os.fsdecode(path).endswith("/")


class View:
    """The private view, as hooks make it.

    Each method named like a function of `os` does what that does, in the view.
    """

    def __init__(self, directory: str, real: Sequence[str]) -> None:
        self.move_to(directory, real)

    def move_to(self, directory: str, real: Sequence[str]) -> None:
        """Become the view of the run that has this private directory."""
        self.layer, self.real = Layer(directory), (directory, *real)

    def resolved(self, path: Any, dir_fd: int | None = None, *, follow: bool = True) -> str:
        """Return a path as the view knows it: absolute, and with its links followed."""
        text = path_of(path) if isinstance(path, int) else os.fsdecode(path)
        if not text:
            raise _error(errno.ENOENT)
        if not text.startswith("/"):
            text = f"{posix.getcwd() if dir_fd is None else path_of(dir_fd)}/{text}"
        named = self.layer.in_view(text.rstrip("/") or "/")
        if text.endswith("/"):
            entry = status(self.layer.locate(self.layer.resolve(named)))
            if entry and stat.S_ISREG(entry.st_mode):
                raise _error(errno.ENOTDIR)
        return self.layer.resolve(named, follow=follow)

    def is_real(self, path: str) -> bool:
        """Return whether a resolved path is left real, and has no private copy."""
        return paths.is_system(path) or paths.is_under(path, self.real)

    def place(self, path: Any, dir_fd: int | None = None, *, follow: bool = True) -> str:
        """Return the place on disk from which to read a path."""
        return self.layer.locate(self.resolved(path, dir_fd, follow=follow))

    def private(self, path: str, *, keeps_content: bool = True) -> str:
        """Return where to change a resolved path, and copy what is there into the layer."""
        if self.is_real(path):
            return path
        copy, place = self.layer.upper + path, self.layer.locate(path)
        if status(copy):
            return copy
        self._make_room(path, is_new=not (entry := status(place)))
        if entry is None:
            return copy
        if stat.S_ISDIR(entry.st_mode):
            with contextlib.suppress(FileExistsError):
                posix.mkdir(copy, stat.S_IMODE(entry.st_mode) | 0o700)
        elif stat.S_ISLNK(entry.st_mode):
            posix.symlink(posix.readlink(place), copy)
        elif stat.S_ISREG(entry.st_mode):
            _copy(place, copy, entry, keeps_content)
        else:
            return path  # A pipe or device has no copy. Writing to it is refused.
        return copy

    def _make_room(self, path: str, *, is_new: bool) -> None:
        parent = os.path.dirname(path)
        place = self.layer.locate(parent)
        if not stat.S_ISDIR(posix.stat(place).st_mode):
            raise _error(errno.ENOTDIR)
        if is_new and not posix.access(parent if status(parent) else place, os.W_OK):
            raise _error(errno.EACCES)
        if paths.is_system(parent):  # It has no copy, but /dev/shm in it has.
            with contextlib.suppress(FileExistsError):
                posix.mkdir(self.layer.upper + parent)
        elif parent != "/":
            self.private(parent)

    def open(self, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        if flags & os.O_CREAT and _has_slash(path):
            raise _error(errno.EISDIR)
        is_exclusive = flags & os.O_CREAT and flags & os.O_EXCL
        found = self.resolved(path, dir_fd, follow=not (flags & os.O_NOFOLLOW or is_exclusive))
        place = self.layer.locate(found)
        if not flags & WRITING:
            return posix.open(place, flags | REDIRECTED, mode)
        entry = status(place)
        if entry and is_exclusive:
            raise _error(errno.EEXIST)
        if entry and not posix.access(place, os.W_OK):
            raise _error(errno.EACCES)
        if entry or flags & os.O_CREAT:
            real, place = place, self.private(found, keeps_content=not flags & os.O_TRUNC)
            if entry and place != real:
                _move_readers(entry, place)
        return posix.open(place, flags, mode)

    def builtin_open(self, file: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) < 7 and not isinstance(file, int) and kwargs.get("opener") is None:
            kwargs["opener"] = lambda path, flags: self.open(path, flags, 0o666)
        return _real_open(file, *args, **kwargs)

    def stat(self, path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> Any:
        if isinstance(path, int):
            return posix.stat(path)
        place = self.place(path, dir_fd, follow=follow_symlinks)
        return posix.stat(place, follow_symlinks=follow_symlinks)

    def lstat(self, path: Any, *, dir_fd: int | None = None) -> Any:
        return self.stat(path, dir_fd=dir_fd, follow_symlinks=False)

    def access(self, path: Any, mode: int, *, dir_fd: int | None = None, **options: Any) -> bool:
        with contextlib.suppress(OSError):
            place = self.place(path, dir_fd, follow=options.get("follow_symlinks", True))
            return posix.access(place, mode, **options)
        return False

    def readlink(self, path: Any, *, dir_fd: int | None = None) -> Any:
        return _like(path, posix.readlink(self.place(path, dir_fd, follow=False)))

    def listdir(self, path: Any = None) -> list[Any]:
        found = self.resolved("." if path is None else path)
        return [_like(path, name) for name in self.layer.names(found)]

    def scandir(self, path: Any = None) -> Any:
        path = "." if path is None else path
        found = self.resolved(path)
        return _Entries([_Entry(self, path, found, name) for name in self.layer.names(found)])

    def chdir(self, path: Any) -> None:
        found = self.resolved(path)
        posix.chdir(found if self.is_on_disk(found) else self.layer.locate(found))

    def is_on_disk(self, path: str) -> bool:
        """Return whether the real path is there, and is part of the view."""
        return not self.layer.is_hidden(path) and status(path) is not None

    def getcwd(self) -> str:
        return self.layer.in_view(posix.getcwd())

    def getcwdb(self) -> bytes:
        return os.fsencode(self.getcwd())

    def _new(self, path: Any, dir_fd: int | None) -> str:
        found = self.resolved(os.fsdecode(path).rstrip("/") or path, dir_fd, follow=False)
        if status(self.layer.locate(found)):
            raise _error(errno.EEXIST)
        return self.private(found)

    def mkdir(self, path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
        posix.mkdir(self._new(path, dir_fd), mode)

    def mkfifo(self, path: Any, mode: int = 0o666, *, dir_fd: int | None = None) -> None:
        posix.mkfifo(self._new(path, dir_fd), mode)

    def symlink(
        self, src: Any, dst: Any, target_is_directory: bool = False, *, dir_fd: int | None = None
    ) -> None:
        posix.symlink(src, self._new(dst, dir_fd))
        self.layer.hide("")

    def link(self, src: Any, dst: Any, **options: Any) -> None:
        source = self.resolved(src, options.get("src_dir_fd"))
        posix.link(self.private(source), self._new(dst, options.get("dst_dir_fd")))

    def unlink(self, path: Any, *, dir_fd: int | None = None) -> None:
        self._delete(self.resolved(path, dir_fd, follow=False), posix.unlink, is_directory=False)

    remove = unlink

    def rmdir(self, path: Any, *, dir_fd: int | None = None) -> None:
        self._delete(self.resolved(path, dir_fd, follow=False), posix.rmdir, is_directory=True)

    def _delete(self, path: str, delete: Callable[[str], None], *, is_directory: bool) -> None:
        place = self.layer.locate(path)
        entry = posix.lstat(place)
        if stat.S_ISDIR(entry.st_mode) != is_directory:
            raise _error(errno.ENOTDIR if is_directory else errno.EISDIR)
        if is_directory and self.layer.names(path):
            raise _error(errno.ENOTEMPTY)
        if place != path or self.is_real(path):
            delete(place)
        elif not posix.access(os.path.dirname(path), os.W_OK):
            raise _error(errno.EACCES)
        if not self.is_real(path) and (status(path) or stat.S_ISLNK(entry.st_mode)):
            self.layer.hide(path)
            self._make_room(path, is_new=False)

    def rename(
        self, src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None
    ) -> None:
        source = self.resolved(src, src_dir_fd, follow=False)
        target = self.resolved(dst, dst_dir_fd, follow=False)
        entry, replaced = posix.lstat(self.layer.locate(source)), status(self.layer.locate(target))
        if _has_slash(dst) and not stat.S_ISDIR(entry.st_mode):
            raise _error(errno.ENOTDIR)
        if source == target:
            return
        if replaced and stat.S_ISDIR(replaced.st_mode) and self.layer.names(target):
            raise _error(errno.ENOTEMPTY if stat.S_ISDIR(entry.st_mode) else errno.EISDIR)
        self._copy_tree(source)
        posix.rename(self.private(source), self.private(target, keeps_content=False))
        for path in (source, target):
            if not self.is_real(path) and (status(path) or not stat.S_ISREG(entry.st_mode)):
                self.layer.hide(path)

    replace = rename

    def _copy_tree(self, path: str) -> None:
        if stat.S_ISDIR(posix.lstat(self.private(path)).st_mode):
            for name in self.layer.names(path):
                self._copy_tree(f"{path}/{name}")

    def changing(self, real: Callable[..., Any]) -> Callable[..., Any]:
        """Redirect a function that changes a file which is there, such as `chmod`."""

        def change(path: Any, *args: Any, dir_fd: int | None = None, **options: Any) -> Any:
            if isinstance(path, int) and not (place := path_of(path)).startswith("/"):
                return real(path, *args, **options)
            if isinstance(path, int) and (
                paths.is_under(place, self.real) or not posix.fstat(path).st_nlink
            ):
                return real(path, *args, **options)
            follow = options.get("follow_symlinks", True) and real is not posix.lchown
            found = self.resolved(path, dir_fd, follow=follow)
            posix.lstat(self.layer.locate(found))
            return real(self.private(found), *args, **options)

        return change

    def fchmod(self, fd: int, mode: int) -> None:
        self.changing(posix.chmod)(fd, mode)

    def fchown(self, fd: int, uid: int, gid: int) -> None:
        self.changing(posix.chown)(fd, uid, gid)

    def reading(self, real: Callable[..., Any]) -> Callable[..., Any]:
        """Redirect a function that only reads about a file, such as `statvfs`."""

        def read(path: Any = ".", *args: Any, **options: Any) -> Any:
            follow = options.get("follow_symlinks", True)
            place = path if isinstance(path, int) else self.place(path, follow=follow)
            return real(place, *args, **options)

        return read

    def database(self, connect: Callable[..., Any]) -> Callable[..., Any]:
        """Redirect SQLite's `connect`.

        SQLite opens its files itself, so it is given the copy. So is a reader, for its locks.
        """

        def connect_to_copy(database: Any, *args: Any, **options: Any) -> Any:
            from urllib.parse import quote

            path, query = database_file(database)
            if path and os.path.isdir(os.path.dirname(found := self.resolved(path))):
                if not status(self.layer.upper + found) and os.path.exists(f"{found}-wal"):
                    self.private(f"{found}-wal")
                is_uri = os.fsdecode(database).startswith("file:")
                place = self.private(found)
                database = f"file:{quote(place)}?{query}" if is_uri else place
            return connect(database, *args, **options)

        return connect_to_copy


def _copy(source: str, target: str, entry: os.stat_result, keeps_content: bool) -> None:
    """Copy a file into the layer.

    Under another name first, since another process may be looking for the copy.
    """
    unfinished = f"{target}.{os.urandom(4).hex()}~"
    written = posix.open(unfinished, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if keeps_content:
            with _real_open(posix.open(source, os.O_RDONLY | REDIRECTED), "rb") as file:
                while chunk := file.read(_CHUNK):
                    posix.write(written, chunk)
        posix.fchmod(written, stat.S_IMODE(entry.st_mode))
        posix.utime(written, ns=(entry.st_atime_ns, entry.st_mtime_ns))
        with contextlib.suppress(FileExistsError):
            posix.link(unfinished, target)
    finally:
        posix.close(written)
        posix.unlink(unfinished)


def _move_readers(real: os.stat_result, copy: str) -> None:
    """Point this process's descriptors of a real file at its new copy, so that they see changes."""
    for fd in map(int, names_in("/dev/fd")):
        with contextlib.suppress(OSError):
            if fd > 2 and os.path.samestat(posix.fstat(fd), real):
                moved = posix.open(copy, os.O_RDONLY | REDIRECTED)
                posix.lseek(moved, posix.lseek(fd, 0, os.SEEK_CUR), os.SEEK_SET)
                posix.dup2(moved, fd, inheritable=posix.get_inheritable(fd))
                posix.close(moved)


def _like(path: Any, name: str) -> Any:
    return os.fsencode(name) if isinstance(path, bytes) else name


class _Entry:
    """What `os.scandir` gives."""

    # For `isinstance`, since that cannot be subclassed.
    __class__ = os.DirEntry  # type: ignore[assignment]

    def __init__(self, view: View, given: Any, directory: str, name: str) -> None:
        self._view, self._whole, self.name = view, os.path.join(directory, name), _like(given, name)
        self.path = self.name if isinstance(given, int) else os.path.join(given, self.name)

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        return self._view.stat(self._whole, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return int(self.stat(follow_symlinks=False).st_ino)

    def _is(self, kind: int, follow: bool) -> bool:
        with contextlib.suppress(OSError):
            return stat.S_IFMT(self.stat(follow_symlinks=follow).st_mode) == kind
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_IFDIR, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_IFREG, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._is(stat.S_IFLNK, False)

    def is_junction(self) -> bool:
        return False


class _Entries(contextlib.AbstractContextManager["_Entries"]):
    def __init__(self, entries: list[_Entry]) -> None:
        self._rest = iter(entries)

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._rest)

    def close(self, *_: object) -> None:
        self._rest = iter(())

    __exit__ = close


class _Redirected(StandIn):
    """Replaces a file function with the view's."""

    def adjust(self, error: BaseException, args: tuple[Any, ...]) -> None:
        if isinstance(error, OSError) and args and not isinstance(args[0], int):
            error.filename = os.fspath(args[0])  # As the program named it.
            if self._name in ("rename", "replace", "link", "symlink") and args[1:]:
                error.filename2 = os.fspath(args[1])


_METHODS = (
    *("open", "stat", "lstat", "access", "readlink", "listdir", "scandir", "chdir", "getcwd"),
    *("getcwdb", "mkdir", "mkfifo", "symlink", "link", "unlink", "remove", "rmdir", "rename"),
    *("replace", "fchmod", "fchown"),
)
_CHANGING = ("chmod", "chown", "lchown", "utime", "truncate", "setxattr", "removexattr")
_READING = ("listxattr", "getxattr", "statvfs")


def install(directory: str, real: Sequence[str]) -> View:
    """Send Python's file functions, SQLite and imports into the layer, and return the view."""
    view = View(directory, real)
    replacements = {name: getattr(view, name) for name in _METHODS}
    for names, make in ((_CHANGING, view.changing), (_READING, view.reading)):
        replacements |= {name: make(getattr(posix, name)) for name in names if hasattr(os, name)}
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)  # In Python 3.10.
    for name, instead in replacements.items():
        original = getattr(os, name)
        redirected = _Redirected(original, instead)
        redirected.__module__ = "os"
        setattr(os, name, redirected)
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if original in supported:
                supported.add(redirected)
        if getattr(accessor, name, None) is original:
            setattr(accessor, name, redirected)
    builtins.open = io.open = _Redirected(io.open, view.builtin_open)
    io.open.__module__ = "builtins"
    if accessor:
        accessor.open = io.open
    when_imported("sqlite3.dbapi2", lambda module: _redirect_sqlite(view, module))
    _redirect_imports(view)
    return view


def _redirect_sqlite(view: View, dbapi2: Any) -> None:
    """Redirect `sqlite3.dbapi2.connect`.

    `sqlite3` takes its `connect` from here, and so do SQLAlchemy and Django.
    """
    dbapi2.connect = _Redirected(dbapi2.connect, view.database(dbapi2.connect))
    if "connect" in vars(sys.modules["sqlite3"]):
        vars(sys.modules["sqlite3"])["connect"] = dbapi2.connect


def _redirect_imports(view: View) -> None:
    """Let a program import what it has written. Installed code is taken as it is, for speed."""
    import importlib._bootstrap_external as imports

    installed = os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(paths.__file__))

    def is_installed(path: Any) -> bool:
        return isinstance(path, str) and ("-packages/" in path or path.startswith(installed))

    def either(name: str) -> Callable[..., Any]:
        real, redirected = getattr(posix, name), getattr(os, name)
        return lambda path, *args: (real if is_installed(path) else redirected)(path, *args)

    def open_code(path: Any, *_: str) -> Any:
        if isinstance(path, int):  # Bytecode is being written.
            return io.FileIO(path, "wb")
        place = path if is_installed(path) else view.place(path)
        return io.FileIO(posix.open(place, os.O_RDONLY | REDIRECTED))

    def copied(module: ModuleType, **members: Any) -> SimpleNamespace:
        return SimpleNamespace(**{**vars(module), **members})

    own = {name: either(name) for name in ("stat", "open", "mkdir", "replace", "unlink")}
    vars(imports)["_os"] = copied(posix, **own, listdir=os.listdir, getcwd=os.getcwd)
    vars(imports)["_io"] = copied(sys.modules["_io"], open_code=open_code, FileIO=open_code)
    io.open_code = open_code
