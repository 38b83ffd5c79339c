"""Hooks Strands' sessions: the repositories, and the storage of snapshots."""

from __future__ import annotations

import json
from types import ModuleType
from typing import Any

from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.saved_state.backends import Call, Reads, Writes, folded, hook_store, unfolded
from playhead.runtime.saved_state.methods import Values

_TYPES = "strands.types.session"


def install_repositories(module: ModuleType) -> None:
    def session(call: Call) -> Values:
        return {"session_id": vars(call).get("session", call).session_id}

    def agent(call: Call) -> Values:
        owner = vars(call).get("session_agent", call)
        return {"session_id": call.session_id, "agent": owner.agent_id}

    def team(call: Call) -> Values:
        name = call.multi_agent.id if "multi_agent" in vars(call) else call.multi_agent_id
        return {"session_id": call.session_id, "team": name}

    agent_saved = Writes("agent", agent, lambda _, call: _dump(call.session_agent))
    team_saved = Writes("team", team, lambda _, call: call.multi_agent.serialize_state())
    message_saved = Writes("messages", agent, _with_message)
    methods: dict[str, Reads | Writes] = {
        "read_session": Reads("session", session, _dump, lambda v, _: _load("Session", v)),
        "create_session": Writes(
            "session", session, lambda _, call: _dump(call.session), lambda call: call.session
        ),
        "delete_session": Writes("session", session, lambda *_: {}),
        "read_agent": Reads("agent", agent, _dump, lambda v, _: _load("SessionAgent", v)),
        "list_messages": Reads(
            "messages",
            agent,
            lambda found: {"messages": [each.to_dict() for each in found]},
            _messages,
            is_part=lambda call: call.limit or call.offset,
        ),
        "read_multi_agent": Reads("team", team, lambda found: found or {}, lambda v, _: v or None),
        **dict.fromkeys(("create_agent", "update_agent"), agent_saved),
        **dict.fromkeys(("create_message", "update_message"), message_saved),
        **dict.fromkeys(("create_multi_agent", "update_multi_agent"), team_saved),
    }
    hook_store(module.SessionRepository, methods)


def _dump(found: Any) -> Values:
    return folded(found.to_dict(), "session_type", "state") if found else {}


def _load(kind: str, values: Values) -> Any:
    return find(f"{_TYPES}:{kind}").from_dict(unfolded(values)) if values else None


def _messages(values: Values, call: Call) -> list[Any]:
    later = [each for each in values["messages"] if each["message_id"] >= call.offset]
    return [_load("SessionMessage", each) for each in later[: call.limit]]


def _with_message(old: Values, call: Call) -> Values:
    messages = (*old.get("messages", ()), call.session_message.to_dict())
    return {"messages": list({each["message_id"]: each for each in messages}.values())}


class _Snapshots:
    """Wraps a session's storage, which needs no base class, and may hold other things too."""

    def __init__(self, storage: Any) -> None:
        self._storage = storage

    def __getattr__(self, name: str) -> Any:
        return getattr(self._storage, name)

    async def read(self, key: str) -> Any:
        return await self._storage.read(key)

    async def write(self, key: str, data: bytes) -> None:
        await self._storage.write(key, data)

    async def delete(self, key: str) -> None:
        await self._storage.delete(key)

    async def list(self, query: str) -> Any:
        return await self._storage.list(query)


def install_snapshots(module: ModuleType) -> None:
    def key(call: Call) -> Values:
        session_id, _, path = call.key.partition("/")
        path = path.removeprefix("scopes/").removesuffix("/snapshots/snapshot_latest.json")
        return {"session_id": session_id, "of": path}

    methods: dict[str, Reads | Writes] = {
        "read": Reads("session", key, _snapshot, _data),
        "write": Writes("session", key, lambda _, call: _snapshot(call.data)),
        "delete": Writes("session", key, lambda *_: {}),
        "list": Reads(
            "snapshots",
            lambda call: {"under": call.query},
            lambda keys: {"keys": keys},
            lambda values, _: values["keys"],
        ),
    }
    hook(Hook(f"{module.__name__}:_resolve_storage", _resolve, "storage"))
    hook_store(_Snapshots, methods)


def _resolve(resolve: Any, storage: Any) -> Any:
    return _Snapshots(resolve(storage))


def _snapshot(data: bytes | None) -> Values:
    if not data:
        return {}
    envelope = json.loads(data)
    return folded({**envelope.pop("data"), "envelope": envelope}, "state", "messages")


def _data(values: Values, _: Call) -> bytes | None:
    if not values:
        return None
    data = unfolded(values)
    return json.dumps({**data.pop("envelope"), "data": data}).encode()
