"""A mended agent asks another question than the one that the recorded user answered."""

import json
import os
from contextlib import closing

import pytest
from server.test_chat import Chat

import playhead as api
from harness.provider import Raw, says
from harness.servers import serving
from playhead.archive.store import Archive
from playhead.cli.values import read_script
from playhead.debugger.chat.chats import Chats
from playhead.model.errors import PlayheadError
from playhead.model.messages import Usage
from playhead.workspace.location import Workspace

LOOP = """
import sys, chat
messages = [{"role": "system", "content": "Book flights."}]
def answer(text):
    messages.append({"role": "user", "content": text.strip()})
    messages.append(chat.complete(messages))
    print(messages[-1]["content"])
"""
UNTIL_QUIT = LOOP + "while (line := input('> ')) != 'quit': answer(line)\nprint('Goodbye.')"
UNTIL_EOF = LOOP + "for line in sys.stdin: answer(line)\nprint('Goodbye.')"
FOREVER = LOOP + "while True: answer(input('> '))"
MENDED = ("--system", "Ask for the seat.")
BOOKED = ("--check", "'Booked Tuesday' in output")


def model(received):
    """The agent, and under another name a user who wants a window."""
    prompt = received.prompt
    last = prompt.messages[-1].text
    if prompt.model != "gpt-4o":
        return says("[END]" if "Booked" in last.partition("so far")[2] else "Window")
    if prompt.system == "Book flights.":
        return says("Sorry, it is too late." if "not Monday" in last else "Booked Monday.")
    return says(f"Booked Tuesday, {last}." if last in ("Window", "Aisle") else "Aisle or window?")


def recorded(playhead, provider, program=UNTIL_QUIT, end="quit\n", exit=0):
    provider.script(then=model)
    playhead.write("agent.py", program)
    playhead.record("agent.py", stdin=f"Tuesday to Oslo\nNo, not Monday!\n{end}", exit=exit)
    return playhead.show()["id"]


def said(provider):
    """What the agent's model was last told by the user."""
    last = [call.prompt for call in provider.model_calls if call.prompt.model == "gpt-4o"][-1]
    return [message.text for message in last.messages if message.role == "user"]


def test_a_failure_after_a_turn_that_answered_another_reply_is_undecided(playhead, provider):
    run = recorded(playhead, provider)

    fork = playhead.fork(*MENDED, *BOOKED, run=run, exit=1)
    assert (fork.json["verdict"], fork.json["rests_on_turn"]) == ("undecided", 3)
    assert [s["n"] for s in fork.json["steps"] if s["reply_changed"]] == [3, 5]
    assert "--simulate-user" in fork.stderr
    assert "reply changed" in playhead("show", fork.json["id"]).stdout

    trials = playhead("fork", run, *MENDED, *BOOKED, "--recorded-turns", "-n", 1, exit=1).stdout
    assert "1 failed" in trials and "In 1 of 1 trials, the verdict came after" in trials

    same = playhead.fork("--at", "model#1", *BOOKED, run=run, exit=1).json
    assert (same["verdict"], same["rests_on_turn"]) == ("failed", None)


@pytest.mark.quick_cases(0)
def test_a_pass_after_such_a_turn_counts_and_says_so_in_a_case(playhead, provider):
    run = recorded(playhead, provider)
    playhead("keep", run, "--name", "oslo", "--check", "'refund' not in output")
    playhead.change("agent.py", "Book flights.", "Ask for the seat.")

    assert "the verdict came after a recorded turn" in playhead("test", "--live").stdout
    assert "the verdict came after" not in playhead("test", "--live", "--say", "Aisle").stdout
    assert said(provider) == ["Tuesday to Oslo", "Aisle"]
    assert "is for live runs" in playhead("test", "--turns", 1, exit=2).stderr


@pytest.mark.parametrize(
    ("program", "end", "exit"), [(FOREVER, "", 1), (UNTIL_QUIT, "quit\n", 0), (UNTIL_EOF, "", 0)]
)
@pytest.mark.quick_cases(1)
def test_a_fork_stops_after_its_turns_and_replays(playhead, provider, program, end, exit):
    run = recorded(playhead, provider, program, end, exit)

    fork = playhead.fork(*MENDED, "--turns", 1, "--check", "'window?' in output", run=run).json
    assert (fork["status"], said(provider)) == ("ok", ["Tuesday to Oslo"])
    assert ("Goodbye." in fork["stdout"]) == (program != FOREVER)
    assert "faithful" in playhead.replay(run=fork["id"]).stderr


def test_a_piped_script_serves_every_trial(playhead, provider):
    run = recorded(playhead, provider, UNTIL_EOF, "")

    result = playhead.fork(*MENDED, *BOOKED, "-n", 2, "--script", "-", run=run, stdin="Window\n")

    assert (result.json["passed"], said(provider)) == (2, ["Tuesday to Oslo", "Window"])
    assert "scripted" in playhead("show", result.json["runs"][0]).stdout


def test_a_simulated_user_is_labelled_and_paid_for(playhead, provider):
    run = recorded(playhead, provider)
    user = ("--simulate-user", "gpt-4o-mini")

    result = playhead.fork(*MENDED, *BOOKED, *user, "--goal", "A view.", "-n", 1, run=run).json

    (trial,), fork = result["trials"], playhead.show(result["runs"][0])
    assert (trial["verdict"], trial["simulated_user"]) == ("passed", "gpt-4o-mini")
    assert [s["said_by"] for s in fork["steps"] if s["kind"] == "input"] == [None, "model", None]
    assert fork["simulated_user"]["cost_usd"] > 0
    assert trial["cost_usd"] == pytest.approx(fork["cost_usd"] + fork["simulated_user"]["cost_usd"])
    task = next(c for c in provider.model_calls if c.prompt.model == user[1]).prompt.messages[0]
    assert all(text in task.text for text in ("not Monday", "A view.", "Aisle or window?"))
    assert "simulated" in playhead("list").stdout

    playhead("keep", fork["id"], "--name", "seat", *BOOKED)
    playhead.change("agent.py", "Book flights.", "Ask for the seat.")
    assert "simulated user" in playhead("test", keys=False).stdout


@pytest.mark.quick_cases(0)
def test_a_simulated_user_has_an_end(playhead, provider):
    run = recorded(playhead, provider)
    fork = (*MENDED, "--simulate-user", "gpt-4o-mini")

    provider.script(then=says("Hm?"))
    assert "stopped after 10 turns" in playhead.fork(*fork, run=run).stderr
    assert len(provider.model_calls) == 19

    costly = says("Hm?", usage=Usage(input_tokens=10_000_000, output_tokens=1))
    provider.script(says("Hm?"), costly, then=says("Hm?"))
    assert "passed --max-cost" in playhead.fork(*fork, "--max-cost", 1, run=run, exit=None).stderr
    assert len(provider.model_calls) == 2

    provider.script(says("Hm?"), Raw(b'{"error": {"message": "No."}}', 401))
    assert "The simulated user" in playhead.fork(*fork, *BOOKED, run=run, exit=2).stderr


ONE_TURN = LOOP + "answer(' '.join(sys.argv[1:]) or sys.stdin.read())"


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.quick_cases(1)
def test_a_session_of_runs_is_marked_stopped_and_scripted(playhead, provider, is_piped):
    provider.script(then=model)
    playhead.write("agent.py", ONE_TURN)
    playhead.add()
    for text in ("Tuesday to Oslo", "No, not Monday!"):
        words, stdin = ((), text) if is_piped else ((text,), None)
        playhead("run", "--session", "s", "agent.py", *words, stdin=stdin)

    fork = playhead.fork(*MENDED, *BOOKED, run="session:s", exit=1).json
    marked = [step["name"] for step in fork["steps"] if step["reply_changed"]]
    assert (fork["verdict"], marked) == ("undecided", ["turn 2"])

    assert playhead.runs()[0].labels["user_turn"] == "reply changed"

    assert playhead.fork(*MENDED, "--turns", 1, run="session:s").json["name"] == "1 turn"

    user = ("--say", "Hm", "--simulate-user", "gpt-4o-mini")
    fork = playhead.fork(*MENDED, *BOOKED, *user, run="session:s").json
    turns = [(s["intent"], s["said_by"]) for s in fork["steps"] if s["kind"] == "span"]
    assert turns == [("Tuesday to Oslo", None), ("Hm", "script"), ("Window", "model")]
    assert fork["simulated_user"]["cost_usd"] > 0


SERVER = """
import json, sys, chat, uvicorn
async def app(scope, receive, send):
    if scope["type"] == "http":
        messages = json.loads((await receive())["body"])["messages"]
        reply = chat.complete([{"role": "system", "content": "Book flights."}, *messages])
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": reply["content"].encode()})
uvicorn.run(app, port=int(sys.argv[1]))
"""


@pytest.mark.quick_cases(0)
def test_a_client_that_sends_its_history_sends_that_of_the_fork(playhead, provider):
    provider.script(then=model)
    playhead.add()
    playhead.write("app.py", SERVER)
    playhead.write("playhead.toml", '[server]\nsession = "body:chat"')
    with serving(playhead, "python app.py {port}") as client:
        client.post("/", json={"chat": "o", "messages": [{"role": "user", "content": "To Oslo"}]})

    fork = playhead.fork(*MENDED, "--say", "Hm", "--say", "Aisle", run="session:o").json

    assert fork["result"] == "Booked Tuesday, Aisle."
    texts = [message.text for message in provider.model_calls[-1].prompt.messages[1:]]
    assert texts == ["To Oslo", "Aisle or window?", "Hm", "Aisle or window?", "Aisle"]
    refused = playhead.fork("--say", "Hm", run=playhead.runs()[-1], exit=2)
    assert "playhead fork session:o" in refused.stderr


@pytest.mark.quick_cases(0)
def test_a_fork_of_a_chat_goes_on_only_if_it_is_told_how(playhead, provider, monkeypatch):
    provider.script(then=model)
    playhead.add()
    playhead.write("agent.py", FOREVER)
    with monkeypatch.context() as patch:
        patch.chdir(playhead.directory)
        patch.setattr(os, "environ", playhead.env)
        with closing(Chats(Archive.open(Workspace.find()), ["agent.py"])) as chats:
            chat = Chat(chats)
            for text in ("Tuesday to Oslo", "No, not Monday!"):
                chats.say(chat.id, text, chat.settled()["turns"][-1]["id"])
            run = chat.settled()["turns"][-1]["run"]

    assert playhead.fork(*MENDED, run=run).json["step_count"] == 2
    assert playhead.fork(*MENDED, "--turns", 5, run=run).json["steps"][2]["reply_changed"]
    fork = playhead.fork(*MENDED, *BOOKED, "--say", "Aisle", run=run).json
    assert (fork["status"], said(provider)) == ("ok", ["Tuesday to Oslo", "Aisle"])
    playhead.replay(run=fork["id"])


def test_turns_from_python(playhead, provider, monkeypatch):
    run = recorded(playhead, provider)
    for name, value in (playhead.env | playhead.keys).items():
        monkeypatch.setenv(name, value)

    fork = api.open(playhead.workspace).fork(run, system=MENDED[1], say=["Aisle", "x"], turns=2)

    assert fork.output == "Booked Tuesday, Aisle."
    with pytest.raises(PlayheadError, match="--turns must be"):
        api.open(playhead.workspace).fork(run, turns=0)


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbfYes \r\n\r\n[x] \xc3\xa9\r\n",
        "Yes\r[x] é".encode("utf-16"),
        json.dumps(["Yes", "[x] é"], indent=1).encode(),
    ],
)
def test_a_script_is_read_as_it_was_saved(tmp_path, data):
    (tmp_path / "turns").write_bytes(data)
    assert read_script(str(tmp_path / "turns")) == ("Yes", "[x] é")


@pytest.mark.parametrize("data", [b"", b"caf\xe9", b'["Yes",', b'[{"role": "user"}]'])
def test_a_bad_script_is_named(tmp_path, data):
    (tmp_path / "turns").write_bytes(data)
    with pytest.raises(PlayheadError, match="turns"):
        read_script(str(tmp_path / "turns"))


def test_a_fork_says_that_turns_inside_the_program_cannot_be_chosen(playhead, provider):
    run = recorded(playhead, provider, LOOP + "answer('Tuesday'); answer('No, not Monday!')")

    assert "read no input" in playhead("fork", run, *MENDED, "--turns", 1).stderr


@pytest.mark.quick_cases(0)
def test_a_turn_that_is_written_in_the_program_is_marked_too(playhead, provider):
    run = recorded(playhead, provider, LOOP + "answer('To Oslo')\nanswer('No, not Monday!')")

    fork = playhead.fork(*MENDED, *BOOKED, run=run, exit=1)
    assert (fork.json["verdict"], fork.json["rests_on_turn"]) == ("undecided", 2)
    assert [step["reply_changed"] for step in fork.json["steps"]] == [False, True]
    assert "written in the program" in fork.stderr
    assert "--say" not in fork.stderr

    # With no question before it, it may well be the program's own next instruction.
    told = playhead.fork("--at", 1, "--reply", "Booked it.", *BOOKED, run=run, exit=1).json
    assert (told["verdict"], told["rests_on_turn"]) == ("failed", 2)
    same = playhead.fork("--at", 1, *BOOKED, run=run, exit=1).json
    assert (same["verdict"], same["rests_on_turn"]) == ("failed", None)
