"""When a model asks for a tool by name, takes control of the function that will serve it."""

from __future__ import annotations

import _thread
import gc
import sys
import weakref
from collections import defaultdict
from types import CodeType, FunctionType

from playhead.runtime.context import contained, process

# Names that a decorator, the settings or a framework's adapter catches, or that are no tools.
declared: set[str] = set()
# The class that code has given to a tool, for when a framework's adapter catches that tool first.
effects: dict[str, str | None] = {}

_lock = _thread.RLock()


class _Closures:
    """A nested function is made anew each time that its maker runs, as for each request."""

    def __init__(self, code: CodeType) -> None:
        self._code = code
        self._quiet = 0  # The references to the code while no function uses it.
        self.serves: dict[str, bool] = {}

    def take_over_new(self) -> None:
        if sys.getrefcount(self._code) > self._quiet:
            from playhead.runtime.tools.trampoline import take_over

            for function in gc.get_referrers(self._code):
                if type(function) is FunctionType:
                    take_over(function).tool.serves.update(self.serves)
        self._quiet = sys.getrefcount(self._code)


class _Found:
    def __init__(self) -> None:
        self.functions: list[weakref.ref[FunctionType]] = []
        self.closures: list[_Closures] = []
        self.is_sure = False
        self.failures = 0
        self.modules = 0

    def is_due(self) -> bool:
        """Whether to search again. A search takes tens of milliseconds, so misses back off."""
        if self.failures:
            self.failures += 1
            return self.modules != len(sys.modules) or self.failures.bit_count() == 1
        return not (self.functions or self.closures) or any(map(_is_replaced, self.functions))


_found: defaultdict[str, _Found] = defaultdict(_Found)
_closures: dict[int, _Closures] = {}


def _is_replaced(reference: weakref.ref[FunctionType]) -> bool:
    """As when a notebook's cell is run again."""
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
    """A method may just share the name, and a loop with inline code looks like a dispatcher. So
    those count only once they have served a call, here or in the recording."""
    found = _found.get(name)
    if name in declared or found is None or not (found.functions or found.closures):
        return name in declared
    return found.is_sure or name in process.handover.get("controlled", ())


def missed(name: str) -> None:
    """A call went past whatever was found, so look again next time.

    The program may have put the call off, so each later call of that very function is a step.
    """
    from playhead.runtime.tools.trampoline import take_over

    if found := _found.get(name):
        found.failures = found.failures or 1
        for function in filter(None, (reference() for reference in found.functions)):
            if function.__qualname__ == name:
                take_over(function).tool.declared = (name, None)


@contained
def arm(names: set[str]) -> None:
    with _lock:
        wanted = names - declared
        if due := [name for name in wanted if _found[name].is_due()]:
            _search(due)
        for name in wanted:
            for closures in _found[name].closures:
                closures.take_over_new()


def _search(names: list[str]) -> None:
    from playhead.runtime.tools.search import Heap, is_guess
    from playhead.runtime.tools.trampoline import take_over

    heap = Heap(names)
    for name in names:
        found = _found[name]
        found.functions, found.modules = [], len(sys.modules)
        fresh = False
        for function, dispatches in heap.functions_for(name):
            swapped = take_over(function)
            fresh = fresh or name not in swapped.tool.serves
            swapped.tool.receivers.note(name, heap.receivers[name])
            swapped.tool.serves[name] = dispatches
            found.is_sure |= swapped.tool.has_served or not (dispatches or is_guess(function, name))
            if "<locals>" not in function.__qualname__:
                found.functions.append(weakref.ref(function))
                continue
            code = swapped.original
            closures = _closures.setdefault(id(code), _Closures(code))
            closures.serves[name] = dispatches
            if closures not in found.closures:
                found.closures.append(closures)
        found.failures = 0 if fresh else found.failures or 1
