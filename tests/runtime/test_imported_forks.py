"""Another tool's trace as the tape, with the user's program and without."""

import json

import pytest

from harness import calls, says
from harness.cli import outline

AGENT = """\
import json
from chat import in_turn, loop, touch_world

def lookup(order):
    touch_world("lookup")

def refund(amount):
    touch_world("refund")
    return json.dumps({})

def serve_all(asked):
    as_text = [(name, {k: str(v) for k, v in given.items()}) for name, given in asked]
    results = in_turn(lookup, refund)(as_text)
    print([type(result).__name__ for result in results])
    return results

loop(serve_all, ["lookup", "refund"])
"""


def asks(call_id, name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }


@pytest.fixture
def trace(playhead):
    messages = [
        {"role": "system", "content": "You are a support agent."},
        {"role": "user", "content": "Help me."},
        asks("a", "lookup", order="A"),
        {"role": "tool", "tool_call_id": "a", "content": '{"status":"lost"}'},
        asks("b", "refund", amount=5),
        {"role": "tool", "tool_call_id": "b", "content": '{"paid": 5}'},
        {"role": "assistant", "content": "Refunded."},
    ]
    playhead.add()
    playhead.write("agent.py", AGENT)
    playhead.write("log.json", json.dumps({"model": "gpt-4o", "messages": messages}))
    return playhead("import", "log.json", "--json").json[0]["id"]


def test_the_trace_feeds_the_local_program(playhead, provider, trace):
    assert "Name the program" in playhead.replay(run=trace, exit=2).stderr
    assert playhead.replay("agent.py", run=trace).stdout == "['dict']\n['str']\nRefunded.\n"

    provider.script(says("It failed."))
    edits = ("--at", "tool:refund", "--result", '{"paid": 0}', "--system", "Be honest.")
    fork = playhead.fork(*edits, "agent.py", run=trace).json

    assert outline(fork)[:4] == [
        "model recorded",
        "tool:lookup recorded",
        "model recorded",
        "tool:refund edited",
    ]
    (call,) = provider.model_calls
    assert (call.prompt.system, call.prompt.messages[-1].text) == ("Be honest.", '{"paid": 0}')
    assert playhead.replay().stdout == fork["stdout"]
    assert playhead.lines() == []


def test_a_difference_from_the_production_prompt_is_shown(playhead, provider, trace):
    playhead.change("chat.py", "a support agent", "a sales agent")

    stopped = playhead.fork("--at", "tool:lookup", "--result", "{}", "agent.py", run=trace, exit=3)
    assert 'recorded  "You are a support agent."' in stopped.stderr
    assert 'now       "You are a sales agent."' in stopped.stderr

    provider.script(says("Buy now."))
    assert playhead.fork("--at", "model#1", "agent.py", run=trace).json["output"] == "Buy now."


def test_with_no_program_a_loop_goes_on_and_is_labelled_a_simulation(playhead, provider, trace):
    provider.script(calls("refund", amount=5), says("Done."))
    forked = playhead.fork("--at", "tool:lookup", "--result", '{"status": "late"}', run=trace)

    assert outline(forked.json) == [
        "model recorded",
        "tool:lookup edited",
        "model",
        "tool:refund recorded",
        "model",
    ]
    assert "lacks the tools' definitions" in forked.stderr
    last = provider.model_calls[-1].prompt
    results = [json.loads(message.text) for message in last.messages if message.role == "tool"]
    assert (results, last.system) == ([{"status": "late"}, {"paid": 5}], "You are a support agent.")
    assert [tool.name for tool in last.tools] == ["lookup", "refund"]
    for command in (("list",), ("show", "last"), ("diff", trace, "last")):
        assert "(simulation)" in playhead(*command).stdout

    provider.script(calls("refund", amount=6), calls("refund", amount=6), then=says("Done."))
    assert "--stub refund=VALUE" in playhead.fork("--at", "model#2", exit=4).stderr
    trials = playhead.fork(
        "--at", "model#2", "--stub", "refund=0", "-n", "2", "--check", "'Done' in output", run=trace
    )
    assert trials.json["passed"] == 2
    assert "no tool to run" in playhead.fork("--at", "2", "--args", "{}", run=trace, exit=2).stderr


def test_a_simulations_edit_holds_at_its_own_call_in_its_forks(playhead, provider, trace):
    def systems(*flags, run):
        provider.script(calls("lookup", order="A"), says("Done."))
        fork = playhead.fork(*flags, run=run).json
        return fork, [call.prompt.system[:3] for call in provider.model_calls]

    provider.script(says("No."))
    fork = playhead.fork("--at", "model#2", "--system", "Be honest.", run=trace).json

    again, sent = systems("--at", "model#1", run=fork)
    assert sent == systems("--at", "model#1", run=again)[1] == ["You", "Be "]
