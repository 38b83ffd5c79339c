"""The stream of changes. What changes here is written by another `Archive`, as on a team server."""

import json
import threading

import httpx
import pytest
import recordings as made
import uvicorn

from playhead.archive.store import Archive
from playhead.server import events as changes
from playhead.server.access import Access
from playhead.server.app import create_app
from playhead.server.local import listen
from playhead.workspace.location import Workspace
from server.driving import served


def events(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(str(tmp_path / ".playhead"))


@pytest.fixture
def anns_api(workspace):
    access = Access(archive=Archive.open(workspace), may_see=lambda run: run.user == "ann")
    server = uvicorn.Server(uvicorn.Config(create_app(lambda: access), log_level="error"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api/"
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as api:
            yield api
        server.should_exit = True
        thread.join()


def test_it_tells_only_of_runs_that_may_be_seen_and_then_ends(anns_api, workspace, monkeypatch):
    monkeypatch.setattr(changes, "MOUNTED_LIFETIME", 1.5)
    elsewhere = Archive.open(workspace)
    topics = {"watch": ["runs", "runs/bobs", "runs/never", "jobs"]}
    with anns_api.stream("GET", "events", params=topics) as response:
        told = events(response)
        before = {(event := next(told))["topic"]: event["mark"] for _ in range(4)}
        elsewhere.add(made.refund("bobs", user="bob"))
        assert list(told) == []
    assert before["runs/bobs"] == before["runs/never"]

    monkeypatch.setattr(changes, "MOUNTED_LIFETIME", 60)
    with anns_api.stream("GET", "events", params={"watch": "runs"}) as response:
        told = events(response)
        assert next(told)["mark"] == before["runs"]
        elsewhere.add(made.refund("anns", user="ann"))
        assert next(told)["mark"] != before["runs"]


def test_a_topic_that_does_not_exist_is_refused(anns_api):
    refusal = anns_api.get("events?watch=weather")
    assert (refusal.status_code, refusal.json()["message"]) == (
        422,
        "There is no topic 'weather' to watch.",
    )


def test_an_open_stream_ends_cleanly_when_the_server_stops(playhead):
    with (
        served(playhead) as server,
        server.api() as api,
        api.stream("GET", "events?watch=runs") as response,
    ):
        told = events(response)
        next(told)
        server.process.terminate()
        assert list(told) == []  # One that is cut off raises.
