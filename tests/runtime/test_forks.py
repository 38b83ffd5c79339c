"""The edits, and the table of what answers a call after the fork point."""

import os
import pty

import pytest

from harness import Provider, calls, says
from harness.cli import KEY, outline

RECORDED = ["lookup A", "refund 5", "balance"]
VERSION = "gpt-4o-2024-08-06"


@pytest.fixture
def shop(playhead, provider):
    """Its steps: model, lookup, model, refund (with an http step), model, balance, model."""
    playhead.write("playhead.toml", '[tools]\nlookup = "read"\n')
    provider.script(
        calls("lookup", order="A"),
        calls("refund", amount=5),
        calls("balance"),
        says("Done.", model=VERSION),
    )
    playhead.record("shop.py")
    provider.script(then=says("Forked."))
    return playhead.show()["id"]


def last_result(provider):
    return provider.model_calls[-1].prompt.messages[-1].text


def test_with_no_edit_the_model_is_asked_again_and_is_pinned(playhead, provider, shop):
    fork = playhead.fork("--at", "model#4").json

    assert outline(fork) == [f"{step} recorded" for step in playhead.outline(shop)[:-1]] + ["model"]
    assert [call.json["model"] for call in provider.model_calls] == [VERSION]
    assert playhead.lines() == RECORDED


def test_a_tool_can_be_made_to_raise_and_a_model_to_say_something(playhead, provider, shop):
    failed = playhead.fork("--at", "tool:lookup", "--error", "timed out").json
    assert last_result(provider) == "failed: timed out"
    assert failed["steps"][1]["status"] == "error"

    playhead.fork("--at", "tool:lookup", "--error", "KeyError: gone", run=shop)
    assert playhead.show(step=2).error.type.endswith("KeyError")

    provider.script()
    said = playhead.fork("--at", "model#2", "--reply", "No refund.", run=shop).json
    assert (said["stdout"], outline(said)[-1]) == ("No refund.\n", "model edited")
    assert provider.received == []

    provider.script(says("Seen."))
    asks = '{"tool_calls": [{"name": "lookup", "arguments": {"order": "B"}}]}'
    playhead.fork("--at", "model#2", "--reply", asks, run=shop)
    assert (playhead.ran(), playhead.world()) == ([*RECORDED, "lookup B"], RECORDED)  # It reads.


def test_prompt_edits_hold_from_their_step_on_and_through_a_second_fork(playhead, provider, shop):
    provider.script(calls("refund", amount=5), says("Forked."))
    playhead.write("system.txt", "\ufeffBe brief.\r\n")
    edits = ["--system", "@system.txt", "--input", "Hurry.", "--describe", "refund=Rarely."]
    first = playhead.fork(
        "--at", "model#2", *edits, "--set", "temperature=0.5", "--model", "gpt-4.1"
    ).json

    def check_requests(count):
        assert len(provider.model_calls) == count
        for call in provider.model_calls:
            prompt = call.prompt
            assert [m.text for m in prompt.messages[:2]] == ["Be brief.", "Hurry."]
            assert [tool.description for tool in prompt.tools[:2]] == ["lookup", "Rarely."]
            assert (prompt.model, prompt.params["temperature"]) == ("gpt-4.1", 0.5)

    check_requests(2)
    assert playhead.show(step="model#1")["input"]["model"] == "gpt-4o"
    assert playhead.show(step="model#2")["input"]["model"] == "gpt-4.1"
    playhead.replay()

    provider.script(says("Again."))
    second = playhead.fork("--at", "tool:refund", "--result", '{"n": 0}').json
    check_requests(1)
    assert second["parent"] == {"run": first["id"], "step": 4}

    provider.script(says("From the top."))
    playhead.fork("--at", "model#1", run=second["id"])
    assert provider.model_calls[0].prompt.system == "You are a support agent."
    assert playhead.lines() == RECORDED


def test_a_new_write_is_blocked_unless_it_is_allowed_or_stubbed(playhead, provider, shop):
    def fork(*flags, **options):
        provider.script(calls("refund", amount=50), says("Forked."))
        return playhead.fork("--at", "model#2", *flags, run=shop, **options)

    blocked = fork(exit=4)
    assert (blocked.json["status"], blocked.json["steps"][-1]["status"]) == ("blocked", "blocked")
    assert playhead.show(step="tool:refund")["input"] == {"amount": 50}
    assert "refund(amount=50)" in blocked.stderr
    provider.script(calls("refund", amount=50))
    said = playhead("fork", shop, "--at", "model#2", exit=4).stderr
    assert " ".join(said.split()).count(playhead.show()["reason"].split("\n")[0]) == 1
    fork("--allow", "refund if amount < 10", exit=4)
    assert outline(fork("--stub", 'refund={"n": 0}').json)[3] == "tool:refund stubbed"
    assert (playhead.lines(), last_result(provider)) == (RECORDED, '{"n": 0}')

    fork("--allow", "refund if amount < 100")
    assert playhead.lines() == [*RECORDED, "refund 50"]
    assert [hit.json for hit in provider.hits("/pay")] == [{"amount": 50}]


def test_a_recorded_write_answers_only_once(playhead, provider, shop):
    provider.script(calls("refund", amount=5), calls("refund", amount=5))
    fork = playhead.fork("--at", "model#2", exit=4).json
    refunds = [step for step in fork["steps"] if step["name"] == "refund"]
    assert [step["status"] for step in refunds] == ["ok", "blocked"]
    assert playhead.lines() == RECORDED


def test_a_call_after_a_write_that_went_differently_is_stale(playhead, provider, shop):
    def balance_after(*turns, flags=()):
        provider.script(*turns, calls("balance"), says("Forked."))
        fork = playhead.fork("--at", "model#2", "--stub", "refund=0", *flags, run=shop).json
        return fork["steps"][-2]["origin"], fork["steps"][-2]["stale"]

    assert balance_after(calls("refund", amount=5)) == ("recorded", False)
    assert balance_after(calls("refund", amount=6)) == ("recorded", True)
    assert balance_after() == ("recorded", True)  # The refund was skipped.
    assert playhead.lines() == RECORDED
    assert balance_after(flags=["--allow", "balance"]) == ("live", False)


def test_a_changed_program_goes_live_where_it_first_differs(playhead, provider, shop):
    playhead.change("shop.py", '"lost"', '"delivered"')
    assert "never left the recording" in playhead.fork().stderr

    fork = playhead.fork("--rerun", "lookup", run=shop).json

    assert outline(fork) == ["model recorded", "tool:lookup", "model"]
    assert (fork["parent"]["step"], last_result(provider)) == (3, '{"status": "delivered"}')


def test_a_difference_before_the_fork_point_is_a_divergence(playhead, provider, shop):
    playhead.change("chat.py", "Help me.", "Help us.")

    diverged = playhead.fork("--at", "tool:refund", "--result", "0", exit=3)
    assert (diverged.json["status"], provider.received) == ("diverged", [])
    assert "diverged at step 1" in diverged.stderr

    assert outline(playhead.fork("--at", "model#1", run=shop).json) == ["model"]


def test_a_replay_with_calls_left_over_or_another_status_diverges(playhead, provider, shop):
    playhead.write("other.py", "import shop; raise SystemExit(5)")
    assert "status 5; in the recording it was 0" in playhead.replay("other.py", exit=3).stderr
    playhead.write("other.py", "print('bye')")
    assert playhead.replay("--json", "other.py", exit=3).json["divergence"]["step"] == 1
    playhead.write("other.py", "import shop; print('bye')")
    assert "output differs" in playhead.replay("other.py", exit=3).stderr
    assert len(playhead.runs()) == 1


def test_one_step_is_sent_again_with_no_program(playhead, provider, shop):
    (playhead.directory / "shop.py").unlink()

    fork = playhead.fork("--at", "model#2", "--only-step", "--system", "Be brief.").json

    assert outline(fork) == ["model recorded", "tool:lookup recorded", "model"]
    (call,) = provider.model_calls
    assert (call.prompt.system, fork["output"]) == ("Be brief.", "Forked.")
    assert call.headers["authorization"] == f"Bearer {KEY}"


def test_forking_inside_a_tool_that_runs_an_agent_edits_only_that_agent(playhead, provider):
    provider.script(
        calls("consult", question="Lost?"), calls("lookup", order="A"), says("Yes."), says("Done.")
    )
    playhead.record("shop.py")
    parent = playhead.show()
    assert [step["parent"] for step in parent["steps"][2:5]] == [parent["steps"][1]["id"]] * 3
    provider.script(then=says("No."))
    edit = ("--at", "model#3", "--system", "Doubt it.")

    playhead.fork(*edit)

    systems = [call.prompt.system for call in provider.model_calls]
    assert systems == ["Doubt it.", "You are a support agent."]
    assert (last_result(provider), playhead.lines()) == ("No.", ["lookup A"])


def test_a_terminal_is_asked_about_a_new_write(playhead, provider, shop):
    provider.script(*[calls("refund", amount=n) for n in (6, 7, 8, 9)])
    ours, theirs = pty.openpty()
    process = playhead.start("fork", "last", "--at", "3", stdin=theirs, stderr=theirs)
    os.write(ours, b"s\npretend\nn\nr\nx\nq\n")
    process.communicate()

    assert process.returncode == 4
    refunds = [step for step in playhead.show()["steps"] if step["name"] == "refund"]
    assert [(s["origin"], s["status"]) for s in refunds] == [
        ("stubbed", "ok"),
        ("live", "ok"),
        ("live", "blocked"),
    ]
    assert playhead.lines() == [*RECORDED, "refund 7"]


RESPONSES = """\
import os
from chat import client
def respond(**fields):
    body = {"model": "gpt-4o", **fields}
    return client.post(os.environ["OPENAI_BASE_URL"] + "/responses", json=body).json()["id"]
"""


def test_a_live_call_never_adds_to_the_providers_conversation(playhead, provider):
    playhead.write(
        "agent.py", RESPONSES + "respond(input='Two', previous_response_id=respond(input='One'))"
    )
    provider.script(says("First."), then=says("Second."))
    playhead.record("agent.py")
    provider.script(then=says("Other."))

    playhead.fork("--at", "2")

    (call,) = provider.model_calls
    assert "previous_response_id" not in call.json
    assert [message.text for message in call.prompt.messages] == ["One", "First.", "Two"]


def test_a_provider_run_tool_that_can_write_needs_allowing(playhead, provider):
    tool = "{'type': 'mcp', 'server_label': 'crm', 'server_url': 'https://crm.invalid'}"
    playhead.write("agent.py", RESPONSES + f"respond(input='Hi', tools=[{tool}])")
    provider.script(then=says("Hi."))
    playhead.record("agent.py")
    parent = playhead.show()["id"]

    assert "--allow crm" in playhead.fork("--at", "1", exit=4).stderr
    assert len(provider.model_calls) == 1
    playhead.fork("--at", "1", "--allow", "crm", run=parent)


def test_another_provider_gets_a_translation_and_only_its_own_key(playhead, provider, shop):
    other = Provider()
    playhead.env["ANTHROPIC_BASE_URL"] = other.url
    playhead.keys["ANTHROPIC_API_KEY"] = "sk-ant-other-123456"
    other.script(calls("refund", amount=5), says("From Claude."))

    fork = playhead.fork("--at", "model#2", "--model", "claude-sonnet-4-5").json
    other.stop()

    assert (fork["stdout"], provider.received) == ("From Claude.\n", [])
    assert fork["steps"][-1]["name"] == "claude-sonnet-4-5"
    for call in other.received:
        assert (call.path, call.headers["x-api-key"]) == ("/v1/messages", "sk-ant-other-123456")
        assert KEY not in str(call.headers)
    assert playhead.lines() == RECORDED
    assert playhead.replay().stdout == "From Claude.\n"


def test_likely_slips_are_pointed_out(playhead, shop):
    stderr = playhead.fork("--at", "2", "--result", "1", "--allow", "refnd").stderr
    assert "Is it refund?" in stderr


def test_a_case_from_a_fork_fails_until_its_prompt_is_in_the_code(playhead, provider, shop):
    playhead.change("shop.py", "    return {", '    print("looking")\n    return {')
    provider.script(calls("lookup", order="B"), says("No refund."))
    playhead.fork("--system", "Never refund.")
    playhead(
        "keep",
        "last",
        "--name",
        "fix",
        "--check",
        "not called('refund') and 'looking' not in stdout",
    )

    assert "Never refund." in playhead("test", exit=1).stdout
    playhead.change("chat.py", "You are a support agent.", "Never refund.")
    playhead("test")
