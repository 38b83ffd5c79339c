import os

import pytest

from harness.envs import ROOT
from harness.pythons import environment, interpreter


@pytest.fixture(scope="session")
def agent_python(agent_python):
    """`PLAYHEAD_TEST_PYTHON=3.13` runs the agents under that version."""
    if not (version := os.environ.get("PLAYHEAD_TEST_PYTHON")):
        return agent_python
    base = interpreter(version) or pytest.exit(f"There is no Python {version} on this machine.")
    return environment(base, ROOT / ".envs" / f"python{version}")
