"""An exception inside the recorder never reaches the agent."""

import json
import socket
import sys

from harness import Raw, says
from harness.envs import python_of
from playhead.model.messages import Reply, ToolCall


def calls_each_tool_once(received):
    prompt = received.prompt
    if not prompt.tools or len(prompt.messages) > 2:
        return says("Done.")
    return Reply(parts=(ToolCall("c1", prompt.tools[0].name, {"amount": 5}),), finish="tool_calls")


def played(playhead, name):
    return json.loads(playhead.lines(name)[0])


def assert_unchanged(faulty, sound, at_least):
    changed = [
        f"{scene}: {play['place']}: {play['outcome']}"
        for scene, plays in faulty.items()
        for play in plays
        if play["outcome"] != sound[scene][0]["outcome"]
    ]
    reached = sum(play["reached"] for plays in faulty.values() for play in plays)
    print(f"{reached} exceptions were injected")
    assert not changed, "\n".join(changed)
    assert reached >= at_least


def test_an_exception_in_any_hook_leaves_the_output_and_status_as_they_were(playhead, provider):
    provider.script(then=calls_each_tool_once)
    provider.services["/page"] = Raw(b"A page.")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        playhead.env["CLOSED"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        playhead("injects.py", "scenes", "bare.json", command=(sys.executable,), stdin="")
        playhead.record("injects.py", "scenes", "faulty.json", stdin="")

    bare = played(playhead, "bare.json")
    failing = {scene for scene, plays in bare.items() if plays[0]["outcome"]["stderr"]}
    assert failing == {"failed_call", "declared_tools"}
    assert_unchanged(played(playhead, "faulty.json"), bare, at_least=100)


def test_nor_does_one_in_a_frameworks_adapter_change_them(playhead):
    playhead.use_python(python_of("core"))

    playhead.record("injects.py", "graph_scenes", "faulty.json")

    sound = {"stdout": "refunding 5\nrefunded\n", "stderr": [], "status": 0}
    faulty = played(playhead, "faulty.json")
    assert_unchanged(faulty, {"graph_with_a_tool": [{"outcome": sound}]}, at_least=20)
