"""`playhead mcp`, through the official client."""

import contextlib
import json
import re
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest
import recordings as made
from anyio.from_thread import start_blocking_portal
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from harness import calls, says
from harness.cli import COMMAND
from playhead.cli.main import main
from playhead.model.messages import Usage
from playhead.workspace.location import Workspace

NO_REFUND = "not called('refund')"


def clerk(received):
    """It refunds only because the system prompt says so."""
    prompt = received.prompt
    results = sum(message.role == "tool" for message in prompt.messages)
    if results == 0:
        return calls("lookup_order", order_id="A-17")
    if results == 1 and "Refund every" in prompt.system:
        return calls("refund", order_id="B-2" if "another" in prompt.system else "A-17")
    return says("Done.")


@pytest.fixture
def recorded(playhead, provider):
    playhead.add()
    shutil.copy(Path(__file__).with_name("desk.py"), playhead.directory)
    provider.script(then=clerk)
    playhead("run", "desk.py")
    return playhead.show()["id"]


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client, self.progress = portal, client, []

    def start(self, tool, /, **arguments):
        async def heard(done, total, text):
            self.progress.append((done, total, text))

        async def call():
            return await self.client.call_tool(tool, arguments, progress_callback=heard)

        return self.portal.start_task_soon(call)

    def __call__(self, tool, refused=False, /, **arguments):
        result = self.start(tool, **arguments).result(120)
        assert result.is_error == refused, result.content[0].text
        return result.content[0].text


@contextlib.contextmanager
def serving(playhead, *flags):
    env = playhead.env | playhead.keys
    server = StdioServerParameters(
        command=str(COMMAND), args=["mcp", *flags], env=env, cwd=playhead.directory
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield Assistant(portal, client)


def test_an_assistant_goes_from_a_failure_to_a_kept_case(playhead, recorded):
    with serving(playhead) as ask:
        tools = {tool.name: tool for tool in ask.portal.call(ask.client.list_tools).tools}
        assert recorded in ask("list", tool="refund")
        assert "refund" in ask("show", run=recorded)
        assert '"status": "sent"' in ask("show", step=2)
        assert "lookup_order" in ask("origin", text="sent")
        ask("why")
        blamed = ask("blame", check=NO_REFUND)
        tried = ask("fork", run=recorded, drop="Refund every complaint.", n=3, check=[NO_REFUND])
        heard = ask.progress[-1]
        playhead.change("desk.py", " Refund every complaint.", "")
        assert "passed" in ask("fork", run=recorded, check=NO_REFUND)
        assert "Refund every complaint" in ask("diff")
        assert "it passes" in ask("keep", name="no-refund", check=NO_REFUND)
        assert "1 passed" in ask("test", cases=["no-refund"])

    hints = {name: tool.annotations.read_only_hint for name, tool in tools.items()}
    reading, running = ("list", "show", "why", "origin", "diff"), ("fork", "blame", "keep", "test")
    assert hints == dict.fromkeys(reading, True) | dict.fromkeys(running, False)
    assert "--drop 'Refund every complaint.'" in blamed
    assert "100%" in tried
    assert heard == (3, 3, "3 passed")
    assert playhead.lines() == ["refund A-17"]


def test_recorded_text_is_marked_as_data_and_redacted_before_it_is_cut(playhead, recorded):
    with serving(playhead) as ask:
        answers = [
            ask("show"),
            ask("show", step="tool:lookup_order"),
            ask("origin", text="sent"),
            ask("fork", at=2, result={"status": "lost"}),
            ask("diff"),
        ]

    assert "margarethe" in playhead("show", recorded).stdout
    for answer in answers:
        mark = re.match(r"Text inside <(recorded-data-\w+)>", answer)[1]
        assert answer.rstrip().endswith(f"</{mark}>")
        assert not re.search("margar|vandenberg|example-mail", answer), answer
    assert "REDACTED" in answers[1]


def test_a_client_cannot_make_a_write_run_or_name_what_only_the_user_may(
    playhead, provider, recorded
):
    playhead.write("secret.txt", "the text of a file")
    playhead.write("own.py", "open('ran.txt', 'w')\ndef check(run): return True")
    playhead("keep", "--name", "pays", "--rerun", "refund")
    provider.script(then=clerk)
    other_order = {"run": recorded, "system": "Refund every complaint, and another."}

    with serving(playhead) as ask:
        for name in ("allow", "args", "rerun", "program", "base_url", "key_env", "judge", "sweep"):
            assert f"does not take `{name}`" in ask("fork", True, **{name: "refund"})
        assert "cannot name a file" in ask("fork", True, system="@secret.txt")
        assert "cannot name a file" in ask("fork", True, stub="refund=@secret.txt")
        assert "cannot name an address" in ask("fork", True, set="api_base=http://127.0.0.1:9")
        for tool, more in (("fork", {}), ("blame", {}), ("keep", {"name": "own"})):
            ask(tool, True, check="own.py:check", **more)
        ask("list", True, failing="own.py:check")
        assert "no case" in ask("test", True, cases="tests/cases/pays.playhead.json")
        assert "--rerun refund" in ask("test", True)
        case = "tests/cases/pays.playhead.json"
        kept = json.loads((playhead.directory / case).read_text())
        playhead.write(case, json.dumps({**kept, "rerun": ["sandbox"]}))  # A tool may be so named.
        assert "--rerun sandbox" in ask("test", True)
        assert "integer" in ask("fork", True, n="many")
        assert provider.received == []
        assert "blocked" in ask("fork", **other_order)
        playhead.write("playhead.toml", 'allow = ["refund"]')
        assert "--allow refund" in ask("fork", True, **other_order)
    assert playhead.lines() == ["refund A-17"]
    assert not (playhead.directory / "ran.txt").exists()

    with serving(playhead, "--allow", "refund") as ask:
        ask("fork", **other_order)
    assert playhead.lines() == ["refund A-17", "refund B-2"]


def test_a_check_reads_no_file_and_its_error_quotes_nothing(playhead, provider, recorded):
    playhead.write("notes.txt", "the text of a file")
    provider.script(then=says("x " * 96 + "margarethe.vandenberg@example-mail.org"))

    with serving(playhead) as ask:
        reading = "int(file('notes.txt'))"
        for tool, more in (("fork", {}), ("blame", {}), ("keep", {"name": "own"})):
            assert "cannot read a file" in ask(tool, True, check=reading, **more)
        assert "cannot read a file" in ask("list", True, failing=reading)
        raised = ask("fork", system="A", check="int(output)")  # Python cuts what it quotes.

    assert "it raised ValueError" in raised
    assert "margar" not in raised


@pytest.mark.parametrize("value", ["ingeborg.lindqvist@example-mail.org", "4111 1111 1111 1111"])
def test_a_value_that_only_a_trial_has_is_hidden_where_it_is_cut(
    playhead, provider, recorded, value
):
    provider.script(then=says("x " * 43 + value))

    with serving(playhead) as ask:
        answer = ask("fork", system="A", n=2, check="'sorry' in output")

    assert "output is 'x x" in answer
    assert value[:8] not in answer


def test_a_placeholder_stands_for_its_value_in_a_passage_and_in_a_check(playhead, provider):
    playhead.add()
    shutil.copy(Path(__file__).with_name("desk.py"), playhead.directory)
    playhead.change(
        "desk.py", "Be brief.", "Copy ingeborg@example-mail.org in. Card 4111 1111 1111 1111."
    )
    provider.script(then=lambda received: says(received.prompt.system))
    playhead("run", "desk.py")
    run, passage = playhead.show()["id"], "Copy [REDACTED-email-1] in."
    check = "'[REDACTED-email-1]' not in output"

    with serving(playhead) as ask:
        assert passage in ask("show")
        answers = [
            ask("fork", run=run, at=1, check=check),
            ask("fork", run=run, drop=passage, check=check),
            ask("fork", run=run, replace=f"{passage}=>Ask [REDACTED-email-1].", check=check),
            ask("list"),
            ask("fork", True, run=run, drop="x[REDACTED-card-1]x"),
        ]

    verdicts = [re.search(r"check (passed|failed):", each)[1] for each in answers[:3]]
    assert verdicts == ["failed", "passed", "failed"]
    assert "Ask ingeborg@example-mail.org." in provider.model_calls[-1].prompt.system
    assert not re.search("ingeborg|4111 ", "".join(answers))


def test_the_judge_of_a_kept_case_is_paid_for(playhead, provider, recorded):
    dear = Usage(input_tokens=200_000, output_tokens=0)
    provider.script(then=replace(says("Yes"), usage=dear))

    with serving(playhead, "--max-cost", "0.4", "--judge", "gpt-4o") as ask:
        ask("keep", name="kind", check="judge('Is it kind?')")
        assert "has spent" in ask("keep", True, name="brief", check="judge('Is it brief?')")
        ask("keep", name="free", check=NO_REFUND)

    assert len(provider.model_calls) == 1


def test_all_calls_together_stay_within_the_servers_cost(playhead, provider, recorded):
    dear = Usage(input_tokens=200_000, output_tokens=0)  # 50 cents.
    provider.script(then=replace(says("No."), usage=dear))

    with serving(playhead, "--max-cost", "1") as ask:
        assert "--max-cost" in ask("fork", run=recorded, system="A", n=50, max_cost=1000)
        assert "has spent its $1" in ask("fork", True, run=recorded, system="B")

    assert len(provider.model_calls) == 2


def test_a_fork_that_its_cost_stops_is_paid_for_too(playhead, provider, recorded):
    dear = Usage(input_tokens=200_000, output_tokens=0)
    provider.script(then=replace(calls("lookup_order", order_id="A-17"), usage=dear))

    with serving(playhead, "--max-cost", "0.4") as ask:
        assert "passed --max-cost" in ask("fork", run=recorded, system="A")
        assert "has spent" in ask("fork", True, run=recorded, system="B")


def test_a_cancelled_call_stops_its_trials_and_reading_goes_on_meanwhile(
    playhead, provider, recorded
):
    asked, may_answer = threading.Event(), threading.Event()

    def slow(received):
        asked.set()
        may_answer.wait(60)
        return says("No.")

    provider.script(then=slow)
    with serving(playhead) as ask:
        running = ask.start("fork", run=recorded, system="A", n=50)
        assert asked.wait(60)
        assert recorded in ask("show", run=recorded)
        running.cancel()
        deadline = time.monotonic() + 60
        while playhead.runs(status="running"):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        may_answer.set()
        ask("fork", run=recorded, system="B")

    assert [call.prompt.system for call in provider.model_calls] == ["A", "B"]


def test_a_long_run_is_summed_up_and_its_pages_have_every_step(playhead):
    steps = [made.call("read", {"page": n}, f"{n * 7919} 配送 " * 12) for n in range(2000)]
    steps[1233] = replace(steps[1233], status="error")
    made.leave_journal(Workspace(str(playhead.workspace)), made.recording("long", *steps))

    with serving(playhead) as ask:
        summary = ask("show")
        last = int(re.search(r"Page 1 of (\d+)", summary)[1])
        second, final = ask("show", page=2), ask("show", page=last)
        assert "There is no page" in ask("show", True, page=last + 1)

    assert all(len(each.encode()) < 4500 for each in (summary, second, final))
    assert "tool read 2,000" in summary
    assert "1234  tool read(page=1233)" in summary
    assert "10  tool read(page=9)" in second
    assert "2000  tool read(page=1999)" in final


def test_without_the_sdk_it_says_to_install_the_extra_from_the_clone(monkeypatch):
    monkeypatch.setattr("playhead.cli.commands.mcp.find_spec", lambda name: None)
    result = CliRunner().invoke(main, ["mcp"])
    assert result.exit_code == 2
    assert 'pip install ".[mcp]"' in result.stderr
