"""Errors that the user can fix, which are shown without a traceback."""


class PlayheadError(Exception):
    """Bad usage or unreadable input. The CLI prints it with no traceback and exits 2."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint  # The next step, often a command to copy.

    def __str__(self) -> str:
        return f"{self.message}\n  {self.hint}" if self.hint else self.message


class TooLarge(PlayheadError):
    """Input past a stated limit."""


class NoSuchRun(PlayheadError):
    """What was given names no run, or several."""


def installing(extra: str) -> str:
    """Return the hint that says how to install an optional extra."""
    return f'In its clone: pipx install --force ".[all]". Or with pip: pip install ".[{extra}]"'
