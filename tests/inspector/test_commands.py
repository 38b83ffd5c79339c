import json
import os
import pty
import subprocess
import sys
from datetime import datetime

import pytest
from click.testing import CliRunner
from formats.sample import RUN_ID, sample
from recordings import (
    START,
    body,
    call,
    chat_request,
    json_response,
    leave_journal,
    model,
    recording,
    refund,
    step,
    user,
)
from rich.cells import cell_len

from playhead.cli.main import main
from playhead.inspector.step_summary import outline_document
from playhead.inspector.view import RunView
from playhead.model.http import Body, Request, Response
from playhead.model.steps import Exchange, Raised
from playhead.workspace.location import Workspace

HOSTILE = "[red]x[/] \x1b[2J\x1b]0;title\x07 \r\x00\ud83d\u202e :smile: 中文"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(str(tmp_path / "runs"))


@pytest.fixture
def cli(workspace):
    def invoke(*arguments, status=0, columns=120):
        env = {"PLAYHEAD_DIR": workspace.path, "COLUMNS": str(columns), "FORCE_COLOR": None}
        result = CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def document(cli, *arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def picked(found, expected):
    return {key: found[key] for key in expected}


def test_the_terminal_and_the_page_both_mark_an_error_result_and_changed_files(cli, workspace):
    changed = {"changed": {"changes": [{"path": "notes.txt", "change": "added"}]}}
    made = recording("r1", call("book", value="Error: full"), call("save", value=1, extra=changed))
    leave_journal(workspace, made)

    tree = cli("show", "r1").stdout
    lines = outline_document(RunView(made))["lines"]

    assert (tree.count("[error result]"), tree.count("[+ notes.txt]")) == (1, 1)
    assert "[error result]" in cli("show", "r1", "1").stdout
    assert [(line["marks"], line["files"]) for line in lines] == [(["error result"], 0), ([], 1)]


def test_the_json_of_a_run_and_its_steps_has_the_fixed_keys(cli, workspace):
    leave_journal(workspace, refund("r1", exit_code=0, stdout="Hi\n", session="s"))
    run = {"id": "r1", "name": "agent.py", "status": "ok", "duration_ms": 4000, "exit_code": 0}
    run |= {"parent": None, "session": "s", "user": None, "tags": {}, "labels": {}}
    run |= {"input_tokens": 200, "output_tokens": 20, "cost_usd": 0.0007}
    row = {"n": 1, "id": "s1", "parent": None, "kind": "model", "name": "gpt-4o", "status": "ok"}
    row |= {"origin": "live", "controlled": True, "stale": False, "duration_ms": 250}
    row |= {"input_tokens": 100, "output_tokens": 10, "cost_usd": 0.00035, "context_limit": 128000}
    row["context_tokens"] = 100

    (listed,), shown = document(cli, "list"), document(cli, "show")
    first, tool = document(cli, "show", "r1", "model#1"), document(cli, "show", "r", "2")

    assert picked(listed, run) == picked(shown, run) == run
    assert datetime.fromisoformat(listed["started_at"]).timestamp() == START
    assert (shown["output"], shown["stdout"]) == ("Sorry, it went missing.", "Hi\n")
    assert picked(shown["steps"][0], row) == picked(first, row) == row
    assert list(first["input"]) == ["model", "messages", "tools", "params"]
    assert first["input"]["messages"][1] == user("Where is 1042?")
    asked = {"id": "c1", "name": "lookup_order", "arguments": {"order_id": 1042}}
    assert first["output"] == {"text": "", "tool_calls": [asked]}
    assert (tool["input"], tool["output"]) == ({"order_id": 1042}, {"status": "lost"})


@pytest.mark.parametrize("columns", [80, 120])
def test_the_tree_fits_and_says_how_far_to_trust_each_step(cli, workspace, columns):
    leave_journal(workspace, sample())

    text = cli("show", columns=columns).stdout

    rows = {line.split()[0]: line for line in text.splitlines() if line[:2].strip().isdigit()}
    marks = {2: "[recorded] [2 retries]", 3: "[edited] [lossy]", 4: "[stale]", 5: "[partial]"}
    marks |= {7: "[rewritten]", 8: "[stubbed]", 9: "OSError: no route", 10: "[observed]"}
    marks |= {11: "[blocked]", 12: "[incomplete]"}
    assert [mark for n, mark in marks.items() if mark not in rows[str(n)]] == []
    assert "│ └ http" in rows["5"]
    assert max(map(cell_len, rows.values())) == columns
    for said in ("7f3a9c01b2d4 at step 3", "--args", "was not allowed", "was not recorded"):
        assert said in text
    assert '"module:function" = { name = "audit", effect = "write" }' in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["2"], ["agent.py:48", "HTTP 429", "ReadTimeout", "请退款", "→ lookup_order"]),
        (["2", "--raw"], ["POST http://127.0.0.1/v1/chat", '"finish_reason": "tool_calls"']),
        (["3"], ["asked  1042", "sent   1043", "2026-03-01"]),
        (["retrieval"], ["1 of 2 reached", "sent in step 7", "score=0.91", "not sent"]),
        (["http"], ["GET http://shop.test/label", r"\x00\xff"]),
        (["state"], ['+ plan = ["refund"]']),
        (["model#2"], ["Changed by the fork", 'Be brief."', "New since step 2", "it is lost"]),
        (["model#2", "--full"], ["Rule 11: refund", "Where is order"]),
    ],
)
def test_a_step_is_shown_in_full(cli, workspace, arguments, said):
    leave_journal(workspace, sample())

    text = cli("show", RUN_ID, *arguments).stdout

    assert [part for part in said if part in text] == said


def test_recorded_text_is_never_markup_or_a_terminal_command(cli, workspace):
    failed = {"status": "error", "error": Raised(type="a:B", message=HOSTILE), "source": HOSTILE}
    steps = [model([user(HOSTILE)], HOSTILE), call(HOSTILE, {HOSTILE: 1}, HOSTILE, **failed)]
    leave_journal(workspace, recording("r1", *steps, name=HOSTILE, reason=HOSTILE))

    for arguments in (["list"], ["show"], ["show", "r1", "1"], ["show", "r1", "2"]):
        text = cli(*arguments, columns=160).stdout
        assert r"[red]x[/] \x1b[2J" in text and ":smile: 中文" in text
        assert all(line.isprintable() for line in text.split("\n"))
    assert document(cli, "show")["output"] == HOSTILE


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_is_declined(workspace, cli, env, coloured):
    leave_journal(workspace, refund())
    assert "\x1b" not in cli("list").stdout
    ours, theirs = pty.openpty()
    env = {**env, "PLAYHEAD_DIR": workspace.path, "TERM": "xterm"}

    subprocess.run([sys.executable, "-m", "playhead", "list"], env=env, stdout=theirs, check=True)

    assert (b"\x1b[32mok" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_labels_show_and_find_their_run(cli, workspace, tmp_path):
    leave_journal(workspace, refund("r1"))
    leave_journal(workspace, refund("r2", at=START - 9))
    (note := tmp_path / "note.txt").write_bytes(b"\xef\xbb\xbftoo\r\nsoon\r\n")

    cli("label", "last", "score=0.5", "verdict=a=b", "odd=NaN")
    labelled = document(cli, "label", "r2", "tool:lookup_order", f"note=@{note}")

    assert document(cli, "show")["labels"] == {"score": 0.5, "verdict": "a=b", "odd": "NaN"}
    assert labelled["labels"] == {"note": "too\nsoon"}
    assert "note=too soon" in cli("show", "r2").stdout
    assert [run["id"] for run in document(cli, "list", "--label", "score=0.50")] == ["r1"]
    assert [run["id"] for run in document(cli, "list", "--label", "note")] == ["r2"]


def test_list_passes_on_its_filters_and_says_what_it_left_out(cli, workspace):
    leave_journal(workspace, refund("new", at=datetime.now().timestamp() - 60))
    leave_journal(workspace, sample())
    filters = "--session s1|--user u1|--tool refund|--status blocked|--tag env=test|--text 退款"

    for each in filters.split("|"):
        assert [run["id"] for run in document(cli, "list", *each.split())] == [RUN_ID]
    assert [run["id"] for run in document(cli, "list", "--since", "1h")] == ["new"]
    assert len(document(cli, "list", "--since", "2020-01-01T00:00Z", "--model", "gpt-4o")) == 2
    assert "--limit 0" in cli("list", "--limit", "1").stderr
    assert "No run matches" in cli("list", "--user", "nobody").stderr


def test_with_no_workspace_the_commands_say_how_to_record_and_make_none(cli, workspace):
    assert document(cli, "list") == []
    assert "playhead run" in cli("list").stderr
    assert "playhead run" in cli("show", status=2).stderr
    assert not os.path.exists(workspace.path)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["show", "nope"], "playhead list"),
        (["show", "last", "tool:nope"], "tool:lookup_order"),
        (["show", "--raw"], "is for one step"),
        (["list", "--since", "soonish"], "such as 30m"),
        (["label", "last"], "KEY=VALUE"),
        (["label", "last", "2", "good"], "KEY=VALUE"),
        (["label", "last", "a=@missing.txt"], "missing.txt"),
    ],
)
def test_bad_input_gets_its_cause_and_exit_status_2(cli, workspace, arguments, said):
    leave_journal(workspace, refund())

    result = cli(*arguments, status=2)

    assert said in result.stderr and not result.stdout


@pytest.mark.parametrize("dialect", ["openai_chat", "openai_responses", "anthropic_messages"])
def test_real_calls_show_their_tokens_and_text(cli, workspace, shared_data, dialect):
    lines = (shared_data / "wire" / f"{dialect}.jsonl").read_text().split("\n")
    calls = [json.loads(line) for line in lines if line][::6]
    steps = []
    for each in calls:
        asked = Request(url=each["url"], body=body(each["request_body"]), dialect=dialect)
        response = Response(status=each["status"], body=Body(each["response_body"].encode()))
        steps.append(step("model", "", Exchange(asked=asked, response=response)))
    leave_journal(workspace, recording("r1", *steps))

    rows, tree = document(cli, "show")["steps"], cli("show", columns=80).stdout

    for row, each in zip(rows, calls, strict=True):
        expected = each.get("expect", {})
        # The data set's count is that of the reply, without an advisor's.
        apart = 2518 if "advisor_message" in each["response_body"] else 0
        assert (row["input_tokens"] and row["input_tokens"] - apart) == expected.get("input_tokens")
        assert bool(row["error"]) or each["status"] == 200
        page = cli("show", "r1", str(row["n"]), "--full").stdout
        assert all(word in page for word in (expected.get("text") or "").split()[:1])
    assert max(cell_len(line) for line in tree.splitlines() if line[:2].strip().isdigit()) == 80


@pytest.mark.parametrize(
    "answer",
    [
        {"usage": {"prompt_tokens": 10**30, "completion_tokens": 10**400}},
        {"usage": {"prompt_tokens": -5, "completion_tokens": "many"}},
        {"model": ["gpt-4o"], "choices": [{"message": {"content": 5}}]},
        {"choices": [{"message": {"tool_calls": [{"function": {"arguments": '{"a": NaN}'}}]}}]},
        {"choices": [{"message": {"content": "[" * 5000 + "]" * 5000}}]},
    ],
)
def test_a_reply_that_makes_no_sense_still_shows(cli, workspace, answer):
    detail = Exchange(asked=chat_request([user("Hi")]), response=json_response(answer))
    leave_journal(workspace, recording("r1", step("model", "", detail)))

    for arguments in (["list"], ["show"], ["show", "r1", "1"]):
        assert "r1" in cli(*arguments).stdout
        json.loads(cli(*arguments, "--json").stdout, parse_constant=pytest.fail)
