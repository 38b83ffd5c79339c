"""Tokens, signing in, deletion, retention and the audit log."""

import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from recordings import call, recording, refund
from team.machines import Machine

from harness.cli import wait_until
from harness.team import piece, push
from playhead.archive.store import RunFilter


@pytest.fixture
def cli(tmp_path):
    return Machine(tmp_path / "workspace", {})


@pytest.fixture
def project(pg_team, cli):
    name = pg_team.new_project()
    cli.env |= pg_team.env(pg_team.token(name, "admin"))
    return name


@pytest.fixture
def admin(pg_team, project):
    return pg_team.client(pg_team.token(project, "admin"))


def ids(client):
    return [run["id"] for run in client.get("/api/runs").json()["runs"]]


def test_with_no_db_a_token_made_in_a_project_opens_the_server_there(playhead):
    token = playhead("token", "create", "--project", "shop", "--role", "reader").stdout.strip()

    with playhead.start("serve", "--port", 0) as server:
        try:
            url = server.stdout.readline().strip()
            headers = {"Authorization": f"Bearer {token}"}
            answer = httpx.get(f"{url}/v1/project", headers=headers, trust_env=False, timeout=60)
        finally:
            server.terminate()

    assert url.startswith("http://127.0.0.1:")
    assert answer.json() == {"project": "shop", "role": "reader"}
    assert token.rpartition("_")[2].encode() not in playhead.stored_bytes()


def test_a_token_is_stored_hashed_and_stops_working_when_revoked(pg_team, cli, postgres):
    cli.env["PLAYHEAD_DB"] = pg_team.db
    made = cli("token", "create", "--project", "a b", "--role", "writer", "--json").json
    client = pg_team.client(made["token"])
    assert client.get("/v1/project").json() == {"project": "a b", "role": "writer"}

    assert made["token"] not in cli("token", "revoke", made["token"]).stderr

    assert client.get("/v1/project").status_code == 401
    (listed,) = cli("token", "list", "--project", "a b", "--json").json
    assert listed["revoked_at"] and "token" not in listed
    secret, dump = made["token"].rpartition("_")[2], "".join(postgres.dump(pg_team.db))
    assert secret not in dump and secret.encode().hex() not in dump


def test_an_admin_makes_tokens_from_anywhere_for_that_project_only(cli, pg_team, project):
    token = cli("token", "create", "--remote", "--role", "reader").stdout.strip()
    refused = cli("token", "create", "--remote", "--role", "admin", "--project", "x", exit=2)

    assert pg_team.client(token).get("/v1/project").json() == {"project": project, "role": "reader"}
    assert "not for x" in refused.stderr


@pytest.mark.parametrize(
    ("db", "cause"),
    [
        ("mysql://u:hunter2@127.0.0.1/x", "PostgreSQL or SQLite"),
        ("postgresql://u:hunter2%zz@127.0.0.1/x", "%25"),
        ("postgresql://u:hunter2@127.0.0.1:{port}/missing", "missing"),
    ],
)
def test_a_bad_database_is_named_without_its_password(cli, postgres, db, cause):
    done = cli("token", "list", "--db", db.format(port=postgres.port), exit=2)

    assert cause in done.stderr and "hunter2" not in done.stderr


def test_signing_in_gives_a_cookie_that_scripts_and_other_sites_cannot_use(pg_team, project):
    browser, token = pg_team.client(), pg_team.token(project, "reader")
    assert browser.post("/api/sign-in", json={"token": "wrong"}).status_code == 401
    assert browser.get("/api/sign-in").json() == {"project": None, "role": None}

    answer = browser.post("/api/sign-in", json={"token": f" {token}\n"})

    assert {"HttpOnly", "SameSite=strict"} <= set(answer.headers["Set-Cookie"].split("; "))
    assert browser.get("/api/sign-in").json() == {"project": project, "role": "reader"}
    assert browser.get("/api/runs", headers={"Origin": pg_team.url}).status_code == 200
    for other in ("http://127.0.0.1:1", "null", "http://["):
        assert browser.get("/api/runs", headers={"Origin": other}).status_code == 403
    browser.delete("/api/sign-in")
    assert browser.get("/api/runs").status_code == 401


def test_behind_tls_the_cookie_is_secure(pg_team, project):
    proxy = {"Host": "ph.test", "Origin": "https://ph.test", "X-Forwarded-Proto": "https"}
    body = {"token": pg_team.token(project, "reader")}

    answer = pg_team.client().post("/api/sign-in", json=body, headers=proxy)

    assert "Secure" in answer.headers["Set-Cookie"].split("; ")


def test_deleting_takes_a_users_runs_and_their_forks_and_is_logged(cli, admin, pg_team, postgres):
    theirs = recording("r1", call("find", {}, "zqxjprivate"), user="u1")
    push(admin, piece(theirs), piece(recording("f1", parent_run="r1")), piece(refund("r2")))
    assert admin.get("/v1/runs/r1").status_code == 200

    assert cli("admin", "delete", "--user", "u1", "--dry-run").stdout.split() == ["r1", "f1"]
    assert "No run has the user" in cli("admin", "delete", "--user", "u9", exit=2).stderr
    assert len(ids(admin)) == 3
    cli("admin", "delete", "--user", "u1")

    assert ids(admin) == ["r2"]
    assert "zqxjprivate" not in "".join(postgres.dump(pg_team.db))
    deletion, export, _ = cli("admin", "audit", "--json").json
    assert (deletion["action"], sorted(deletion["detail"]["runs"])) == ("delete", ["f1", "r1"])
    assert (export["action"], export["detail"]) == ("export", {"run": "r1"})
    assert "export by" in cli("admin", "audit").stdout
    assert export["who"] == deletion["who"] == admin.headers["Authorization"].split("_")[1]


def test_retention_deletes_only_that_projects_old_runs(cli, admin, pg_team):
    other, day = pg_team.new_project(), 86_400
    old = [piece(recording(f"old{n}", at=time.time() - 31 * day)) for n in range(250)]
    push(admin, *old, piece(recording("new", at=time.time() - 29 * day)))
    push(pg_team.client(pg_team.token(other)), old[0])

    assert cli("admin", "retention", "30d").stdout == "Runs are kept for 30 days.\n"

    wait_until(lambda: ids(admin) == ["new"])
    assert pg_team.archive(other).count(RunFilter()) == 1
    entries = admin.get("/v1/audit").json()
    assert sum(len(e["detail"]["runs"]) for e in entries if e["who"] == "retention") == 250


def test_metrics_count_pushes_and_name_no_project_or_run(admin, pg_team, project):
    def stored():
        families = text_string_to_metric_families(pg_team.client().get("/metrics").text)
        return next(f for f in families if f.name == "playhead_steps_stored").samples[0].value

    before = stored()
    push(admin, piece(refund("9e1f00d")))
    admin.get("/api/runs/9e1f00d")

    text = pg_team.client().get("/metrics").text
    assert stored() == before + 3
    assert 'route="/api/runs/{run}"' in text
    assert project not in text and "9e1f00d" not in text
