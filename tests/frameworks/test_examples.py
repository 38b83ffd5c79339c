import sys

import pytest

from harness import frameworks
from harness.cli import COMMAND
from harness.envs import ROOT
from harness.frameworks import steps_of

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("name", frameworks.chosen())
@pytest.mark.quick_cases(1)
def test_the_example_runs_offline(name, tmp_path, provider):
    playhead = frameworks.project(tmp_path, provider, frameworks.ALL[name].env)
    offline = (sys.executable, EXAMPLES / "offline.py", COMMAND)

    result = playhead("run", EXAMPLES / f"{name}_agent.py", command=offline, keys=False)

    assert "scripted" in result.stderr
    assert "Order A-17 was lost, and I have refunded it." in result.stdout
    tools = [step["name"] for step in steps_of(playhead.show(), "tool") if step["controlled"]]
    called = [name for name in tools if "/" not in name]  # MCP's handshake makes steps too.
    assert called[:2] == ["lookup_order", "refund"]
    assert provider.received == []
