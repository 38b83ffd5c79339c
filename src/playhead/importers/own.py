"""Checks a run that another Playhead wrote, and takes from it what only this machine may decide."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import is_dataclass, replace
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints
from urllib.parse import urlsplit

from playhead.journal.secrets import credential_names
from playhead.model.body import Body
from playhead.model.edits import Rewrite, SetModel
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.steps import Exchange

MOST_BODY_BYTES = 256 << 20
MOST_SENT_BYTES = 64 << 30  # All requests of a run, with the history that each one resends.
MOST_DEPTH = 320  # A value 100 deep, as the recorder allows, with its tags.
_LAST_SECOND = 2**35
_hints = cache(get_type_hints)


def adopted(recording: Recording, format: str) -> Recording:
    try:
        for name, hint in _hints(Recording).items():
            _check(getattr(recording, name), hint, name)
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
    _check(run.environment.get("credentials", []), list[str], "environment.credentials")
    if run.program and run.program.entry:
        _check_entry(run.program.entry)
    for id, times in Counter(step.id for step in recording.steps).most_common(1):
        if times > 1:
            raise ValueError(f"{times} steps have the id {id[:64]!r}")
    sent = 0
    for step in recording.steps:
        _check(step.extra.get("labels", {}), dict[str, Any], f"the labels of step {step.n}")
        if isinstance(step.detail, Exchange):
            for request in filter(None, (step.detail.asked, step.detail.sent)):
                urlsplit(request.url)
                sent += request.body.size * (1 + len(step.detail.retries))
        elif step.kind in ("model", "http"):
            raise ValueError(f"step {step.n} has no request")
    if sent > MOST_SENT_BYTES:
        raise ValueError(f"its requests unpack to over {MOST_SENT_BYTES >> 30} GiB")


def _check_entry(entry: dict[str, Any]) -> None:
    if entry.get("kind") != "request":
        if not entry.keys() >= {"target", "args", "kwargs"}:
            raise ValueError("program.entry needs a target, args and kwargs")
        return
    _check(entry.get("protocol"), str, "program.entry.protocol")
    for name in ("start_up", "request"):
        _check(entry.get(name), dict[str, Any], f"program.entry.{name}")
    for name in ("run", "strand"):
        _check(entry["start_up"].get(name), str, f"program.entry.start_up.{name}")


def _check(value: Any, hint: Any, place: str) -> None:
    """Holds a value to the model's own annotations, so that nothing trips on it later."""
    origin, inner = get_origin(hint), get_args(hint)
    if hint is Any:
        _check_depth(value, place)
    elif origin in (Union, UnionType):
        fitting = [each for each in inner if _is_a(value, each)] or inner
        _check(value, fitting[0], place)
    elif not _is_a(value, hint):
        raise ValueError(f"{place} cannot be {repr(value)[:60]}")
    elif hint is Body and value.size > MOST_BODY_BYTES:
        raise ValueError(f"{place} unpacks to over {MOST_BODY_BYTES >> 20} MiB")
    elif origin is dict:
        for key, item in value.items():
            _check(item, inner[1], f"{place}.{key[:30]}")
    elif origin in (tuple, list):
        for index, item in enumerate(value):
            fixed = origin is tuple and inner[-1] is not ...
            _check(
                item, inner[min(index, len(inner) - 1)] if fixed else inner[0], f"{place}[{index}]"
            )
    elif is_dataclass(value):
        for name, each in _hints(hint).items():
            _check(getattr(value, name), each, f"{place}.{name}")


def _is_a(value: Any, hint: Any) -> bool:
    if get_origin(hint) is Literal:
        return value in get_args(hint)
    if hint is float:  # Each is a time.
        return type(value) in (int, float) and 0 <= value < _LAST_SECOND
    if hint is int:
        return type(value) is int and abs(value) < 2**53
    return isinstance(value, get_origin(hint) or hint)


def _check_depth(value: Any, place: str) -> None:
    level = [value]
    for _ in range(MOST_DEPTH):
        if not (level := [each for each in level if isinstance(each, dict | list)]):
            return
        level = [i for each in level for i in (each.values() if isinstance(each, dict) else each)]
    raise ValueError(f"{place} is nested over {MOST_DEPTH} deep")
