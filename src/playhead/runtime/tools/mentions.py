"""Matches calls to the functions that a reply's text names, for agents with no native tool calls.

A reply counts until the program's next model call.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from types import CodeType
from typing import Any

from playhead.model.messages import Reply
from playhead.runtime.context import Where
from playhead.runtime.stack import Callers, called_by_user, called_from_text
from playhead.runtime.step import Effect
from playhead.runtime.tools.binding import Binding
from playhead.runtime.tools.spotting import Spot, spot

_MOST_STRANDS = 1024


class _Said:
    """One reply. While it streams, it is read again each time that it matters."""

    def __init__(self, model: Effect, callers: Callers, read: Callable[[], Reply]) -> None:
        self.model, self.callers, self._read = model, callers, read
        self._text = ""
        self._spots: dict[str, Spot] = {}

    def fit(self, name: str, values: list[Any]) -> int:
        """Return 0 if the call is not one that this reply asked for, and more the surer it is."""
        reply = self._read()
        if (text := "" if reply.tool_calls else reply.text) != self._text:
            self._spots, self._text = spot(text), text
        if (place := self._spots.get(name)) is None:
            return 0
        texts = list(_texts(values, depth=2))
        if any(len(each) > len(name) and self._covers(each, place.start) for each in texts):
            return 0  # It is handed the reply itself, as a parser or a log is.
        quoted = sum(each in text for each in texts)
        if place.is_code and values and not quoted and not called_from_text():
            return 0  # Code that is only shown may well share a name with the program's.
        return 1 + quoted

    def _covers(self, part: str, at: int) -> bool:
        if len(part) >= len(self._text):
            return self._text in part and len(self._text.split()) > 1
        return part in self._text[max(at + 1 - len(part), 0) : at + len(part)]


def _texts(values: Any, depth: int) -> Iterator[str]:
    for value in values:
        if type(value) in (str, int, float):
            yield from filter(None, [str(value)])
        elif depth and type(value) in (dict, list, tuple):
            items = value.values() if type(value) is dict else value
            yield from _texts(items, depth - 1 if len(value) < 32 else 0)


class Mentions:
    """The recent replies whose text names a function that the user's code knows."""

    def __init__(self) -> None:
        # By the enclosing tool and the strand, then by the model's step. The latest is last.
        self._open: dict[tuple[str | None, str], dict[str, _Said]] = {}

    def add(self, model: Effect, callers: Callers, read: Callable[[], Reply]) -> None:
        replies = self._open.setdefault((model.where.tool, model.where.strand), {})
        replies[model.id] = _Said(model, callers, read)

    def close(self, where: Where) -> None:
        """Forget a strand's replies, since it calls the model again."""
        self._open.pop((where.tool, where.strand), None)
        self._open[where.tool, where.strand] = {}
        if len(self._open) > _MOST_STRANDS:
            self._open.pop(next(iter(self._open.copy())), None)

    def claim(
        self, where: Where, names: Mapping[str, bool], binding: Binding, code: CodeType | None
    ) -> tuple[str, str] | None:
        """Return the name under which a reply asked for this call, and that reply's step.

        `names` says for which of them the function is a dispatcher.
        """
        best: tuple[tuple[bool, int], str, str] | None = None
        for said in self._heard(where):
            asker = said.model.where
            if code and said.callers.include(code):  # The program's own loop, or its chat function.
                continue
            if where.step != asker.step and not called_by_user():  # As a graph calls its next node.
                continue
            for name, dispatches in names.items():
                values = list(binding.arguments.values())
                others = [v for v in values if not (isinstance(v, str) and v == name)]
                if dispatches and not 0 < len(others) < len(values):
                    continue
                if fit := said.fit(name, others if dispatches else values):
                    rank = (where.strand.startswith(asker.strand), fit)
                    if best is None or rank >= best[0]:
                        best = (rank, name, said.model.id)
        if best is None:
            return None
        _, name, step = best
        if names[name]:
            binding.without_name(name)
        return name, step

    def _heard(self, where: Where) -> Iterator[_Said]:
        """Yield the replies that code here may be acting on.

        A strand that calls the model acts on its own replies. Any other may act on anyone's.
        """
        by_strand = self._open.copy()
        own = by_strand.get((where.tool, where.strand))
        is_later = own is None
        for (tool, strand), replies in by_strand.items():
            is_later = is_later or replies is own
            if is_later and tool == where.tool and (own is None or strand.startswith(where.strand)):
                yield from list(replies.values())
