"""Stops the program once the executor has refused a call. The verdict is already saved."""

from __future__ import annotations

import _thread
import contextlib
import os
import sys
import threading
import time
from typing import NoReturn

_GRACE_SECONDS = 1.5
_EXIT_STATUS = 70

halted = threading.Event()


class Halt(BaseException):
    """Raised in the program to stop it.

    Not an `Exception`, because SDKs retry those and frameworks hand them to the model.
    """


def halt() -> NoReturn:
    """Raise Halt, silence what follows from it, and force an exit if the program goes on."""
    if not halted.is_set():
        halted.set()
        sys.excepthook = threading.excepthook = sys.unraisablehook = _say_nothing
        # Some frameworks swallow even this, and some hang on it.
        with contextlib.suppress(RuntimeError):  # The interpreter may be shutting down.
            _thread.start_new_thread(_force_exit, ())
        if logging := sys.modules.get("logging"):
            logging.disable()
    raise Halt


def _say_nothing(*_: object) -> None:
    """Do nothing, in place of an exception hook.

    What follows from the stop would bury the executor's report of it.
    """


def _force_exit() -> None:
    time.sleep(_GRACE_SECONDS)
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    os._exit(_EXIT_STATUS)
