"""Hooks LangGraph's stores at `batch` and `abatch`, which every operation goes through.

A search in a fork is the recorded result with the fork's writes applied, so new items are not
ranked.
"""

from __future__ import annotations

import sys
from datetime import datetime, timezone
from importlib import import_module
from types import ModuleType
from typing import Any

from playhead.runtime.context import Where
from playhead.runtime.hooking import hook_subclasses
from playhead.runtime.saved_state.methods import (
    Handler,
    Handling,
    Saved,
    Values,
    hook_methods,
    only_when_recording,
)

_BASE, _MEMORY = "langgraph.store.base", "langgraph.store.memory"
_QUEUED = ("aget", "asearch", "aput", "adelete", "alist_namespaces")
_ITEM = ("namespace", "key", "value", "created_at", "updated_at")


def install(module: ModuleType) -> None:
    if module.__name__ == _BASE:
        handlers: dict[str, Handler] = {"batch": _batch, "abatch": _batch}
        handlers |= dict.fromkeys(("setup", "sweep_ttl"), only_when_recording)
        hook_subclasses(module.BaseStore, lambda cls: hook_methods(cls, handlers))
    else:  # Its queue hands the calls of all requests to one task, which belongs to none.
        for name in _QUEUED:
            setattr(module.AsyncBatchedBaseStore, name, getattr(module.BaseStore, name))


def _batch(where: Where, real: Any, store: Any, /, ops: Any) -> Handling:
    ops = list(ops)
    if not where.run.controlled:
        results = yield lambda: real(store, ops)
        for op, result in zip(ops, results, strict=False):
            if _is(op, "Put"):
                _saved(where, op).show(_put(op), "wrote")
            else:
                _saved(where, op).show(_values_of(op, result))
        return results
    results = []
    for op in ops:
        results.append((yield from _answer(where, real, store, op)))
    return results


def _answer(where: Where, real: Any, store: Any, op: Any) -> Handling:
    saved = _saved(where, op)
    if _is(op, "Put"):
        saved.show(_put(op), "wrote")
        if type(store).__module__ == _MEMORY and not store.index_config:
            yield lambda: real(store, [op])  # So that a fork finds what the start-up put there.
        return None
    values, is_past = yield from saved.fetch(
        lambda: real(store, [op]), lambda results: _values_of(op, results[0])
    )
    if not (is_past or _is(op, "Get")):
        written = Saved(where, "store").all_written()
        values = (
            _searched(op, values, written) if _is(op, "Search") else _listed(op, values, written)
        )
    return _result(op, saved.show(values))


def _is(op: Any, kind: str) -> bool:
    return type(op).__name__ == f"{kind}Op"


def _saved(where: Where, op: Any) -> Saved:
    if _is(op, "Get") or _is(op, "Put"):
        return Saved(where, "store", namespace=list(op.namespace), key=op.key)
    asked = {name: value for name, value in op._asdict().items() if name != "refresh_ttl"}
    return Saved(where, "store search" if _is(op, "Search") else "store namespaces", **asked)


def _put(op: Any) -> Values:
    now = datetime.now(timezone.utc)
    return {"value": op.value, "created_at": now, "updated_at": now}


def _values_of(op: Any, result: Any) -> Values:
    if _is(op, "Get"):
        return {name: getattr(result, name, None) for name in _ITEM[2:]}
    if _is(op, "Search"):
        names = (*_ITEM, "score")
        return {"items": [{name: getattr(item, name, None) for name in names} for item in result]}
    return {"namespaces": result}


def _result(op: Any, values: Values) -> Any:
    base, now = sys.modules[_BASE], datetime.now(timezone.utc)

    def fields(item: Values) -> Values:
        return {**item, **{name: item.get(name) or now for name in _ITEM[3:]}}

    if _is(op, "Search"):
        blank = {"namespace": op.namespace_prefix, "key": ""}
        return [base.SearchItem(**blank | fields(item)) for item in values["items"]]
    if not _is(op, "Get"):
        return values["namespaces"]
    if values["value"] is None:
        return None
    return base.Item(namespace=op.namespace, key=op.key, **fields(values))


def _searched(op: Any, found: Values, written: list[tuple[Values, Values]]) -> Values:
    """Update a recorded search result with this run's writes.

    New items have no score, and go last.
    """
    compare, prefix = import_module(_MEMORY)._compare_values, tuple(op.namespace_prefix)
    items = {(tuple(item["namespace"]), item["key"]): item for item in found["items"]}
    for key, values in written:
        namespace, name, value = tuple(key["namespace"]), key.get("key", ""), values["value"]
        fits = value is not None and namespace[: len(prefix)] == prefix
        if not (fits and all(compare(value.get(k), v) for k, v in (op.filter or {}).items())):
            items.pop((namespace, name), None)
        elif (namespace, name) in items or not op.offset:
            old = items.get((namespace, name), {"namespace": namespace, "key": name})
            items[namespace, name] = {**old, **values}
    return {"items": list(items.values())[: op.limit]}


def _listed(op: Any, found: Values, written: list[tuple[Values, Values]]) -> Values:
    matches = import_module(_MEMORY)._does_match
    new = (tuple(key["namespace"]) for key, values in written if values["value"] is not None)
    fitting = (n for n in new if all(matches(each, n) for each in op.match_conditions or ()))
    namespaces = {*found["namespaces"], *(n[: op.max_depth] for n in fitting if not op.offset)}
    return {"namespaces": sorted(namespaces)[: op.limit]}
