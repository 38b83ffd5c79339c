"""The progress meter for long work, and the words for what a transfer of runs did."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from playhead.archive.summary import format_size
from playhead.cli.output import harmless, remark
from playhead.cli.render.units import counted

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live
    from typing_extensions import Self

_T = TypeVar("_T")
_QUIET_SECONDS, _LOG_SECONDS = 1.0, 10.0


class Working:
    """Show one line of progress on stderr, if that is a terminal, and clear it at the end.

    Nothing is drawn, and Rich is not imported, until the work has taken a second. Set `text` to
    change the line. With a `total`, a bar shows how much of it is `done`.
    """

    def __init__(self, doing: str, *, shown: bool = True, total: int = 0) -> None:
        self.text, self.done, self.total = doing, 0, total
        self._shown = shown and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._live: Live | None = None

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        if self._shown:
            self._timer = threading.Timer(_QUIET_SECONDS, self._show, [sys.stdout is sys.stderr])
            self._timer.daemon = True
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._timer.cancel()
            self._timer.join()
        if self._live:
            self._live.stop()

    def each(self, items: Sequence[_T]) -> Iterator[_T]:
        """Yield the items, and show which one is being worked on."""
        doing = self.text
        for number, item in enumerate(items, 1):
            if len(items) > 1:
                self.text = f"{doing} {number:,} of {len(items):,}"
            yield item

    def _show(self, stdout_is_stderr: bool) -> None:
        from rich.console import Console
        from rich.live import Live

        # Rich prints what is written to stderr above the line. Data on stdout must stay there.
        self._live = Live(
            console=Console(stderr=True, soft_wrap=True, markup=False, highlight=False),
            get_renderable=self._line,
            transient=True,
            redirect_stdout=stdout_is_stderr,
        )
        self._live.start(refresh=True)
        self._live.console.show_cursor()  # A command that is killed could not bring it back.

    def _line(self) -> RenderableType:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        text = Text(f"{harmless(self.text)}… {time.monotonic() - self._began:.0f}s")
        if not self.total:
            return text
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(self.total, self.done, width=20), text)
        return line


class Meter(Working):
    """Count the runs of long work. Without a terminal, log a line every ten seconds."""

    def __init__(self, verb: str, total: int) -> None:
        super().__init__(verb, total=total)
        self._verb, self._logged_at = verb, time.monotonic()
        self._update()

    def run_done(self, count: int = 1) -> None:
        """Count one more run as done, or several."""
        self.done += count
        self._update()

    def runs_used(self, count: int, doing: str) -> None:
        """Show how much of a budget of runs is used, and what is being done."""
        self.done = count
        self._update(f"; {doing}")

    def piece_done(self, run_id: str, have: int, size: int) -> None:
        """Show how many bytes of a large run have been transferred."""
        self._update(f"; {format_size(have)} of {format_size(size)} of {run_id[:12]}")

    def _update(self, detail: str = "") -> None:
        self.text = f"{self._verb} {self.done:,} of {counted(self.total, 'run')}{detail}"
        if not self._shown and time.monotonic() - self._logged_at >= _LOG_SECONDS:
            self._logged_at = time.monotonic()
            remark(self.text)


def runs_named(ids: Sequence[str]) -> str:
    """Return `run ID` for one run, and their number for several."""
    return f"run {ids[0]}" if len(ids) == 1 else counted(len(ids), "run")


def redaction_note(replaced: Mapping[str, int] | None) -> str:
    """Return the words for what redaction replaced. None means that it was turned off."""
    from playhead.redact.runs import describe_replaced

    if replaced is None:
        return "Nothing was redacted."
    found = describe_replaced(dict(replaced))
    return (
        f"{f'Replaced {found}' if found else 'Found nothing to redact'}.\n"
        "  Names and the like stay, unless [redact] in playhead.toml has a rule for them."
    )
