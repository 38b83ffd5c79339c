"""A whole recording from its journals, and back.

docs/formats.md lists the records. Those of other types, and unknown fields, are passed over.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, fields, replace
from itertools import count
from typing import Any

from playhead.journal.encoder import Encoder
from playhead.journal.frames import HEADER, Record, pack_frame
from playhead.journal.reader import Entry, read_journal
from playhead.journal.steps import built, step_entries
from playhead.model.edits import Rewrite
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Tails
from playhead.model.runs import Draw, Printed, Program, Recording, Run

_RUN_FIELDS = frozenset(field.name for field in fields(Run)) - {"id"}
_MAPS = ("tags", "labels", "environment", "extra")


def read_recording(run_id: str, journals: Iterable[bytes], *, alive: bool = False) -> Recording:
    """Return the recording that a run's journals hold.

    `alive` says that a journal still has its writer; else an open run was interrupted.
    """
    entries: list[Entry] = []
    problems: list[str] = []
    for contents in map(read_journal, journals):
        entries += contents.entries
        if contents.damage:
            problems.append(f"A journal is damaged: {contents.damage}. The rest of it is lost.")
    try:
        recording = assemble(run_id, entries)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise PlayheadError(
            f"A journal of run {run_id} has a record that is not valid: "
            f"{type(error).__name__}: {error}.",
            "Record it again, or move the journal away.",
        ) from None
    run = replace(recording.run, problems=(*recording.run.problems, *problems))
    if run.status == "running" and not alive:
        run = replace(run, status="interrupted")
    return replace(recording, run=run)


def assemble(run_id: str, entries: Iterable[Entry]) -> Recording:
    """Build a recording from the entries of all its journals, with the steps in order of start."""
    steps: dict[str, list[Entry]] = {}
    others: list[Entry] = []
    for record, body in entries:
        if record["t"] not in ("begin", "sent", "end"):
            others.append((record, body))
        elif record["t"] == "begin" or record["id"] in steps:
            steps.setdefault(record["id"], []).append((record, body))
    others.sort(key=lambda entry: entry[0].get("at") or 0)  # The processes' records, interleaved.
    ordered = list(steps.values())
    if all(step[0][0].get("at") is not None for step in ordered):
        ordered.sort(key=lambda step: step[0][0]["at"])
    return Recording(
        run=_run(run_id, [record for record, _ in others if record["t"] == "run"]),
        steps=tuple(built(step, n) for n, step in enumerate(ordered, 1)),
        draws=tuple(
            Draw(scope=r.get("scope"), site=r["site"], at=r["at"], value=r["value"])
            for r, _ in others
            if r["t"] == "draw"
        ),
        printed=tuple(Printed.at(r, body.read()) for r, body in others if r["t"] == "out"),
    )


def _run(run_id: str, records: list[Record]) -> Run:
    values: dict[str, Any] = {}
    for record in records:
        for name in _RUN_FIELDS & record.keys():
            if name in _MAPS:
                values[name] = {**values.get(name, {}), **record[name]}
            elif name == "problems":
                values[name] = tuple(dict.fromkeys((*values.get(name, ()), *record[name])))
            elif record[name] is not None:
                values[name] = record[name]
    if program := values.get("program"):
        values["program"] = Program.from_json(program)
    values["edits"] = tuple(values.get("edits", ()))
    values["rewrites"] = tuple(map(Rewrite.from_json, values.get("rewrites", ())))
    return Run(id=run_id, **values)


def run_record(run: Run) -> Record:
    """Return the `run` record that holds all of a run's fields."""
    rewrites = [rewrite.to_json() for rewrite in run.rewrites]
    return {**asdict(run), "t": "run", "at": run.started_at, "rewrites": rewrites}


def write_recording(recording: Recording) -> bytes:
    """Return one journal that reads back as this recording."""
    frames = [HEADER]
    encoder = Encoder(frames.append)
    copier = Copier(encoder, frames.append)
    encoder.append(run_record(recording.run))
    for step in recording.steps:
        for record, body in step_entries(step):
            copier.append(record, body)
    for draw in recording.draws:
        encoder.append({"t": "draw", **asdict(draw)})
    for printed in recording.printed:
        encoder.append({"t": "out", **printed.place()}, printed.data)
    return b"".join(frames)


# Writes the bodies of a recording into a new journal, keeping what long requests share.
#
# The encoder finds what a request shares by looking at all its bytes. A recording knows already.

_LONG = 1 << 20  # Bytes. The encoder does better on a shorter request, and is quick enough.
_MOSTLY = 0.9


class Copier:
    """Appends a recording's records to a journal."""

    def __init__(self, encoder: Encoder, write: Callable[[bytes], object]) -> None:
        self._encoder, self._write = encoder, write
        self._tails = Tails()
        self._keys: dict[Body, int] = {}
        self._unused = count(-1, -1)  # The encoder's keys count up.

    def append(self, record: Record, body: Body) -> None:
        """Write one record, and a long request as a delta against the one that it continues."""
        if "url" not in record:
            self._encoder.append(record, body.read())
            return
        base, kept = (body.size >= _LONG and self._tails.continued(body)) or (None, 0)
        if base is None or kept < _MOSTLY * base.size:
            self._encoder.append(record, self._tails.read(body))
        elif base in self._keys:
            self._append_long(record, body, [(self._keys[base], 0, kept)], kept)
        else:
            self._append_long(record, body, [], 0)

    def _append_long(self, record: Record, body: Body, start: list[object], kept: int) -> None:
        rest, end = self._tails.read(body, kept), []
        # What follows the history, such as the tools, is mostly as it was.
        last = body.pieces[-1] if start and body.pieces[1:] else b""
        if isinstance(last, tuple) and last[0] in self._keys:
            rest, end = rest[: len(rest) - last[2]], [(self._keys[last[0]], *last[1:])]
        key = self._keys[body] = next(self._unused)
        self._write(pack_frame({**record, "key": key, "pieces": [*start, len(rest), *end]}, rest))
