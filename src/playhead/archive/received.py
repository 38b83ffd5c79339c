"""The spans of a trace that comes in parts. Its run is made again from them as each part comes."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import zstandard
from sqlalchemy import Connection, func, select

from playhead.archive import labelling, queries, segments
from playhead.archive.arrivals import new_run
from playhead.archive.derive import derive
from playhead.archive.schema import labels, spans
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.errors import TooLarge
from playhead.model.runs import Recording
from playhead.model.steps import Invocation, Step

MOST_SPANS, MOST_BYTES = 100_000, 512 << 20  # Of one trace.
# From all the spans of a trace: its run, and whether more of it is expected.
Rebuild = Callable[[list[bytes]], tuple[Recording, bool]]


def receive(
    connection: Connection, project: str, run_id: str, parts: Iterable[bytes], rebuild: Rebuild
) -> bool:
    key, _ = queries.find(connection, project, run_id)
    if key is None:
        key = new_run(connection, project, run_id, time.time())
    elif not _has_spans(connection, key):
        return False
    if not _keep(connection, key, parts):
        return True
    made, unfinished = rebuild(_kept(connection, key))
    made, on_steps = labelling.apart(made)
    _move_labels(connection, key, made)
    known = labelling.on_steps(connection, key)
    for step, values in on_steps.items():  # A person's label stays.
        labelling.write(connection, key, step, values | known.get(step, {}))
    segments.replace(connection, "received", {key: write_recording(made)})
    made = read_recording(run_id, segments.journals(connection, key).values())
    if unfinished:  # Its journal has how it ends if no more comes, which ingest then finds.
        made = replace(made, run=replace(made.run, status="running"))
    derive(connection, {key: made})
    return True


def _has_spans(connection: Connection, run: int) -> bool:
    return connection.scalar(select(spans.c.run).where(spans.c.run == run).limit(1)) is not None


def _keep(connection: Connection, run: int, parts: Iterable[bytes]) -> bool:
    """Whether any of them was new."""
    own = spans.c.run == run
    known = set(connection.scalars(select(spans.c.digest).where(own)))
    given = {hashlib.blake2b(part, digest_size=16).digest(): part for part in parts}
    new = {digest: part for digest, part in given.items() if digest not in known}
    size = int(connection.scalar(select(func.sum(spans.c.size)).where(own)) or 0)
    if len(known) + len(new) > MOST_SPANS or size + sum(map(len, new.values())) > MOST_BYTES:
        raise TooLarge(
            f"The trace has over {MOST_SPANS:,} spans or {MOST_BYTES >> 20} MiB.",
            "Its earlier spans are kept. Start a new trace for each request or task.",
        )
    row = {"run": run, "at": time.time()}
    rows = [
        {**row, "digest": digest, "size": len(part), "data": zstandard.compress(part)}
        for digest, part in new.items()
    ]
    if rows:
        connection.execute(spans.insert(), rows)
    return bool(rows)


def _kept(connection: Connection, run: int) -> list[bytes]:
    found = connection.scalars(select(spans.c.data).where(spans.c.run == run))
    return list(map(zstandard.decompress, found))


def _move_labels(connection: Connection, run: int, rebuilt: Recording) -> None:
    """A step may get a new id, as when a tool known from messages gets its span. Labels follow."""
    own = labels.c.run == run
    labelled = set(connection.scalars(select(labels.c.step).where(own, labels.c.step != "")))
    if not (gone := labelled - {step.id for step in rebuilt.steps}):
        return
    before = read_recording(rebuilt.run.id, segments.journals(connection, run).values())
    known = {step.id for step in before.steps}
    fresh = [step for step in rebuilt.steps if step.id not in known]
    for step in (each for each in before.steps if each.id in gone):
        if heir := _heir(step, fresh):
            fresh.remove(heir)
            connection.execute(labels.delete().where(own, labels.c.step == heir.id))
            connection.execute(
                labels.update().where(own, labels.c.step == step.id), {"step": heir.id}
            )


def _heir(step: Step, fresh: Sequence[Step]) -> Step | None:
    def distance(other: Step) -> tuple[bool, float]:
        same_call = _call_id(step) is not None and _call_id(other) == _call_id(step)
        return not same_call, abs((other.started_at or 0) - (step.started_at or 0))

    named = step.kind not in ("model", "http")
    alike = (s for s in fresh if s.kind == step.kind and not (named and s.name != step.name))
    return min(alike, key=distance, default=None)


def _call_id(step: Step) -> str | None:
    return step.detail.call_id if isinstance(step.detail, Invocation) else None
