"""A case fails for what the program now sends or prints, and for nothing that a machine adds."""

import json
import re
import shutil
import sys

import pytest
from cases.test_cases import case_file
from experiments.agents import desk

from harness import Raw, calls, says
from playhead.model.fingerprints import fingerprint
from playhead.model.messages import Reply, ToolCall

MAILER = """
import os, secrets
from chat import ask, client

order = {"customer": "ann@corp.example", "last_cc": "rival@other.example"}
text = ask(f"Write the invoice. Files are in {os.environ['FILES']}.")
headers = {
    "X-Account": "customer-1",
    "X-Dry-Run": "true",
    "X-Mail-Key": os.environ.get("MAIL_KEY", ""),
    "X-Nonce": secrets.token_hex(8),
    "User-Agent": os.environ["MACHINE"],
    "X-Stainless-OS": os.environ["MACHINE"],
    "traceparent": os.environ["MACHINE"],
}
mail = {"to": order["customer"], "text": text}
client.post(os.environ["PROVIDER"] + "/mail", json=mail, headers=headers)
with open("sent.json", "a") as file, open("debug.log", "w") as log:
    print(mail, "costs 297", file=file)
    print(os.environ["MACHINE"], file=log)
print(f"{text} Sent to {mail['to']} from {os.getcwd()}/outbox")
"""


def _mailer(playhead, provider):
    playhead.add()
    playhead.write("mailer.py", MAILER)
    playhead.env |= {"FILES": "/home/ann/docs", "MAIL_KEY": "first-key", "MACHINE": "laptop"}
    provider.script(says("You owe $297."))
    playhead.record("mailer.py")


def _run_case(playhead, *flags, exit=0):
    (case,) = playhead("test", "--json", *flags, keys=False, exit=exit).json["cases"]
    return case


def _with_known_salt(playhead):
    """One salt in 256 gives two values the same fingerprint, so these tests choose theirs."""
    cases = case_file(playhead, "x").parent
    cases.mkdir(parents=True)
    (cases / ".salt.playhead.json").write_text('{"fingerprints": {"salt": "pepper"}}')


def test_another_address_header_or_output_fails_and_another_machine_does_not(
    playhead, provider, tmp_path
):
    _mailer(playhead, provider)
    _with_known_salt(playhead)
    kept = playhead("keep", "--name", "mail", "--check", "'297' in output", "--json").json
    text = case_file(playhead, "mail").read_text()

    assert kept["trial"] == {"status": "passed", "report": None}
    assert not re.search("ann|customer-1|first-key", text)
    assert json.loads(text)["fingerprints"] == {
        "salt": "pepper",
        "[REDACTED-email-1]": fingerprint("pepper", "ann@corp.example"),
    }

    playhead.directory = playhead.directory.rename(tmp_path / "clone")
    playhead.env |= {"FILES": "/Users/bo/docs", "MAIL_KEY": "other-key", "MACHINE": "server"}
    assert _run_case(playhead)["status"] == "passed"
    for old, new, status, shown in [
        ('order["customer"]', 'order["last_cc"]', "diverged", "rival@other.example"),
        ("customer-1", "customer-2", "diverged", "another value in its header x-account"),
        ('"X-Dry-Run": "true",', "", "diverged", "no longer has the header x-dry-run"),
        ("costs 297", "costs 279", "failed", "costs 279"),
        ("{text} Sent", "Something went wrong. Sent", "failed", '"Something went wrong.'),
    ]:
        playhead.write("mailer.py", MAILER.replace(old, new))
        case = _run_case(playhead, exit=1)
        assert case["status"] == status
        assert shown in case["report"]
    assert len(provider.hits("/mail")) == 1


def test_new_output_is_accepted_for_free_and_stays_redacted(playhead, provider):
    _mailer(playhead, provider)
    _with_known_salt(playhead)
    playhead.change("mailer.py", '"X-Nonce": secrets.token_hex(8),', "")
    playhead.write("playhead.toml", 'volatile = ["headers.X-Nonce"]\n')
    playhead("keep", "--name", "mail", "--check", "'297' in stdout")
    kept = case_file(playhead, "mail").read_text()

    playhead.change("mailer.py", "{text} Sent", "Sent")
    assert not _run_case(playhead, "--accept", exit=1)["accepted"]
    assert case_file(playhead, "mail").read_text() == kept

    playhead.change("mailer.py", '"Sent', '"{text} Mailed')
    assert _run_case(playhead, "--accept")["accepted"]
    assert case_file(playhead, "mail").read_text() == kept.replace("Sent", "Mailed")
    assert len(provider.model_calls) == 1


def test_a_value_that_was_redacted_while_recording_gets_its_fingerprint(playhead, provider):
    playhead.write("playhead.toml", '[redact]\nat_recording = ["email"]\n')
    _mailer(playhead, provider)
    _with_known_salt(playhead)
    playhead("keep", "--name", "mail")

    playhead.change("mailer.py", 'order["customer"]', 'order["last_cc"]')

    assert _run_case(playhead, exit=1)["status"] == "diverged"


RENAMES_IDS = """
from chat import complete

messages = [{"role": "user", "content": "Go."}]
(call,) = complete(messages, ["look"])["tool_calls"]
own = %s
messages.append({"role": "assistant", "tool_calls": [{**call, "id": own}]})
print(complete([*messages, {"role": "tool", "tool_call_id": own, "content": "seen"}])["content"])
"""


@pytest.mark.parametrize(
    ("own_id", "is_numbered"),
    [
        ('call["id"] if call["id"].startswith("call_") else "call_0"', True),
        ('call["id"][-9:]', False),
    ],
)
def test_a_program_that_rewrites_the_providers_ids_gets_a_case_that_passes(
    playhead, provider, own_id, is_numbered
):
    playhead.add()
    playhead.write("ids.py", RENAMES_IDS % own_id)
    asks = Reply(parts=(ToolCall("call_Zx81hTq0PLm3", "look", {}),), finish="tool_calls")
    provider.script(asks, says("Done."))
    playhead.record("ids.py")

    playhead("keep", "--name", "ids")

    assert ("call_00001" in case_file(playhead, "ids").read_text()) is is_numbered
    assert _run_case(playhead)["status"] == "passed"


def test_a_case_that_could_never_pass_is_not_saved_and_one_of_changed_code_is(playhead, provider):
    playhead.add()
    reads = 'client.get(os.environ["PROVIDER"] + "/who").text.partition("@")[2]'
    playhead.write("who.py", f'import os\nfrom chat import *\nask("Of " + {reads})')
    provider.services["/who"] = Raw(b"ann@corp.example")
    provider.script(says("Yes."))
    playhead.record("who.py")

    refused = playhead("keep", "--name", "who", exit=2)

    assert "its case would not" in refused.stderr
    assert "Of corp.example" in refused.stderr
    assert not case_file(playhead, "who").exists()

    playhead.change("who.py", '"Of "', '"At "')
    kept = playhead("keep", "--name", "who", "--json").json
    assert (kept["saved"], kept["trial"]["status"]) == (True, "diverged")


PASSES_ON = """
import os, playhead
from chat import ask, client

print("Starting.")
with playhead.record():
    who = client.get(os.environ["PROVIDER"] + "/who").text
    client.post(os.environ["PROVIDER"] + "/greet", headers={"X-User": who})
    print(f"{who:<24}{ask('Hi')}")
"""


def test_a_placeholder_may_reach_a_header_or_a_table_and_one_call_prints_no_more(
    playhead, provider
):
    playhead.add()
    playhead.write("table.py", PASSES_ON)
    provider.services["/who"] = Raw(b"ann@corp.example")
    provider.script(says("Hello."))
    playhead("table.py", command=(sys.executable,))

    assert playhead("keep", "--name", "table", "--json").json["trial"]["status"] == "passed"

    playhead.write("table.py", PASSES_ON + '    print("Something went wrong.")')
    assert "Something went wrong." in _run_case(playhead, exit=1)["report"]


TWO_AGENTS = """
from chat import complete

MODEL, SYSTEM = "gpt-4o", "Answer."

def ask(system, text, model=MODEL):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return complete(messages, model=model)["content"]

draft = ask(SYSTEM, "Draft it.")
final = ask(SYSTEM, "Improve " + draft)
print(MODEL, SYSTEM, ask("Criticize.", final))
"""


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize(
    ("edit", "mends", "other"),
    [
        (
            ("--system", "Be brief."),
            [('"Answer."', '"Be brief."'), ('SYSTEM, "Improve', '"Be brief.", "Improve')],
            [('"Answer."', '"Be brief."'), ('"Criticize."', '"Be brief."')],
        ),
        (
            ("--model", "gpt-5"),
            [('"gpt-4o"', '"gpt-5"'), ("+ draft", '+ draft, "gpt-5"')],
            [('"Draft it."', '"Draft it.", "gpt-5"')],
        ),
    ],
)
def test_a_fork_at_a_later_step_fails_until_the_code_has_its_edit(
    playhead, provider, edit, mends, other
):
    playhead.add()
    playhead.write("two.py", TWO_AGENTS)
    provider.script(
        then=lambda received: says("Text.", model=f"{received.prompt.model}-2024-08-06")
    )
    playhead.record("two.py")
    playhead.fork("--at", 2, *edit)

    kept = playhead("keep", "--name", "two", "--json").json

    assert kept["trial"]["report"].startswith("diverged at step 2")
    assert edit[0] in kept["notes"][0]
    assert _run_case(playhead, exit=1)["status"] == "diverged"
    for old, new in mends:  # For every call, or for the later one alone.
        playhead.write("two.py", TWO_AGENTS.replace(old, new))
        assert _run_case(playhead)["status"] == "passed"
    playhead.write("two.py", TWO_AGENTS)
    for old, new in other:
        playhead.change("two.py", old, new)
    assert _run_case(playhead, exit=1)["status"] == "diverged"


def test_an_edited_tool_is_said_to_be_untested_unless_the_case_runs_it(playhead, provider):
    desk(playhead, provider)
    provider.script(calls("refund", amount=50), says("Refunded."))
    mended = {"status": "found", "contact": "ada@example.com", "history": ["packed", "sent"]}
    playhead.fork("--at", "tool:lookup", "--result", json.dumps(mended))
    pytest_run = {"command": (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")}

    kept = playhead("keep", "--name", "found", "--json")

    assert kept.json["untested"] == ["lookup"]
    for said in (kept.stderr, playhead("test").stdout, playhead(**pytest_run).stdout):
        assert "lookup is not tested" in said

    shutil.rmtree(case_file(playhead, "found").parent)
    assert "does not call" in playhead("keep", "--name", "x", "--rerun", "lokup", exit=2).stderr
    kept = playhead("keep", "--name", "found", "--rerun", "lookup", "--json").json
    assert (kept["untested"], kept["trial"]["status"]) == ([], "undecided")
    assert '\\"lost\\"' in _run_case(playhead, exit=1)["report"]
    playhead.change("desk.py", '"lost"', '"found"')
    case = _run_case(playhead)
    assert (case["status"], case["notes"]) == ("passed", [])
    assert playhead.lines() == ["refund 50"]


IN_A_TABLE = """
import os
from chat import ask
from rich.console import Console
from rich.table import Column, Table

table = Table("kind", Column("file", overflow="%s"), "note")
table.add_row("report", f"{os.getcwd()}/out/report.txt", ask("Hi") + " owes 297 and more " * 3)
table.add_row("copy", f"{os.getcwd()}/copy.txt", "none")
Console(width=len(os.environ["WIDE"]) * 2 + 40).print(table)
"""


@pytest.mark.quick_cases(0)
@pytest.mark.parametrize("overflow", ["fold", "ellipsis"])
def test_a_table_may_wrap_the_projects_path_otherwise_in_another_clone(
    playhead, provider, tmp_path, overflow
):
    playhead.add()
    playhead.write("report.py", IN_A_TABLE % overflow)
    playhead.env["WIDE"] = str(tmp_path)
    playhead.directory = playhead.directory.rename(tmp_path / ("first" * 9))
    provider.script(says("Ann"))
    playhead.record("report.py")
    playhead("keep", "--name", "table")
    assert "first" not in case_file(playhead, "table").read_text()

    for name in ("second" * 15, "c"):
        playhead.directory = playhead.directory.rename(tmp_path / name)
        assert _run_case(playhead)["status"] == "passed"
    for old, new in [("297", "279"), *[("/copy", "/cope")] * (overflow == "fold")]:
        playhead.write("report.py", (IN_A_TABLE % overflow).replace(old, new))
        assert new in _run_case(playhead, exit=1)["report"]
