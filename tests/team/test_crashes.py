"""Two servers on one database, with senders that try again, and a kill -9 in mid-flight."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from recordings import call, recording

from harness.cli import wait_until
from harness.postgres import Postgres
from harness.team import Team, piece
from playhead.archive.store import RunFilter

SIZES = (2, 5, 9)  # The steps in each copy of a run. The last one is final.


def copy(run_id, size):
    steps = (call("read", {"n": n}, f"{run_id} page {n}") for n in range(size))
    if size == SIZES[-1]:
        return piece(recording(run_id, *steps))
    return piece(recording(run_id, *steps, status="running", ended_at=None), size)


class Senders:
    def __init__(self, servers, project):
        token = servers[0].token(project)
        self.clients = [server.client(token) for server in servers]
        self.acknowledged, self.failures, self.enough = {}, [], threading.Event()
        self.pause = threading.Lock()

    def send(self, name):
        rng = random.Random(name)
        for batch in itertools.takewhile(lambda _: not self.enough.is_set(), itertools.count()):
            runs = [f"{name}x{batch}x{n}" for n in range(4)]
            for size in SIZES:
                body = b"".join(copy(run, size) for run in runs)
                while not self.arrives(rng.choice(self.clients), body):
                    time.sleep(0.05)
                self.acknowledged |= dict.fromkeys(runs, size)

    def arrives(self, client, body):
        with self.pause:
            pass
        try:
            answer = client.post("/v1/runs", content=body)
        except httpx.TransportError as error:
            self.failures.append(type(error))
            return False
        if answer.status_code == 503:
            self.failures.append(503)
            return False
        assert {each["state"] for each in answer.json()["runs"]} <= {"stored", "known"}
        return True

    def go_on(self):
        goal = len(self.acknowledged) + 12
        wait_until(lambda: len(self.acknowledged) >= goal, 200)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Of its own, since it is killed."""
    directory = tmp_path_factory.mktemp("crashes")
    with Postgres() as database:
        url = database.new_database()
        with Team(directory, url) as first, Team(directory, url) as second:
            yield database, first, second


@pytest.mark.parametrize("victim", ["server", "database"])
def test_a_kill_loses_no_acknowledged_step_and_doubles_none(cluster, victim):
    database, *servers = cluster
    project = servers[0].new_project()
    senders, archive = Senders(servers, project), servers[0].archive(project)

    with ThreadPoolExecutor(3) as pool:
        sending = [pool.submit(senders.send, name) for name in "abc"]
        try:
            for doomed in servers if victim == "server" else [database] * 2:
                senders.go_on()
                failed = len(senders.failures)
                doomed.kill()
                promised = dict(senders.acknowledged)
                wait_until(lambda failed=failed: len(senders.failures) > failed)
                if victim == "database":
                    assert servers[0].client().get("/healthz").status_code == 503
                with senders.pause:  # Or they would fill the time of a start with more runs.
                    doomed.start()
                    held = {run.id: run.step_count for run in archive.runs(RunFilter(limit=None))}
                assert all(held[run] >= size for run, size in promised.items())
            senders.go_on()
        finally:
            senders.enough.set()
    for each in sending:
        each.result()

    assert archive.count(RunFilter(status="ok")) == archive.count() == len(senders.acknowledged)
    for run in senders.acknowledged:
        values = [step.detail.value for step in archive.load(run).steps]
        assert values == [f"{run} page {n}" for n in range(SIZES[-1])]
    own = f"SELECT key FROM runs WHERE project = '{project}'"
    rows = database.query(servers[0].db, f"SELECT count(*) FROM steps WHERE run IN ({own})")
    assert rows == [str(SIZES[-1] * len(senders.acknowledged))]
    assert [server.client().get("/healthz").status_code for server in servers] == [200, 200]
