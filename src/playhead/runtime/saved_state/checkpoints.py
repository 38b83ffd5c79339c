"""Hooks LangGraph's checkpointers.

Only the first read of a thread is a step: the later ones give back what the run itself has written.
"""

from __future__ import annotations

import sys
import threading
from types import ModuleType
from typing import Any, NamedTuple

from playhead.runtime.context import Where
from playhead.runtime.hooking import hook_subclasses
from playhead.runtime.inner_runs import name_session
from playhead.runtime.saved_state.methods import (
    Handler,
    Handling,
    Saved,
    Values,
    hook_methods,
    only_when_recording,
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
        "get_delta_channel_history": history,
        "get_transcript": transcript,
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
    note_written(where, place, checkpoint)
    if not where.run.controlled:
        return (yield lambda: real(saver, config, checkpoint, *args, **kwargs))
    base = sys.modules[_BASE]
    metadata = args[0] if args else kwargs["metadata"]
    stored = base.CheckpointTuple(
        place.config(),
        {**checkpoint, "channel_values": kept(where, place, checkpoint["channel_values"])},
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
        note_listed(where, saved.show(listed(found))["checkpoints"])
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
    note_listed(where, values["checkpoints"])
    return [as_tuple(each) for each in saved.show(values)["checkpoints"]]


def _as_of_now(where: Where, place: Place, recorded: list[Values]) -> list[Values]:
    """List this run's own checkpoints, newest first, then the recorded ones before them."""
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


# Converts LangGraph's checkpoints to saved state: channels by name, and the rest under one key.

REST = "(checkpoint)"
_KEYS = ("thread_id", "checkpoint_ns", "checkpoint_id")


class Place(NamedTuple):
    """The address of a checkpoint."""

    thread: str
    namespace: str = ""
    id: str | None = None  # None for the latest.

    @classmethod
    def of(cls, config: Any) -> Place:
        """Read the address from a LangGraph config."""
        thread, namespace, id_ = map((config or {}).get("configurable", {}).get, _KEYS)
        return cls("" if thread is None else str(thread), namespace or "", id_)

    def key(self) -> Values:
        return dict(zip(_KEYS, self, strict=True))

    def config(self) -> Values:
        return {"configurable": self.key()}


def checkpoint_at(where: Where, place: Place) -> Saved:
    return Saved(where, "checkpoint", **place.key())


def new_writes_at(where: Where, place: Place) -> Saved:
    """Return the state that holds the nodes' writes since a checkpoint."""
    return Saved(where, "writes", **place.key())


def values_of(found: Any) -> Values:
    """Convert a `CheckpointTuple` to saved values. None becomes an empty dict."""
    if found is None:
        return {}
    rest = {
        "config": Place.of(found.config).config(),
        "checkpoint": {**found.checkpoint, "channel_values": None},
        "metadata": found.metadata,
        "parent_config": found.parent_config,
        "pending_writes": found.pending_writes or [],
    }
    return {**found.checkpoint["channel_values"], REST: rest}


def as_tuple(values: Values) -> Any:
    """Convert saved values to a `CheckpointTuple`, or to None if they are empty."""
    if not values:
        return None
    channels = dict(values)
    rest = channels.pop(REST)
    checkpoint = {**rest["checkpoint"], "channel_values": channels}
    base = sys.modules[_BASE]
    return base.CheckpointTuple(**{**rest, "checkpoint": checkpoint})


def id_of(values: Values) -> str:
    return str(values[REST]["checkpoint"]["id"])


def with_new_writes(where: Where, place: Place, values: Values) -> Values:
    """Return a checkpoint's values with this run's writes merged into its pending writes."""
    new = values and new_writes_at(where, place._replace(id=id_of(values))).recall().values
    if not new:
        return values
    replaced = {(task, channel) for task, channel, _ in new.values()}
    old = [each for each in values[REST]["pending_writes"] if tuple(each[:2]) not in replaced]
    return {**values, REST: {**values[REST], "pending_writes": [*old, *new.values()]}}


# Handles the LangGraph channels whose value is not in the checkpoint: deltas and transcripts.

_TYPES = "langgraph.checkpoint.serde.types"


def note_written(where: Where, place: Place, checkpoint: Any) -> None:
    """Mark a checkpoint as written by this run, so that reading it back is not recorded."""
    where.run.occurrence(("own checkpoint", place))
    for value in filter(_is_transcript, checkpoint["channel_values"].values()):
        _transcript_at(where, place, value.transcript_id).is_untouched()


def note_listed(where: Where, checkpoints: list[Values]) -> None:
    """Stop treating listed checkpoints as this run's own: a replay gets their recorded ids."""
    for values in checkpoints:
        where.run.counts.pop(("own checkpoint", Place.of(values[REST]["config"])), None)


def history(where: Where, real: Any, saver: Any, /, *, config: Any, channels: Any) -> Handling:
    """Handle a read of each channel's writes from its last snapshot up to this checkpoint."""
    place = Place.of(config)
    if not where.run.controlled:
        found = yield lambda: real(saver, config=config, channels=channels)
        if ("own checkpoint", place) not in where.run.counts:
            _history_at(where, place, channels).show(dict(found))
        return found
    histories: Values = {name: {"writes": []} for name in channels}
    start, written = place, checkpoint_at(where, place).all_written()
    own = {key.get("checkpoint_id"): values for key, values in written}
    while place.id in own and (parent := own[place.id][REST]["parent_config"]):
        place = Place.of(parent)
        values = with_new_writes(where, place, checkpoint_at(where, place).recall().values or {})
        for name, so_far in histories.items():
            if values and "seed" not in so_far:
                so_far["writes"][:0] = [w for w in values[REST]["pending_writes"] if w[1] == name]
                so_far |= {"seed": values[name]} if name in values else {}
    saved = _history_at(where, place, channels)
    if place.id not in own and not all("seed" in each for each in histories.values()):
        older = saved.recall().values
        if older is None:
            arguments = {"config": place.config(), "channels": channels}
            older = (yield from saved.fetch(lambda: real(saver, **arguments), dict)).values
        for name, so_far in histories.items():
            if "seed" not in so_far:
                so_far |= {**older[name], "writes": older[name]["writes"] + so_far["writes"]}
    if ("own checkpoint", start) in where.run.counts:
        return histories
    return _history_at(where, start, channels).show(histories)


def _history_at(where: Where, place: Place, channels: Any) -> Saved:
    return Saved(where, "channel history", **place.key(), channels=sorted(channels))


def transcript(where: Where, real: Any, saver: Any, /, *, config: Any, ref: Any) -> Handling:
    """Handle a read of a transcript. Only the first read of each is a step."""
    saved = _transcript_at(where, Place.of(config), ref.transcript_id)

    def entries(found: Any) -> Values:
        return {"entries": found.entries, "has_later_entries": found.has_later_entries}

    is_first = saved.is_untouched()
    if not where.run.controlled:
        found = yield lambda: real(saver, config=config, ref=ref)
        if is_first:
            saved.show(entries(found))
        return found
    values = (yield from saved.fetch(lambda: real(saver, config=config, ref=ref), entries)).values
    values = saved.show(values) if is_first else values
    has_later = values["has_later_entries"] or len(values["entries"]) > ref.head
    return sys.modules[_TYPES]._Transcript(ref[0], values["entries"][: ref.head], has_later)


def kept(where: Where, place: Place, channels: Values) -> Values:
    """Return the channels as a checkpointer stores them, saving transcripts' new entries apart."""
    stored = dict(channels)
    for name, write in channels.items():
        if _is_transcript(write):
            source = _transcript_at(where, place, write.parent_transcript_id or write.transcript_id)
            before = (source.recall().values or {}).get("entries", [])[: write.base]
            if write.entries or write.parent_transcript_id:
                values = {"entries": [*before, *write.entries], "has_later_entries": False}
                _transcript_at(where, place, write.transcript_id).keep(values)
            stored[name] = sys.modules[_TYPES]._TranscriptRef(write.transcript_id, write.head)
    return stored


def _is_transcript(value: Any) -> bool:
    return type(value).__name__ == "_TranscriptWrite"


def _transcript_at(where: Where, place: Place, transcript_id: str) -> Saved:
    return Saved(where, "transcript", **place._replace(id=None).key(), id=transcript_id)
