"""One start of a process by `subprocess`: what it is, and the ways in which it can be made."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NoReturn

from playhead.runtime.console import report_output
from playhead.runtime.context import Where, inside, process
from playhead.runtime.processes import child_position, handshake_for, inherited_environment
from playhead.runtime.processes.output import Relay
from playhead.runtime.processes.tail import Tail
from playhead.runtime.stack import START
from playhead.workspace.handshake import VARIABLE, environment, stream_identity

_STREAMS = {"stdout": ("c2pread", "c2pwrite", 1), "stderr": ("errread", "errwrite", 2)}
_RUN_SCRIPT = (
    "import os, runpy, sys; del sys.argv[0]; sys.path[0] = os.path.dirname(os.path.abspath("
    "sys.argv[0])); runpy.run_path(sys.argv[0], run_name='__main__')"
)


def is_python_name(program: str) -> bool:
    return re.fullmatch(r"python[\d.]*", os.path.basename(program)) is not None


def _absolute(directory: str) -> str:
    try:
        return os.path.abspath(directory)
    except FileNotFoundError:  # The working directory was deleted.
        return os.path.normpath(os.path.join(START, directory))


def _is_a_file(fd: int) -> bool:
    return stat.S_ISREG(os.fstat(fd).st_mode)


class Launch:
    """One start of a process, which is either really made or stood in for."""

    def __init__(self, original: Original) -> None:
        self.original, self._where, asked = original, original.where, original.call
        try:
            if not isinstance(asked["args"], str | bytes | os.PathLike):
                asked["args"] = list(asked["args"])
            self.call = asked.copy()
            self.env = asked["env"] and {
                os.fsdecode(name): os.fsdecode(value) for name, value in asked["env"].items()
            }
            self.directory = _absolute(os.fsdecode(asked["cwd"] or "."))
            self.name = "python" if is_python_name(self.program) else self.program
            self.command = " ".join(self.words)
        except TypeError as error:  # As `subprocess` itself would say.
            original.fail(error)
        self.call["env"] = self.env
        self.outputs: dict[str, Relay | Tail] = {}
        self.files: set[str] = set()  # Those that its streams lead to.
        self._child = child_position(self._where)

    @property
    def words(self) -> list[str]:
        """The command's words, as text."""
        args = self.call["args"]
        return list(map(os.fsdecode, args if isinstance(args, list) else [args]))

    @property
    def program(self) -> str:
        """The name of the program that is started, without its directory."""
        named = self.call["executable"] or ("sh" if self.call["shell"] else [*self.words, ""][0])
        return os.path.basename(os.fsdecode(named))

    @property
    def is_python(self) -> bool:
        """Whether it is a Python that will load the runtime."""
        if not is_python_name(self.program) or self.call["shell"]:
            return False
        return not any(re.fullmatch(r"-[a-zA-Z]*[IES][a-zA-Z]*", word) for word in self.words[1:3])

    def start(
        self, *, step: str | None = None, is_waited_for: bool = False, is_harmless: bool = False
    ) -> None:
        """Really start it. If that is as a `step`, `outputs` then have what it prints."""
        level = process.handshake.get("sandbox", {}).get("level")
        if level == "in-process" and not (is_harmless or self.is_python):
            self._ask(step)
        if level in ("in-process", "enforced"):
            self._into_view()
        with ExitStack() as ours:
            streams = process.handshake.get("streams")
            if step:
                may_outlive = self.call["start_new_session"] and not is_waited_for
                streams = self._keep(streams, ours, may_outlive=may_outlive)
            child = self._child and self._child._replace(step=step or self._child.step)
            self._join(handshake_for(child, streams=streams) or "", must=level is not None)
            needs_none = is_harmless or self.is_python
            if child and not (child.own or needs_none) and "proxy" in process.handshake:
                self._give_proxy(child)
            self._run()

    def _ask(self, step: str | None) -> None:
        """Put the start to the executor, where nothing could follow the process."""
        from playhead.runtime.guard import Abandoned, ask

        try:
            with inside(self._where):
                ask("process", f"start {self.program}", path=self.directory, step=step)
        except Abandoned as error:
            self.original.fail(error)

    def _keep(self, streams: Any, ours: ExitStack, *, may_outlive: bool) -> Any:
        """Get ready to keep the output, and return the program's `streams` as the child has them.

        `ours` closes this process's copies of the new pipes after the start.
        """
        inherits_both = self.call["c2pwrite"] == self.call["errwrite"] == -1
        is_one = inherits_both and stream_identity(1) == stream_identity(2) is not None
        if is_one and not (may_outlive or os.isatty(1) or _is_a_file(1)):
            self.call["errwrite"] = 1  # One pipe keeps the two in their order.
        for name, (reader, writer, usual) in _STREAMS.items():
            if (target := self._target(name)) is None:
                continue
            show = None if self.is_python else self._show(name, target)
            if _is_a_file(target):
                self.outputs[name] = Tail(target, show)
                continue
            if may_outlive and self.call[writer] <= 2:  # A relay would end with the program.
                continue
            source, end = os.pipe()
            ours.callback(os.close, source)
            ours.callback(os.close, end)
            is_read_later = self._is_read_later(name)
            self.outputs[name] = Relay(source, target, is_read_later=is_read_later, show=show)
            if streams and stream_identity(target) == streams[1] and self.is_python and usual == 1:
                streams = [streams[0], stream_identity(end)]  # It reports what it prints itself.
            if self.call[reader] == -1:
                self._redirect(writer, end)
            else:  # `Popen` closes this one, by its number.
                os.dup2(end, self.call[writer], inheritable=False)
        return streams

    def play_back(self, ending: str, output: dict[str, bytes]) -> None:
        """Start a shell that only ends, with that command, and write the output for it."""
        for name in _STREAMS:
            data = output.get(name, b"")
            if name == "stdout" and self._is_merged:
                data += output.get("stderr", b"")
            if data and (target := self._target(name, even_a_terminal=True)) is not None:
                later, show = self._is_read_later(name), self._show(name, target)
                self.outputs[name] = Relay(
                    None, target, recorded=data, is_read_later=later, show=show
                )
                if _is_a_file(target):  # It is whole however the program learns of the end.
                    self.outputs[name].finish()
        self.call |= {"args": ["/bin/sh", "-c", ending], "executable": None, "shell": False}
        self.call |= {"cwd": "/", "env": {"PATH": os.defpath}}
        self._run()

    def keep_output(self) -> None:
        """Step between the program and the pipes of a process that has started."""
        for name, (reader, _, _) in _STREAMS.items():
            if self.call[reader] != -1:
                end, target = os.pipe()
                try:
                    self.outputs[name] = Relay(self.call[reader], target, is_read_later=True)
                    os.dup2(end, self.call[reader], inheritable=False)
                finally:
                    os.close(end)
                    os.close(target)

    @property
    def _is_merged(self) -> bool:
        stdout = self.call["c2pwrite"]
        return bool(self.call["errwrite"] == (1 if stdout == -1 else stdout))

    def _redirect(self, writer: str, fd: int) -> None:
        if writer == "c2pwrite" and self._is_merged:
            self.call["errwrite"] = fd
        self.call[writer] = fd

    def _target(self, name: str, *, even_a_terminal: bool = False) -> int | None:
        """Return the descriptor that a stream goes to. A child must keep its terminal."""
        _, writer, usual = _STREAMS[name]
        fd: int = usual if self.call[writer] == -1 else self.call[writer]
        if (name == "stderr" and self._is_merged) or stream_identity(fd) is None:
            return None
        mode = os.fstat(fd).st_mode
        if stat.S_ISCHR(mode) and not even_a_terminal:
            return None
        if stat.S_ISREG(mode):
            from playhead.runtime.files.events import path_of

            self.files.add(path_of(fd))
        return fd

    def _is_read_later(self, name: str) -> bool:
        """Return whether a stream is a pipe of the program's, which nobody may be reading yet."""
        reader, writer = (self.call[end] for end in _STREAMS[name][:2])
        return bool(reader != -1 or (writer > 2 and stat.S_ISFIFO(os.fstat(writer).st_mode)))

    def _show(self, name: str, target: int) -> Callable[[bytes], bool] | None:
        """Return what reports a stream as the program's own output, if it leads there."""
        streams = process.handshake.get("streams") or [None, stream_identity(1)]
        is_stdout = name == "stdout" and stream_identity(target) == streams[1]
        return partial(report_output, self._where) if is_stdout else None

    @property
    def _environment(self) -> dict[str, str]:
        return inherited_environment() if self.call["env"] is None else dict(self.call["env"])

    def _join(self, handshake: str, *, must: bool) -> None:
        """Put the handshake in the child's environment.

        A program that gives a child an environment of its own keeps it out of the run.
        """
        joins, env = self.call["env"] is None or VARIABLE in self.call["env"], self._environment
        if must:  # But not out of the sandbox.
            handshake = handshake if joins else handshake_for(self._where._replace(own=True)) or ""
            self.call["env"] = {**environment(env, {}), VARIABLE: handshake}
        elif joins and process.handshake:
            self.call["env"] = {**env, VARIABLE: handshake}

    def _give_proxy(self, child: Where) -> None:
        from playhead.runtime.processes.proxied import environment_for

        if self.original.call["env"] is None or VARIABLE in (self.env or ()):
            self.call["env"] = environment_for(child, self.words, self._environment, self.directory)

    def _into_view(self) -> None:
        """Point the child's directory and program at their copies in the layer.

        The kernel and Python's own start-up read past the hooks, so they get the copies.
        """
        from playhead.runtime.guard import view

        found = view().resolved(self.directory)
        if self.call["cwd"] and (not view().is_on_disk(found)):
            self.call["cwd"] = view().layer.locate(found)
        if not self.is_python:  # What it makes there is then in the layer from the start.
            import tempfile

            private = view().private(view().resolved(tempfile.gettempdir()))
            self.call["env"] = {**self._environment, "TMPDIR": private}
        words = self.words
        place = next((at for at, word in enumerate(words) if at and word[:1] != "-"), None)
        if self.is_python and place and not {"-c", "-m", "-X", "-W"} & set(words[:place]):
            script = view().resolved(os.path.join(self.directory, words[place]))
            if view().layer.locate(script) != script:
                self.call["args"] = [*words[:place], "-c", _RUN_SCRIPT, *words[place:]]
        elif not self.call["shell"] and not self.call["executable"] and "/" in "".join(words[:1]):
            program = view().resolved(os.path.join(self.directory, words[0]))
            if (copy := view().layer.locate(program)) != program:
                self.call["executable"] = copy

    def _run(self) -> None:
        with inside(self._where._replace(own=True)):
            self.original.make(self.call)


# The program's own call to start a process, to which a fault of the recorder falls back.

# The first parameters of `Popen._execute_child`, which are the same in every supported Python.
_WHAT = ("args", "executable", "preexec_fn", "close_fds", "pass_fds", "cwd", "env")
_HOW = ("startupinfo", "creationflags", "shell")
_PIPES = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
_AS_WHOM = ("restore_signals", "gid", "gids", "uid", "umask", "start_new_session")
_PARAMETERS = (*_WHAT, *_HOW, *_PIPES, *_AS_WHOM)


class Original:
    """A call of `Popen._execute_child`. Whatever may start its process goes through `attempt`."""

    def __init__(self, execute: Any, popen: Any, given: tuple[Any, ...], where: Where) -> None:
        self.__wrapped__, self.popen, self.where = execute, popen, where
        self.call: dict[str, Any] = dict(zip(_PARAMETERS, given, strict=False))
        self.pid: int | None = None
        self._rest = given[len(_PARAMETERS) :]
        self._is_made = False
        self._error: BaseException | None = None

    def make(self, call: dict[str, Any]) -> None:
        """Make the call, with these arguments."""
        self._is_made = True
        try:
            self.__wrapped__(self.popen, *call.values(), *self._rest)
        except Exception as error:
            self._error = error
            raise
        self.pid = self.popen.pid

    def fail(self, error: BaseException) -> NoReturn:
        """Raise an error that is meant for the program."""
        self._error = error
        raise error

    def is_fault(self, error: BaseException) -> bool:
        """Return whether the error is the recorder's, and not one that is meant for the program."""
        return isinstance(error, Exception) and error is not self._error

    def attempt(self, work: Callable[..., object], *args: Any) -> None:
        """Do the recorder's work. After a fault in it, start the process as the program asked."""
        try:
            work(*args)
        except Exception as error:
            if not self.is_fault(error):
                self._give_up()
                raise
            self.where.run.fault(error)  # A replay or fork ends here.
        else:
            return
        vars(self.popen).pop("_playhead", None)
        if not self._is_made:
            self.make(self.call)

    def _give_up(self) -> None:
        """Leave the `Popen` as a failed start does, since one that was put off is waited for."""
        if self.popen.returncode is None:
            self.popen.returncode = 255
        if not self.popen._closed_child_pipe_fds:
            self.popen._close_pipe_fds(*(self.call[name] for name in _PIPES))

    def renew_pipes(self) -> None:
        """Get ready to make the call again. The program's ends of the pipes keep their numbers."""
        call, renewed = self.call, {}
        for reader, writer in zip(_PIPES[::2], _PIPES[1::2], strict=True):
            its, ours = (reader, writer) if reader == "p2cread" else (writer, reader)
            if call[ours] != -1:
                ends = dict(zip((reader, writer), os.pipe(), strict=True))
                renewed[call[its]], end = ends[its], ends[ours]
                os.dup2(end, call[ours], inheritable=False)
                os.close(end)
        if (null := vars(self.popen).get("_devnull")) is not None:
            renewed[null] = self.popen._devnull = os.open(os.devnull, os.O_RDWR)
        call |= {name: renewed.get(call[name], call[name]) for name in _PIPES}
