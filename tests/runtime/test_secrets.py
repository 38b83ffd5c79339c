import json
import re

import pytest

from harness import Raw, calls, says
from harness.cli import KEY
from playhead.model.placeholders import variables_mark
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
    mark = variables_mark("NIMBUS", playhead.env["NIMBUS"])
    assert run.stdout.endswith(f"See [REDACTED] or {mark}. Zq81")
    assert playhead.show(step=len(run.steps)).output.text == f"See [REDACTED] or {mark}. "
    hidden, kept = "[REDACTED]", playhead.env["STORE_ID"]
    assert playhead.show(step="tool:look").output == [
        mark,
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


TENANTS = """\
import os
from chat import *
def whoami(): return {"tenant": os.environ["TENANT"], "login": os.environ["DB_PASS"]}
def orders(tenant): return f"{len(tenant)} for {tenant[::-1]}"
loop(in_turn(whoami, orders), question=f"Compare with {os.environ['OTHER']}.")
"""
IDS = {"TENANT": "3f2b8c1e-9a4d-4e7b-8c21-5d6e7f8a9b0c", "OTHER": "cus_9fK2mQ7xB4nL8vZ1"}


@pytest.fixture
def tenants(playhead, provider):
    playhead.write("agent.py", TENANTS)
    playhead.write("playhead.toml", '[tools]\norders = "read"\nwhoami = "read"')
    playhead.env |= IDS | {"DB_PASS": "Leak-1234"}
    provider.script(calls("whoami"), calls("orders", tenant=IDS["TENANT"]), says("Ok."))
    playhead.record("agent.py")


@pytest.mark.usefixtures("tenants")
def test_a_fork_has_the_real_value_of_a_variable_that_only_looks_like_a_key(playhead, provider):
    provider.script(calls("orders", tenant=IDS["OTHER"]), says("Done."))

    playhead.fork("--at", "model#2", "--system", "Be brief.")

    _, question, _, own, _, others = (m["content"] for m in provider.received[-1].json["messages"])
    assert question == f"Compare with {IDS['OTHER']}."
    assert json.loads(own) == {"tenant": IDS["TENANT"], "login": "[REDACTED]"}
    assert others == f"20 for {IDS['OTHER'][::-1]}"
    assert not any(value.encode() in playhead.stored_bytes() for value in IDS.values())


@pytest.mark.usefixtures("tenants")
def test_a_variable_with_another_value_replays_and_its_mark_is_never_run(playhead, provider):
    playhead.env |= {
        "TENANT": "00000000-9a4d-4e7b-8c21-5d6e7f8a9b0c",
        "OTHER": "cus_1aB2cD3eF4gH5iJ6",
    }
    playhead.replay()

    provider.script(calls("orders", tenant=variables_mark("TENANT", IDS["TENANT"])))
    refused = playhead.fork("--at", "model#2", "--rerun", "orders", exit=2)

    assert "never stored" in refused.stderr


@pytest.mark.usefixtures("tenants")
def test_an_export_has_no_hash_of_a_variable(playhead):
    exported = playhead("export", "last", "--format", "jsonl", "-o", "-").stdout

    assert "Compare with [REDACTED]." in exported
    assert not re.search(r"REDACTED-key-\w+-", exported)


def test_what_a_child_process_or_a_login_is_given_is_kept_off_the_disk(playhead, provider):
    (playhead.directory / "deploy").mkdir()
    playhead.write("deploy/.env", "DB_PASS=Leak-A-1234")
    playhead.write(
        "agent.py",
        "import os, subprocess, chat\n"
        "subprocess.run('cat deploy/.env', shell=True, capture_output=True)\n"
        "subprocess.run(['true'], env={**os.environ, 'PGPASSWORD': 'Leak-B-1234'})\n"
        "chat.client.get(os.environ['PROVIDER'] + '/me', auth=('ann', 'Leak-C-1234'))\n"
        "print('Signed in with', 'Leak-C-1234')",
    )
    playhead.record("agent.py")

    assert b"Leak" not in playhead.stored_bytes()
    playhead.replay()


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
        (
            "# A_PASS=old-one-1\rB_PASS: new-one-2\rC_PASS=`a'b-1234`",
            ["old-one-1", "new-one-2", "a'b-1234"],
        ),
        ("A_PASS=${B:-default-1}", ["default-1"]),
        ("DB_PASSWORD_PROD=Summer2024\nSSHPASS=Winter2024", ["Summer2024", "Winter2024"]),
        ("A=app:Summer2024@tcp(db)/x\nB=scott/Winter2024@db:1521/x", ["Summer2024", "Winter2024"]),
        ("VAULT_SECRET_ID=9f8e7d6c5b4a3928\nAWS_SECRET_ID=prod/db", ["9f8e7d6c5b4a3928"]),
        ("RPC_ENDPOINT=https://eth.test/v2/9f8e7d6c5b4a3928", ["9f8e7d6c5b4a3928"]),
        ("MNEMONIC=a b c d e f g h i j k l", ["a b c d e f g h i j k l"]),
        ("MAX_TOKEN=10000000\nEOS_TOKEN=<|endoftext|>\nREQUIRE_PASSWORD=always-ask", []),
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


SIGNS_IN = """
import os, requests
from chat import ask

BASE, session = os.environ["PROVIDER"], requests.Session()
session.get(BASE + "/front")
session.get(BASE + "/news", params={"on": ask("Which topic?")})
signed_in = session.post(BASE + "/login")
form = {"csrf": session.cookies["sessionid"], "next": signed_in.headers["X-Auth-Token"]}
session.post(BASE + "/open", json=form)
print(session.get(BASE + "/find", params={"q": ask("What for?")}).ok)
"""


@pytest.mark.quick_cases(0)
def test_a_program_that_reads_a_cookie_replays_and_no_live_call_goes_without_it(playhead, provider):
    playhead.write("agent.py", SIGNS_IN)
    expired = "Expires=Sat, 01 Jan 2000 00:00:00 GMT; Max-Age=60"
    provider.services["/front"] = Raw(b"", headers={"Set-Cookie": "balancer=b-secret-1; Path=/"})
    granted = {
        "Set-Cookie": f"sessionid=cookie-secret-12345; {expired}",
        "X-Auth-Token": "header-secret-12345",
    }
    provider.services["/login"] = Raw(b"", headers=granted)
    provider.script(says("tea"), says("tea"))
    playhead.record("agent.py")
    run = playhead.show()["id"]
    assert b"-secret-1" not in playhead.stored_bytes()

    assert playhead.replay().stdout == "True\n"
    assert playhead("keep", "--name", "signs-in", "--json").json["trial"]["status"] == "passed"
    provider.script(then=says("tea"))
    playhead.fork("--at", "model#1", "--reply", "rum", "--allow", "get:127.0.0.1", run=run)
    assert len(provider.hits("/news")) == 1

    edit = ("--at", "model#2", "--reply", "rum", "--allow", "get:127.0.0.1")
    assert "--stub get:127.0.0.1=VALUE" in playhead.fork(*edit, run=run, exit=2).stderr
    assert provider.hits("/find") == []
    playhead.fork(*edit[:4], "--stub", "get:127.0.0.1=none", run=run)


READS_COOKIES = """
import os, requests

session = requests.Session()
for path in ("/first", "/then"):
    session.get(os.environ["PROVIDER"] + path)
    print(session.cookies.keys())
"""


@pytest.mark.parametrize(
    ("header", "left"),
    [
        ("sid=; Max-Age=0; Path=/", []),
        ("sid=deleted; Path=/; Expires=Thu, 01-Jan-1970 00:00:01 GMT", []),
        ("sid=cookie-secret-12345; Expires=whenever", ["sid"]),
    ],
)
def test_a_kept_case_loses_a_cookie_where_the_run_did(playhead, provider, header, left):
    playhead.write("agent.py", READS_COOKIES)
    provider.services["/first"] = Raw(b"", headers={"Set-Cookie": "sid=first-secret-12345"})
    provider.services["/then"] = Raw(b"", headers={"Set-Cookie": header})

    assert playhead.record("agent.py").stdout == f"['sid']\n{left}\n"
    assert playhead("keep", "--name", "cookies", "--json").json["trial"]["status"] == "passed"
    case = playhead.directory / "tests/cases/cookies.playhead.json"
    assert json.loads(case.read_text())["printed"] == [{"lines": ["['sid']", f"{left}", ""]}]
