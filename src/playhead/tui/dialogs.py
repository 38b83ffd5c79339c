"""What the terminal debugger shows over its panes: dialogs and pages."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, Protocol

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from playhead.debugger.state import DebugState
from playhead.inspector.view import RunView


class Editor(ModalScreen[None]):
    """Edits a value. It stays open while `apply` returns an error for the text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "apply", priority=True),
        Binding("escape", "dismiss", priority=True),
    ]

    def __init__(self, title: str, draft: str, apply: Callable[[str], Text | None]) -> None:
        super().__init__()
        self._title, self._draft, self._apply = title, draft, apply

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = self._title, "Ctrl-S applies · Esc cancels"
            yield TextArea(self._draft, compact=True)
            yield Static(id="problem")

    def action_apply(self) -> None:
        """Apply the text and close, or show why it does not fit."""
        if problem := self._apply(self.query_one(TextArea).text):
            self.query_one("#problem", Static).update(problem)
        else:
            self.dismiss()


class Question(ModalScreen[bool]):
    """Asks for a yes or a no."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)"),
        Binding("n,escape,enter", "dismiss(False)"),
    ]

    def __init__(self, question: Text) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_subtitle = "y yes · n no"
            yield Static(self._question)


# The protocol for drawing a session. The command line supplies it, so that both look the same.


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
