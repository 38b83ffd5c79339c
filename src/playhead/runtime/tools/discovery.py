"""When a model asks for a tool by name, takes control of the function that will serve it."""

from __future__ import annotations

import _thread
import gc
import sys
import weakref
from collections import defaultdict
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import TYPE_CHECKING

from playhead.runtime.context import contained, process
from playhead.runtime.tools.proof import Proof, is_action

if TYPE_CHECKING:
    from playhead.model.messages import ToolCall
    from playhead.runtime.stack import Callers
    from playhead.runtime.tools.search import Heap

# Names that a decorator, the settings or a framework's adapter catches, or that are no tools.
declared: set[str] = set()
# The class that code has given to a tool, for when a framework's adapter catches that tool first.
effects: dict[str, str | None] = {}

_lock = _thread.RLock()


class _Closures:
    """Takes over each new copy of a nested function, which is made whenever its outer one runs."""

    def __init__(self, code: CodeType) -> None:
        self._code = code
        self._quiet = 0  # The references to the code while no function uses it.
        self.serves: dict[str, bool] = {}
        self.handed: dict[str, Proof] = {}

    def take_over_new(self) -> None:
        if sys.getrefcount(self._code) > self._quiet:
            from playhead.runtime.tools.trampoline import take_over

            for function in gc.get_referrers(self._code):
                if type(function) is FunctionType:
                    tool = take_over(function).tool
                    tool.serves.update(self.serves)
                    tool.handed.update(self.handed)
        self._quiet = sys.getrefcount(self._code)


class _Found:
    """The functions that searches have found for one tool name."""

    def __init__(self) -> None:
        self.functions: list[weakref.ref[FunctionType]] = []
        self.closures: list[_Closures] = []
        self.is_sure = False
        self.failures = 0
        self.modules = 0
        self.was_missed = False
        self.is_outdated = False  # The script has been compiled anew since the search.

    @property
    def is_empty(self) -> bool:
        return not (self.functions or self.closures)

    def add(self, function: FunctionType, code: CodeType) -> _Closures | None:
        """Remember a function. If it will be defined again, return what stands for the copies."""
        if "<locals>" not in function.__qualname__:
            self.functions.append(weakref.ref(function))
            if not (_is_script_rerun and function.__globals__.get("__spec__") is None):
                return None
        closures = _closures.setdefault(id(code), _Closures(code))
        if closures not in self.closures:
            self.closures.append(closures)
        return closures

    def take_over_new(self) -> None:
        for closures in self.closures:
            closures.take_over_new()

    def is_stale(self) -> bool:
        """Return whether there was no search yet, or a function that it found is replaced."""
        return self.is_outdated or not self.modules or any(map(_is_replaced, self.functions))

    def is_due(self) -> bool:
        """Return whether to search again.

        A search takes tens of milliseconds, so misses back off.
        """
        if self.is_outdated:
            return True
        if self.failures:
            self.failures += 1
            return self.modules != len(sys.modules) or self.failures.bit_count() == 1
        return self.is_empty or any(map(_is_replaced, self.functions))


_found: defaultdict[str, _Found] = defaultdict(_Found)
# The same for `handed.py`, by the tool's name and then by the names of its arguments.
_handed: defaultdict[str, dict[frozenset[str], _Found]] = defaultdict(dict)
_closures: dict[int, _Closures] = {}
_is_script_rerun = False


def script_compiled() -> None:
    """Note that a host has compiled a script that it runs many times, in new globals."""
    global _is_script_rerun
    _is_script_rerun = True
    with _lock:
        for found in (*_found.values(), *(f for each in _handed.values() for f in each.values())):
            found.is_outdated = not found.is_empty


def is_older() -> bool:
    """Return whether the recording is old or imported, which turns the wider searches off.

    Such a recording knows only the user's own functions that a native tool call names.
    """
    return bool(process.handshake.get("older") or process.handshake.get("foreign"))


def _is_replaced(reference: weakref.ref[FunctionType]) -> bool:
    """Return whether a function is gone or redefined, as when a notebook's cell is run again."""
    function = reference()
    if function is None:
        return True
    now = function.__globals__.get(function.__qualname__)
    return (
        type(now) is FunctionType
        and now.__qualname__ == function.__qualname__
        and "__playhead__" not in now.__dict__
    )


def is_caught(name: str) -> bool:
    """Return whether calls of this tool are sure to become steps.

    A method may just share the name, and a loop with inline code looks like a dispatcher. So those
    count only once they have served a call, here or in the recording.
    """
    found = _found.get(name)
    if name in declared or (found and found.is_sure and not found.is_empty):
        return True
    searches = [found, *_handed.get(name, {}).values()]
    is_found = any(each and not each.is_empty for each in searches)
    return is_found and name in process.handshake.get("controlled", ())


def missed(name: str) -> None:
    """Note that a call bypassed the functions that were found, so that the search is repeated.

    The program may have put the call off, so each later call of that very function is a step.
    """
    from playhead.runtime.tools.trampoline import take_over

    if found := _found.get(name):
        found.failures, found.was_missed = found.failures or 1, True
        for function in filter(None, (reference() for reference in found.functions)):
            if function.__qualname__ == name:
                take_over(function).tool.declared = (name, None)


@contained
def arm(names: set[str]) -> None:
    """Find and take over the functions that may serve tools of these names."""
    with _lock:
        _arm(names - declared, _Found.is_due)


@contained
def arm_mentioned(names: set[str]) -> None:
    """Do the same as `arm`, for words in a reply's text.

    Most name no function, so a miss is final.
    """
    with _lock:
        _arm(names - declared, _Found.is_stale)


@contained
def arm_calls(calls: list[ToolCall], callers: Callers) -> None:
    """Do as `arm` does for whole calls, and search further for those that the user's code lacks."""
    with _lock:
        heap = _arm({call.name for call in calls if not is_action(call)} - declared, _Found.is_due)
        for call in () if is_older() else calls:
            own = _found[call.name]
            is_lacking = is_action(call) or own.is_empty or (own.was_missed and not own.is_sure)
            if is_lacking and call.name not in declared and isinstance(call.arguments, dict):
                found = _handed[call.name].setdefault(frozenset(call.arguments), _Found())
                if found.is_stale():
                    heap = _search_handed(heap, call, callers, found)
                found.take_over_new()


def _arm(names: set[str], is_due: Callable[[_Found], bool]) -> Heap | None:
    due = [name for name in names if is_due(_found[name])]
    heap = _search(due) if due else None
    for name in names:
        _found[name].take_over_new()
    return heap


def _search_handed(heap: Heap | None, call: ToolCall, callers: Callers, found: _Found) -> Heap:
    from playhead.runtime.tools.handed import candidates
    from playhead.runtime.tools.search import Heap
    from playhead.runtime.tools.trampoline import take_over

    if heap is None or not heap.has_searched(call.name):
        heap = Heap([call.name])
    found.functions, found.modules, found.is_outdated = [], len(sys.modules), False
    for function, proof in candidates(heap, call, callers).items():
        try:
            swapped = take_over(function)
        except (TypeError, ValueError):  # A library's function may have no readable signature.
            continue
        if proof is not Proof.NEVER or call.name not in swapped.tool.handed:
            swapped.tool.handed[call.name] = proof
        if closures := found.add(function, swapped.original):
            closures.handed.update(swapped.tool.handed)
    return heap


def _search(names: list[str]) -> Heap:
    from playhead.runtime.tools.search import Heap, is_guess
    from playhead.runtime.tools.trampoline import take_over

    heap = Heap(names)
    for name in names:
        found = _found[name]
        found.functions, found.modules, found.is_outdated = [], len(sys.modules), False
        fresh = False
        for function, dispatches in heap.functions_for(name):
            swapped = take_over(function)
            fresh = fresh or name not in swapped.tool.serves
            swapped.tool.receivers.note(name, heap.receivers[name])
            swapped.tool.serves[name] = dispatches
            found.is_sure |= swapped.tool.has_served or not (dispatches or is_guess(function, name))
            if closures := found.add(function, swapped.original):
                closures.serves[name] = dispatches
        found.failures = 0 if fresh else found.failures or 1
    return heap
