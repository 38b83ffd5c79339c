import contextlib
import json
import os
import subprocess
import sys
import threading

import pytest
from experiments.agents import desk, refusal, results

from harness import calls, says
from harness.cli import wait_until
from playhead.archive.store import Archive
from playhead.executor.choices import Choice
from playhead.executor.plan import ForkSpec
from playhead.experiments import trial
from playhead.experiments.jobs import LocalJobs
from playhead.experiments.preview import preview_job
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.workspace.location import Workspace


@pytest.fixture
def jobs(playhead, monkeypatch):
    monkeypatch.setattr(os, "environ", {**playhead.env, **playhead.keys})
    monkeypatch.chdir(playhead.directory)
    jobs = LocalJobs(Workspace(str(playhead.workspace)), workers=1)
    yield jobs
    jobs.close()


def until(jobs, job, status):
    state = jobs.get(job)
    while state["status"] != status:
        assert state["status"] not in ("done", "error", "cancelled"), state
        state = jobs.wait(job, state["version"], 60)
    return state


def test_a_spec_survives_json_and_a_wrong_one_is_refused():
    fork = ForkSpec(at="2", allow=("refund",), only_step=True)
    spec = JobSpec(run="r", fork=fork, trials=3, checks=("cost < 1",), max_cost=0.5, ask=True)

    assert JobSpec.from_json(json.loads(json.dumps(spec.to_json()))) == spec
    for wrong in (
        {"trials": "3"},
        {"trials": 0},
        {"fork": {"allow": "all"}},
        {"n": 1},
        {"kind": "x"},
    ):
        with pytest.raises(PlayheadError):
            JobSpec.from_json({"run": "r", **wrong})


def test_a_blocked_call_is_put_to_a_person_once_for_all_trials(playhead, provider, jobs):
    run = desk(playhead, provider)
    provider.script(
        then=lambda r: says(results(r)[1]) if results(r)[1:] else calls("refund", amount=9)
    )
    checks = ("output == 'queued'",)

    job = jobs.submit(JobSpec(run=run, fork=ForkSpec(at="3"), trials=2, checks=checks, ask=True))
    question = until(jobs, job, "waiting")["question"]
    jobs.answer(job, Choice("stub", "queued", remember=True), question["id"])
    state = until(jobs, job, "done")

    assert (question["call"], question["arguments"]) == ("refund(amount=9)", {"amount": 9})
    assert state["progress"]["done"] == state["result"]["passed"] == 2
    assert playhead.lines() == ["refund 50"]
    with pytest.raises(PlayheadError, match="not waiting"):
        jobs.answer(job, Choice("run"))


def test_the_pool_is_bounded_and_a_cancelled_job_keeps_its_trials(playhead, provider, jobs):
    run, never = desk(playhead, provider), threading.Event()
    provider.script(says("One."), lambda received: never.wait(30) and None)
    spec = JobSpec(run=run, fork=ForkSpec(at="model#3"), trials=5, parallel=1)

    first, second = jobs.submit(spec), jobs.submit(spec)
    wait_until(lambda: len(provider.model_calls) == 2)
    assert [job["status"] for job in jobs.list()] == ["queued", "running"]
    jobs.cancel(second)
    jobs.cancel(first)
    state = until(jobs, first, "cancelled")
    never.set()

    assert (state["result"]["passed"], len(state["trials"])) == (1, 1)
    assert (jobs.get(second)["status"], len(provider.model_calls)) == ("cancelled", 2)


def test_a_trial_that_ends_as_its_job_is_cancelled_counts(playhead, provider, jobs, monkeypatch):
    run, run_fork = desk(playhead, provider), trial.run_fork
    provider.script(then=says("One."))

    def then_cancel(workspace, parent, spec, run_io):
        forked = run_fork(workspace, parent, spec, run_io)
        jobs.cancel(jobs.list()[0]["id"])
        run_io.cancel.wait(30)
        return forked

    monkeypatch.setattr(trial, "run_fork", then_cancel)
    job = jobs.submit(JobSpec(run=run, fork=ForkSpec(at="model#3"), trials=5, parallel=1))
    assert until(jobs, job, "cancelled")["result"]["passed"] == 1

    with contextlib.closing(LocalJobs(Workspace(str(playhead.workspace)))) as restarted:
        again = restarted.get(job)
        with pytest.raises(PlayheadError, match="no job"):
            restarted.get("other")
    assert (again["status"], again["result"]["stopped"]) == ("cancelled", "unfinished")
    assert (again["progress"]["done"], again["progress"]["total"]) == (1, 5)


def test_a_job_whose_model_does_not_exist_ends_with_the_providers_words(playhead, provider, jobs):
    run = desk(playhead, provider)
    provider.script(then=refusal(404, "The model gpt-4p does not exist."))

    spec = JobSpec(run=run, fork=ForkSpec(model="gpt-4p"), trials=20, parallel=1)
    state = until(jobs, jobs.submit(spec), "error")

    assert "HTTP 404: The model gpt-4p does not exist." in state["error"]["message"]
    assert [each["report"] for each in state["trials"]] == [None] * 3


def test_a_preview_says_what_is_reused_and_what_it_costs(playhead, provider):
    run = desk(playhead, provider)
    view = RunView.load(Archive.open(Workspace(str(playhead.workspace))), run)

    fork = ForkSpec(at="tool:lookup", result="{}", allow=("refund",))
    preview = preview_job(view, JobSpec(run=run, fork=fork, trials=10))

    fates = [preview[key] for key in ("reused", "edited", "live", "reused_if_same")]
    assert fates == [[1], [2], [3, 5], [4]]
    assert preview["cost_usd"] == pytest.approx(10 * 2 * 0.0001)
    assert preview["writes"] == [{"target": "refund", "recorded_calls": 1}]
    assert (
        preview["command"]
        == f"playhead fork {run} --at tool:lookup --result '{{}}' --allow refund -n 10"
    )


def test_a_program_exits_while_its_job_waits_for_an_answer(playhead, provider):
    run = desk(playhead, provider)
    provider.script(then=lambda r: calls("refund", amount=9))
    host = f"""
import atexit
from playhead.experiments.jobs import LocalJobs
from playhead.experiments.spec import JobSpec
from playhead.workspace.location import Workspace

jobs = LocalJobs(Workspace({str(playhead.workspace)!r}))
atexit.register(lambda: print(jobs.get(job)["status"]))
atexit.register(jobs.close)
job = jobs.submit(JobSpec.from_json({{"run": {run!r}, "fork": {{"at": "3"}}, "ask": True}}))
while (state := jobs.get(job))["status"] in ("queued", "running"):
    jobs.wait(job, state["version"], 60)
print(state["status"])
"""
    environment = {**playhead.env, **playhead.keys}
    printed = subprocess.check_output(
        [sys.executable, "-c", host], env=environment, cwd=playhead.directory, timeout=120
    )

    assert printed.split() == [b"waiting", b"cancelled"]
    assert playhead.lines() == ["refund 50"]
