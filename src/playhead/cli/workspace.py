"""Opens the archive for a command."""

from __future__ import annotations

import atexit
import gc
from typing import TYPE_CHECKING

from playhead.cli.output import remark
from playhead.cli.progress import Working

if TYPE_CHECKING:
    from playhead.archive.store import Archive

_OBJECTS_BETWEEN_COLLECTIONS = 500_000  # A long run makes many, and hardly any are in cycles.


def open_archive() -> Archive:
    """The archive for the working directory. It makes no workspace where there is none."""
    from playhead.archive.store import Archive

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Or Python would search all that was read once more, as it exits.
    with Working("Taking in new runs"):
        return Archive.find(warn=remark)
