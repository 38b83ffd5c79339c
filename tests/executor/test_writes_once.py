"""No run of a tree of forks repeats a write that another has made. Effects are counted for real."""

import json
import threading

import pytest

from harness import calls, desk, says
from harness.cli import wait_until
from harness.provider import Raw

LOST, DELIVERED = ('--result={"status": "lost"}', '--result={"status": "delivered"}')
CHEAP = ("--at", "2", "--result", '{"price": 20}')


@pytest.fixture(params=["write", "unknown"])
def root(request, playhead, provider):
    """A recording that has refunded 150, with a refund of that class."""
    desk.set_up(playhead, provider)
    if request.param == "unknown":
        playhead.write("playhead.toml", "")
    playhead.record("desk.py")
    return playhead.show()["id"]


def test_a_fork_of_a_fork_gets_the_result_of_its_grandparents_write(playhead, root):
    playhead.fork("--at", "2", DELIVERED)
    forked = playhead.fork("--at", "2", LOST, "--allow", "all")

    assert playhead.lines() == desk.ALL_DONE
    assert playhead.outline()[3:6] == ["tool:refund recorded", "model", "tool:notify recorded"]
    assert f"refund(amount=150) was not run again: run {root} has made" in forked.stderr
    assert "All done." in playhead.replay().stdout


def test_trials_and_later_forks_make_a_new_write_once_unless_it_is_rerun(playhead, root):
    trials = playhead.fork(*CHEAP, "--allow", "refund", "-n", "3", run=root, exit=None).json
    assert [trial["outcome"] for trial in trials["trials"]] == ["done"] * 3
    playhead.fork(*CHEAP, run=root)
    assert playhead.lines()[3:] == ["refund 20"]

    playhead.fork(*CHEAP, "--rerun", "refund", run=root)
    assert playhead.lines()[3:] == ["refund 20"] * 2


@pytest.mark.parametrize("root", ["write"], indirect=True)
def test_a_write_that_never_got_out_is_not_in_the_ledger(playhead, root):
    playhead.fork(*CHEAP, run=root, exit=4)
    playhead.fork(*CHEAP, "--stub", "refund=queued", run=root)
    playhead.fork(*CHEAP, "--allow", "sandbox", run=root)
    assert playhead.world() == desk.ALL_DONE
    playhead.fork(*CHEAP, "--allow", "refund", run=root)
    assert playhead.world()[3:] == ["refund 20"]


@pytest.mark.parametrize("root", ["write"], indirect=True)
def test_a_program_may_mean_to_make_one_write_twice(playhead, provider, root):
    for times in (1, 2, 2):
        provider.script(*[calls("refund", amount=7) for _ in range(times)], says("Done."))
        playhead.fork("--at", "3", "--allow", "refund", run=root)
        assert playhead.lines()[3:] == ["refund 7"] * times


SHOP = """\
import os
from chat import client, in_turn, loop

def fix(text):
    return client.put(os.environ["PROVIDER"] + "/fix", content=text).json()

def check():
    return client.post(os.environ["PROVIDER"] + "/check").json()

if loop(in_turn(fix, check), ["fix", "check"]) == "Mail.":
    print(client.post(os.environ["PROVIDER"] + "/mail", json={"to": "ann"}).json())
"""


@pytest.fixture
def shop(playhead, provider):
    playhead.write("shop.py", SHOP)
    provider.script(says("Nothing."))
    playhead.record("shop.py")
    return playhead.show()["id"]


def test_an_allowed_call_of_unknown_class_runs_again_after_other_writes(playhead, provider, shop):
    checked = []
    provider.services["/check"] = lambda received: checked.append(1) or Raw(b"{}")
    for text, total in (("one", 1), ("two", 2), ("one", 2)):
        provider.script(calls("fix", text=text), calls("check"), says("Done."))
        playhead.fork("--at", "1", "--allow", "all", run=shop)
        assert len(checked) == total


def test_a_request_is_sent_once_by_forks_in_two_processes(playhead, provider, shop):
    release = threading.Event()
    provider.services["/mail"] = lambda received: release.wait(60) and Raw(b'{"id": 7}')
    provider.script(then=says("Mail."))
    words = ("fork", shop, "--at", "1", "--allow", "http:127.0.0.1")
    with playhead.start(*words) as first, playhead.start(*words) as second:
        wait_until(lambda: len(provider.model_calls) == 2 and provider.hits("/mail"))
        forks = [run["id"] for run in playhead.runs()[:2]]
        wait_until(lambda: all(playhead.outline(run) == ["model", "http"] for run in forks))
        release.set()
        assert [each.communicate()[0] for each in (first, second)] == ["Mail.\n{'id': 7}\n"] * 2
    assert [json.loads(each.body) for each in provider.hits("/mail")] == [{"to": "ann"}]


def test_a_write_that_was_cut_off_is_not_made_again_by_a_permit(playhead, provider, shop):
    release = threading.Event()
    provider.services["/check"] = lambda received: release.wait(60) and Raw(b"{}")
    provider.script(calls("check"), calls("check"), calls("check"), says("Done."))
    with playhead.start("fork", shop, "--at", "1", "--allow", "check") as cut_off:
        wait_until(lambda: provider.hits("/check"))
        cut_off.terminate()
    release.set()

    refused = playhead.fork("--at", "1", "--allow", "check", run=shop, exit=4)
    assert "may have written already" in refused.stderr
    assert len(provider.hits("/check")) == 1
    playhead.fork("--at", "1", "--rerun", "check", run=shop)
    assert len(provider.hits("/check")) == 2


@pytest.mark.parametrize("root", ["write"], indirect=True)
def test_a_declared_write_of_the_recording_is_not_repeated_after_other_writes(
    playhead, provider, root
):
    for amount in (1, 2):
        provider.script(calls("refund", amount=amount), calls("refund", amount=150), says("Done."))
        forked = playhead.fork("--at", "3", "--allow", "refund", run=root)
        assert f"refund(amount=150) was not run again: run {root}" in forked.stderr
        assert playhead.show()["steps"][5]["stale"]
    assert playhead.lines()[3:] == ["refund 1", "refund 2"]


def test_trials_make_a_call_with_changed_arguments_once(playhead, root):
    def change(amount, *options):
        edit = ("--at", "tool:refund", "--args", f'{{"amount": {amount}}}')
        return playhead.fork(*edit, *options, run=root, exit=None)

    trials = change(7, "-n", "2").json["trials"]
    assert [trial["outcome"] for trial in trials] == ["done"] * 2
    assert "refund(amount=7) was not run again" in change(7).stderr
    assert '{"refunded": 7}' in playhead("show", "last").stdout
    change(8)
    change(7, "--rerun", "refund")
    assert playhead.lines()[3:] == ["refund 7", "refund 8", "refund 7"]


@pytest.mark.parametrize("root", ["write"], indirect=True)
def test_a_copy_of_a_call_in_the_sandbox_is_not_in_the_ledger(playhead, provider, root):
    playhead.fork("--at", "tool:refund", "--args", '{"amount": 20}', "--allow", "sandbox")
    playhead.fork("--at", "5", "--allow", "sandbox")
    playhead.fork(*CHEAP, "--allow", "refund", run=root)
    assert playhead.world()[3:] == ["refund 20"]
