"""Providers' wire formats: recognise a model call, read it, edit it and answer it.

There is one module per format, with the outline that `outline.Dialect` gives. This package loads
into the user's process, so everything is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "PromptReader": "incremental",
    "neutral_request": "neutral",
    "neutral_response": "neutral",
    "pinned_model": "live",
    "read_prompt": "calls",
    "read_reply": "calls",
    "recognize": "recognition",
    "rewrite": "edit",
    "write_reply": "calls",
    "writing_hosted_tools": "live",
}

if TYPE_CHECKING:
    from playhead.dialects.calls import read_prompt as read_prompt
    from playhead.dialects.calls import read_reply as read_reply
    from playhead.dialects.calls import write_reply as write_reply
    from playhead.dialects.edit import rewrite as rewrite
    from playhead.dialects.incremental import PromptReader as PromptReader
    from playhead.dialects.live import pinned_model as pinned_model
    from playhead.dialects.live import writing_hosted_tools as writing_hosted_tools
    from playhead.dialects.neutral import neutral_request as neutral_request
    from playhead.dialects.neutral import neutral_response as neutral_response
    from playhead.dialects.recognition import recognize as recognize
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value
