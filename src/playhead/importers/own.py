"""Checks a run that another Playhead wrote, and takes from it what only this machine may decide."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from playhead.importers.typed import check
from playhead.journal.secrets import credential_names
from playhead.model.edits import Rewrite, SetModel
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.steps import Exchange

MOST_SENT_BYTES = 64 << 30  # All requests of a run, with the history that each one resends.


def adopted(recording: Recording, format: str) -> Recording:
    try:
        check(recording, Recording)
        _check_sense(recording)
    except ValueError as error:
        raise PlayheadError(
            f"Run {str(recording.run.id)[:64]!r} cannot be read: {error}.", "Export it again."
        ) from None
    run = recording.run
    rewrites = tuple(map(_without_address, run.rewrites))
    moved = "Its model's address and key were dropped. A fork needs --base-url or --key-env again."
    environment = dict(run.environment)
    if "credentials" in environment:  # A replay sets variables of these names.
        named = dict.fromkeys(environment["credentials"], "set")
        environment["credentials"] = [n for n in credential_names(named) if n.isidentifier()]
    run = replace(
        run,
        imported=run.imported or format,
        status="interrupted" if run.status == "running" else run.status,
        environment=environment,
        rewrites=rewrites,
        problems=run.problems if rewrites == run.rewrites else (*run.problems, moved),
    )
    return replace(recording, run=run)


def is_run_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9A-Za-z][\w-]{0,63}", text, re.ASCII)) and text != "last"


def _without_address(rewrite: Rewrite) -> Rewrite:
    if not isinstance(rewrite.edit, SetModel):
        return rewrite
    return replace(rewrite, edit=replace(rewrite.edit, base_url=None, key_env=None))


def _check_sense(recording: Recording) -> None:
    run = recording.run
    if not is_run_id(run.id):
        raise ValueError("its id must be up to 64 letters, digits and dashes")
    check(run.environment.get("credentials", []), list[str], "environment.credentials")
    check(run.extra.get("sandbox", ""), str, "its sandbox's level")
    _check_files(run.extra.get("written", {}), "the files that it wrote")
    if run.program and run.program.entry:
        _check_entry(run.program.entry)
    for id, times in Counter(step.id for step in recording.steps).most_common(1):
        if times > 1:
            raise ValueError(f"{times} steps have the id {id[:64]!r}")
    sent = 0
    for step in recording.steps:
        if "labels" in step.extra:
            check(step.extra["labels"], dict[str, Any], f"the labels of step {step.n}")
        _check_files(step.extra.get("changed", {}), f"the files of step {step.n}")
        if isinstance(step.detail, Exchange):
            for request in filter(None, (step.detail.asked, step.detail.sent)):
                urlsplit(request.url)
                sent += request.body.size * (1 + len(step.detail.retries))
        elif step.kind in ("model", "http"):
            raise ValueError(f"step {step.n} has no request")
    if sent > MOST_SENT_BYTES:
        raise ValueError(f"its requests unpack to over {MOST_SENT_BYTES >> 30} GiB")


def _check_files(files: Any, place: str) -> None:
    check(files, dict[str, Any], place)
    check(files.get("changes", []), list[dict[str, str]], place)
    if not all(each.keys() >= {"path", "change"} for each in files.get("changes", ())):
        raise ValueError(f"{place} need a path and a change")


def _check_entry(entry: dict[str, Any]) -> None:
    if entry.get("kind") != "request":
        if not entry.keys() >= {"target", "args", "kwargs"}:
            raise ValueError("program.entry needs a target, args and kwargs")
        return
    check(entry.get("protocol"), str, "program.entry.protocol")
    for name in ("start_up", "request"):
        check(entry.get(name), dict[str, Any], f"program.entry.{name}")
    for name in ("run", "strand"):
        check(entry["start_up"].get(name), str, f"program.entry.start_up.{name}")
