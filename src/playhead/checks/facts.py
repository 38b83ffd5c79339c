"""The facts that a check may ask of a run. A check's function is given a `Facts`.

The numbers that a check compares are here too, including those that a longer run could raise.
"""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from playhead.archive.store import Archive
from playhead.checks.sight import why_unseen
from playhead.checks.verdicts import Unknown
from playhead.inspector.documents import step_row
from playhead.inspector.files import file_after, file_at_end, tracked, tree_after, written_by
from playhead.inspector.user_turns import way_around
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, EXCHANGES, Step, response_of
from playhead.model.values import Document, plain
from playhead.replay.policy import targets
from playhead.replay.refusals import describe
from playhead.workspace.file_states import FileState
from playhead.workspace.location import Workspace
from playhead.workspace.snapshots import Snapshots

VALUES = ("output", "result", "stdout", "exit_code", "status", "steps", "tokens", "cost")
FUNCTIONS = ("called", "count", "judge", "file")
NO_SNAPSHOTS = "this run has no snapshots of files: record it with --files DIR"
_MOST_ANCESTORS = 10


class Facts:
    """With a `cut`, anything that the rest of the run could have changed raises `Unknown`.

    With `changed`, the files are a replay's: those on the disk, with these changes.
    """

    def __init__(
        self,
        view: RunView,
        cut: Cut | None,
        judge: Callable[[str], bool],
        workspace: Workspace,
        changed: Mapping[str, FileState] | None = None,
    ) -> None:
        self._workspace, self._changed = workspace, changed
        self._view, self._cut, self._judge = view, cut, judge
        self._steps = view.steps[: cut.steps] if cut else view.steps
        self._unseen: dict[str, str | None] = {}
        self.id = view.run.id

    def __getitem__(self, name: str) -> Any:
        if name not in (*VALUES, *FUNCTIONS, "id"):
            raise KeyError(name)
        return getattr(self, name)

    @property
    def output(self) -> str:
        return self._whole_for("output").output

    @property
    def result(self) -> Any:
        return plain(self._ended.run.result)

    @property
    def stdout(self) -> str:
        stdout = self._view.recording.stdout
        # Of a program that prints only its answer, it is as well known as that answer.
        if self._cut and not (stdout.strip() and stdout.strip() == self.output.strip()):
            raise Unknown(self._cut.reason)
        return stdout

    @property
    def exit_code(self) -> int | None:
        return self._whole_for("exit_code").run.exit_code

    @property
    def status(self) -> str:
        return self._whole_for("status").run.status

    @property
    def steps(self) -> Any:
        count = len(self._steps)
        if not self._is_known("steps"):
            return self._total(count, "steps")
        return Steps(count, lambda: self._rows)

    @property
    def tokens(self) -> Any:
        given, made = self._so_far.input_tokens, self._so_far.output_tokens
        return self._total(None if given is None or made is None else given + made, "tokens")

    @property
    def cost(self) -> Any:
        return self._total(self._so_far.cost_usd, "cost")

    def called(self, name: str, /, **arguments: Any) -> bool:
        return bool(self.count(name, **arguments))

    def count(self, name: str, /, **arguments: Any) -> Any:
        matching = sum(
            all(key in given and given[key] == value for key, value in arguments.items())
            for given in self.calls(name)
        )
        if name not in self._unseen:
            self._unseen[name] = why_unseen(self._view, name, lambda: self._earlier)
        unseen = self._unseen[name]
        return AtLeast(matching, unseen) if unseen else self._total(matching, "calls")

    def judge(self, question: str) -> bool:
        return bool(self._ended) and self._judge(question)

    def file(self, path: str) -> str | None:
        """Return the text of one of the agent's files at the run's end."""
        recording = self._ended.recording
        is_in_snapshot = tracked(recording) or written_by(self._workspace, recording) is None
        if is_in_snapshot and self._changed is None:
            data = Snapshots(self._workspace).read(self._tree, path)
        else:
            try:
                if self._changed is None:
                    data = file_at_end(self._workspace, recording, path)
                else:
                    data = file_after(self._changed, recording, path)
            except PlayheadError as error:
                raise Unknown(error.message) from None
        return None if data is None else data.decode(errors="replace")

    @cached_property
    def files(self) -> Path:
        """A directory of them all, which lasts as long as this object."""
        self._scratch = tempfile.TemporaryDirectory(prefix="playhead-check-")
        directory = Path(self._scratch.name, "files")
        Snapshots(self._workspace).restore(self._tree, str(directory), f"{directory}.index")
        return directory

    @cached_property
    def _earlier(self) -> list[Step]:
        """The steps of the runs that this one was forked from, as far as they are here."""
        steps, run = list[Step](), self._view.run
        with suppress(PlayheadError):
            for _ in range(_MOST_ANCESTORS):
                if run.parent_run:
                    parent = Archive.open(self._workspace).load(run.parent_run)
                    steps, run = [*steps, *parent.steps], parent.run
        return steps

    @property
    def _tree(self) -> str:
        if tracked(self._view.recording) is None:
            raise Unknown(NO_SNAPSHOTS)
        return tree_after(self._ended.recording, None)

    def calls(self, name: str) -> list[dict[str, Any]]:
        """Return the arguments of each call of a tool so far, blocked ones included."""
        given = [
            plain(step.detail.arguments)
            for step in self._steps
            if step.kind in CALLS and step.name == name
        ]
        run, models = self._view.run, self._view.model_steps
        # `--only-step` ends on a reply, with no program to make the calls that it asks for.
        if run.parent_run and not run.program and models and models[-1] is self._steps[-1]:
            given += [
                c.arguments for c in self._view.reply(models[-1]).tool_calls if c.name == name
            ]
        return [each if isinstance(each, dict) else {} for each in given]

    @property
    def _ended(self) -> RunView:
        if self._cut:
            raise Unknown(self._cut.reason)
        return self._view

    @cached_property
    def _so_far(self) -> RunView:
        if not self._cut:
            return self._view
        figures = {step.id: self._view.figures(step) for step in self._view.model_steps}
        return RunView(replace(self._view.recording, steps=self._steps), figures)

    def _is_known(self, fact: str) -> bool:
        return self._cut is None or fact in self._cut.known

    def _whole_for(self, fact: str) -> RunView:
        return self._view if self._is_known(fact) else self._ended

    def _total(self, value: float | None, what: str) -> Any:
        if self._cut and not self._is_known(what):
            return AtLeast(value or 0, self._cut.reason)
        if value is None and self._view.model_steps:
            raise Unknown(f"no figure for this run's {what}")
        return value or 0

    @cached_property
    def _rows(self) -> list[Document]:
        return [Document(step_row(self._view, step), **self._content(step)) for step in self._steps]

    def _content(self, step: Step) -> dict[str, Any]:
        if step.kind not in EXCHANGES:
            return {"input": plain(step.detail.arguments), "output": plain(step.detail.value)}
        reply = self._view.reply(step)
        calls = [Document(id=c.id, name=c.name, arguments=c.arguments) for c in reply.tool_calls]
        return {"input": None, "output": Document(text=reply.text, tool_calls=calls)}


# Numbers that a check compares: those that may still grow, and the count of steps.


class AtLeast:
    """A total in a run that was cut short. It answers only what no later step could change."""

    def __init__(self, least: float, why: str) -> None:
        self._least, self._why = least, why

    def _settled(self, settled: bool, answer: bool) -> bool:
        return answer if settled else self._unknown()

    def _unknown(self, *_: object) -> NoReturn:
        raise Unknown(self._why)

    def __gt__(self, other: float) -> bool:
        return self._settled(self._least > other, True)

    def __ge__(self, other: float) -> bool:
        return self._settled(self._least >= other, True)

    def __lt__(self, other: float) -> bool:
        return not self >= other

    def __le__(self, other: float) -> bool:
        return not self > other

    def __eq__(self, other: Any) -> bool:
        return not self > other

    def __bool__(self) -> bool:
        return self > 0

    def __repr__(self) -> str:
        return f"at least {self._least}"

    __str__ = __len__ = __iter__ = __getitem__ = _unknown


class Steps(int):
    """Both `steps < 10` and `any(step.stale for step in steps)` are natural to write."""

    _load: Callable[[], Sequence[Any]]

    def __new__(cls, count: int, load: Callable[[], Sequence[Any]]) -> Steps:
        steps = super().__new__(cls, count)
        steps._load = load
        return steps

    def __len__(self) -> int:
        return int(self)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._load())

    def __getitem__(self, index: Any) -> Any:
        return self._load()[index]


# Whether a trial got as far as the program would have gone by itself.


@dataclass(frozen=True, slots=True)
class Cut:
    """The point from which a trial may not be what the program would really have done."""

    reason: str
    steps: int  # How many steps it made on its own merits.
    known: frozenset[str] = frozenset()  # The facts that stand all the same.
    hint: str | None = None
    provider_error: str | None = None


# What stands if only the receipt of a late write was made up.
_DESPITE_RECEIPTS = frozenset({"calls", "steps", "tokens", "cost", "status", "exit_code"})
_MOST_SAID = 300  # Characters of a provider's error.


def cut_short(view: RunView, late_writes: Sequence[Step] = ()) -> Cut | None:
    """Return the first point at which a trial stopped or was misinformed, or None.

    `late_writes` were not made and got a recorded result, but the checks are about earlier steps.
    """
    passed_over = {step.id for step in late_writes}
    cuts = [_lost(view), _misinformed(view, passed_over), _stopped(view)]
    if first := min(filter(None, cuts), key=lambda cut: cut.steps, default=None):
        return first
    if not late_writes:
        return None
    write = late_writes[0]
    is_last = all(step.n < write.n for step in view.model_steps)
    return Cut(
        f"{write.name} was not called, and the check may depend on what it would have done",
        len(view.steps),
        _DESPITE_RECEIPTS | ({"output"} if is_last else set()),
        f"To answer {write.name} yourself: --stub {shlex.quote(targets(write)[0])}=VALUE",
    )


def after_changed_reply(turn: Step) -> Cut:
    """Return the cut at a recorded user's turn that answered another reply."""
    return Cut(
        "the user's recorded turn answered another reply than the agent now gave",
        turn.n - (turn.kind == "model"),  # Such a step has the turn, and its answer too.
        hint=f"a recorded turn of the user's may not fit the new reply.\n  {way_around(turn)}",
    )


def _stopped(view: RunView) -> Cut | None:
    run = view.run
    if run.status in ("ok", "error"):
        return None
    blocked = next((step for step in view.steps if step.status == "blocked"), None)
    if blocked:
        return Cut(f"blocked at {describe(blocked)}", len(view.steps))
    why = (run.reason or "").partition("\n")[0]
    return Cut(f"{run.status}: {why}" if why else run.status, len(view.steps))


def _misinformed(view: RunView, passed_over: Set[str]) -> Cut | None:
    """Return a cut at the first step whose result may be out of date."""
    for step in view.steps:
        if step.extra.get("lost_memory"):
            lacks = f"lacks what {step.name} changed in the program's memory"
            return Cut(f"{lacks}: it could not run again", step.n)
        if step.stale and step.kind == "input":  # Its very prompt is another.
            return after_changed_reply(step)
        if step.stale and step.id not in passed_over:
            reason = f"used a stale result of {step.name}: a write before it went differently"
            hint = (
                f"{step.name} may have given an outdated result. To answer it yourself: --stub "
                f'{shlex.quote(targets(step)[0])}=VALUE. Class tools that only read as "read" '
                "under [tools] in playhead.toml."
            )
            return Cut(reason, step.n, hint=hint)
    return None


def _lost(view: RunView) -> Cut | None:
    """Return a cut at the first live model call that failed, unless a later call made up for it."""
    for step in view.model_steps:
        trouble = _trouble(view, step) if step.origin == "live" else None
        if trouble and not _is_made_up_for(view, step):
            said = " ".join(trouble.split())[:_MOST_SAID]
            return Cut(f"lost to a provider error: {said}", step.n, provider_error=said)
    return None


def _is_made_up_for(view: RunView, failed: Step) -> bool:
    """Return whether the program got over a failed call.

    A request that was refused is the program's to mend. After an outage, only the same question
    makes up for it: a program that goes on without the reply takes a way that no model chose.
    """
    response = response_of(failed)
    is_refused = response is not None and response.status in (400, 413, 422)
    later = (s for s in view.model_steps if (s.started_at or 0) >= (failed.ended_at or 0))
    return any(
        is_refused or view.prompt(step).messages == view.prompt(failed).messages
        for step in later
        if step.status == "ok" and not _trouble(view, step)
    )


def _trouble(view: RunView, step: Step) -> str | None:
    response = response_of(step)
    if response and response.status >= 400:
        status = f"HTTP {response.status}"
        said = (view.reply(step).error or "").removeprefix(status).lstrip(": ")
        return f"{status}: {said}" if said else status
    if step.error and step.status == "error":
        return None if "Cancelled" in step.error.type else str(step.error)
    return view.reply(step).error
