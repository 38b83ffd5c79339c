"""A run goes to another machine, and is replayed and forked there with the real program."""

import json

import pytest

from harness import calls, says
from harness.cli import outline

BOB, CARD, SSN = "bob@example.com", "4111 1111 1111 1111", "078-05-1120"
SAID = "Charged [REDACTED-card-1] for [REDACTED-email-1]."


def record(playhead, provider, rules=""):
    playhead.write("playhead.toml", f'[redact]\nfields = ["ssn"]\n{rules}')
    provider.script(
        calls("find_customer", email=BOB),
        calls("charge", card=CARD),
        says(f"Charged {CARD} for {BOB}."),
    )
    return playhead.record("mailer.py", BOB)


def test_a_redacted_bundle_replays_and_forks_on_another_machine(playhead, provider, colleague):
    record(playhead, provider)
    said = playhead("export", "last", "-o", "../bug.playhead").stderr
    assert "1 e-mail address, 1 card number, 1 home directory, 1 value of your fields." in said
    run = colleague("import", "../bug.playhead", "--json").json[0]["id"]
    colleague.add("mailer.py")

    unnamed = colleague.replay(exit=2)
    assert "python mailer.py '[REDACTED-email-1]'" in unnamed.stderr
    replayed = colleague.replay("mailer.py", "ann@example.org")
    assert (replayed.stdout, "differs" in replayed.stderr) == (SAID, False)

    provider.script(calls("charge", card="[REDACTED-card-1]"))
    edits = ("--at", "model#2", "--input", "Bill her twice.", "--rerun", "charge", "--allow", "all")
    fork = colleague.fork(*edits, "mailer.py", "ann@example.org", run=run, exit=4)
    assert "holds [REDACTED-card-1] in place of a real value" in fork.stderr
    assert provider.model_calls[0].prompt.messages[1].text == "Bill her twice."
    assert colleague.lines() == []


def test_a_placeholder_stands_for_one_value_all_through_a_replay(playhead, provider, colleague):
    record(playhead, provider)
    playhead("export", "last", "-o", "../bug.playhead")
    colleague("import", "../bug.playhead")
    colleague.add("mailer.py")
    later = '    messages[1]["content"] = "Bill eve@example.org."\n    asked = {'
    colleague.change("mailer.py", "    asked = {", later)

    replayed = colleague.replay("--json", "mailer.py", "ann@example.org", exit=3).json

    assert replayed["divergence"]["step"] == 3
    assert "eve@example.org" in replayed["divergence"]["reason"]


def test_chosen_values_never_reach_the_disk_and_the_run_still_forks(playhead, provider):
    recorded = record(playhead, provider, 'at_recording = ["card", "field"]')

    assert recorded.stdout == f"Charged {CARD} for {BOB}."
    assert playhead.lines() == [f"charge {CARD}"]
    stored = playhead.stored_bytes()
    assert (b"1111 " in stored, SSN.encode() in stored, BOB.encode() in stored) == (0, 0, 1)
    assert playhead.show()["stdout"].endswith(f"-1] for {BOB}.")
    assert "1111 " not in playhead.show()["stdout"]

    provider.script(says("Use 5555 5555 5555 4444"))
    playhead("fork", "last", "--at", "model#3")
    assert playhead.show()["stdout"].startswith("Use [REDACTED-card-")
    assert "5555 " not in json.dumps(playhead.show(step="model#3"))


@pytest.mark.parametrize("exact", [True, False], ids=["whole", "with only GenAI attributes"])
def test_a_run_forks_after_a_round_trip_through_otlp(playhead, provider, colleague, exact):
    program = ("mailer.py", BOB) if exact else ("support_agent.py", "chat")
    tool = "find_customer" if exact else "lookup_order"
    provider.script(calls(tool, **{"email": BOB} if exact else {"order_id": "A-17"}), says("Done."))
    playhead.record(*program)
    trace = playhead("export", "last", "--format", "otlp", "-o", "-").stdout
    colleague.write(
        "trace.json", trace if exact else trace.replace('"key":"playhead.', '"key":"x.')
    )
    colleague("import", "trace.json")
    colleague.add(program[0])

    provider.script(says("Again."))
    fork = colleague.fork("--at", "model#2", *program).json

    assert outline(fork) == ["model recorded", f"tool:{tool} recorded", "model"]
    assert (fork["output"], len(provider.model_calls)) == ("Again.", 1)
