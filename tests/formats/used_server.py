"""Uses a real team server a little, and keeps its database and what it answered.

It is run once for each revision of the schema:

    PYTHONPATH=tests python tests/formats/used_server.py
"""

import gzip
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
from formats.sample import RUN_ID, sample
from recordings import refund

from harness import Playhead, Provider, calls, says
from harness.postgres import Postgres, free_port
from harness.team import Team, piece, push
from playhead.archive.database import REVISIONS

HERE = Path(__file__).parent
PROJECT, DRAFT, DELETED = "shop", "d4af70000001", "de1e7ed00001"
UVICORN = ("python", "-m", "uvicorn", "agent:app")
WORKER = 'name = "staging-1"\n[[programs]]\nname = "agent.py"\ncommand = "agent.py"\n'


def model(received):
    asked = received.prompt.messages[-1].role == "user"
    return calls("lookup", order="A-17") if asked else says("It is at the harbour.")


def draft(*, ended):
    whole = refund(DRAFT)
    running = replace(whole.run, status="running", ended_at=None)
    return piece(whole) if ended else piece(replace(whole, run=running, steps=whole.steps[:2]), 2)


@contextmanager
def running(playhead, *words):
    with playhead.start(*words) as process:
        try:
            yield process
        finally:
            process.terminate()


def record(playhead):
    """The ids of a script's run and of a server's request. No path of this machine is pushed."""
    places = "|".join(map(re.escape, (str(playhead.directory), sys.prefix, sys.base_prefix)))
    settings = f"[tools]\nlookup = 'read'\n[redact]\npatterns = ['{places}']\n"
    playhead.write("playhead.toml", settings)
    shutil.copy(HERE / "agent.py", playhead.directory)
    playhead("run", "--session", "s-1", "--tag", "env=prod", "agent.py")
    script = playhead.show().id
    playhead("label", script, "verdict=wrong")
    playhead("label", script, "2", "cause=true")

    port = free_port()
    with running(playhead, "run", "--", *UVICORN, "--port", port) as web:
        next(line for line in web.stderr if "running on" in line)
        answer = httpx.post(f"http://127.0.0.1:{port}/chat", content="Is A-17 late?")
    return {"script": script, "request": answer.headers["X-Playhead-Run"]}


def queue(playhead, run):
    """The ids of a job that a worker has finished, and of one that waits."""
    fork = ("jobs", "fork", run, "--at", "model#2", "--check", "'harbour' in output", "--json")
    playhead.write("playhead-worker.toml", WORKER)
    playhead("jobs", "limit", "gpt-4o", "4")
    with running(playhead, "worker"):
        done = playhead(*fork, "-n", "2").json["id"]
    return {"done": done, "queued": playhead(*fork, "--detach").json["id"]}


def use(team, playhead, runs):
    tokens = {"admin": team.new_token(PROJECT, "admin"), "other": team.new_token("other", "reader")}
    admin = team.client(tokens["admin"])
    playhead.env |= team.env(tokens["admin"])
    for name, role in (("reader", "reader"), ("revoked", "writer")):
        tokens[name] = admin.post("/v1/tokens", json={"role": role, "name": name}).json()["token"]
    playhead("token", "revoke", "--remote", tokens["revoked"])
    playhead("push", *runs.values())
    push(admin, piece(sample()), piece(refund(DELETED)), draft(ended=False))
    playhead("admin", "delete", DELETED)
    admin.put("/v1/retention", json={"days": 36_500}).raise_for_status()
    jobs = queue(playhead, runs["script"]) if team.database.is_postgres else {}
    paths = ["/v1/project", "/v1/tokens", "/v1/retention", "/v1/audit"]
    paths += ["/v1/model-limits", f"/v1/jobs/{jobs['done']}"] if jobs else []
    answers = {path: admin.get(path).raise_for_status().json() for path in paths}
    return {"tokens": tokens, "runs": {**runs, "sample": RUN_ID}, "jobs": jobs, "answers": answers}


def keep_case(playhead, run):
    playhead("keep", run, "--name", "harbour", "--check", "'harbour' in output")
    text = (playhead.directory / "tests/cases/harbour.playhead.json").read_text()
    return text.replace(sys.executable, ".venv/bin/python")


def save(name, data):
    if not (HERE / name).exists():
        (HERE / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def main(directory, postgres):
    provider, revision = Provider(), REVISIONS[-1]
    provider.script(then=model)
    playhead = Playhead(directory, sys.executable, provider)
    runs = record(playhead)
    printed = playhead.show(runs["script"]).stdout
    save("case-of-agent-v1.json", keep_case(playhead, runs["script"]))
    databases = {"postgres": postgres.new_database(), "sqlite": f"sqlite:///{directory}/team.db"}
    for kind, url in databases.items():
        with Team(directory, url) as team:
            facts = use(team, playhead, runs) | {"printed": printed}
        save(f"team-{kind}-{revision}.json", json.dumps(facts, indent=1) + "\n")
    lines = postgres.dump(databases["postgres"])
    dump = "".join(f"{line}\n" for line in lines if line and not line.startswith("--"))
    save(f"team-postgres-{revision}.sql", dump)
    with closing(sqlite3.connect(directory / "team.db")) as database:
        database.execute("VACUUM INTO ?", [str(directory / "copy.db")])
    copy = (directory / "copy.db").read_bytes()
    save(f"team-sqlite-{revision}.db.gz", gzip.compress(copy, mtime=0))
    provider.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Postgres() as cluster:
        main(Path(scratch), cluster)
