"""Makes each rerun of a Streamlit app a unit, and repeats a recorded one with no server.

A unit is what one action in the browser sets off, with the reruns that `st.rerun()` adds to it.
"""

from __future__ import annotations

import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from playhead.model.values import as_text
from playhead.redact.credentials import REDACTED
from playhead.redact.secrets import Secrets
from playhead.redact.variables import secrets_in
from playhead.runtime.context import contained, inside, move_to, position, process, unrecorded
from playhead.runtime.hooking import Hook, find, hook_host
from playhead.runtime.patch import patch
from playhead.runtime.servers import inputs
from playhead.runtime.servers.again import Again, Repeat
from playhead.runtime.servers.streamlit_page import Page, Widgets
from playhead.runtime.servers.units import History, Unit, failure, host
from playhead.runtime.tools import discovery, memory

_RUNNER = "streamlit.runtime.scriptrunner.script_runner"
_CONTEXT = "streamlit.runtime.scriptrunner_utils.script_run_context"
_CACHES = "streamlit.runtime.caching.cache_utils"
_MOST_LENDERS = 1000
_reruns: dict[str, _Rerun] = {}  # Those under way, by the id of their run.
_compiled: dict[str, Any] = {}  # The code of each script and page, by its path.
_lenders: OrderedDict[str, Unit] = OrderedDict()  # The unit whose calls made each cached value.
_renewals: dict[str, str] = {}  # In a replay: the run that last computed each cached value.


class _Session:
    """What is known of one browser session."""

    def __init__(self, app_session: Any) -> None:
        self.history, self.widgets = History(app_session.id[:8]), Widgets()
        self.files: set[str] = set()  # The uploads that a unit has stored.
        self.values: dict[str, Any] = {}  # Of the widgets, at the last rerun.
        self.due: Repeat | None = None
        self.is_idle = threading.Event()


class _Rerun:
    """A unit that is under way."""

    def __init__(self, unit: Unit | Repeat, session: _Session) -> None:
        self.unit, self.session, self.page = unit, session, Page(session.widgets)
        self.error: BaseException | None = None
        self.passes = self.checks = 0  # Through the script; and whether it should stop.
        self.computing = 0  # How many cached functions are running.
        self.cache_key = ""
        _reruns[unit.where.run.id] = self

    def interrupted(self) -> None:
        self.unit.request["stopped_at"] = {"passes": self.passes, "checks": self.checks}
        self.error = InterruptedRerun("the user did something else, or left")

    @contained
    def end(self) -> None:
        unit = _reruns.pop(self.unit.where.run.id).unit
        is_read = isinstance(unit, Repeat) or unit.is_saved
        unit.finish(self.page.text() if is_read else None, **failure(self.error))
        is_tick = isinstance(unit, Unit) and unit.request.get("is_timed") and not unit.has_steps
        if is_tick and unit in self.session.history.units:
            self.session.history.units.remove(unit)  # A fragment's timer would fill the history.


class InterruptedRerun(BaseException):
    """Why a rerun did not come to its end. It is never raised."""


def install(streamlit_bootstrap: ModuleType) -> None:
    hooks = [
        Hook("streamlit.runtime.app_session:AppSession.__init__", _new_session),
        Hook(f"{_RUNNER}:ScriptRunner._run_script", _run_script, "rerun_data"),
        Hook(f"{_RUNNER}:ScriptRunner.request_rerun", _request_rerun),
        Hook(f"{_RUNNER}:ScriptRunner.request_stop", _request_stop),
        Hook(f"{_RUNNER}:exec_func_with_error_handling", _execute, "func"),
        Hook("streamlit.runtime.scriptrunner.script_cache:ScriptCache.get_bytecode", _compile),
        Hook(f"{_CONTEXT}:ScriptRunContext.enqueue", _enqueue, "msg"),
        Hook(f"{_CACHES}:_make_value_key", _value_key, "func"),
        Hook(f"{_CACHES}:CachedFunc._handle_cache_miss", _cache_miss),
    ]
    if process.handshake.get("request", {}).get("protocol") == "streamlit":
        hooks.append(Hook("streamlit.web.server.server:Server.start", _serve))
    elif "request" in process.handshake:
        return
    hook_host("Streamlit", "reruns", *hooks)
    for stands_for_it in (sys.modules["streamlit"], find("streamlit:session_state")):
        memory.BEHIND[id(stands_for_it)] = _session_state


def _session_state() -> list[Any]:
    context = find(f"{_CONTEXT}:get_script_run_ctx")(suppress_warning=True)
    state = context and context.session_state._state
    return [state._old_state, state._new_session_state] if state else []


def _new_session(init: Any, app_session: Any, /, *args: Any, **kwargs: Any) -> None:
    init(app_session, *args, **kwargs)
    app_session._pages_manager._playhead = _Session(app_session)  # Each runner is handed that.


def _compile(get_bytecode: Any, cache: Any, /, script_path: str) -> Any:
    code = get_bytecode(cache, script_path)
    if _compiled.get(script_path) is not code:
        _compiled[script_path] = code
        discovery.script_compiled()
    return code


def _current() -> _Rerun | None:
    where = position()
    return _reruns.get(where.run.id) if where else None


def _request_rerun(request: Any, runner: Any, /, *args: Any, **kwargs: Any) -> Any:
    runner._playhead_asked = True  # By the browser: `st.rerun()` does not come this way.
    return request(runner, *args, **kwargs)


def _request_stop(request: Any, runner: Any, /) -> Any:
    runner._playhead_stopped = True  # From outside: `st.stop()` does not come this way.
    return request(runner)


def _run_script(run_script: Any, runner: Any, /, rerun_data: Any) -> None:
    session = getattr(runner._pages_manager, "_playhead", None)
    if not (session and (rerun := _begin(session, runner, rerun_data))):
        run_script(runner, rerun_data)
        return
    around = position()
    runner._playhead_asked, runner._playhead_next, runner._playhead_rerun = False, None, rerun
    patch(runner._requests, "on_scriptrunner_yield", lambda check: _check(check, runner))
    runner.on_event.connect(_on_event)
    try:
        with inside(rerun.unit.where):
            run_script(runner, rerun_data)
    finally:
        with inside(around):
            runner._playhead_rerun.end()
        session.is_idle.set()


def _on_event(runner: Any, event: Any, exception: BaseException | None = None, **_: Any) -> None:
    rerun = runner._playhead_rerun
    if event.name == "SCRIPT_STOPPED_WITH_COMPILE_ERROR":
        rerun.error = exception
    if event.name != "SCRIPT_STARTED":
        return
    data, runner._playhead_next = runner._playhead_next, None
    if data and (following := _begin(rerun.session, runner, data)):
        rerun.end()
        rerun = runner._playhead_rerun = following
        move_to(following.unit.where)
    rerun.passes, rerun.page = rerun.passes + 1, Page(rerun.session.widgets)


def _check(check: Any, runner: Any) -> Any:
    """Note where the browser interrupts a rerun. In a replay, stop it there again."""
    rerun, where = runner._playhead_rerun, position()
    rerun.checks += not (rerun.computing or (where and where.tool))
    stop = rerun.unit.request.get("stopped_at")
    if stop and isinstance(rerun.unit, Repeat):
        is_due = rerun.unit.is_earlier and rerun.checks >= stop["checks"]
        if is_due or rerun.passes > stop["passes"]:
            runner.request_stop()
    request = check()
    if request and request.type.name == "STOP":
        if hasattr(runner, "_playhead_stopped"):
            rerun.interrupted()
    elif request and runner._playhead_asked:
        rerun.interrupted()
        runner._playhead_asked, runner._playhead_next = False, request.rerun_data
    return request


def _execute(execute: Any, /, *args: Any, **kwargs: Any) -> Any:
    outcome = execute(*args, **kwargs)
    if (rerun := _current()) and outcome[1] is False:
        rerun.error = outcome[-1] or RuntimeError("a fragment failed")
    return outcome


def _enqueue(enqueue: Any, context: Any, /, msg: Any) -> None:
    enqueue(context, msg)
    if (where := position()) and (rerun := _reruns.get(where.run.id)):
        contained(rerun.page.draw)(msg, is_shown=where.tool is None)  # A replay may skip a tool.


# Caches are shared by all sessions, and a replay has only one.


def _value_key(make: Any, /, *args: Any, **kwargs: Any) -> str:
    key: str = make(*args, **kwargs)
    if not ((rerun := _current()) and "func" in kwargs):
        return key
    unit, name = rerun.unit, f"{kwargs['func'].__qualname__} {key[:12]}"
    rerun.cache_key, cached = name, unit.request["cached"]
    if isinstance(unit, Unit):
        cached.setdefault(name, "read")
        unit.borrowed.update(filter(None, [_lenders.get(name)]))
    elif cached.get(name) == "computed":  # Again, perhaps, since it had expired.
        _renewals[name] = unit.where.run.id.replace("/", "")
    return key + _renewals.get(name, "")


def _cache_miss(compute: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not ((rerun := _current()) and (where := position())):
        return compute(*args, **kwargs)
    unit, name = rerun.unit, rerun.cache_key
    if isinstance(unit, Repeat) and unit.request["cached"].get(name) == "read":
        where = process.root  # Another session had computed it.
    rerun.computing += 1
    try:
        with inside(where):
            return compute(*args, **kwargs)
    finally:
        rerun.computing -= 1
        if isinstance(unit, Unit):
            unit.request["cached"][name] = "computed"
            unit.borrowed.discard(_lenders.pop(name, unit))
            if unit.has_steps:
                _lenders[name] = unit
            if len(_lenders) > _MOST_LENDERS:
                _lenders.popitem(last=False)


# Recording.


@contained
def _begin(session: _Session, runner: Any, data: Any) -> _Rerun | None:
    if session.due:
        return _Rerun(session.due, session)
    with inside(process.root):
        start_up = host()
    if not start_up:
        return None
    page = _page_names(runner._pages_manager).get(data.page_script_hash, data.page_name)
    fragments = [data.fragment_id] if data.fragment_id else data.fragment_id_queue
    known, user = session.widgets.fragments, dict(runner._user_info or {})
    request: dict[str, Any] = {"page": page, "cached": {}}
    request |= {"fragments": [known.index(each) for each in fragments if each in known]}
    request |= {"user": {n: v for n, v in user.items() if n != "tokens"}}
    request |= {"is_timed": data.is_auto_rerun, "context": _as_json(data.context_info)}
    name = "/".join(filter(None, (os.path.basename(runner._main_script_path), page)))
    unit = Unit("streamlit", start_up, request, session.history, name=name, user=user.get("email"))
    request["query"] = unit.secrets.clean_url(f"?{data.query_string}")[1:]
    request["settings"] = list(settings := _learn_settings(unit.secrets))
    request |= _widgets(session, data.widget_states, unit.secrets, settings)
    uploads = getattr(runner._uploaded_file_mgr, "file_storage", {}).get(runner._session_id, {})
    for file in (each for each in list(uploads.values()) if each.file_id not in session.files):
        session.files.add(file.file_id)
        stored = inputs.stored_file(request, file.name, file.data)
        request.setdefault("files", []).append([file.file_id, file.name, file.type, stored])
        unit.held_bytes += len(file.data) * ("refusal" not in request)
    return _Rerun(unit, session)


def _as_json(message: Any) -> Any:
    convert = find("google.protobuf.json_format:MessageToDict")
    return None if message is None else convert(message, preserving_proto_field_name=True)


def _page_names(pages: Any) -> dict[str, str]:
    known = pages.get_pages()
    names = {h: page.get("url_pathname", page.get("page_name", "")) for h, page in known.items()}
    return {**names, pages.main_script_hash: ""}


def _widgets(
    session: _Session, states: Any, secrets: Secrets, settings: Mapping[str, str]
) -> dict[str, Any]:
    """Return the widgets' values by their names, and as the `input` those that have changed."""
    if states is None:
        return {"widgets": None, "input": ""}
    widgets, stored, changed = session.widgets, [], []
    for state in states.widgets:
        name, value = widgets.names.get(state.id, state.id), _as_json(state)
        del value["id"]
        if state.id in widgets.passwords and state.string_value:
            label, known = widgets.passwords[state.id], {**os.environ, **settings}
            value = inputs.stored_password(label, state.string_value, secrets, known)
        elif state.id not in widgets.names and state.string_value:
            continue  # From before the server's restart, and perhaps a password.
        stored.append([name, value])
        field, content = next(iter(value.items()), ("", None))
        is_trigger = "trigger" in field or "chat" in field
        if content and (is_trigger or session.values.get(name) != value):
            changed.append(_described(name, value, content))
        session.values[name] = value
    return {"widgets": stored, "input": "; ".join(changed)}


def _described(name: str, value: dict[str, Any], content: Any) -> str:
    if "trigger_value" in value or "typed_in" in value:
        return name
    if isinstance(content, dict) and "uploaded_file_info" in content:
        content = ", ".join(file.get("name", "") for file in content["uploaded_file_info"])
    return (
        f"{name}: {as_text(content.get('data', content) if isinstance(content, dict) else content)}"
    )


def _learn_settings(secrets: Secrets) -> dict[str, str]:
    """Teach `secrets` the credentials in `st.secrets`, and return its texts by dotted name."""

    def flat(table: Mapping[str, Any], above: str) -> Iterator[tuple[str, str]]:
        for name, value in table.items():
            if isinstance(value, Mapping):
                yield from flat(value, f"{above}{name}.")
            elif isinstance(value, str):
                yield f"{above}{name}", value

    settings = dict(flat(find("streamlit:secrets")._secrets or {}, ""))
    for name, value in settings.items():
        secrets.learn(*(found for found, _ in secrets_in(name.replace(".", "_").upper(), value)))
    return settings


# Replaying.


async def _serve(_: Any, server: Any, /) -> None:
    with Again() as again:
        await server._runtime.start()
        find("streamlit:secrets").load_if_toml_exists()
        await resend(again)


class _NoBrowser:
    client_context = None

    def write_forward_msg(self, message: Any) -> None: ...


async def resend(again: Again) -> None:
    """Repeat the session's earlier reruns, and then the run's own."""
    import asyncio

    find("streamlit.config:set_option")("server.fileWatcherType", "none")
    _fill_settings(again.unit.request["settings"])
    runtime = find("streamlit.runtime:get_instance")()
    session_id = runtime.connect_session(_NoBrowser(), again.unit.request["user"])
    app_session = runtime._session_mgr.get_session_info(session_id).session
    session: _Session = app_session._pages_manager._playhead
    for unit in again.units():
        for *described, stored in unit.request.get("files", ()):
            file = find("streamlit.runtime.uploaded_file_manager:UploadedFileRec")
            runtime.uploaded_file_mgr.add_file(
                session_id, file(*described, inputs.file_content(stored))
            )
        session.due = unit
        session.is_idle.clear()
        app_session._create_scriptrunner(_rerun_data(unit, session, app_session._pages_manager))
        with unrecorded():
            await asyncio.to_thread(session.is_idle.wait)


def _fill_settings(names: list[str]) -> None:
    """Put a stand-in in `st.secrets` for each recorded name that this machine lacks."""
    secrets = find("streamlit:secrets")
    filled = secrets._secrets = dict(secrets._secrets or {}) if names else secrets._secrets
    for name in names:
        *above, last = name.split(".")
        table = filled
        for part in above:
            table = table.setdefault(part, {})
        table.setdefault(last, os.environ.get(name, REDACTED) if _is_trusted() else REDACTED)


def _is_trusted() -> bool:
    return bool(process.handshake.get("trusted"))


def _rerun_data(unit: Repeat, session: _Session, pages: Any) -> Any:
    request, widgets = unit.request, session.widgets
    parse = find("google.protobuf.json_format:ParseDict")
    state = find("streamlit.proto.ClientState_pb2:ClientState")()
    known = {**os.environ, **_learn_settings(unit.secrets)}
    for name, value in request["widgets"] or ():
        if "typed_in" in value:
            value = {"string_value": inputs.password_for(value, known)}
            unit.secrets.learn(value["string_value"])
        parse({"id": widgets.id_of(name), **value}, state.widget_states.widgets.add())
    if any(number >= len(widgets.fragments) for number in request["fragments"]):
        unit.refuse("The app no longer has the fragment that was rerun.")
    hashes = {name: each for each, name in reversed(_page_names(pages).items())}
    return find(f"{_RUNNER}:RerunData")(
        query_string=request["query"],
        widget_states=None if request["widgets"] is None else state.widget_states,
        page_script_hash=hashes.get(request["page"], ""),
        page_name="" if request["page"] in hashes else request["page"],
        fragment_id_queue=[widgets.fragments[number] for number in request["fragments"]],
        context_info=parse(request["context"], state.context_info) if request["context"] else None,
    )
