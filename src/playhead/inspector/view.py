"""A loaded run, with its tree and the meaning of its steps."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from playhead.archive.meaning import Meaning
from playhead.model.errors import PlayheadError
from playhead.model.steps import Kind, Step
from playhead.model.tree import Tree

if TYPE_CHECKING:
    from playhead.archive.store import Archive

_REF = re.compile(r"(?P<kind>[a-z]+)(?::(?P<name>.*?))?(?:#(?P<nth>[0-9]{1,9}))?", re.DOTALL)
_MOST_LISTED = 12
SESSION = "session:"  # With its id after it, this names a whole conversation.


class RunView(Meaning):
    """`RunView(recording)` needs no archive. Prompts, replies and costs come from `Meaning`."""

    @classmethod
    def load(cls, archive: Archive, ref: str) -> RunView:
        if ref.startswith(SESSION):
            from playhead.inspector.sessions import load_session

            return load_session(archive, ref.removeprefix(SESSION))
        stored = archive.stored(archive.resolve(ref))
        view = cls(stored.recording, stored.figures)
        view.summary = stored.summary
        view.step_labels = stored.step_labels
        return view

    @cached_property
    def step_labels(self) -> dict[str, dict[str, Any]]:
        """By the step's id. Only an archive has any."""
        return {}

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.steps)

    @property
    def by_id(self) -> dict[str, Step]:
        return self.tree.by_id

    @cached_property
    def output(self) -> str:
        """The last text that a model gave."""
        texts = (self.reply(step).text for step in reversed(self.model_steps))
        return next(filter(None, texts), "")

    def step(self, ref: str | int) -> Step:
        """By its number, or as `model#3`, `tool:NAME`, `tool:NAME#2`, `input#2`, `state`..."""
        text = str(ref).strip()
        if re.fullmatch("[0-9]{1,9}", text):
            if 1 <= int(text) <= len(self.steps):
                return self.steps[int(text) - 1]
        elif (found := _REF.fullmatch(text)) and found["kind"] in get_args(Kind):
            alike = [step for step in self.steps if step.kind == found["kind"]]
            if found["name"] is not None:
                alike = [step for step in alike if self.name(step) == found["name"]]
            if 1 <= (nth := int(found["nth"] or 1)) <= len(alike):
                return alike[nth - 1]
        raise PlayheadError(f"Run {self.run.id} has no step {text!r}.", self._what_there_is())

    def ref(self, step: Step) -> str:
        """How a user would name this step, other than by its number."""
        alike = self._by_name[_family(step)]
        nth = next(nth for nth, other in enumerate(alike, 1) if other.id == step.id)
        return _family(step) + (f"#{nth}" if len(alike) > 1 or step.kind == "model" else "")

    def children(self, step: Step | None) -> tuple[Step, ...]:
        """The steps directly inside one. For None, the top level, which takes in orphans."""
        return tuple(self._children.get(step.id if step else None, ()))

    def ancestors(self, step: Step) -> Iterator[Step]:
        return self.tree.ancestors(step)

    def agent(self, step: Step) -> str:
        return self.tree.agent(step)

    def walk(self) -> Iterator[tuple[Step, int]]:
        """Every step with its depth, each before those inside it."""
        todo = [(step, 0) for step in reversed(self.children(None))]
        while todo:
            step, depth = todo.pop()
            yield step, depth
            todo += [(child, depth + 1) for child in reversed(self.children(step))]

    @cached_property
    def _children(self) -> dict[str | None, list[Step]]:
        children: dict[str | None, list[Step]] = {}
        for step in self.steps:
            parent = self.tree.parent(step)
            children.setdefault(parent.id if parent else None, []).append(step)
        return children

    @cached_property
    def _by_name(self) -> dict[str, list[Step]]:
        families: dict[str, list[Step]] = {}
        for step in self.steps:
            families.setdefault(_family(step), []).append(step)
        return families

    def _what_there_is(self) -> str:
        if not self.steps:
            return "It has no steps at all."
        names = [
            name if len(alike) == 1 else f"{name}#1 to #{len(alike)}"
            for name, alike in self._by_name.items()
        ]
        more = ", ..." if names[_MOST_LISTED:] else ""
        return (
            f"It has steps 1 to {len(self.steps)}: {', '.join(names[:_MOST_LISTED])}{more}.\n"
            f"  To see them: playhead show {self.run.id}"
        )


def _family(step: Step) -> str:
    named = step.kind in ("tool", "retrieval", "process", "agent", "span")
    return f"{step.kind}:{step.name}" if named else step.kind
