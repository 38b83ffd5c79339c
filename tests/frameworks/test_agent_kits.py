"""Google ADK, Strands, Microsoft Agent Framework and Agno, whose programs have the same scenes."""

import hashlib
import shutil

import pytest

from harness.frameworks import above, only_for, planned_model, project, steps_of, tools_in
from harness.servers import run_of, serving, settled
from playhead.runtime.context import process
from playhead.runtime.transports.routes import route

KITS = ("google_adk", "strands", "agent_framework", "agno")
STORES = {
    "google_adk": ("sqlite", "sqlalchemy"),
    "strands": ("snapshots", "files"),
    "agent_framework": ("sessions", "history"),
    "agno": ("sqlite", "async", "json"),
}
# For each: a tool, and the steps around it.
PLACES = {
    "google_adk": {
        "escalate": ["clerk"],
        "check_stock": ["pipeline", "gather", "north"],
        "lookup_order": ["flow", "triage"],
    },
    "strands": {
        "pay": ["swarm", "clerk"],
        "check_stock": ["graph", "north"],
        "lookup_order": ["desk", "consult", "consult"],
    },
    "agent_framework": {
        "handoff_to_clerk": ["support", "desk"],
        "lookup_order": ["support", "clerk"],
        "check_stock": ["Concurrent", "north"],
    },
    "agno": {
        "pay": ["desk", "delegate_task_to_member", "clerk"],
        "check_stock": ["report", "gather", "north"],
    },
}


@pytest.fixture(params=[pytest.param(name, marks=only_for(name)) for name in KITS])
def kit(request):
    return request.param


def prepared(kit, tmp_path, provider):
    provider.script(then=planned_model)
    return project(tmp_path, provider, "kits", f"{kit}_features.py", "mcp_server.py")


def replays(playhead, provider, run):
    """Assert that a run replays with no request, and with no body of a tool that has effects."""
    requests, bodies = len(provider.received), playhead.ran()
    result = playhead.replay(run=run["id"])
    assert "was faithful" in result.stderr and "missing" not in result.stderr, result
    assert (len(provider.received), playhead.ran()) == (requests, bodies)


def test_what_a_tool_changes_in_the_state_is_never_lost(kit, tmp_path, provider):
    playhead = prepared(kit, tmp_path, provider)
    assert "paid 12" in playhead("run", f"{kit}_features.py", "state").stdout
    run = playhead.show()
    assert "state paid: 5 → 12" in playhead("show", "last").stdout
    replays(playhead, provider, run)

    # An edited result stands for the call's work too.
    fork = playhead.fork("--at", "tool:pay", "--result", "late", run=run).json
    assert "late" in fork["stdout"] and "paid 12" in fork["stdout"]
    replays(playhead, provider, fork)

    # A call that fails changes nothing. The next is reused, although it saw other state.
    if kit != "google_adk":  # There, a tool's error ends the run.
        fork = playhead.fork("--at", "tool:pay", "--error", "declined", run=run).json
        assert [step["stale"] for step in steps_of(fork, "tool", "pay")] == [False, True]

    # A tool that only reads the state sees what the fork has made of it.
    fork = playhead.fork("--at", "state:state#2", "--state", "paid=100", run=run).json
    assert "total 100" in fork["stdout"] and "paid 100" in fork["stdout"]
    assert playhead.world() == playhead.ran() == ["pay 5", "pay 7"]


@pytest.mark.parametrize(
    ("name", "store"),
    [pytest.param(kit, store, marks=only_for(kit)) for kit in KITS for store in STORES[kit]],
)
def test_a_second_turn_of_a_stored_session(name, store, tmp_path, provider):
    def stored():
        files = (path for path in tmp_path.glob("store*/**/*") if path.is_file())
        paths = (*files, *tmp_path.glob("store.db*"))
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in paths}

    playhead = prepared(name, tmp_path, provider)
    scenes = (("one",), ("two",), ("three", "four"))
    for words in scenes:
        playhead("run", f"{name}_features.py", *(f"stored:{word}:{store}" for word in words))
    last, second, _ = (playhead.show(run["id"]) for run in playhead.runs())
    assert "ask-one ask-two gave" in second["stdout"] and "paid 10" in second["stdout"]
    assert second["session"] == "s"
    before = stored()

    replays(playhead, provider, second)
    fork = playhead.fork("--at", "tool:pay", "--result", "late", run=second).json
    assert "ask-one ask-two gave" in fork["stdout"] and "paid 10" in fork["stdout"]

    # Its second turn reads what the fork's first has written.
    playhead.fork("--at", "tool:pay", "--result", "late", run=last)
    sent = provider.model_calls[-1].body.decode()
    assert "ask-four" in sent and "late" in sent
    assert before and stored() == before
    assert len(provider.hits("/pay")) == 4

    playhead("keep", second["id"], "--name", "second")
    for path in before:
        path.unlink()
    playhead("test", keys=False)


def test_teams_and_workflows(kit, tmp_path, provider):
    playhead = prepared(kit, tmp_path, provider)
    playhead("run", f"{kit}_features.py", "teams")
    run = playhead.show()
    assert all(step["controlled"] and step["status"] == "ok" for step in run["steps"])
    for tool, place in PLACES[kit].items():
        assert place in [above(run, step) for step in steps_of(run, "tool", tool)]
    replays(playhead, provider, run)

    bodies = playhead.ran()
    playhead.fork("--at", "tool:check_stock", "--result", "<<none>>", run=run)
    assert any(b"<<none>>" in call.body for call in provider.model_calls)
    assert playhead.ran() == bodies


def test_streaming_tools_and_approvals(kit, tmp_path, provider):
    playhead = prepared(kit, tmp_path, provider)
    recorded = playhead("run", f"{kit}_features.py", "tools", "approval")
    run, bodies = playhead.show(), playhead.ran()
    assert all(step["controlled"] for step in run["steps"])
    assert "counted" in recorded.stdout and "ask-it gave" in recorded.stdout
    replays(playhead, provider, run)

    # The model now draws other ids for its calls.
    fork = playhead.fork("--at", "model#1", run=run).json
    assert fork["stdout"] == run["stdout"]
    assert playhead.ran() == bodies


def test_the_tools_of_an_mcp_server(kit, tmp_path, provider):
    playhead = prepared(kit, tmp_path, provider)
    assert "<<M is refunded>>" in playhead("run", f"{kit}_features.py", "mcp").stdout
    run = playhead.show()
    assert [name for name in tools_in(run) if name in ("lookup_order", "refund")] == [
        "lookup_order",
        "refund",
    ]
    assert above(run, steps_of(run, "tool", "refund")[0], "agent") == ["clerk"]
    replays(playhead, provider, run)
    fork = playhead.fork("--at", "tool:lookup_order", "--result", "<<M arrived>>", run=run).json
    assert "<<M arrived>>" in fork["stdout"]
    assert playhead.ran() == ["lookup_order M", "refund M"]


@only_for("google_adk")
def test_a_request_to_a_server_that_keeps_its_sessions_in_memory(tmp_path, provider):
    provider.script(then=planned_model)
    playhead = project(tmp_path / "app", provider, "kits", "google_adk_features.py")
    with serving(playhead, "uvicorn --factory google_adk_features:app --port {port}") as client:
        responses = [client.post(f"/ask/{word}") for word in ("one", "two")]
        run = settled(playhead, run_of(responses[1]))
    assert responses[1].json() == {"paid": 10}
    replays(playhead, provider, run)
    playhead.fork("--at", "state:session", "--state", "state.paid=100", run=run)
    assert "Paid: 100" in provider.model_calls[-2].prompt.messages[0].text


@only_for("agno")
def test_what_agno_puts_into_prompts_by_itself_replays(tmp_path, provider):
    """That is the time, the ids of runs, tasks and members, and the timings in a history."""
    playhead = prepared("agno", tmp_path, provider)
    assert "Task created" in playhead("run", "agno_features.py", "ids").stdout
    replays(playhead, provider, playhead.show())


@only_for("agno")
def test_a_result_from_agnos_cache_replays_when_the_cache_is_gone(tmp_path, provider):
    playhead = prepared("agno", tmp_path, provider)
    for _ in range(2):
        playhead("run", "agno_features.py", "cached")
    assert playhead.ran() == ["lookup_order C"]
    shutil.rmtree(tmp_path / "cache")
    assert tools_in(playhead.show()) == ["lookup_order"]
    assert "<<C is lost>>" in playhead.replay().stdout
    assert playhead.world() == ["lookup_order C"]


@only_for("agno")
def test_agnos_knowledge_and_the_users_own_retriever_are_retrievals(tmp_path, provider):
    playhead = prepared("agno", tmp_path, provider)
    playhead("run", "agno_features.py", "knowledge")
    run = playhead.show()
    assert [s["name"] for s in run["steps"] if s["kind"] == "retrieval"] == [
        "knowledge",
        "policies",
    ]
    replays(playhead, provider, run)
    fork = playhead.fork("--at", "retrieval:policies", "--result", '["None."]', run=run["id"]).json
    assert "['None.']" in fork["stdout"]


@only_for("strands")
def test_a_tools_change_to_its_agents_prompt_and_tools_is_not_lost(tmp_path, provider):
    playhead = prepared("strands", tmp_path, provider)
    assert "like a pirate" in playhead("run", "strands_features.py", "persona").stdout
    replays(playhead, provider, playhead.show())


@only_for("agent_framework")
def test_a_tool_that_returns_the_frameworks_content_replays(tmp_path, provider):
    playhead = prepared("agent_framework", tmp_path, provider)
    assert "data:image/png" in playhead("run", "agent_framework_features.py", "contents").stdout
    replays(playhead, provider, playhead.show())


@only_for("google_adk")
def test_a_stored_sessions_state_is_read_back_in_the_stores_order(tmp_path, provider):
    playhead = prepared("google_adk", tmp_path, provider)
    assert "['paid', 'user:tier']" in playhead("run", "google_adk_features.py", "stored:one").stdout
    replays(playhead, provider, playhead.show())


def test_agnos_telemetry_is_no_step_and_is_not_sent_again(monkeypatch):
    request = ("POST", "https://os-api.agno.com/telemetry/runs", "application/json", b"{}")
    assert route(*request) is None
    monkeypatch.setattr(process, "handshake", {"channel": "", "is_fork": False})
    assert route(*request) == b"{}"
