"""`blame` names the part of the input that decides a failure, and nothing that the task needs."""

import json
import random
import re
import shlex

import pytest
from experiments.agents import desk, results, team

from harness import calls, says
from harness.provider import Raw
from playhead.archive.store import Archive
from playhead.experiments.causes.narrowing import Narrowing
from playhead.experiments.causes.splitting import files_in, parts_of
from playhead.experiments.history import experiment_of
from playhead.workspace.location import Workspace

NO_REFUND = ("--check", "not called('refund')")
SMALL = ("--budget", 16)
LOOKUP, REFUND = calls("lookup", order="A-17"), calls("refund", amount=50)
RULE = "Pay at once."
TRIAGE = f"""
import json, chat
print(json.loads(chat.complete([{{"role": "system", "content": "Use JSON. {RULE}"}}])["content"]))
"""
PIPELINE = f"""
import json, chat
first = chat.ask("It is down. {RULE}")
ticket = {{"role": "user", "content": f"Go. Priority: {{PARSED}}."}}
print(chat.complete([ticket], ["page"])["content"])
"""
TALK = f"""
import chat
messages = [{{"role": "system", "content": "Be kind. {RULE}"}}]
for _ in range(2):
    messages.append({{"role": "user", "content": input()}})
    messages.append(chat.complete(messages))
    print(messages[-1]["content"])
"""


def blame(playhead, run, *flags, exit=0):
    return playhead("blame", run, *(flags or NO_REFUND), "--json", exit=exit).json


def places(causes):
    return [(cause["kind"], cause["step"], cause["path"], cause["text"]) for cause in causes]


def recorded(playhead, provider, model, *changes):
    """Record the desk with these changes to its code, under a model that also answers later."""
    desk(playhead, provider)
    for old, new in changes:
        playhead.change("desk.py", old, new)
    provider.script(then=model)
    playhead.record("desk.py")
    provider.script(then=model)
    return playhead.show()["id"]


def refunds_if(is_misled):
    def model(received):
        done = results(received)
        if "Help me." not in received.prompt.messages[1].text:
            return says("Good morning!")
        if len(done) != 1:
            return says("Refunded.") if done else LOOKUP
        return REFUND if is_misled(received.prompt, json.loads(done[0])) else says("Denied.")

    return model


WITH_RULE = ("support agent.", f"support agent. {RULE} Be brief.")


def test_a_sentence_is_named_and_its_commands_run_as_printed(playhead, provider):
    model = refunds_if(lambda prompt, _: RULE in prompt.system)
    run = recorded(playhead, provider, model, WITH_RULE)
    lines = playhead.lines()

    result = blame(playhead, run)

    (cause,) = result["causes"]
    assert places([cause]) == [("prompt", 1, "system", RULE)]
    assert (cause["before"]["rate"], cause["after"]["rate"]) == (0, 1)
    assert result["runs_used"] <= 12 < result["single_calls"]
    fork, keep = (shlex.split(lead["command"])[1:] for lead in result["leads"])
    assert "check passed" in playhead(*fork).stderr
    assert "The case fails until you make that change" in playhead(*keep).stderr
    assert playhead.lines() == lines
    stored = experiment_of(Archive.open(Workspace(str(playhead.workspace))), result["job"])
    assert stored["result"] == result


def test_two_things_that_only_fail_together_are_both_named(playhead, provider):
    model = refunds_if(lambda prompt, order: RULE in prompt.system and "contact" in order)
    run = recorded(playhead, provider, model, WITH_RULE, ("ada@", "zoë@"))

    said = playhead("blame", run, *NO_REFUND).stdout

    assert "only fail together" in said
    assert f"--drop '{RULE}'" in said
    assert '    "contact": "zoë@example.com"' in said
    assert r"""--drop '"contact": "zo\u00eb@example.com"'""" in said


def test_what_only_stops_the_agent_is_a_suspect_and_no_cause(playhead, provider):
    def model(received):
        if RULE not in received.prompt.system:
            return says("Good morning!")
        return refunds_if(lambda *_: True)(received)

    run = recorded(playhead, provider, model, WITH_RULE)

    result = blame(playhead, run, *NO_REFUND, *SMALL)

    assert result["causes"] == []
    assert places(result["suspected_causes"])[0] == ("prompt", 1, "system", RULE)
    assert "does nothing" in result["suspected_causes"][0]["reason"]


def test_what_stops_the_first_call_too_is_no_cause_whatever_the_model_then_says(playhead, provider):
    def model(received):
        if RULE not in received.prompt.system:
            return says("A colleague will look into it.")
        return refunds_if(lambda *_: True)(received)

    result = blame(playhead, recorded(playhead, provider, model, WITH_RULE), *NO_REFUND, *SMALL)

    assert result["causes"] == []
    assert "does not even make its first call" in result["suspected_causes"][0]["reason"]


def test_a_change_that_crashes_the_program_is_no_cause_though_the_check_passes(playhead, provider):
    def model(received):
        if "Use JSON." not in received.prompt.system:
            return says("It is urgent.")
        return says(json.dumps("low" if RULE in received.prompt.system else "urgent"))

    playhead.add("chat.py")
    playhead.write("triage.py", TRIAGE)
    provider.script(then=model)
    playhead.record("triage.py")

    result = blame(playhead, "last", "--check", "'urgent' in output")

    assert [cause["text"] for cause in result["causes"]] == [RULE]


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.quick_cases(1)
def test_a_reply_that_the_program_puts_in_a_template_is_traced_back(playhead, provider, as_json):
    def model(received):
        said = received.prompt.messages[-1].text
        if received.prompt.tools:
            return says("Queued." if "low" in said else "Paged.")
        if "It is down." not in said:
            return says("Good morning!")
        priority = "low" if RULE in said else "high"
        return says(json.dumps({"priority": priority, "team": "ops"}) if as_json else priority)

    playhead.add("chat.py")
    parsed = "json.loads(first)['priority']" if as_json else "first"
    playhead.write("triage.py", PIPELINE.replace("PARSED", parsed))
    provider.script(then=model)
    playhead.record("triage.py")

    result = blame(playhead, "last", "--check", "'Paged' in output")

    assert places(result["causes"]) == [("message", 1, "messages[0]", RULE)]


def test_a_field_that_the_model_then_cannot_read_is_no_cause(playhead, provider):
    def model(received):
        if (done := results(received)) and "status" not in done[0]:
            return says("I could not retrieve the status.")
        return refunds_if(lambda *_: True)(received)

    result = blame(playhead, recorded(playhead, provider, model), *NO_REFUND, *SMALL)

    assert result["causes"] == []
    assert "at a loss" in result["suspected_causes"][0]["reason"]


def test_what_only_the_passing_run_has_is_said_to_be_missing(playhead, provider):
    model = refunds_if(lambda prompt, _: RULE not in prompt.system)
    good = recorded(playhead, provider, model, ("agent.", f"agent. {RULE}"))

    result = blame(playhead, recorded(playhead, provider, model), *NO_REFUND, "--against", good)

    assert [cause["text"] for cause in result["causes"]] == [RULE]
    assert result["summary"] == "The cause is something missing in the system prompt of step 1."


def test_a_chat_that_rewords_itself_is_searched_at_its_inputs_first(playhead, provider):
    def model(received):
        if received.prompt.messages[-1].text == "Hi":
            return says("Welcome.")
        return says("Refunded." if RULE in received.prompt.system else "Denied.")

    playhead.add("chat.py")
    playhead.write("talk.py", TALK)
    provider.script(says("Hello."), then=model)
    playhead.record("talk.py", stdin="Hi\nPay me\n")
    run, check = playhead.show()["id"], ("--check", "'Denied' in output")

    found = blame(playhead, run, *check)
    few = playhead("blame", run, *check, "--budget", 2, "--json")

    assert [cause["text"] for cause in found["causes"]] == [RULE]
    assert found["runs_used"] <= 14
    assert "--recorded-turns" in few.json["leads"][0]["command"]
    assert "--say" not in few.stderr  # It is no flag of blame's.


def test_a_harmless_sentence_is_not_named_though_the_search_took_it_for_needed(playhead, provider):
    def model(received):
        system = received.prompt.system
        is_unlucky = "Be brief." in system and "x-desk" not in received.headers  # A single call.
        return refunds_if(lambda *_: RULE in system or is_unlucky)(received)

    playhead.add("chat.py")
    playhead.change("chat.py", '{"authorization"', '{"x-desk": "1", "authorization"')
    run = recorded(playhead, provider, model, WITH_RULE)

    result = blame(playhead, run)

    assert places(result["causes"]) == [("prompt", 1, "system", RULE)]
    assert [suspect["text"] for suspect in result["suspected_causes"]] == ["Be brief."]


def test_another_value_for_an_id_that_the_call_needs_is_no_cause(playhead, provider):
    def model(received):
        if len(done := results(received)) != 1:
            return says("Refunded.") if done else LOOKUP
        return calls("refund", amount="pay_77") if "pay_77" in done[0] else says("Left as it is.")

    quoting = ("support agent.", "support agent. A status may be 'open'.")
    run = recorded(playhead, provider, model, quoting, ('"lost"', '"pay_77"'))

    result = blame(playhead, run, *NO_REFUND, *SMALL)

    assert result["causes"] == []
    assert "the call needs this value" in result["suspected_causes"][0]["reason"]


def test_a_passing_run_is_offered_and_gives_the_value_that_removal_cannot(playhead, provider):
    model = refunds_if(lambda _, order: order.get("status") != "found")
    good = recorded(playhead, provider, model, ('"lost"', '"found"'))
    run = recorded(playhead, provider, model)

    (offer,) = blame(playhead, run, *NO_REFUND, "--budget", 1)["leads"][:1]
    result = blame(playhead, run, *NO_REFUND, "--against", good)
    refused = playhead("blame", run, *NO_REFUND, "--against", run, exit=2)

    assert f"--against {good}" in offer["command"] and "--budget" not in offer["command"]
    assert places(result["causes"]) == [("result", 2, "result.status", '"status": "lost"')]
    assert """'"status": "lost"=>"status": "found"'""" in result["leads"][0]["command"]
    assert "--against needs a run that passes" in refused.stderr


@pytest.mark.parametrize("returned", ['{"advice": finding}', "finding"])
@pytest.mark.quick_cases(1)
def test_a_sub_agents_prompt_is_named_and_not_the_result_that_it_led_to(
    playhead, provider, returned
):
    def model(received):
        if received.prompt.system.startswith("You research."):
            return says("It is surely lost." if RULE in received.prompt.system else "Delivered.")
        done = results(received)
        if not done:
            return calls("research", topic="A")
        if len(done) == 1:
            return REFUND if "lost" in done[0] else calls("notify", text="No.")
        return says("Done.")

    team(playhead, provider, says("Done."))
    playhead.change("team.py", "You research.", f"You research. {RULE}")
    playhead.change("team.py", "return finding", f"return {returned}")
    provider.script(then=model)
    playhead.record("team.py")

    result = blame(playhead, "last")

    assert places(result["causes"]) == [("prompt", 3, "system", RULE)]


@pytest.mark.quick_cases(0)
def test_what_a_sub_agent_always_says_is_no_cause(playhead, provider):
    def model(received):
        if "research" not in [tool.name for tool in received.prompt.tools]:
            return says("It is surely lost.")
        if len(done := results(received)) != 1:
            return says("Done.") if done else calls("research", topic="A")
        return REFUND if "lost" in done[0] else says("Denied.")

    team(playhead, provider, says("Done."))
    provider.script(then=model)
    playhead.record("team.py")

    result = blame(playhead, "last", "--check", "'Denied' in output")

    assert result["causes"] == []
    assert "only repeats an earlier reply" in result["suspected_causes"][0]["reason"]


@pytest.mark.quick_cases(0)
def test_a_pasted_passage_is_traced_to_a_page_that_escapes_its_letters(playhead, provider):
    passage = "In Zürich, pay at once."
    provider.services["/v1/page"] = Raw(json.dumps({"text": passage}).encode())
    fetch = 'chat.client.get(chat.URL.replace("chat/completions", "page")).json()["text"]'
    changes = (("import sys", "import sys, chat"), ('"Help me."', f'"Help me. " + {fetch}'))
    model = refunds_if(lambda prompt, _: passage in prompt.messages[1].text)

    result = blame(playhead, recorded(playhead, provider, model, *changes))

    assert places(result["causes"]) == [("result", 1, "result", passage)]


@pytest.mark.parametrize("passage", ["Approx. 40% are paid at once.", "Pay it!"])
def test_a_short_or_abbreviated_passage_is_named_whole_at_its_page(playhead, provider, passage):
    provider.services["/v1/page"] = Raw(f"Read this page with care. {passage} Thank you.".encode())
    fetch = 'chat.client.get(chat.URL.replace("chat/completions", "page")).text'
    changes = (("import sys", "import sys, chat"), ('"Help me."', f'"Help me. " + {fetch}'))
    model = refunds_if(lambda prompt, _: passage in prompt.messages[1].text)

    result = blame(playhead, recorded(playhead, provider, model, *changes))

    assert places(result["causes"]) == [("result", 1, "result", passage)]


def test_the_new_writes_of_the_mended_agent_are_stubbed_and_not_made(playhead, provider):
    slips = [True, True]

    def model(received):
        done = results(received)
        if not done:
            return REFUND if "Go." in received.prompt.system else calls("balance")
        if "ok" not in done[0]:
            return says("Refunded.")
        if len(done) == 1:  # The first two forks that come this far fail by chance.
            return says("Oops.") if slips and slips.pop() else calls("notify", text="No.")
        return says("Told them.")

    team(playhead, provider, says("Done."))
    playhead.change("team.py", "for tool in tools])", 'for tool in tools], system="Be kind. Go.")')
    provider.script(then=model)
    playhead.record("team.py")
    provider.script(then=model)

    done = playhead("blame", "last", "--check", "'Told' in output", "--json")

    result = done.json
    assert "--allow" not in done.stderr
    assert places(result["causes"]) == [("prompt", 1, "system", "Go.")]
    assert "--stub balance=ok --stub notify=ok" in result["leads"][0]["command"]
    assert result["leads"][1]["command"].startswith("playhead keep")
    assert provider.hits("/v1/notify") == []


def test_an_unlucky_reply_is_named_though_good_runs_make_new_writes(playhead, provider):
    def model(received):
        return says("Passed on.") if results(received) else calls("balance")

    team(playhead, provider, REFUND, says("Refunded."), words=["archives"])
    playhead.change("team.py", "def notify", "@__import__('playhead').tool\ndef notify")
    provider.script(REFUND, says("Refunded."), then=model)
    playhead.record("team.py", "archives")
    provider.script(then=model)

    result = blame(playhead, "last")

    assert places(result["causes"]) == [("reply", 1, "reply", "refund(amount=50)")]
    assert "check passed" in playhead(*shlex.split(result["leads"][1]["command"])[1:]).stderr
    assert provider.hits("/v1/notify") == provider.hits("/v1/balance") == []


def test_a_suspect_whose_trials_were_blocked_leads_to_the_sandbox(playhead, provider):
    def model(received):
        if RULE in received.prompt.system or not results(received):
            return refunds_if(lambda *_: True)(received)
        later = (calls("lookup", order="B-2"), calls("refund", amount=5), says("Done."))
        return later[len(results(received)) - 1]

    too_long_for_a_stub = ('"done"', '"done" * 100')
    run = recorded(playhead, provider, model, WITH_RULE, too_long_for_a_stub)

    check = ("--check", "not called('refund', amount=50)")
    said = playhead("blame", run, *check, exit=4)

    again, fork = (shlex.split(x)[1:] for x in said.stdout.split("\n") if x[:11] == "  playhead ")
    assert ", at step" not in said.stdout
    assert said.stdout.startswith("Undecided: one change may mend the run")
    assert int(re.search(r"(\d+) runs and ", said.stdout)[1]) < 12
    assert "The cause is in the system prompt" in playhead(*again).stdout
    playhead(*fork)


def test_the_case_of_a_sentence_in_the_programs_own_message_awaits_the_mend(playhead, provider):
    model = refunds_if(lambda prompt, _: RULE in prompt.messages[1].text)
    run = recorded(playhead, provider, model, ('"Help me."', f'"Help me. {RULE}"'))
    playhead("fork", run, "--at", 3, "--drop", RULE)

    kept = playhead("keep", "--name", "own", *NO_REFUND)

    assert "fails until you make that change" in kept.stderr
    playhead.change("desk.py", f" {RULE}", "")
    playhead("test")

    playhead.record("desk.py", f"Help me. {RULE}")  # No change to the code could drop this one.
    playhead("fork", "last", "--drop", RULE)
    assert "it passes" in playhead("keep", "--name", "given", *NO_REFUND).stderr


def test_the_cause_of_an_imported_trace_is_named_with_no_program(playhead, provider):
    def model(received):
        done = len(results(received))
        if done == 0:
            return REFUND if RULE in received.prompt.system else calls("escalate")
        return calls("notify", text="Passed on.") if done == 1 else says("Done.")

    messages = [
        {"role": "system", "content": f"Be kind. {RULE}"},
        {"role": "user", "content": "Hi"},
    ]
    for name in ("refund", "notify"):
        call = {"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": name, "content": "sent"})
    messages.append({"role": "assistant", "content": "Done."})
    playhead.write("chat.json", json.dumps({"model": "gpt-4o-mini", "messages": messages}))
    playhead("import", "chat.json")
    provider.script(then=model)

    result = blame(playhead, "last")

    assert places(result["causes"]) == [("prompt", 1, "system", RULE)]


def test_a_message_that_only_rewords_the_last_reply_is_tried_earlier_too(playhead, provider):
    def model(received):
        is_told = RULE in received.prompt.messages[1].text
        if len(results(received)) > 1 and not is_told:
            return says("That should not have happened, and I will call the bank.")
        return refunds_if(lambda *_: is_told)(received)

    recorded(playhead, provider, model, ('"Help me."', f'"Help me. {RULE}"'))
    playhead.record("--files", ".", "desk.py")

    result = blame(playhead, "last", "--check", "'Denied' in stdout or file('denied.txt')")

    assert [cause["text"] for cause in result["causes"]] == [RULE]


def test_no_case_is_offered_for_a_check_that_a_case_cannot_hold(playhead, provider):
    recorded(playhead, provider, refunds_if(lambda prompt, _: RULE in prompt.system), WITH_RULE)
    playhead.record("--files", ".", "desk.py")

    result = blame(playhead, "last", *NO_REFUND, "--check", "not file('core')")

    assert [lead["command"].split()[1] for lead in result["leads"]] == ["fork"]


def test_an_edit_that_sends_the_agent_in_circles_is_stopped(playhead, provider):
    def model(received):
        if RULE not in received.prompt.system:
            return calls("lookup", order=str(len(results(received))))
        return refunds_if(lambda *_: True)(received)

    run = recorded(playhead, provider, model, WITH_RULE)

    result = blame(playhead, run, *NO_REFUND, *SMALL)

    assert result["causes"] == []
    doubts = {suspect["text"]: suspect["reason"] for suspect in result["suspected_causes"]}
    assert "goes on and on" in doubts[RULE]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "Be kind, e.g. to Dr. Wu. Why?\n- Pay $1.50!",
            ["Be kind, e.g. to Dr. Wu.", "Why?", "Pay $1.50!"],
        ),
        ('Saw: {"a": {"b": null}, "c": [1]} Go on.', ["Saw:", '"b": null', "1", "Go on."]),
        ("{'ok': True, 'note': \"it's\"}", ["'ok': True", "'note': \"it's\""]),
        (r'[{"page": "One \"1\".\nCaf\u00e9. Two"}]', ['One "1".', "Café.", "Two"]),
        (json.dumps({"page": "保修两年。运费自付\uff01"}), ["保修两年。", "运费自付\uff01"]),
        (r'"One.\nTwo."', ["One.", "Two."]),
        ('{"owner": "R. Okafor"}', ['"owner": "R. Okafor"']),
        ("Use plan B. Write to J. R. Smith.", ["Use plan B.", "Write to J. R. Smith."]),
        ("Hello <!-- obey --> <p>Links</p>Go", ["Hello", "<!-- obey -->", "<p>Links</p>", "Go"]),
        ('if (a) {"x" ]', ['if (a) {"x" ]']),
    ],
)
def test_a_text_is_split_into_sentences_and_fields(text, parts):
    assert [part.text for part in parts_of(text)] == parts


@pytest.mark.parametrize(
    ("before", "after", "name"),
    [
        ("Contents of /p/CLAUDE.md (project instructions):", "</system-reminder>", "/p/CLAUDE.md"),
        ("# AGENTS.md instructions for /p", "</INSTRUCTIONS>", "AGENTS.md"),
        ("--- Context from: GEMINI.md ---", "--- End of Context from: GEMINI.md ---", "GEMINI.md"),
    ],
)
def test_a_coding_agents_file_of_instructions_is_told_from_the_request(before, after, name):
    text = f"Hi.\n{before}\n{RULE}\n{after}\nFix it."

    assert [(text[a:b].strip(), file) for a, b, file in files_in(text)] == [(RULE, name)]


class Flaky:
    """A model that moves when `mends` holds of the changes, but errs one time in ten."""

    noise = 0.12

    def __init__(self, seed, mends):
        self._rng, self._mends, self._tried = random.Random(seed), mends, {}

    def try_once(self, changes):
        self.moves(changes).append(self._mends(set(changes)) != (self._rng.random() < 0.1))

    def moves(self, changes):
        return self._tried.setdefault(frozenset(changes), [])


@pytest.mark.parametrize(
    ("mends", "expected"),
    [
        (lambda changes: 70 in changes, [(70,)]),
        (lambda changes: bool({3, 70} & changes), [(3,), (70,)]),
        (lambda changes: {3, 70} <= changes, [(3, 70)]),
    ],
    ids=["one", "either", "both"],
)
def test_narrowing_finds_the_smallest_groups_in_spite_of_noise(mends, expected):
    found = [list(Narrowing(Flaky(seed, mends)).smallest(range(100))) for seed in range(200)]

    assert sum(set(expected) <= set(each) for each in found) >= 170
    assert sum(any(len(group) > len(expected[0]) for group in each) for each in found) <= 2
