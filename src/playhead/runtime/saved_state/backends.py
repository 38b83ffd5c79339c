"""Hooks a framework's session store from a table of what each of its methods reads and writes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from playhead import system
from playhead.runtime import reach
from playhead.runtime.context import Where, process
from playhead.runtime.hooking import hook_subclasses
from playhead.runtime.inner_runs import name_session
from playhead.runtime.saved_state.methods import Handling, Saved, Values, hook_methods
from playhead.runtime.tools.objects import has_class

Call = Any  # A call's arguments as attributes. The store is `self`.
_RAISED, _REST = "raised", "(rest)"


@dataclass(frozen=True)
class Reads:
    """A method that reads one piece of saved state. What it returns becomes a `state` step."""

    name: str  # The kind of state, such as `session`.
    key: Callable[[Call], Values]  # Which one. A `session_id` and `user_id` also label the run.
    dump: Callable[[Any], Values]  # From the method's result, empty if nothing was found.
    load: Callable[[Values, Call], Any]  # And back.
    _: KW_ONLY
    is_part: Callable[[Call], object] | None = None  # Whether the call has a limit or a filter.
    # If it also creates the state: what it makes of the old values. It may fill in the call's id.
    create: Callable[[Values, Call], Values] | None = None


@dataclass(frozen=True)
class Writes:
    """A method that changes saved state. Only a recording calls it.

    With no arguments it stands for upkeep, such as making tables.
    """

    name: str = ""
    key: Callable[[Call], Values] | None = None
    change: Callable[[Values, Call], Values] | None = None  # From the old values, which may be {}.
    result: Callable[[Call], Any] | None = None  # What the method returns. It is called first.


def hook_store(
    base: type, methods: Mapping[str, Reads | Writes], *, in_memory: tuple[str, ...] = ()
) -> None:
    """Hook these methods of a class and of all its subclasses.

    `in_memory` names those of the classes whose content lasts no longer than the process. A replay
    fills such a store again, so it is hooked only in a request to a server.
    """

    def applies(where: Where, store: Any) -> bool:
        if not has_class(store, *in_memory):
            return True
        return _is_request(where) and not where.tool

    handlers = {
        name: partial(_read, how) if isinstance(how, Reads) else partial(_write, how)
        for name, how in methods.items()
    }
    hook_subclasses(base, lambda cls: hook_methods(cls, handlers, applies))
    if not getattr(base, "__abstractmethods__", None):
        hook_methods(base, handlers, applies)


def _is_request(where: Where) -> bool:
    is_outside = process.root is not None and where.run is process.root.run
    return where.run.is_request or ("request" in process.handshake and not is_outside)


def _call_of(real: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    bound = system.signature(real).bind(*args, **kwargs)
    bound.apply_defaults()
    return SimpleNamespace(**{**kwargs, **bound.arguments, "self": args[0]})


def _read(how: Reads, where: Where, real: Any, /, *args: Any, **kwargs: Any) -> Handling:
    call, run = _call_of(real, args, kwargs), where.run
    saved = Saved(where, how.name, **(key := how.key(call)))
    load = partial(real, *args, **kwargs)
    if not run.controlled:
        name_session(run, session=key.get("session_id"), user=key.get("user_id"))
        try:
            found = yield load
        except Exception as error:  # A program may create a session, and read it if it exists.
            saved.show({_RAISED: error})
            raise
        saved.show(how.dump(found))
        return found
    is_part = bool(how.is_part and how.is_part(call))
    known = saved.recall().values if saved.has("read") or saved.has("written") else None
    if how.create:
        recorded, is_past = saved.recall(next_read=True)
        if recorded is not None and (is_past or _RAISED in recorded):
            values = recorded
        else:
            values = how.create(known or {}, call)
            saved = Saved(where, how.name, **how.key(call))
    else:
        values, is_past = yield from saved.fetch(load, how.dump)
        # What this run wrote has the ids that its framework drew this time.
        if known is not None and saved.has("written") and (is_part or saved.has("whole")):
            values = known
    if _RAISED in values:
        saved.step(values, "read")
        raise values[_RAISED]
    shown = saved.show(values)
    if is_part and known is not None and shown is values:
        saved.keep(known, written=False)  # A short read does not shorten the session.
    saved.mark("read")
    if not is_part:
        saved.mark("whole")
    return how.load(shown, call)


def _write(how: Writes, where: Where, real: Any, /, *args: Any, **kwargs: Any) -> Handling:
    if where.tool and how.change:
        reach.note("memory")  # So that skipping the tool does not lose the write in silence.
    if not where.run.controlled:
        return (yield partial(real, *args, **kwargs))
    call = _call_of(real, args, kwargs)
    result = (yield partial(how.result, call)) if how.result else None
    if how.key and how.change:
        saved = Saved(where, how.name, **how.key(call))
        old = saved.recall().values if saved.has("read") or saved.has("written") else None
        saved.keep(how.change(old or {}, call))
        saved.mark("written")
    return result


def folded(row: Values, *names: str) -> Values:
    """Return a stored row with the named entries first, and the others out of a summary's way."""
    rest = {name: value for name, value in row.items() if name not in names}
    return {**{name: row[name] for name in names if name in row}, _REST: rest} if row else {}


def unfolded(values: Values) -> Values:
    """Undo `folded`."""
    return {**values.get(_REST, {}), **{k: v for k, v in values.items() if k != _REST}}
