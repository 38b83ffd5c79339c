"""Makes each event of a Gradio app a unit, and sends it a recorded one with no server."""

from __future__ import annotations

import contextlib
import inspect
import os
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

from playhead.model.values import as_text, plain
from playhead.runtime.context import contained, inside, position, process, unrecorded
from playhead.runtime.halt import halted
from playhead.runtime.hooking import Hook, find, hook_host
from playhead.runtime.servers import inputs
from playhead.runtime.servers.again import Again, Repeat
from playhead.runtime.servers.asgi import scope_of
from playhead.runtime.servers.messages import MOST_BYTES, Request
from playhead.runtime.servers.units import History, Unit, failure, host
from playhead.runtime.values.encode import encode

_apps: list[Any] = []  # Each `Blocks` that was launched or mounted, in order.
_events: dict[str, _Event] = {}  # Those under way, by the id of their run.
_streams: dict[int, _Event] = {}  # By the id of a generator that has more to yield.
_states: dict[tuple[int, str], Any] = {}  # In a replay, by app and session.
_uploads: dict[str, str] = {}  # In a replay: where each is now, by its recorded path.


class _Event:
    """An event that is under way, and what it has put on the page."""

    def __init__(self, unit: Unit | Repeat) -> None:
        self.unit, self.yields = unit, 0
        self.shown: dict[str, Any] = {}
        _events[unit.where.run.id] = self

    def end(self, error: BaseException | None = None) -> None:
        if _events.pop(self.unit.where.run.id, None):
            if not isinstance(error, Exception | None):
                self.unit.request["stopped_after"] = self.yields
            values = list(self.shown.values())
            self.unit.finish(
                self.shown if values[1:] else next(iter(values), None), **failure(error)
            )


def install(_: ModuleType) -> None:
    blocks = "gradio.blocks:Blocks"
    hooks = [
        Hook(f"{blocks}.run_startup_events", _start_up),
        Hook(f"{blocks}.postprocess_data", _postprocess, "block_fn predictions"),
    ]
    if "request" not in process.handshake:
        hooks.append(Hook(f"{blocks}.process_api", _process, "block_fn inputs state iterator"))
    elif process.handshake["request"]["protocol"] in ("gradio", "ipython"):
        hooks.append(Hook(f"{blocks}.launch", _launch))
    hook_host("Gradio", "events", *hooks)


def _start_up(start: Any, blocks: Any, /) -> None:
    _register(blocks)
    start(blocks)


def _register(blocks: Any) -> None:
    if not any(each is blocks for each in _apps):
        _apps.append(blocks)


async def _process(process_api: Any, blocks: Any, /, *args: Any, **call: Any) -> Any:
    """Run one call of an event. A generator has one for each item."""
    iterator = call.get("iterator")
    if iterator is not None:
        event = _streams.pop(id(iterator), None)
    else:
        event = _begin(blocks, call) if call.get("request") and call.get("state") else None
    if event is None:
        return await process_api(blocks, *args, **call)
    output = await _advance(event, process_api(blocks, *args, **call))
    if (following := output["iterator"]) is not None:
        _streams[id(following)] = event
        if following is not iterator:
            weakref.finalize(following, _dropped, id(following))
    return output


def _dropped(iterator: int) -> None:
    if event := _streams.pop(iterator, None):
        event.end(GeneratorExit("the user stopped it, or left"))


async def _advance(event: _Event, call: Any) -> Any:
    try:
        with inside(event.unit.where):
            output = await call
    except BaseException as error:
        event.end(error)
        raise
    if output["iterator"] is None:
        event.end()
    event.yields += 1
    return output


@contained
def _begin(blocks: Any, call: dict[str, Any]) -> _Event | None:
    if not (start_up := host()):
        return None
    function, state, asked = call["block_fn"], call["state"], call["request"]
    asked = asked[0] if isinstance(asked, list) else asked
    session, data = call.get("session_hash") or "", call.get("event_data")
    if "_playhead" not in vars(state):
        state._playhead = History(session[:12]), set()
    history, files = state._playhead
    _register(blocks)
    request = {"app": _apps.index(blocks), "session": session, "user": asked.username}
    request |= {"function": _name_of(function), "number": function._id, "files": {}}
    request |= {"trigger": getattr(data and data.target, "_id", None), "event": data and data._data}
    unit = Unit("gradio", start_up, request, history, name=_name_of(function), user=asked.username)

    def keep_file(path: str) -> str:
        if path not in files and _is_upload(path):
            files.add(path)
            with unrecorded(), open(path, "rb") as file:
                content = file.read(MOST_BYTES + 1)
            request["files"][path] = inputs.stored_file(request, os.path.basename(path), content)
            unit.held_bytes += len(content)
        return path

    values, shown = _with_paths(list(call["inputs"]), keep_file), []
    for place, (block, value) in enumerate(zip(function.inputs, values, strict=False)):
        if _is_password(block) and value:
            values[place] = inputs.stored_password(_label(block), str(value), unit.secrets)
        elif block.stateful and isinstance(held := state.state_data.get(block._id), str):
            shown += [held] if any(map(_is_chat, function.outputs)) else []  # A chat's message.
        elif value not in (None, "") and not (block.stateful or _is_chat(block)):
            shown.append(as_text(_readable(value)))
    request |= {"inputs": values, "input": ", ".join(shown)}
    encode(values, unit.secrets)  # It learns the credentials among the fields.
    if (http := asked.request) is not None:
        headers, client = list(http.headers.items()), http.client.host if http.client else ""
        whole = Request("POST", http.url.path, http.url.query, headers, client=client)
        request["http"] = whole.stored(unit.secrets)
    return _Event(unit)


def _name_of(function: Any) -> str:
    own = getattr(inspect.unwrap(function.fn), "__name__", "<") if function.fn else "<"
    return str(function.api_name or "event") if own.startswith("<") else own


def _label(block: Any) -> str:
    return str(getattr(block, "label", None) or block.get_block_name())


def _is_password(block: Any) -> bool:
    return getattr(block, "type", None) == "password"


def _is_chat(block: Any) -> bool:
    return isinstance(block, find("gradio:Chatbot"))


def _is_file(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("path"), str) and "meta" in value


def _is_upload(path: str) -> bool:
    """Return whether it is in Gradio's own folder. A client may name any path."""
    folder = os.path.join(os.path.realpath(find("gradio.utils:get_upload_folder")()), "")
    return os.path.realpath(path).startswith(folder) and os.path.isfile(path)


def _with_paths(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of the JSON with `change` applied to each file's path."""
    if isinstance(value, dict):
        copy = {name: _with_paths(item, change) for name, item in value.items()}
        return {**copy, "path": change(value["path"])} if _is_file(value) else copy
    return [_with_paths(item, change) for item in value] if isinstance(value, list) else value


def _readable(value: Any) -> Any:
    """Return a component's value with files by their names, and with no empty fields."""
    if _is_file(value):
        return f"[file {value.get('orig_name') or os.path.basename(value['path'])}]"
    if isinstance(value, dict):
        if value.get("type") == "text" and "text" in value:
            return value["text"]
        return {name: _readable(item) for name, item in value.items() if item is not None}
    return [_readable(item) for item in value] if isinstance(value, list | tuple) else value


async def _postprocess(
    postprocess: Any, blocks: Any, /, block_fn: Any, *args: Any, **k: Any
) -> Any:
    values = await postprocess(blocks, block_fn, *args, **k)
    if (where := position()) and (event := _events.get(where.run.id)):
        _show(event, block_fn.outputs, values)
    return values


@contained
def _show(event: _Event, blocks: list[Any], values: list[Any]) -> None:
    """Note the values that an event sends to the page. Of a chat, that is the last reply."""
    labels = [_label(block) for block in blocks]
    for place, (block, value) in enumerate(zip(blocks, values, strict=False)):
        if isinstance(value, dict) and value.get("__type__") == "update":
            value = value.get("value")
        if value is None or _is_password(block):
            continue
        value = _readable(plain(encode(value, event.unit.secrets)))
        if _is_chat(block) and value and isinstance(last := value[-1], dict | list):
            value = last.get("content") if isinstance(last, dict) else last[-1]
            value = "\n".join(map(as_text, value)) if isinstance(value, list) else value
        name = labels[place] if labels.count(labels[place]) == 1 else f"{labels[place]} {place + 1}"
        event.shown[name] = value
        if value == "":  # As a box that is cleared for the next message.
            del event.shown[name]


def _launch(_: Any, blocks: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Take the server's place. In a notebook, or if the event is another app's, only return."""
    _register(blocks)
    if History.of_process is None and (again := Again()).unit.request["app"] < len(_apps):
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        with again:  # On a thread, as the server is, since the caller may have a loop.
            ThreadPoolExecutor().submit(asyncio.run, resend(again)).result()
    return None, "", None


async def resend(again: Again) -> None:
    """Send the session's earlier events to the app, and then the run's own."""
    for unit in again.units():
        await repeat(unit)


async def repeat(unit: Repeat) -> None:
    """Send one recorded event to its app."""
    request = unit.request
    if request["app"] >= len(_apps):
        unit.refuse("The program no longer launches or mounts the Gradio app.")
    blocks, session = _apps[request["app"]], request["session"]
    if (request["app"], session) not in _states:
        _states[request["app"], session] = find("gradio.state_holder:SessionState")(blocks)
    state = _states[request["app"], session]
    function, target = (
        _function_for(unit, state),
        state.blocks_config.blocks.get(request["trigger"]),
    )
    call = {"block_fn": function, "inputs": _inputs_for(unit, function), "state": state}
    call |= {"event_data": find("gradio:EventData")(target, request["event"])}
    call |= {"request": _request_for(request), "session_hash": session, "explicit_call": True}
    event, iterator = _Event(unit), None
    with contextlib.suppress(Exception):  # It is the unit's outcome.
        while event.yields != request.get("stopped_after") and not halted.is_set():
            output = await _advance(event, blocks.process_api(**call, iterator=iterator))
            if (iterator := output["iterator"]) is None:
                return
        event.end(GeneratorExit())


def _function_for(unit: Repeat, state: Any) -> Any:
    """Return the event's function: of those with its name, the nearest in number."""
    name, number = unit.request["function"], unit.request["number"]
    named = [each for each in state.blocks_config.fns.values() if _name_of(each) == name]
    if not named:
        unit.refuse(f"The app has no event for the function {name} any more.")
    return min(named, key=lambda each: abs(each._id - number))


def _inputs_for(unit: Repeat, function: Any) -> list[Any]:
    folder = find("gradio.utils:get_upload_folder")()

    with unrecorded():
        for path, stored in unit.request["files"].items():
            names = (name for name in path.split("/")[-2:] if name != "..")
            place = _uploads[path] = os.path.join(folder, *names)
            os.makedirs(os.path.dirname(place), exist_ok=True)
            with open(place, "wb") as file:
                file.write(inputs.file_content(stored))
    values: list[Any] = _with_paths(unit.request["inputs"], lambda path: _uploads.get(path, path))
    for number, (block, value) in enumerate(zip(function.inputs, values, strict=False)):
        if _is_password(block) and isinstance(value, dict):
            values[number] = inputs.password_for(value)
            unit.secrets.learn(values[number])
    return values


def _request_for(request: dict[str, Any]) -> Any:
    http = None
    if "http" in request:
        given = process.settings.credentials
        http = find("fastapi:Request")(scope_of(Request.from_stored(request["http"], given), {}))
    return find("gradio:Request")(http, request["user"], request["session"])
