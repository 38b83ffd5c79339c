"""The protocol for drawing a session. The command line supplies it, so that both look the same."""

from __future__ import annotations

from typing import Protocol

from rich.text import Text

from playhead.debugger.state import DebugState
from playhead.inspector.view import RunView


class Pages(Protocol):
    """Draws the parts of the screen as Rich text."""

    def plain(self, text: str, style: str = "") -> Text:
        """Return any text in a form that neither the terminal nor Textual obeys."""

    def panel(self, state: DebugState, width: int) -> Text: ...

    def tree(self, view: RunView, width: int) -> list[tuple[int, Text]]:
        """Return each step's number and line."""

    def inspection(self, view: RunView, step: int, what: str, width: int) -> Text: ...

    def breakpoints(self, state: DebugState, width: int) -> Text: ...

    def help(self, width: int) -> Text: ...
