"""The debug sessions that a server keeps for its page."""

from __future__ import annotations

import threading
from typing import Annotated

from fastapi import Depends, Request

from playhead.debugger.interface import Debugger
from playhead.debugger.options import DebugOptions
from playhead.debugger.session import DebugSession
from playhead.journal.files import new_id
from playhead.server.access import Granted, Refused
from playhead.workspace.location import Workspace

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
