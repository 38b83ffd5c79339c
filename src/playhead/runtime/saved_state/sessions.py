"""Hooks the OpenAI Agents SDK's sessions."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from playhead.runtime.context import Where
from playhead.runtime.hooking import hook_subclasses
from playhead.runtime.inner_runs import name_session
from playhead.runtime.patch import patch_async
from playhead.runtime.saved_state.methods import (
    Handler,
    Handling,
    Saved,
    Values,
    hook_methods,
)


def install(module: ModuleType) -> None:
    if hasattr(module, "SessionABC"):
        hook_subclasses(module.SessionABC, _hook)
    elif hasattr(module, "_session_get_items"):
        patch_async(module, "_session_get_items", _first_use)


async def _first_use(get: Any, /, session: Any, *args: Any, **kwargs: Any) -> Any:
    """Hook a session's class when it is first read, since a user's own may have no base class."""
    _hook(type(session))
    return await get(session, *args, **kwargs)


def _hook(cls: Any) -> None:
    # The SDK compares these two, to tell its own reader from a subclass's.
    is_windowed = getattr(cls, "_windowed_get_items", None) is cls.get_items
    changes: dict[str, Handler] = {"add_items": _add, "pop_item": _pop, "clear_session": _clear}
    hook_methods(cls, {"get_items": _get, **changes})
    if is_windowed:
        cls._windowed_get_items = cls.get_items


def _saved(where: Where, session: Any) -> Saved:
    """Return a session's state.

    A provider's conversation has no id until used, so none is in its key.
    """
    return Saved(where, "session", session_id=_id_of(session))


def _id_of(session: Any) -> str:
    is_remote = type(session).__name__ == "OpenAIConversationsSession"
    return "" if is_remote else str(getattr(session, "session_id", ""))


def _values_of(items: Any) -> Values:
    return {"items": list(items)}


def _get(where: Where, real: Any, session: Any, /, *args: Any, **kwargs: Any) -> Handling:
    saved = _saved(where, session)
    saved.is_untouched()
    if not where.run.controlled:
        items = yield lambda: real(session, *args, **kwargs)
        if where.run.is_request or getattr(session, "db_path", None) != ":memory:":
            name_session(where.run, session=_id_of(session))
        saved.show(_values_of(items))
        return items
    limit = args[0] if args else kwargs.get("limit")
    if limit is None:
        limit = getattr(getattr(session, "session_settings", None), "limit", None)
    if window := getattr(session, "_take_history_window", lambda: None)():
        window.limit = limit
    known = saved.recall().values
    values, is_past = yield from saved.fetch(lambda: real(session, *args, **kwargs), _values_of)
    whole = (known if is_past and known and limit else values)["items"]
    if limit is not None and not is_past:
        values = {"items": whole[max(len(whole) - limit, 0) :]}
    shown = saved.show(values)
    if shown is values and len(whole) > len(values["items"]):
        saved.keep({"items": whole}, written=False)  # A short read does not shorten the session.
    return shown["items"]


def _items(where: Where, session: Any) -> Handling:
    """Return a session's items before a change. If nothing has read them yet, that is a step.

    A fork needs to know how the session started.
    """
    saved = _saved(where, session)
    if saved.is_untouched():
        if not where.run.controlled:
            return saved.show(_values_of((yield session.get_items)))["items"]
        recalled = yield from saved.fetch(session.get_items, _values_of)
        return saved.show(recalled.values)["items"]
    return (saved.recall().values or {}).get("items", []) if where.run.controlled else None


def _add(where: Where, real: Any, session: Any, /, items: Any, **options: Any) -> Handling:
    before = yield from _items(where, session)
    if not where.run.controlled:
        return (yield lambda: real(session, items, **options))
    _saved(where, session).keep({"items": [*before, *items]})
    return None


def _pop(where: Where, real: Any, session: Any, /, **options: Any) -> Handling:
    before = yield from _items(where, session)
    if not where.run.controlled:
        return (yield lambda: real(session, **options))
    _saved(where, session).keep({"items": before[:-1]})
    return before[-1] if before else None


def _clear(where: Where, real: Any, session: Any, /, **options: Any) -> Handling:
    saved = _saved(where, session)
    saved.is_untouched()
    if not where.run.controlled:
        return (yield lambda: real(session, **options))
    saved.keep({"items": []})
    return None
