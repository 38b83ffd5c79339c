"""The ledger of the calls that were really made, so that no run of a tree repeats a write.

A tree is a recording with all its forks, and their forks. Trials, the branches of a chat and the
starts of a debug session are such forks. The ledger is read from their steps, and has no file.

A call that was blocked, stubbed, stopped at a breakpoint or run in the sandbox was not made. One
whose result was edited afterwards was. Requests that differ only in their headers count as the
same.
"""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from playhead.archive.summary import RunFilter, RunSummary
from playhead.model.errors import NoSuchRun
from playhead.model.runs import Recording
from playhead.model.steps import (
    EXCHANGES,
    TOOLS,
    Raised,
    Step,
    asker_of,
    class_of,
    with_detail,
)
from playhead.replay import inference, refusals
from playhead.replay.plan import Call, Decision, Live, Plan, Refuse, Reuse
from playhead.replay.policy import targets, writes
from playhead.replay.progress import Progress
from playhead.replay.tape import Tape, kind_and_name
from playhead.replay.writes import places_written, surely_writes
from playhead.workspace.location import Workspace, locked

if TYPE_CHECKING:
    from playhead.archive.store import Archive

_MADE_UP = ("edited", "stubbed")
_LONGEST_WAIT = 300  # Seconds for which a run waits for another to finish the same call.


class OpenRun(Protocol):
    """The journal of the run that asks the ledger."""

    run_id: str

    @property
    def is_open(self) -> bool: ...

    def note(self, **fields: Any) -> None: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Made:
    """A call that really ran, with the outcome that it really had."""

    run: str
    step: Step  # Incomplete if it was cut off, or is still running.
    is_running: bool
    is_trusted: bool
    calls: Sequence[Step]  # All of its run's, however they were answered.
    place: int  # Among those.

    @property
    def earlier(self) -> Sequence[Step]:
        return self.calls[: self.place]

    @property
    def has_outcome(self) -> bool:
        return self.step.status in ("ok", "error")


@dataclass(frozen=True, slots=True)
class Match:
    """The call of another run that a call would repeat."""

    made: Made
    is_stale: bool  # Other writes came before it than have come before this call.


class RunTree:
    """Reads what the runs of one tree have really done. `member` is the id of any of them."""

    def __init__(self, workspace: Workspace, member: str) -> None:
        self.workspace, self._member = workspace, member
        self._read: dict[str, list[Made]] = {}  # Of the runs that have ended.

    def remember(self, recording: Recording) -> None:
        """Take an ended run from memory, where nothing is redacted. Its reads count too."""
        self._read[recording.run.id] = list(_made_by(recording, with_reads=True))

    def made(self, without: str) -> list[Made]:
        """Return the calls that all runs but one have made by now."""
        from playhead.archive.ingest import waiting

        if news := waiting(self.workspace).keys() - {without}:
            self._archive.ingest(news)
        found = []
        for run_id, is_running in self._runs().items():
            if run_id == without:
                continue
            if (calls := self._read.get(run_id)) is None:
                calls = list(_made_by(self._archive.load(run_id), with_reads=False))
                if not is_running:
                    self._read[run_id] = calls
            found += calls
        return found

    @cached_property
    def lineage(self) -> list[str]:
        """The ids of the member, its parent, and so on up to the root."""
        line = [self._member]
        while (run := self._summary(line[-1])) and run.parent_run and run.parent_run not in line:
            line.append(run.parent_run)
        return line

    @cached_property
    def _archive(self) -> Archive:
        from playhead.archive.store import Archive

        return Archive.open(self.workspace)

    def _summary(self, run_id: str) -> RunSummary | None:
        try:
            return self._archive.summary(run_id)
        except NoSuchRun:  # It was deleted. Its forks still name it.
            return None

    def _runs(self) -> dict[str, bool]:
        """Return the ids of the tree's runs, and whether each is running."""
        todo = [self.lineage[-1]]
        root = self._summary(todo[0])
        found = {root.id: root.status == "running"} if root else {}
        while todo:
            for fork in self._archive.runs(RunFilter(parent_run=todo.pop(), limit=None)):
                if fork.id not in found:
                    found[fork.id] = fork.status == "running"
                    todo.append(fork.id)
        return found


class Ledger:
    """Tells one run which of its calls another run has made, and stores which it makes itself."""

    def __init__(self, tree: RunTree, transcript: OpenRun) -> None:
        self._tree, self._transcript = tree, transcript
        self._calls: dict[str, Step] = {}  # This run's, in order.
        self._answered: dict[str, Step] = {}  # Those that stand for a call of another run.
        self._running: list[str] = []
        transcript.note(extra={"running": []})

    def note(self, call: Call, decision: Decision) -> None:
        """Take in how a call is answered. One that really runs is stored before it starts."""
        step = call.step
        if isinstance(decision, Refuse) or not _is_counted(step):
            return
        known = decision.outcome if isinstance(decision, Reuse) else decision.recorded
        if known and not isinstance(decision, Live) and not _never_ran(known):
            self._answered[step.id] = step
        if isinstance(decision, Reuse):
            step = _as_answered(step, decision.outcome.origin, decision.outcome.detail.sent)
        else:
            step = _as_answered(step, decision.origin, getattr(decision, "arguments", None))
        self._calls[step.id] = step
        if isinstance(decision, Live) and decision.access != "sandbox":
            self._running.append(step.id)
            self._transcript.note(extra={"running": list(self._running)})

    def ended(self, step_id: str) -> None:
        """Note that a call has its outcome."""
        self._running = [each for each in self._running if each != step_id]

    def find(self, plan: Plan, call: Call) -> Match | None:
        """Return the call of another run that this one would repeat, if there is one."""
        return self._find(plan, call, self._others(), only_in_forks=False)

    def _others(self) -> Iterator[Made]:
        """Yield the calls of the other runs, which are read only once the first is asked for."""
        yield from self._tree.made(self._transcript.run_id)

    def _find(
        self, plan: Plan, call: Call, others: Iterable[Made], *, only_in_forks: bool
    ) -> Match | None:
        """Return the one of `others` that a call would repeat.

        A program may mean to make one call twice. So the second is a repeat only if it has been
        made twice. `only_in_forks` leaves out the runs that this one descends from.
        """
        step, tape = call.step, plan.tape
        if call.attempt or call.stays_inside or not _is_counted(step):
            return None
        same = [made for made in others if _is_same(tape, made.step, step)]
        turns = [sum(_is_same(tape, each, step) for each in made.earlier) for made in same]
        own = [each for each in self._answered.values() if each.id != step.id]
        turn = sum(_is_same(tape, each, step) for each in own)
        if turn >= len(same) or turn > max(turns):
            return None
        earlier = [each for each in self._calls.values() if each.id != step.id]
        ranked = [
            (Match(made, _is_stale(tape, made, earlier)), its_turn == turn)
            for made, its_turn in zip(same, turns, strict=True)
            if not (only_in_forks and made.run in self._tree.lineage)
        ]
        return max(ranked, key=lambda pair: _rank(*pair))[0] if ranked else None

    @contextmanager
    def alone(self, plan: Plan, call: Call) -> Iterator[list[Made]]:
        """Keep other runs from starting a write, once none is in the middle of this same call.

        Yield the calls that they have made by then.
        """
        deadline = time.monotonic() + _LONGEST_WAIT
        while True:
            with locked(self._tree.workspace.journals):
                others = list(self._others())
                is_busy = any(
                    made.is_running and _is_same(plan.tape, made.step, call.step) for made in others
                )
                if not is_busy or not self._transcript.is_open or time.monotonic() > deadline:
                    yield others
                    return
            time.sleep(0.1)

    def spare(
        self, plan: Plan, progress: Progress, call: Call, decision: Decision, others: list[Made]
    ) -> Decision:
        """Return a fork's decision, or a reuse if another run has made the write already.

        `others` is what `alone` gives. A stale call runs if it may, unless it is a declared write.
        """
        if not would_write(plan, progress, call, decision):
            return decision
        recorded, is_declared = decision.recorded, class_of(call.step) == "write"
        is_on_tape = recorded is not None and recorded.status in ("ok", "error")
        if isinstance(decision, Live) and decision.arguments is not None:
            match = self._find_changed(plan, call, decision, others)
        else:
            match = self._find(plan, call, others, only_in_forks=is_on_tape and not is_declared)
        if match is None:
            return decision
        made = match.made
        is_its_own = is_on_tape and made.run in self._tree.lineage
        if isinstance(decision, Live) and "files" in plan.tape.recording.run.extra:
            is_inside = (
                is_its_own and recorded and "outside" not in places_written(plan.tape, recorded)
            )
            if is_inside or _has_process(made.step):
                return decision  # With snapshots, it works on this run's own copy of the files.
        if is_its_own or (_has_process(made.step) and progress.changed_files):
            match = replace(match, is_stale=True)
        if isinstance(decision, Live) and match.is_stale and not is_declared:
            return decision
        return in_place_of(plan, progress, call, decision, match)

    def _find_changed(self, plan: Plan, call: Call, live: Live, others: list[Made]) -> Match | None:
        """Return the write that another fork has made with the arguments that an edit gives."""
        tape = plan.tape
        if not (live.recorded and surely_writes(tape, live.recorded)):
            return None  # A look-up is meant to be tried again.
        wanted = _as_run(_as_answered(call.step, live.origin, live.arguments))
        same = [
            Match(made, is_stale=False)
            for made in others
            if made.run not in self._tree.lineage and _is_same(tape, _as_run(made.step), wanted)
        ]
        return max(same, key=lambda match: _rank(match, True), default=None)


def would_write(plan: Plan, progress: Progress, call: Call, decision: Decision) -> bool:
    """Return whether a decision runs or blocks a write that the user has not asked to repeat."""
    step, recorded = call.step, decision.recorded
    if isinstance(decision, Live):
        is_open = decision.access == "real"
    else:
        is_open = isinstance(decision, Refuse) and decision.target is not None
    if not (is_open and writes(step) and step.controlled) or is_a_tools_own(progress, step):
        return False
    is_around_anchor = recorded is not None and recorded.id in plan.around_anchor
    return not is_around_anchor and plan.policy.rerun.isdisjoint(targets(step))


def is_a_tools_own(progress: Progress, step: Step) -> bool:
    """Return whether the step is a request or a process of a tool that is really running."""
    return step.kind not in TOOLS and progress.tree.scope(step) in progress.running


def in_place_of(
    plan: Plan, progress: Progress, call: Call, decision: Decision, match: Match
) -> Reuse | Refuse:
    """Answer a call with the outcome that it had in another run, or refuse it if none is known."""
    step, made = call.step, match.made
    # A run from elsewhere could name any module in a value.
    is_usable = made.is_trusted or not plan.tape.recording.run.is_trusted
    if not (made.has_outcome and is_usable):
        why = f"was made in run {made.run}, which came from elsewhere"
        if not made.has_outcome:
            state = "is still running" if made.is_running else "was cut off"
            why = f"{state} in run {made.run}, and may have written already"
        return refusals.made_before(step, why)
    return Reuse(
        recorded=decision.recorded,
        outcome=replace(made.step, id=""),  # It is no step of the tape.
        stale=match.is_stale,
        body=inference.skipping(plan, progress, step, made.step),
        made_in=made.run,
        forks=True,
    )


# Reads a run's steps.


def writes_of(recording: Recording) -> list[Step]:
    """Return the writes that a run has really made or begun, without those inside another."""
    made = [each.step for each in _made_by(recording, with_reads=False)]
    ids = {step.id for step in made}
    return [step for step in made if step.parent not in ids]


def _made_by(recording: Recording, *, with_reads: bool) -> Iterator[Made]:
    run = recording.run
    running = run.extra.get("running")
    calls: list[Step] = []
    for step in filter(_is_counted, recording.steps):
        # With no list, the run had no controller to hold a call back.
        never_started = running is not None and step.id not in running
        if step.status == "blocked" or (step.status == "incomplete" and never_started):
            continue
        if with_reads or writes(step):
            for real in _real_outcomes(step):
                yield Made(
                    run=run.id,
                    step=real,
                    is_running=run.status == "running" and step.status == "incomplete",
                    is_trusted=run.is_trusted,
                    calls=calls,
                    place=len(calls),
                )
        calls.append(step)


def _real_outcomes(step: Step) -> list[Step]:
    """Return the step as it really came out, once for each set of arguments that it ran with.

    An edit or a retry replaces an outcome that is real all the same.
    """
    replaced = step.extra.get("replaced", ())
    is_outside = not step.extra.get("sandboxed")
    if not replaced and (not is_outside or "made_in" in step.extra):
        return []
    if step.kind in EXCHANGES:
        return [step] if step.origin in ("live", "imported") else []
    real: dict[str, Step] = {}
    earlier = [_as_it_was(step, was) for was in replaced if not was.get("sandboxed")]
    for each in (*earlier, step) if is_outside else earlier:
        assert each.kind not in EXCHANGES
        arguments = json.dumps(each.detail.arguments, sort_keys=True)
        # `edited` is a call with changed arguments, or else an edit of the outcome before it.
        is_first_with_these = each.detail.sent is not None and arguments not in real
        if each.origin in ("live", "imported") or (each.origin == "edited" and is_first_with_these):
            real[arguments] = each
    return list(real.values())


def _as_it_was(step: Step, was: dict[str, Any]) -> Step:
    assert step.kind not in EXCHANGES
    sent = None if was["arguments"] == step.detail.asked else was["arguments"]
    error = Raised(**was["error"]) if was["error"] else None
    detail = replace(step.detail, sent=sent, value=was["value"])
    return with_detail(
        step, detail, error=error, origin=was["origin"], status="error" if error else "ok"
    )


def _is_counted(step: Step) -> bool:
    is_plumbing = step.extra.get("on_import") or step.extra.get("sign_in")
    return step.controlled and (step.kind in TOOLS or writes(step)) and not is_plumbing


def _never_ran(step: Step) -> bool:
    """Return whether a step's outcome was made up, or it has none."""
    if step.status not in ("ok", "error"):
        return True
    return step.origin in _MADE_UP and step.detail.sent is None and not step.extra.get("replaced")


def _as_answered(step: Step, origin: Any, arguments: Any) -> Step:
    if step.kind in EXCHANGES:
        return replace(step, origin=origin)
    sent = arguments and {**step.detail.asked, **arguments}
    return replace(step, origin=origin, detail=replace(step.detail, sent=sent or None))


# Compares calls.


def _is_same(tape: Tape, made: Step, call: Step) -> bool:
    """Return whether a call asks what another was asked, or what that one was run with."""
    if kind_and_name(made) != kind_and_name(call) or targets(made) != targets(call):
        return False
    return tape.asks_the_same(made, call) or (
        made.detail.sent is not None and tape.asks_the_same(_as_run(made), call)
    )


def _as_run(step: Step) -> Step:
    if step.kind in EXCHANGES or step.detail.sent is None:
        return step
    return replace(step, detail=replace(step.detail, asked=step.detail.sent, sent=None))


def _is_stale(tape: Tape, made: Made, earlier: Sequence[Step]) -> bool:
    """Return whether the writes before a call differ from those before the one that was made.

    Calls of one reply have no order between them, so those of its own reply may be missing.
    """
    reply = asker_of(made.step)
    before = [step for step in made.earlier if not reply or asker_of(step) != reply]
    ours = _writes_among(tape, earlier)
    return not _writes_among(tape, before) <= ours <= _writes_among(tape, made.earlier)


def _writes_among(tape: Tape, calls: Sequence[Step]) -> Counter[object]:
    """Count calls by what they did to the world. What a tool sends is counted with the tool."""
    tools = {step.id for step in calls}
    return Counter(
        (kind_and_name(step), tape.form_of(_as_run(step)), _is_withheld(step))
        for step in calls
        if writes(step) and step.parent not in tools and not tape.changes_nothing(step)
    )


def _is_withheld(step: Step) -> bool:
    # Most tools of unknown class are look-ups, and a what-if about their answer changes nothing.
    return step.origin in _MADE_UP and step.detail.sent is None and class_of(step) != "unknown"


def _has_process(step: Step) -> bool:
    return step.kind == "process" or "process" in step.extra.get("reach", ())


def _rank(match: Match, is_its_turn: bool) -> tuple[object, ...]:
    """Order the calls that could answer one: the best known, most alike and latest comes last."""
    made, step = match.made, match.made.step
    is_as_asked = step.detail.sent is None
    return made.has_outcome, is_as_asked, is_its_turn, not match.is_stale, step.started_at or 0
