"""Takes control of a function by swapping its code, so that every reference to it is covered."""

from __future__ import annotations

import weakref
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from playhead import system
from playhead.runtime.stack import TRAMPOLINE_MARK, hide_frames
from playhead.runtime.tools.functions import ToolFunction

CLONE = "__playhead_clone__"  # Marks the copy that really runs, which no search may find.
_ATTRIBUTE = "__playhead__"
_CALL = f"link.tool().call({TRAMPOLINE_MARK}, kwargs)"
# An async generator has no `yield from`. This is indented for its place in `_SOURCE`.
_RELAY = f"""items = {_CALL}
            resume, given = items.asend, None
            while True:
                try:
                    item = await resume(given)
                except link.ended:
                    return
                try:
                    resume, given = items.asend, (yield item)
                except link.closed:
                    await items.aclose()
                    raise
                except link.anything as thrown:
                    resume, given = items.athrow, thrown"""
# The trampoline is of the same kind, because loops ask `iscoroutinefunction` and the like.
_BODIES = {
    "value": ("def", f"return {_CALL}"),
    "generator": ("def", f"return (yield from {_CALL})"),
    "awaitable": ("async def", f"return await {_CALL.replace('.call(', '.call_async(')}"),
    "async_generator": ("async def", _RELAY),
}
_SOURCE = """\
def outer({cells}):
    {keyword} trampoline(*{mark}, **kwargs):
        link = "link"
        if link is None: ({cells})
        try:
            {body}
        except link.anything as error:
            link.hide_frames(error)
            raise
    return trampoline
"""


class _Link:
    """Connects a trampoline to its tool. It is a constant, as the user's globals cannot be used."""

    anything, ended, closed = BaseException, StopAsyncIteration, GeneratorExit
    hide_frames = staticmethod(hide_frames)

    def __init__(self, tool: ToolFunction) -> None:
        # The collector does not look into code objects, so a strong reference would leak closures.
        self.tool = weakref.ref(tool)


class Swapped:
    """A function that was taken over: its tool, and its original code."""

    def __init__(self, tool: ToolFunction, code: CodeType) -> None:
        self.tool = tool
        # Weak, so that only a closure that is not taken over yet adds a reference to the code.
        self._code = weakref.ref(code)
        self._copy = code.replace()

    @property
    def original(self) -> CodeType:
        return self._code() or self._copy


def _swapped(function: FunctionType) -> Swapped | None:
    """Return a function's `Swapped`, or None.

    `wraps` copies the attribute, so the code is checked.
    """
    if function.__code__.co_varnames[:1] != (TRAMPOLINE_MARK,):
        return None
    return function.__dict__.get(_ATTRIBUTE)


def original_code(function: FunctionType) -> CodeType:
    """Return the code that a function had before it was taken over, if it was."""
    swapped = _swapped(function)
    return swapped.original if swapped else function.__code__


def take_over(function: FunctionType) -> Swapped:
    """Swap a function's code for a trampoline to its `ToolFunction`, once."""
    if swapped := _swapped(function):
        return swapped
    code = function.__code__
    clone = FunctionType(
        code.replace(),
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    clone.__kwdefaults__, clone.__qualname__ = function.__kwdefaults__, function.__qualname__
    signature = system.signature(function)
    tool = ToolFunction(clone, signature)
    clone.__dict__[CLONE] = True
    template = _template(tool.form, len(code.co_freevars))
    swapped = Swapped(tool, code)
    function.__dict__.update({"__signature__": signature, _ATTRIBUTE: swapped})
    function.__code__ = template.replace(
        co_consts=tuple(_Link(tool) if const == "link" else const for const in template.co_consts),
        co_freevars=code.co_freevars,
        co_name=code.co_name,
        co_filename=code.co_filename,  # With the line, this keeps `inspect.getsource` working.
        co_firstlineno=code.co_firstlineno,
    )
    return swapped


@cache
def _template(form: str, cell_count: int) -> CodeType:
    keyword, body = _BODIES[form]
    cells = "".join(f"cell{index}, " for index in range(cell_count))
    names: dict[str, Any] = {}
    exec(_SOURCE.format(cells=cells, keyword=keyword, mark=TRAMPOLINE_MARK, body=body), names)
    code: CodeType = names["outer"](*range(cell_count)).__code__
    return code
