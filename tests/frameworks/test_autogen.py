from harness import calls, says
from harness.frameworks import above, only_for, project, steps_of, tools_in

pytestmark = only_for("autogen")
PROGRAM = "autogen_features.py"


def script(provider, order):
    provider.script(
        calls(("transfer_to_billing", {})),
        calls("lookup_order", order_id=order),
        says("```sh\necho script | tee -a $WITNESS >> ledger.txt; echo Sent.\n```"),
    )


def test_teams_hand_offs_memory_mcp_and_code_execution(tmp_path, provider):
    playhead = project(tmp_path, provider, "autogen", PROGRAM, "mcp_server.py")
    script(provider, "A-17")
    assert playhead("run", PROGRAM).stdout == "Sent.\n"
    run = playhead.show()
    assert [(step["name"], step["intent"]) for step in steps_of(run, "agent")] == [
        ("triage_agent", "triage"),
        ("billing", "billing"),
        ("runner", "runner"),
    ]
    assert above(run, steps_of(run, "tool", "lookup_order")[0]) == ["desk", "billing"]
    assert playhead.replay().stdout == "Sent.\n"

    # The new lookup runs with no permission, since its server says that it only reads.
    script(provider, "B-2")
    fork = playhead.fork("--at", "retrieval:Searched", "--result", "Never refund.").json
    assert "Never refund." in provider.model_calls[0].body.decode()
    tools = [each for each in tools_in(fork) if not each.startswith(("initialize", "tools/list"))]
    assert tools == ["transfer_to_billing", "lookup_order", "execute_code recorded"]
    assert playhead.world() == ["lookup_order A-17", "script"]  # The fork's server is sandboxed.
    assert playhead.ran() == [*playhead.world(), "lookup_order B-2"]
