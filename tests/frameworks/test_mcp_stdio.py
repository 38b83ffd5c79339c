"""A server over stdio is started only for a live call."""

import pytest

from harness.frameworks import only_for, project, steps_of

pytestmark = only_for("mcp")
PROGRAM, STARTED = "mcp_features.py", "the server has started"
ANOTHER_ORDER = ("--at", "retrieval:resources/read", "--result", "Ask about B-2.")


@pytest.fixture(scope="module", params=["core", "autogen"], ids=["mcp2", "mcp1"])
def shop(request, tmp_path_factory):
    from harness import Provider

    provider = Provider()
    directory = tmp_path_factory.mktemp("shop")
    shop = project(directory, provider, request.param, PROGRAM, "mcp_server.py")
    shop.write("serve.sh", f'echo {STARTED} >&2\nexec python "$@"\n')
    shop.change(PROGRAM, 'sys.executable, args=["mcp', '"sh", args=["serve.sh", "mcp')
    shop.recorded = shop("run", PROGRAM, "stdio")
    shop.run = shop.show()["id"]
    yield shop
    provider.stop()


def test_a_replay_does_not_start_it(shop):
    replayed = shop.replay(run=shop.run)

    assert replayed.stdout == shop.recorded.stdout
    assert (STARTED in shop.recorded.stderr, STARTED in replayed.stderr) == (True, False)
    assert shop.show(shop.run, "tool:refund")["files"] == [
        {"path": "ledger.txt", "change": "modified"}
    ]


def test_a_fork_starts_it_for_a_tool_that_reads(shop):
    ran, ledger = shop.ran(), shop.world()
    fork = shop.fork(*ANOTHER_ORDER, run=shop.run, exit=4)

    assert [step["status"] for step in steps_of(fork.json, "tool")[-2:]] == ["ok", "blocked"]
    assert "B-2 is lost" in fork.json["stdout"]
    assert fork.stderr.count(STARTED) == 1
    assert (shop.ran(), shop.world()) == ([*ran, "lookup_order B-2"], ledger)


def test_with_no_kernel_to_hold_it_a_server_that_is_no_python_is_never_started(shop, monkeypatch):
    monkeypatch.setitem(shop.env, "PLAYHEAD_SANDBOX", "in-process")
    fork = shop.fork(*ANOTHER_ORDER, run=shop.run, exit=4)

    assert "tried to start sh" in fork.json["reason"]
    assert steps_of(fork.json, "tool")[-1]["name"] == "lookup_order"
    assert STARTED not in fork.stderr
