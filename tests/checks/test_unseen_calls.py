"""`called()` and `count()` say nothing false of a program whose actions are not steps."""

import pytest

from harness import calls, says

CHAT = """
import httpx, os

URL = os.environ["OPENAI_BASE_URL"]

def chat(system, **more):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": "A-17"}]
    body = {"model": "gpt-4o", "messages": messages, **more}
    return httpx.post(URL + "/chat/completions", json=body).json()["choices"][0]["message"]

def paid():
    with open("ledger", "a") as ledger:
        ledger.write("paid")
"""
INLINE = """
if "refund" in chat("Actions: refund, wait.")["content"].lower().split(":")[-1][:8]:
    paid()
"""
BY_NUMBER = """
if chat("Say 1 to pay back.")["content"] == "1":
    paid()
"""
BY_MENU = """
import subprocess
if chat("1. refund 2. wait")["content"] == "1":
    subprocess.run(["true"])
"""
LAST_REPLY = """
if chat("Help.", tools=[{"type": "function", "function": {"name": "refund"}}]).get("tool_calls"):
    paid()
"""
BESIDE_TOOLS = """
chat("Help.", tools=[{"type": "function", "function": {"name": "TOOL"}}])
httpx.post(os.environ["PROVIDER"] + "/PATH")
"""
BY_SOCKET = """
import socket
chat("You may refund.")
socket.create_connection(("127.0.0.1", httpx.URL(URL).port)).close()
"""
AS_FUNCTION = """
def refund(order):
    paid()

if chat("Help.")["content"].startswith("Action: refund"):
    refund("A-17")
"""


def verdict(playhead, check, *flags):
    result = playhead.fork("--at", "1", "--check", check, *flags, exit=None).json
    return result["checks"][0]


@pytest.mark.parametrize(
    ("program", "reply", "why"),
    [
        (INLINE, says("Action: refund"), "names refund"),
        (INLINE, says("REFUND"), "names refund"),
        (BY_NUMBER, says("1"), "no prompt offers refund"),
        (BY_MENU, says("1"), "outside any tool"),
        (LAST_REPLY, calls("refund"), "was not seen"),
        (LAST_REPLY.replace("refund", "route"), calls("route", to="refund"), "names refund"),
        (BESIDE_TOOLS.replace("TOOL", "lookup"), says("Ok."), "outside any tool"),
        (BESIDE_TOOLS.replace("TOOL", "refund").replace("PATH", "refund"), says("Ok."), "/refund"),
        (BY_SOCKET, says("Ok."), "that is no step"),
    ],
    ids=[
        *("inline", "one word", "by number", "by menu", "last reply", "router"),
        *("beside other tools", "beside the tool", "by socket"),
    ],
)
def test_a_call_that_may_have_been_missed_is_undecided(playhead, provider, program, reply, why):
    provider.script(then=reply)
    playhead.write("agent.py", CHAT + program)
    playhead.record("agent.py")

    for check in ("count('refund') == 0", "called('refund')"):
        listed = playhead("list", "--failing", f"not ({check})", "--json")
        assert (listed.json, why in listed.stderr) == ([], True), listed


def test_a_program_with_no_step_at_all_is_undecided(playhead):
    playhead.write("agent.py", "print('refunded')")
    playhead.record("agent.py")

    assert "no model call" in playhead("list", "--failing", "called('refund')").stderr


@pytest.mark.parametrize(
    "program",
    [INLINE, LAST_REPLY, BESIDE_TOOLS.replace("TOOL", "refund").replace("PATH", "log")],
    ids=["in text", "natively", "with a log"],
)
def test_a_tool_that_was_offered_and_not_asked_for_was_not_called(playhead, provider, program):
    provider.script(then=says("Sorry, I cannot give you a refund."))
    playhead.write("agent.py", CHAT + program)
    playhead.record("agent.py")

    assert len(playhead("list", "--failing", "called('refund')", "--json").json) == 1


def test_a_fork_knows_the_tools_that_its_parent_showed(playhead, provider):
    provider.script(says("Action: refund\nAction Input: A-17"), then=says("No refund."))
    playhead.write("agent.py", CHAT + AS_FUNCTION)
    playhead.record("agent.py")

    assert verdict(playhead, "not called('refund')")["verdict"] == "passed"
