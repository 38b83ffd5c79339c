"""A retrieval's query and chunks, whatever their shape, and which of them reached a model."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from playhead.archive.index import first_sent, part_texts
from playhead.archive.words import joined_words
from playhead.inspector.view import RunView, per_view
from playhead.model.messages import Message
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import as_text, plain

_QUERIES = ("query", "question", "q", "query_text", "query_texts", "text", "input")
_LISTS = ("documents", "results", "chunks", "matches", "hits", "nodes", "points", "docs", "data")
_TEXTS = ("page_content", "text", "content", "chunk", "document", "passage", "snippet", "body")
_WRAPPERS = ("node", "document", "payload", "_source", "metadata")
_SCORES = ("score", "relevance_score", "similarity", "_score", "distance")
_START = 60  # Characters: enough to know a chunk that the program cut short.
_ESCAPE = re.compile(r"\\(?:[nrt]|u([0-9a-fA-F]{4}))")


@dataclass(frozen=True, slots=True, kw_only=True)
class Chunk:
    text: str
    score: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    reached: int | None = None  # The first later model step that was sent the whole text.
    start_reached: int | None = None  # Failing that, the first that was sent how it starts.


def query(step: Step) -> str | None:
    """Return a retrieval step's query, if its arguments hold one."""
    arguments = plain(step.detail.arguments) if step.kind not in EXCHANGES else {}
    named = (as_text(arguments[name]) for name in _QUERIES if name in arguments)
    return next(named, None) or next((v for v in arguments.values() if isinstance(v, str)), None)


def chunks(view: RunView, step: Step) -> list[Chunk]:
    """Return a retrieval step's chunks, and whether each reached a model."""
    return [_traced(view, step, chunk) for chunk in _returned(step)]


def _returned(step: Step) -> list[Chunk]:
    if step.kind in EXCHANGES:
        return []
    return [_chunk(item) for item in _items(plain(step.detail.value))]


def _traced(view: RunView, step: Step, chunk: Chunk) -> Chunk:
    whole, start = _wanted(chunk)
    if reached := _sent(view).first(view, step, whole):
        return replace(chunk, reached=reached)
    return replace(chunk, start_reached=_sent(view).first(view, step, start))


def _wanted(chunk: Chunk) -> tuple[str, str]:
    whole = _comparable(chunk.text)
    return whole, whole[:_START] if len(whole) > _START else ""


class _Sent:
    """What a run sent to models, as words, so that quoting and line breaks do not hide a chunk.

    A chunk is looked for only in the messages that have its rarest phrase. Else each one that was
    never sent would cost a search of the whole run.
    """

    def __init__(self, view: RunView) -> None:
        returned = (c for step in view.steps if step.kind == "retrieval" for c in _returned(step))
        wanted = (text for chunk in returned for text in _wanted(chunk))
        self._holders: dict[Hashable, list[int]] = {p: [] for w in wanted for p in _phrases(w)}
        self._numbers: list[int] = []
        self._texts: list[str] = []
        self._read: dict[int, tuple[Message, str]] = {}  # Holding a message keeps its id its own.
        for at, (n, message) in enumerate(first_sent(view)):
            self._numbers.append(n)
            self._texts.append(self._text(message))
            own = self._texts[at].split()
            for phrase in self._holders.keys() & chain(own, _triples(own, 1)):
                self._holders[phrase].append(at)

    def first(self, view: RunView, retrieval: Step, wanted: str) -> int | None:
        following = next(_later_calls(view, retrieval), None)
        if not (wanted.strip() and following):
            return None
        holders = (self._holders[phrase] for phrase in _phrases(wanted))
        places = min(holders, key=len, default=range(len(self._texts)))
        split = bisect_left(places, following.n, key=self._numbers.__getitem__)

        def senders(start: int, stop: int) -> Iterator[Step]:
            found = (places[i] for i in range(start, stop) if wanted in self._texts[places[i]])
            return (view.steps[self._numbers[at] - 1] for at in found)

        sender = next((s for s in senders(split, len(places)) if _is_later(s, retrieval)), None)
        # An earlier message has it, which the next call may have sent again.
        if sender is not following and any(senders(0, split)):
            resent = view.prompt(following).messages
            if any(wanted in self._text(message) for message in resent):
                return following.n
        return sender.n if sender else None

    def _text(self, message: Message) -> str:
        if id(message) not in self._read:
            self._read[id(message)] = message, _comparable(" ".join(part_texts(message.parts)))
        return self._read[id(message)][1]


_sent = per_view(_Sent)


def _phrases(wanted: str) -> list[Hashable]:
    """Whatever holds the text has each of these. Its last word is left out if it may be cut."""
    whole = wanted.split(" ")[1:-1]
    return [*_triples(whole, 3), *_triples(whole[-3:], 3)] or [*whole]


def _triples(items: list[str], stride: int) -> Iterator[tuple[str, str, str]]:
    return zip(items[::stride], items[1::stride], items[2::stride], strict=False)


def _later_calls(view: RunView, retrieval: Step) -> Iterator[Step]:
    models = view.model_steps
    after = range(bisect_right(models, retrieval.n, key=lambda step: step.n), len(models))
    return (models[at] for at in after if _is_later(models[at], retrieval))


def _is_later(step: Step, retrieval: Step) -> bool:
    if step.started_at is None or retrieval.ended_at is None:
        return step.n > retrieval.n
    return step.n > retrieval.n and step.started_at >= retrieval.ended_at


def _comparable(text: str) -> str:
    # Chunks that were put into the prompt with `str()` or `json.dumps()` have escapes in them.
    bare = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    bare = bare.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # Joins pairs.
    return f" {joined_words(bare)} "


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        inner = (value[key] for key in _LISTS if isinstance(value.get(key), list | dict))
        return _items(next(inner, [value] if value else []))
    if not isinstance(value, list):
        return [] if value in (None, "") else [value]
    if len(value) == 1 and isinstance(value[0], list) and not _is_scored(value[0]):
        return _items(value[0])  # One list of results for each query.
    return value


def _chunk(item: Any) -> Chunk:
    if _is_scored(item):
        score, document = item if _is_number(item[0]) else reversed(item)
        return replace(_chunk(document), score=score)
    if not isinstance(item, dict):
        return Chunk(text=as_text(item))
    score_key = next((key for key in _SCORES if _is_number(item.get(key))), "")
    rest = {key: value for key, value in item.items() if key != score_key and value is not None}
    score = item[score_key] if score_key else None
    if key := next((key for key in _TEXTS if isinstance(rest.get(key), str)), None):
        text = rest.pop(key)
        metadata = rest.pop("metadata") if isinstance(rest.get("metadata"), dict) else {}
        return Chunk(text=text, score=score, metadata={**rest, **metadata})
    if key := next((key for key in _WRAPPERS if isinstance(rest.get(key), dict)), None):
        inner = _chunk(rest.pop(key))
        score = inner.score if score is None else score
        return Chunk(text=inner.text, score=score, metadata={**rest, **inner.metadata})
    if named := [key for key, value in rest.items() if isinstance(value, str)]:
        text = rest.pop(max(named, key=lambda key: len(rest[key])))
        return Chunk(text=text, score=score, metadata=rest)
    return Chunk(text=as_text(rest), score=score)


def _is_scored(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and sum(map(_is_number, item)) == 1


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
