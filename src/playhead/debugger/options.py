"""The options of a debug session."""

from __future__ import annotations

from dataclasses import dataclass

from playhead.inspector.view import RunView
from playhead.model.runs import Program


@dataclass(frozen=True, kw_only=True)
class DebugOptions:
    """What to debug, where to stop first, and whether a user is there to answer."""

    program: tuple[str, ...] = ()
    known_program: Program | None = None  # In place of the words that name one.
    source: RunView | None = None  # A recording to step through.
    at: str | None = None
    step: bool = False
    breakpoints: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()  # With a source: the new calls that may write without a stop.
    attended: bool = True  # False where nobody can answer, and every stop is only shown.
    shares_terminal: bool = False  # Else the program has no streams, and `input()` is a stop.

    @property
    def is_live(self) -> bool:
        """Whether the session starts a new run, and does not step through a recording."""
        return self.source is None
