"""The program's own call to start a process, to which a fault of the recorder falls back."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NoReturn

from playhead.runtime.context import Where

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
