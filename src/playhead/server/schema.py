"""Prints the API's OpenAPI schema, from which the page's types are generated."""

import json

from playhead.executor.plan import DEFAULTS, FLAGS
from playhead.inspector.shapes import PromptDocument, ReplyDocument
from playhead.server.access import gate
from playhead.server.app import create_app
from playhead.server.routing import router

_unnamed = router()


@_unnamed.get("/model-step")
def _model_step() -> PromptDocument | ReplyDocument | None:
    """Never served. A step's input and output may be anything, so no route names these shapes."""
    return None


def _edits() -> dict[str, object]:
    """Return what the page's fork form needs to know of each edit."""
    return {
        name: {
            "help": flag.help,
            "takes": flag.takes,
            "repeats": DEFAULTS[name] == (),
            "fits": flag.fits,
        }
        for name, flag in FLAGS.items()
        if flag.role == "edit"
    }


if __name__ == "__main__":
    print(json.dumps({**create_app(gate, routers=[_unnamed]).openapi(), "x-edits": _edits()}))
