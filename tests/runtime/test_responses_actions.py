import json

from openai.types.responses import ResponseInputItem, ResponseOutputItem
from pydantic import TypeAdapter

from harness import calls, says
from playhead import dialects
from playhead.model.edits import ReplaceResult
from playhead.model.http import Body, Request, Response

PROGRAM = "responses_actions.py"
ASKED = (
    ("shell", {"commands": ["make", "make test"], "timeout_ms": 500}),
    ("local_shell", {"type": "exec", "command": ["ls", "-l"], "env": {}}),
    ("apply_patch", {"type": "delete_file", "path": "old.txt"}),
    ("computer", {"action": {"type": "click", "button": "left", "x": 1, "y": 2}}),
)


def tools_of(playhead):
    return [playhead.show(step=s["n"]) for s in playhead.show()["steps"] if s["kind"] == "tool"]


def request(**fields):
    body = Body(json.dumps({"model": "gpt-5", **fields}).encode())
    return Request(url="https://x.test/v1/responses", body=body, dialect="openai_responses")


def test_the_function_that_is_handed_an_action_is_a_controlled_step(playhead, provider):
    provider.script(calls(*ASKED), says("Built."))
    recorded = playhead.record(PROGRAM)

    assert [(s["name"], s["input"], s["controlled"]) for s in tools_of(playhead)] == [
        ("shell", {"commands": ["make", "make test"]}, True),
        *((name, arguments, True) for name, arguments in ASKED[1:]),
    ]
    assert recorded.stderr.count("ran ") == 5
    assert "ran " not in playhead.replay().stderr


def test_an_action_that_inline_code_serves_is_observed_and_can_be_edited(playhead, provider):
    provider.script(calls(*ASKED), says("Failed."))
    playhead.record(PROGRAM, "inline")
    steps = [(s["name"], s["controlled"], s["status"]) for s in tools_of(playhead)]
    assert steps == [("shell", False, "error"), *((name, False, "ok") for name, _ in ASKED[1:])]

    provider.script(says("Built."))
    playhead.fork("--at", "tool:shell", "--result", "all good")

    assert provider.model_calls[0].json["input"][5]["output"] == [
        {"stdout": "all good", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
    ]

    edit = ("--at", "tool:computer", "--result", "a blank page")
    refused = playhead("fork", playhead.runs()[-1]["id"], *edit, exit=2)
    assert "is a screenshot" in refused.stderr


def test_written_calls_and_results_have_the_sdks_shapes():
    reply = calls(*ASKED)
    offered = request(tools=[{"type": name} for name, _ in ASKED])
    written = dialects.write_reply(offered, reply)
    items = json.loads(written.body.read())["output"]
    kinds = [TypeAdapter(ResponseOutputItem).validate_python(item).type for item in items]
    assert kinds == [f"{name}_call" for name, _ in ASKED]
    assert dialects.read_reply("openai_responses", written).parts == reply.parts

    for item, call in zip(items, reply.parts, strict=True):
        result = {"type": f"{item['type']}_output", "id": call.id, "call_id": call.id}
        edit = ReplaceResult(call.id, call.name, "https://x.test/new")
        edited = json.loads(dialects.rewrite(request(input=[item, result]), edit).body.read())
        parsed = TypeAdapter(ResponseInputItem).validate_python(edited["input"][1])
        assert edit.text in str(parsed.output)


def test_a_function_called_shell_stays_a_function():
    offered = request(tools=[{"type": "function", "name": "shell"}])
    written = json.loads(dialects.write_reply(offered, calls("shell", line="ls")).body.read())
    assert written["output"][0]["type"] == "function_call"


def test_a_shell_in_the_providers_container_is_no_call_for_the_program():
    place = {"type": "container_reference", "container_id": "c"}
    item = {"type": "shell_call", "call_id": "a", "action": {"commands": []}, "environment": place}
    response = Response(body=Body(json.dumps({"output": [item]}).encode()))
    assert [part.type for part in dialects.read_reply("openai_responses", response).parts] == [
        "shell_call"
    ]
