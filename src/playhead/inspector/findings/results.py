"""Rules on what tools gave back, and on what the model made of it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from playhead.inspector.conversations import ModelCall, calls, is_echo
from playhead.inspector.excerpts import excerpt
from playhead.inspector.findings import wording
from playhead.inspector.findings.finding import FindingDocument, finding
from playhead.inspector.uses import Use, opened, uses
from playhead.inspector.view import RunView, per_view

_LOOK_AHEAD = 24  # Model calls.


@dataclass(frozen=True, slots=True)
class _Sequel:
    """What an agent did from a tool's result until it next spoke to the user."""

    calls: list[ModelCall]
    uses: list[Use]

    @property
    def answer(self) -> ModelCall | None:
        return self.calls[-1] if self.calls and not self.calls[-1].reply.tool_calls else None

    @property
    def is_silent(self) -> bool:
        texts = [call.reply.text for call in self.calls if call.reply.text.strip()]
        return bool(self.answer and self.answer.reply.text) and all(map(wording.is_silent, texts))


def refused_calls(view: RunView) -> Iterator[FindingDocument]:
    """Find calls whose arguments a tool refused, by its words or by the model's next try."""
    for use in uses(view):
        error = wording.failure(use)
        if not error or not use.asker or wording.TRANSIENT.search(error):
            continue
        offered = [tool.name for tool in use.asker.prompt.tools]
        if (offered and use.name not in offered) or use.asker.reply.finish == "length":
            continue  # Other rules name the cause.
        again = (
            other for other in _sequel(view, use, past_answers=2).uses if other.name == use.name
        )
        changed = next((other for other in again if other.arguments != use.arguments), None)
        if wording.COMPLAINT.search(error) or (changed and not wording.only_reads(use)):
            yield finding(
                view,
                use.asker.step.n,
                ("refused_call", "malformed_arguments", "tool"),
                f"{use.name} refused the model's arguments at step {use.n}: “{excerpt(error)}”",
                "State in the tool's description the condition that the call broke.",
                edit=("--describe", f"{use.name}=TEXT") if offered else (),
                related=(use.n,),
            )


def failed_code(view: RunView) -> Iterator[FindingDocument]:
    """Find tracebacks that an agent which writes code got back as its next message."""
    for call in calls(view):
        writer = call.previous
        if not writer or "```" not in writer.reply.text:
            continue
        told = [message.text for message in call.added if not is_echo(call, message)]
        # In a group chat, whatever runs the code is one of the speakers.
        texts = told or ([call.reply.text] if call.agent != writer.agent else [])
        if error := next(filter(None, map(wording.traceback_error, texts)), None):
            yield finding(
                view,
                writer.step.n,
                ("failed_code", "malformed_arguments", "prompt"),
                f"The code in this reply failed when it was run: “{excerpt(error)}”",
                "Tell the model which packages, files and functions its code can use.",
                edit=("--system", "TEXT"),
                related=(call.step.n,),
            )


def ignored_errors(view: RunView) -> Iterator[FindingDocument]:
    """Find tool errors that the model passed over in silence."""
    reported: set[tuple[ModelCall, str]] = set()  # For each answer, only a tool's last failure.
    for use in reversed(uses(view)):
        if not (error := wording.failure(use)):
            continue
        sequel = _sequel(view, use)
        if not (answer := sequel.answer) or not sequel.is_silent or _recovered(view, use, sequel):
            continue
        # An error that the program's own call gave as a value may well have been handled.
        is_judged = use.asker or (use.step and use.step.error)
        if is_judged and (answer, use.name) not in reported:
            reported.add((answer, use.name))
            yield _ignored(view, use, error, sequel.calls[0], answer)


def _ignored(
    view: RunView, use: Use, error: str, reader: ModelCall, answer: ModelCall
) -> FindingDocument:
    said = f"{use.name} failed at step {use.n} (“{excerpt(error)}”)"
    then = f"and the reply admits nothing: “{excerpt(answer.reply.text)}”"
    told = use.told
    if not use.asker or (told and not told.is_error and wording.is_empty(opened(told.text))):
        return finding(
            view,
            reader.step.n,
            ("swallowed_error", "ignored_error", "control_flow"),
            f"{said}, the program went on, {then}",
            "Hand the error to the model, or stop.",
            edit=("--result", "VALUE"),
            at=use.n,
            related=(use.n, answer.step.n),
        )
    return finding(
        view,
        reader.step.n,
        ("ignored_error", "ignored_error", "prompt"),
        f"{said}, nothing made up for it, {then}",
        "Tell the model what to do when a tool fails.",
        edit=("--system", "TEXT"),
        related=(use.n, answer.step.n),
    )


def empty_retrievals(view: RunView) -> Iterator[FindingDocument]:
    """Find searches that returned nothing, where the model answered all the same."""
    reported: set[ModelCall] = set()
    for use in uses(view):
        ended = use.step.status == "ok" if use.step else use.message is not None
        if not (ended and wording.is_search(use) and wording.is_empty(use.value)):
            continue
        sequel = _sequel(view, use)
        if not (answer := sequel.answer) or answer in reported or not sequel.is_silent:
            continue
        if not any(map(_found_something, [*_alongside(view, use), *sequel.uses])):
            reported.add(answer)
            yield finding(
                view,
                use.n,
                ("empty_retrieval", "empty_retrieval", "tool"),
                f"{use.name} found nothing, and step {answer.step.n} answered all the same: "
                f"“{excerpt(answer.reply.text)}”",
                "Mend the search, and have the model say so when it has nothing to go on.",
                edit=("--result", "VALUE"),
                related=(answer.step.n,),
            )


def _found_something(use: Use) -> bool:
    return wording.only_reads(use) and not wording.is_empty(use.value) and not wording.failure(use)


def _recovered(view: RunView, failed: Use, sequel: _Sequel) -> bool:
    """The same tool worked later, or one like it did."""
    verb = failed.name.partition("_")[0]
    retried = [u for u in _alongside(view, failed) if u.n > failed.n and not u.asker]
    return any(
        use.name.partition("_")[0] == verb or (wording.only_reads(failed) and _found_something(use))
        for use in (*retried, *sequel.uses)
        if not wording.failure(use)
    )


@dataclass(frozen=True, slots=True)
class _Index:
    lanes: dict[str, list[ModelCall]]  # By agent.
    asked: dict[ModelCall, list[Use]]
    before: dict[int, list[Use]]  # By how many model calls of the run came first.


@per_view
def _index(view: RunView) -> _Index:
    index = _Index({}, {}, {})
    for call in calls(view):
        index.lanes.setdefault(call.agent, []).append(call)
    for use in uses(view):
        index.before.setdefault(_turn(view, use), []).append(use)
        if use.asker:
            index.asked.setdefault(use.asker, []).append(use)
    return index


def _turn(view: RunView, use: Use) -> int:
    return bisect_right(view.model_steps, use.n, key=lambda step: step.n)


def _alongside(view: RunView, use: Use) -> list[Use]:
    """The other tools that ran between the same two model calls."""
    return [other for other in _index(view).before[_turn(view, use)][-64:] if other is not use]


def _sequel(view: RunView, use: Use, past_answers: int = 0) -> _Sequel:
    index, reader = _index(view), use.reader or use.asker
    agent = reader.agent if reader else view.agent(view.steps[use.n - 1])
    lane = index.lanes.get(agent, [])
    after = use.reader.step.n - 1 if use.reader else use.n
    start = bisect_right(lane, after, key=lambda call: call.step.n)
    following: list[ModelCall] = []
    for call in lane[start : start + _LOOK_AHEAD]:
        # An agent's conversations may interleave, and an embedding call is in none of them.
        last = following[-1] if following else use.reader
        if (last and call is not last and call.previous is not last) or not call.reply.parts:
            continue
        following.append(call)
        if not call.reply.tool_calls and (past_answers := past_answers - 1) < 0:
            break
    return _Sequel(following, [each for call in following for each in index.asked.get(call, ())])
