"""Judges what a replay did beside its calls: its output, result, files and requests' headers."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playhead.executor.controller import Controller
from playhead.model.fingerprints import ANY_VALUE
from playhead.model.runs import UNITS, Printed
from playhead.model.steps import EXCHANGES, Step, asker_of, is_proxied, is_unskippable
from playhead.model.values import plain
from playhead.proxy.output import STRAND
from playhead.recorder.program import request_of
from playhead.replay.compare import as_bytes_text
from playhead.replay.echoes import as_recorded, without_echoes
from playhead.replay.output import Comparison, Control, Mismatch, without_incidentals
from playhead.replay.printed import Line, lines_of
from playhead.replay.unskippable import is_side_call
from playhead.replay.wrapped import is_drawn, unwrapped, wraps_at
from playhead.workspace.handshake import KEEPS_HEADERS

# For each control replay in turn: the seconds that are added between two readings of a clock.
_SKEWS = (1.37, 67.9, 0.0)
_VARIES = (
    "It also differs from one replay to the next, so it comes from something that is not recorded."
)
_CUT_OFF = "A tool has run again without the network, and may have printed otherwise for that."
# A coding CLI names its session in these, and its own version.
_OF_A_SESSION = re.compile(r"session|thread|turn|window|agent-id|install|version")
_NO_CONTROL = "A second replay, with nothing allowed, could not tell whether that is noise."


@dataclass(frozen=True, slots=True)
class Unrepeated:
    """Something that a replay did otherwise than the recording, although its calls matched."""

    reason: str
    step: Step | None = None  # The recorded call, if it is a header that differs.
    header: str | None = None
    doubt: str | None = None  # Why this does not show that the program has changed.
    may_be_noise: bool = False  # Another control replay could excuse it.


@dataclass(frozen=True, slots=True)
class Pass:
    """One start of the program, whose calls have all matched."""

    controller: Controller
    root: str  # Of its project.
    pid: int | None
    files: list[dict[str, str]]  # What its own code wrote, if that is to be compared.

    @property
    def result(self) -> Any:
        return self.controller.transcript.fields.get("result")

    @property
    def printed(self) -> list[Printed]:
        """What it printed outside tools, and in the steps that every replay enters."""
        run, entered = self.controller, self.controller.plan.tape.entered
        scopes = {None, *(own for own, step in run.progress.matched.items() if step.id in entered)}
        return [replace(p, scope=None) for p in run.transcript.printed if p.scope in scopes]


def first_unrepeated(
    replayed: Pass, run_control: Callable[[float], Pass | None], *, has_output: bool
) -> Unrepeated | None:
    """Return the first difference that is not noise, or None.

    `run_control` replays the run again with its clocks skewed, and returns None if that fails. It
    is called only while there is a difference to explain.
    """
    passes = [replayed]
    judges = (_in_headers, *((_in_printed, _in_result, _in_files) if has_output else ()))

    def first() -> Unrepeated | None:
        return next(filter(None, (judge(passes) for judge in judges)), None)

    found = first()
    for tried, skew in enumerate(_SKEWS):
        if found is None or (passes[1:] and not found.may_be_noise):
            break
        if control := run_control(skew):
            passes.append(control)
            found = first()
        elif tried and not passes[1:]:
            break  # It is not the skew that stops them.
    if found and found.may_be_noise and not passes[1:]:
        return replace(found, doubt=_NO_CONTROL)
    return found


# Each of these takes the replay, followed by its control replays.


def _in_printed(passes: list[Pass]) -> Unrepeated | None:
    tape = passes[0].controller.plan.tape
    scopes = {None, *tape.entered}
    recorded = [each for each in tape.recording.printed if each.scope in scopes]
    if not recorded and all(each.strand == STRAND for each in passes[0].printed):
        return None  # On a terminal, nothing keeps what such a program prints.
    printed = [recorded, *(each.printed for each in passes)]
    lines = without_incidentals(list(map(lines_of, printed)), {s.strand for s in tape.steps})
    if tape.providers:
        real = (step for each in passes for step in each.controller.real_results)
        tools = (*filter(is_unskippable, tape.steps), *real)
        lines = without_echoes(lines, tools, tape.forms.surroundings)
    # A recorded call lacks what is printed around it, unless a case has taken that from a replay.
    run = tape.recording.run
    is_part = run.exit_code is None and "files_written" not in run.extra
    mismatch = _compared(passes[0], lines, is_part=is_part)
    if mismatch is None:
        return None
    root = passes[0].root
    if any(map(is_drawn, printed[:2])) or any(wraps_at(root, side) for side in lines[:2]):
        in_words = _compared(passes[0], unwrapped(lines, root))
        found = _unrepeated("The program's output differs", in_words)
        return found and replace(found, may_be_noise=found.may_be_noise or mismatch.is_in_values)
    found = _unrepeated(f"The program's output differs at line {mismatch.line}", mismatch)
    return (
        replace(found, doubt=_CUT_OFF) if found and passes[0].controller.progress.cut_off else found
    )


def _in_result(passes: list[Pass]) -> Unrepeated | None:
    tape = passes[0].controller.plan.tape
    run = tape.recording.run

    def as_lines(result: Any) -> list[Line]:
        value = as_bytes_text(result) or tape.forms.steady(plain(result))
        if not isinstance(value, str):
            value = json.dumps(value, indent=0, ensure_ascii=False, sort_keys=True)
        return [Line(text) for text in f"{value}\n".splitlines(keepends=True)]

    if run.result is None:
        return None
    results = [run.result, *(each.result for each in passes)]
    request = request_of(run.program)
    name = "function's result" if request is None else "response"
    if request and request["protocol"] in UNITS:
        name = f"result of the {UNITS[request['protocol']]}"
    return _unrepeated(f"The {name} differs", _compared(passes[0], list(map(as_lines, results))))


def _in_files(passes: list[Pass]) -> Unrepeated | None:
    plan = passes[0].controller.plan
    recorded = plan.tape.recording.run.extra.get("files_written")
    if recorded is None:
        return None
    known = {file["path"] for file in recorded}
    askers = [asker_of(step) for step in plan.tape.steps if is_unskippable(step)]
    is_concurrent = any(step.strand for step in plan.tape.steps) or len(set(askers)) < len(askers)

    def as_lines(side: int, files: list[dict[str, str]]) -> list[Line]:
        texts = [
            f"{file['path']}: {text}"
            for file in files
            if plan.tape.forms.masked(file["path"]) == file["path"]
            and (file["path"] in known or not plan.policy.rerun)  # It may be that tool's.
            for text in file.get("text", "").splitlines(True) or [file.get("state", "empty")]
        ]
        # Nothing says which strand wrote a line, so with several the lines may come in any order.
        return [Line(text, f"{side} {n}" * is_concurrent) for n, text in enumerate(texts)]

    sides = [as_lines(*each) for each in enumerate([recorded, *(each.files for each in passes)])]
    if plan.tape.providers:  # Its tools read today's clock.
        sides[1:] = [as_recorded(sides[0], now, plan.tape.forms.surroundings) for now in sides[1:]]
    return _unrepeated("What the program writes to files differs", _compared(passes[0], sides))


def _compared(
    replayed: Pass, sides: Sequence[Sequence[Line]], *, is_part: bool = False
) -> Mismatch | None:
    """Compare the lines of the recording, the replay and its controls, in that order."""
    tape = replayed.controller.plan.tape
    edited = sorted(tape.recording.run.extra.get("edited_texts", ()), key=len, reverse=True)

    def steady(text: str) -> str:
        for each in edited:
            text = text.replace(each, "<edited>")
        return str(tape.forms.masked(text))

    recorded, now, *others = (
        [replace(line, text=steady(line.text)) for line in side] for side in sides
    )
    return Comparison(
        recorded=recorded,
        now=now,
        controls=[Control(each) for each in others],
        bound=tape.knowing(replayed.controller.progress.bound),
        pid=replayed.pid,
        is_part=is_part,
    ).mismatch()


def _unrepeated(what: str, mismatch: Mismatch | None) -> Unrepeated | None:
    if mismatch is None:
        return None
    return Unrepeated(
        what + mismatch.describe(),
        doubt=_VARIES if mismatch.varies else None,
        may_be_noise=mismatch.is_in_values,
    )


def _in_headers(passes: list[Pass]) -> Unrepeated | None:
    """Find a header of the application's that is new, gone or has another value."""
    tape = passes[0].controller.plan.tape
    if tape.recording.run.environment.get("runtime", 0) < KEEPS_HEADERS:
        return None
    sent, *others = (_headers_sent(each.controller) for each in passes)
    changed = [
        (step, name, before.get(name), sent[step.id].get(name))
        for step in tape.steps
        if step.id in sent and (before := _headers(step)) != sent[step.id]
        for name in before | sent[step.id]
        if _differ(before.get(name), sent[step.id].get(name))
        and not tape.forms.ignores_header(name)
        and not (is_proxied(step) and (_OF_A_SESSION.search(name) or is_side_call(tape, step)))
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
            return Unrepeated(f"The request {verb} the header {name}.", step, name)
        if all(other.get(step.id, {}).get(name, new) in (old, new) for other in others):
            reason = f"The request has another value in its header {name}."
            return Unrepeated(reason, step, name, may_be_noise=True)
    return None


def _differ(before: str | None, now: str | None) -> bool:
    return before != now and not (before and now and ANY_VALUE in before + now)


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
