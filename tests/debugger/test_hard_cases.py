"""Parallel and async tools, the agent's own input, Ctrl-C, and a debugger that dies."""

import os
import signal
import threading

from harness import calls, says
from harness.cli import COMMAND, wait_until
from harness.desk import clerk, results

PARALLEL = """\
import os, time
from concurrent.futures import ThreadPoolExecutor
from chat import loop, touch_world

def fetch(page):
    while page == 3 and not os.path.exists("go"):
        time.sleep(0.01)
    if page == 3:
        print("chatter")
    touch_world(f"fetch {page}")
    return f"page {page}"

loop(lambda asked: list(ThreadPoolExecutor().map(lambda call: fetch(**call[1]), asked)), ["fetch"])
"""

ASYNC = """\
import asyncio
from chat import loop, touch_world

async def lookup(order):
    await asyncio.sleep(0)
    return f"{order} is lost"

async def tick():
    while True:
        touch_world("tick")
        await asyncio.sleep(0.01)

async def serve(asked):
    ticking = asyncio.create_task(tick())
    return [await lookup(**given) for _, given in asked]

loop(lambda asked: asyncio.run(serve(asked)), ["lookup"])
"""


def test_parallel_tools_stop_one_at_a_time_and_their_output_waits(playhead, provider, debug):
    playhead.write("parallel.py", PARALLEL)
    provider.script(calls(*(("fetch", {"page": n}) for n in (1, 2, 3))), then=says("Read."))
    session = debug("--step", "parallel.py")
    playhead.write("go", "")
    wait_until(lambda: len(playhead.lines()) == 3)

    assert session.first.count("── after") == 1
    assert "chatter" in session.type("m one").partition("changed")[2]
    assert session.type("s").count("── after") == 1
    assert "[recorded]" in session.type("reload")
    assert "Read." in session.finish("c")
    assert results(provider.model_calls[-1]).count("one") == 1
    assert (len(playhead.lines()), len(provider.model_calls)) == (3, 2)


def test_a_stopped_async_tool_leaves_the_event_loop_running(playhead, provider, debug):
    playhead.write("ticking.py", ASYNC)
    provider.script(calls("lookup", order="A"), says("Done."))
    session = debug("--break", "before tool", "ticking.py")
    for line, shown in (("s", "A is lost"), ("r order=B", "B is lost"), ("m found", "[edited]")):
        ticks = len(playhead.lines())
        wait_until(lambda ticks=ticks: len(playhead.lines()) > ticks + 3)
        assert shown in session.type(line)
    session.finish("c")
    assert results(provider.model_calls[-1]) == ["found"]


def test_a_generators_items_are_changed_by_starting_again(playhead, provider, debug):
    playhead.change("desk.py", "    return record", "    yield 'lost'")
    playhead.change(
        "desk.py", "in_turn(lookup, refund, notify)", "lambda a: [list(lookup(**a[0][1]))]"
    )
    session = debug("--step", "desk.py")
    assert "[edited]" in session.type('m ["delivered"]')
    assert "It was delivered." in session.finish("c")
    assert playhead.lines() == ["lookup A"]


def test_the_agents_own_input_works_and_is_not_asked_again(playhead, provider, terminal):
    playhead.change(
        "desk.py", '"Where is A?")', 'input("You: "))\n    print(input("More? ").upper())'
    )
    session = terminal("debug", "--step", "desk.py")
    session.expect("You: ")
    assert "prompt    my parcel" in session.type("my parcel")
    assert "prompt    my parcel" in session.type("reload")
    assert "refund(amount=150) is a new call" in session.type("c")
    assert "notify() is a new call" in session.type("c")
    session.type("c", until="More? ")
    assert "NO THANKS" in session.finish("no thanks")
    assert "NO THANKS" in playhead.replay().stdout


def slow_model(provider):
    asked, go = threading.Event(), threading.Event()

    def answer(received):
        asked.set()
        go.wait(60)
        return clerk(received)

    provider.script(answer, then=clerk)
    return asked, go


def test_ctrl_c_stops_at_the_next_step(playhead, provider, terminal):
    asked, go = slow_model(provider)
    session = terminal("debug", "desk.py")
    assert asked.wait(60)
    session.press("\x03")
    session.expect("stopping at the next step")
    go.set()
    assert "(interrupted)" in session.expect()
    assert playhead.lines() == []
    assert "Traceback" not in session.finish("c")
    assert playhead.show()["status"] == "ok"


def test_a_second_ctrl_c_quits(playhead, provider, terminal):
    asked, go = slow_model(provider)
    session = terminal("debug", "desk.py")
    assert asked.wait(60)
    session.press("\x03")
    session.expect("Ctrl-C again quits")
    session.press("\x03")
    session.finish()
    go.set()
    assert playhead.show()["status"] == "interrupted"


def test_if_the_debugger_dies_the_agent_ends_and_the_held_call_never_runs(playhead, terminal):
    # Under a shell, so that it is the channel that ends the agent, and no hang-up.
    script = 'playhead=$1; shift; "$playhead" "$@" <&1 & echo $! > debugger; wait; read line'
    playhead.change("desk.py", "\nmain()", "\ntry:\n    main()\nfinally:\n    touch_world('ended')")
    args = ("debug", "--break", "before tool:refund", "desk.py")
    session = terminal(*args, command=("sh", "-c", script, "sh", COMMAND))
    session.expect()
    os.kill(int(playhead.lines("debugger")[0]), signal.SIGKILL)
    wait_until(lambda: "ended" in playhead.lines())
    session.finish("")
    assert playhead.lines() == ["lookup A", "ended"]
    assert playhead.show()["status"] == "interrupted"
