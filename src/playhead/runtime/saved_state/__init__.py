"""Records and replays what frameworks keep between turns: checkpoints, stores and sessions.

While recording, what is read becomes a `state` step. In a replay or fork the backend is left alone:
the executor holds the state, as it was recorded and as the program has written it since.
"""

from playhead.runtime.imports import lazily, when_imported

BACKENDS = {
    "langgraph.checkpoint.base": "checkpoints",
    "langgraph.store.base": "stores",
    "langgraph.store.base.batch": "stores",
    "agents.memory.session": "sessions",
    "agents.run_internal.session_persistence": "sessions",
}


def install() -> None:
    for module, hooks in BACKENDS.items():
        when_imported(module, lazily(f"saved_state.{hooks}"))
