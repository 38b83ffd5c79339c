"""Where a run's records go. While recording that is a journal, which has nothing to answer."""

from __future__ import annotations

from _thread import RLock
from typing import TYPE_CHECKING, Protocol

from playhead.journal.encoder import Encoder
from playhead.journal.files import JournalFile
from playhead.redact.secrets import Secrets
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.protocol import Directive, Message


class PendingAnswer:
    """What the executor said to a message."""

    def __init__(self, record: Directive, payload: bytes = b"") -> None:
        self.record, self.payload = record, payload

    def wait(self) -> None:
        """Block until the answer is final. It is held while a person or another call decides."""

    async def waited(self) -> None:
        pass


GO_AHEAD = PendingAnswer({"do": "live", "access": "live"})


class Sink(Protocol):
    """Takes a run's records, and answers each."""

    def send(self, record: Message, payload: bytes) -> PendingAnswer: ...

    def close(self) -> None:
        """Let go of what is open. Another `send` starts afresh, as a forked child needs."""


class JournalSink:
    """A sink that appends to a journal, which it opens at the first record."""

    def __init__(self, workspace: Workspace, run_id: str, secrets: Secrets) -> None:
        self._workspace, self._run_id, self._secrets = workspace, run_id, secrets
        self._open: tuple[JournalFile, Encoder] | None = None
        self._opening = RLock()

    def send(self, record: Message, payload: bytes) -> PendingAnswer:
        (self._open or self._opened())[1].append(record, payload)
        return GO_AHEAD

    def _opened(self) -> tuple[JournalFile, Encoder]:
        with self._opening:  # In two journals, a step's end could be read before its beginning.
            if self._open is None:
                self._workspace.create()
                file = JournalFile(self._workspace.journals, self._run_id)
                self._open = (file, Encoder(file.write, self._secrets))
            return self._open

    def close(self) -> None:
        opened, self._open = self._open, None
        self._opening = RLock()  # After a fork, the thread that held it is gone.
        if opened:
            opened[1].flush()
            opened[0].close()
