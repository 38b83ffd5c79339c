"""The adapter kit: what a package needs to teach Playhead about an agent framework.

An adapter is a function that takes the framework's module and calls `hook`. Its package declares it
as an entry point of the group `playhead.adapters`, named after that module. Playhead's own adapters
are written with these same names.

- `hook`, `Hook`, `find` and `Misfit` wrap functions by name: all of them, or none if one is unfit.
- `agent`, `span` and `serve` make a span, and name the tools that the adapter catches in it.
- `Tool` and `stepped` make a call, or each call of a function, a step.
- `hook_store`, `Reads` and `Writes` record a session store's reads, and keep a replay's writes out.
- `replay_draws` replays the times and ids that a module puts into prompts.
- `on_import` hooks a part that the framework imports later.
"""

from playhead.runtime.entropy import replay_draws
from playhead.runtime.frameworks import on_import
from playhead.runtime.frameworks.adapter import Tool, agent, serve, span, stepped
from playhead.runtime.hooking import Hook, Misfit, find, hook
from playhead.runtime.saved_state.backends import Reads, Writes, hook_store

__all__ = [
    "Hook",
    "Misfit",
    "Reads",
    "Tool",
    "Writes",
    "agent",
    "find",
    "hook",
    "hook_store",
    "on_import",
    "replay_draws",
    "serve",
    "span",
    "stepped",
]
