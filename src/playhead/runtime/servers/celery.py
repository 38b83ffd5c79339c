"""Makes each task of a Celery worker a unit, and runs a recorded one with no broker or backend."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from playhead.model.values import as_text, is_lossy, plain
from playhead.runtime.console import watch_stdout
from playhead.runtime.context import Where, contained, current, inside, process, unrecorded, warn
from playhead.runtime.hooking import Hook, find, hook_host
from playhead.runtime.patch import patch
from playhead.runtime.servers.again import Again, Repeat
from playhead.runtime.servers.units import Unit, failure, host
from playhead.runtime.tools.calls import begin_tool, run_tool
from playhead.runtime.values.decode import decode
from playhead.runtime.values.encode import encode

# What a task may read of `self.request`, or what decides which tasks follow it.
_CONTEXT = (
    "id task root_id parent_id retries group group_index correlation_id hostname origin eta expires"
    " timelimit shadow headers delivery_info chain callbacks errbacks ignore_result"
)
_BOOKKEEPING = ("store_result", "on_chord_part_return", "apply_chord", "process_cleanup")
_READS = (
    "AsyncResult.get",
    "AsyncResult._get_task_meta",
    "ResultSet.join",
    "ResultSet.join_native",
)
# Apps make their clients at this signal, which only some pools send.
_SET_UP = "celery.signals:worker_process_init"
_was_set_up = threading.Event()
_sent: WeakKeyDictionary[object, dict[str, Any]] = WeakKeyDictionary()  # A run's tasks, by id.


def install(_: ModuleType) -> None:
    hooks = [
        Hook("celery.app.base:Celery.send_task", _send, "name args kwargs"),
        *(Hook(f"celery.result:{name}", _read) for name in _READS),
    ]
    if "request" not in process.handshake:
        hooks.append(Hook("celery.app.trace:build_tracer", _recorded_tracer, "name task eager"))
    elif process.handshake["request"]["protocol"] == "celery":
        hooks.append(Hook("celery.worker.worker:WorkController.start", _resend))
    hook_host("Celery", "tasks", *hooks)
    find(_SET_UP).connect(lambda **_: _was_set_up.set(), weak=False)


def _recorded_tracer(build: Any, /, name: str, task: Any, *args: Any, **options: Any) -> Any:
    trace = build(name, task, *args, **options)

    def recorded(uuid: str, args: Any, kwargs: Any, request: Any = None) -> Any:
        if unit := _begin(task, args, kwargs, {**(request or {}), "id": uuid}):
            return _run(unit, lambda: trace(uuid, args, kwargs, request))
        return trace(uuid, args, kwargs, request)

    return trace if options.get("eager") else recorded


@contained
def _begin(task: Any, args: Any, kwargs: Any, context: dict[str, Any]) -> Unit | None:
    if not (start_up := host()):
        return None
    unit = Unit("celery", start_up, {}, name=task.name)
    known = {name: context[name] for name in _CONTEXT.split() if context.get(name) is not None}
    known["headers"] = find("celery.app.task:Context")(context).headers
    call = encode({"args": list(args), "kwargs": dict(kwargs)}, unit.secrets)
    given = plain(call)
    shown = [
        *map(as_text, given["args"]),
        *(f"{n}={as_text(v)}" for n, v in given["kwargs"].items()),
    ]
    unit.request |= {"task": task.name, **call, "context": encode(_bare(known), unit.secrets)}
    unit.request |= {"was_set_up": _was_set_up.is_set(), "input": ", ".join(shown)}
    if is_lossy(call):
        unit.request["refusal"] = "One of the task's arguments is an object that cannot be stored."
    # A chain and a task's retries share their root. A framework's own thread may replace it.
    if "session" not in process.handshake.get("describe", {}):
        unit.note(session=str(context.get("root_id") or context["id"]))
    watch_stdout(sys.stdout)  # The worker has put its log in the stream's place.
    for name in _BOOKKEEPING:
        patch(type(task.backend), name, _unrecorded)
    return unit


def _bare(value: Any) -> Any:
    """Return the value with signatures as the dicts that they are."""
    if isinstance(value, dict):
        return {name: _bare(item) for name, item in value.items()}
    return [_bare(item) for item in value] if isinstance(value, list | tuple) else value


def _unrecorded(method: Any, /, *args: Any, **kwargs: Any) -> Any:
    with unrecorded():
        return method(*args, **kwargs)


def _run(unit: Unit | Repeat, trace: Callable[[], Any]) -> Any:
    try:
        with inside(unit.where):
            traced = trace()
    except BaseException as error:
        unit.finish(**failure(error))
        raise
    if traced.info is None:
        unit.finish(traced.retval, status="ok")
    else:
        unit.finish(**failure(None if traced.info.state == "IGNORED" else traced.info.retval))
    return traced


def _in_a_task() -> Where | None:
    """Return where a step would go, or None outside a task and in a tool that is being recorded."""
    where = current()
    return (
        where
        if where and (where.run.controlled or (where.run.is_request and not where.tool))
        else None
    )


def _send(
    send: Any,
    app: Any,
    /,
    name: str,
    args: Any = None,
    kwargs: Any = None,
    *more: Any,
    **options: Any,
) -> Any:
    """Send a task as a step. In a replay or fork, only a tool that is allowed really sends one."""
    where = _in_a_task()
    if where is None or where.access == "live":
        return send(app, name, args, kwargs, *more, **options)
    sent: list[Any] = []

    def body(_: object) -> Any:
        if where.run.controlled:
            warn(f"the task {name} was not sent: a replay or fork has no broker.")
            return options.get("task_id") or find("kombu.utils.uuid:uuid")()
        with unrecorded():
            sent.append(send(app, name, args, kwargs, *more, **options))
        return sent[0].id

    asked = {"args": _bare(args or ()), "kwargs": _bare(kwargs or {})}
    task_id = run_tool(begin_tool(where, name, asked, "local"), body)
    if not where.tool:  # A group has drawn its members' ids, which a replay's step does not return.
        ids = filter(None, (as_text(task_id), options.get("task_id")))
        _sent.setdefault(where.run, {}).update({key: {"task": name, **asked} for key in ids})
    return sent[0] if sent else (options.get("result_cls") or app.AsyncResult)(task_id)


def _read(read: Any, result: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Read another task's result as a step. A replay or fork has no backend to wait on."""
    if (where := _in_a_task()) is None:
        return read(result, *args, **kwargs)
    # Which `join` serves a group's `get` depends on the backend, and a replay has another.
    name = f"{type(result).__name__}.{'state' if 'meta' in read.__name__ else 'get'}"
    effect = begin_tool(
        where, name, {"of": _tasks_behind(result, _sent.get(where.run, {}))}, "local"
    )

    def body(_: object) -> Any:
        if effect and where.run.controlled:
            if effect.given:
                return effect.given_value()
            reason = "The task waits for a result that was not recorded, and no worker makes it."
            effect.fail(reason, misuse=True)
        with unrecorded():
            return read(result, *args, **kwargs)

    return run_tool(effect, body)


def _tasks_behind(result: Any, sent: dict[str, Any]) -> list[Any]:
    """Say what a result is of, so that no task is answered with another's.

    That is the tasks which this run has sent for it, or else its id.
    """
    if (members := getattr(result, "results", None)) is not None:
        return [task for each in members for task in _tasks_behind(each, sent)]
    if result.id in sent:
        return [sent[result.id]]
    return _tasks_behind(result.parent, sent) if result.parent is not None else [result.id]


def _resend(_: Any, worker: Any, /) -> None:
    app = worker.app
    with Again() as again:
        app.backend_cls = "cache+memory://"
        app._backend = app._get_backend()
        if again.unit.request["was_set_up"] and not _was_set_up.is_set():
            find(_SET_UP).send(sender=None)
        for unit in again.units():
            _repeat(app, unit)


def _repeat(app: Any, unit: Repeat) -> None:
    name = unit.request["task"]
    if (task := app.tasks.get(name)) is None:
        unit.refuse(f"The worker has no task {name} any more.")
    task.backend = app.backend
    args, kwargs, context = (
        decode(unit.request[part], unit.refuse) for part in ("args", "kwargs", "context")
    )
    trace = find("celery.app.trace:build_tracer")(name, task, app=app)
    _run(unit, lambda: trace(context["id"], args, kwargs, {**context, "is_eager": False}))
