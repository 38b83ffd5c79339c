"""Hooks LangGraph's checkpointers.

Only the first read of a thread is a step: the later ones give back what the run itself has written.
"""

from __future__ import annotations

import sys
import threading
from types import ModuleType
from typing import Any

from playhead.runtime.context import Where
from playhead.runtime.inner_runs import name_session
from playhead.runtime.saved_state import channels
from playhead.runtime.saved_state.memory import Saved, Values
from playhead.runtime.saved_state.methods import (
    Handler,
    Handling,
    hook_methods,
    hook_subclasses,
    only_when_recording,
)
from playhead.runtime.saved_state.threads import (
    REST,
    Place,
    as_tuple,
    checkpoint_at,
    id_of,
    new_writes_at,
    values_of,
    with_new_writes,
)

_BASE = "langgraph.checkpoint.base"
_writing = threading.Lock()  # Parallel nodes add to one list of writes.


def install(module: ModuleType) -> None:
    handlers: dict[str, Handler] = {
        "get_tuple": _get,
        "list": _list,
        "put": _put,
        "put_writes": _put_writes,
        "delete_thread": _delete,
        "setup": only_when_recording,
        "get_delta_channel_history": channels.history,
        "get_transcript": channels.transcript,
    }
    handlers |= {f"a{name}": handler for name, handler in handlers.items()}
    hook_subclasses(module.BaseCheckpointSaver, lambda cls: hook_methods(cls, handlers))


def _get(where: Where, real: Any, saver: Any, /, config: Any) -> Handling:
    place = Place.of(config)
    saved = checkpoint_at(where, place)
    is_first = saved.is_untouched()
    if not where.run.controlled:
        found = yield lambda: real(saver, config)
        # A subgraph's namespace is new in every run, and starts empty.
        if is_first and (found or not place.namespace):
            _name_session(where, saver, config)
            saved.show(values_of(found))
        return found
    if is_first and not place.namespace:
        values = (yield from saved.fetch(lambda: real(saver, config), values_of)).values
    else:
        values = saved.recall(next_read=is_first).values or {}
    if is_first and (values or not place.namespace):
        values = saved.show(with_new_writes(where, place, values))
        if values:
            checkpoint_at(where, place._replace(id=id_of(values))).keep(values, written=False)
    return as_tuple(with_new_writes(where, place, values))


def _name_session(where: Where, saver: Any, config: Any) -> None:
    """Name the run's session and user after the thread's config.

    A script's in-memory thread is skipped: it ends with the script, whatever it is called.
    """
    if where.run.is_request or type(saver).__module__ != "langgraph.checkpoint.memory":
        given = config["configurable"]
        name_session(where.run, session=given.get("thread_id"), user=given.get("user_id"))


def _put(
    where: Where, real: Any, saver: Any, /, config: Any, checkpoint: Any, *args: Any, **kwargs: Any
) -> Handling:
    parent = Place.of(config)
    place = parent._replace(id=checkpoint["id"])
    latest, own = checkpoint_at(where, place._replace(id=None)), checkpoint_at(where, place)
    latest.is_untouched()
    channels.note_written(where, place, checkpoint)
    if not where.run.controlled:
        return (yield lambda: real(saver, config, checkpoint, *args, **kwargs))
    base = sys.modules[_BASE]
    metadata = args[0] if args else kwargs["metadata"]
    stored = base.CheckpointTuple(
        place.config(),
        {**checkpoint, "channel_values": channels.kept(where, place, checkpoint["channel_values"])},
        base.get_checkpoint_metadata(config, metadata),
        parent.config() if parent.id else None,
    )
    for saved in (latest, own):
        saved.keep(values_of(stored))
    return place.config()


def _put_writes(
    where: Where,
    real: Any,
    saver: Any,
    /,
    config: Any,
    writes: Any,
    task_id: str,
    *a: Any,
    **k: Any,
) -> Handling:
    if not where.run.controlled:
        return (yield lambda: real(saver, config, writes, task_id, *a, **k))
    special, saved = sys.modules[_BASE].WRITES_IDX_MAP, new_writes_at(where, Place.of(config))
    with _writing:
        kept = saved.recall().values or {}
        for turn, (channel, value) in enumerate(writes):
            key = f"{task_id} {channel if channel in special else turn}"
            if channel in special or key not in kept:
                kept[key] = (task_id, channel, value)
        saved.keep(kept)
    return None


def _delete(where: Where, real: Any, saver: Any, /, thread_id: Any) -> Handling:
    latest = checkpoint_at(where, Place(str(thread_id)))
    latest.is_untouched()
    if not where.run.controlled:
        return (yield lambda: real(saver, thread_id))
    for key, _ in latest.all_written():
        if key.get("thread_id") == str(thread_id):
            Saved(where, "checkpoint", **key).keep({})
    latest.keep({})
    return None


def _list(where: Where, real: Any, saver: Any, /, config: Any, **options: Any) -> Handling:
    place, before = Place.of(config), Place.of(options.get("before")).id
    saved = Saved(where, "checkpoints", **place.key(), **{**options, "before": before})

    def listed(found: list[Any]) -> Values:
        return {"checkpoints": [values_of(each) for each in found]}

    if not where.run.controlled:
        found = yield lambda: real(saver, config, **options)
        channels.note_listed(where, saved.show(listed(found))["checkpoints"])
        return found
    values, is_past = yield from saved.fetch(lambda: real(saver, config, **options), listed)
    if not is_past:
        every = _as_of_now(where, place, values["checkpoints"])
        wanted = (options.get("filter") or {}).items()
        fitting = [
            each
            for each in every
            if place.id in (None, id_of(each))
            and (before is None or id_of(each) < before)
            and all(each[REST]["metadata"].get(name) == value for name, value in wanted)
        ]
        values = {"checkpoints": fitting[: options.get("limit")]}
    channels.note_listed(where, values["checkpoints"])
    return [as_tuple(each) for each in saved.show(values)["checkpoints"]]


def _as_of_now(where: Where, place: Place, recorded: list[Values]) -> list[Values]:
    """List this run's own checkpoints, newest first, and then the recorded ones
    that they follow.
    """
    own: list[Values] = []
    values = checkpoint_at(where, place._replace(id=None)).recall().values
    written = {key.get("checkpoint_id") for key, _ in checkpoint_at(where, place).all_written()}
    if values is None:
        return recorded
    while values and id_of(values) in written:
        own.append(with_new_writes(where, place, values))
        parent = values[REST]["parent_config"]
        values = parent and checkpoint_at(where, Place.of(parent)).recall().values
    if not values:
        return own
    older = [each for each in recorded if id_of(each) < id_of(values)]
    return [*own, with_new_writes(where, place, values), *older]
