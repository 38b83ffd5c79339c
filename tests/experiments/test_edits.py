"""An edit holds in forks of its fork, and what it leaves out of date is marked."""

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
