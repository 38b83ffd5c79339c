"""Converts LangGraph's checkpoints to saved state: channels by name, and the rest under one key."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from playhead.runtime.context import Where
from playhead.runtime.saved_state.memory import Saved, Values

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
    """Return the state that holds the nodes' writes since a checkpoint, which
    are kept beside it.
    """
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
    base = sys.modules["langgraph.checkpoint.base"]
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
