"""The earlier work that a run builds on: a notebook's cells, or a browser session's interactions.

It is done again before the run, to rebuild the program's memory. Its calls are answered from its
own recordings, which the run's entry names by id. In a case or an export it holds them instead.
"""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from playhead.journal.steps import built, step_entries
from playhead.model.errors import PlayheadError
from playhead.model.http import Body
from playhead.model.runs import Draw, Program, Recording, Run
from playhead.model.steps import EXCHANGES, Step
from playhead.replay import inference
from playhead.replay.decide import decide
from playhead.replay.plan import Call, Decision, Plan, Refuse, Reuse
from playhead.replay.progress import Progress

# `earlier` is done again. `borrowed` only lends the calls that filled a cache which the run read.
LISTS = ("earlier", "borrowed")


def load(listed: Sequence[Any], find: Callable[[str], Recording | None]) -> list[Recording]:
    """Return the recordings in a list of an entry's, or raise PlayheadError if one is gone."""
    found = []
    for each in listed:
        recording = find(each) if isinstance(each, str) else _unpacked(each)
        if recording is None or not (recording.run.program and recording.run.program.entry):
            raise PlayheadError(
                f"This run builds on what run {each} left in the program's memory, and that run "
                "is not in this workspace.",
                "Export or push it again where it was recorded, which carries both.",
            )
        found.append(recording)
    return found


def recordings_around(run: Run, find: Callable[[str], Recording | None]) -> list[Recording]:
    """Return the other recordings that answer calls in this run's replay."""
    if not (run.program and run.program.entry):
        return []
    start_up = find(run.program.start_up or "")
    listed = [each for name in LISTS for each in run.program.entry.get(name, ())]
    return [*filter(None, [start_up]), *load(listed, find)]


def left_behind(
    recordings: Sequence[Recording], find: Callable[[str], Recording | None]
) -> list[Recording]:
    """Return the recordings that these build on, as far as they are found and not among them."""
    programs = (each.run.program for each in recordings)
    needed = dict.fromkeys(each for program in programs if program for each in program.builds_on)
    present = {each.run.id for each in recordings}
    found = (find(each) for each in needed if each not in present)
    return [each for each in found if each and each.run.program and each.run.program.entry]


def with_carried(recording: Recording, along: Sequence[Recording]) -> Recording:
    """Return the recording with those of `along` that it builds on in its program's entry."""
    if not (along and (program := recording.run.program)):
        return recording
    return replace(recording, run=replace(recording.run, program=carrying(program, along)))


def carrying(program: Program, recordings: Sequence[Recording]) -> Program:
    """Return the program with these recordings in its entry, in place of their ids."""
    by_id, entry = {each.run.id: each for each in recordings}, dict(program.entry or {})
    for name in entry.keys() & set(LISTS):
        entry[name] = [
            _packed(by_id[e]) if isinstance(e, str) and e in by_id else e for e in entry[name]
        ]
    return replace(program, entry=entry or None)


def _packed(recording: Recording) -> dict[str, Any]:
    """Return a recording as JSON. A model's requests are left out: each repeats the last."""
    assert recording.run.program and recording.run.program.entry
    entry = recording.run.program.entry
    steps = [
        [
            _record(record, b"" if step.kind == "model" and record["t"] != "end" else body.read())
            for record, body in step_entries(step)
        ]
        for step in recording.steps
    ]
    return {
        **{name: entry[name] for name in ("protocol", "request")},
        "status": recording.run.status,
        **({"steps": steps} if steps else {}),
        **({"draws": [asdict(draw) for draw in recording.draws]} if recording.draws else {}),
    }


def _record(record: dict[str, Any], body: bytes) -> dict[str, Any]:
    record = {name: value for name, value in record.items() if value not in (None, "", {}, ())}
    try:
        return {**record, "body": body.decode()}
    except UnicodeDecodeError:
        return {**record, "base64": b64encode(body).decode()}


def _unpacked(packed: Any) -> Recording:
    def body(record: dict[str, Any]) -> Body:
        return Body(b64decode(record["base64"]) if "base64" in record else record["body"].encode())

    try:
        entry = {name: packed[name] for name in ("protocol", "request")}
        run = Run(id="", status=packed["status"], program=Program(command=(), cwd="", entry=entry))
        steps = (
            built([(record, body(record)) for record in records], n)
            for n, records in enumerate(packed.get("steps", ()), 1)
        )
        draws = (Draw(**draw) for draw in packed.get("draws", ()))
        return Recording(run=run, steps=tuple(steps), draws=tuple(draws))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise PlayheadError(
            f"The earlier work in program.entry cannot be read ({error!r}).", "Keep the run again."
        ) from None


def decide_earlier(plan: Plan, progress: Progress, call: Call) -> tuple[Decision, bool]:
    """Decide a call of earlier work as a replay would, and say whether it asks something else.

    The past is not what is being tried, so a call that has changed, as after an edit of the prompt,
    still gets the answer of the recorded call whose turn it is.
    """
    decision, step = decide(plan, progress, call), call.step
    if not isinstance(decision, Refuse) or call.attempt:
        return decision, False
    tool = progress.matched.get(progress.tree.scope(step) or "")
    unused = plan.tape.unused(step, tool.id if tool else None, progress.used)
    ended = [each for each in unused if each.status in ("ok", "error")]
    due = min(ended, key=lambda each: each.strand != step.strand, default=None)
    if due is None or (step.kind == "http" and _address(due) != _address(step)):
        return decision, False
    body = inference.skipping(plan, progress, step, due) if step.kind == "tool" else "skip"
    was_left_out = due.kind == "model" and not due.detail.asked.body.size
    return Reuse(recorded=due, outcome=due, body=body), not was_left_out


def _address(step: Step) -> str | None:
    return step.detail.asked.url.partition("?")[0] if step.kind in EXCHANGES else None
