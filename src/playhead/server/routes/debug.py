"""Stops, breakpoints and changes."""

from typing_extensions import TypedDict

from playhead.debugger.options import DebugOptions
from playhead.debugger.state import Command, DebugResponse, DebugState
from playhead.executor.launch import program_for
from playhead.server.access import Granted, Loader
from playhead.server.debugging import Debugging, NamedDebugger
from playhead.server.routing import router

routes = router()


class DebugStartDocument(TypedDict):
    run: str
    at: str | None
    afresh: bool  # Start the run's program live, and leave its recording aside.
    step: bool
    breakpoints: list[str]


class DebugSessionDocument(TypedDict):
    id: str
    status: str


class DebugCommandDocument(TypedDict):
    command: Command
    value: str
    confirmed: bool
    at: int | None  # The stop that the page showed, so that a second click moves nothing.


@routes.post("/debug")
def start(
    access: Granted, sessions: Debugging, runs: Loader, body: DebugStartDocument
) -> DebugSessionDocument:
    view, afresh = runs.load(body["run"]).view, body["afresh"]
    options = DebugOptions(
        known_program=program_for(view.run, ()),
        source=None if afresh else view,
        at=None if afresh else body["at"],
        step=body["step"],
        breakpoints=tuple(body["breakpoints"]),
    )
    return {"id": sessions.start(access.archive.workspace, options), "status": "running"}


@routes.get("/debug")
def unfinished_sessions(sessions: Debugging) -> list[DebugSessionDocument]:
    going = ((name, each) for name, each in list(sessions.open.items()) if not each.has_ended)
    return [{"id": name, "status": session.state()["status"]} for name, session in going]


@routes.get("/debug/{session}")
def state(debugger: NamedDebugger) -> DebugState:
    return debugger.state()


@routes.get("/debug/{session}/draft/{command}")
def draft(debugger: NamedDebugger, command: Command) -> str:
    return debugger.draft(command)


@routes.post("/debug/{session}")
def do(debugger: NamedDebugger, body: DebugCommandDocument) -> DebugResponse:
    return debugger.do(body["command"], body["value"], confirmed=body["confirmed"], at=body["at"])
