"""Makes a chat of `module:function`: one call for each message, all in one process."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from playhead import system
from playhead.runtime.runs import ActiveRun


def converse(function: Callable[..., Any], run: ActiveRun) -> None:
    """Call the function with each line of input, and print its reply.

    Returns only for a function that takes no message, as that has a loop of its own.
    """
    parameters = system.signature(function).parameters
    if not any(each.default is each.empty for each in parameters.values()):
        return
    history: list[dict[str, str]] = []
    loop = asyncio.new_event_loop()  # One for all turns: an async client is bound to its first.
    while True:
        message = input()
        earlier = {"history": [dict(each) for each in history]} if "history" in parameters else {}
        reply = _said(function(message, **earlier), loop)
        history += [{"role": "user", "content": message}, {"role": "assistant", "content": reply}]
        run.note(extra={"returned": reply})  # Apart from what else it printed.


def _said(result: Any, loop: asyncio.AbstractEventLoop) -> str:
    """Print a reply, piece by piece if it comes so, and return its whole text."""
    if inspect.isawaitable(result):
        result = loop.run_until_complete(result)
    if inspect.isasyncgen(result):
        pieces = loop.run_until_complete(_all_shown(result))
    else:
        pieces = list(map(_shown, result if inspect.isgenerator(result) else [result]))
    print()
    return "".join(pieces)


async def _all_shown(pieces: Any) -> list[str]:
    return [_shown(piece) async for piece in pieces]


def _shown(piece: object) -> str:
    text = "" if piece is None else str(piece)
    print(text, end="")
    return text
