"""Reads the ends of a run's requests, without expanding the history in front of them."""

from __future__ import annotations

from playhead.model.http import Body

_KEPT = 32  # Conversations whose latest request is held.


class Tails:
    """Reads the ends of request bodies, keeping the latest ones.

    Read the oldest first: a request's end copies from the end of the one before it.
    """

    def __init__(self) -> None:
        self._read: dict[Body, tuple[int, Body]] = {}

    def read(self, body: Body, start: int = 0) -> bytes:
        """Return the bytes of a body from `start` on."""
        whole = self._nearest((body, start, body.size - start))
        if whole[0] is body:
            pieces = (p if isinstance(p, bytes) else self._nearest(p) for p in body.pieces)
            data = (Body((Body(*pieces), *whole[1:])) if start else Body(*pieces)).read()
            self._read.pop(body, None)
            self._read[body] = start, Body(data)
            if len(self._read) > _KEPT:
                del self._read[next(iter(self._read))]
            return data
        return Body(whole).read()

    def _nearest(self, copy: tuple[Body, int, int]) -> tuple[Body, int, int]:
        base, start, length = copy
        at, known = self._read.get(base, (0, base))
        return (known, start - at, length) if start >= at else copy

    def continued(self, body: Body) -> tuple[Body, int] | None:
        """Return the body, already read, that this one starts as, and the number of shared bytes.

        The count ends on a whole UTF-8 character. Return None if there is no such body.
        """
        first = body.pieces[0] if body.pieces else b""
        if isinstance(first, bytes) or first[1] or first[0] not in self._read:
            return None
        base, _, size = first
        low = max(size - 3, 0)
        edge = self.read(body, low)[: size - low + 1]
        while size > low and size - low < len(edge) and edge[size - low] & 0xC0 == 0x80:
            size -= 1
        return base, size
