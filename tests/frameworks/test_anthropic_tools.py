from harness import calls, says
from harness.frameworks import only_for, project, tools_in

pytestmark = only_for("anthropic_tools")
PROGRAM = "anthropic_tools_features.py"
HANDSHAKE = ["server/discover", "tools/list"]


def test_threads_the_memory_tool_and_mcp_tools(tmp_path, provider):
    def script(order):
        note = calls("memory", command="create", path="/memories/case", file_text="Lost.")
        return note, calls("lookup_order", order_id=order), says("Done.")

    playhead = project(tmp_path, provider, "sdks", PROGRAM, "mcp_server.py")
    provider.script(calls("refund", order_id="A-17"), *script("A-17"))
    playhead("run", PROGRAM)
    assert provider.model_calls[1].json["thread"]["type"] == "continue"
    assert tools_in(playhead.show()) == [*HANDSHAKE, "refund", "memory", "lookup_order"]
    assert playhead.show(step="model#2")["context"]["previous"] == 4
    (note,) = tmp_path.glob("notes/**/case")
    note.unlink()

    # The system prompt is only in the thread's first request, and can be changed after it.
    provider.script(*script("B-2"))
    fork = playhead.fork("--at", "model#2", "--system", "Be brief.").json
    assert tools_in(fork)[2:] == ["refund recorded", "memory recorded", "lookup_order"]
    last = provider.model_calls[-1]
    assert "thread" not in last.json
    assert (last.prompt.system, len(last.json["messages"])) == ("Be brief.", 7)
    assert [tool.name for tool in last.prompt.tools] == ["lookup_order", "refund", "memory"]
    assert playhead.world() == ["refund A-17", "lookup_order A-17"]  # The fork's is private.
    assert playhead.ran() == [*playhead.world(), "lookup_order B-2"]
    assert not note.exists()
