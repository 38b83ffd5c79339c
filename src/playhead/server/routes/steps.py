"""One step, loaded when it is selected."""

from pathlib import Path

from typing_extensions import TypedDict

from playhead.inspector.documents import step_document
from playhead.inspector.patches import step_patch
from playhead.inspector.shapes import RawDocument, StepDocument
from playhead.server.access import Granted, NamedRun, Refused
from playhead.server.routing import router

routes = router()

_AROUND = 20  # Lines.


class SourceDocument(TypedDict):
    path: str
    line: int
    first_line: int
    lines: list[str]
    changed: bool  # The file was saved after the run began.


@routes.get("/runs/{run}/steps/{step}")
def step(loaded: NamedRun, step: str) -> StepDocument:
    found = loaded.view.step(step)
    view = loaded.traced() if found.kind == "model" else loaded.view
    return step_document(view, found, context=False)  # The page has it for the whole run.


@routes.get("/runs/{run}/steps/{step}/raw")
def raw(loaded: NamedRun, step: str) -> RawDocument | None:
    found = loaded.view.step(step)
    return step_document(loaded.traced(), found, raw=True, context=False).get("raw")


@routes.get("/runs/{run}/steps/{step}/patch")
def patch(access: Granted, loaded: NamedRun, step: str) -> str | None:
    """What the step did to files. Only their owner gets their contents."""
    found = loaded.view.step(step)
    return step_patch(access.archive.workspace, loaded.view, found) if access.own_files else None


@routes.get("/runs/{run}/steps/{step}/source")
def source(access: Granted, loaded: NamedRun, step: str) -> SourceDocument:
    run, place = loaded.view.run, loaded.view.step(step).source or ""
    name, _, number = place.rpartition(":")
    # A file from elsewhere never picks a path to read.
    is_ours = access.own_files and not run.imported
    if not (is_ours and run.program and name.endswith(".py") and number.isdecimal()):
        raise Refused(404, "The source is shown only where the run was recorded.")
    path, line = Path(run.program.cwd, name), int(number)
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
        changed = path.stat().st_mtime > (run.started_at or 0)
    except OSError as error:
        raise Refused(404, f"Cannot read {path}: {error.strerror}.") from None
    first = max(line - _AROUND, 1)
    shown = lines[first - 1 : line + _AROUND]
    return {"path": name, "line": line, "first_line": first, "lines": shown, "changed": changed}
