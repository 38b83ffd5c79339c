import pytest

from harness import calls, says
from harness.cli import outline
from harness.frameworks import above, project, steps_of

PROGRAM = "langgraph_features.py"


@pytest.fixture
def playhead(tmp_path, provider):
    return project(tmp_path, provider, "core", PROGRAM, "langchain_of_another_version.py")


def effects(run):
    return [line for line in outline(run) if line.startswith(("tool", "retrieval"))]


def test_interrupts_and_commands_are_rebuilt_for_the_run_that_gets_them(playhead, provider):
    def turns():
        return calls("refund", order_id="A-17"), calls("escalate"), says("Billing here.")

    provider.script(*turns())
    recorded = playhead("run", PROGRAM, "graph", stdin="yes\n")
    run, bodies = playhead.show(), ["search lost order", "refund A-17", "ticket"]
    assert "'<<A-17 is refunded>>', '', 'handed over', 'Billing here.']" in recorded.stdout
    assert playhead.lines() == bodies
    assert effects(run) == ["retrieval:Policies", "tool:refund", "tool:refund", "tool:escalate"]
    assert above(run, steps_of(run, "tool")[0]) == ["shop", "front_desk", "front_desk", "tools"]
    assert steps_of(run, "span", "find_policy")[0]["intent"] == "find policy"
    assert {step["status"] for step in steps_of(run, "span") + steps_of(run, "agent")} == {"ok"}
    assert playhead.show(step=steps_of(run, "state", "state")[1]["n"])["output"] == {
        "messages": {"count": 1, "new": []},
        "policy": "Lost orders are refunded.",
    }

    assert playhead.replay().stdout == recorded.stdout

    provider.script(*turns())  # With new ids for the calls.
    fork = playhead.fork(
        "--at", steps_of(run, "retrieval")[0]["n"], "--result", '["Be kind."]'
    ).json
    assert fork["stdout"] == run["stdout"]
    assert provider.model_calls[0].prompt.system == "Be kind."
    sent = provider.model_calls[-1].json["messages"]
    assert [m["role"] for m in sent] == ["system", "user", *["assistant", "tool"] * 2]
    assert sent[-1]["tool_call_id"] == sent[-2]["tool_calls"][0]["id"]

    # What the tool did after a "yes" is no answer to a "no".
    at = ("--at", steps_of(run, "input")[0]["n"])
    declined = playhead.fork(*at, "--input", "no", run=run["id"], exit=4).json
    assert steps_of(declined, "tool")[-1]["status"] == "blocked"
    assert playhead.lines() == bodies


def test_each_call_is_one_step_however_it_is_caught(playhead, provider):
    def ending():
        return (
            calls("weigh", grams=-1),
            calls("Verdict", fair=True),
            says("Ok."),
            calls("weigh", grams=9),
        )

    provider.script(calls("lookup_order", order_id="A-17"), calls("weigh", grams=5), *ending())
    recorded = playhead("run", PROGRAM, "mixed")
    run = playhead.show()
    assert recorded.stdout.splitlines() == [
        'success {"id": "A-17", "status": "lost"} None',
        "success light {'grams': 5}",
        "error no such weight None",
        "fair=True",
        "heavy",
    ]
    assert effects(run) == ["tool:lookup_order", *["tool:weigh"] * 3]
    assert all(step["controlled"] for step in run["steps"])
    before = len(playhead.lines())

    provider.script(calls("lookup_order", order_id="B-2"), *ending())
    fork = playhead.fork("--at", "tool:weigh", "--args", '{"grams": "7"}').json
    assert fork["stdout"].splitlines()[:4] == [
        'success {"id": "A-17", "status": "lost"} None',  # Callbacks hear of a reused call too.
        "success light {'grams': 7}",
        'success {"id": "B-2", "status": "lost"} None',  # It is classed as `read`, so it may run.
        "error no such weight None",
    ]
    assert playhead.ran()[before:] == ["weigh 7", "lookup_order B-2", "saved"]
    assert playhead.world()[before:] == ["weigh 7"]


def test_a_system_prompt_is_changed_for_one_node_of_a_graph(playhead, provider):
    provider.script(then=says("Ok."))
    playhead("run", PROGRAM, "pipeline")
    playhead.fork("--at", "model#1", "--system", "Rhyme.")
    assert [each.prompt.system for each in provider.model_calls[4:]] == ["Rhyme.", "Judge."] * 2


def test_a_tool_that_writes_and_runs_an_agent_does_not_write_twice(playhead, provider):
    provider.script(calls("consult", question="Why?"), says("Because."), says("Done."))
    playhead("run", PROGRAM, "writer")

    assert playhead.replay().stdout == "Done.\n"  # It is entered, in the sandbox.
    assert (playhead.ran(), playhead.world()) == (["billed"] * 2, ["billed"])
    playhead.write("playhead.toml", '[tools]\nconsult = "write"\n')
    assert playhead.replay().stdout == "Done.\n"
    assert (playhead.ran(), playhead.world()) == (["billed"] * 2, ["billed"])


def test_an_adapter_that_does_not_fit_leaves_its_tools_observed_and_in_the_sandbox(
    playhead, provider
):
    provider.script(
        calls("lookup_order", order_id="A-17"), calls("pay_back", order_id="A-17"), says("Done.")
    )
    recorded = playhead("run", "langchain_of_another_version.py")
    assert recorded.stdout == "Done.\n"
    assert recorded.stderr.count(" is off: ") == 1
    assert "langchain-core" in recorded.stderr
    tools = steps_of(playhead.show(), "tool")
    assert [(s["name"], s["controlled"]) for s in tools] == [
        ("lookup_order", True),
        ("pay_back", False),
    ]

    assert "pay_back is not controlled" in playhead.replay().stderr
    assert playhead.world() == ["lookup_order A-17", "refund A-17"]
    assert playhead.ran() == [*playhead.world(), "refund A-17"]
