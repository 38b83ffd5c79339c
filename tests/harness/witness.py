"""Shows which tools' bodies ran, which a file cannot: the sandbox keeps a replay's files private.

It is a terminal, since every level of the sandbox lets a program write to one, and a recording
does not count that as reaching anything. Programs find its path in `WITNESS`.
"""

import contextlib
import os
import tty
import weakref


class Witness:
    def __init__(self):
        self._ours, theirs = os.openpty()
        tty.setraw(theirs)
        os.set_blocking(self._ours, False)
        self.path, self._heard = os.ttyname(theirs), b""
        for descriptor in (self._ours, theirs):
            weakref.finalize(self, os.close, descriptor)

    def lines(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                self._heard += os.read(self._ours, 1 << 16)
        return self._heard.decode().splitlines()
