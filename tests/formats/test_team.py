"""A team's database of each revision opens whole, in a real server."""

import gzip
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from formats.sample import sample
from formats.test_samples import comparable
from formats.used_server import DELETED, DRAFT, PROJECT, draft
from recordings import refund
from team.machines import Machine

from harness.cli import wait_until
from harness.postgres import binaries
from harness.team import Team, piece, push
from playhead.archive.database import REVISIONS
from playhead.archive.store import Archive

HERE = Path(__file__).parent


def restored(kind, revision, request, directory):
    if kind == "sqlite":
        packed = (HERE / f"team-sqlite-{revision}.db.gz").read_bytes()
        (directory / "team.db").write_bytes(gzip.decompress(packed))
        return f"sqlite:///{directory}/team.db"
    url = request.getfixturevalue("postgres").new_database()
    psql = [binaries() / "psql", "-Xq1", "-v", "ON_ERROR_STOP=1", "-d", url]
    subprocess.run([*psql, "-f", HERE / f"team-postgres-{revision}.sql"], check=True)
    return url


def as_far_as(old, new):
    """`new` without the keys that later releases have added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in new if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def check_access(team, then):
    tokens = then["tokens"]
    answers = {name: team.client(token).get("/v1/project") for name, token in tokens.items()}
    assert answers.pop("revoked").status_code == 401
    assert {name: (a.json()["project"], a.json()["role"]) for name, a in answers.items()} == {
        "admin": ("shop", "admin"),
        "reader": ("shop", "reader"),
        "other": ("other", "reader"),
    }
    assert team.client(tokens["other"]).get("/api/runs").json()["runs"] == []


def check_search(admin, runs, trials):
    def found(**filters):
        return {run["id"] for run in admin.get("/api/runs", params=filters).json()["runs"]}

    assert found() == {*runs.values(), *trials, DRAFT}
    assert found(text='"seen at the harb"') == {runs["script"], runs["request"], *trials}
    assert found(text='"harbour the at"') == set()
    assert found(text="harbour seen") == found(text='"seen at the harb"')
    assert found(text="退款", tool="refund", model="gpt-4o", tag="env=test") == {runs["sample"]}
    assert found(label="verdict=wrong", session="s-1") == {runs["script"]}


def check_jobs(admin, laptop, then):
    jobs = then["jobs"]
    (experiment,) = admin.get(f"/api/runs/{then['runs']['script']}/experiments").json()
    result = then["answers"][f"/v1/jobs/{jobs['done']}"]["result"]
    assert as_far_as(result, experiment["result"]) == result  # From its trials' own runs.
    assert laptop("jobs", "show", jobs["queued"], "--json").json["status"] == "queued"
    assert admin.post(f"/v1/jobs/{jobs['queued']}/cancel").json()["status"] == "cancelled"
    spec = {"kind": "fork", "run": then["runs"]["script"], "fork": {"at": "model#2"}}
    assert admin.post("/v1/jobs", json={"spec": spec, "priority": 0}).json()["status"] == "queued"


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_a_teams_database_of_each_revision_opens_whole(kind, revision, request, playhead, tmp_path):
    then = json.loads((HERE / f"team-{kind}-{revision}.json").read_text())
    runs, done = then["runs"], then["answers"].get(f"/v1/jobs/{then['jobs'].get('done')}")

    with Team(tmp_path, restored(kind, revision, request, tmp_path)) as team:
        admin = team.client(then["tokens"]["admin"])
        laptop = Machine(playhead.workspace, team.env(then["tokens"]["reader"]))
        wait_until(lambda: not Archive(team.database, None, project=PROJECT).outdated())
        now = {path: admin.get(path).json() for path in then["answers"]}
        assert as_far_as(then["answers"], now) == then["answers"]
        check_access(team, then)
        check_search(admin, runs, done["result"]["runs"] if done else [])
        states = push(admin, draft(ended=True), piece(sample()), piece(refund(DELETED)))
        assert states == ["stored", "known", "deleted"]
        laptop("pull", *runs.values())
        if done:
            check_jobs(admin, laptop, then)

    pulled = laptop.archive.load(runs["sample"])
    assert comparable(replace(pulled, run=replace(pulled.run, imported=None))) == comparable(
        sample()
    )
    assert laptop("show", runs["script"], "2", "--json").json["labels"] == {"cause": True}
    if kind == "postgres":  # Both hold the same runs.
        shutil.copy(HERE / "agent.py", playhead.directory)
        playhead.write("playhead.toml", '[tools]\nlookup = "read"\n')
        script = playhead.replay("--json", "agent.py", run=runs["script"]).json
        faithful = {"status": "faithful", "exit_code": 0, "divergence": None}
        assert script.items() >= {**faithful, "stdout": then["printed"]}.items()
        playhead.replay("agent:app", run=runs["request"])
