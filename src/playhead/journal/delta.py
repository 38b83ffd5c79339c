"""Finds what a request shares with the earlier ones, with a few calls to memcmp and no parsing."""

from __future__ import annotations

from operator import attrgetter

# A piece of the new bytes: `(start, end)` of a literal, or `(base's key, start, length)` of a copy.
Piece = tuple[int, int] | tuple[int, int, int]

_PROBE = 64  # Also the shortest copy that is worth its bookkeeping.
_FRESH = 4096
_SEARCH_FROM = 2048  # A smaller middle is stored as it is.
_EDGE = 16  # Of a result. Its ends may be like the last one's, and so part of another copy.
_RECENT = 8
_WORTH_KEEPING = 4096  # A smaller request is a base only while it is recent.
_MOST_BASES = 128
_MOST_BYTES = 4 << 20
_SIZE = attrgetter("size")


class _Base:
    """An earlier request, and the part that was new in it: the mark of its conversation."""

    __slots__ = ("data", "fresh", "fresh_at", "key", "size")

    def __init__(self, key: int, data: bytes, start: int, end: int) -> None:
        self.key, self.data, self.size = key, data, len(data)
        self.fresh_at = max(start, end - _FRESH)
        self.fresh = data[self.fresh_at : end]


class Differ:
    """Keeps the latest request of each conversation.

    It takes no lock. Threads that race can only forget a base, which costs space and nothing else.
    """

    def __init__(self) -> None:
        self._bases: tuple[_Base, ...] = ()  # Newest first.
        self._result: tuple[int, bytes] | None = None

    def split(self, data: bytes) -> tuple[list[Piece], _Base | None]:
        """Return the pieces of `data`, and the base that it carries on from and so replaces."""
        bases = self._bases
        if not bases:
            return self._quoting_result([(0, len(data))], data), None
        continued = _continued(bases, data)
        pieces = _against(continued or bases[0], data)
        return self._quoting_result(pieces, data), continued

    def is_like_the_last(self, data: bytes) -> bool:
        """Return whether half of a request is as in the one before, at its two ends."""
        return any(2 * sum(shared_ends(base.data, data)) >= len(data) for base in self._bases[:1])

    def remember(self, key: int, data: bytes, pieces: list[Piece], replaces: _Base | None) -> None:
        """Keep a request as a base for later ones.

        Call this once `data` is written, so that no frame refers to a later one.
        """
        new = [piece for piece in pieces if len(piece) == 2] or [(0, len(data))]
        start = new[-1][0] if len(new) == 1 else max(new[0][0], new[-1][1] - _FRESH)
        bases = [_Base(key, data, start, new[-1][1])]
        bases += self._bases[: _MOST_BASES - 1]
        if len(bases) > _RECENT and len(bases[_RECENT].data) < _WORTH_KEEPING:
            del bases[_RECENT]
        if replaces in bases:
            bases.remove(replaces)
        held = sum(map(_SIZE, bases))
        while len(bases) > 2 and held > _MOST_BYTES:
            held -= bases.pop().size
        self._bases = tuple(bases)

    def remember_result(self, key: int, data: bytes) -> None:
        """Keep a tool's result, which the next request is likely to quote."""
        self._result = (key, data[_EDGE:-_EDGE])

    def _quoting_result(self, pieces: list[Piece], data: bytes) -> list[Piece]:
        result, self._result = self._result, None
        if result is None:
            return pieces
        key, quoted = result
        for index, piece in enumerate(pieces):
            if len(piece) == 2 and (at := data.find(quoted, *piece)) >= 0:
                pieces[index : index + 1] = [
                    (piece[0], at),
                    (key, _EDGE, len(quoted)),
                    (at + len(quoted), piece[1]),
                ]
                break
        return pieces


def _continued(bases: tuple[_Base, ...], data: bytes) -> _Base | None:
    for base in bases:
        if data.startswith(base.fresh, base.fresh_at):
            return base
    if len(data) > 4 * _SEARCH_FROM:  # A sliding window moves what it keeps.
        for base in bases[:_RECENT]:
            if data.rfind(base.fresh[_PROBE:-_PROBE] or base.fresh) >= 0:
                return base
    return None


def shared_ends(old: bytes, data: bytes) -> tuple[int, int]:
    """Return how many bytes the two have in common at the start, and how many more at the end."""
    view, most = memoryview(old), min(len(old), len(data))
    head = _run_forward(view, 0, data, 0, most)
    tail = _run_back(view, len(old), data, len(data), most - head)
    return head if head >= _PROBE else 0, tail if tail >= _PROBE else 0


def _against(base: _Base, data: bytes) -> list[Piece]:
    """Return the pieces of `data`: copies from one base, and the literals between them."""
    old = base.data
    view = memoryview(old)
    head, tail = shared_ends(old, data)
    pieces: list[Piece] = [(base.key, 0, head)] if head else []
    start, end, old_end = head, len(data) - tail, len(old) - tail
    if min(end, old_end) - head > _SEARCH_FROM:
        at, stride, search_end = start, _PROBE, old_end
        while at + _PROBE <= end:
            found = old.find(data[at : at + _PROBE], head, search_end)
            ahead = found >= 0 and _run_forward(
                view, found, data, at, min(end - at, len(old) - found)
            )
            if ahead < 4 * _PROBE:  # JSON's punctuation matches everywhere, briefly.
                at, stride = at + stride, stride * 2
                continue
            behind = _run_back(view, found, data, at, min(found, at - start))
            if start < at - behind:
                pieces.append((start, at - behind))
            pieces.append((base.key, found - behind, behind + ahead))
            if found + ahead + _PROBE > search_end:  # A window has slid, and what follows is new.
                search_end = found
            start = at = at + ahead
            stride = _PROBE
    if start < end:
        pieces.append((start, end))
    if tail:
        pieces.append((base.key, old_end, tail))
    return pieces


def _run_forward(old: memoryview, old_at: int, data: bytes, at: int, most: int) -> int:
    """Return how many bytes are equal from here on.

    Each probe compares only what is not yet known.
    """
    low = 0
    while low < most:
        middle = (low + most + 1) >> 1
        if data.startswith(old[old_at + low : old_at + middle], at + low):
            low = middle
        else:
            most = middle - 1
    return low


def _run_back(old: memoryview, old_at: int, data: bytes, at: int, most: int) -> int:
    low = 0
    while low < most:
        middle = (low + most + 1) >> 1
        if data.startswith(old[old_at - middle : old_at - low], at - middle):
            low = middle
        else:
            most = middle - 1
    return low
