"""In the sandbox: notes the secure random values that the program draws.

They are never stored, and never given back. The executor is told how each would be spelled, so
that a request which differs from the recording only in such a value still matches.
"""

from __future__ import annotations

import binascii
import os
import sys
from collections.abc import Callable, Sequence
from functools import update_wrapper
from types import ModuleType
from typing import Any

from playhead.runtime.context import current, process
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch

_MOST_WAITING = 400
_SIZES = range(3, 129)  # In bytes. A shorter value would turn up in any text.
listeners: list[Callable[[Sequence[str]], object]] = []  # Each gets the spellings of every value.


def install() -> None:
    """Hook `os.urandom`, and `random.SystemRandom` once it is imported."""
    os.urandom = _Urandom(os.urandom)
    when_imported("random", _install_random)


def _note(*spellings: str) -> None:
    process.secure_values += spellings
    for hear in listeners:
        hear(spellings)
    del process.secure_values[:-_MOST_WAITING]


class _Urandom:
    """Replaces `os.urandom`, and notes how each value would be spelled.

    Not a function: like the built-in that it replaces, it must not bind as a class attribute.
    """

    def __init__(self, real: Any) -> None:
        update_wrapper(self, real)
        self._real, self.__module__ = real, "os"

    def __reduce__(self) -> str:
        return "urandom"

    def __call__(self, size: int, /) -> bytes:
        data: bytes = self._real(size)
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if size in _SIZES and current() and not caller.startswith("playhead."):
            if caller == "uuid":  # A library's. The user's own are recorded.
                text = data.hex()
                text = f"{text[:12]}4{text[13:16]}{data[8] >> 4 & 3 | 8:x}{text[17:]}"
                parts = (text[:8], text[8:12], text[12:16], text[16:20], text[20:])
                _note(text[:8], text, "-".join(parts))
            else:
                coded = binascii.b2a_base64(data, newline=False).decode().rstrip("=")
                _note(data.hex(), data.hex().upper(), coded, coded.translate(_URL_SAFE))
        return data


_URL_SAFE = str.maketrans("+/", "-_")


def _install_random(random: ModuleType) -> None:
    vars(random)["_urandom"] = os.urandom
    letters = [""]

    def choice(choose: Any, generator: Any, among: Any) -> Any:
        """Choose, and note the letter.

        Letters that are chosen one after another make one value, such as a password.
        """
        chosen = choose(generator, among)
        if isinstance(chosen, str) and len(chosen) == 1:
            goes_on = bool(process.secure_values) and process.secure_values[-1] == letters[0]
            letters[0] = (process.secure_values.pop() if goes_on else "") + chosen
            _note(letters[0])
        return chosen

    def number(draw: Any, *args: Any, **kwargs: Any) -> Any:
        value = draw(*args, **kwargs)
        if value >= 1000:
            _note(str(value))
        return value

    patch(random.SystemRandom, "choice", choice)
    for name in ("_randbelow", "randrange", "getrandbits"):
        patch(random.SystemRandom, name, number)
