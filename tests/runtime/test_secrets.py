from harness import Raw, calls, says
from harness.cli import KEY

PROGRAM = """\
import os, sys, requests
from chat import in_turn, loop

BASE, given = os.environ["PROVIDER"], sys.argv[2]

def search(query, api_key):
    return {"echo": api_key}

session = requests.Session()
token = session.post(BASE + "/login", data={"client_secret": "form-secret-12345"}).json()
print(len(session.cookies), os.environ["OPENAI_API_KEY"])
session.get(BASE + "/me?api_key=query-secret-12345", headers={"X-Api-Key": given})
session.post(BASE + "/find", json={"api_key": "body-secret-12345"}, auth=("u", "basic-secret-1"))
key = os.environ.get("OTHER", "tool-secret-12345")
loop(lambda asked: [search(**arguments, api_key=key) for _, arguments in asked])
"""


def test_no_credential_reaches_the_disk_and_replay_works_with_others(playhead, provider):
    playhead.write("agent.py", PROGRAM)
    provider.services["/login"] = Raw(
        b'{"access_token": "granted-secret-12345"}',
        headers={"sEt-CoOkIe": "id=cookie-secret-12345"},
    )
    provider.script(calls("search", query="tea"), says("Found."))

    recorded = playhead.record("agent.py", "--api-key", "argv-secret-12345")

    assert recorded.stdout == f"1 {KEY}\nFound.\n"
    assert provider.hits("/me")[0].headers["cookie"] == "id=cookie-secret-12345"
    stored = playhead.stored_bytes()
    assert b"Found." in stored
    assert b"-secret-1" not in stored
    assert KEY.encode() not in stored
    assert b"authorization" not in stored.lower()

    playhead.env["OTHER"] = "another-key-98765"
    provider.script()
    playhead.replay()
    assert provider.received == []


def test_only_the_credential_is_cut_out_of_a_result(playhead, provider):
    result = {
        "api_key": None,
        "url": "https://x.test/?a=7&access_token=q8w7e6r5t4y3",
        "is": "at door",
    }
    playhead.write(
        "agent.py", f"from chat import *\ndef look(): return {result}\nloop(in_turn(look))"
    )
    provider.script(calls("look"), says("Ok."))
    playhead.record("agent.py")

    assert b"q8w7e6" not in playhead.stored_bytes()
    assert playhead.show(step=2).output == {
        **result,
        "url": "https://x.test/?a=7&access_token=[REDACTED]",
    }
    playhead.replay()


def test_a_fork_with_no_key_says_which_one_it_needs(playhead, provider):
    provider.script(says("Ok."))
    playhead.record("cart.py")
    provider.script()

    refused = playhead.fork("--at", "1", keys=False, exit=2)

    assert "OPENAI_API_KEY" in refused.stderr
    assert provider.received == []
