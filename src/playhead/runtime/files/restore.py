"""In re-execution: brings the private view to where the recording's files were."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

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


def run_script_from_view() -> None:
    """Have Python run the view's copy of its script. It would read the real one, past the hooks."""
    from playhead.runtime.guard import view

    script = os.path.abspath(sys.argv[0])
    found = view().resolved(script)
    if sys.argv[0] in ("", "-c", "-m") or view().layer.locate(found) == found:
        return

    class Script:
        """Python runs the `__main__` of a path that has a finder, as it does for a zip file."""

        def __init__(self, path: str) -> None:
            if os.path.abspath(path) != script:
                raise ImportError(path)

        def find_spec(self, name: str, target: object = None) -> ModuleSpec:
            sys.path[0] = os.path.dirname(found)
            return ModuleSpec(name, SourceFileLoader(name, script), origin=script)

    sys.path_hooks.insert(0, Script)
