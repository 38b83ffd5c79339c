"""Reads a program's writes to stdout as the lines that are left on a terminal."""

from __future__ import annotations

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from playhead.model.runs import Printed

_CONTROL = re.compile(r"(\r*\n|\r|\x08|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\))")
_HIDES_CURSOR = "\x1b[?25l"
# One drawing of a bar of tqdm's. It is drawn by the clock, so other text may follow any of them.
_BAR = re.compile(rb"\r[^\r\n]{0,400}\[\d+:\d\d[^\r\n\]]{0,40}(?:/s|s/\w+)(?:, [^\r\n]*)?\] *")
_GLYPH = r"[|/\\\u25d0-\u25d3\u25f4-\u25f7\u2800-\u28ff-]"
_WAIT = r"(?:[^\W\d]|[ .…]){0,80}(?:\(?\d+(?:\.\d+)?s\)? *)?"
_SPINNER = re.compile(rf" *{_GLYPH}(?: {_WAIT})?|{_WAIT}{_GLYPH} *")
_WORD = re.compile(r"\b[^\W\d]+")
_CHAINS = (
    "During handling of the above exception, another exception occurred:\n",
    "The above exception was the direct cause of the following exception:\n",
)


@dataclass(frozen=True, slots=True)
class Line:
    """One line of output, with its line break, and the strand that printed it."""

    text: str
    strand: str = ""


@dataclass(slots=True)
class _OpenLine:
    text: str = ""
    is_redrawn: bool = False  # It began with a move of the cursor, as a spinner's does.
    has_returned: bool = False  # The next text is written over it.
    earlier: str = ""  # The drawing before this one.

    def redraw(self, text: str) -> None:
        """Begin to write over the line, of which `text` stays."""
        if _SPINNER.fullmatch(self.text):
            self.earlier = self.text
        self.text, self.is_redrawn = text, True

    @property
    def left(self) -> str:
        """Its text, without a spinner that has stopped at some phase or other.

        What only looks like one, and was not seen to turn, keeps a carriage return before it.
        """
        words = _words_of_spinner(self.text)
        if not self.is_redrawn or (words is None and self.text.strip()):
            return self.text
        has_turned = self.earlier != self.text and _words_of_spinner(self.earlier) == words
        return f"\r{self.text}" if words and not has_turned else ""


def lines_of(printed: Iterable[Printed]) -> list[Line]:
    """Return the lines, without colours, progress bars and what was written over or erased.

    Each strand's writes make lines of their own, since threads may interleave within a line.
    """
    screen = _Screen()
    kept = (each for each in printed if not _BAR.fullmatch(each.data))
    decoders = defaultdict[str, codecs.IncrementalDecoder](
        lambda: codecs.getincrementaldecoder("utf-8")("backslashreplace")
    )
    for strand, writes in groupby(kept, lambda each: each.strand):
        text = decoders[strand].decode(b"".join(each.data for each in writes))
        for piece in filter(None, _CONTROL.split(text)):
            screen.write(strand, piece)
    return screen.finish()


def without_tracebacks(lines: Iterable[Line]) -> list[Line]:
    """Keep only the error of a printed traceback. A skipped tool's has no frames and no context."""
    kept: list[Line] = []
    leaves_out = ""  # What the lines that are now to be left out begin with.
    for line in lines:
        if leaves_out and line.text.startswith(leaves_out):
            continue
        leaves_out = ""
        if line.text == "Traceback (most recent call last):\n":
            leaves_out = "  "
        elif line.text in _CHAINS:
            del kept[-2:]  # The earlier error, and an empty line.
            leaves_out = "\n"
        else:
            kept.append(line)
    return kept


def without_spinners(sides: Sequence[Sequence[Line]]) -> list[list[Line]]:
    """Leave out what may be a spinner's one drawing, unless the replay has other words for it.

    The first two sides are the recording and the replay.
    """

    def words(line: Line) -> str | None:
        return _words_of_spinner(line.text[1:].rstrip("\n")) if line.text[:1] == "\r" else None

    then, now = (set(map(words, side)) - {None} for side in sides[:2])
    ignored = then & now if then - now and now - then else None

    def left(line: Line) -> Line:
        said = words(line)
        if said is None or (ignored is not None and said not in ignored):
            return line
        return Line("\n" * line.text.endswith("\n"), line.strand)

    return [_of_speakers([x for x in map(left, side) if x.text]) for side in sides]


def _words_of_spinner(text: str) -> str | None:
    """Return the words beside a spinner, or None if the text does not look like one."""
    return " ".join(_WORD.findall(text)) if _SPINNER.fullmatch(text) else None


def _of_speakers(lines: list[Line]) -> list[Line]:
    speaking = {"", *(line.strand for line in lines if any(map(str.isalnum, line.text)))}
    return [line for line in lines if line.strand in speaking]


class _Screen:
    def __init__(self) -> None:
        self._lines: list[Line] = []
        self._open = defaultdict[str, _OpenLine](_OpenLine)

    def write(self, strand: str, piece: str) -> None:
        line = self._open[strand]
        if piece.endswith("\n"):
            self._lines.append(Line(self._open.pop(strand).left + "\n", strand))
        elif piece == "\r" or re.fullmatch(r"\x1b\[[01]?G", piece):
            line.has_returned = line.is_redrawn = True
        elif piece == _HIDES_CURSOR and line.text and not line.is_redrawn:
            # A drawing begins. It cannot erase a prompt, whose line the user's Enter has ended.
            self._lines.append(Line(self._open.pop(strand).text, strand))
        elif piece == "\x08":
            line.redraw(line.text[:-1])
        elif piece == "\x1b[2K":
            line.redraw("")
        elif up := re.fullmatch(r"\x1b\[([0-9]{0,4})[AF]", piece):
            del self._lines[-(int(up[1] or 1) or 1) :]
        elif line.has_returned and not piece.startswith("\x1b"):
            line.redraw(piece)
            line.has_returned = False
        elif not piece.startswith("\x1b"):
            line.text += piece

    def finish(self) -> list[Line]:
        # What a side strand draws while the program waits says only how long the wait was.
        unended = [
            Line(line.left, strand)
            for strand, line in self._open.items()
            if line.left.strip() and not (strand and line.is_redrawn)
        ]
        lines, prompts = list[Line](), dict[str, str]()
        for line in (*self._lines, *unended):
            text = prompts.pop(line.strand, "") + line.text
            if text.endswith("\n"):
                lines.append(Line(text, line.strand))
            elif text:
                prompts[line.strand] = text
        lines += [Line(text, strand) for strand, text in prompts.items()]
        return _of_speakers(lines)
