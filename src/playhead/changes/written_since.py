"""Finds whether the user has written a text since a recording: into the command, or a file."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from functools import cached_property

from playhead.model.runs import Program, Run
from playhead.replay.surroundings import Surroundings
from playhead.workspace.location import project_root

_SKIPPED = frozenset((".git", ".playhead", "node_modules", "__pycache__", ".venv", "target"))
_MOST_FILES, _MOST_BYTES, _LARGEST = 20_000, 30_000_000, 500_000


def surroundings_of(program: Program, recorded: Run) -> Surroundings:
    """Describe where a recorded program is about to run again."""
    cwd, home = os.path.realpath(program.cwd), os.path.expanduser("~")
    scratch = (f"{tempfile.gettempdir()}/", "/tmp/", f"{home}/.")
    return Surroundings((cwd, home), scratch, _Written(program, recorded.ended_at or 0).has)


class _Written:
    """The program's command, and the project's files that have changed. They are read if needed."""

    def __init__(self, program: Program, since: float) -> None:
        self._program, self._since = program, since

    def has(self, text: str, is_line: bool) -> bool:
        return text in (self._lines if is_line else self._text)

    @cached_property
    def _lines(self) -> set[str]:
        return {line.strip() for line in self._text.splitlines()}

    @cached_property
    def _text(self) -> str:
        texts, room = list(self._program.command), _MOST_BYTES
        for path, _ in zip(self._files(), range(_MOST_FILES), strict=False):
            with contextlib.suppress(OSError):
                entry = os.stat(path)
                is_new = entry.st_ctime > self._since and os.path.isfile(path)
                if is_new and entry.st_size <= min(room, _LARGEST):
                    room -= entry.st_size
                    with open(path, errors="replace") as file:
                        texts.append(file.read())
        return "\n".join(texts)

    def _files(self) -> Iterator[str]:
        for directory, inner, names in os.walk(project_root(self._program.cwd)):
            inner[:] = [name for name in inner if name not in _SKIPPED]
            # An ignore file names paths too, and a kept case has the recording's own text.
            named = (name for name in names if not name.endswith((".playhead.json", "ignore")))
            yield from (os.path.join(directory, name) for name in named)
