"""The rule on a user's turn that is lost between two calls which share no message.

Such calls look like those of a batch. So something else has to show that they are one chat: the
user's lines of input, the turns of a session, or a transcript inside the prompt.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from playhead.inspector.conversations import ModelCall, calls, calls_by_step
from playhead.inspector.excerpts import excerpt
from playhead.inspector.findings.finding import FindingDocument, finding
from playhead.inspector.findings.flow import restore_flags, stems
from playhead.inspector.view import RunView
from playhead.model.steps import value_of
from playhead.replay.volatile import VALUE

_Lost = tuple[ModelCall, ModelCall, str]  # A call that had a text, the next one, and the text.
_USERS_LINE = re.compile(r"^\W{0,3}(?:user|human|customer)\W{0,3}:\W? *(\S.*)", re.I | re.MULTILINE)


def forgotten_turns(view: RunView) -> Iterator[FindingDocument]:
    """Find the first turn that a chat forgot. One that has no memory would forget them all."""
    if found := next(chain(_between_turns(view), _from_transcripts(view)), None):
        before, call, text = found
        restoring = restore_flags(text) if before.prompt.system == call.prompt.system else ()
        yield finding(
            view,
            call.step.n,
            ("forgotten_turn", "dropped_constraint", "control_flow"),
            f"The user's “{excerpt(text)}” was dropped from the context after step "
            f"{before.step.n}.",
            "Send the earlier turns with each new one, or summarise what they say.",
            edit=restoring or ("--system", "TEXT"),
            related=(before.step.n,),
        )


def _turns(view: RunView) -> list[tuple[str, list[ModelCall]]]:
    """Return what the user said in each turn, with the calls that followed."""
    turns: list[tuple[str, list[ModelCall]]] = []
    for step in view.steps:
        if step.kind == "input" and view.tree.scope(step) is None:
            turns.append((str(value_of(step) or "").strip(), []))
        elif step.kind == "span" and "turn" in step.extra:
            turns.append(((step.intent or "").strip(), []))
        elif turns and (call := calls_by_step(view).get(step.id)):
            turns[-1][1].append(call)
    return turns


def _between_turns(view: RunView) -> Iterator[_Lost]:
    for (said, earlier), (now, later) in pairwise(_turns(view)):
        if any(each.hidden or each.previous not in (None, *later) for each in later):
            continue  # The history goes on, so the rules on dropped messages can follow it.
        before = next((each for each in reversed(earlier) if _holds(each, said)), None)
        alike = (each for each in later if before and _is_alike(each, before))
        call = next((each for each in alike if _holds(each, now)), None)
        if not (before and call) or any(_holds(each, said) for each in later):
            continue
        old, new = before.prompt.messages, call.prompt.messages
        known = {each.text for past in earlier for each in past.prompt.messages}
        fresh = {each.text for next_ in later for each in next_.prompt.messages} - known
        wanted = stems(said) - stems(now)  # A summary or a note may keep it in other words.
        gone = [each.text for each in old if each.role == "user" and each not in new]
        if 3 * len(wanted & stems(" ".join(fresh))) < max(len(wanted), 1):
            yield before, call, gone[0].strip() if gone[1:] else said


def _from_transcripts(view: RunView) -> Iterator[_Lost]:
    last: dict[tuple[str, str | None], ModelCall] = {}
    for call in (each for each in calls(view) if each.prompt.messages):
        before = last.get(key := (call.agent, call.prompt.system))
        last[key] = call
        if call.previous or not before or not (reply := before.reply.text.strip()):
            continue
        old, new = (each.prompt.messages[-1].text for each in (before, call))
        had, has = _USERS_LINE.findall(old), _USERS_LINE.findall(new)
        if had and had[-1] in has[:-1] and reply in new:
            kept = set(has)
            yield from ((before, call, line) for line in had if line not in kept)


def _holds(call: ModelCall, text: str) -> bool:
    return bool(text) and any(text in message.text for message in call.prompt.messages)


def _is_alike(one: ModelCall, other: ModelCall) -> bool:
    systems = {VALUE.sub("", each.prompt.system or "") for each in (one, other)}
    return one.agent == other.agent and len(systems) == 1
