import json

import pytest

from harness import Raw, calls, says
from harness.cli import KEY
from playhead.redact import variables
from playhead.redact.secrets import Secrets

PROGRAM = """\
import os, sys, requests
from chat import in_turn, loop

BASE, given = os.environ["PROVIDER"], sys.argv[2]

def search(query, api_key):
    return {"echo": api_key}

session = requests.Session()
token = session.post(BASE + "/login", data={"client_secret": "form-secret-12345"}).json()
print(os.environ["OPENAI_API_KEY"])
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

    assert recorded.stdout == f"{KEY}\nFound.\n"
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


ECHO = """\
import getpass, json, openai, os, sys
from chat import in_turn, loop
typed = [input("Database password: "), getpass.getpass("Unlock: ")]
print("Paste the token")
typed.append(sys.stdin.readline().strip())
name = input("Name: ")
def look():
    conf = open("deploy/prod.env").read().partition("=")[2]
    return [os.environ.get("NIMBUS", "x"), os.environ["STORE_ID"], conf, name, *typed]
loop(in_turn(look))
asked = [{"role": "user", "content": "Again"}]
for chunk in openai.OpenAI().chat.completions.create(model="m", messages=asked, stream=True):
    print(chunk.choices[0].delta.content, end="")
print("Zq81", end="")
"""


def test_variables_and_typed_passwords_are_kept_off_the_disk_even_in_pieces(playhead, provider):
    playhead.write("agent.py", ECHO)
    playhead.write(".env.local", "export HOOK=https://chat.test/T1/Zq81mXv02LeakA9x  # Ours.\n")
    (playhead.directory / "deploy").mkdir()
    playhead.write("deploy/prod.env", "DB_PASS=Leak-B-1234")
    playhead.env |= {"NIMBUS": "Zq81mXv02Zq81LeakC", "STORE_ID": "9f8e7d6c5b4a39281706f5e4"}
    said = "See Zq81mXv02LeakA9x or Zq81mXv02Zq81LeakC. "
    deltas = (json.dumps({"choices": [{"index": 0, "delta": {"content": c}}]}) for c in said)
    events = [f"data: {each}\n\n".encode() for each in (*deltas, "[DONE]")]
    stream = Raw(events, headers={"content-type": "text/event-stream"})
    provider.script(calls("look"), says("Ok."), stream)
    keys = "Leak-D-1234\nLeak-E-1234\nLeakF8x7y6z5\nAnn-Miller-1\n"

    recorded = playhead.record("agent.py", stdin=keys, start_new_session=True)

    assert recorded.stdout.endswith(f"{said}Zq81")
    assert b"Leak" not in playhead.stored_bytes()
    run = playhead.show()
    assert run.stdout.endswith("See [REDACTED] or [REDACTED]. Zq81")
    assert playhead.show(step=len(run.steps)).output.text == "See [REDACTED] or [REDACTED]. "
    hidden, kept = "[REDACTED]", playhead.env["STORE_ID"]
    assert playhead.show(step="tool:look").output == [
        hidden,
        kept,
        hidden,
        "Ann-Miller-1",
        *[hidden] * 3,
    ]
    del playhead.env["NIMBUS"]
    playhead.replay(stdin="Another-1234\n", start_new_session=True)


def test_a_run_replays_once_a_value_in_it_is_known_for_a_secret(playhead, provider):
    playhead.write("agent.py", "from chat import *\nprint(ask('Use Zq81mXv02Zq81mXv02.'))")
    provider.script(says("Zq81mXv02Zq81mXv02 it is."))
    playhead.record("agent.py")
    playhead.env["NIMBUS"] = "Zq81mXv02Zq81mXv02"

    assert playhead.replay().stdout == "Zq81mXv02Zq81mXv02 it is.\n"


def test_a_password_is_found_in_json_inside_json(monkeypatch):
    monkeypatch.setenv("DB_PASS", text := 'Leak"1é\\2/3')
    for depth in range(4):
        text = json.dumps([text], ensure_ascii=depth != 1)
        assert b"Leak" not in Secrets().scrub(text.encode())


@pytest.mark.parametrize(
    ("line", "secrets"),
    [
        ("REDIS_PASSWORD=sunshinewater", ["sunshinewater"]),
        ("smtp_pwd='a b&c d 1'", ["a b&c d 1"]),
        ('WEATHER_KEY="a1b2c3d4e5" # Ours', ["a1b2c3d4e5"]),
        ("X=/q81mXv02+Zq81mXv02==", ["/q81mXv02+Zq81mXv02=="]),
        ("DB=postgres://app:p%40ss-1234@db/shop", ["p%40ss-1234", "p@ss-1234"]),
        ("DSN=https://9f8e7d6c5b4a3928@o1.test/1", ["9f8e7d6c5b4a3928"]),
        ("ALERT_WEBHOOK_URL=https://chat.test/T1/kiloWattsHourly/", ["kiloWattsHourly"]),
        ("SQL=Server=db;Uid=sa;Pwd=Summer-2024;", ["Summer-2024"]),
        ("A_PASS=old-one-1\r\nA_PASS=new-one-2\r\n", ["old-one-1", "new-one-2"]),
        ("POSTGRES_PASSWORD=postgres\nDB=postgres://app:postgres@db/shop", []),
        ("SORT_KEY=created_at_2\nSSH_KEY=/tmp/id_ed25519\nB_PWD=${A_PWD}", []),
        ("LLM=meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8\nAPP=CustomerSupportAgent", []),
        ("STORE=vs_9f8e7d6c5b4a39281706f5e4\nGIT_SHA=9f8e7d6c5b4a39281706f5e4", []),
        ("ORDER=ORD-2024-A1B2C3", []),
        ("OURS=9f8e7d6c5b4a39281706f5e4", []),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_secrets_of_a_dotenv_file(tmp_path, monkeypatch, line, secrets, encoding):
    monkeypatch.setattr(variables, "opened", {})
    before = set(variables.secrets_around(str(tmp_path / "none"), ()))
    (tmp_path / ".env").write_bytes(line.encode(encoding))

    assert set(variables.secrets_around(str(tmp_path), ["OURS"])) - before == set(secrets)
