"""What the server does with what is sent to it."""

import http.client
import random
import socket
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest
from recordings import call, recording, refund

from harness.team import Team, piece, push
from playhead.importers import playhead_runs
from playhead.importers.source import Source
from playhead.journal.frames import pack_frame
from playhead.journal.recordings import write_recording
from playhead.team.server import maintenance
from playhead.team.server.limits import MOST_BYTES


@pytest.fixture(params=["team", "pg_team"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def client(server):
    return server.client(server.token(server.new_project()))


def listed(client, **query):
    return [
        (run["id"], run["status"]) for run in client.get("/api/runs", params=query).json()["runs"]
    ]


def test_a_pushed_run_is_found_shown_and_pulled_whole(client):
    made = refund("r1", session="nul \x00, lone \ud83d")

    assert push(client, piece(made), piece(made)) == ["stored", "known"]

    assert listed(client, text="went missing", tool="lookup_order") == [("r1", "ok")]
    assert client.get("/api/runs/r1/steps/2").json()["output"] == {"status": "lost"}
    (pulled,) = playhead_runs.read(Source(client.get("/v1/runs/r1").content, "r1"))
    pulled = replace(pulled, run=replace(pulled.run, imported=None))
    assert write_recording(pulled) == write_recording(made)


def test_a_run_shows_as_running_until_its_last_copy(client):
    early = recording("r1", call("find", status="incomplete"), status="running", ended_at=None)

    assert push(client, piece(early, 1)) == ["stored"]
    assert listed(client) == [("r1", "running")]
    assert push(client, piece(refund("r1")), piece(early, 2)) == ["stored", "known"]
    assert listed(client) == [("r1", "ok")]


def test_labels_for_a_run_that_is_not_there_make_no_run(client):
    assert push(client, piece(recording("r1", labels={"stars": 1}), 0)) == ["known"]
    assert listed(client) == []


def test_a_large_run_comes_in_pieces_that_may_repeat_or_be_early(client):
    made = recording("r1", call("read", {}, random.Random(0).randbytes(4000).hex()))

    def have(start, end):
        (answer,) = client.post("/v1/runs", content=piece(made, None, start, end)).json()["runs"]
        return answer["have"] if answer["state"] == "partial" else answer["state"]

    sent = [(0, 0), (0, 1000), (0, 1000), (2000, 3000), (500, 1500), (1500, None)]
    assert [have(*span) for span in sent] == [0, 1000, 1000, 1000, 1500, "stored"]
    assert client.get("/api/runs/r1/steps/1").json()["output"] == made.steps[0].detail.value


def test_the_same_content_in_another_project_reveals_nothing(server, client):
    made, other = refund("r1"), server.client(server.token(server.new_project()))
    assert push(client, piece(made, None, 0, 300)) == ["partial"]

    (answer,) = other.post("/v1/runs", content=piece(made, None, 300)).json()["runs"]

    assert (answer["state"], answer["have"]) == ("partial", 0)
    assert push(client, piece(made, None, 300)) == push(other, piece(made)) == ["stored"]


def test_an_abandoned_upload_takes_no_other_projects_pieces_with_it(server, client):
    made, gone = refund("r1"), server.new_project()
    quitter = server.client(server.token(gone))
    assert push(quitter, piece(made, end=100)) == push(client, piece(made, end=100)) == ["partial"]
    with server.database.writing() as tx:
        tx.run("UPDATE uploads SET at = 0 WHERE project = ?", gone)

    maintenance.drop_abandoned_uploads(server.database)

    assert push(quitter, piece(made, start=100)) == ["partial"]
    assert push(client, piece(made, start=100)) == ["stored"]


def test_a_bad_run_is_refused_with_its_cause_and_holds_up_no_other(client):
    twins = recording("twins", call("a", id="s"), call("b", id="s"))
    twins = replace(twins, run=replace(twins.run, exit_code="x"))
    fake = {"run": "fake", "digest": "0" * 64, "size": 3, "start": 0, "extent": None}
    sent = [piece(refund("r1")), piece(twins), pack_frame(fake, b"abc"), piece(refund("r2"))]

    answers = client.post("/v1/runs", content=b"".join(sent)).json()["runs"]

    assert [each["state"] for each in answers] == ["stored", "refused", "refused", "stored"]
    assert "exit_code" in answers[1]["message"] and "digest" in answers[2]["message"]


def test_a_run_that_the_database_cannot_hold_holds_up_no_other(pg_team):
    client = pg_team.client(pg_team.token(pg_team.new_project()))
    name = random.Random(0).randbytes(9000).hex()
    odd = recording("odd", call("a", extra={"labels": {name: 1}}))

    assert push(client, piece(refund("r1")), piece(odd)) == ["stored", "refused"]
    assert listed(client) == [("r1", "ok")]


@pytest.mark.parametrize("tail", [b"x", b"x" * 100, pack_frame({"run": "r2"}), pack_frame([])])
def test_a_request_that_cannot_be_read_stores_nothing(team, tail):
    client = team.client(team.token(team.new_project()))

    answer = client.post("/v1/runs", content=piece(refund("r1")) + tail)

    assert answer.status_code == 400 and "cannot be read" in answer.json()["message"]
    assert listed(client) == []


EXPORTS = """
import sys
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

exporter = OTLPSpanExporter(sys.argv[1], headers={"Authorization": sys.argv[2]})
tracers = TracerProvider()
tracers.add_span_processor(SimpleSpanProcessor(exporter))
tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weigh"}
tracer = tracers.get_tracer("test")
with tracer.start_as_current_span("job"), tracer.start_as_current_span("w", attributes=tool):
    pass
"""


def test_spans_from_a_real_exporter_go_to_the_tokens_project(server, client):
    # Not in this process: a tracer starts a thread in each forked child, which keeps later tests'
    # children out of a user namespace.
    where = (f"{server.url}/v1/traces", client.headers["Authorization"])
    subprocess.run([sys.executable, "-c", EXPORTS, *where], check=True, env={})

    assert [status for _, status in listed(client, tool="weigh")] == ["ok"]
    assert listed(server.client(server.token(server.new_project()))) == []


def test_an_oversized_request_is_refused_before_its_body_is_sent(team):
    host, port = team.url.removeprefix("http://").split(":")
    with socket.create_connection((host, int(port)), 60) as connection:
        head = f"POST /v1/runs HTTP/1.1\r\nHost: x\r\nContent-Length: {MOST_BYTES + 1}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("path", ["/v1/runs", "/v1/traces", "/api/sign-in"])
def test_so_is_one_that_does_not_say_its_size(team, path):
    client = team.client(team.token(team.new_project()))

    answer = client.post(path, content=(b" " * (1 << 20) for _ in range(9)))

    assert answer.status_code == 413 and "8 MiB" in answer.json()["message"]


def test_too_many_pieces_are_refused(team):
    client = team.client(team.token(team.new_project()))

    assert client.post("/v1/runs", content=piece(refund("r1")) * 501).status_code == 413
    assert listed(client) == []


def test_one_token_that_asks_too_often_is_told_when_to_come_back(tmp_path):
    with Team(tmp_path, f"sqlite:///{tmp_path}/team.db", "--rate", 1) as server:
        eager, calm = (server.client(server.new_token("p")) for _ in range(2))
        answers = (eager.get("/v1/project") for _ in range(1000))

        refused = next(answer for answer in answers if answer.status_code != 200)

        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert calm.get("/v1/project").status_code == 200


def test_an_idle_connection_outlasts_the_five_seconds_that_a_sender_keeps_it(team):
    with closing(http.client.HTTPConnection(team.url.removeprefix("http://"))) as connection:
        for pause in (0, 5.5):
            time.sleep(pause)
            connection.request("GET", "/healthz")
            with connection.getresponse() as response:
                assert (response.status, bool(response.read())) == (200, True)
