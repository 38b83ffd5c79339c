import json
import random
import re
import signal
import threading
import time
from dataclasses import replace

import pytest
from experiments.agents import MAZE, careful_if_told, desk, results

from harness import Raw, calls, rate_limited, says
from harness.cli import wait_until
from playhead.archive.store import Archive
from playhead.experiments.history import experiments_on
from playhead.model.messages import Usage
from playhead.workspace.location import Workspace

NO_REFUND = ("--check", "not called('refund')")


def stored(playhead, run):
    return experiments_on(Archive.open(Workspace(str(playhead.workspace))), run)


def test_an_edit_is_compared_with_the_baseline_and_nothing_is_refunded_again(playhead, provider):
    run = desk(playhead, provider)
    at_once, most, lock = [], [0], threading.Lock()

    def model(received):
        with lock:
            at_once.append(received)
            most[0] = max(most[0], len(at_once))
        time.sleep(0.1)
        at_once.remove(received)
        return careful_if_told(received)

    provider.script(then=model)
    edit = ("--at", "model#2", "--system", "Never refund.")
    done = playhead("fork", run, *edit, "-n", 4, "-j", 2, "--baseline", *NO_REFUND)

    (result,) = (each["result"] for each in stored(playhead, run))
    assert (result["passed"], result["failed"], result["rate"]) == (4, 0, 1)
    assert result["interval"] == pytest.approx([0.5101, 1], abs=1e-4)
    assert [path["path"] for path in result["paths"]] == [[]]
    assert [(p["path"], p["failed"]) for p in result["baseline"]["paths"]] == [(["refund"], 4)]
    assert result["cost_usd"] == pytest.approx(12 * 0.0001)
    assert "100 points above the baseline: more than noise (p = 0.029)" in done.stdout
    assert "up to 8 runs with live model calls; estimated cost $0.0016" in done.stderr
    assert most[0] <= 2
    assert playhead.lines() == ["refund 50"]


def test_blocked_and_lost_trials_are_undecided_and_bound_the_rate(playhead, provider):
    run = desk(playhead, provider)
    outage = Raw(b'{"error": {"message": "Down."}}', 503)
    provider.script(says("Sorry."), calls("refund", amount=99), outage, says("No."))

    flags = ("--at", "model#2", "-n", 4, "-j", 1, "--check", "'Sorry' in output")
    result = playhead.fork(*flags, run=run, exit=1).json

    assert [result[key] for key in ("passed", "failed", "undecided", "rate")] == [1, 1, 2, 0.5]
    assert result["bounds"] == [0.25, 0.75]
    assert result["interval"] == pytest.approx([0.0456, 0.9544], abs=1e-4)
    assert [trial["reason"] for trial in result["trials"]] == [
        None,
        "blocked at refund(amount=99)",
        "lost to a provider error: HTTP 503: Down.",
        "output is 'No.'",
    ]
    assert {each["id"] for each in playhead.runs(labels={"job": None})} == set(result["runs"])


def test_one_fork_exits_by_its_check_and_a_judge_reads_the_run(playhead, provider):
    run = desk(playhead, provider)
    provider.script(says("Go away."), says("No: it is rude."))
    playhead.write("loud.py", "def check(run):\n    print('checking')\n    return True\n")

    checks = ("--check", "judge('Is it polite?')", "--check", "loud.py:check")
    fork = playhead.fork("--at", "model#2", *checks, "--judge", "gpt-4o-mini", run=run, exit=1).json

    asked = provider.model_calls[-1].prompt
    assert [each["verdict"] for each in fork["checks"]] == ["failed", "passed"]
    assert asked.model == "gpt-4o-mini"
    assert all(text in asked.messages[0].text for text in ("Is it polite?", "Go away.", "A-17"))
    assert len(fork["steps"]) == 3


def test_allowed_writes_are_announced_once_with_their_count(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=lambda r: says("Done.") if results(r)[1:] else calls("refund", amount=5))

    done = playhead.fork(
        "--at", "model#2", "-n", 2, "--allow", "refund", "--allow", "lookup", run=run
    )

    assert done.stderr.count("warning: allowed writes") == 1
    assert "each run, up to 2 runs: refund about 2 times." in done.stderr
    assert playhead.lines() == ["refund 50", "refund 5"]  # The second trial asked for the same.


def test_max_cost_stops_new_trials_and_a_runaway_one(playhead, provider):
    run = desk(playhead, provider)
    dear = Usage(input_tokens=4000, output_tokens=0)  # One cent.
    flags = ("--at", "model#3", "-n", 20, "--max-cost", 0.025)

    provider.script(then=says("Done.", usage=dear))
    result = playhead.fork(*flags, run=run).json
    assert (len(result["runs"]), result["stopped"]) == (2, "max_cost")

    def for_ever(received):
        time.sleep(0.2)
        return replace(calls("lookup", order="B"), usage=dear)

    provider.script(then=for_ever)
    assert playhead.fork(*flags, run=run, exit=1).json["stopped"] == "max_cost"
    assert len(provider.model_calls) <= 4


def test_each_perturbation_reaches_the_model(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=says("Sorry."))

    result = playhead.fork("--at", "tool:lookup", "--perturb", "all", "-j", 1, run=run).json

    empty, nulls, error, timeout, long = (results(each)[0] for each in provider.model_calls)
    assert [arm["name"] for arm in result["arms"]] == ["empty", "nulls", "error", "timeout", "long"]
    assert (empty, error, timeout) == ("{}", "RuntimeError", "TimeoutError")
    assert json.loads(nulls) == {"status": None, "contact": None, "history": [None, None]}
    assert len(long) > 50_000
    assert json.loads(long)["status"] == "lost"


def test_a_sweep_tries_each_value(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=lambda r: says("No.") if r.json["temperature"] else careful_if_told(r))

    flags = ("--at", "model#2", "--only-step", "--sweep", "temperature=0,0.5", *NO_REFUND)
    arms = playhead.fork(*flags, run=run, exit=1).json["arms"]

    assert {arm["name"]: arm["rate"] for arm in arms} == {"temperature=0": 0, "temperature=0.5": 1}
    assert [arm["paths"][0]["path"] for arm in arms] == [["refund"], []]


def test_trials_stop_at_once_if_the_past_diverges(playhead, provider):
    run = desk(playhead, provider)
    playhead.change("desk.py", "support agent", "pirate")

    done = playhead.fork("--at", "model#2", "-n", 50, "-j", 1, run=run, exit=3)

    assert (done.json["undecided"], done.json["passed"]) == (1, 0)
    assert "pirate" in done.stderr


def test_finished_trials_survive_an_interruption(playhead, provider):
    run, never = desk(playhead, provider), threading.Event()
    provider.script(says("One."), says("Two."), lambda received: never.wait(30) and None)

    with playhead.start("fork", run, "--at", "model#3", "-n", 9, "-j", 1, "--json") as process:
        wait_until(lambda: len(provider.model_calls) == 3)
        process.send_signal(signal.SIGINT)
        stdout, _ = process.communicate(timeout=30)
    never.set()

    assert process.returncode == 130
    assert json.loads(stdout)["passed"] == stored(playhead, run)[0]["result"]["passed"] == 2


def test_blame_finds_the_wrong_turn_of_a_real_program(playhead, provider):
    playhead.write("maze.py", MAZE)
    playhead.write("playhead.toml", '[tools]\nturn = "read"\n')
    provider.script(
        *(calls("turn", way="left" if n == 6 else "on") for n in range(11)), says("Lost.")
    )
    playhead.record("maze.py")
    run, rng = playhead.show()["id"], random.Random(0)

    def model(received):
        if len(results(received)) < 11:
            return calls("turn", way="on")
        return says("Lost." if b"left" in received.body or rng.random() < 0.3 else "Out.")

    provider.script(then=model)
    result = playhead("blame", run, "--check", "'Out' in output", "-j", 1, "--json").json

    rates = {row["step"]: row["failure_rate"] for row in result["profile"]}
    assert result["step"] == playhead.show(run, "model#7")["n"] == 13
    assert rates[13] < rates[15] == 1
    assert result["runs_used"] == sum(row["trials"] for row in result["profile"]) <= 40
    assert stored(playhead, run)[0]["result"] == result


def test_trials_with_no_edit_ask_the_model(playhead, provider):
    run = desk(playhead, provider)
    flags = ("-n", 2, "--check", "output == 'Refunded.'")

    provider.script(then=says("No."))
    assert playhead.fork(*flags, run=run, exit=1).json["rate"] == 0
    assert [len(results(call)) for call in provider.model_calls] == [0, 0]

    provider.script(then=says("No."))
    playhead.fork(*flags, "--rerun", "lookup", run=run, exit=1)
    assert [len(results(call)) for call in provider.model_calls] == [1, 1]

    provider.script(then=says("No."))
    playhead.change(
        "desk.py", "refund)(asked)", "refund)(asked) if 'order' in str(asked) else ['?']"
    )
    playhead.fork(*flags, run=run, exit=1)
    assert [results(call)[1:] for call in provider.model_calls] == [["?"], ["?"]]


def test_trials_that_come_to_no_model_call_give_no_rate(playhead, provider):
    run = desk(playhead, provider)

    done = playhead("fork", run, "--at", "model#3", "--reply", "Bye.", "-n", 2)

    assert "there is no rate" in done.stdout and "100%" not in done.stdout


def test_the_estimate_counts_what_a_perturbation_adds(playhead, provider):
    def priced(received):
        usage = Usage(input_tokens=len(received.body) // 4, output_tokens=5)
        return replace(careful_if_told(received), usage=usage)

    run = desk(playhead, provider, priced, priced, priced)
    provider.script(then=priced)

    done = playhead.fork("--at", "tool:lookup", "--perturb", "all", run=run)

    estimate = float(re.search(r"estimated cost \$(\d+\.\d+)", done.stderr)[1])
    assert estimate == pytest.approx(done.json["cost_usd"], rel=0.15)


def test_trials_run_as_widely_as_the_provider_lets_them_and_none_is_lost_to_its_limit(
    playhead, provider
):
    run = desk(playhead, provider)
    at_once, most, limit, lock = set(), [0], [99], threading.Lock()

    def answer(received):
        with lock:
            if len(at_once) >= limit[0]:
                return rate_limited()
            at_once.add(id(received))
            most[0] = max(most[0], len(at_once))
        if limit[0] < 99:
            time.sleep(0.3)
        elif len(provider.model_calls) > 4:  # Once the first have had a reply, all the rest start.
            wait_until(lambda: most[0] >= 6, 30)
        with lock:
            at_once.remove(id(received))
        return says("Sorry.")

    provider.script(then=answer)
    assert playhead.fork("--at", "model#2", "-n", 10, run=run).json["passed"] == 10
    assert most[0] >= 6

    limit[0] = 1  # The program does not try again, so each 429 ends it.
    provider.script(rate_limited(), then=answer)
    done = playhead.fork("--at", "model#2", "-n", 5, run=run)

    assert [done.json[key] for key in ("passed", "failed", "undecided")] == [5, 0, 0]
    assert len(playhead.runs(labels={"job": done.json["job"]})) == 5
    assert 5 < len(provider.model_calls) < 15
    assert done.stderr.count("rate limit was reached") == 1


def test_a_spent_quota_is_not_waited_for_and_repeated_trials_stay_within_max_cost(
    playhead, provider
):
    run = desk(playhead, provider)
    spent = Raw(b'{"error": {"message": "Pay.", "code": "insufficient_quota"}}', 429)
    provider.script(then=spent)
    assert "Pay." in playhead("fork", run, "--at", "model#2", "-n", 9, "-j", 1, exit=None).stderr
    assert len(provider.model_calls) == 3

    def second_call_is_refused(received):
        is_first = len(received.prompt.messages) == 2
        return calls("refund", amount=50) if is_first else rate_limited()

    provider.script(then=second_call_is_refused)
    result = playhead.fork("--at", "model#1", "-n", 2, "--max-cost", 0.00035, run=run, exit=None)
    assert result.json["stopped"] == "max_cost"
    assert len(provider.model_calls) == 7  # The fourth reply passes the limit.
