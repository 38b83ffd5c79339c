"""Makes forks through the Python API in one long-lived process, as `ui` does.

It is not pytest's, since it takes on each test's directory, environment and stderr.
"""

import json
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import playhead


def api_process():
    return ProcessPoolExecutor(1, get_context("spawn"))


def fork(directory, env, run, flags):
    """In that process: return the document of a fork or of trials, and the text of stderr."""
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(env)
    with tempfile.TemporaryFile("w+") as said:
        os.dup2(said.fileno(), 2)
        runs = playhead.open(env["PLAYHEAD_DIR"])
        document = (runs.trials if "n" in flags else runs.fork)(run, **flags)
        said.seek(0)
        return json.dumps(document), said.read()
