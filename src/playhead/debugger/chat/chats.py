"""The interface through which a front end holds chats with one program."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Sequence

from playhead.archive.store import Archive, RunFilter, RunSummary
from playhead.debugger.chat.debugger import ChatDebugger
from playhead.debugger.chat.documents import ChatDocument, ChatStatus
from playhead.debugger.chat.process import ChatProcess, past_of
from playhead.debugger.chat.turns import Turn, turns_of
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program
from playhead.recorder.program import find_executable, parse_program, program_name

_MOST_PROCESSES = 4  # An older chat loses its process, and gets another when it goes on.
_LONGEST_MESSAGE = 1_000_000


class Chats:
    """Begins, continues and stops chats. Any thread may call it.

    A chat is a session of runs, and has at most one process at a time.
    """

    def __init__(self, archive: Archive, words: Sequence[str]) -> None:
        named = parse_program(words)
        find_executable(named["command"][0], os.environ)
        entry = named["entry"]
        if entry and not entry["args"]:
            entry["kind"] = "chat"
        self.name = program_name(named)
        self._program = Program.from_json(named)
        self._archive = archive
        self._processes: dict[str, ChatProcess] = {}
        self._earlier_offers: list[tuple[str, str]] = []  # Of replaced processes, with the chat.
        self._views: dict[str, tuple[RunSummary, RunView]] = {}
        self._debuggers: defaultdict[str, ChatDebugger] = defaultdict(ChatDebugger)
        self._lock = threading.RLock()

    def begin(self) -> str:
        """Start a new chat, and return its id."""
        chat = f"chat-{new_id(3)}"
        with self._lock:
            workspace, debugger = self._archive.workspace, self._debuggers[chat]
            self._keep(chat, ChatProcess.fresh(workspace, self._program, self.name, chat, debugger))
        return chat

    def get(self, chat: str) -> ChatDocument:
        """Return a chat's status and turns."""
        with self._lock:
            process = self._processes.get(chat)
            # Before the turns are read, so that `waiting` never comes with half a reply.
            status, unsent = _status(process), process.hooks.unsent if process else None
            turns = self._turns(chat)
        return {
            "id": chat,
            "program": next(iter(turns.values())).view.run.name,
            "status": status,
            "run": process.run.id if process else None,
            "turns": [turn.document for turn in turns.values()],
            "unsent": unsent,
            "problem": process.problem if process else None,
            "offers": self.offers(chat),
        }

    def offers(self, chat: str | None = None) -> list[str]:
        """Describe the files that ended branches changed only in private, in one chat or in all."""
        with self._lock:
            latest = [(name, each.offer) for name, each in self._processes.items()]
            offers = [*self._earlier_offers, *latest]
        return [offer for name, offer in offers if offer and chat in (None, name)]

    def say(self, chat: str, text: str, after: str) -> None:
        """Send a message in answer to the turn `after`. An earlier turn starts a new branch."""
        if len(text) > _LONGEST_MESSAGE:
            raise PlayheadError(f"A message may have at most {_LONGEST_MESSAGE:,} characters.")
        with self._lock:
            process, turns = self._processes.get(chat), self._turns(chat)
            status, turn = _status(process), turns.get(after)
            if process and status != "stopped" and (process.hooks.unsent or status == "answering"):
                raise PlayheadError("The program is still answering.", "Wait for it, or stop it.")
            is_head = process and status != "stopped" and turn is _head(process, turns)
            if turn is None or not (is_head or turn.document["can_go_on"]):
                raise PlayheadError(
                    "The program asked for no message after that reply.",
                    "Go on from an earlier reply, or begin a new chat.",
                )
            if not (process and is_head):
                past = past_of(turn)
                self.stop(chat)
                workspace, debugger = self._archive.workspace, self._debuggers[chat]
                process = self._keep(chat, ChatProcess.after(workspace, turn, past, debugger))
            process.hooks.say(text)

    def debugger(self, chat: str) -> ChatDebugger | None:
        """Return a chat's debugger, or None if there is no such chat."""
        with self._lock:
            is_known = chat in self._debuggers or self._archive.count(RunFilter(session=chat))
            return self._debuggers[chat] if is_known else None

    def stop(self, chat: str) -> None:
        """End a chat's process, if it has one."""
        with self._lock:
            if process := self._processes.get(chat):
                process.end()

    def close(self) -> None:
        """End every chat's process."""
        for chat in list(self._processes):
            self.stop(chat)

    def _keep(self, chat: str, process: ChatProcess) -> ChatProcess:
        if (replaced := self._processes.get(chat)) and replaced.offer:
            self._earlier_offers.append((chat, replaced.offer))
        self._processes[chat] = process
        idle = [name for name, each in self._processes.items() if _status(each) == "waiting"]
        for name in idle[:-_MOST_PROCESSES]:
            self.stop(name)
        return process

    def _turns(self, chat: str) -> dict[str, Turn]:
        process = self._processes.get(chat)
        live = {process.run.id: process.run.so_far.view()} if process else {}
        self._archive.ingest()
        runs = self._archive.runs(RunFilter(session=chat, limit=None))
        views = {run.id: live.get(run.id) or self._view(run) for run in reversed(runs)} | live
        turns = turns_of(view for view in views.values() if view.run.extra.get("chat"))
        if not turns:
            raise PlayheadError(f"There is no chat {chat!r}.", "Its runs may have been deleted.")
        return turns

    def _view(self, run: RunSummary) -> RunView:
        known = self._views.get(run.id)
        if known is None or known[0] != run or run.status == "running":
            known = self._views[run.id] = run, RunView.load(self._archive, run.id)
        return known[1]


def _head(process: ChatProcess, turns: dict[str, Turn]) -> Turn | None:
    own = [turn for turn in turns.values() if turn.view.run.id == process.run.id]
    return own[-1] if own else None


def _status(process: ChatProcess | None) -> ChatStatus:
    if process is None or not process.is_running:
        return "stopped"
    if process.hooks.is_waiting:
        return "waiting"
    return "answering" if process.hooks.has_read else "starting"
