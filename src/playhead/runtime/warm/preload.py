"""Imports libraries in a template, and finds those that cannot be shared between executions."""

from __future__ import annotations

import _thread
import atexit
import contextlib
import gc
import os
import posix
import re
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, update_wrapper
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from playhead.runtime import audit
from playhead.runtime.context import process
from playhead.runtime.imports import find_after, members
from playhead.runtime.stack import is_user_file
from playhead.runtime.warm.chance import Generators
from playhead.runtime.warm.preloaded import (
    ExitHandler,
    Globals,
    Preloaded,
    Stamp,
    change_environment,
    kind_of,
    listing_of,
    stamp,
)
from playhead.runtime.warm.reports import environment, is_basic, is_users
from playhead.sandbox.layer import Layer, names_in
from playhead.workspace import paths
from playhead.workspace.handshake import OF_ONE_RUN, PACKAGE

if TYPE_CHECKING:
    from playhead.protocol import ImportReport

# They replace much of the standard library, which has to happen before anything else imports it.
_PATCHERS = ("gevent.monkey", "eventlet")
_SHARED_MEMORY = re.compile(rb"^\S+ rw.s ", re.MULTILINE)


class Unfit(BaseException):
    """Stops an import that does what a template must not. Not an `Exception`: it must get out."""


class Preloader:
    """Makes a template's imports, and knows what would outdate them."""

    def __init__(self) -> None:
        self.imports: list[Preloaded] = []
        self.generators = Generators()
        self._stamps: dict[str, Stamp] = {}  # Of the installed files and their directories.
        self._names = set[str]()  # The top-level modules that were looked for.
        self._directories: set[str] = set()  # The user's, where a module could take their place.
        self._installed: set[str] = set()  # The other directories of `sys.path`.
        self._faults: list[str] = []
        self._is_upgraded = False
        self._now: Preloaded | None = None
        self._began = time.time_ns()
        audit.on(("open", "ctypes.dlopen"), self._opens)
        audit.on(("os.listdir", "os.scandir"), lambda _, args: self._looks(listing_of, args[0]))
        audit.on(
            ("os.fork", "os.forkpty"), lambda *_: self._now and self.refuse("starts a process")
        )

    def note_modules(self) -> None:
        """Note the files that Python has loaded by the end of its start."""
        self._note_installed([sys.executable, *map(_file_of, list(sys.modules.values()))])
        self._names = {name.partition(".")[0] for name in sys.modules} - {
            "sitecustomize",
            "__main__",
        }

    def refuse(self, fault: str) -> NoReturn:
        """Stop the present import. The fault counts even if the library catches the error."""
        self._faults.append(fault)
        raise Unfit

    def load(self, report: ImportReport) -> str | None:
        """Import a module as it was reported. Return why it is unfit, which spoils the template."""
        if report["module"] in sys.modules:
            return None
        _set_scene(report)
        self._directories |= {os.path.abspath(p) for p in sys.path if is_user_file(f"{p}/")}
        self._began = time.time_ns()
        self._note_installed(installed := [p for p in sys.path if not is_user_file(f"{p}/")])
        self._installed |= set(map(_real_path, installed))
        known, held = set(sys.modules), _held()
        spaces = [members(m) for each in self.imports for m in each.modules.values()]
        packages = [(space, len(space)) for space in spaces if "__path__" in space]
        loaded = Preloaded(report, before := Globals.now(), before)
        try:
            with self._watching(loaded), self.generators.watching(self._faults, loaded.bits):
                import_module(report["module"])
        except BaseException as error:
            self._faults.append(f"fails with {type(error).__name__}")
        new = {name: module for name, module in sys.modules.items() if name not in known}
        self._note_installed(list(map(_file_of, new.values())))
        if not all(map(is_basic, new)):
            self._keep(loaded, new, packages)
        return next(iter(self._faults), None) or self._left_behind(held)

    def _keep(
        self,
        loaded: Preloaded,
        new: dict[str, ModuleType],
        packages: list[tuple[dict[str, Any], int]],
    ) -> None:
        """Complete what is known of a library's import, and add it to the others."""
        loaded.modules = {n: m for n, m in new.items() if not is_basic(n)}
        files = map(_file_of, loaded.modules.values())
        loaded.is_native |= any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files)
        loaded.attributes = [
            (space, name, space[name])
            for space, size in packages
            if len(space) > size
            for name in list(space)[size:]
        ]
        loaded.seen = {(look, path): look(path) for look, path in loaded.seen}
        loaded.after = Globals.now()
        loaded.secure_values, process.secure_values = process.secure_values, []
        self.imports.append(loaded)

    def _left_behind(self, held: dict[str, set[object]]) -> str | None:
        if _has_threads():
            return "starts a thread"
        if any(name in sys.modules for name in _PATCHERS):
            return "patches the standard library"
        if _held() != held:
            gc.collect()
        if fault := next((what for what, now in _held().items() if now - held[what]), None):
            return fault
        return self._shadowed()

    @contextlib.contextmanager
    def _watching(self, loaded: Preloaded) -> Iterator[None]:
        """Note what the block reads, and what it leaves for Python's exit."""
        variables, arguments = vars(os.environ)["_data"], sys.argv
        directory = posix.getcwd()
        watched = _Variables(variables), _Arguments(arguments)
        watched[0].reader = watched[1].reader = self._now = loaded
        with contextlib.ExitStack() as stack:
            for owner, name, instead in (
                (os.environ, "_data", watched[0]),
                (os.environb, "_data", watched[0]),
                (sys, "argv", watched[1]),
                (os, "stat", _Heard(os.stat, self._stats)),
                (atexit, "register", _Heard(atexit.register, self._registers)),
                (atexit, "unregister", _Heard(atexit.unregister, self._unregisters)),
                (tempfile, "_get_default_tempdir", _temporary_directory),
                (sys, "dont_write_bytecode", True),
            ):
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, instead)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                self._now = None
                variables.clear()
                variables.update(dict.items(watched[0]))
        loaded.reads_arguments |= sys.getrefcount(watched[1]) > 2  # It has kept the list.
        if list.copy(watched[1]) != arguments or posix.getcwd() != directory:
            self._faults.append("changes the arguments or the working directory")

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        self._names.add(name.partition(".")[0])
        spec = find_after(self, name, path, target)
        if spec and is_users(spec):
            self.refuse(f"looks for {name}, which is a module of yours")
        return spec

    def _opens(self, event: str, args: tuple[Any, ...]) -> None:
        if self._now and event == "ctypes.dlopen":
            self._now.is_native |= bool(args[0])
        elif self._now and isinstance(args[0], str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(args[0]))
            if path.endswith(".pyc") or paths.is_system(path) or args[2] & os.O_DIRECTORY:
                return
            if is_user_file(path) and not path.startswith(PACKAGE):
                self._now.files.setdefault(path, stamp(path))
            else:
                self._note_installed([path])

    def _stats(self, path: object = None, *_: Any, **__: Any) -> None:
        self._looks(kind_of, path)

    def _looks(self, look: Callable[[str], object], at: object) -> None:
        if self._now and isinstance(at, str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(at))
            ours = PACKAGE, process.handshake["sandbox"]["directory"]
            if paths.is_system(path) or path.startswith(ours) or not is_user_file(f"{path}/"):
                return
            # Python lists those for modules and distributions, which `_shadowed` looks after.
            if look is kind_of or path not in self._directories:
                self._now.seen[look, path] = None

    def _registers(self, function: Any, /, *args: Any, **kwargs: Any) -> None:
        module = str(sys._getframe(2).f_globals.get("__name__"))
        if self._now and not is_basic(module):  # Python's own modules are not hidden.
            self._now.at_exit.append(ExitHandler(module, function, args, kwargs))

    def _unregisters(self, function: Any, /) -> None:
        for each in (*self.imports, self._now) if self._now else ():
            each.at_exit = [handler for handler in each.at_exit if handler.function != function]

    def _note_installed(self, files: list[str]) -> None:
        for file in files:
            if file and file not in self._stamps:
                found = stamp(file)
                is_newer = found and self._began < found[0] <= time.time_ns()  # Than what was read.
                self._stamps[file] = (0, 0) if is_newer else found

    def _shadowed(self, *, in_view: bool = False) -> str | None:
        list_of, stat_of = (os.listdir, os.stat) if in_view else (names_in, posix.stat)
        for directory in self._directories:
            with contextlib.suppress(OSError):
                for entry in list_of(directory):
                    if entry.partition(".")[0] not in self._names:
                        continue
                    if f"{directory}/{entry}" == PACKAGE:  # An editable install: it is this code.
                        continue
                    is_package = stamp(f"{directory}/{entry}/__init__.py", stat_of)
                    if is_package or entry.endswith((".py", ".so")):
                        return f"could be affected by your {entry}"
        return None

    def differs_in_view(self) -> bool:
        """In an execution: return whether its private files have other libraries than the real."""
        layer = Layer(process.handshake["sandbox"]["directory"])
        installed = [path for path in self._installed if stamp(layer.upper + path)]
        changed = layer.listing().items() if installed else ()
        files = (path for path, entry in changed if not (entry and stat.S_ISDIR(entry.st_mode)))
        return any(paths.is_under(path, installed) for path in files) or bool(
            self._shadowed(in_view=True)
        )

    def is_outdated(self, *, looks: bool) -> bool:
        """Return whether an installed file has changed, or a user's module now hides one.

        Unless it `looks`, the installed files are taken to be as they were at the last look.
        """
        if looks and any(stamp(path) != then for path, then in self._stamps.items()):
            self._is_upgraded = True
        return self._is_upgraded or self._shadowed() is not None


class _Heard:
    """Stands in for a built-in function, and equals it: `os.supports_fd` is a set of those."""

    def __init__(self, real: Callable[..., Any], hear: Callable[..., None]) -> None:
        update_wrapper(self, real)
        self._real, self._hear = real, hear

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._hear(*args, **kwargs)
        return self._real(*args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return self._real == other

    def __hash__(self) -> int:
        return hash(self._real)


class _Variables(dict[bytes, bytes]):
    """Stands in for the data of `os.environ`."""

    reader: Preloaded

    def __getitem__(self, name: bytes) -> bytes:
        if os.fsdecode(name) not in OF_ONE_RUN or not self.reader.lists_variables:
            self.reader.variables.add(os.fsdecode(name))
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[bytes]:
        self.reader.lists_variables = True
        return super().__iter__()


class _Arguments(list[str]):
    """Stands in for `sys.argv`. The program's name is the same in every execution."""

    reader: Preloaded

    def __getitem__(self, at: Any) -> Any:
        self.reader.reads_arguments |= at != 0
        return super().__getitem__(at)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        self.reader.reads_arguments = True
        return super().__len__()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self[:]))

    def __contains__(self, word: object) -> bool:
        return word in self[:]


def _set_scene(report: ImportReport) -> None:
    change_environment(environment(), report["environ"])
    sys.path[:], sys.argv[:] = report["path"], report["argv"]
    with contextlib.suppress(OSError):  # The execution then finds that it differs.
        posix.chdir(report["cwd"])
    if report["main"]:  # With none, `dotenv` takes the process for a prompt, and looks elsewhere.
        sys.modules["__main__"].__file__ = report["main"]


_real_path = cache(os.path.realpath)


def _file_of(module: object) -> str:
    file = members(module).get("__file__")
    return file if isinstance(file, str) else ""


def _temporary_directory() -> str:
    """Choose as `tempfile` does, but without writing a file there."""
    places = vars(tempfile)["_candidate_tempdir_list"]()
    return str(next(os.path.abspath(each) for each in places if posix.access(each, os.W_OK)))


def _held() -> dict[str, set[object]]:
    """Return what a forked child would share with the others, by the words for making it."""
    with open("/proc/self/maps", "rb") as file:
        shared = _SHARED_MEMORY.findall(file.read())
    return {
        "keeps a file or a connection open": set(names_in("/proc/self/fd")),
        "makes shared memory": set(shared),
    }


def _has_threads() -> bool:
    """Return whether there are threads that a fork would lose.

    Native code such as OpenBLAS ends its own before a fork, and starts them again when needed.
    """
    if not _thread._count() and len(names_in("/proc/self/task")) > 1:
        os.waitpid(os.fork() or os._exit(0), 0)
        time.sleep(0.002)  # The kernel lists a thread for a moment after it was joined.
    return len(names_in("/proc/self/task")) > 1
