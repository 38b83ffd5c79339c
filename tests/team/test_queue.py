"""The server's side of the queue. The test speaks for the workers."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from procrastinate.schema import SchemaManager

from harness.team import Team, piece, push
from playhead.team.server import queue
from playhead.team.server.app import open_database


class Voice:
    def __init__(self, site, client=None, name="*", tags=None, allow=()):
        self._site, self._client, self.leases = site, client, {}
        offer = {"name": name, "tags": tags or {}, "allow": allow}
        introduction = {"name": "voice", "offers": [offer]}
        self.id = site.post("/v1/workers", introduction, client=client)["worker"]

    def take(self):
        beat = {"leases": list(self.leases.values()), "has_room": True}
        orders = self._site.post(f"/v1/workers/{self.id}/beats", beat, client=self._client)
        if not (assignment := orders["assignment"]):
            return None
        self.leases[assignment["job"]], self.kept = assignment["lease"], assignment["kept"]
        return assignment["job"]

    def report(self, job, status=200, **news):
        report = {"lease": self.leases[job], **news}
        self._site.post(f"/v1/jobs/{job}/reports", report, status, self._client)

    def end(self, job, how="ended", status=200):
        self.report(job, status, ending={"how": how, "stopped": None, "error": None})


def push_trial(site, desk_run, job, id, index):
    trial = {"run": id, "index": index, "arm": "", "step": 5, "outcome": "done", "checks": []}
    trial |= {"verdict": "passed", "reason": None, "report": None, "path": [], "cost_usd": 0.5}
    extra = {"trial": {"version": 1, "job": job, "spec": site.spec(), "trial": trial}}
    run = replace(desk_run.run, id=id, parent_run=site.run, labels={"job": job}, extra=extra)
    run = replace(run, started_at=time.time())
    assert push(site.http, piece(replace(desk_run, run=run))) == ["stored"]


def test_jobs_are_taken_by_priority_and_then_by_age(site):
    jobs = [site.submit(priority=priority) for priority in (0, 5, -1, 5, 0)]
    site.post(f"/v1/jobs/{jobs[4]}/cancel")
    worker = Voice(site)

    assert [worker.take() for _ in jobs] == [jobs[1], jobs[3], jobs[0], jobs[2], None]


def test_a_model_s_limit_holds_across_workers_and_server_processes(site, tmp_path):
    site.post("/v1/model-limits", {"model": "gpt-4o", "jobs": 2}, 403)
    site.post("/v1/model-limits", {"model": "gpt-4o", "jobs": 2}, client=site.admin)
    limited = [site.submit(priority=1) for _ in range(4)]
    free = site.submit({"at": "3", "model": "gpt-4o-mini"})

    with Team(tmp_path, site.team.db) as second, ThreadPoolExecutor(8) as threads:
        clients = [site.http, second.client(site.team.token(site.project))] * 4
        workers = [Voice(site, client) for client in clients]
        taken = dict(zip(threads.map(Voice.take, workers), workers, strict=True))

        assert taken.keys() == {*limited[:2], free, None}
        assert site.job(limited[2])["notes"] == [
            "It waits for gpt-4o, whose limit of jobs at once is 2."
        ]
        taken[limited[0]].end(limited[0])
        assert set(threads.map(Voice.take, workers)) == {limited[2], None}


def test_a_worker_gets_only_the_runs_that_it_has_a_program_for(site, desk_run):
    run = replace(desk_run.run, id="tagged01", tags={"team": "billing-eu"})
    push(site.http, piece(replace(desk_run, run=run)))
    plain, tagged = site.submit(), site.submit(run="tagged01")
    assert site.job(plain)["notes"] == ["No worker is running. Start one with: playhead worker"]

    worker = Voice(site, tags={"team": "billing*"})

    assert [worker.take(), worker.take()] == [tagged, None]
    assert site.job(plain)["notes"][0].startswith("No worker has a program for the run 'desk.py'")


def test_a_job_that_may_write_waits_for_the_worker_whose_policy_allows_it(site):
    strict, lenient = Voice(site), Voice(site, allow=["refund"])
    allowed, beyond = (site.submit({"at": "3", "allow": [each]}) for each in ("refund", "all"))

    assert [strict.take(), strict.take(), lenient.take()] == [beyond, None, allowed]


def test_a_server_with_no_queue_says_what_jobs_need(project):
    assert "Jobs need a server on PostgreSQL" in project.host("jobs", exit=2).stderr


def test_another_project_can_neither_see_nor_take_a_job(site):
    job, own = site.submit(), Voice(site)
    other = site.team.client(site.team.token(site.team.new_project(), "admin"))
    stranger = Voice(site, other)

    assert stranger.take() is None
    assert other.get("/v1/jobs").json() == {"jobs": []} and other.get("/api/jobs").json() == []
    assert own.take() == job
    stranger.leases = own.leases
    stranger.end(job, status=404)
    site.post(f"/v1/workers/{own.id}/beats", {"leases": [], "has_room": True}, 404, other)
    for path in (f"/v1/jobs/{job}", f"/api/jobs/{job}"):
        assert other.get(path).status_code == other.post(f"{path}/cancel").status_code == 404
    assert site.job(job)["status"] == "running"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"fork": {"program": ["evil.py"]}}, "cannot name a program"),
        ({"fork": {"model": "m", "base_url": "http://127.0.0.1:1"}}, "an address or a key"),
        ({"fork": {"model": "m", "key_env": "HOME"}}, "an address or a key"),
        ({"checks": ["checks.py:good"]}, "names code"),
        ({"run": "session:s1"}, "not a session"),
        ({"fork": {"at": "99"}}, "99"),
    ],
)
def test_a_job_that_no_worker_should_run_is_refused_at_once(site, change, words):
    refusal = site.post("/v1/jobs", {"spec": site.spec() | change, "priority": 0}, 400)

    assert words in refusal["message"]
    assert site.http.get("/v1/jobs").json() == {"jobs": []}


def test_a_lost_attempt_cannot_report_and_no_trial_counts_twice(site, desk_run):
    job, first, second = site.submit(trials=3), Voice(site), Voice(site)
    first.take()
    push_trial(site, desk_run, job, "trial001", 0)
    for _ in range(2):
        first.report(job, trial="trial001")
    push_trial(site, desk_run, job, "trial003", 2)  # It dies before it can say so.
    first.end(job, "lost")

    assert second.take() == job
    assert [trial["run"] for trial in second.kept] == ["trial001", "trial003"]
    first.report(job, 409, may_write=True)
    for id, worker, status in (("trial00z", first, 409), ("trial002", second, 200)):
        push_trial(site, desk_run, job, id, 1)
        worker.report(job, status, trial=id)
    second.end(job)
    (experiment,) = site.http.get(f"/api/runs/{site.run}/experiments").json()
    assert site.job(job)["result"]["runs"] == ["trial001", "trial002", "trial003"]
    assert experiment["result"]["runs"] == site.job(job)["result"]["runs"]


def test_a_job_that_keeps_losing_its_worker_is_left_to_a_person(site):
    job, worker = site.submit(), Voice(site)
    site.post(f"/v1/jobs/{job}/retry", status=400)

    for _ in range(3):
        assert worker.take() == job
        worker.leases.clear()  # As if the reply had not arrived.

    assert worker.take() is None
    assert "lost its worker 3 times" in site.until(job, "needs_review")["error"]["message"]
    assert queue.depths(site.team.database)["needs_review"] >= 1
    assert site.post(f"/v1/jobs/{job}/cancel")["status"] == "cancelled"


def test_a_job_goes_with_its_run(site):
    jobs, worker = [site.submit(), site.submit()], Voice(site)
    worker.take()

    site.post(
        "/v1/deletions", {"runs": [site.run], "user": None, "dry_run": False}, client=site.admin
    )

    assert site.http.get("/v1/jobs").json() == {"jobs": []}
    worker.end(jobs[0], status=404)
    assert worker.take() is None


def test_an_older_schema_of_the_queue_is_upgraded_once(postgres):
    database = open_database(url := postgres.new_database())
    *older, _, _ = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    comment = f"COMMENT ON TABLE procrastinate_jobs IS '{older[-1].stem}'"
    for script in (*(path.read_text() for path in older), comment):
        with database.writing() as tx:
            tx.driver.execute(script)
    newest = "SELECT count(*) FROM pg_proc WHERE proname = 'procrastinate_retry_job_v2'"
    assert postgres.query(url, newest) == ["0"]

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(queue.prepare, [database] * 3))

    assert postgres.query(url, newest) == ["1"]
    database.close()


def test_a_job_is_named_by_the_start_of_its_id(site):
    job = site.submit()

    assert site.post(f"/v1/jobs/{job[:5]}/cancel")["id"] == job
    assert site.admin.get("/v1/audit").json()[0]["detail"] == {"job": job}


def test_after_a_restore_an_open_job_waits_for_a_person(site, postgres, tmp_path):
    job, restored = site.submit(), postgres.new_database()
    (tmp_path / "dump.sql").write_text("\n".join(postgres.dump(site.team.db)))
    postgres.query(restored, f"\\i {tmp_path / 'dump.sql'}")

    with Team(tmp_path, restored) as server:
        client = server.client(site.team.token(site.project))
        worker = Voice(site, client)
        assert worker.take() is None
        assert client.get(f"/v1/jobs/{job}").json()["status"] == "needs_review"

        site.post(f"/v1/jobs/{job}/retry", client=client)

        assert worker.take() == job
