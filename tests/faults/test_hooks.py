"""An exception inside the recorder never reaches the agent."""

import json
import socket
import sys

from harness import Raw, says
from playhead.model.messages import Reply, ToolCall


def calls_each_tool_once(received):
    prompt = received.prompt
    if not prompt.tools or len(prompt.messages) > 2:
        return says("Done.")
    return Reply(parts=(ToolCall("c1", prompt.tools[0].name, {"amount": 5}),), finish="tool_calls")


def test_an_exception_in_any_hook_leaves_the_output_and_status_as_they_were(playhead, provider):
    provider.script(then=calls_each_tool_once)
    provider.services["/page"] = Raw(b"A page.")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        playhead.env["CLOSED"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        playhead("injects.py", "bare.json", command=(sys.executable,), stdin="")
        playhead.record("injects.py", "faulty.json", stdin="")
    bare, faulty = (json.loads(playhead.lines(name)[0]) for name in ("bare.json", "faulty.json"))

    failing = {scene for scene, plays in bare.items() if plays[0]["outcome"]["stderr"]}
    assert failing == {"failed_call", "declared_tools"}
    changed = [
        f"{scene}: {play['place']}: {play['outcome']}"
        for scene, plays in faulty.items()
        for play in plays
        if play["outcome"] != bare[scene][0]["outcome"]
    ]
    reached = {scene: sum(play["reached"] for play in plays) for scene, plays in faulty.items()}
    print(f"{sum(reached.values())} exceptions were injected: {reached}")
    assert not changed, "\n".join(changed)
    assert sum(reached.values()) > 100
