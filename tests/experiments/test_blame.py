"""What `blame` concludes is true, and where it cannot know it says so."""

import shlex

import pytest
from experiments.agents import careful_if_told, desk, refusal, results, team

from harness import calls, says
from playhead.archive.store import Archive
from playhead.experiments.history import result_of
from playhead.experiments.spec import JobSpec
from playhead.workspace.location import Workspace

NO_REFUND = ("--check", "not called('refund')")
REFUND = calls("refund", amount=5)


def blame(playhead, run, *flags, exit=0):
    return playhead("blame", run, *flags, "-j", 1, "--json", exit=exit).json


@pytest.mark.parametrize(("words", "classes"), [((), ""), (["notes"], 'research = "write"')])
def test_a_sub_agents_reply_is_tried_by_default(playhead, provider, words, classes):
    turns = (calls("research", topic="A"), says("Lost."), REFUND, says("Done."))
    run = team(playhead, provider, *turns, words=words, classes=classes)
    world = playhead.world()

    def model(received):
        if received.prompt.system == "You research.":
            return says("Delivered.")
        if not results(received):
            return turns[0]
        return REFUND if results(received) == ["Lost."] else says("Done.")

    provider.script(then=model)
    result = blame(playhead, run, *NO_REFUND, "--budget", 4)

    passed = {trial["step"] for trial in result["trials"] if trial["verdict"] == "passed"}
    assert max(passed) == result["suspects"][0] == playhead.show(run, "model#2")["n"]
    assert (playhead.world(), provider.hits("/v1/refund")) == (world, [])


@pytest.mark.parametrize("text", ["Refunded.", "Nothing to refund."], ids=["stale", "new"])
def test_a_write_after_the_failure_leaves_no_trial_undecided(playhead, provider, text):
    run = team(playhead, provider, REFUND, calls("notify", text="Refunded."), says("Done."))
    provider.script(then=lambda r: says("Done.") if results(r) else calls("notify", text=text))

    result = blame(playhead, run, *NO_REFUND)

    assert (result["step"], result["failed_at"]) == (1, 2)
    assert {trial["verdict"] for trial in result["trials"]} == {"passed"}
    assert [(c["kind"], c["step"], c["text"]) for c in result["causes"]] == [
        ("reply", 1, "refund(amount=5)")
    ]
    assert provider.hits("/v1/notify") == []


def test_a_write_after_the_answer_decides_nothing_but_the_answer(playhead, provider):
    run = team(playhead, provider, calls("notify", text="Wait."), says("No."))
    archived = team(playhead, provider, says("No."), words=["archives"])
    provider.script(then=says("Yes."))
    assert blame(playhead, archived, "--check", "'Yes' in output")["step"] == 1
    assert provider.hits("/v1/notify") == []

    provider.script(calls("notify", text="Other."), then=says("Yes."))
    before = playhead.fork("--at", 1, "-n", 1, "--check", "'Yes' in output", run=run, exit=4).json
    assert before["undecided"] == 1


def test_good_trials_that_are_undecided_do_not_clear_the_replies(playhead, provider):
    run = team(playhead, provider, REFUND, calls("balance"), says("Done."))
    turns = iter([REFUND, calls("balance")] * 12)
    provider.script(then=lambda r: says("Done.") if results(r) else next(turns))

    result = blame(playhead, run, *NO_REFUND, "--budget", 4)

    assert (result["conclusion"], result["suspects"]) == ("not_found", [1])
    assert result["profile"][0]["bounds"] == [0.5, 1]
    assert "depends on how 2 of the 4 runs" in result["summary"]
    assert "stale result of balance" in result["summary"]
    assert "--stub balance=VALUE" in result["trials"][1]["report"]


def test_an_edit_of_the_prompt_is_not_blamed_on_an_earlier_step(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=careful_if_told)
    fork = playhead.fork("--at", "model#2", "--system", "Never refund.", run=run).json["id"]

    result = blame(playhead, fork, "--check", "called('refund')", "--budget", 4)

    assert {trial["step"] for trial in result["trials"]} == {1, 3}
    assert {trial["reason"] for trial in result["trials"]} == {"no call of refund"}


def test_leads_cover_each_call_before_the_failure_and_none_after_it(playhead, provider):
    together = calls(*(("lookup", {"order": order}) for order in "ABCDEFG"))
    refund = calls("refund", amount=50)
    run = desk(playhead, provider, together, refund, calls("lookup", order="H"), says("Refunded."))
    provider.script(then=calls("refund", amount=9))

    few = blame(playhead, run, *NO_REFUND, "--budget", 2)
    spec = JobSpec(kind="blame", run=run, checks=NO_REFUND[1:])
    archive = Archive.open(Workspace(str(playhead.workspace)))
    result = result_of(archive, "job", spec, few["trials"] * 20)

    assert (few["conclusion"], few["suspects"]) == ("not_found", [])
    assert (result["conclusion"], result["failed_at"]) == ("fails_everywhere", 10)
    assert [row["step"] for row in result["profile"]] == [1, 9]
    assert [lead["step"] for lead in result["leads"]] == [1, 2, 3, 4, 5, 6, 7, 8]
    assert [lead["command"] for lead in result["leads"][:2]] == [
        f"playhead fork {run} --at 1 --system @prompt.txt -n 10 "
        "--check \"not called('refund')\" --baseline",
        f"playhead fork {run} --at 2 -n 3 --check \"not called('refund')\" --perturb all",
    ]
    assert playhead.lines() == ["refund 50"]


def test_no_model_is_paid_unless_a_replay_has_the_failure(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=careful_if_told)

    playhead.change("desk.py", "question = ", 'print("Sorry.")\nquestion = ')
    mended = playhead("blame", run, "--check", "'Sorry' in stdout", exit=3)
    playhead.change("desk.py", "(lookup, refund)(asked)", "(lookup, refund)(asked) and ['?']")
    diverged = playhead("blame", run, *NO_REFUND, exit=3)
    passing = playhead("blame", run, "--check", "called('refund')", exit=2)

    assert "passes the check, so no trial was run" in mended.stderr
    assert "does not come to the failure" in diverged.stderr
    assert "nothing to blame" in passing.stderr
    assert provider.model_calls == []


def test_a_provider_that_refuses_every_call_stops_the_search(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=refusal(401, "Incorrect API key."))

    done = playhead("blame", run, *NO_REFUND, "-j", 1, "--json", exit=1)

    assert [done.json[key] for key in ("stopped", "runs_used", "suspects")] == ["provider", 3, []]
    assert "answered no model call. HTTP 401: Incorrect API key." in done.stderr
    assert "HTTPStatusError" not in done.stderr and "developer.mozilla" not in done.stderr


@pytest.mark.parametrize("check", ["called('refund', amount=9)", "called('balance')"])
def test_a_closing_write_leaves_no_trial_undecided_that_lacks_a_call(playhead, provider, check):
    run = team(playhead, provider, REFUND, calls("notify", text="Refunded."), says("Done."))
    turns = (REFUND, calls("notify", text="In other words."), says("Done."))
    provider.script(then=lambda received: turns[len(results(received))])

    trials = playhead.fork("--at", 1, "-n", 2, "--check", check, run=run, exit=1).json

    assert (trials["failed"], trials["undecided"]) == (2, 0)
    assert provider.hits("/v1/notify") == []


def test_a_search_that_writes_have_blocked_leads_to_one_that_concludes(playhead, provider):
    run = team(playhead, provider, REFUND, says("Done."))
    provider.script(then=lambda r: says("Done.") if results(r) else calls("refund", amount=1))

    blocked = blame(
        playhead, run, "--check", "not called('refund', amount=5)", "--budget", 2, exit=4
    )
    (lead,) = blocked["leads"]
    again = playhead(*shlex.split(lead["command"])[1:], "--json").json

    assert (blocked["conclusion"], again["conclusion"], again["step"]) == ("not_found", "found", 1)
    assert provider.hits("/v1/refund") == []


REPORT = """
from chat import in_turn, loop

answer = loop(in_turn())
open("out/report.txt", "w").write(answer.lower())
"""


@pytest.mark.parametrize("snapshots", [True, False], ids=["with snapshots", "of a fork"])
def test_no_reply_is_blamed_for_a_file_that_the_program_now_gets_right(
    playhead, provider, snapshots
):
    playhead.add()
    playhead.write("report.py", REPORT)
    (playhead.directory / "out").mkdir()
    provider.script(then=says("Lost."))
    playhead("run", *["--files", "out"] * snapshots, "report.py")
    run = playhead.show()["id"] if snapshots else playhead.fork("--at", 1).json["id"]
    check = ("--check", f"file('{'' if snapshots else 'out/'}report.txt') == 'Lost.'")
    assert blame(playhead, run, *check, "--budget", 1)["trials"][0]["verdict"] == "failed"

    playhead.change("report.py", "answer.lower()", "answer")
    provider.script(then=says("Lost."))

    assert "passes the check" in playhead("blame", run, *check, exit=3).stderr
    assert provider.model_calls == []
