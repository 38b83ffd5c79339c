"""In re-execution: brings the private view to where the recording's files were."""

from __future__ import annotations

from playhead.runtime.context import unrecorded
from playhead.runtime.runs import ActiveRun
from playhead.workspace.file_states import FileState, write_state


def restore(run: ActiveRun, step_id: str | None = None) -> None:
    """Make the changes of a step that was skipped. With no step, undo the recorded run's."""
    answer, at = run.send({"t": "restore", "id": step_id}), 0
    failed: dict[str, str] = {}
    with unrecorded():
        for path, kind, mode, modified, size in answer.record.get("files", ()):
            try:
                write_state(path, FileState(kind, answer.payload[at : at + size], mode, modified))
            except OSError as error:
                failed[path] = f"it could not be put back: {error.strerror}"
            at += size
    run.send({"t": "restored", "id": step_id, "failed": failed})
