"""The messages of a prompt, shared with the prompts before it.

An agent resends its whole history on every call, so a tuple for each call would add up to the
square of the run's length.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Generic, TypeVar, overload

from playhead.model.messages import Message

_Messages = tuple[Message, ...]
_Name = TypeVar("_Name")
_LOOK_BACK = 16


class History(Sequence[Message]):
    """An immutable sequence of messages that shares its middle with other histories.

    It equals the tuple of the same messages, and its slices are tuples.
    """

    __slots__ = ("_back", "_shared", "_size", "front")

    def __init__(
        self, front: _Messages, shared: list[Message], size: int, back: _Messages = ()
    ) -> None:
        self.front, self._shared, self._size, self._back = front, shared, size, back

    def extended(self, messages: Iterable[Message]) -> History:
        """Return a history with these messages appended, sharing storage where possible."""
        shared = self._shared if len(self._shared) == self._size else self._shared[: self._size]
        shared += (*self._back, *messages)
        return History(self.front, shared, len(shared))

    def with_front(self, front: _Messages, back: _Messages = ()) -> History:
        """Return a history with `front` in place of the current front, and `back` appended."""
        return History(front, self._shared, self._size, (*self._back, *back))

    def surely_shared(self, other: History) -> int:
        """Return how many leading messages both are known to share, without comparing them all."""
        if self._shared is not other._shared or self.front != other.front:
            return 0
        return len(self.front) + min(self._size, other._size)

    def __len__(self) -> int:
        return len(self.front) + self._size + len(self._back)

    def __iter__(self) -> Iterator[Message]:
        return chain(self.front, islice(self._shared, self._size), self._back)

    def __reversed__(self) -> Iterator[Message]:
        middle = map(self._shared.__getitem__, reversed(range(self._size)))
        return chain(reversed(self._back), middle, reversed(self.front))

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> _Messages: ...
    def __getitem__(self, index: int | slice) -> Message | _Messages:
        if isinstance(index, int) and 0 <= (place := index - len(self.front)) < self._size:
            return self._shared[place]
        places = range(len(self))[index]
        if isinstance(places, int):
            return self._range(places, places + 1)[0]
        return self._range(places.start, places.stop) if places.step == 1 else tuple(self)[index]

    def _range(self, start: int, stop: int) -> _Messages:
        low, high = max(start - len(self.front), 0), max(stop - len(self.front), 0)
        return (
            *self.front[start:stop],
            *self._shared[low : min(high, self._size)],
            *self._back[max(low - self._size, 0) : max(high - self._size, 0)],
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History | tuple) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return repr(tuple(self))


def shared_start(old: Sequence[Message], new: Sequence[Message]) -> int:
    """Return the number of leading messages that two sequences have in common."""
    at = old.surely_shared(new) if isinstance(old, History) and isinstance(new, History) else 0
    size = 16  # Doubled each time, so that an early difference costs no copy of the whole.
    while rest := old[at : at + size]:
        other = new[at : at + len(rest)]
        if rest != other:
            pairs = enumerate(zip(rest, other, strict=False))
            return at + next((n for n, (one, two) in pairs if one != two), len(other))
        at, size = at + len(rest), 2 * size
    return at


class Recent(Generic[_Name]):
    """The latest prompts of a run, whose conversations may interleave."""

    def __init__(self) -> None:
        self._prompts: deque[tuple[_Name, Sequence[Message]]] = deque(maxlen=_LOOK_BACK)

    def add(self, name: _Name, messages: Sequence[Message]) -> tuple[_Name | None, int]:
        """Remember a prompt.

        Return the recent one that it starts most like, and the shared length.
        """
        best: tuple[_Name | None, int] = (None, 0)
        following = tuple(messages[:1])  # To start more like it, a prompt has to have this one too.
        for other, sent in self._prompts:
            if best[1] >= len(sent) or (sent[best[1]],) != following:
                continue
            if (shared := shared_start(sent, messages)) > best[1]:
                best, following = (other, shared), tuple(messages[shared : shared + 1])
            if 2 * shared > len(messages):
                break
        self._prompts.appendleft((name, messages))
        return best
