"""Tells a cause from what the task needs.

An agent that does nothing passes `not called('refund')`. So taking away the request, or the id
that a call needs, also makes that check pass, and mends nothing.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from playhead.experiments.causes.context import Change
from playhead.experiments.causes.probes import Probe, Reading
from playhead.inspector.view import RunView
from playhead.model.messages import Reply

_AT_A_LOSS = re.compile(
    r"(?i)\b(more (information|details|context)|not? (have )?enough|missing|not sure"
    r"|do(n.t| not) (know|have|understand)|(unable to|can.?t|cannot|could ?n.t|could not) "
    r"(find|tell|determine|proceed|continue|see)|what (would|do|should) (you|I)|nothing to do"
    r"|how (can|may) I (help|assist)|do you mean|please (provide|specify|clarify))\b"
)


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
        """Whether the new reply makes a call that the recording does not make from here on."""
        view = self.probe.context.view
        later = (view.reply(s) for s in view.model_steps if s.n >= self.probe.step.n)
        made = [(call.name, call.arguments) for reply in later for call in reply.tool_calls]
        return any((call.name, call.arguments) not in made for call in self.reply.tool_calls)

    @property
    def asks_again(self) -> bool:
        """Whether the model only asks once more for the result from which something was taken."""
        sources = self.probe.context.sources
        cut = (sources[p.source].name[0] for c in self.changes for p in c.patches if not p.new)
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


def doubt_of_run(passed: RunView, parent: RunView) -> str | None:
    """Return why a fork may have passed only because the agent broke off, or None."""
    if passed.run.status == "error" != parent.run.status:
        return "with this change, the program only fails in another way"
    is_lost = _AT_A_LOSS.search(passed.output) and not _AT_A_LOSS.search(parent.output)
    return "with this change, the model gives up" if is_lost else None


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


def doubt_of(
    finding: Finding, without_request: Callable[[], Sequence[Reading]], named: Sequence[Any]
) -> str | None:
    """Return why a finding may only have stopped the agent, or None.

    `without_request` gives the replies when all that the user said is taken away. `named` has the
    values that the checks name.
    """
    probe, reply = finding.probe, finding.reply
    removed = [change for change in finding.changes if change.how == "drop"]
    if (finding.acts and finding.reading.verdict != "passed") or not removed:
        return None
    if any(is_passed_on(probe, c) and c.part and c.part.value not in named for c in removed):
        return "the call needs this value, so without it the agent cannot act"
    if reply.tool_calls:
        return None
    if not reply.text.strip() or _AT_A_LOSS.search(reply.text):
        return "without it, the model is at a loss and does nothing"
    if any(finding.reading.is_like(reading) for reading in without_request()):
        return "without it, the model does nothing, just as with no request at all"
    return None
