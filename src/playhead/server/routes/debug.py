"""The routes of the debugger and of chat, and the debug sessions that a server keeps."""

from __future__ import annotations

import threading
from typing import Annotated

from fastapi import Depends, Request
from typing_extensions import TypedDict

from playhead.debugger.chat.chats import Chats
from playhead.debugger.chat.documents import ChatDocument
from playhead.debugger.interface import Debugger
from playhead.debugger.options import DebugOptions
from playhead.debugger.session import DebugSession
from playhead.debugger.state import Command, DebugResponse, DebugState
from playhead.executor.launch import program_for
from playhead.journal.files import new_id
from playhead.server.access import Access, Granted, Loader, Refused
from playhead.server.routing import router
from playhead.workspace.location import Workspace

routes = router()


# The debug sessions that a server keeps for its page.

_MOST_OPEN = 8  # Each holds a program, and its run in memory.


class DebugSessions:
    """The open debug sessions, by name."""

    def __init__(self) -> None:
        self.open: dict[str, DebugSession] = {}
        self._lock = threading.Lock()

    def start(self, workspace: Workspace, options: DebugOptions) -> str:
        """Start a session, and return its name. Raises Refused if too many are running."""
        with self._lock:
            ended = [name for name, session in self.open.items() if session.has_ended]
            if len(self.open) >= _MOST_OPEN and ended:
                del self.open[ended[0]]
            if len(self.open) >= _MOST_OPEN:
                raise Refused(409, f"{_MOST_OPEN} programs are being debugged.", "Quit one first.")
            self.open[name := new_id()] = DebugSession(workspace, options)
            return name

    def close(self) -> None:
        """Close every session."""
        for session in list(self.open.values()):
            session.close()


def debugging_of(request: Request, access: Granted) -> DebugSessions:
    """Return the server's debug sessions, or refuse the request.

    A session runs tools for real and evaluates expressions, so it is for the machine's owner.
    """
    if access.jobs is None or not access.own_files:
        raise Refused(403, "Here a program cannot be debugged.", "Use `playhead ui` for that.")
    sessions: DebugSessions = request.app.state.debugging
    return sessions


Debugging = Annotated[DebugSessions, Depends(debugging_of)]


def debugger_named(session: str, sessions: Debugging, access: Granted) -> Debugger:
    """Return the debugger of a session or a chat, or refuse with a 404."""
    if found := sessions.open.get(session) or (access.chats and access.chats.debugger(session)):
        return found
    raise Refused(404, "That debug session is over.", "Its runs are in the list of runs.")


# The `{session}` of the path, or a chat's.
NamedDebugger = Annotated[Debugger, Depends(debugger_named)]


# Stops, breakpoints and changes.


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


# Talking to the program that `playhead ui --chat` names. No request can name another.


class SayDocument(TypedDict):
    text: str
    after: str  # The turn that it answers.


@routes.post("/chats")
def begin_chat(access: Granted) -> ChatDocument:
    return _chats(access).get(_chats(access).begin())


@routes.get("/chats/{chat}")
def read_chat(access: Granted, chat: str) -> ChatDocument:
    return _chats(access).get(chat)


@routes.post("/chats/{chat}/say")
def say(access: Granted, chat: str, body: SayDocument) -> ChatDocument:
    _chats(access).say(chat, body["text"], body["after"])
    return read_chat(access, chat)


@routes.post("/chats/{chat}/stop")
def stop_chat(access: Granted, chat: str) -> ChatDocument:
    _chats(access).stop(chat)
    return read_chat(access, chat)


def _chats(access: Access) -> Chats:
    if access.chats is None:
        raise Refused(403, "There is no agent to talk to.", "Start `playhead ui --chat agent.py`.")
    return access.chats
