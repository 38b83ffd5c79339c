from harness import calls, says
from harness.cli import outline
from harness.frameworks import above, project, steps_of

PROGRAM = "pydantic_ai_features.py"


def tools(run):
    return [line.removeprefix("tool:") for line in outline(run) if line.startswith("tool")]


def after_lookup(topic):
    return (
        calls("research", topic=topic),
        calls("check_stock", item="kettle"),
        says("Three."),
        calls("refund", order_id="A-17"),
        calls("final_result", fair=True),
        calls("final_result", fair=False),
    )


def test_retries_approval_delegation_and_structured_output(tmp_path, provider):
    playhead = project(tmp_path, provider, "core", PROGRAM)
    playhead.write("playhead.toml", '[tools]\nshop_lookup_order = "read"\n')  # It writes a note.
    lookups = [calls("shop_lookup_order", order_id=order) for order in ("a-17", "A-17")]
    provider.script(*lookups, *after_lookup("Any kettles?"))
    recorded = playhead("run", PROGRAM)
    run, bodies = playhead.show(), playhead.lines()
    assert recorded.stdout == "fair=False\n"
    assert "final_result" not in recorded.stderr
    assert tools(run) == [*["shop_lookup_order"] * 2, "research", "check_stock", "refund"]
    assert above(run, steps_of(run, "tool")[3]) == ["support", "research", "researcher"]
    assert playhead.replay().stdout == recorded.stdout

    # The sub-agent is asked in other words, and what it then calls still has its recorded result.
    provider.script(*after_lookup("Are there kettles?"))
    fork = playhead.fork("--at", "tool:shop_lookup_order#2", "--result", '{"status": "late"}').json
    assert provider.model_calls[0].prompt.messages[-1].text == '{"id":"A-17","status":"late"}'
    assert tools(fork)[2:] == ["research", "check_stock recorded", "refund recorded"]
    assert not any(step["stale"] for step in fork["steps"])

    # Its answer can be edited like any tool's, and that fork replays.
    provider.script(*after_lookup("")[3:])
    fork = playhead.fork("--at", "tool:research", "--result", "None.", run=run["id"]).json
    assert tools(fork)[2:] == ["research edited", "refund recorded"]
    assert playhead.replay().stdout == recorded.stdout
    assert playhead.lines() == bodies
