"""The runtime's one audit hook. Python calls it for every event, so it is a single look-up."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

Handler = Callable[[str, tuple[Any, ...]], object]
_handlers: dict[str, tuple[Handler, ...]] = {}


def on(events: Iterable[str], handler: Handler) -> None:
    """Call the handler, with the event's name and arguments, just before each such operation."""
    if not _handlers:
        sys.addaudithook(_hook)
    for event in events:
        _handlers[event] = tuple(dict.fromkeys((*_handlers.get(event, ()), handler)))


def _hook(event: str, args: tuple[Any, ...]) -> None:
    if event in _handlers:
        for handler in _handlers[event]:
            handler(event, args)
