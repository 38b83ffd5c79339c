"""A value that is meant as JSON and does not parse is refused, and does not become a string."""

import pytest

from harness import calls, says
from playhead.model.errors import PlayheadError
from playhead.model.values import parse_typed

BROKEN = [
    '{"status": "delivered",}',
    "{'status': 'delivered'}",
    "{status: delivered}",
    "{\u201cstatus\u201d: 1}",
    '{\\"status\\": 1}',
    '  {"status": "deliv',
    '{"a": 1} {"a": 2}',
    '{"total": NaN}',
    '{"ok": True}',
    "'{\"status\": 1}'",
    '```json\n{"status": 1}\n```',
    '// the order\n{"status": 1}',
    '[{"a": 1},]',
    "[1, 2,",
    '"delivered',
    ".5",
    "0,5",
    "False",
    "None",
]
TEXTS = ["[ERROR] the bank is away", "[1] see the policy", "{name} was not filled in", "None left"]


@pytest.mark.parametrize("text", BROKEN)
@pytest.mark.parametrize("before", [None, {"status": "lost"}, '{"status": "lost"}', 3])
def test_broken_json_is_refused(text, before):
    with pytest.raises(PlayheadError, match="--result is not valid JSON"):
        parse_typed(text, "--result", before)


@pytest.mark.parametrize(("text", "before"), [("[a, b]", ["x"]), ("1,250", 3.5), ("TRUE", False)])
def test_what_it_replaces_tells_that_it_is_meant_as_json(text, before):
    with pytest.raises(PlayheadError):
        parse_typed(text, "--result", before)


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(text):
    assert parse_typed(text, "--stub") == text


@pytest.mark.parametrize("text", BROKEN)
def test_any_text_may_replace_text(text):
    assert parse_typed(text, "--result", "the parcel is lost") == text


AGENT = """
import httpx, json, os

def lookup():
    return {"status": "lost"}

def ask(messages):
    tools = [{"type": "function", "function": {"name": "lookup"}}]
    body = {"model": "gpt-4o", "messages": messages, "tools": tools}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    return httpx.post(url, json=body).json()["choices"][0]["message"]

messages = [{"role": "user", "content": "Where is it?"}]
messages.append(ask(messages))
told = json.dumps(lookup())
print(told)
call = messages[-1]["tool_calls"][0]["id"]
ask([*messages, {"role": "tool", "tool_call_id": call, "content": told}])
"""


def test_no_flag_runs_a_fork_with_broken_json(playhead, provider):
    provider.script(calls("lookup"), then=says("Lost."))
    playhead.write("agent.py", AGENT)
    playhead.write("result.json", "status: delivered\n")
    playhead.record("agent.py")

    for flags in (
        ("--at", "2", "--result", BROKEN[0]),
        ("--at", "2", "--result", "@result.json"),
        ("--at", "1", "--stub", f"lookup={BROKEN[0]}"),
        ("--at", "1", "--reply", '{"tool_calls": [{"name": "lookup"},]}'),
        ("--set", "response_format={'type': 'json_object'}"),
        ("--set", "parallel_tool_calls=False"),
        ("--at", "2", "--sweep", 'result=[{"status": 1}, {"status": 2},]'),
    ):
        assert "is not valid JSON" in playhead.fork(*flags, exit=2).stderr, flags
    assert "line 1, column 2" in playhead("label", "last", "scores={a: 1}", exit=2).stderr
    assert len(playhead.runs()) == 1

    quoted = playhead.fork("--at", "2", "--result", '"{broken"')
    assert quoted.json["stdout"] == '"{broken"\n'
