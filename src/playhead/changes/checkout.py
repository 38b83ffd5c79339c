"""A git commit's files, as the changes that a run's private view needs to show them."""

from __future__ import annotations

from dataclasses import dataclass

from playhead.workspace.contents import Change, overlaid


@dataclass(frozen=True, slots=True)
class Checkout:
    """What turns the user's working tree into one commit. Untracked files stay as they are."""

    commit: str
    root: str  # Of the working tree. Nothing that the run changes below it is made real.
    changes: tuple[Change, ...]

    def over(self, past: list[Change]) -> list[Change]:
        """Return a recording's past with these changes, which have the last word."""
        return overlaid(past, self.changes)
