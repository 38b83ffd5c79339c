"""Hooks the session services of Google's Agent Development Kit."""

from __future__ import annotations

import time
import uuid
from types import ModuleType
from typing import Any

from playhead.runtime.hooking import find
from playhead.runtime.saved_state.backends import Call, Reads, Writes, hook_store
from playhead.runtime.saved_state.methods import Values

_BASE = "google.adk.sessions.base_session_service:BaseSessionService"
# What this replay or fork has set under `app:` and `user:`, which other sessions see too.
_shared: dict[tuple[str, str | None], Values] = {}


def install(module: ModuleType) -> None:
    methods: dict[str, Reads | Writes] = {
        "create_session": Reads("session", _key, _dump, _load, create=_new),
        "get_session": Reads("session", _key, _dump, _load, is_part=lambda call: call.config),
        "list_sessions": Reads(
            "sessions",
            lambda call: {"app": call.app_name, "user_id": call.user_id},
            lambda found: {"sessions": found.sessions},
            lambda values, _: module.ListSessionsResponse(sessions=values["sessions"]),
        ),
        "get_user_state": Reads(
            "user state",
            lambda call: {"app": call.app_name, "user_id": call.user_id},
            lambda state: {"state": state},
            lambda values, call: values["state"] | _users(call),
        ),
        "append_event": Writes("session", _key_of_session, _appended, _append),
        "append_events": Writes("session", _key_of_session, _appended, _append_all),
        "delete_session": Writes("session", _key, lambda *_: {}),
        **dict.fromkeys(("prepare_tables", "flush", "flush_session"), Writes()),
    }
    hook_store(module.BaseSessionService, methods, in_memory=("InMemorySessionService",))


def _key(call: Call) -> Values:
    return {"session_id": call.session_id, "user_id": call.user_id, "app": call.app_name}


def _key_of_session(call: Call) -> Values:
    session = call.session
    return {"session_id": session.id, "user_id": session.user_id, "app": session.app_name}


def _dump(session: Any) -> Values:
    if session is None:
        return {}
    events = [
        event.model_dump(exclude_none=True, exclude_defaults=True) for event in session.events
    ]
    state = {key: value for key, value in session.state.items() if not key.startswith("temp:")}
    return {
        "state": state,
        "events": events,
        "(id)": session.id,
        "updated_at": session.last_update_time,
    }


def _new(old: Values, call: Call) -> Values:
    if old and call.session_id:
        error = find("google.adk.errors.already_exists_error:AlreadyExistsError")
        raise error(f"Session with id {call.session_id} already exists.")
    session_id = call.session_id = call.session_id or str(uuid.uuid4())
    return {
        "state": _as_stored(call.state or {}),
        "events": [],
        "(id)": session_id,
        "updated_at": time.time(),
    }


def _load(values: Values, call: Call) -> Any:
    if not values:
        return None
    events = values["events"]
    if config := getattr(call, "config", None):
        events = [event for event in events if event["timestamp"] >= (config.after_timestamp or 0)]
        if config.num_recent_events is not None:
            events = events[max(len(events) - config.num_recent_events, 0) :]
    shared = _shared.get((call.app_name, None), {}) | _shared.get((call.app_name, call.user_id), {})
    return find("google.adk.sessions.session:Session")(
        id=values["(id)"],
        app_name=call.app_name,
        user_id=call.user_id,
        state=values["state"] | shared,
        events=events,
        last_update_time=values["updated_at"],
    )


def _users(call: Call) -> Values:
    written = _shared.get((call.app_name, call.user_id), {})
    return {key.removeprefix("user:"): value for key, value in written.items()}


async def _append(call: Call, event: Any = None) -> Any:
    """Add an event to the program's session object, and not to the store."""
    session = call.session
    event = await find(_BASE).append_event(call.self, session, event or call.event)
    for key, value in () if event.partial else event.actions.state_delta.items():
        if key.startswith(("app:", "user:")):
            user = session.user_id if key.startswith("user:") else None
            _shared.setdefault((session.app_name, user), {})[key] = value
    session.last_update_time = event.timestamp
    return event


async def _append_all(call: Call) -> Any:
    return [await _append(call, event) for event in call.events]


def _appended(old: Values, call: Call) -> Values:
    """The program's session may hold only the latest events."""
    new = _dump(call.session)
    events = {event["id"]: event for event in (*old.get("events", ()), *new["events"])}
    return new | {"state": _as_stored(new["state"]), "events": list(events.values())}


def _as_stored(state: Values) -> Values:
    """Order the keys as a service returns them: the session's, the app's and then the user's."""
    keys = sorted(state, key=lambda key: (key.startswith("user:"), key.startswith("app:")))
    return {key: state[key] for key in keys}
