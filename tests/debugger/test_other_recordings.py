"""Stepping through a server's request, a run with snapshots of files, and a session."""

import sqlite3
from contextlib import closing

import pytest

from harness import calls, says
from harness.cli import wait_until
from harness.desk import ALL_DONE, results
from harness.servers import run_of, serving
from playhead.archive.store import Archive
from playhead.debugger.options import DebugOptions
from playhead.debugger.session import DebugSession
from playhead.executor.launch import program_for
from playhead.workspace.location import Workspace

APP = """\
import json, os, sqlite3, playhead
from chat import in_turn, loop, touch_world

with sqlite3.connect("app.db") as db:
    db.execute("CREATE TABLE IF NOT EXISTS starts (n)")
    db.execute("INSERT INTO starts VALUES (1)")
{tools}

async def app(scope, receive, send):
    question = (await receive())["body"].decode()
    reply = loop(in_turn(lookup, refund, notify), ["lookup", "refund", "notify"], question)
    await send({{"type": "http.response.start", "status": 200}})
    await send({{"type": "http.response.body", "body": reply.encode()}})
"""
EDITOR = """\
import os
from pathlib import Path
from chat import in_turn, loop

def write(name):
    with open(Path("work", name), "a") as file:
        file.write("+")
    return name

def look():
    return " ".join(name + Path("work", name).read_text() for name in sorted(os.listdir("work")))

loop(in_turn(write, look), ["write", "look"])
print("at the end:", look())
"""


@pytest.fixture
def served(playhead, provider, terminal):
    """The run of one request."""
    desk = (playhead.directory / "desk.py").read_text()
    tools = desk[desk.index("\n") : desk.index("def main")]
    playhead.write(
        "app.py", APP.format(tools=tools.replace("def notify", "@playhead.xray\ndef notify"))
    )
    with serving(playhead, "python -m uvicorn app:app --port {port} --lifespan off") as site:
        request = run_of(site.post("/", content="Where is A?"))
    provider.received.clear()
    return request


def test_a_request_is_stepped_through_changed_and_rewound(playhead, provider, debug, served):
    session = debug("--from", served, "--at", "tool:lookup")
    assert "after step 2  tool lookup  [recorded]" in session.first
    assert "after step 6  tool notify" in session.type("n")
    session.type("goto 2")
    assert provider.received == []
    session.type('m {"status": "delivered"}')
    assert "It was delivered." in session.finish("c")

    assert (playhead.show().result, playhead.lines()) == ("It was delivered.", ALL_DONE)
    playhead.replay()
    with closing(sqlite3.connect(playhead.directory / "app.db")) as db:
        assert db.execute("SELECT * FROM starts").fetchall() == [(1,)]  # The real server's.


def test_a_request_is_sent_afresh_as_the_browser_asks_for_it(playhead, served, monkeypatch):
    for name, value in (playhead.env | playhead.keys).items():
        monkeypatch.setenv(name, value)
    workspace = Workspace(str(playhead.workspace))
    program = program_for(Archive.open(workspace).load(served).run, ())

    session = DebugSession(workspace, DebugOptions(known_program=program))
    try:
        stop = wait_until(lambda: session.state()["stop"])
    finally:
        session.close()

    assert (stop["name"], stop["origin"], playhead.lines()) == ("notify", "live", ALL_DONE * 2)


def editor(received):
    seen = results(received)
    second = "other" if seen and seen[0] != "a" else "b"
    turns = (calls("write", name="a"), calls("write", name=second), calls("look"))
    return turns[len(seen)] if len(seen) < len(turns) else says("Saw " + seen[-1])


def test_with_snapshots_each_start_has_the_files_that_its_steps_made(playhead, provider, debug):
    (work := playhead.directory / "work").mkdir()
    playhead.write("editor.py", EDITOR)
    playhead.write("playhead.toml", "[tools]\nlook = 'local'\n")
    provider.script(then=editor)
    playhead("run", "--files", "work", "editor.py")
    (work / "a").write_text("today")

    session = debug("--from", "last", "--at", "2", "--allow", "write")
    session.type("m changed")
    assert "other" in session.type("s")
    session.type("back")
    session.type("m changed again")
    session.type("reload")
    assert "[recorded]" in session.type("s")  # Only a start that was left has made this call.
    assert "at the end: a+ other+" in session.finish("c")

    assert {path.name: path.read_text() for path in work.iterdir()} == {"a": "today", "b": "+"}
    assert "at the end: a+ other+" in playhead.replay().stdout
    playhead("files", "last", "-o", "out")
    assert sorted(path.name for path in (playhead.directory / "out").iterdir()) == ["a", "other"]


def test_what_a_retried_tool_wrote_is_there_after_a_reload(playhead, provider, debug):
    (playhead.directory / "work").mkdir()
    playhead.write("editor.py", EDITOR)
    playhead.write("playhead.toml", "[tools]\nlook = 'local'\n")
    provider.script(then=editor)
    playhead("run", "--files", "work", "editor.py")

    session = debug("--from", "last", "--at", "2", "--allow", "write")
    session.type("r name=z")
    session.type("reload")

    assert "at the end: a+ other+ z+" in session.finish("c")
    assert "at the end: a+ other+ z+" in playhead.replay().stdout


def test_a_whole_session_is_refused_with_the_way_to_its_turns(playhead, terminal):
    playhead("run", "--session", "my chat", "desk.py")

    refused = playhead("debug", "--from", "session:my chat", exit=2)

    assert "playhead list --session 'my chat'" in refused.stderr
    assert len(playhead.runs()) == 1
