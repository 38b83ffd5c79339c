"""A request while it is being adapted, with a note of each change."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from playhead.dialects.calls import settings_of
from playhead.dialects.edit import fields_of
from playhead.dialects.outline import dialect_named
from playhead.dialects.urls import maker_and_name
from playhead.dialects.wire import Json, as_object, dump
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request

# Dialects' names for one setting, so that it still counts as chosen after a translation.
_SYNONYMS = {
    **dict.fromkeys(("maxcompletiontokens", "maxoutputtokens", "numpredict"), "maxtokens"),
    "reasoningeffort": "effort",
}


class Draft:
    """A request's fields, to be changed in place.

    A path is written in snake case, and finds a field in camel case too. `chosen` has the paths
    that the user gave with `--set`, which are never changed.
    """

    def __init__(self, request: Request, chosen: Collection[str] = ()) -> None:
        self._request, self._notes = request, list[str]()
        self._chosen = {_meaning(key) for path in chosen for key in path.split(".")[-1:]}
        self.dialect, self.fields = request.dialect or "", fields_of(request)
        self._outline = dialect_named(self.dialect)
        settings = settings_of(self._outline, request.url, self.fields)
        self.model, self.has_tools = settings.model or "", bool(settings.tools)
        self.maker = maker_and_name(self.model)[0]
        self.is_sure = True  # Whether the model is known to refuse what is changed.

    @property
    def history(self) -> list[Any]:
        """The request's own list of items, or an empty one if its history is no list."""
        items = self.fields.get(self._outline.HISTORY)
        return items if isinstance(items, list) else []

    def get(self, path: str | None) -> Any:
        holder, key = self._place(path or "")
        return holder.get(key)

    def is_chosen(self, path: str) -> bool:
        """Return whether the user set this field, or an object around it."""
        return not self._chosen.isdisjoint(map(_meaning, path.split(".")))

    def put(self, path: str, value: Any, note: str) -> None:
        """Set a field that the model would refuse as it is. None takes it out."""
        holder, key = self._place(path)
        if holder.get(key) == value:
            return
        if self.is_chosen(path):
            if not self.is_sure:
                return
            raise PlayheadError(
                f"{self.model} does not take the {key} that --set gives it.",
                "Give another value, or leave that --set out.",
            )
        if value is None:
            del holder[key]
        else:
            holder[key] = value
        self.note(note)

    def drop(self, *paths: str | None) -> None:
        """Take out each of these fields that the request has."""
        for path in filter(None, paths):
            self.put(path, None, f"left out {self._place(path)[1]}")

    def note(self, change: str) -> None:
        """Say what has been changed, in a few words that start with a verb."""
        self._notes.append(change)

    def finished(self) -> Request:
        """Return the adapted request, which is the same object if nothing was changed."""
        if not self._notes:
            return self._request
        notes = tuple(dict.fromkeys((*self._request.adapted, *self._notes)))
        return replace(self._request, body=Body(dump(self.fields)), adapted=notes)

    def _place(self, path: str) -> tuple[Json, str]:
        holder, key = {"": self.fields}, ""
        for name in path.split("."):
            holder = as_object(holder.get(key))
            key = next((each for each in holder if _plain(each) == _plain(name)), name)
        return holder, key


def _plain(key: str) -> str:
    return key.replace("_", "").lower()


def _meaning(key: str) -> str:
    return _SYNONYMS.get(_plain(key), _plain(key))
