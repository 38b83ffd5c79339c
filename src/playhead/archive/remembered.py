"""Remembers between commands what a library that is slow to import has answered.

The answers are derived from installed code, as bytecode is, so they are kept beside it and are
not used once that code changes. Each has a file of its own, so commands that run at the same time
lose none of each other's. Where they cannot be kept, the library is asked each time.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib.util import cache_from_source
from threading import get_native_id
from typing import Any, TypeVar

_Answer = TypeVar("_Answer")

_MOST_ANSWERS = 1000  # Past this, the older half goes.
_MOST_SAVES = 50  # By one process, in case that each question is new.


class Remembered:
    """Answers by question, both of them JSON. They hold while the files `sources` are unchanged."""

    def __init__(self, name: str, sources: Callable[[], list[str]]) -> None:
        self._directory = os.path.join(os.path.dirname(cache_from_source(__file__)), name)
        self._sources = sources
        self._answers: dict[str, Any] = {}
        self._saves = 0

    def answer(self, question: object, ask: Callable[[], _Answer]) -> _Answer:
        """Return the remembered answer, or else the one that `ask` gives, which is then kept."""
        key = ascii(question)
        with suppress(KeyError):
            known: _Answer = self._answers[key]
            return known
        # Only a digest is written down, since a question may name a host.
        name = sha256(f"{self._version}{key}".encode()).hexdigest()[:32]
        path = os.path.join(self._directory, name)
        try:
            with open(path, "rb") as file:
                found: _Answer = json.load(file)
        except (OSError, ValueError):
            found = ask()
            self._save(path, found)
        if len(self._answers) >= _MOST_ANSWERS:
            self._answers.clear()
        self._answers[key] = found
        return found

    @cached_property
    def _version(self) -> list[tuple[int, int]]:
        return [(each.st_size, each.st_mtime_ns) for each in map(os.stat, self._sources())]

    def _save(self, path: str, answer: object) -> None:
        self._saves += 1
        if self._saves > _MOST_SAVES:
            return
        with suppress(OSError):
            os.makedirs(self._directory, exist_ok=True)
            draft = f"{path}.{get_native_id()}"
            with open(draft, "w") as file:
                json.dump(answer, file)
            os.replace(draft, path)
            if len(kept := list(os.scandir(self._directory))) > _MOST_ANSWERS:
                kept.sort(key=lambda each: each.stat().st_mtime_ns)
                for each in kept[: _MOST_ANSWERS // 2]:
                    os.remove(each)
