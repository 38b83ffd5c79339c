"""Opens the archive for a command."""

from __future__ import annotations

import atexit
import gc
from typing import TYPE_CHECKING

from playhead.cli.output import remark
from playhead.cli.progress import Meter, Working

if TYPE_CHECKING:
    from playhead.archive.store import Archive
    from playhead.service.operations import Service

_OBJECTS_BETWEEN_COLLECTIONS = 500_000  # A long run makes many, and hardly any are in cycles.


def open_archive() -> Archive:
    """Open the archive for the working directory. It makes no workspace where there is none."""
    from playhead.archive.store import Archive

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Or Python would search all that was read once more, as it exits.
    with Working("Taking in new runs"):
        archive = Archive.find(warn=remark)
    return brought_up_to_date(archive)


def brought_up_to_date(archive: Archive) -> Archive:
    """Return the archive, with the runs that an earlier Playhead stored derived again."""
    if total := archive.outdated():
        from playhead.service.refresh import refreshing

        with Meter("Upgrading", total) as meter:
            for count in refreshing(archive):
                meter.run_done(count)
    return archive


def open_service() -> Service:
    """Return the operations on the working directory's archive."""
    from playhead.service.operations import Service

    return Service(archive=open_archive(), is_owner=True, notify=remark, ingests=False)
