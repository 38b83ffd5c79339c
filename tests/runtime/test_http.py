import base64
import gzip
import hashlib
import json
import re

from harness import Raw, rate_limited, says
from harness.cli import outline

POSTS = (
    "import os, sys, requests\nfrom chat import ask\n"
    "print(requests.post(os.environ['PROVIDER'] + '/refunds', json={'why': ask('Why?')}).json())\n"
)


def test_calls_outside_any_tool_are_steps_and_are_not_sent_again(playhead, provider, closed_port):
    playhead.env["CLOSED"] = f"http://127.0.0.1:{closed_port}"
    provider.services = {
        "/zipped": Raw(gzip.compress(b"unzipped"), headers={"content-encoding": "gzip"}),
        "/gone": Raw(status=404),
        "/moved": Raw(status=302, headers={"location": "/lines"}),
        "/lines": Raw([b"one\n", b"two\n"]),
        "/empty": Raw(status=204),
    }
    bare = playhead.python("http_clients.py")
    provider.script()
    recorded = playhead.record("http_clients.py")
    assert recorded.stdout == bare.stdout
    assert playhead.outline() == ["http"] * 18
    assert len(provider.hits("/v1/traces")) == 1

    provider.script()
    assert playhead.replay().stdout == recorded.stdout
    assert provider.received == []


def test_a_new_post_in_a_fork_needs_allowing(playhead, provider):
    playhead.write("agent.py", POSTS)
    provider.script(says("lost"))
    playhead.record("agent.py")
    parent = playhead.show()["id"]
    provider.script(says("lost"), then=says("late"))

    assert outline(playhead.fork("--at", "1").json) == ["model", "http recorded"]
    blocked = playhead.fork("--at", "1", run=parent, exit=4)
    assert "--allow http:127.0.0.1" in blocked.stderr
    assert [step["status"] for step in blocked.json["steps"]] == ["ok", "blocked"]
    stubbed = playhead.fork("--at", "1", "--stub", 'http:127.0.0.1={"n": 0}', run=parent)
    assert stubbed.json["stdout"] == "{'n': 0}\n"
    assert provider.hits("/refunds") == []

    playhead.fork("--at", "1", "--allow", "http:127.0.0.1", run=parent)
    assert [hit.json for hit in provider.hits("/refunds")] == [{"why": "late"}]


def test_a_connection_that_is_not_on_the_tape_is_stopped(playhead, provider):
    playhead.write(
        "agent.py",
        "from chat import ask, reach_out\nask('Hi')\nreach_out()\n",
    )
    provider.script(says("Hi."))
    playhead.record("agent.py")

    blocked = playhead.replay(exit=4)

    assert f"connect to 127.0.0.1:{provider.port}" in blocked.stderr
    assert "chat.py:" in blocked.stderr
    assert len(provider.hits("/outside")) == 1
    playhead.replay("--allow", "net:127.0.0.1")
    assert len(provider.hits("/outside")) == 2


def test_retries_fold_into_their_step_and_replay_offline(playhead, provider):
    provider.script(rate_limited(), rate_limited(), says("Lisbon"))
    recorded = playhead.record("sdk_calls.py", "raw")
    assert recorded.stdout == "2 application/json Lisbon\n"
    (step,) = playhead.show()["steps"]
    assert (step["status"], step["retries"], step["input_tokens"]) == ("ok", 2, 20)

    provider.script(says("Porto"))
    assert playhead.replay().stdout == recorded.stdout
    assert playhead.fork("--at", "1").json["stdout"] == "0 application/json Porto\n"


def test_azure_replays_with_no_key_and_no_endpoint(playhead, provider):
    playhead.keys = {
        "AZURE_OPENAI_API_KEY": "azure-key-123456",
        "AZURE_OPENAI_ENDPOINT": provider.url,
    }
    provider.script(says("Olá"))
    assert playhead.record("sdk_calls.py", "azure").stdout == "Olá\n"
    assert "/openai/deployments/" in provider.model_calls[0].path
    assert playhead.replay().stdout == "Olá\n"


def test_real_traffic_replays_byte_for_byte(playhead, provider, shared_data):
    lines = [line for path in sorted(shared_data.glob("wire/*.jsonl")) for line in path.open()]
    wire = [json.loads(line) for line in lines]
    bodies = [
        base64.b64decode(call["response_body_base64"])
        if "response_body_base64" in call
        else call["response_body"].encode()
        for call in wire
    ]
    turns = []
    for call, body in zip(wire, bodies, strict=True):
        pieces = [body[at : at + 997] for at in range(0, len(body), 997)]
        turns.append(Raw(pieces, call["status"], {"content-type": call["response_content_type"]}))
    provider.script(*turns)
    playhead.write("wire.jsonl", "".join(lines))
    sent = "".join(
        f"{c['status']} {hashlib.sha256(b).hexdigest()}\n"
        for c, b in zip(wire, bodies, strict=True)
    )

    assert playhead.record("sends_wire.py").stdout == sent
    provider.script()
    assert playhead.replay().stdout == sent
    assert provider.received == []

    steps = [step for step in playhead.show()["steps"] if step["kind"] == "model"]
    assert len(steps) + sum(step["retries"] for step in steps) == len(wire)
    answered = [step for step in steps if step["input_tokens"] is not None]
    counted = [c for c in wire if c.get("expect", {}).get("input_tokens") is not None]
    for step, call in zip(answered, counted, strict=True):
        tokens = step["input_tokens"], step["output_tokens"] or 0
        expected = call["expect"]["input_tokens"], call["expect"]["output_tokens"] or 0
        # The data's figures leave out the provider's own work, which is paid for too.
        body = call.get("response_body", "")
        totals = map(int, re.findall(r'"total_tokens": ?(\d+)', body))
        beyond_counts = max(totals, default=0) > sum(expected)
        has_more = beyond_counts or re.search("advisor_message|toolUsePrompt", body)
        assert tokens > expected if has_more else tokens == expected, call["source"]


def test_a_program_may_import_ssl_before_socket(playhead):
    playhead.write("first.py", "import ssl")

    assert "was not saved" not in playhead.record("first.py").stderr
