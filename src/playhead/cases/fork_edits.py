"""What a fork's edits mean for a case that is kept from it.

An edit of the prompt or model is a change that the program still has to get. An edit of a tool's
result is a fixture, unless the case runs that tool. So is an edit of a passage in a message, unless
the program wrote that passage itself.

The calls that the fork edited must have the change. Other calls may have it too, and keep their
recorded replies: the earlier calls with that system prompt, or any call for `--model`, `--describe`
and `--set`.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product

from playhead import dialects
from playhead.dialects.edit import fields_of
from playhead.dialects.passages import replaced
from playhead.model.edits import (
    ReplaceInput,
    ReplaceResult,
    ReplaceText,
    RequestEdit,
    Restore,
    Rewrite,
    SetField,
    SetModel,
    SetSystem,
    edit_to_json,
    flag_of,
)
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.runs import Recording
from playhead.model.steps import CALLS, EXCHANGES, SPANS, Step
from playhead.model.values import as_text, plain
from playhead.replay.plan import is_same_prompt

_SHORT_WORD = 3  # An argument this short may be in any passage by chance.


def with_edits(recording: Recording, rerun: Collection[str] | None) -> Recording:
    """Return the recording with the requests that the mended program has to send.

    A call that the fork edited has to have the edit. Any other may have it, since the change to
    the code may reach that call too. If `rerun` is None, no call has to have it.
    """
    rewrites = [r for r in recording.run.rewrites if not isinstance(r.edit, ReplaceInput)]
    if not rewrites:
        return recording
    extra = recording.run.extra.copy()
    extra["edited_texts"] = sorted(set(_edited_texts(recording, rewrites)))
    awaited = [] if rerun is None else _awaited(recording, rerun)
    steps = tuple(_edited(step, rewrites, awaited) for step in recording.steps)
    return replace(recording, run=replace(recording.run, extra=extra), steps=steps)


def awaited_flags(recording: Recording, rerun: Collection[str]) -> list[str]:
    """Return the fork's flags whose change the program has to have for the case to pass."""
    return list(dict.fromkeys(map(flag_of, _awaited(recording, rerun))))


def untested_tools(recording: Recording, rerun: Collection[str]) -> list[str]:
    """Return the tools whose result was made up, and which the case does not run."""
    made_up = (s for s in recording.steps if s.kind in CALLS and s.origin in ("edited", "stubbed"))
    return [name for name in dict.fromkeys(step.name for step in made_up) if name not in rerun]


def untested_notes(recording: Recording, rerun: Collection[str]) -> Iterator[str]:
    """Say of each such tool that it is not tested."""
    for name in untested_tools(recording, rerun):
        yield (
            f"{name} is not tested: the case has an edited result in its place, and passes "
            f"whatever {name} returns. To test it, keep the case with --rerun {name}."
        )
    awaited = _awaited(recording, rerun)
    for edit in (rewrite.edit for rewrite in recording.run.rewrites):
        if isinstance(edit, ReplaceText) and edit not in awaited:
            yield (
                f"{edit.flag} changed a message or a result, which the case takes from the "
                "recording. Offline, it passes with or without that change. To test the tool "
                "that gave the text, keep the case with --rerun TOOL."
            )


def _edited_texts(recording: Recording, rewrites: list[Rewrite]) -> Iterator[str]:
    """Yield the models and prompts before and after the edits, which a program may print."""
    requests = (s.detail for s in recording.steps if s.kind in EXCHANGES and s.detail.sent)
    for detail, edit in product(requests, (rewrite.edit for rewrite in rewrites)):
        if isinstance(edit, SetModel | SetSystem) and _has(detail.sent, edit, detail.asked):
            prompt = dialects.read_prompt(detail.asked)
            old = prompt.model if isinstance(edit, SetModel) else prompt.system
            for text in filter(None, (old, edit.name if isinstance(edit, SetModel) else edit.text)):
                yield from filter(str.strip, (*text.splitlines(), json.dumps(text)[1:-1]))


def _awaited(recording: Recording, rerun: Collection[str]) -> list[RequestEdit]:
    edits = (rewrite.edit for rewrite in recording.run.rewrites)
    return [edit for edit in edits if _is_awaited(recording, edit, rerun)]


def _is_awaited(recording: Recording, edit: RequestEdit, rerun: Collection[str]) -> bool:
    if isinstance(edit, ReplaceResult):
        return edit.name in rerun
    if not isinstance(edit, ReplaceText):
        return not isinstance(edit, ReplaceInput)
    for step in recording.steps:
        if step.kind in CALLS and step.name in rerun:
            given = [as_text(plain(step.detail.value))]
            if replaced(given, edit.old, edit.new) != given:
                return True
        elif step.kind == "model" and (changed := _with(step.detail.asked, edit)):
            old, new = map(dialects.read_prompt, (step.detail.asked, changed))
            if (old.system, old.tools) != (new.system, new.tools):
                return True
    return _is_programs_own(recording, edit)


def _is_programs_own(recording: Recording, edit: ReplaceText) -> bool:
    """Return whether a passage is in the opening request, and in nothing that a case supplies.

    It then comes from the code, or from a file such as CLAUDE.md.
    """
    program = recording.run.program
    first = next((s for s in recording.steps if s.kind not in (*SPANS, "state")), None)
    if not (program and first and first.kind == "model") or program.entry:
        return False
    passage = " ".join(edit.old.split())
    words = [" ".join(word.split()) for word in program.command[1:]]
    if passage in " ".join(words) or any(len(w) > _SHORT_WORD and w in passage for w in words):
        return False
    asked = first.detail.asked
    if (changed := _with(asked, edit)) is None:
        return False
    old, new = (dialects.read_prompt(request).messages for request in (asked, changed))
    return old != new and not any(message.role == "assistant" for message in old)


def _edited(step: Step, rewrites: list[Rewrite], awaited: list[RequestEdit]) -> Step:
    if not (step.kind in EXCHANGES and step.detail.asked.dialect):
        return step
    asked, optional = step.detail.asked, list[RequestEdit]()
    system = dialects.read_prompt(asked).system
    for rewrite in rewrites:
        edit = rewrite.edit
        if (changed := _with(asked, edit)) is None:
            continue
        was_made = _has(step.detail.sent, edit, asked)
        if was_made and edit in awaited:
            asked = changed
            optional = [each for each in optional if _has(_with(asked, each), edit, asked)]
        elif was_made or not isinstance(edit, SetSystem) or is_same_prompt(rewrite.system, system):
            optional.append(edit)
    extra = step.extra.copy()
    extra.pop("or_edited", None)
    if optional:
        extra["or_edited"] = list(map(edit_to_json, optional))
    return replace(step, detail=replace(step.detail, asked=asked), extra=extra)


def _with(request: Request, edit: RequestEdit) -> Request | None:
    try:
        return dialects.rewrite(request, edit)
    except PlayheadError:  # It names a place that this request does not have.
        return None


def _has(sent: Request | None, edit: RequestEdit, asked: Request) -> bool:
    """Return whether a request that was sent has an edit: to make it again changes nothing."""
    if sent is None:
        return False
    if sent.dialect != asked.dialect and isinstance(edit, SetField):
        return True  # The field has another name in the other provider's format.
    again = _with(sent, edit)
    if again is None and isinstance(edit, ReplaceText | Restore):
        return True
    return again is not None and (again.url, fields_of(again)) == (sent.url, fields_of(sent))
