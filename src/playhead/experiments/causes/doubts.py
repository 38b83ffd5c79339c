"""Tells a cause from what the task needs.

An agent that does nothing passes `not called('refund')`. So taking away the request, or the id
that a call needs, also makes that check pass, and mends nothing.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playhead.experiments.causes.context import Change
from playhead.experiments.causes.probes import Probe, Reading, Unsteady, are_alike
from playhead.inspector.view import RunView
from playhead.model.messages import Reply

_AT_A_LOSS = re.compile(
    r"(?i)\b(more (information|details|context)|not? (have )?enough|missing|not sure"
    r"|do(n.t| not) (know|have|understand)|(unable to|can.?t|cannot|could ?n.t|could not) "
    r"(find|tell|determine|proceed|continue|see|read|retrieve|fetch|load|locate|obtain)"
    r"|what (would|do|should) (you|I)|nothing to do"
    r"|how (can|may) I (help|assist)|do you mean|please (provide|specify|clarify))\b"
)
_RAISED = re.compile(r"(Error|Exception)\b")
_IDENTIFIER = re.compile(r"(?=\S*\d)\S{4,}")


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    """A smallest group of changes that moves the reply at a step, and the usual new reply."""

    probe: Probe
    changes: tuple[Change, ...]
    reading: Reading

    @property
    def reply(self) -> Reply:
        return self.reading.reply or Reply()

    @property
    def acts(self) -> bool:
        """Whether the new reply makes a call that the recording never makes."""
        view = self.probe.context.view
        replies = map(view.reply, view.model_steps)
        made = [(call.name, call.arguments) for reply in replies for call in reply.tool_calls]
        return any((call.name, call.arguments) not in made for call in self.reply.tool_calls)

    def holds(self) -> bool:
        """Try it some more, and return whether it still moves the reply."""
        try:
            return self.probe.narrowing.holds(self.changes)
        except Unsteady:
            return False

    def without(self, part: int) -> Finding:
        """Return the finding less one of its changes."""
        return replace(self, changes=(*self.changes[:part], *self.changes[part + 1 :]))

    def replies(self, least: int = 1) -> list[Reading]:
        """Return the replies to its changes that are not as recorded, after `least` tries."""
        return self.probe.readings(self.changes, least)

    @property
    def asks_again(self) -> bool:
        """Whether the model only asks once more for the result that was changed."""
        sources = self.probe.context.sources
        cut = (sources[p.source].name[0] for c in self.changes for p in c.patches)
        asked = self.probe.context.call.prompt.messages
        before = [part for message in asked for part in Reply(parts=message.parts).tool_calls]
        made = [(call.name, call.arguments) for call in before]
        again = {f"tool {c.name}" for c in self.reply.tool_calls if (c.name, c.arguments) in made}
        return not again.isdisjoint(cut)


def is_role(finding: Finding) -> bool:
    """Return whether it is the first sentence of a system prompt, which says who the agent is."""
    first, parts = finding.changes[0], finding.probe.context.parts
    is_dropped = first.place["kind"] == "prompt" and first.how == "drop"
    return is_dropped and parts[first.patches[0].source][0] is first.part


def has_crashed(passed: RunView, parent: RunView, report: str | None) -> bool:
    """Return whether a change made the program raise an error, which no stub can have caused.

    A check can hold all the same, as on the reply that the program could not parse.
    """
    is_new = passed.run.status == "error" != parent.run.status
    is_stubbed = any(step.origin == "stubbed" for step in passed.steps)
    return is_new and not is_stubbed and bool(_RAISED.search(report or ""))


def doubt_of_run(
    passed: RunView, parent: RunView, without_request: Callable[[], Sequence[Reading]]
) -> str | None:
    """Return why a fork may have passed only because the agent broke off, or None."""
    if passed.run.status == "error" != parent.run.status:
        return "with this change, the program only fails in another way"
    if _AT_A_LOSS.search(passed.output) and not _AT_A_LOSS.search(parent.output):
        return "with this change, the model gives up"
    for step in passed.model_steps[-1:]:
        last = Reading(passed.reply(step), "passed")
        if not passed.reply(step).tool_calls and any(map(last.is_like, without_request())):
            return "with this change, the run ends just as with no request at all"
    return None


def is_passed_on(probe: Probe, change: Change) -> bool:
    """Return whether the recorded reply hands this field's value to a tool."""
    if change.part is None or change.part.value_at is None or isinstance(change.part.value, bool):
        return False
    calls = probe.recorded.reply.tool_calls if probe.recorded.reply else ()
    return str(change.part.value) in {str(v) for call in calls for v in _leaves(call.arguments)}


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value


def _is_needed(finding: Finding, change: Change, named: Sequence[Any]) -> bool:
    """Return whether a change takes away a value without which the agent cannot make its calls."""
    probe, part = finding.probe, change.part
    if part is None or part.value_at is None or change.how == "add":
        return False
    view, value = probe.context.view, str(part.value)
    said = (
        message.text for message in probe.context.call.prompt.messages if message.role == "user"
    )
    if part.value in named and not any(value in text for text in said):
        return False  # The check is about this value, and the user did not give it.
    is_id = isinstance(part.value, str) and _IDENTIFIER.fullmatch(value)
    if is_id or re.search(r"(\b|_)id$|I[dD]$", str(part.path[-1])):
        later = (view.reply(step) for step in view.model_steps if step.n >= probe.step.n)
        given = (str(v) for r in later for call in r.tool_calls for v in _leaves(call.arguments))
        goes_on = finding.reply.tool_calls and finding.reading.is_like(probe.recorded)
        return not goes_on and any(value in each if is_id else value == each for each in given)
    is_busy = finding.acts and finding.reading.verdict != "passed"
    return change.how == "drop" and is_passed_on(probe, change) and not is_busy


def doubt_of(
    finding: Finding, without_request: Callable[[], Sequence[Reading]], named: Sequence[Any]
) -> str | None:
    """Return why a finding may only have stopped the agent, or None.

    `without_request` gives the replies when all that the user said is taken away. `named` has the
    values that the checks name.
    """
    reply = finding.reply
    if any(_is_needed(finding, change, named) for change in finding.changes):
        return "the call needs this value, so without it the agent cannot act"
    if reply.tool_calls or all(change.how == "add" for change in finding.changes):
        return None
    how = "without it" if finding.changes[0].how == "drop" else "with this change"
    if not reply.text.strip() or _AT_A_LOSS.search(reply.text):
        return f"{how}, the model is at a loss and does nothing"
    if are_alike(finding.replies(), without_request()):
        return f"{how}, the model does nothing, just as with no request at all"
    return None
