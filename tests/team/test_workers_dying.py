"""A worker, the server or the database goes away in the middle of a job."""

import signal
import time

import pytest
from team.working import PROGRAM, Held, recorded, refunds, site_on

from harness import calls, says
from harness.cli import wait_until
from harness.postgres import Postgres
from harness.team import Team

PATIENCE = 4


@pytest.fixture(scope="module")
def cluster():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def impatient(cluster, tmp_path_factory):
    env = {"PLAYHEAD_WORKER_PATIENCE": str(PATIENCE)}
    with Team(tmp_path_factory.mktemp("team"), cluster.new_database(), env=env) as team:
        yield team


@pytest.fixture
def site(impatient, playhead, agent_python):
    with site_on(impatient, playhead, recorded(agent_python)) as site:
        yield site


def test_a_killed_worker_s_job_is_retried_only_if_it_could_not_write(site, playhead, provider):
    configuration = PROGRAM + 'allow = ["refund"]'
    worker = site.start_worker(configuration)
    provider.script(says("One."), reading := Held(), calls("refund", amount=9), writing := Held())
    reads = site.submit(trials=2, parallel=1)
    reading.wait()
    first = site.job(reads)["trials"]
    writes = site.submit({"at": "3", "allow": ["refund"]})
    writing.wait()

    worker.kill()
    wait_until(lambda: not site.programs_alive())
    provider.script(then=says("Two."))
    site.start_worker(configuration)
    retried, marked = site.until(reads, "done"), site.until(writes, "needs_review")

    assert (retried["attempts"], retried["trials"][:1]) == (2, first)
    assert [trial["index"] for trial in retried["trials"]] == [0, 1]
    assert sorted(run.id for run in site.forks()) == sorted(retried["result"]["runs"])
    assert (len(provider.model_calls), playhead.lines()) == (1, ["refund 9"])
    assert f"playhead jobs retry {writes}" in marked["error"]["hint"]
    assert "while the job could write" in site.cli("jobs", "show", writes).stdout

    provider.script(then=refunds(8))
    site.cli("jobs", "retry", writes)

    assert site.until(writes, "done")["result"]["passed"] == 1
    assert playhead.lines() == ["refund 9", "refund 8"]
    assert site.audited()[-1] == "job.retry"


def test_a_worker_that_was_taken_for_dead_stops_its_trials(site, provider):
    worker = site.start_worker()
    provider.script(held := Held(), then=says("Again."))
    job = site.submit()
    held.wait()

    worker.send_signal(signal.SIGSTOP)
    site.until(job, "queued")
    worker.send_signal(signal.SIGCONT)
    done = site.until(job, "done")

    assert not site.programs_alive()
    assert [run.id for run in site.forks()] == done["result"]["runs"]
    assert "took this worker for dead" in worker.log.read_text()


def test_an_outage_of_the_database_and_the_server_fails_no_job(site, cluster, playhead, provider):
    site.start_worker(PROGRAM + 'allow = ["refund"]')
    provider.script(calls("refund", amount=9), held := Held(), then=refunds(8))
    job = site.submit({"at": "3", "allow": ["refund"]}, trials=2)
    held.wait()

    cluster.kill()
    held.release.set()
    time.sleep(PATIENCE + 1)
    site.team.kill()
    assert playhead.lines() == ["refund 9"]  # No trial starts until the last is acknowledged.
    cluster.start()
    site.team.start()
    done = site.until(job, "done")

    assert (done["attempts"], done["result"]["passed"], len(site.forks())) == (1, 2, 2)
    assert playhead.lines() == ["refund 9", "refund 8"]
