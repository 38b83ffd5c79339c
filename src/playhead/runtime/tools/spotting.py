"""Finds the words in a reply's text that are written like tool names, and not like prose."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

_WORD = r"([A-Za-z_]\w*(?:[.-]\w+)*)"
# Each starts with a literal character, which `re` finds many times faster than a class of them.
_SHAPES = [
    shape.replace("WORD", _WORD)
    for shape in (
        r""":[ \t*`"']*\n?WORD(?=[ \t*`"']*(?:[\n:\[{|,]|$))""",  # Action: refund
        r'"WORD\\?"(?!\s*:\s*[^\s{])',  # {"tool": "refund"}, or {"refund": {...}}
        r"'WORD'(?!\s*:\s*[^\s{])",
        r"<(?:\w+=)?WORD(?=[ />])",  # <refund>, or <function=refund>
        r">\s*WORD\s*(?=<)",  # <tool>refund</tool>
        r"`WORD(?=\n)",  # A code block's label.
        "\n" + r"[ \t/!@\[]*WORD(?=[ \t.]*(?:[\n:\[\]{|]|$))",  # A line of its own.
        "\n" + r"(?:[A-Z_]{3,}:? |[/!@]|(?=[a-z]))WORD",  # CALL refund A-17
    )
]
_CALLED = r"\((?<=\w\()"
_LONGEST_NAME = 64

_PIECE = re.compile(rb'"(?:content|text|delta|response)": ?"((?:[^"\\]|\\.)+)"')
_CLOSES = re.compile(rb"\\n|[)}>\]]")
_OVERLAP = 2 * _LONGEST_NAME


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use. All of them at once would add a millisecond to every start."""
    return re.compile(pattern)


class Spot(NamedTuple):
    """Where a possible tool name stands in a text."""

    start: int
    is_code: bool  # It is only ever written as a call, `refund(...)`.


def spot(text: str) -> dict[str, Spot]:
    """Return each word that is written like a tool's name, with a place where it stands."""
    spots: dict[str, Spot] = {}
    lined = "\n" + text
    for shape in _SHAPES:
        if shape[0] in lined:
            for found in _compiled(shape).finditer(lined):
                if not lined.startswith("(", found.end(1)):
                    for word in (found[1], found[1].lower(), found[1].rpartition(".")[2]):
                        spots.setdefault(word, Spot(found.start(1) - 1, False))
    for found in _compiled(_CALLED).finditer(text) if "(" in text else ():
        end = found.start()
        if last := _compiled(r"\w+").match(text[max(end - _LONGEST_NAME, 0) : end][::-1]):
            spots.setdefault(last[0][::-1], Spot(end - last.end(), True))
    return spots


class StreamText:
    """Follows a stream's text roughly, in any dialect, without parsing its events."""

    def __init__(self) -> None:
        self._rest = self._text = b""
        self._is_new = False

    def feed(self, chunk: bytes) -> dict[str, Spot]:
        """Return the words of the latest text, whenever a line or a bracket of it has ended."""
        lines, _, self._rest = (self._rest + chunk).rpartition(b"\n")
        piece = b"" if b"arguments." in lines else b"".join(_PIECE.findall(lines))
        if piece:
            self._text += piece
            self._is_new = True
        if not self._is_new or (piece and not _CLOSES.search(piece)):
            return {}
        text, self._text, self._is_new = self._text, self._text[-_OVERLAP:], False
        return spot(text.decode(errors="replace").replace("\\n", "\n").replace('\\"', '"'))
