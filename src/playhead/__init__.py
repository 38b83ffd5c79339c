"""Playhead: a debugger for LLM agents.

The names in `__all__` are the whole Python API. Each is imported when it is first used.
"""

__version__ = "0.1.0"

TYPE_CHECKING = False  # Importing `typing` would cost more than all the rest.
if TYPE_CHECKING:
    from playhead.api.client import open
    from playhead.api.marks import auto_debug, retrieval, span, state, tool, xray
    from playhead.api.panel import panel
    from playhead.api.recording import current_run, label, record
    from playhead.model.errors import PlayheadError

_HOMES = {
    "PlayheadError": "model.errors",
    "auto_debug": "api.marks",
    "current_run": "api.recording",
    "label": "api.recording",
    "open": "api.client",
    "panel": "api.panel",
    "record": "api.recording",
    "retrieval": "api.marks",
    "span": "api.marks",
    "state": "api.marks",
    "tool": "api.marks",
    "xray": "api.marks",
}
__all__ = [
    "PlayheadError",
    "auto_debug",
    "current_run",
    "label",
    "open",
    "panel",
    "record",
    "retrieval",
    "span",
    "state",
    "tool",
    "xray",
]


def load_ipython_extension(shell: object) -> None:
    """Record each cell that calls a model as a run. IPython calls this for `%load_ext playhead`."""
    from importlib import import_module

    import_module("playhead.api.recording").record_cells(shell)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'playhead' has no attribute {name!r}")
    from importlib import import_module

    globals()[name] = value = getattr(import_module(f"playhead.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    """Without the modules that have been imported, which are private."""
    return [*__all__, "__version__"]
