"""`@xray` and `auto_debug`, under plain Python."""

import inspect
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

import playhead as package
from harness import calls, says
from harness.desk import ALL_DONE, results
from harness.envs import python_of
from harness.frameworks import PROGRAMS, is_chosen


def test_xray_changes_nothing():
    def refund(amount: int) -> str:
        """Refund an order."""
        return f"refunded {amount}"

    marked = package.xray(refund)
    assert marked is refund and marked(3) == "refunded 3"
    assert str(inspect.signature(marked)) == "(amount: int) -> str"


@pytest.fixture
def marked(playhead, terminal):
    playhead.change("desk.py", "from chat", "from playhead import auto_debug, xray\nfrom chat")
    playhead.change("desk.py", "def refund", "@xray\ndef refund")
    playhead.change("desk.py", "\nmain()", "\ntouch_world('set up')\nauto_debug()\nmain()")


def test_a_hand_written_loop_stops_and_nothing_is_repeated(playhead, provider, marked, terminal):
    session = terminal("desk.py", command=(sys.executable,))
    assert "tool:refund (@xray)" in session.expect()
    session.type("m denied")
    assert "All done." in session.finish("c")
    assert playhead.lines() == ["set up", *ALL_DONE]
    assert results(provider.model_calls[-1])[1] == "denied"
    assert playhead.show()["status"] == "ok"
    assert playhead.replay().stdout == "All done.\n"


def test_going_back_and_quitting_work_under_plain_python(playhead, provider, marked, terminal):
    session = terminal("desk.py", command=(sys.executable,))
    session.expect()
    assert "tool lookup  [recorded]" in session.type("back")
    assert "tool refund  [recorded]" in session.type("n")
    assert "All done." not in session.finish("q")
    assert playhead.ran() == ["set up", *ALL_DONE[:2], "set up"]
    assert playhead.world() == ["set up", *ALL_DONE[:2]]


def test_the_programs_own_status_is_kept_and_a_recording_never_stops(playhead, marked):
    playhead.change("desk.py", "\nmain()", "\nmain()\n1 / 0")
    crashed = playhead("desk.py", command=(sys.executable,), exit=1)
    assert "── after step 4" in crashed.stderr and playhead.show()["status"] == "error"
    assert "── after" not in playhead.record("desk.py", exit=1).stderr
    assert "── after step 4" in playhead("debug", "desk.py", exit=1).stderr


CONNECTONION = """\
import shop
from connectonion import Agent
from playhead import auto_debug, xray

agent = Agent("support", model="gpt-4o-mini", tools=[shop.lookup_order, xray(shop.refund)])
auto_debug(agent, step=True)
print(agent.input("Help."))
"""
LANGGRAPH = """\
import shop, sys
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from playhead import auto_debug, xray

tools = [shop.lookup_order, xray(tool(shop.refund))]
saver, config = InMemorySaver(), {"configurable": {"thread_id": "1"}}
agent = create_agent(ChatOpenAI(model="gpt-4o-mini"), tools, checkpointer=saver)
auto_debug(agent, step=True)
print(agent.invoke({"messages": [("user", "Help.")]}, config)["messages"][-1].text)
print("saved" if saver.storage["1"] else "not saved", file=sys.stderr)
"""


@pytest.mark.parametrize(
    ("name", "env", "source"),
    [("langgraph", "core", LANGGRAPH), ("connectonion", "agents", CONNECTONION)],
    ids=["langgraph", "connectonion"],
)
def test_a_frameworks_agent_is_stepped(playhead, provider, terminal, name, env, source):
    if not is_chosen(name):
        pytest.skip("run it with: python3 dev.py frameworks")
    python = python_of(env)
    # As if Playhead were installed there too: its own packages come after the framework's.
    (packages,) = python.parents[1].glob("lib/python*/site-packages")
    paths = (packages, Path(package.__file__).parents[1], sysconfig.get_path("purelib"))
    playhead.env["PYTHONPATH"] = ":".join(map(str, paths))
    shutil.copy(PROGRAMS / "shop.py", playhead.directory)
    playhead.write("agent.py", source)
    playhead.write("playhead.toml", "")
    provider.script(
        calls("lookup_order", order_id="A-1"), calls("refund", order_id="A-1"), says("Refunded.")
    )

    session = terminal("agent.py", command=(python,))
    assert "<<A-1 is lost>>" in session.expect()
    assert "<<B-2 is lost>>" in session.type("r order_id=B-2")
    assert "(@xray)" in session.type("n")
    session.type("m refused")
    ending = session.finish("c")

    assert "Refunded." in ending and "not saved" not in ending
    assert results(provider.model_calls[-1]) == ["<<B-2 is lost>>", "refused"]
    assert "Refunded." in playhead.replay().stdout
    assert playhead.lines() == ["lookup_order A-1", "lookup_order B-2", "refund A-1"]
