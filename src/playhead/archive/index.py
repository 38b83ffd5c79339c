"""Works out runs' rows from their recordings, in a few statements however many runs there are."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress
from operator import not_
from typing import Any

from playhead.archive import facets, search, sql
from playhead.archive.database import DERIVED
from playhead.archive.sql import Transaction
from playhead.archive.usage import ParsedRun
from playhead.journal.frames import dump_json
from playhead.model.history import History, Recent
from playhead.model.messages import Message, Part, Reasoning, Text, ToolCall, ToolResult
from playhead.model.runs import Recording
from playhead.model.steps import CALLS, EXCHANGES, Step
from playhead.model.values import plain

_UPDATE = (
    'UPDATE runs SET status = ?, session = ?, "user" = ?, parent_run = ?, summary = ?,'
    f" at = coalesce(?, at), derived = {DERIVED} WHERE key = ?"
)


def derive(
    tx: Transaction, recordings: Mapping[int, Recording], only_listing: Collection[int] = ()
) -> None:
    """Write the rows, facets and search texts of these runs, which are given by key.

    The steps of the runs in `only_listing` are counted, and not read.
    """
    parsed_runs = {
        key: ParsedRun(replace(each, steps=(), printed=()) if key in only_listing else each)
        for key, each in recordings.items()
    }
    search.update(tx, {key: run_texts(parsed) for key, parsed in parsed_runs.items()})
    tx.run_for_each(
        _UPDATE, [_run_row(tx, key, recordings[key], parsed_runs[key]) for key in parsed_runs]
    )
    # A journal that turns up late can renumber the steps, so they are all written anew.
    tx.run(f"DELETE FROM steps WHERE run IN {sql.marks(parsed_runs)}", *parsed_runs)
    rows = [_step_row(key, each, step) for key, each in parsed_runs.items() for step in each.steps]
    tx.insert("steps", *rows)
    facets.replace(
        tx,
        {key: _facets(parsed) for key, parsed in parsed_runs.items()},
        {key: parsed.summary.labels for key, parsed in parsed_runs.items()},
    )


def _run_row(tx: Transaction, key: int, recording: Recording, parsed: ParsedRun) -> list[object]:
    run, summary = parsed.run, replace(parsed.summary, step_count=len(recording.steps))
    # A process that only served other runs, as a server does, is not listed itself.
    only_a_host = run.extra.get("host") and all(step.kind != "model" for step in recording.steps)
    found_by = (run.session, run.user, run.parent_run)
    return [
        None if only_a_host else run.status,
        *(tx.sought(each) for each in found_by),
        dump_json({name: getattr(summary, name) for name in summary.__slots__}),
        run.started_at,
        key,
    ]


def _step_row(key: int, parsed: ParsedRun, step: Step) -> dict[str, Any]:
    figures = parsed.figures(step)
    return {
        "run": key,
        **{name: getattr(step, name) for name in ("n", "id", "kind", "status", "origin")},
        **{name: getattr(figures, name) for name in figures.__slots__},
        "duration_ms": step.duration_ms,
    }


def _facets(parsed: ParsedRun) -> Iterator[facets.Facet]:
    for name in {step.name for step in parsed.steps if step.kind in CALLS}:
        yield "tool", name, None
    models = {n for s in parsed.model_steps for n in (parsed.name(s), parsed.reply(s).model)}
    for name in filter(None, models):
        yield "model", name, None
    if host := parsed.run.program and parsed.run.program.start_up:
        yield "start_up", host, None
    for needed in set(parsed.run.program.builds_on if parsed.run.program else ()):
        yield "start_up", needed, None
    version = parsed.summary.prompt_version
    for name, value in {
        **({"prompt_version": version} if version else {}),
        **parsed.run.tags,
    }.items():
        yield "tag", name, value


def run_texts(parsed: ParsedRun) -> Iterator[str]:
    """Yield the texts that search finds a run by. A message that was resent comes once."""
    run = parsed.run
    yield from (run.id, run.user or "", run.session or "")
    yield from (run.name, run.reason or "", flattened(plain(run.result)))
    yield from (text for _, text in step_texts(parsed))
    yield from parsed.recording.stdout.splitlines()


def step_texts(parsed: ParsedRun) -> Iterator[tuple[int, str]]:
    """Yield the searchable texts of a run's steps, each with its step's number."""
    for n, message in first_sent(parsed):
        yield from ((n, text) for text in part_texts(message.parts))
    for step in parsed.steps:
        yield from ((step.n, text) for text in _own_texts(parsed, step))


def _own_texts(parsed: ParsedRun, step: Step) -> Iterator[str]:
    if step.kind not in EXCHANGES:
        for value in (step.detail.asked, step.detail.sent, step.detail.value):
            yield flattened(plain(value))
        if step.kind in CALLS:
            yield step.name
    else:
        reply = parsed.reply(step)
        yield from (*part_texts(reply.parts), reply.error or "")
        if step.kind == "http":
            yield step.detail.request.url
    if step.error:
        yield str(step.error)


def first_sent(parsed: ParsedRun) -> Iterator[tuple[int, Message]]:
    """Yield each message, with the number of the model step that first sent it."""
    seen: dict[int, Message] = {}  # Holding a message keeps its id from being used again.
    recent: Recent[int] = Recent()
    for step, prompt in parsed.prompts():
        front: tuple[Message, ...] = ()
        rest = prompt.messages
        if isinstance(rest, History):  # Its front may change on every call while the rest grows.
            front, rest = rest.front, rest.with_front(())
        _, known = recent.add(step.n, rest)
        sent = (*front, *rest[known:])
        # In a window that slides, nearly all are known, and none is where it was.
        for message in compress(sent, map(not_, map(seen.__contains__, map(id, sent)))):
            seen[id(message)] = message
            yield step.n, message


def part_texts(parts: Iterable[Part]) -> Iterator[str]:
    """Yield the searchable text of each part of a message."""
    for part in parts:
        if isinstance(part, Text | Reasoning | ToolResult):
            yield flattened(part.text)
        elif isinstance(part, ToolCall):
            yield flattened(part.arguments)


def flattened(value: Any) -> str:
    """Return a value's keys and leaves as one text. JSON in a string is parsed first."""
    leaves: list[str] = []
    todo = [value]  # A stack, because a model can nest its arguments deeper than Python's.
    while todo:
        item = todo.pop()
        if isinstance(item, dict):
            todo += [each for pair in reversed(item.items()) for each in reversed(pair)]
        elif isinstance(item, list):
            todo += reversed(item)
        elif isinstance(item, str) and item.startswith(("{", "[", '"')):
            try:
                todo.append(json.loads(item))
            except (ValueError, RecursionError):
                leaves.append(item)
        elif item is not None:
            leaves.append(str(item))
    return " ".join(leaves)
