"""The texts that one model call was given, where each came from, and how a fork changes them."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from playhead.dialects.passages import closed_up, replaced
from playhead.executor.plan import ForkSpec
from playhead.experiments.causes.splitting import Part, files_in, joined, parts_of
from playhead.experiments.documents import CauseKind, How, PlaceDocument
from playhead.inspector.context_edits import replacement
from playhead.inspector.conversations import calls_by_step
from playhead.inspector.uses import uses
from playhead.inspector.view import RunView, per_view
from playhead.model.messages import Text, ToolCall, ToolResult
from playhead.model.paths import format_path
from playhead.model.steps import CALLS, Step, is_embedding, response_of, value_of
from playhead.model.values import as_text, plain

_SHORTEST_TRACED = 10  # Characters. A shorter text may be in an earlier step by chance.
_LONGEST_LABEL = 4  # Words that a program writes around a value of a model's.
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_MARGINS = (0, 12, 40, 160)  # Characters around a passage, until it can be told from its likes.


@dataclass(frozen=True, slots=True)
class Source:
    """One text of a model call: a system prompt, a description, a message or a result."""

    text: str
    kind: CauseKind
    path: str
    name: tuple[str, int]  # What it is called in any run of the task: its tool or role, counted.
    step: int | None = None  # A result's own.


@dataclass(frozen=True, slots=True)
class Patch:
    """A new text for a stretch of one source."""

    source: int
    start: int
    end: int
    new: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    """One candidate for the cause, with the edit that tests it."""

    place: PlaceDocument
    how: How
    patches: tuple[Patch, ...] = ()
    flags: dict[str, Any] = field(default_factory=dict)  # Of a fork, where it is no patch.
    part: Part | None = None
    said_at: int | None = None  # The model step whose reply it repeats.

    @property
    def key(self) -> tuple[object, ...]:
        """What the same change has at any step."""
        return (*self.place.values(), *(patch.new for patch in self.patches), str(self.flags))


class Context:
    """What the model was given at one step."""

    def __init__(self, view: RunView, step: Step) -> None:
        self.view, self.step = view, step
        self.call = calls_by_step(view)[step.id]
        firsts: dict[str, Source] = {}
        for source in self._sources():
            firsts.setdefault(source.text, source)  # An edit cannot tell equal texts apart.
        self.sources = [source for source in firsts.values() if source.text.strip()]
        self.parts = [parts_of(source.text) for source in self.sources]
        asked = (part for message in self.call.prompt.messages for part in message.parts)
        self._arguments = [as_text(each.arguments) for each in asked if isinstance(each, ToolCall)]

    def _sources(self) -> Iterator[Source]:
        prompt, seen = self.call.prompt, Counter[str]()
        results = {(u.told.call_id, u.told.text): u for u in uses(self.view)[::-1] if u.told}

        def named(name: str) -> tuple[str, int]:
            seen[name] += 1
            return name, seen[name]

        for tool in prompt.tools:
            for path, text in _descriptions(
                f"tools.{tool.name}", tool.description, tool.parameters
            ):
                yield Source(text, "tool_definition", path, named(path))
        for index, message in enumerate(prompt.messages):
            for part in message.parts:
                if isinstance(part, ToolResult):
                    use = results.get((part.call_id, part.text))
                    name = named(f"tool {use.name if use else part.name}")
                    yield Source(part.text, "result", "result", name, use.n if use else None)
                elif isinstance(part, Text) and message.role == "system":
                    yield Source(part.text, "prompt", "system", named("system"))
                elif isinstance(part, Text):
                    yield Source(part.text, "message", f"messages[{index}]", named(message.role))

    def change(self, index: int, part: Part, patch: Patch | None = None) -> Change:
        """Return the change that drops a part of a source, or else makes this patch for it."""
        source, patch = self.sources[index], patch or Patch(index, part.start, part.end)
        kind, step, said_at = self._origin(source, part)
        path = {"result": "result", "reply": "reply"}.get(kind, source.path)
        for start, end, name in files_in(source.text) if kind in ("prompt", "message") else ():
            if start <= part.start < end:
                program = self.view.run.program
                kind, path = "prompt", name.removeprefix(f"{program.cwd}/" if program else "")
        place: PlaceDocument = {
            "kind": kind,
            "step": step,
            "path": path + format_path(("_", *part.path))[1:],
            "text": part.text,
        }
        how: How = "add" if patch.start == patch.end else "swap" if patch.new else "drop"
        return Change(place, how, (patch,), part=part, said_at=said_at)

    def joined(self, first: Change, second: Change) -> Change | None:
        """Return the change that drops a whole sentence, if these two may drop its halves."""
        if not (first.part and second.part and first.how == second.how == "drop"):
            return None
        if (index := first.patches[0].source) != second.patches[0].source:
            return None
        part = joined(self.sources[index].text, first.part, second.part)
        return self.change(index, part) if part else None

    def _origin(self, source: Source, part: Part) -> tuple[CauseKind, int, int | None]:
        """Return the kind and step at which a part entered the run, and the reply that said it."""
        bare, own = _bare(part.text), _bare(source.text)
        is_short = len(bare) < _SHORTEST_TRACED
        history = [each for each in _history(self.view) if each[0].n <= self.step.n]
        given = (step.n for step, was, _ in history if (own if is_short else bare) in was)
        first = next(given, None) or next(
            (step.n for step, was, _ in history if was and source.kind == "prompt"), self.step.n
        )
        traced = _with_neighbours(source.text, part) if is_short else [bare]
        makers = [
            step
            for step, _, gave in history
            if step.n < first and (gave == own or any(each in gave for each in traced))
        ]
        said_at = next((step.n for step in makers if step.kind == "model"), None)
        if said_at is None and isinstance(part.value, str) and (value := _bare(part.value)):
            # A program may put a model's whole reply into a field.
            replies = (s for s, _, gave in history if s.kind == "model" and gave == value)
            said_at = next((step.n for step in replies if step.n < first), None)
        if source.step is not None:
            return "result", source.step, said_at
        if not makers and source.kind == "message" and (filler := self._filler(part, first)):
            return "reply", filler, filler
        if not makers or source.kind == "tool_definition":
            return source.kind, first, None
        kinds: dict[str, CauseKind] = {"model": "reply", "input": "message"}
        return kinds.get(makers[0].kind, "result"), makers[0].n, said_at

    def _filler(self, part: Part, before: int) -> int | None:
        """Return the step whose reply, or a field of it, fills a template such as `Mood: {}.`"""
        words = _words(part.text)
        own = {message.text for message in self.call.prompt.messages if message.role == "assistant"}
        for step, values in _handed_on(self.view)[::-1]:
            if step.n < before and self.view.reply(step).text not in own:
                rests = (words.replace(value, " ", 1) for value in values if value in words)
                if any(len(rest.split()) <= _LONGEST_LABEL for rest in rests):
                    return step.n
        return None

    def fork(self, base: ForkSpec, changes: Sequence[Change], *, short: bool = False) -> ForkSpec:
        """Return the fork that makes these changes from this step on.

        With `short`, each flag names no more text than it must. Otherwise it names whole texts.
        """
        patches = [patch for change in changes for patch in change.patches]
        texts, wanted = self._patched(()), self._patched(patches)
        pairs = [(old, new) for old, new in zip(texts, wanted, strict=True) if old != new]
        if short:
            shorter = [pair for change in changes for pair in self._pairs(change)]
            pairs = shorter if self._gives(shorter, wanted) else pairs
        flags: dict[str, Any] = {
            "drop": tuple(old for old, new in pairs if not new),
            "replace": tuple(replacement(old, new) for old, new in pairs if new),
        }
        for name, value in (each for change in changes for each in change.flags.items()):
            flags[name] = (*flags.get(name, ()), *value) if isinstance(value, tuple) else value
        return replace(base, at=str(self.step.n), **flags)

    def _patched(self, patches: Sequence[Patch]) -> list[str]:
        texts = [source.text for source in self.sources]
        rests: dict[int, tuple[int, str]] = {}  # For a source: up to where it is done, and as what.
        for patch in sorted(patches, key=lambda each: (-each.start, -each.end)):
            text = texts[patch.source]
            done, rest = rests.get(patch.source, (len(text), ""))
            if patch.end <= done:
                rests[patch.source] = (
                    patch.start,
                    (patch.new or _GAP) + text[patch.end : done] + rest,
                )
        for index, (done, rest) in rests.items():
            joined, *pieces = (texts[index][:done] + rest).split(_GAP)
            for piece in pieces:
                joined = closed_up(joined, piece) if piece else joined
            texts[index] = joined if joined.strip() else ""
        return [*texts, *self._arguments]

    def _pairs(self, change: Change) -> list[tuple[str, str]]:
        """Return the shortest old and new text that make one change and no other."""
        wanted = self._patched(change.patches)
        for patch in change.patches[:1]:
            text = self.sources[patch.source].text
            tries = [(change.place["text"], "")] if change.how == "drop" else []
            for margin in _MARGINS:
                before = re.search(rf"\w*.{{0,{margin}}}$", text[: patch.start][-400:], re.DOTALL)
                after = re.match(rf".{{0,{margin}}}\w*", text[patch.end :], re.DOTALL)
                low, high = (before[0], after[0]) if margin and before and after else ("", "")
                new = low + patch.new + high if patch.new else closed_up(low, high)
                tries.append((low + text[patch.start : patch.end] + high, new))
            for old, new in tries:
                if old.strip() and self._gives([(old, new)], wanted):
                    return [(old, new)]
        return [(a, b) for a, b in zip(self._patched(()), wanted, strict=True) if a != b]

    def _gives(self, pairs: Sequence[tuple[str, str]], wanted: Sequence[str]) -> bool:
        texts = self._patched(())
        for old, new in sorted(pairs, key=lambda pair: not pair[1]):  # As a fork orders them.
            texts = replaced(texts, old, new)
        return all(
            "".join(a.split()).strip("…") == "".join(b.split()).strip("…")
            for a, b in zip(texts, wanted, strict=True)
        )


_GAP = "\U0010ffff"  # No character: it marks where a passage was dropped.


def _descriptions(path: str, description: object, schema: Any) -> Iterator[tuple[str, str]]:
    """Yield the description of a tool, and those of its parameters."""
    if isinstance(description, str):
        yield f"{path}.description", description
    fields = schema.get("properties") if isinstance(schema, dict) else None
    for name, each in fields.items() if isinstance(fields, dict) else ():
        if isinstance(each, dict):
            yield from _descriptions(f"{path}.{name}", each.get("description"), each)


def _bare(text: str) -> str:
    """Return a text without what differs between its forms in JSON, in Python and in prose."""
    text = _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)
    return re.sub(r"""\\[nrt]|[\s"'\\]""", "", text).lower()


def _with_neighbours(text: str, part: Part) -> list[str]:
    """Return a short part's bare text with some of what follows it, and of what comes before."""
    margin = 2 * _SHORTEST_TRACED
    sides = text[part.start : part.end + margin], text[max(part.start - margin, 0) : part.end]
    return [each for each in map(_bare, sides) if len(each) >= margin]


def _words(text: str) -> str:
    """Return a text's words in lower case, each between spaces."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


@per_view
def _handed_on(view: RunView) -> list[tuple[Step, list[str]]]:
    """Return each model step with the words of its reply, and those of each field in it."""
    found: list[tuple[Step, list[str]]] = []
    for step in view.model_steps:
        text = view.reply(step).text
        fields = (str(part.value) for part in parts_of(text) if part.value_at)
        found.append((step, [each for each in map(_words, (text, *fields)) if each.strip()]))
    return found


@per_view
def _history(view: RunView) -> list[tuple[Step, str, str]]:
    """Return each step with the bare text that a model was first given there, and that it gave."""
    by_step, history = calls_by_step(view), []
    for step in view.steps:
        given = gave = ""
        if (call := by_step.get(step.id)) and not is_embedding(step):
            is_new = call.previous is None or call.previous.prompt.tools != call.prompt.tools
            tools = [[tool.description, tool.parameters] for tool in call.prompt.tools if is_new]
            given = json.dumps([tools, *(m.text for m in call.added)], ensure_ascii=False)
            gave = call.reply.text
        elif step.kind in (*CALLS, "input"):
            gave = as_text(plain(value_of(step)))
        elif step.kind == "http" and (response := response_of(step)):
            gave = response.body.read().decode(errors="replace")
        history.append((step, _bare(given), _bare(gave)))
    return history
