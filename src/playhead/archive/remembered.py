"""Remembers between commands what a library that is slow to import has answered.

The answers are derived from installed code, as bytecode is, so they are kept beside it and are
dropped when that code changes. Where they cannot be kept, the library is asked each time.
"""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib.util import cache_from_source
from typing import Any, TypeVar

_Answer = TypeVar("_Answer")

_MOST_ANSWERS = 1000
_MOST_SAVES = 50  # By one process, in case that each question is new.


class Remembered:
    """Answers by question, both of them JSON. They hold while the files `sources` are unchanged."""

    def __init__(self, name: str, sources: Callable[[], list[str]]) -> None:
        self._name, self._sources = name, sources
        self._saves = 0
        self._lock = threading.Lock()

    def answer(self, question: object, ask: Callable[[], _Answer]) -> _Answer:
        """Return the remembered answer, or else the one that `ask` gives, which is then kept."""
        key = sha256(ascii(question).encode()).hexdigest()[:32]  # A question may name a host.
        with suppress(KeyError):
            known: _Answer = self._answers[key]
            return known
        found = ask()
        with self._lock:
            self._answers[key] = found
            if len(self._answers) > _MOST_ANSWERS:
                del self._answers[next(iter(self._answers))]
            self._saves += 1
            if self._saves <= _MOST_SAVES:
                self._save()
        return found

    @property
    def _path(self) -> str:
        return os.path.join(os.path.dirname(cache_from_source(__file__)), f"{self._name}.json")

    @cached_property
    def _version(self) -> list[list[int]]:
        return [[each.st_size, each.st_mtime_ns] for each in map(os.stat, self._sources())]

    @cached_property
    def _answers(self) -> dict[str, Any]:
        with suppress(OSError, ValueError), open(self._path, "rb") as file:
            version, answers = json.load(file)
            if version == self._version:
                return dict(answers)
        return {}

    def _save(self) -> None:
        draft = f"{self._path}.{os.getpid()}"
        with suppress(OSError):
            os.makedirs(os.path.dirname(draft), exist_ok=True)
            with open(draft, "w") as file:
                json.dump([self._version, self._answers], file)
            os.replace(draft, self._path)
