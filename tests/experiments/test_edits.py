"""An edit holds in forks of its fork, and what it leaves out of date is marked."""

import json

import pytest
from experiments.agents import careful_if_told, desk, results, team

from harness import calls, says

BANK = """
from chat import in_turn, loop


def pay(amount):
    left = int(open("balance.txt").read()) - amount
    with open("balance.txt", "w") as file:
        file.write(str(left))
    return "paid"


def balance():
    return open("balance.txt").read()


loop(in_turn(pay, balance), ["pay", "balance"])
"""


def systems(provider):
    return [call.prompt.system[:5] for call in provider.model_calls]


@pytest.mark.parametrize("at", [2, 3], ids=["at a tool", "at a model"])
def test_a_prompt_edit_holds_at_its_own_step_in_forks_from_earlier(playhead, provider, at):
    run = desk(playhead, provider)
    provider.script(then=careful_if_told)
    fork = playhead.fork("--at", at, "--system", "Never refund.", run=run).json

    for _ in range(2):
        provider.script(then=careful_if_told)
        fork = playhead.fork("--at", "model#1", run=fork).json
        assert systems(provider) == ["You a", "Never"]

    provider.script(says("Bye."))
    short = playhead.fork("--at", "model#1", run=fork)
    assert "so its edit was not used" in short.stderr


def test_an_edited_reply_holds_where_the_same_is_asked(playhead, provider):
    first = calls("lookup", order="A-17")
    run = desk(playhead, provider, first, says("Lost."))
    fork = playhead.fork("--at", "model#2", "--reply", "Found.", run=run).json

    provider.script(first, then=says("Asked anew."))

    assert playhead.fork("--at", "model#1", run=fork).json["stdout"] == "Found.\n"
    assert playhead.fork("--at", "model#2", run=fork).json["stdout"] == "Asked anew.\n"


def test_a_declined_payment_does_not_change_the_file(playhead, provider):
    playhead.write("bank.py", BANK)
    playhead.write("balance.txt", "100")
    provider.script(calls("pay", amount=40), calls("balance"), says("Done."))
    playhead.record("bank.py")
    provider.script(calls("balance"), lambda received: says(" ".join(results(received))))

    fork = playhead.fork("--at", "tool:pay", "--result", "declined").json

    assert (fork["stdout"], playhead.lines("balance.txt")) == ("declined 100\n", ["60"])


@pytest.mark.parametrize("classes", ["", 'refund = "write"\nbalance = "read"'])
def test_a_read_after_an_edited_write_to_a_server_is_stale(playhead, provider, classes):
    turns = (calls("refund", amount=5), calls("balance"), calls("balance"), says("Done."))
    run = team(playhead, provider, *turns, classes=classes)

    def stale(*flags, run):
        fork = playhead.fork(*flags, run=run).json
        return fork, [step["stale"] for step in fork["steps"] if step["name"] == "balance"]

    provider.script(*turns[1:])
    declined, marks = stale("--at", "tool:refund", "--result", 402, run=run)
    assert marks == [True, True]
    provider.script(*turns[1:])
    assert stale("--at", "model#2", "--rerun", "balance", run=declined)[1] == [True, True]
    provider.script(*turns[2:])
    assert stale("--at", "tool:balance", "--result", 0, run=run)[1] == [False, False]
    playhead.write("playhead.toml", '[tools]\nrefund = "read"\nbalance = "read"\n')
    provider.script(*turns[1:])
    assert stale("--at", 2, "--result", 402, "--rerun", "balance", run=run)[1] == [False, False]


SHOP = """
from chat import client, in_turn, loop, URL


def refund(order):
    return client.post(URL.replace("chat/completions", "refund"), json=order).status_code


def status(order):
    return client.get(URL.replace("chat/completions", "status"), params={"id": order}).text


def balance(account=None):
    return client.get(URL.replace("chat/completions", "balance")).text


loop(in_turn(refund, status, balance), ["refund", "status", "balance"])
"""


def test_a_live_read_is_stale_if_the_server_has_other_writes_than_the_fork(playhead, provider):
    refund, balance, done = calls("refund", order="A"), calls("balance", account=1), says("Done.")
    playhead.write("shop.py", SHOP)
    playhead.write("playhead.toml", '[tools]\nstatus = "read"\nbalance = "read"\n')
    provider.script(refund, balance, done)
    playhead.record("shop.py")
    run = playhead.show()["id"]

    def stale(*turns, flags=("--at", 1)):
        provider.script(*turns, done)
        steps = playhead.fork(*flags, run=run).json["steps"]
        assert provider.hits("/v1/refund") == [] or "--args" in flags
        return [step["stale"] for step in steps if step["name"] in ("status", "balance")]

    of_a, of_b = calls("status", order="A"), calls("status", order="B")
    assert stale(balance, of_a, of_b, calls("balance")) == [True, True, False, True]
    assert stale(refund, balance, of_a, calls("balance")) == [False, False, False]
    stubbed = ("--at", "model#2", "--stub", "refund=200")
    assert stale(calls("refund", order="B"), of_a, of_b, flags=stubbed) == [False, True]
    assert stale(balance, flags=("--at", 2, "--args", '{"order": "B"}')) == [True]


STATEFUL = """
import playhead
from chat import in_turn, loop

loop(in_turn())
print(playhead.state(tier="basic")["tier"])
loop(in_turn())
"""


def test_a_state_edit_holds_in_forks_from_earlier(playhead, provider):
    playhead.write("stateful.py", STATEFUL)
    provider.script(then=says("Hi."))
    playhead.record("stateful.py")
    fork = playhead.fork("--state", "tier=gold").json

    for _ in range(2):
        fork = playhead.fork("--at", "model#1", run=fork["id"]).json
        assert fork["stdout"] == "Hi.\ngold\nHi.\n"


TURN = """
import sys

from chat import in_turn, loop

loop(in_turn(), [], sys.argv[1], system="Usual.")
"""


def session(playhead, provider):
    playhead.add()
    playhead.write("turn.py", TURN)
    provider.script(then=says("Hi."))
    for word in ("one", "two", "three"):
        playhead("run", "--session", "s", "turn.py", word)
    return "session:s"


def test_a_prompt_edit_holds_from_its_own_turn_in_forks_of_a_session(playhead, provider):
    fork = playhead.fork(
        "--at", "turn#2", "--system", "Brief", run=session(playhead, provider)
    ).json

    for _ in range(2):
        provider.script(then=says("Hi."))
        fork = playhead.fork("--at", "turn#1", run=fork["id"]).json
        assert systems(provider) == ["Usual", "Brief", "Brief"]


def test_an_edited_reply_holds_in_its_own_turn_or_is_said_not_to(playhead, provider):
    fork = playhead.fork(
        "--at", "turn#2", "--reply", "Edited.", run=session(playhead, provider)
    ).json

    again = playhead.fork("--at", "turn#1", run=fork["id"])
    assert again.json["stdout"] == "Hi.\nEdited.\nHi.\n"
    assert "was not used" not in again.stderr

    playhead.change("turn.py", "Usual.", "Other.")
    other = playhead.fork("--at", "turn#1", run=fork["id"])
    assert other.json["stdout"] == "Hi.\nHi.\nHi.\n"
    assert other.stderr.count("so its edit was not used") == 1


def test_a_passage_is_dropped_or_replaced_and_a_case_awaits_that_change(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=careful_if_told)
    edits = ("--replace", "a support agent=>kind. Never refund", "--drop", '"status": "lost"')

    fork = playhead.fork(*edits, run=run).json
    unmatched = playhead.fork("--drop", "support agen", run=run, exit=2)

    first, second = (call.prompt for call in provider.model_calls)
    assert first.system == second.system == "You are kind. Never refund."
    assert list(json.loads(second.messages[-1].text)) == ["contact", "history"]
    assert "--drop matches nothing" in unmatched.stderr
    kept = playhead("keep", fork["id"], "--name", "kind")
    assert "a fork with --replace, which your program does not have" in kept.stderr
    playhead("test", exit=1)
    playhead.change("desk.py", "a support agent", "kind. Never refund")
    playhead("test")


WINDOW = """
from chat import client, URL

said = []
for text in ("I am allergic to nuts.", "Hello?", "Suggest a cake."):
    said.append({"role": "user", "content": text})
    body = {"model": "m", "messages": [{"role": "system", "content": "Bake."}, *said[-3:]]}
    said.append(client.post(URL, json=body).json()["choices"][0]["message"])
"""


def test_a_dropped_message_goes_back_to_the_agent_that_lost_it(playhead, provider):
    routing = '[{"role": "system", "content": "Route."}, said[-1]]'
    routed = f'    client.post(URL, json={{"model": "m", "messages": {routing}}})\n    body ='
    playhead.write("window.py", WINDOW.replace("    body =", routed))
    provider.script(then=lambda received: says(f"{received.prompt.system} Done."))
    playhead.record("window.py")

    playhead.fork("--restore", "allergic")

    router, baker = (call.prompt.messages for call in provider.model_calls[-2:])
    assert [message.text for message in router] == ["Route.", "Suggest a cake."]
    assert [message.text for message in baker[:2]] == ["Bake.", "I am allergic to nuts."]


def test_a_dropped_message_is_put_back(playhead, provider):
    playhead.write("window.py", WINDOW)
    provider.script(says("Noted."), says("Hi."), says("Walnut."))
    playhead.record("window.py")
    run = playhead.show()["id"]
    provider.script(then=says("Lemon."))

    playhead.fork("--at", 3, "--restore", "Noted", "--restore", "allergic", run=run)
    unmatched = playhead.fork("--restore", "cake", run=run, exit=2)

    (call,) = provider.model_calls
    said = ["Bake.", "I am allergic to nuts.", "Noted.", "Hello?", "Hi.", "Suggest a cake."]
    assert [message.text for message in call.prompt.messages] == said
    assert "Dropped are: “I am allergic to nuts.”" in unmatched.stderr
