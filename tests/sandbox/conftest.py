import textwrap

import pytest

from harness.terminal import Terminal
from sandbox.world import World

LEVELS = ("sandbox", "enforced", "in-process")


@pytest.fixture(scope="session")
def highest_level():
    from playhead.sandbox.start import probe_sandbox

    return probe_sandbox().level


@pytest.fixture
def at_level(playhead, highest_level):
    """Sets the sandbox's level, and skips the test on a machine that lacks it."""

    def choose(level):
        if LEVELS.index(level) < LEVELS.index(highest_level):
            pytest.skip(f"this machine has no level {level}")
        playhead.env["PLAYHEAD_SANDBOX"] = level
        return level

    return choose


@pytest.fixture(params=LEVELS)
def level(request, at_level):
    return at_level(request.param)


@pytest.fixture(params=LEVELS[:2])
def kernel_level(request, at_level):
    return at_level(request.param)


@pytest.fixture
def agent(playhead):
    """Writes `agent.py`, after the imports that most of these programs need."""

    def write(body):
        playhead.add()
        imports = "import json, os, shutil, socket, subprocess, sys\nfrom pathlib import Path\n"
        imports += "from chat import ask, in_turn, loop\n"
        playhead.write("agent.py", imports + textwrap.dedent(body))

    return write


@pytest.fixture
def world(playhead, provider):
    with World(playhead, provider) as found:
        yield found


@pytest.fixture
def terminal(playhead):
    opened = []
    yield lambda *args: opened.append(Terminal(playhead, *args)) or opened[-1]
    for each in opened:
        each.close()
