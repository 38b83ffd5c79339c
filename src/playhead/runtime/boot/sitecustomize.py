"""Loads the runtime into a Python that `playhead` started, whether or not it is installed there.

This directory is on PYTHONPATH and holds nothing else, so none of Playhead's own dependencies can
shadow the program's. The syntax is old enough for any Python 3.
"""

import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_TEMPLATE = "playhead.runtime.warm.template"
_IS_TEMPLATE = os.environ.get("_PLAYHEAD", "").startswith('{"template"')


def _load_runtime() -> None:
    package = os.path.dirname(os.path.dirname(_HERE))
    spec = importlib.util.spec_from_file_location(
        "playhead", os.path.join(package, "__init__.py"), submodule_search_locations=[package]
    )
    assert spec and spec.loader
    sys.modules["playhead"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["playhead"])
    importlib.import_module(_TEMPLATE if _IS_TEMPLATE else "playhead.runtime.start").boot()


def _load_next() -> None:
    """Run the `sitecustomize` that this one hides, as Debian's."""
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        sys.modules[__name__] = this
        if error.name != __name__:
            raise


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
try:
    if os.environ.get("_PLAYHEAD"):
        _load_runtime()
except Exception as _error:
    sys.stderr.write("playhead: the runtime cannot load into " + sys.executable + ": ")
    sys.stderr.write(repr(_error) + "\n  It needs Python 3.10 or later.\n")
    if '"channel"' in os.environ["_PLAYHEAD"]:
        os._exit(2)  # Without the runtime, a replay would be a live run.
try:
    _load_next()
finally:
    if _IS_TEMPLATE:  # Only its children come back, and Python then runs the program in them.
        sys.modules[_TEMPLATE].serve()
