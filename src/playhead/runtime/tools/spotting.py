"""Finds the words in a reply's text that are written like tool names, and not like prose."""

from __future__ import annotations

import _thread
import re
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from playhead.runtime.context import unrecorded
from playhead.runtime.imports import members
from playhead.runtime.stack import is_playheads, is_user_file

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


# The names that the user's own modules define or quote. Only these are worth a heap search.

_DEFINED = re.compile(r"def (\w+)")
_QUOTED = re.compile(r"""["']([A-Za-z_][\w.-]*)["']""")
_KEYWORD = re.compile(r"=(?<=\w=)(?=lambda|\w+[,)])")  # As in `dict(refund=pay)`.
_AFFIX = re.compile(r"^_?(?:tool_|do_|handle_)?|_tool$")


class Vocabulary:
    """Collects names from the source of the user's modules as they are imported."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._modules: set[str] = set()
        self._module_count = 0
        self._lock = _thread.RLock()

    def among(self, words: set[str]) -> set[str]:
        """Return those of the words that the user's code knows."""
        with self._lock:  # Another thread must not see only half of the names.
            self._read_new_modules()
        main = members(sys.modules.get("__main__"))
        if not str(main.get("__file__")).endswith(".py"):  # A notebook, or `python -c`.
            for value in (main, *main.values()):
                table = vars(value) if type(value) is type else value
                if type(table) is dict or value is not table:
                    self._names.update(word for word in words if word in table)
        return {w for w in words if w in self._names or w.replace("-", "_") in self._names}

    def _read_new_modules(self) -> None:
        if self._module_count != len(sys.modules):
            self._module_count = len(sys.modules)
            for name in sys.modules.copy().keys() - self._modules:
                self._modules.add(name)
                if not (is_playheads(name) or name == "sitecustomize"):
                    self._read(members(sys.modules.get(name)).get("__file__"))

    def _read(self, file: object) -> None:
        if not (isinstance(file, str) and is_user_file(file)) or file.endswith((".so", ".pyc")):
            return
        with suppress(OSError), unrecorded(), open(file, encoding="utf-8", errors="replace") as f:
            source = f.read()
            defined = _DEFINED.findall(source)
            self._names.update(defined, (_AFFIX.sub("", name) for name in defined))
            self._names.update(_QUOTED.findall(source))
            for found in _KEYWORD.finditer(source):
                before = source[max(found.start() - 64, 0) : found.start()]
                self._names.add(before.replace("(", " ").replace(",", " ").split()[-1])


vocabulary = Vocabulary()
