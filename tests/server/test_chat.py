import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from harness import calls, says
from harness.cli import wait_until
from playhead.archive.store import Archive
from playhead.debugger.chat.chats import Chats
from playhead.executor.fork import fork_program
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.workspace.location import Workspace
from server.driving import served
from server.samples import MARKUP

AGENT = """
import json, os, urllib3

def lookup_order(order_id):
    return {"order_id": order_id, "status": "lost"}

def refund(order_id):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as ledger:
            print("refund", order_id, file=ledger)
    return {"refunded": order_id}

tools = [{"type": "function", "function": {"name": name}} for name in ("lookup_order", "refund")]
messages = [{"role": "system", "content": "Be kind."}]

def answer(message):
    messages.append({"role": "user", "content": message})
    while True:
        body = {"model": "gpt-4o", "messages": messages, "tools": tools}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        reply = urllib3.request("POST", url, json=body).json()["choices"][0]["message"]
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            function = call["function"]
            result = json.dumps(globals()[function["name"]](**json.loads(function["arguments"])))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

if __name__ == "__main__":
    print("How can I help?")
    while True:
        print(answer(input("You: ")))
"""


def send(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.get_by_role("button", name="Send").click()


def test_a_fork_is_another_reply_and_going_on_repeats_no_tool(page, playhead, provider):
    playhead.write("agent.py", AGENT)
    provider.script(
        *(calls("refund", order_id="A-17"), says("Refunded A-17.")),
        *(calls("refund", order_id="B-2"), says(MARKUP)),
    )
    with served(playhead, "--chat", "agent.py") as server:
        page.goto(server.address)
        replies = page.locator(".chat-reply")
        send(page, "Refund A-17")
        expect(replies).to_have_text(["How can I help?", "Refunded A-17."])
        send(page, "And B-2")
        expect(replies.last).to_have_text(MARKUP)
        first = page.locator(".run-header code").first.inner_text()

        page.get_by_role("button", name=re.compile("^3 steps")).first.click()
        expect(page.get_by_role("treeitem", selected=True)).to_contain_text("Refunded A-17.")
        provider.script(says("Your money is on its way."))
        page.get_by_role("button", name="Replay from here").click()
        page.get_by_role("tab", name="System prompt").click()
        page.get_by_role("textbox", name="System prompt").fill("Be warm.")
        fates = page.get_by_role("list", name="What will happen")
        expect(fates).not_to_contain_text("8")  # A later turn is not sent again.
        page.get_by_role("button", name="Run the fork").click()
        expect(replies).to_have_text(["How can I help?", "Your money is on its way."])
        expect(page.get_by_role("log")).to_contain_text("2 of 2")

        provider.script(
            calls("refund", order_id="B-2"), calls("refund", order_id="C-3"), says("Ok.")
        )
        send(page, "B-2 and C-3 too")
        expect(replies.last).to_have_text("Ok.")
        expect(page.get_by_role("log")).to_contain_text("not run again: refund")
        assert playhead.lines() == ["refund A-17", "refund B-2", "refund C-3"]
        prompt = provider.model_calls[0].prompt
        assert prompt.system == "Be warm."
        assert [m.text for m in prompt.messages[-2:]] == [
            "Your money is on its way.",
            "B-2 and C-3 too",
        ]

        page.get_by_role("button", name="Previous alternative").click()
        expect(replies).to_have_text(["How can I help?", "Refunded A-17.", MARKUP])
        assert page.evaluate("window.ran") is None

        expect(page).to_have_url(re.compile("line="))
        page.get_by_role("link", name="Runs").click()
        page.go_back()
        page.reload()
        expect(replies).to_have_text(["How can I help?", "Refunded A-17.", MARKUP])

    playhead.replay(run=first)
    assert len(playhead.lines()) == 3


class Chat:
    def __init__(self, chats):
        self.chats, self.id = chats, chats.begin()

    def settled(self):
        wait_until(lambda: self.chats.get(self.id)["status"] in ("waiting", "stopped"))
        return self.chats.get(self.id)

    def say(self, text, after=-1):
        self.chats.say(self.id, text, self.settled()["turns"][after]["id"])
        return self.settled()


@contextmanager
def chatting(playhead, *program):
    """With no server, which costs more to start than all the rest."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(playhead.directory)
        patch.setattr(os, "environ", playhead.env)
        with closing(Chats(Archive.open(Workspace(str(playhead.workspace))), program)) as chats:
            yield Chat(chats)


def stop_of(chat):
    """Send nothing, and return the chat's debugger once it is at a stop."""
    debugger = chat.chats.debugger(chat.id)
    wait_until(lambda: debugger.state()["stop"])
    return debugger


def ask_for_a_refund(chat, provider, breakpoint=None):
    """From the start of the chat."""
    provider.script(calls("refund", order_id="A-17"), says("Refunded."))
    first = chat.settled()["turns"][0]["id"]
    if breakpoint:
        chat.chats.debugger(chat.id).do("break", breakpoint)
    chat.chats.say(chat.id, "Refund A-17", first)


@pytest.mark.parametrize(
    ("command", "value", "written"),
    [
        ("modify", '{"refunded": false}', ["refund A-17"]),
        ("retry", '{"order_id": "B-2"}', ["refund A-17", "refund B-2"]),
    ],
)
def test_a_write_that_was_edited_or_retried_has_still_run(
    playhead, provider, command, value, written
):
    playhead.write("agent.py", AGENT)
    with chatting(playhead, "agent.py") as chat:
        ask_for_a_refund(chat, provider, "tool:refund")
        stop_of(chat).do(command, value)
        stop_of(chat).do("continue")
        assert chat.settled()["turns"][-1]["reused"] == []

        ask_for_a_refund(chat, provider)
        assert stop_of(chat).state()["stop"]["result"] == {"refunded": "A-17"}
        stop_of(chat).do("modify", "late")
        stop_of(chat).do("continue")
        turn = chat.settled()["turns"][-1]
    assert (turn["reused"], turn["changed"]) == (["refund"], ["--at 3 --result late"])
    assert playhead.lines() == written


def test_an_edit_holds_in_a_branch_from_a_fork_that_is_still_exiting(playhead, provider):
    lingers = "import atexit, os, time\natexit.register(time.sleep, int(os.getenv('LINGER', 0)))"
    playhead.write("agent.py", lingers + AGENT)
    provider.script(says("Hello."), says("Hello, friend."))
    workspace, run_io = Workspace(str(playhead.workspace)), RunIO()
    with chatting(playhead, "agent.py") as chat, ThreadPoolExecutor() as threads:
        run = chat.say("Hi")["run"]
        chat.chats.stop(chat.id)
        parent, spec = RunView.load(Archive.open(workspace), run), ForkSpec(system="Be warm.")
        playhead.env["LINGER"] = "60"
        try:
            threads.submit(fork_program, workspace, parent, spec, run_io)
            wait_until(lambda: (t := chat.settled()["turns"][-1])["edits"] and t["can_go_on"])
            del playhead.env["LINGER"]
            provider.script(says("Bye."))
            chat.say("Bye")
            wait_until(lambda: provider.model_calls)
        finally:
            run_io.cancel.set()
    assert provider.model_calls[-1].prompt.system == "Be warm."


def test_a_write_that_was_stopped_before_it_ran_can_be_asked_for_again(playhead, provider):
    playhead.write("agent.py", AGENT)
    with chatting(playhead, "agent.py") as chat:
        ask_for_a_refund(chat, provider, "before tool:refund")
        stop_of(chat)
        chat.chats.stop(chat.id)
        assert playhead.lines() == []

        ask_for_a_refund(chat, provider)
        assert stop_of(chat).state()["stop"]["caution"] is None
        stop_of(chat).do("continue")
        assert chat.settled()["turns"][-1]["reply"] == "Refunded."
    assert playhead.lines() == ["refund A-17"]


def test_a_write_that_was_cut_off_runs_again_only_if_the_user_goes_on(playhead, provider):
    slow = '    while os.path.exists("slow"): pass\n    return {"refunded"'
    playhead.write("agent.py", AGENT.replace('    return {"refunded"', slow))
    playhead.write("slow", "")
    with chatting(playhead, "agent.py") as chat:
        ask_for_a_refund(chat, provider)
        wait_until(playhead.world)
        chat.chats.stop(chat.id)
        (playhead.directory / "slow").unlink()

        ask_for_a_refund(chat, provider)
        assert "may have written already" in stop_of(chat).state()["stop"]["caution"]
        assert playhead.lines() == ["refund A-17"]
        stop_of(chat).do("continue")
        assert chat.settled()["turns"][-1]["reply"] == "Refunded."
    assert playhead.lines() == ["refund A-17"] * 2


def test_a_condition_that_cannot_be_evaluated_holds_a_write_back(playhead, provider):
    playhead.write("agent.py", AGENT)
    with chatting(playhead, "agent.py") as chat:
        ask_for_a_refund(chat, provider, "before tool:refund if ordr_id == 'A-17'")
        assert "there is no ordr_id here" in stop_of(chat).state()["notes"][-1]
    assert playhead.lines() == []


def test_a_chat_as_a_session_and_under_the_debugger(page, playhead, provider):
    playhead.write("agent.py", AGENT)
    provider.script(says("One."), calls("lookup_order", order_id="A-17"), says("Two."))
    with chatting(playhead, "agent.py") as chat:
        chat.say("First")
        turns = chat.say("Second")["turns"]
        chat.chats.stop(chat.id)
        playhead("debug", "--from", "last", "--at", "4", "--no-pause")
        assert chat.settled()["turns"] == turns
    with served(playhead) as server:
        page.goto(server.at(f"session/{chat.id}"))
        said = page.locator(".turn").first.locator(".turn-asked, .turn-answer")
        expect(said).to_have_text(["How can I help?", "First", "One.", "Second", "Two."])


def test_after_a_restart_a_chat_is_found_and_stops_at_a_new_breakpoint(page, playhead, provider):
    playhead.write("agent.py", AGENT)
    provider.script(says("One."), says("Two."), calls("refund", order_id="A-17"))
    with chatting(playhead, "agent.py") as chat:
        chat.say("First")
        chat.say("Second")
    with served(playhead, "--chat", "agent.py") as server:
        page.goto(server.address)
        page.get_by_role("navigation", name="Earlier chats").get_by_text("First").click()
        page.get_by_role("button", name="Go on from here").last.click()
        page.get_by_role("button", name="Undo, and show 1 later turn").click()
        expect(page.locator(".chat-reply").last).to_have_text("Two.")

        page.get_by_text("Breakpoints").click()
        page.get_by_label("Add a breakpoint").fill("before tool:refund")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Delete breakpoint 1")).to_be_visible()
        send(page, "Refund A-17")
        expect(page.get_by_role("treeitem", selected=True)).to_contain_text("tool refund")
    assert playhead.lines() == []


def test_a_function_gets_each_message_with_the_history_and_outlives_a_crash(playhead):
    playhead.write(
        "bot.py",
        "async def answer(message, history):\n"
        "    print('a debugging line')\n"
        "    yield f'{int(message)} after '\n"
        "    yield [each['content'] for each in history[::2]]\n",
    )
    with chatting(playhead, "bot:answer") as chat:
        assert chat.say("one")["turns"][-1]["status"] == "error"
        assert chat.say("1", after=0)["turns"][-1]["reply"] == "1 after []"
        crashed = chat.say("two")["turns"][-1]
        assert (crashed["status"], crashed["can_go_on"]) == ("error", False)
        assert crashed["reason"].startswith("ValueError: invalid literal")
        assert crashed["reason"].endswith("at bot.py:3, in answer")
        assert chat.say("3", after=2)["turns"][-1]["reply"] == "3 after ['1']"


def test_a_program_that_reads_lines_and_swallows_its_exit_still_ends(playhead):
    playhead.write(
        "stubborn.py",
        "import sys\n"
        "while True:\n"
        "    try:\n"
        "        print(repr(sys.stdin.readline()), sys.argv[1:])\n"
        "    except BaseException:\n"
        "        print('Once more')\n",
    )
    with chatting(playhead, "stubborn.py", "--fast") as chat:
        chat.say("h\xe9")
        playhead.fork("--at", "1", "--input", "ho")
        replies = [turn["reply"] for turn in chat.settled()["turns"]]
    assert replies == ["", "'h\xe9\\n' ['--fast']", "'ho\\n' ['--fast']"]


def test_a_tools_own_question_is_answered_live_and_is_no_place_to_go_on_from(playhead):
    playhead.add()
    playhead.write(
        "bot.py",
        "import chat, playhead\n"
        "@playhead.tool(effect='write')\n"
        "def pay(to):\n"
        "    chat.touch_world(to)\n"
        "    return input('Send a receipt? ')\n",
    )
    with chatting(playhead, "bot:pay") as chat:
        assert chat.say("ann")["turns"][-1]["reply"] == "Send a receipt?"
        assert chat.say("yes")["turns"][-1]["reply"] == "yes"
        with pytest.raises(PlayheadError, match="inside pay, which would have to run again"):
            chat.say("no", after=1)
    assert playhead.lines() == ["ann"]


def test_a_program_that_has_changed_is_not_brought_back_by_running_its_tools(playhead, provider):
    playhead.write("agent.py", AGENT)
    provider.script(calls("refund", order_id="A-17"), says("Refunded."))
    with chatting(playhead, "agent:answer") as chat:
        assert chat.say("Refund A-17")["turns"][-1]["tools"] == ["refund"]
        chat.chats.stop(chat.id)
        playhead.write("agent.py", AGENT.replace("Be kind.", "Be very brief."))
        provider.script(calls("refund", order_id="A-17"))
        stopped = chat.say("Thanks")
    assert "Be very brief." in stopped["problem"]
    assert stopped["unsent"] == "Thanks"
    assert provider.received == []
    assert playhead.lines() == ["refund A-17"]


@pytest.mark.parametrize(
    ("words", "message"), [([], "--chat needs a program"), (["gone.py"], "no script gone.py")]
)
def test_a_program_that_cannot_start_is_refused_at_once(playhead, words, message):
    refused = playhead("ui", "--chat", *words, "--no-open", exit=2)
    assert message in refused.stderr
