"""Handles the LangGraph channels whose value is not in the checkpoint: deltas and transcripts."""

from __future__ import annotations

import sys
from typing import Any

from playhead.runtime.context import Where
from playhead.runtime.saved_state.memory import Saved, Values
from playhead.runtime.saved_state.methods import Handling
from playhead.runtime.saved_state.threads import REST, Place, checkpoint_at, with_new_writes

_TYPES = "langgraph.checkpoint.serde.types"


def note_written(where: Where, place: Place, checkpoint: Any) -> None:
    """Mark a checkpoint as written by this run, so that reading it back is not recorded."""
    where.run.occurrence(("own checkpoint", place))
    for value in filter(_is_transcript, checkpoint["channel_values"].values()):
        _transcript_at(where, place, value.transcript_id).is_untouched()


def note_listed(where: Where, checkpoints: list[Values]) -> None:
    """Stop treating listed checkpoints as this run's own, since a replay gets
    their recorded ids.
    """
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
