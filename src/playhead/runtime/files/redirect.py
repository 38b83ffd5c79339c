"""Sends the program's use of its directory to the scratch copy.

The program goes on seeing the paths that it had, so its prompts and its tools' arguments are the
recorded ones. Imports are not redirected: the agent's own code is today's. A write that reaches
the real directory by some way that is not covered here ends the run.
"""

from __future__ import annotations

import builtins
import io
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from functools import update_wrapper
from types import ModuleType
from typing import Any

from playhead.runtime.context import position
from playhead.runtime.imports import when_imported
from playhead.runtime.patching import patch
from playhead.runtime.stack import called_from, hide_frames, source_line

_ONE_PATH = (
    *("open", "stat", "lstat", "access", "listdir", "scandir", "readlink", "chdir", "mkdir"),
    *("rmdir", "remove", "unlink", "chmod", "chown", "utime", "truncate", "listxattr", "getxattr"),
    "setxattr",
)
_KEYWORDS = ("path", "file", "src", "dst", "database")
# These act on a link itself, and the other changes on what it leads to.
_NAME_CHANGES = ("os.remove", "os.rmdir", "os.rename", "os.mkdir")
_CHANGES = (*_NAME_CHANGES, "os.truncate", "os.chmod", "os.utime")
_NO_DESCRIPTOR = -1  # What an audit event has for a `dir_fd` that was not given.
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_real_getcwd = os.getcwd
_maps: list[_Map] = []


def _under(path: str, directory: str) -> str | None:
    """The rest of the path, with its slash."""
    return path[len(directory) :] if f"{path}/".startswith(f"{directory}/") else None


class _Map:
    def __init__(self, files: dict[str, Any]) -> None:
        self.directory: str = files["directory"]
        self.copy: str = files["copy"]
        self.entered = False
        self._names: list[str] = [self.directory, *files["aliases"]]
        self._mirrored: dict[str, str] = files["mirrored"]
        self._workspace: str = files["workspace"]
        self._kept = (self._workspace, sys.prefix, os.path.join(self.directory, ".env"))
        names = "|".join(map(re.escape, self._names))
        self._in_text = re.compile(rf"(?<![\w./-])(?:{names})(?![\w.-])")

    def getcwd(self) -> str:
        here = _real_getcwd()
        rest = _under(here, self.copy)
        return here if rest is None else self.directory + rest

    def path(self, path: Any) -> Any:
        if not isinstance(path, str | bytes | os.PathLike) or path in ("", ":memory:"):
            return path
        text = os.fsdecode(path)
        whole = os.path.normpath(os.path.join(self.getcwd(), text))
        real = os.path.normpath(os.path.join(_real_getcwd(), text))
        if whole == real and _under(whole, self.copy) is not None:
            return path
        mapped = self._mapped(whole)
        if mapped == real:
            return path  # It leads there as it is, and errors and listings keep its spelling.
        return os.fsencode(mapped) if isinstance(path, bytes) else mapped

    def database(self, name: Any) -> Any:
        """SQLite takes a path, or a URI that holds one."""
        if not (isinstance(name, str) and name.startswith("file:")):
            return self.path(name)
        from urllib.parse import quote, unquote, urlsplit

        uri = urlsplit(name)
        path = unquote(uri.path)
        mapped = path if "mode=memory" in uri.query else self.path(path)
        return name if mapped == path else f"file:{quote(mapped)}?{uri.query}"

    def _mapped(self, whole: str) -> str:
        if not self.is_kept(whole):
            for name in self._names:
                if (rest := _under(whole, name)) is not None:
                    return self.copy + rest
        return whole

    def is_kept(self, whole: str) -> bool:
        """What no snapshot has and the program still needs: its environment, and its keys."""
        inside = (kept for kept in self._kept if _under(kept, self.directory))
        return any(_under(whole, kept) is not None for kept in inside)

    def text(self, word: Any) -> Any:
        """A word of a command, or a value of its environment."""
        if not isinstance(word, str | os.PathLike):
            return word
        text = os.fsdecode(word)

        def mapped(found: re.Match[str]) -> str:
            whole = re.split(r"[\s:;'\"]", text[found.end() :], maxsplit=1)[0]
            return found[0] if self.is_kept(found[0] + whole) else self.copy

        return self._in_text.sub(mapped, text)

    def start_in(self, cwd: Any) -> str:
        """Where a process starts, so that its relative paths lead to the copy too."""
        whole = os.path.normpath(os.path.join(self.getcwd(), os.fsdecode(cwd or ".")))
        return self._mirrored.get(whole) or self._mapped(whole)


class _Redirected:
    """Not a function: like the built-in that it replaces, it must not bind as a class attribute."""

    def __init__(
        self, real: Callable[..., Any], places: tuple[int, ...], path: Callable[[Any], Any]
    ) -> None:
        update_wrapper(self, real)
        self._real, self._places, self._path = real, places, path

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not any(name.endswith("dir_fd") and fd is not None for name, fd in kwargs.items()):
            if not args and not kwargs:
                args = (".",)  # As `os.listdir()`.
            path = self._path
            args = tuple(path(arg) if at in self._places else arg for at, arg in enumerate(args))
            kwargs = {name: path(arg) if name in _KEYWORDS else arg for name, arg in kwargs.items()}
        try:
            return self._real(*args, **kwargs)
        except BaseException as error:
            hide_frames(error)
            raise


def _redirect(owner: Any, name: str, *places: int) -> None:
    if real := getattr(owner, name, None):
        setattr(owner, name, redirected := _Redirected(real, places, _maps[0].path))
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real in supported:
                supported.add(redirected)


def install(files: dict[str, Any]) -> None:
    _maps.append(_Map(files))
    for name in _ONE_PATH:
        _redirect(os, name, 0)
    for name in ("rename", "replace", "link"):
        _redirect(os, name, 0, 1)
    _redirect(os, "symlink", 1)
    _redirect(io, "open", 0)
    builtins.open = io.open
    os.getcwd = _maps[0].getcwd
    patch(os, "system", _system)
    when_imported("subprocess", _install_subprocess)
    when_imported("sqlite3.dbapi2", _install_sqlite)
    sys.addaudithook(_audit)


def enter_copy() -> None:
    """At the first step, when the program's code has been found, for native code's sake."""
    if _maps and not _maps[0].entered:
        _maps[0].entered = True
        os.chdir(os.getcwd())


def _system(system: Any, command: Any) -> Any:
    return system(f"cd {shlex.quote(_maps[0].start_in(None))} || exit\n{_maps[0].text(command)}")


def _install_sqlite(dbapi2: Any) -> None:
    """`sqlite3` takes its `connect` from here, and so do SQLAlchemy and Django."""
    dbapi2.connect = _Redirected(dbapi2.connect, (0,), _maps[0].database)


def _install_subprocess(subprocess: ModuleType) -> None:
    def execute(execute: Any, popen: Any, args: Any, program: Any, *rest: Any) -> Any:
        where, mapping = position(), _maps[0]
        if where and where.own:
            return execute(popen, args, program, *rest)
        before_exec, close_fds, pass_fds, cwd, env, *others = rest
        args = (
            mapping.text(args)
            if isinstance(args, str | bytes | os.PathLike)
            else list(map(mapping.text, args))
        )
        given = os.environ if env is None else env
        # The variable that loads the runtime has to keep the real path.
        env = {
            name: value if name == "_PLAYHEAD" else mapping.text(value)
            for name, value in given.items()
        }
        return execute(
            popen,
            args,
            mapping.text(program),
            before_exec,
            close_fds,
            pass_fds,
            mapping.start_in(cwd),
            env,
            *others,
        )

    patch(subprocess.Popen, "_execute_child", execute)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if not (event in _CHANGES or (event == "open" and args[2] & _WRITING)):
        return
    where, mapping = position(), _maps[0]
    if where is None or where.own:
        return
    for whole in _changed_by(event, args):
        if (
            _under(whole, mapping.directory) is not None
            and not mapping.is_kept(whole)
            and not called_from("importlib")
        ):
            reason = (
                f"The program tried to change {whole} ({source_line()}), which is your own file "
                "and not the scratch copy's. It was stopped."
            )
            where.run.send({"t": "fail", "reason": reason, "misuse": True})


def _changed_by(event: str, args: tuple[Any, ...]) -> Iterator[str]:
    """The real paths, but for those that count from a descriptor, which was itself redirected."""
    if event == "os.rename":
        places = [(args[0], args[2]), (args[1], args[3])]
    else:
        places = [(args[0], _NO_DESCRIPTOR if event in ("open", "os.truncate") else args[-1])]
    for path, descriptor in places:
        if isinstance(path, int) or not (descriptor == _NO_DESCRIPTOR or os.path.isabs(path)):
            continue
        if event in _NAME_CHANGES:
            parent, name = os.path.split(os.path.normpath(os.fsdecode(path)))
            yield os.path.normpath(os.path.join(_real_path(parent), name))
        else:
            yield _real_path(os.fsdecode(path))


def _real_path(path: str) -> str:
    """Through links, by the functions that are not redirected."""
    import posix

    whole = os.path.normpath(os.path.join(_real_getcwd(), path))
    parent, name = os.path.split(whole)
    for _ in range(40):
        whole = os.path.join(_real_path(parent), name) if name else parent
        try:
            parent, name = os.path.split(
                os.path.normpath(os.path.join(os.path.dirname(whole), posix.readlink(whole)))
            )
        except OSError:
            break
    return whole
