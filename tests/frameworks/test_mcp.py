import json
from contextlib import contextmanager

import pytest

from harness.frameworks import only_for, project, steps_of

pytestmark = only_for("mcp")
PROGRAM = "mcp_features.py"
BODIES = ["policy", "lookup_order A-17", "refund A-17"]


@pytest.fixture(params=["sdks", "autogen"], ids=["mcp2", "mcp1"])
def playhead(request, tmp_path, provider):
    return project(tmp_path, provider, request.param, PROGRAM, "mcp_server.py")


@contextmanager
def serving(playhead, transport):
    with playhead.start("mcp_server.py", transport, command=("python",), stderr=None) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def fork_to_another_order(playhead, written=("lookup_order B-2",)):
    """Its lookup only reads, and runs. Its refund is blocked."""
    edit = ("--at", "retrieval:resources/read", "--result", "Ask about B-2.")
    fork = playhead.fork(*edit, exit=4).json
    assert [step["status"] for step in steps_of(fork, "tool")[-2:]] == ["ok", "blocked"]
    assert playhead.world() == [*BODIES, *written]
    # In the sandbox, a server has the runtime for its guard.
    assert [line for line in playhead.ran() if line != "hooked"] == [*BODIES, "lookup_order B-2"]


def test_a_started_server_is_no_part_of_the_run(playhead):
    hooked = "shop.note('hooked') if 'playhead.runtime' in sys.modules else None"
    playhead.change("mcp_server.py", "import shop\n", f"import shop\n{hooked}\n")
    recorded = playhead("run", PROGRAM, "stdio")
    calls = ["retrieval:resources/read", "tool:lookup_order", "tool:refund"]
    assert playhead.outline() == ["tool:initialize", "tool:tools/list", *calls]
    assert playhead.show(step="tool:refund")["output"] == "<<A-17 is refunded>>"
    assert playhead.replay().stdout == recorded.stdout
    run = playhead.show()["id"]
    fork_to_another_order(playhead, written=())  # The server is in the sandbox.

    fork = playhead.fork("--at", "tool:lookup_order", "--result", "Late.", run=run).json
    result = json.loads(fork["stdout"].splitlines()[0])
    assert result["content"][0]["text"] == result["structuredContent"]["result"] == "Late."


@pytest.mark.parametrize("handshake", ["initialize", "discover"])
def test_a_remote_server_is_only_contacted_for_a_live_call(playhead, handshake, request):
    if handshake == "discover" and "mcp1" in request.node.name:
        pytest.skip("mcp 1 has no discovery.")
    with serving(playhead, "http") as port:
        recorded = playhead("run", PROGRAM, handshake, port)
        run = playhead.show()
        assert steps_of(run, "http") == []
        fork_to_another_order(playhead)
    assert playhead.replay(run=run["id"]).stdout == recorded.stdout


def test_a_server_on_the_older_transport_runs_no_tool_twice(playhead):
    with serving(playhead, "sse") as port:
        recorded = playhead("run", PROGRAM, "sse", port)
        assert playhead.replay().stdout == recorded.stdout
    assert playhead.lines() == BODIES
