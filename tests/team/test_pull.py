from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from recordings import refund
from team.machines import elsewhere, ids_in, large

from harness import calls, says
from harness.cli import outline, wait_until
from harness.provider import Raw
from harness.servers import run_of, serving
from playhead.model.runs import Program
from playhead.team.client.http import Server
from playhead.team.client.push import push

BOB = "bob@example.com"
APP = """\
import json, os, chat

OWNER = chat.client.get(os.environ["PROVIDER"] + "/config").json()["owner"]


async def app(scope, receive, send):
    if scope["type"] == "http":
        asked = json.loads((await receive())["body"])
        reply = chat.ask(f"From {asked['from']} to {OWNER}")
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": reply.encode()})
"""


def test_a_pulled_run_replays_and_forks_once_the_program_is_named(project, playhead, provider):
    playhead.env |= project.env
    laptop = elsewhere(playhead)
    laptop.add("mailer.py")
    provider.script(calls("find_customer", email=BOB), says(f"Found {BOB}."))
    playhead.record("mailer.py", BOB)
    project.host("push", "last", PLAYHEAD_DIR=str(playhead.workspace), HOME=playhead.env["HOME"])

    assert "Pulled run" in laptop("pull", "last").stderr

    assert "will not choose what to start" in laptop.replay(exit=2).stderr
    assert laptop.replay("mailer.py", "ann@example.org").stdout.startswith("Found [REDACTED-email-")
    provider.script(says("Again."))
    fork = laptop.fork("--at", "model#2", "mailer.py", "ann@example.org").json
    assert outline(fork) == ["model recorded", "tool:find_customer recorded", "model"]


@pytest.mark.parametrize("how", [("last",), ("--follow", "--once")], ids=["push", "shipper"])
def test_a_request_brings_the_start_up_that_its_replay_needs(project, playhead, provider, how):
    provider.services["/config"] = Raw(b'{"owner": "owner@example.com"}')
    provider.script(says("Passed on."))
    playhead.add()
    playhead.write("app.py", APP)
    with serving(playhead, "python -m uvicorn app:app --port {port} --lifespan off") as site:
        run_id = run_of(site.post("/", json={"from": BOB}))
        wait_until(lambda: not playhead.runs(status="running"))
        project.host("push", *how, PLAYHEAD_DIR=str(playhead.workspace))
    provider.received.clear()
    laptop = elsewhere(playhead)
    laptop.add()
    laptop.write("app.py", APP)

    project.laptop("pull", run_id, PLAYHEAD_DIR=str(laptop.workspace))

    assert "faithful" in laptop.replay("app:app").stderr
    assert (provider.received, project.ids, len(laptop.runs())) == ([], [run_id], 1)
    assert b"owner@example.com" not in project.everything_stored()


@pytest.mark.parametrize(
    "how", [("t2",), ("--follow", "--once", "--sample", "0")], ids=["push", "shipper"]
)
def test_an_action_brings_the_earlier_ones_that_it_builds_on(project, how):
    def action(run_id, *earlier, **fields):
        entry = {"kind": "request", "protocol": "streamlit", "request": {}, "earlier": [*earlier]}
        entry["start_up"] = {"run": "", "strand": ""}
        program = Program(command=("streamlit",), cwd="/app", entry=entry)
        project.host.recorded(refund(run_id, session="s", program=program, **fields))

    action("t0")
    action("t1", "t0")
    project.host("push", "--follow", "--once", "--sample", "0")
    action("t2", "t0", "t1", status="error")
    action("t3", "t0", "t1", "t2")

    project.host("push", *how)
    pulled = project.laptop("pull", "t2")

    assert "lacks" not in pulled.stderr and sorted(project.ids) == ["t0", "t1", "t2"]
    assert all(map(project.laptop.archive.unlisted, ("t0", "t1", "t2")))


def test_pulling_again_doubles_nothing_and_brings_new_labels(project):
    turns = refund("t1", session="s"), refund("t2", session="s"), refund("f1", parent_run="t2")
    push(Server(*project.env.values()), [*turns, refund("other")])

    project.laptop("pull", "t2")
    project.archive.label("t2", None, {"stars": 1})
    pulled = project.laptop("pull", "session:s", "--forks", "--json").json["runs"]

    states = {run["id"]: run["state"] for run in pulled}
    assert states == {"t1": "stored", "t2": "known", "f1": "stored"}
    assert ids_in(project.laptop.archive) == ["f1", "t1", "t2"]
    assert project.laptop.archive.summary("t2").labels == {"stars": 1}
    assert "no run 'nope'" in project.laptop("pull", "nope", exit=2).stderr


def test_a_pull_takes_nothing_from_the_unredacted_original(project):
    project.host.recorded(refund("a1", stdout=BOB))
    project.host("label", "a1", f"note=Ask {BOB}")
    project.host("push", "a1")
    project.archive.label("a1", None, {"stars": 1})

    project.host("pull", "a1")

    stored = project.host.archive.stored("a1")
    assert stored.summary.labels == {"note": f"Ask {BOB}", "stars": 1}
    assert (stored.recording.stdout, stored.recording.run.imported) == (BOB, None)


def test_a_copy_from_before_the_end_is_replaced_and_never_ends_the_run(project):
    whole, server = refund("a1"), Server(*project.env.values())
    begun = replace(whole, steps=whole.steps[:1], run=replace(whole.run, status="running"))
    push(server, [begun])

    project.host("pull", "a1")
    assert project.host.archive.summary("a1").status == "running"
    project.host("push", "a1")
    project.host.ship()
    assert project.archive.summary("a1").status == "running"

    push(server, [whole])
    project.host("pull", "a1")
    pulled = project.host.archive.summary("a1")
    assert (pulled.status, pulled.step_count) == ("ok", 3)


def test_a_pull_that_was_cut_off_goes_on_in_the_middle_of_a_run(project):
    push(Server(*project.env.values()), [large("big")])

    def cut_off(request, forward):
        answer = forward()
        return httpx.Response(200, headers=answer.headers, content=answer.content[:1_500_000])

    project.relay.meddle = cut_off
    assert "did not answer" in project.laptop("pull", "big", exit=2).stderr
    project.relay.behave()
    project.laptop("pull", "big")

    rest = project.relay.answers[-1]
    assert rest.headers["content-range"].startswith("bytes 1499999-")
    assert project.laptop.archive.load("big").steps[0].detail == large("big").steps[0].detail
    assert not list(Path(project.laptop.workspace.path, "downloads").iterdir())


def test_a_copy_that_was_altered_on_its_way_is_not_kept(project):
    push(Server(*project.env.values()), [refund("a1")])

    def altered(request, forward):
        answer = forward()
        if "etag" not in answer.headers:
            return answer
        return httpx.Response(200, headers=answer.headers, content=answer.content[:-1] + b"?")

    project.relay.meddle = altered
    assert "altered" in project.laptop("pull", "a1", exit=2).stderr
    assert ids_in(project.laptop.archive) == []
    project.relay.behave()
    project.laptop("pull", "a1")
    assert ids_in(project.laptop.archive) == ["a1"]
