"""Recording from inside a program: one run for each request, call or notebook cell."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from playhead.api.wrapping import wrap_in
from playhead.model.values import plain
from playhead.runtime.context import contained, position, process
from playhead.runtime.inner_runs import InnerRun, can_record
from playhead.runtime.runs import ActiveRun
from playhead.runtime.spans import AlsoAsync, Scope
from playhead.runtime.values.encode import encode
from playhead.workspace.location import Workspace

F = TypeVar("F", bound=Callable[..., Any])


class RunHandle:
    __slots__ = ("id",)

    def __init__(self, id: str) -> None:
        self.id = id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RunHandle) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"RunHandle(id={self.id!r})"


_scopes: ContextVar[tuple[Scope, ...]] = ContextVar("playhead_record", default=())


class record(AlsoAsync[RunHandle]):
    """Record a `with` block, or each call of a decorated function, as a run of its own.

    A decorated function's run keeps its arguments, and is replayed by calling just that function.
    """

    def __new__(cls, name: Any = None, **_: Any) -> Any:
        return cls()(name) if callable(name) else super().__new__(cls)  # As a bare `@record`.

    def __init__(
        self,
        name: str | None = None,
        *,
        session: object = None,
        user: object = None,
        tags: Mapping[str, object] | None = None,
    ) -> None:
        self._fields: dict[str, Any] = {
            "name": name,
            "session": None if session is None else str(session),
            "user": None if user is None else str(user),
            "tags": {str(key): str(value) for key, value in (tags or {}).items()},
        }

    def __enter__(self) -> RunHandle:
        scope = _begin({**self._fields, "name": self._fields["name"] or _script_name()})
        _scopes.set((*_scopes.get(), scope))
        scope.__enter__()
        return RunHandle(scope.where.run.id if scope.where else "unsaved")

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        *rest, scope = _scopes.get()
        _scopes.set(tuple(rest))
        scope.__exit__(kind, error, traceback)

    def __call__(self, function: F) -> F:
        fields = {**self._fields, "name": self._fields["name"] or function.__name__}
        entry = _entry(function)

        def scope(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Scope:
            return _begin(fields, entry and {**entry, "args": list(args), "kwargs": kwargs})

        return cast(F, wrap_in(function, scope))


def _begin(fields: dict[str, Any], entry: dict[str, Any] | None = None) -> Scope:
    return InnerRun(fields, entry) if can_record() else Scope()


def _script_name() -> str:
    return os.path.basename(sys.argv[0]) if sys.argv else ""


def _entry(function: Callable[..., Any]) -> dict[str, Any] | None:
    """Return how another process finds this function, if it can."""
    module = sys.modules.get(function.__module__)
    file = getattr(module, "__file__", None)
    if not file or "<locals>" in function.__qualname__:
        return None
    name = getattr(getattr(module, "__spec__", None), "name", None)
    name = name or os.path.basename(file).removesuffix(".py")
    root = os.path.abspath(file)
    for _ in range(name.count(".") + 1 + file.endswith("__init__.py")):
        root = os.path.dirname(root)
    target = f"{name}:{function.__qualname__}"
    return {"kind": "function", "target": target, "path": os.path.relpath(root)}


def record_cells(shell: Any) -> None:
    """Record each of an IPython shell's cells that calls a model as a run, from this one on."""
    if can_record():
        from playhead.runtime.servers.notebooks import record_from_here

        record_from_here(shell)


def current_run() -> RunHandle | None:
    """The run that is being recorded, with the `id` to hand to an end user."""
    where = position()
    return RunHandle(where.run.id) if where else None


def label(run: RunHandle | Mapping[str, Any] | str | None = None, /, **labels: Any) -> None:
    """Attach feedback or an evaluation to the current run, or to an earlier one by its whole id."""
    where = position()
    named = run["id"] if isinstance(run, Mapping) else run
    run_id = named.id if isinstance(named, RunHandle) else named
    if where and run_id in (None, where.run.id):
        _note_labels(where.run, labels)
    elif run_id is not None and can_record() and not (where and where.run.controlled):
        if not re.fullmatch(r"[0-9a-f]{12,32}", run_id):
            raise ValueError(f"{run_id!r} is not the whole id of a run")
        workspace = (
            Workspace(process.handshake["workspace"]) if process.handshake else Workspace.find()
        )
        earlier = ActiveRun(run_id, workspace)
        _note_labels(earlier, labels)
        earlier.close()


@contained
def _note_labels(run: ActiveRun, labels: dict[str, Any]) -> None:
    run.note(labels=plain(encode(labels, run.secrets)))
