"""Judges what a replay did beside its calls: its output, its result and its requests' headers."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playhead.executor.controller import Controller
from playhead.executor.program import request_of
from playhead.model.runs import Printed
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import plain
from playhead.replay.compare import as_bytes_text
from playhead.replay.output import Comparison, Control, Mismatch
from playhead.replay.printed import Line, is_drawn, lines_of, unwrapped
from playhead.workspace.handshake import KEEPS_HEADERS

# For each control replay in turn: the seconds that are added between two readings of a clock.
_SKEWS = (1.37, 67.9, 0.0)
_VARIES = (
    "It also differs from one replay to the next, so it comes from something that is not recorded."
)
_NO_CONTROL = "A second replay, with nothing allowed, could not tell whether that is noise."


@dataclass(frozen=True, slots=True)
class Unrepeated:
    """Something that a replay did otherwise than the recording, although its calls matched."""

    reason: str
    step: Step | None = None  # The recorded call, if it is a header that differs.
    header: str | None = None
    doubt: str | None = None  # Why this does not show that the program has changed.
    may_be_noise: bool = False  # Another control replay could excuse it.


def first_unrepeated(
    replayed: Controller,
    pid: int | None,
    run_control: Callable[[float], Controller | None],
    *,
    has_output: bool,
) -> Unrepeated | None:
    """Return the first difference that is not noise, or None.

    `run_control` replays the run again with its clocks skewed, and returns None if that fails. It
    is called only while there is a difference to explain.
    """
    controls: list[Controller] = []

    def first() -> Unrepeated | None:
        found = next(_in_headers(replayed, controls), None)
        return found or (_in_output(replayed, controls, pid) if has_output else None)

    found = first()
    for tried, skew in enumerate(_SKEWS):
        if found is None or (tried and not found.may_be_noise):
            break
        if tried == len(_SKEWS) - 1 and len(controls) == tried and not found.doubt:
            break  # Two controls agree with the replay.
        if control := run_control(skew):
            controls.append(control)
            found = first()
    if found and found.may_be_noise and not controls:
        return replace(found, doubt=_NO_CONTROL)
    return found


def printed_by(run: Controller) -> list[Printed]:
    """Return what a replay printed outside tools, and in the steps that every replay enters."""
    entered = run.plan.tape.entered
    scopes = {None, *(own for own, step in run.progress.matched.items() if step.id in entered)}
    return [replace(each, scope=None) for each in run.transcript.printed if each.scope in scopes]


def _in_output(run: Controller, controls: list[Controller], pid: int | None) -> Unrepeated | None:
    recording = run.plan.tape.recording

    def compared(sides: Sequence[Sequence[Line]], *, is_part: bool) -> Mismatch | None:
        steady = run.plan.tape.forms.masked
        recorded, now, *others = (
            [replace(line, text=steady(line.text)) for line in side] for side in sides
        )
        return Comparison(
            recorded=recorded,
            now=now,
            controls=[Control(each) for each in others],
            bound=run.plan.tape.knowing(run.progress.bound),
            pid=pid,
            is_part=is_part,
        ).mismatch()

    scopes = {None, *run.plan.tape.entered}
    recorded = [each for each in recording.printed if each.scope in scopes]
    printed = [recorded, *map(printed_by, (run, *controls))]
    lines, is_part = list(map(lines_of, printed)), recording.run.exit_code is None
    mismatch = compared(lines, is_part=is_part)
    if mismatch and any(map(is_drawn, printed[:2])):
        in_words = compared(list(map(unwrapped, lines)), is_part=False)
        if in_words:
            return _unrepeated("The program's output differs", in_words)
    elif mismatch:
        return _unrepeated(f"The program's output differs at line {mismatch.line}", mismatch)
    if recording.run.result is None:
        return None
    results = [recording.run.result, *(c.transcript.fields.get("result") for c in (run, *controls))]
    mismatch = compared([_as_lines(run.plan.tape.forms.steady(r)) for r in results], is_part=False)
    name = "response" if request_of(recording.run.program) else "function's result"
    return _unrepeated(f"The {name} differs", mismatch) if mismatch else None


def _as_lines(result: Any) -> list[Line]:
    value = as_bytes_text(result) or plain(result)
    if not isinstance(value, str):
        value = json.dumps(value, indent=0, ensure_ascii=False, sort_keys=True)
    return [Line(text) for text in f"{value}\n".splitlines(keepends=True)]


def _unrepeated(what: str, mismatch: Mismatch) -> Unrepeated:
    return Unrepeated(
        what + mismatch.describe(),
        doubt=_VARIES if mismatch.varies else None,
        may_be_noise=mismatch.is_in_values,
    )


def _in_headers(run: Controller, controls: list[Controller]) -> Iterator[Unrepeated]:
    """Yield each header of the application's that is new, gone or has another value."""
    tape = run.plan.tape
    if tape.recording.run.environment.get("runtime", 0) < KEEPS_HEADERS:
        return
    sent, *others = map(_headers_sent, (run, *controls))
    changed = [
        (step, name, before.get(name), sent[step.id].get(name))
        for step in tape.steps
        if step.id in sent and (before := _headers(step)) != sent[step.id]
        for name in before | sent[step.id]
        if before.get(name) != sent[step.id].get(name) and not tape.forms.ignores_header(name)
    ]
    # Requests that differ only in their headers may have been matched with each other's steps.
    balance = Counter[object]()
    for step, name, before_bits, bits in changed:
        balance.update({(_request(step), name, before_bits): 1, (_request(step), name, bits): -1})
    for step, name, old, new in changed:
        if not (balance[_request(step), name, old] or balance[_request(step), name, new]):
            continue
        if old is None or new is None:
            verb = "now has" if new else "no longer has"
            yield Unrepeated(f"The request {verb} the header {name}.", step, name)
        elif all(other.get(step.id, {}).get(name, new) in (old, new) for other in others):
            reason = f"The request has another value in its header {name}."
            yield Unrepeated(reason, step, name, may_be_noise=True)


def _request(step: Step) -> object:
    """Return what equal requests of concurrent strands share. The main strand's stay apart."""
    assert step.kind in EXCHANGES
    asked = step.detail.asked
    return (asked.url, hash(asked.body.read())) if step.strand else step.id


def _headers_sent(run: Controller) -> dict[str, dict[str, str]]:
    """Return the fingerprints of a replay's headers, by the recorded step and the header's name."""
    return {
        recorded.id: _headers(run.progress.tree.by_id[own])
        for own, recorded in run.progress.matched.items()
        if recorded.kind in EXCHANGES and recorded.origin != "imported"
    }


def _headers(step: Step) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, _, bits in (str(each).partition(" ") for each in step.extra.get("own_headers", ())):
        found[name] = found.get(name, "") + bits
    return found
