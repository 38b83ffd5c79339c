"""The shipper as production runs it: a process of its own, beside an agent."""

import subprocess
import sys
import threading

import httpx
import pytest
from recordings import leave_journal, refund
from team.machines import shipping

from harness import says
from harness.cli import wait_until
from playhead.workspace.location import Workspace

AGENT = """\
import sys, playhead, chat

for line in sys.stdin:
    with playhead.record("turn") as run:
        chat.ask(line)
        if "wait" in line:
            print(run.id, flush=True)
            chat.ask(sys.stdin.readline())
    print(run.id, flush=True)
"""


@pytest.fixture
def project(project, playhead):
    playhead.env |= project.env
    return project


@pytest.fixture
def agent(playhead, provider):
    """`agent(text)` has one turn recorded, and gives the run's id."""
    playhead.add()
    playhead.write("agent.py", AGENT)
    provider.script(then=says("Hello."))
    options = {"command": (sys.executable,), "stdin": subprocess.PIPE, "stderr": None}
    with playhead.start("agent.py", **options) as process:

        def turn(text="Hi"):
            print(text, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield turn
        process.kill()


def steps_by_run(project):
    return {run.id: run.step_count for run in project.archive.runs() if run.status == "ok"}


def test_a_slow_or_absent_server_holds_up_no_agent_and_all_arrives_once(project, playhead, agent):
    is_stuck, may_go_on, tries = threading.Event(), threading.Event(), []

    def stuck(request, forward):
        is_stuck.set()
        may_go_on.wait()

    with shipping(playhead) as shipper:
        ids = [agent()]
        wait_until(lambda: project.ids == ids)

        project.relay.meddle = stuck
        ids.append(agent())
        assert is_stuck.wait(60)
        ids += (agent() for _ in range(5))  # Each would hang here if it waited for the server.
        project.relay.meddle = lambda *_: tries.append(1) or httpx.Response(503)
        may_go_on.set()
        ids += (agent() for _ in range(5))
        wait_until(lambda: len(tries) > 5)
        project.relay.behave()

        wait_until(lambda: "Sending again" in shipper.said())
        wait_until(lambda: len(project.ids) == 12)
        assert shipper.said().count("Runs wait on this disk") == 1
    assert steps_by_run(project) == dict.fromkeys(ids, 1)
    assert project.sent() == sorted(ids)


def test_a_long_run_shows_while_it_runs_and_later_labels_follow(project, playhead, agent):
    with shipping(playhead) as shipper:
        run_id = agent("wait")
        wait_until(lambda: project.ids == [run_id])
        assert project.archive.summary(run_id).status == "running"
        agent()
        wait_until(lambda: steps_by_run(project) == {run_id: 2})
        project.host("label", run_id, "stars=5", PLAYHEAD_DIR=str(playhead.workspace))
        wait_until(lambda: project.archive.summary(run_id).labels == {"stars": 5})

        is_stuck, may_go_on = threading.Event(), threading.Event()
        project.relay.meddle = lambda *_: is_stuck.set() or (may_go_on.wait() and None)
        agent()
        assert is_stuck.wait(60)
        shipper.terminate()
        assert shipper.wait(30) == 0  # With a request that nobody answers.
        may_go_on.set()
        assert "In all: 1 run sent" in shipper.said()


@pytest.mark.parametrize("flags", [(), ("--delete",)], ids=["keeping", "deleting"])
def test_a_second_shipper_takes_over_from_one_killed_in_mid_flight(project, playhead, flags):
    workspace, ids = Workspace(str(playhead.workspace)), [f"run{n}" for n in range(6)]
    is_stored, is_killed = threading.Event(), threading.Event()

    def unacknowledged(request, forward):
        answer = forward()
        if request.content:
            is_stored.set()
            is_killed.wait()
        return answer

    project.relay.meddle = unacknowledged
    for run_id in ids[:3]:
        leave_journal(workspace, refund(run_id))
    with shipping(playhead, *flags) as first:
        assert is_stored.wait(60)
        with shipping(playhead, *flags) as second:
            wait_until(lambda: "Another shipper" in second.said())
            for run_id in ids[3:]:
                leave_journal(workspace, refund(run_id))
            first.kill()
            is_killed.set()
            wait_until(lambda: not list(playhead.workspace.glob("journals/*")))

    assert steps_by_run(project) == dict.fromkeys(ids, 3)
    assert len(playhead.runs()) == (0 if flags else 6)


def test_a_revoked_token_ends_it_and_the_run_stays(project, playhead, team):
    workspace = Workspace(str(playhead.workspace))
    with shipping(playhead, "--delete") as shipper:
        wait_until(lambda: "Sending" in shipper.said())
        with team.client(team.token(project.name, "admin")) as admin:
            (writer,) = (t for t in admin.get("/v1/tokens").json() if t["role"] == "writer")
            admin.delete(f"/v1/tokens/{writer['id']}").raise_for_status()
        leave_journal(workspace, refund("a1"))

        assert shipper.wait(60) == 2
        assert "revoked" in shipper.said() and "Set PLAYHEAD_TOKEN" in shipper.said()
    assert (project.ids, len(playhead.runs())) == ([], 1)
