"""A project on a team's server that has one recorded run, and workers for it."""

import threading
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from experiments.agents import DESK, results
from team.machines import Machine

from harness import Playhead, Provider, calls, says
from harness.cli import wait_until
from harness.team import piece, push
from harness.witness import Witness
from playhead.archive.store import Archive
from playhead.experiments.jobs import ENDED
from playhead.workspace.location import Workspace

PROGRAM = '[[programs]]\nname = "desk*"\ncommand = "desk.py"\n'
# Each process of the program says who it is, and what it can see of the server.
SIGNED_DESK = f"""
import os
with open(os.environ["SEEN"], "a") as seen:
    print(os.getpid(), *[name for name in os.environ if "PLAYHEAD_TOKEN" in name], file=seen)
{DESK}"""


def install(playhead):
    playhead.seen = Witness()
    playhead.env["SEEN"] = playhead.seen.path
    playhead.add()
    playhead.write("desk.py", SIGNED_DESK)
    playhead.write("playhead.toml", '[tools]\nlookup = "read"\n')


@cache
def recorded(python):
    """Once for all tests."""
    provider = Provider()
    (directory := python.parents[1] / "desk").mkdir()
    playhead = Playhead(directory, python, provider)
    install(playhead)
    provider.script(calls("lookup", order="A-17"), calls("refund", amount=50), says("Refunded."))
    playhead.record("desk.py")
    provider.stop()
    return Archive.open(Workspace(str(playhead.workspace))).load(playhead.show()["id"])


def refunds(amount):
    """A model that asks for a new refund after the lookup, and then says what came of it."""
    return lambda r: says(results(r)[1]) if results(r)[1:] else calls("refund", amount=amount)


class Held:
    """A turn of the provider's script that waits to be let go."""

    def __init__(self, reply=None):
        self.reached, self.release, self._reply = threading.Event(), threading.Event(), reply

    def __call__(self, received):
        self.reached.set()
        self.release.wait(120)
        return self._reply or says("Late.")

    def wait(self):
        assert self.reached.wait(90)


class Site:
    def __init__(self, team, playhead, recording):
        self.team, self.playhead, self.run = team, playhead, recording.run.id
        self.project = team.new_project()
        self.http = team.client(team.token(self.project))
        self.admin = team.client(team.token(self.project, "admin"))
        assert push(self.http, piece(recording)) == ["stored"]
        playhead.env |= team.env(team.token(self.project))
        self.cli = Machine(playhead.workspace, team.env(team.token(self.project)))
        install(playhead)
        self._workers = []

    def start_worker(self, configuration=PROGRAM):
        name = f"w{len(self._workers) + 1}"
        self.playhead.write(f"{name}.toml", f'name = "{name}"\n{configuration}')
        with open(self.playhead.directory / f"{name}.log", "w") as log:
            worker = self.playhead.start(
                "worker", "--config", f"{name}.toml", stderr=log, stdout=log
            )
        worker.log = Path(log.name)
        self._workers.append(worker)
        return worker

    def close(self):
        for worker in self._workers:
            worker.kill()
            worker.wait()
            print(worker.log.read_text())

    def post(self, path, body=None, status=200, client=None):
        answer = (client or self.http).post(path, json=body)
        assert answer.status_code == status, answer.text
        return answer.json()

    def spec(self, fork=None, **fields):
        return {"kind": "fork", "run": self.run, "fork": fork or {"at": "model#3"}, **fields}

    def submit(self, fork=None, priority=0, **fields):
        return self.post("/v1/jobs", {"spec": self.spec(fork, **fields), "priority": priority})[
            "id"
        ]

    def job(self, job):
        return self.http.get(f"/v1/jobs/{job}").raise_for_status().json()

    def until(self, job, status):
        def reached():
            found = self.job(job)
            assert found["status"] == status or found["status"] not in ENDED, found
            return found if found["status"] == status else time.sleep(0.1)

        return wait_until(reached, 120)

    def forks(self):
        return [each for each in self.team.archive(self.project).runs() if each.parent_run]

    def audited(self):
        entries = reversed(self.admin.get("/v1/audit").json())
        return [each["action"] for each in entries if each["action"].startswith("job")]

    def programs_alive(self):
        started = self.playhead.seen.lines()
        assert started
        return [pid for pid in started if _is_alive(pid)]


@contextmanager
def site_on(team, playhead, recording):
    site = Site(team, playhead, recording)
    try:
        yield site
    finally:
        site.close()


def _is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
