"""Hooks the sessions and users' memories in Agno's databases."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from playhead.runtime.hooking import find
from playhead.runtime.saved_state.backends import Call, Reads, Writes, folded, hook_store, unfolded
from playhead.runtime.saved_state.methods import Values

_FILTERS = ("agent_id", "team_id", "topics", "search_content", "limit", "page")


def install(module: ModuleType) -> None:
    methods: dict[str, Reads | Writes] = {
        "get_session": Reads(
            "session", _key, _dump, _load, is_part=lambda call: getattr(call, "runs_limit", None)
        ),
        "upsert_session": Writes("session", _key, _with_session, lambda call: call.session),
        "upsert_run": Writes("session", _key, _with_run),
        "delete_session": Writes("session", _key, lambda *_: {}, lambda _: True),
        "get_sessions": Reads("sessions", _query, _dump_all, _load_all),
        "get_user_memories": Reads("memories", _memories_key, _dump_all, _load_memories),
        "upsert_user_memory": Writes("memories", _user, _with_memory, lambda call: call.memory),
        "delete_user_memory": Writes("memories", _user, _without_memories),
        "update_approval_run_status": Writes(result=lambda _: 0),  # After every run.
        **dict.fromkeys(("upsert_trace", "create_span", "create_spans"), Writes()),
        "delete_user_memories": Writes("memories", _user, _without_memories),
    }
    for base in (module.BaseDb, module.AsyncBaseDb):
        hook_store(base, methods, in_memory=("InMemoryDb",))


def _key(call: Call) -> Values:
    return {"session_id": vars(call).get("session", call).session_id}


def _row(found: Any) -> Values:
    """Return a session or a memory as its row, without the empty columns."""
    row = found if isinstance(found, dict) else found.to_dict() if found else {}
    kind = type(found).__name__
    if kind.endswith("Session"):
        row = {**row, "session_type": kind.removesuffix("Session").lower()}
    return {name: value for name, value in row.items() if value is not None}


def _dump(session: Any) -> Values:
    row = _row(session)
    if "session_state" in (data := dict(row.get("session_data", {}))):
        row |= {"state": data.pop("session_state"), "session_data": data}
    return folded(row, "state", "runs")


def _load(values: Values, call: Call) -> Any:
    row = unfolded(values)
    if not row.get("session_id") or call.user_id not in (None, row.get("user_id")):
        return None
    if "state" in row:
        row["session_data"] = {"session_state": row.pop("state"), **row["session_data"]}
    if limit := getattr(call, "runs_limit", None):
        row["runs"] = find("agno.db.utils:filter_context_runs")(row.get("runs", []))[-limit:]
    deserialize = find("agno.db.utils:deserialize_session")
    return deserialize(call.session_type, row) if call.deserialize else row


def _with_session(old: Values, call: Call) -> Values:
    new = _dump(call.session)  # Its runs are saved one by one, and it may hold only the latest.
    return new | {"runs": old.get("runs") or new.get("runs", [])}


def _with_run(old: Values, call: Call) -> Values:
    run = call.run if isinstance(call.run, dict) else call.run.to_dict()
    runs = {each["run_id"]: each for each in (*old.get("runs", ()), run)}
    return old | {"runs": list(runs.values())}


def _query(call: Call) -> Values:
    return {k: v for k, v in vars(call).items() if k not in ("self", "deserialize", "include_runs")}


def _dump_all(found: Any) -> Values:
    """Without `deserialize`, a listing is its rows and their total."""
    rows, total = found if isinstance(found, tuple) else (found or [], None)
    return {"items": list(map(_row, rows)), **({} if total is None else {"total": total})}


def _load_all(values: Values, call: Call) -> Any:
    if not call.deserialize:
        return values["items"], values.get("total", len(values["items"]))
    deserialize = find("agno.db.utils:deserialize_session")
    return [deserialize(call.session_type, row) for row in values["items"]]


def _user(call: Call) -> Values:
    return {"user_id": vars(call).get("memory", call).user_id}


def _memories_key(call: Call) -> Values:
    return _user(call) | {name: getattr(call, name, None) for name in _FILTERS}


def _load_memories(values: Values, call: Call) -> Any:
    if not call.deserialize:
        return _load_all(values, call)
    return list(map(find("agno.db.schemas.memory:UserMemory").from_dict, values["items"]))


def _with_memory(old: Values, call: Call) -> Values:
    items = {each["memory_id"]: each for each in (*old.get("items", ()), _row(call.memory))}
    return {"items": list(items.values())}


def _without_memories(old: Values, call: Call) -> Values:
    gone = getattr(call, "memory_ids", None) or [getattr(call, "memory_id", None)]
    return {"items": [each for each in old.get("items", ()) if each["memory_id"] not in gone]}
