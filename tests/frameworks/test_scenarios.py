"""One set of scenarios for every framework. The support table in the docs is their result."""

import os

import pytest

from harness import frameworks
from harness.frameworks import above, steps_of

BODIES = {
    "refund": ["lookup_order A-17", "refund A-17"],
    "parallel": ["lookup_order B-1", "lookup_order B-2"],
    "raising": ["lookup_order X-0"],
    "sub_agent": ["check_stock kettle"],
    "streaming": ["lookup_order S-5", "refund S-5"],
}


@pytest.fixture(params=frameworks.chosen())
def framework(request):
    return frameworks.ALL[request.param]


@pytest.fixture
def story(framework, tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return frameworks.story(framework, base.parent if "PYTEST_XDIST_WORKER" in os.environ else base)


def needs(framework, conversation):
    if conversation in framework.lacks:
        pytest.skip(framework.lacks[conversation])


def answer(stage, conversation):
    assert stage.result.exit_code == 0, stage.result
    (line,) = [x for x in stage.run["stdout"].splitlines() if x.startswith(f"{conversation}: ")]
    return line.partition(": ")[2]


def call(stage, name, **arguments):
    (step,) = [s for s in steps_of(stage.run, "tool", name) if s["input"] == arguments]
    return step


def test_a_recording_is_a_proper_tree(framework, story):
    recorded = story["record"]
    run = recorded.run
    assert answer(recorded, "refund") == "<<A-17 is lost>> <<A-17 is refunded>>"
    assert len(steps_of(run, "model")) == len(recorded.prompts)
    bodies = sorted(line for name in framework.conversations for line in BODIES[name])
    assert sorted(recorded.ledger) == bodies
    own = [s for s in run["steps"] if s["name"] in ("lookup_order", "refund", "check_stock")]
    assert sorted(f"{s['name']} {next(iter(s['input'].values()))}" for s in own) == bodies
    assert call(recorded, "refund", order_id="A-17")["output"] == "<<A-17 is refunded>>"
    assert [s for s in run["steps"] if not s["controlled"] or s["status"] == "incomplete"] == []
    assert "is off" not in recorded.result.stderr
    if framework.agent:
        for step in steps_of(run, "model") + own:
            agents = above(run, step, "agent")  # After a hand-off, the sub-agent stands alone.
            assert framework.agent in agents or agents[-1:] == [framework.sub_agent], step
        assert all(step["intent"] for step in steps_of(run, "agent"))


def test_a_kept_case_passes(story):
    kept = story["keep"]
    assert kept.result.exit_code == 0, kept.result
    assert kept.result.json["trial"] == {"status": "passed", "report": None}
    assert (kept.prompts, kept.ledger) == ([], [])


def test_a_replay_touches_no_model_and_no_tool(story):
    replayed = story["replay"]
    assert replayed.result.exit_code == 0, replayed.result
    assert (replayed.prompts, replayed.ledger) == ([], [])
    for line in story["record"].run["stdout"].splitlines():
        assert "<<" not in line or line in replayed.result.stdout


def test_an_edited_result_reaches_the_model(story):
    fork = story["edit"]
    assert answer(fork, "refund") == "<<A-17 arrived>> <<A-17 is refunded>>"
    assert call(fork, "lookup_order", order_id="A-17")["origin"] == "edited"
    assert call(fork, "refund", order_id="A-17")["origin"] == "recorded"
    assert fork.ledger == []
    for prompt in fork.prompts:  # A reused result answers the call that the model has now made.
        parts = [part for message in prompt.messages for part in message.parts]
        asked = {part.id for part in parts if hasattr(part, "arguments")}
        assert {part.call_id for part in parts if hasattr(part, "call_id")} <= asked


@pytest.mark.quick_cases(1)
def test_a_warm_start_gives_the_same_steps_as_a_cold_one(framework, provider, tmp_path):
    playhead = frameworks.project(tmp_path, provider, framework.env, f"{framework.name}_agent.py")
    provider.script(then=frameworks.model_for(framework))
    playhead("run", f"{framework.name}_agent.py", *framework.conversations)

    edit = ("--at", "tool:lookup_order", "--result", "<<A-17 arrived>>")
    start = "cold: importing crewai" if framework.name == "crewai" else "warm."  # It writes files.
    warm, _ = playhead.warm_and_cold(*edit, start=start)

    assert "refund: <<A-17 arrived>> <<A-17 is refunded>>" in warm["stdout"]


def test_another_model_takes_over(framework, story):
    fork = story["model"]
    assert answer(fork, "refund") == answer(story["record"], "refund")
    assert [step["origin"] for step in steps_of(fork.run, "model")[:2]] == ["recorded", "live"]
    assert [prompt.model for prompt in fork.prompts[:2]] == [framework.model] * 2
    assert fork.ledger == []


def test_parallel_tools_keep_their_own_results(framework, story):
    needs(framework, "parallel")
    for stage, origin in ((story["record"], "live"), (story["edit"], "recorded")):
        steps = [call(stage, "lookup_order", order_id=order) for order in ("B-1", "B-2")]
        assert [step["output"] for step in steps] == ["<<B-1 is lost>>", "<<B-2 is lost>>"]
        assert [step["origin"] for step in steps] == [origin] * 2
        assert steps[0]["id"] != steps[1]["parent"]
        assert all(step["output"] in answer(stage, "parallel") for step in steps)


def test_a_streamed_conversation_is_like_any_other(framework, story):
    needs(framework, "streaming")
    for stage, origin in ((story["record"], "live"), (story["edit"], "recorded")):
        assert stage.prompts[-1].stream
        assert answer(stage, "streaming") == "<<S-5 is lost>> <<S-5 is refunded>>"
        assert call(stage, "refund", order_id="S-5")["origin"] == origin


def test_a_tool_that_raised_raises_again(framework, story):
    needs(framework, "raising")
    for stage, origin in ((story["record"], "live"), (story["edit"], "recorded")):
        step = call(stage, "lookup_order", order_id="X-0")
        assert (step["status"], step["origin"]) == ("error", origin)
    assert "on fire" in answer(story["record"], "raising")
    assert answer(story["edit"], "raising") == answer(story["record"], "raising")


def test_a_sub_agent_is_entered(framework, story):
    needs(framework, "sub_agent")
    recorded, fork = story["record"], story["inside"]
    step = call(recorded, "check_stock", item="kettle")
    assert above(recorded.run, step, "agent")[-1] == framework.sub_agent
    assert "<<3 of kettle>>" in answer(recorded, "sub_agent")
    assert "<<no kettle>>" in answer(fork, "sub_agent")
    assert fork.ledger == []
    # After an earlier fork point the sub-agent thinks again, although it is asked the same.
    later = story["edit"].run
    inner = [s for s in steps_of(later, "model") if framework.sub_agent in above(later, s, "agent")]
    assert {step["origin"] for step in inner} == {"live"}
