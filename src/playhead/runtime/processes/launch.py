"""One start of a process by `subprocess`: what it is, and the ways in which it can be made."""

from __future__ import annotations

import os
import re
import stat
from functools import partial
from typing import Any

from playhead.runtime.console import report_output
from playhead.runtime.context import Where, inside, process
from playhead.runtime.processes import child_position, handover_for
from playhead.runtime.processes.output import Relay
from playhead.workspace.handover import VARIABLE, environment, stream_identity

# The first parameters of `Popen._execute_child`, which are the same in every supported Python.
_PARAMETERS = (
    *("args", "executable", "preexec_fn", "close_fds", "pass_fds", "cwd", "env", "startupinfo"),
    *(
        "creationflags",
        "shell",
        "p2cread",
        "p2cwrite",
        "c2pread",
        "c2pwrite",
        "errread",
        "errwrite",
    ),
)
_STREAMS = {"stdout": ("c2pread", "c2pwrite", 1), "stderr": ("errread", "errwrite", 2)}
_RUN_SCRIPT = (
    "import os, runpy, sys; del sys.argv[0]; sys.path[0] = os.path.dirname(os.path.abspath("
    "sys.argv[0])); runpy.run_path(sys.argv[0], run_name='__main__')"
)


def is_python_name(program: str) -> bool:
    return re.fullmatch(r"python[\d.]*", os.path.basename(program)) is not None


class Launch:
    def __init__(self, execute: Any, popen: Any, given: tuple[Any, ...], where: Where) -> None:
        self._execute, self.popen, self._where = execute, popen, where
        self.call: dict[str, Any] = dict(zip(_PARAMETERS, given, strict=False))
        self._rest = given[len(_PARAMETERS) :]
        if not isinstance(self.call["args"], str | bytes | os.PathLike):
            self.call["args"] = list(self.call["args"])
        self.directory = os.path.abspath(os.fsdecode(self.call["cwd"] or "."))
        self.relays: dict[str, Relay] = {}
        self.files: set[str] = set()  # Those that its streams lead to.
        self._child = child_position(where)

    @property
    def words(self) -> list[str]:
        args = self.call["args"]
        return list(map(os.fsdecode, args if isinstance(args, list) else [args]))

    @property
    def program(self) -> str:
        named = self.call["executable"] or ("sh" if self.call["shell"] else [*self.words, ""][0])
        return os.path.basename(os.fsdecode(named))

    @property
    def is_python(self) -> bool:
        """Say whether it is a Python that will load the runtime."""
        if not is_python_name(self.program) or self.call["shell"]:
            return False
        return not any(re.fullmatch(r"-[a-zA-Z]*[IES][a-zA-Z]*", word) for word in self.words[1:3])

    def start(
        self, *, step: str | None = None, keeps: bool = False, is_harmless: bool = False
    ) -> None:
        """Really start it, as part of `step`. If it `keeps` the output, `relays` then have that."""
        level = process.handover.get("sandbox", {}).get("level")
        if level == "in-process" and not (is_harmless or self.is_python):
            from playhead.runtime.guard import ask

            with inside(self._where):
                ask("process", f"start {self.program}", path=self.directory, step=step)
        if level in ("in-process", "enforced"):
            self._into_view()
        streams = process.handover.get("streams")
        inherits_both = self.call["c2pwrite"] == self.call["errwrite"] == -1
        if (
            keeps
            and inherits_both
            and stream_identity(1) == stream_identity(2)
            and not os.isatty(1)
        ):
            self.call["errwrite"] = 1  # One pipe keeps the two in their order.
        ours = []
        for name, (reader, writer, usual) in _STREAMS.items() if keeps else ():
            if (target := self._target(name)) is not None:
                is_shared = streams is not None and stream_identity(target) == streams[1]
                source, end = os.pipe()
                self._relay(name, source, target, is_shown=not self.is_python)
                if is_shared and self.is_python and usual == 1:  # It reports what it prints itself.
                    streams = [streams[0], stream_identity(end)]  # type: ignore[index]
                if self.call[reader] == -1:
                    ours.append(end)
                    self._redirect(writer, end)
                else:  # `Popen` closes this one, by its number.
                    os.dup2(end, self.call[writer], inheritable=False)
                    os.close(end)
        child = self._child and self._child._replace(step=step or self._child.step)
        self._join(handover_for(child, streams=streams) or "", must=level is not None)
        try:
            self._run()
        finally:
            for fd in ours:
                os.close(fd)

    def stand_in(self, ending: str, output: dict[str, bytes]) -> None:
        """Start a shell that only ends, with that command, and write the output for it."""
        for name in _STREAMS:
            data = output.get(name, b"")
            if name == "stdout" and self._is_merged:
                data += output.get("stderr", b"")
            if data and (target := self._target(name, even_a_terminal=True)) is not None:
                self._relay(name, None, target, recorded=data, is_shown=True)
        self.call |= {"args": ["/bin/sh", "-c", ending], "executable": None, "shell": False}
        self.call |= {"cwd": None, "env": {"PATH": os.defpath}}
        self._run()

    def keep_output(self) -> None:
        """Step between the program and the pipes of a process that has started."""
        for name, (reader, _, _) in _STREAMS.items():
            if self.call[reader] != -1:
                source, (end, target) = os.dup(self.call[reader]), os.pipe()
                os.dup2(end, self.call[reader], inheritable=False)
                os.close(end)
                self.relays[name] = Relay(source, target, is_read_later=True)

    @property
    def _is_merged(self) -> bool:
        stdout = self.call["c2pwrite"]
        return bool(self.call["errwrite"] == (1 if stdout == -1 else stdout))

    def _redirect(self, writer: str, fd: int) -> None:
        if writer == "c2pwrite" and self._is_merged:
            self.call["errwrite"] = fd
        self.call[writer] = fd

    def _target(self, name: str, *, even_a_terminal: bool = False) -> int | None:
        """Give a copy of the descriptor that a stream goes to. A child must keep its terminal."""
        _, writer, usual = _STREAMS[name]
        fd = usual if self.call[writer] == -1 else self.call[writer]
        if (name == "stderr" and self._is_merged) or stream_identity(fd) is None:
            return None
        mode = os.fstat(fd).st_mode
        if stat.S_ISCHR(mode) and not even_a_terminal:
            return None
        if stat.S_ISREG(mode):
            from playhead.runtime.files.events import path_of

            self.files.add(path_of(fd))
        return os.dup(fd)

    def _relay(
        self, name: str, source: int | None, target: int, *, is_shown: bool, recorded: bytes = b""
    ) -> None:
        reader, writer, _ = _STREAMS[name]
        streams = process.handover.get("streams") or [None, stream_identity(1)]
        is_stdout = name == "stdout" and stream_identity(target) == streams[1]
        self.relays[name] = Relay(
            source,
            target,
            recorded=recorded,
            # A pipe that was handed in leads to another process, which may not be reading yet.
            is_read_later=self.call[reader] != -1
            or (self.call[writer] > 2 and stat.S_ISFIFO(os.fstat(target).st_mode)),
            show=partial(report_output, self._where) if is_stdout and is_shown else None,
        )

    def _join(self, handover: str, *, must: bool) -> None:
        """A program that gives a child an environment of its own keeps it out of the run."""
        given = self.call["env"]
        joins = given is None or VARIABLE in given
        env = os.environ if given is None else given
        if must:  # But not out of the sandbox.
            handover = handover if joins else handover_for(self._where._replace(own=True)) or ""
            self.call["env"] = {**environment(env, {}), VARIABLE: handover}
        elif joins and process.handover:
            self.call["env"] = {**env, VARIABLE: handover}

    def _into_view(self) -> None:
        """The kernel and Python's own start-up read past the hooks, so they get the copies."""
        from playhead.runtime.guard import view

        found = view().resolved(self.directory)
        if self.call["cwd"] and (not view().is_on_disk(found)):
            self.call["cwd"] = view().layer.locate(found)
        if not self.is_python:  # What it makes there is then in the layer from the start.
            import tempfile

            private = view().private(view().resolved(tempfile.gettempdir()))
            self.call["env"] = {**(os.environ if self.call["env"] is None else self.call["env"])}
            self.call["env"]["TMPDIR"] = private
        words = self.words
        place = next((at for at, word in enumerate(words) if at and word[:1] != "-"), None)
        if self.is_python and place and not {"-c", "-m", "-X", "-W"} & set(words[:place]):
            script = view().resolved(os.path.join(self.directory, words[place]))
            if view().layer.locate(script) != script:
                self.call["args"] = [*words[:place], "-c", _RUN_SCRIPT, *words[place:]]
        elif not self.call["shell"] and not self.call["executable"] and "/" in words[0]:
            program = view().resolved(os.path.join(self.directory, words[0]))
            if (copy := view().layer.locate(program)) != program:
                self.call["executable"] = copy

    def _run(self) -> None:
        with inside(self._where._replace(own=True)):
            self._execute(self.popen, *self.call.values(), *self._rest)
