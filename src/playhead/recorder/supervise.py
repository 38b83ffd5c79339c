"""Waits for a program in such a way that its user cannot tell that anything stands in between."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
received: set[int] = set()  # The signals that have come from outside.


def supervise(
    command: Sequence[str],
    environ: Mapping[str, str],
    started: Callable[[], object],
    stdout: int = 1,
) -> int:
    """Run a command, pass signals on to it, and return its exit status.

    The status is negative for a signal.
    """
    waited_for = {signal.Signals[name] for name in (*_PASSED_ON, "SIGCHLD")}
    signal.signal(signal.SIGCHLD, lambda *_: None)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, waited_for)
    # Python ignores these two, and a child would inherit that.
    child = os.posix_spawn(
        command[0],
        list(command),
        environ,
        file_actions=[(os.POSIX_SPAWN_DUP2, stdout, 1)] * (stdout != 1),
        setsigmask=mask,
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
    )
    witness = _Witness(child)
    started()
    while True:
        number = signal.sigwait(waited_for)
        if number != signal.SIGCHLD:
            received.add(number)
            if not witness.also_got(number):
                os.kill(child, number)
        elif (done := os.waitpid(child, os.WNOHANG))[0]:
            witness.dismiss()
            return os.waitstatus_to_exitcode(done[1])


def exit_as(status: int) -> NoReturn:
    """End as the program did: with its status, or by its signal.

    Python's own exit takes time, and changes the status if stderr cannot be flushed.
    """
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        os.kill(os.getpid(), -status)
    os._exit(status if status >= 0 else 128 - status)


class _Witness:
    """A process in our group that does nothing but receive signals.

    A signal that it got too was sent to the whole group, as Ctrl-C is, so the program has it
    already and must not get it twice. And if we are killed outright, it kills the program.
    """

    def __init__(self, child: int) -> None:
        questions, self._ask = os.pipe()
        self._answers, answer = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                self._watch(child, questions, answer)
            finally:
                os._exit(0)
        os.close(questions)
        os.close(answer)

    @staticmethod
    def _watch(child: int, questions: int, answer: int) -> None:
        os.dup2(questions, 0)
        os.dup2(answer, 1)
        os.closerange(2, 1024)  # The journal's lock and the caller's pipes are not ours to hold.
        while asked := os.read(0, 1):
            pending = asked[0] in signal.sigpending()
            if pending:
                signal.sigwait({asked[0]})
            os.write(1, bytes([pending]))
        os.kill(child, signal.SIGKILL)

    def also_got(self, number: int) -> bool:
        """Return whether the witness has received this signal too."""
        with contextlib.suppress(OSError):
            os.write(self._ask, bytes([number]))
            return os.read(self._answers, 1) == b"\x01"
        return False

    def dismiss(self) -> None:
        """Kill the witness, and leave the program alone."""
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
