"""The template: a Python that imports a program's libraries, and forks for each execution.

It is started with the program's own command, and waits here, inside `sitecustomize`. Only its
children return, and Python then runs the program in them as it would have.
"""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import gc
import io
import json
import os
import pickle
import posix
import select
import signal
import socket
import struct
import sys
import termios
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from playhead.journal.frames import pack_frame
from playhead.journal.wire import receive_frame
from playhead.runtime import guard, servers, start
from playhead.runtime.context import Where, move_to, process
from playhead.runtime.imports import when_imported
from playhead.runtime.processes import FIRST_ENVIRON
from playhead.runtime.runs import ActiveRun
from playhead.runtime.sinks import GO_AHEAD, PendingAnswer
from playhead.runtime.stack import START, is_user_file
from playhead.runtime.warm import certificates
from playhead.runtime.warm.ending import leave_libraries
from playhead.runtime.warm.preload import Preloader
from playhead.runtime.warm.preloaded import change_environment
from playhead.runtime.warm.shelf import Originals, Shelf
from playhead.sandbox import overlay, seccomp  # noqa: F401  An entry has their classes.
from playhead.sandbox.entry import Entry
from playhead.workspace.handshake import VARIABLE, stream_identity
from playhead.workspace.settings import Settings
from playhead.workspace.terminal import STREAMS

if TYPE_CHECKING:
    from playhead.protocol import Message

_MOST_DESCRIPTORS = 8
# Messages that stay inside. A change to a file is found by the kernel, or in the layer.
_HARMLESS = ("serves", "opens")
_ACTS = {
    "out": "prints",
    "draw": "makes a temporary file",
    "begin": "makes a call or starts a process",
}
_templates: list[_Template] = []


class _NoRun(ActiveRun):
    """Takes the place of a run while a template imports. Whatever a run would hear of is unfit."""

    preloader: Preloader

    def send(self, record: Message, payload: bytes = b"") -> PendingAnswer:
        if record["t"] not in _HARMLESS:
            self.preloader.refuse(_ACTS.get(record["t"], "reaches outside"))
        return GO_AHEAD


def boot() -> None:
    """Install the runtime's hooks, for no run."""
    process.handshake = json.loads(os.environ[VARIABLE])
    process.settings = Settings(process.handshake["settings"])
    _templates.append(_Template())


def serve() -> None:
    """Follow the executor's orders. Return only in a child that is ready to run the program."""
    try:
        _templates[0].serve()
    except BaseException:
        os._exit(1)  # To return would run the program outside any run.


class _Template:
    def __init__(self) -> None:
        setup = process.handshake["template"]
        self._control, self._lifeline = socket.socket(fileno=setup["control"]), setup["lifeline"]
        _die_with(self._lifeline)
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        with open("/proc/self/environ", "rb") as file:
            pairs = (os.fsdecode(each).partition("=") for each in file.read().split(b"\0")[:-1])
            self._given = {name: value for name, _, value in pairs}
        self._threshold = gc.get_threshold()
        gc.set_threshold(0)  # Imports make little garbage.
        self._printed = [_stand_in(fd, setup["terminal"].get(n)) for fd, n in enumerate(STREAMS)]
        _reopen_streams()
        process.handshake["streams"] = [stream_identity(0), stream_identity(1)]
        run = _NoRun("", None, process.handshake["channel"])
        atexit.register(lambda: leave_libraries(self._libraries))  # First in, so it runs last.
        start.install_sandbox()
        start.install()
        servers.install()
        when_imported("ssl", certificates.install)
        run.preloader = self._preloader = Preloader()
        process.root = Where(run)
        move_to(process.root)

    def serve(self) -> None:
        self._command, self._path = (list(sys.argv), list(sys.orig_argv)), list(sys.path)
        self._environ = dict(os.environ)  # With what Python's start and `.pth` files have set.
        self._preloader.note_modules()
        while True:
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            try:
                _, fds, _, _ = socket.recv_fds(self._control, 1, _MOST_DESCRIPTORS)
                order, entry = receive_frame(self._control)
            except ConnectionError:
                while True:  # Where Linux lets only a parent look into a process, they need us.
                    os.wait()
            if order["do"] != "fork":
                self._control.sendall(pack_frame({"unfit": self._prepare(order, entry, fds)}))
            elif not self._preloader.is_outdated(looks=order["looks"]) and os.fork() == 0:
                self._fork(order, entry, fds)
                return
            for fd in fds:
                os.close(fd)

    def _prepare(self, order: dict[str, Any], entry: bytes, fds: list[int]) -> str | None:
        imports = self._preloader.imports
        if order["do"] == "open":
            process.handshake["sandbox"]["directory"] = order["directory"]
            guard.join()
            if entry:
                _enter(entry, fds)
            for each in imports:
                each.show()
        elif order["do"] == "import":
            unfit = self._preloader.load(order["report"])
            sys.stderr.flush()
            has_printed = select.select(self._printed[1:], [], [], 0)[0]
            return unfit or ("prints" if has_printed else None)
        else:
            if guard.level() == "sandbox" and (platform := sys.modules.get("platform")):
                platform.processor()  # It runs `uname` once in a process, and most SDKs ask it.
            self._libraries = sys.modules.keys() - {"__main__", "builtins", "sys"}
            self._originals = Originals(imports)
            for each in reversed(imports):
                each.hide()
            process.frozen += (objects := gc.get_objects())
            process.frozen_dicts += [each for each in objects if type(each) is dict]
            gc.freeze()  # A collection would write to each object, and so copy all pages.
        return None

    def _fork(self, order: dict[str, Any], entry: bytes, fds: list[int]) -> None:
        """Become the execution. The process in between only passes its exit status on."""
        self._control.close()
        for fd in (self._lifeline, *self._printed):
            os.close(fd)
        status, reports, *streams = fds[:5]
        if child := os.fork():
            for fd in fds[1:]:
                os.close(fd)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            os.write(status, pack_frame({"code": code}))
            os._exit(0)
        process.root = None
        move_to(None)
        self._set_scene(order, reports)
        for usual, fd in enumerate(streams):
            os.dup2(fd, usual)
        _reopen_streams()
        _enter(entry, fds[5:])
        os.write(status, pack_frame({"pid": os.getpid()}))
        for fd in (status, *streams, *fds[5:]):
            os.close(fd)
        self._preloader.generators.seed_again()
        gc.set_threshold(*self._threshold)
        start.join()
        _move_sqlites_temporary_files()
        sys.meta_path.insert(0, Shelf(self._preloader, self._originals))
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def _set_scene(self, order: dict[str, Any], reports: int) -> None:
        """Make the process look as if it had just been started for this execution."""
        process.handshake = json.loads(order["environ"][VARIABLE])
        process.handshake["reports"] = reports
        guard.join()
        change_environment(dict(os.environ), self._environ)
        change_environment(self._given, order["environ"])
        FIRST_ENVIRON.clear()
        FIRST_ENVIRON.update(os.environ)
        sys.argv[:], sys.orig_argv[:] = ([*each, *order["arguments"]] for each in self._command)
        sys.path[:] = self._path
        for place in list(sys.path_importer_cache):
            if is_user_file(f"{place}/"):
                del sys.path_importer_cache[place]
        vars(sys.modules["__main__"]).pop("__file__", None)
        posix.chdir(START)


def _enter(entry: bytes, fds: list[int]) -> None:
    found: Entry = pickle.loads(entry)
    with socket.socket(fileno=os.dup(fds[0])) if fds else contextlib.nullcontext() as link:
        replace(found, link=link).enter()


def _die_with(lifeline: int) -> None:
    """Have the kernel kill this process when the pipe's other end closes, whatever it is doing."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _stand_in(fd: int, size: list[int] | None) -> int:
    """Make a stream a pipe, or a terminal of that size. Return the end that has what is written."""
    ours, theirs = os.openpty() if size else os.pipe()
    if size:
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
    os.set_blocking(theirs, False)
    os.dup2(theirs, fd)
    os.close(theirs)
    return ours


def _reopen_streams() -> None:
    """Fit the stream objects to their new descriptors, in place: libraries have kept them."""
    for fd, name in enumerate(STREAMS):
        texts = dict.fromkeys((getattr(sys, f"__{name}__"), getattr(sys, name)))
        first = next(iter(texts))
        buffer, raw = first.buffer, getattr(first.buffer, "raw", first.buffer)
        raw.seekable = io.FileIO(fd, raw.mode, closefd=False).seekable  # It remembers the answer.
        if buffer is not raw:
            buffer.__init__(raw)
        by_line = (fd == 2 or raw.isatty()) and buffer is not raw
        for text in texts:
            if isinstance(text, io.TextIOWrapper) and text.buffer is buffer:
                settings = text.encoding, text.errors, "\n", by_line, text.write_through
                io.TextIOWrapper.__init__(text, buffer, *settings)


def _move_sqlites_temporary_files() -> None:
    """Give SQLite this run's `SQLITE_TMPDIR`, which it reads only when it is loaded."""
    if guard.level() != "sandbox" and (sqlite := sys.modules.get("_sqlite3")):
        directory = os.environ["SQLITE_TMPDIR"].replace("'", "''")
        with contextlib.closing(sqlite.connect(":memory:")) as database:
            database.execute(f"PRAGMA temp_store_directory = '{directory}'")
