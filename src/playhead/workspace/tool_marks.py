"""Small files by which the proxy and a run's Pythons tell each other about tools.

While recording they have no channel. The files lie beside the launcher's notices, or beside the
executor's socket.
"""

from __future__ import annotations

import contextlib
import json
import os
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from playhead.protocol import Handshake

# `running`: a proxied program is at work, so a Python that starts is part of one of its tools.
# `served`: the tools that a Python makes steps for. `directories`: where its child agents work.
# `hosts`: those in an agent's settings.
# `temporary`: the directories that are to be deleted when the run ends.
Mark = Literal["running", "served", "directories", "hosts", "temporary"]


def _path(handshake: Handshake, mark: Mark) -> str:
    beside = handshake.get("channel") or handshake.get("notices")
    return f"{beside}.{mark}" if beside else ""


def add(handshake: Handshake, mark: Mark, text: str) -> None:
    """Add a text to a mark."""
    with contextlib.suppress(OSError), open(_path(handshake, mark), "a") as file:
        file.write(json.dumps(text) + "\n")


def read(handshake: Handshake, mark: Mark) -> list[str]:
    """Return the texts of a mark."""
    with contextlib.suppress(OSError, ValueError), open(_path(handshake, mark)) as file:
        return list(map(json.loads, file))
    return []


def clean_up(handshake: Handshake) -> None:
    """Delete a recording's marks and its temporary directories."""
    for directory in read(handshake, "temporary"):
        import shutil

        shutil.rmtree(directory, ignore_errors=True)
    clear(handshake, *get_args(Mark))


def clear(handshake: Handshake, *marks: Mark) -> None:
    """Take marks away."""
    for mark in marks:
        with contextlib.suppress(OSError):
            os.unlink(_path(handshake, mark))
