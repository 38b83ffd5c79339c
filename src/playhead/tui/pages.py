"""How things are drawn. The command line supplies it, so that both look the same."""

from __future__ import annotations

from typing import Protocol

from rich.text import Text

from playhead.debugger.state import DebugState
from playhead.inspector.view import RunView


class Pages(Protocol):
    def plain(self, text: str, style: str = "") -> Text:
        """Any text, such that neither the terminal nor Textual obeys it."""

    def panel(self, state: DebugState, width: int) -> Text: ...

    def tree(self, view: RunView, width: int) -> list[tuple[int, Text]]:
        """Each step's number and line."""

    def inspection(self, view: RunView, step: int, what: str, width: int) -> Text: ...

    def breakpoints(self, state: DebugState, width: int) -> Text: ...

    def help(self, width: int) -> Text: ...
