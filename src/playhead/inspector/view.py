"""Views of a loaded run and of a whole session, with their tree of steps and its meaning.

A session, `session:ID`, is shown as one run, in which each turn is a span around its own run's
steps. `per_view` caches an analysis for as long as its view lives.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar, get_args
from weakref import WeakKeyDictionary

from playhead.archive.summary import RunFilter
from playhead.archive.usage import ParsedRun
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording, Run
from playhead.model.steps import (
    Invocation,
    Kind,
    Step,
    StepExtra,
    Tree,
    is_embedding,
    is_proxied,
    new_step,
    with_detail,
)

if TYPE_CHECKING:
    from playhead.archive.store import Archive


_REF = re.compile(r"(?P<kind>[a-z]+)(?::(?P<name>.*?))?(?:#(?P<nth>[0-9]{1,9}))?", re.DOTALL)
_MOST_LISTED = 12
SESSION = "session:"  # With its id after it, this names a whole conversation.


class RunView(ParsedRun):
    """`RunView(recording)` needs no archive. Prompts, replies and costs come from `ParsedRun`."""

    @classmethod
    def load(cls, archive: Archive, ref: str) -> RunView:
        if ref.startswith(SESSION):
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
    def first_call(self) -> Step | None:
        """The first call of a chat model. Of a coding CLI's, it is not one for a title or quota."""
        chats = [step for step in self.model_steps if not is_embedding(step)]
        mains = (step for step in chats if not is_proxied(step) or self.prompt(step).tools)
        return next(mains, None) or next(iter(chats), None)

    @cached_property
    def output(self) -> str:
        """The last text that a model gave."""
        texts = (self.reply(step).text for step in reversed(self.model_steps))
        return next(filter(None, texts), "")

    def step(self, ref: str | int) -> Step:
        """Find a step by its number, or as `model#3`, `tool:NAME`, `tool:NAME#2` or `state`."""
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
        """Return how a user would name this step, other than by its number."""
        alike = self._by_name[_selector_name(step)]
        nth = next(nth for nth, other in enumerate(alike, 1) if other.id == step.id)
        return _selector_name(step) + (f"#{nth}" if len(alike) > 1 or step.kind == "model" else "")

    def children(self, step: Step | None) -> tuple[Step, ...]:
        """Return the steps directly inside one. For None, return the top level and orphans."""
        return tuple(self._children.get(step.id if step else None, ()))

    def ancestors(self, step: Step) -> Iterator[Step]:
        return self.tree.ancestors(step)

    def agent(self, step: Step) -> str:
        return self.tree.agent(step)

    def walk(self) -> Iterator[tuple[Step, int]]:
        """Yield every step with its depth, each before those inside it."""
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
        by_name: dict[str, list[Step]] = {}
        for step in self.steps:
            by_name.setdefault(_selector_name(step), []).append(step)
        return by_name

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


def _selector_name(step: Step) -> str:
    named = step.kind in ("tool", "retrieval", "process", "agent", "span")
    return f"{step.kind}:{step.name}" if named else step.kind


# A conversation as one run: `session:ID`. Each turn is a span around the steps of its own run.

_TURN = re.compile(r"turn[#: ]?([0-9]{1,9})")
_WORST_FIRST = ("running", "diverged", "blocked", "error", "interrupted", "ok")


class SessionView(RunView):
    def __init__(self, session: str, turns: Sequence[RunView]) -> None:
        self.session, self.turns = session, tuple(turns)
        steps = [step for at, turn in enumerate(turns, 1) for step in _steps(at, turn)]
        recording = Recording(
            run=_run(session, turns),
            steps=tuple(replace(step, n=n) for n, step in enumerate(steps, 1)),
            printed=tuple(each for turn in turns for each in turn.recording.printed),
        )
        figures = {_id(t, step.id): t.figures(step) for t in turns for step in t.model_steps}
        super().__init__(recording, figures)
        self.step_labels = {_id(t, k): v for t in turns for k, v in t.step_labels.items()}

    def step(self, ref: str | int) -> Step:
        """Find a step, counting through the whole session. `turn#3` is a step too."""
        found = _TURN.fullmatch(str(ref).strip())
        if found and not 1 <= int(found[1]) <= len(self.turns):
            raise PlayheadError(
                f"Session {self.session} has no turn {found[1]}.",
                f"It has turns 1 to {len(self.turns)}.",
            )
        return self.children(None)[int(found[1]) - 1] if found else super().step(ref)

    def place(self, step: Step) -> tuple[int, Step | None]:
        """Return the index of a step's turn, and the step in that run, or None for a turn."""
        run_id, _, step_id = step.id.partition("/")
        index = next(at for at, turn in enumerate(self.turns) if turn.run.id == run_id)
        return index, self.turns[index].by_id.get(step_id)

    def number(self, index: int, n: int) -> int:
        """Return the session's number for step `n` of a turn."""
        return self.children(None)[index].n + n


def load_session(archive: Archive, session: str) -> SessionView:
    """Load a session's turns. Forks of single turns share its id, and are left out."""
    found = archive.runs(RunFilter(session=session, limit=None))[::-1]
    recorded = [run.id for run in found if not run.parent_run]
    turns = [RunView.load(archive, run_id) for run_id in recorded or [run.id for run in found]]
    if not recorded:
        turns = [turn for turn in turns if "earlier_turns" in turn.run.extra]
        shared = turns[0].run.extra["earlier_turns"] if turns else ()
        turns[:0] = [RunView.load(archive, run_id) for run_id in shared]
    if not turns:
        raise PlayheadError(
            f"There is no session {session!r} in {archive.place}.",
            "`playhead list` shows each run's session.",
        )
    return SessionView(session, turns)


def question(turn: RunView) -> str:
    """Return what the user said in a turn."""
    messages = turn.prompt(turn.model_steps[0]).messages if turn.model_steps else ()
    return messages[-1].text if messages and messages[-1].role == "user" else ""


def _id(turn: RunView, step_id: str | None) -> str:
    return f"{turn.run.id}/{step_id or ''}"


def _steps(number: int, turn: RunView) -> Iterator[Step]:
    run, extra = turn.run, StepExtra(turn=number)
    if "said_by" in run.extra:
        extra["said_by"] = run.extra["said_by"]
    if run.extra.get("reply_changed"):
        extra["reply_changed"] = True
    yield new_step(
        id=_id(turn, None),
        kind="span",
        name=f"turn {number}",
        detail=Invocation(value=run.result),
        status="ok" if run.status == "ok" else "incomplete" if run.status == "running" else "error",
        started_at=run.started_at,
        ended_at=run.ended_at,
        intent=question(turn) or run.name,
        extra=extra,
    )
    for step in turn.steps:
        detail = step.detail
        if isinstance(detail, Invocation) and detail.asked_by:
            detail = replace(detail, asked_by=_id(turn, detail.asked_by))
        parent = step.parent if step.parent in turn.by_id else None
        yield with_detail(step, detail, id=_id(turn, step.id), parent=_id(turn, parent))


def _run(session: str, turns: Sequence[RunView]) -> Run:
    first, last = turns[0].run, turns[-1].run
    worst = min((turn.run for turn in turns), key=lambda run: _WORST_FIRST.index(run.status))
    forked = next(turn.run for turn in turns if turn.run.session == session)  # If it is a fork.
    shared = sum(len(turn.steps) + 1 for turn in turns if turn.run.session != session)
    return Run(
        id=SESSION + session,
        name=f"{len(turns)} turn{'s' * (len(turns) != 1)}",
        status=worst.status,
        started_at=forked.started_at,
        ended_at=last.ended_at,
        exit_code=last.exit_code,
        parent_run=forked.parent_run and SESSION + session.rpartition("~")[0],
        parent_step=forked.parent_step and shared + 1 + forked.parent_step,
        session=session,
        user=first.user,
        tags=first.tags,
        result=last.result,
        reason=worst.reason,
        problems=tuple(problem for turn in turns for problem in turn.run.problems),
        program=last.program,
        imported=last.imported,
        environment=last.environment,
        edits=forked.edits,
    )


# Works a thing out once for each view, and lets it go with the view.

_Value = TypeVar("_Value")


def per_view(function: Callable[[RunView], _Value]) -> Callable[[RunView], _Value]:
    """Cache a function's result for each view.

    The result must not refer to the view, or neither would ever be freed.
    """
    known: WeakKeyDictionary[RunView, _Value] = WeakKeyDictionary()

    @wraps(function)
    def remembered(view: RunView) -> _Value:
        if view not in known:
            known[view] = function(view)
        return known[view]

    return remembered
