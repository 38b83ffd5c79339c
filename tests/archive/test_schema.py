import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from formats.test_team import restored
from recordings import refund

from harness.cli import wait_until
from harness.postgres import binaries
from playhead.archive import migrations
from playhead.archive.database import REVISIONS
from playhead.archive.postgres import PostgresDatabase
from playhead.archive.sqlite import SqliteDatabase
from playhead.archive.store import Archive
from playhead.model.errors import PlayheadError
from playhead.team.server.queue.lifecycle import Job

OLDEST = Path(__file__).parents[1] / "formats" / f"archive-{REVISIONS[0]}.db"
NEXT_MIGRATION = f"""
import os
from alembic import op

revision, down_revision = "next", "{REVISIONS[-1]}"

def upgrade():
    op.execute("CREATE TABLE added (n integer)")
    if os.environ.get("STOP_HALF_WAY"):
        raise KeyboardInterrupt
"""


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def definitions(path):
    rows = sql(path, "SELECT name, sql FROM sqlite_master WHERE tbl_name != 'alembic_version'")
    return {name: re.sub(r'[\s"]', "", text or "") for name, text in rows}


def test_a_new_archive_has_the_schema_of_a_migrated_one(on_sqlite, workspace, tmp_path):
    migrated = shutil.copyfile(OLDEST, tmp_path / "migrated.db")
    SqliteDatabase(str(migrated)).prepare()

    assert definitions(migrated) == definitions(Path(workspace.path, "archive.db"))


def test_a_migration_that_stops_half_way_changes_nothing_and_is_done_again(tmp_path, monkeypatch):
    scripts = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "migrations")
    (scripts / "versions" / "next.py").write_text(NEXT_MIGRATION)
    monkeypatch.setattr(migrations, "__file__", str(scripts / "__init__.py"))
    monkeypatch.setattr("playhead.archive.database.REVISIONS", (*REVISIONS, "next"))
    path = shutil.copyfile(OLDEST, tmp_path / "archive.db")
    database, before = SqliteDatabase(str(path)), definitions(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv("STOP_HALF_WAY", "1")
        database.prepare()
    assert definitions(path) == before

    database.prepare()
    assert database.is_current() and "added" in definitions(path)


def test_every_migration_is_listed():
    scripts = ScriptDirectory.from_config(migrations.configuration()).walk_revisions()

    assert tuple(script.revision for script in scripts)[::-1] == REVISIONS


def test_on_postgresql_too_a_new_archive_has_the_schema_of_a_migrated_one(postgres, request):
    urls = postgres.new_database(), restored("postgres", REVISIONS[0], request, None)
    created, migrated = map(PostgresDatabase, urls)

    with ThreadPoolExecutor(3) as pool:  # As when several servers start at once.
        list(pool.map(lambda _: created.prepare(), range(3)))
    migrated.prepare()

    def schema(url):
        command = [
            binaries() / "pg_dump",
            "-sO",
            "-t",
            "public.*",
            "-T",
            "procrastinate*",
            "-d",
            url,
        ]
        lines = subprocess.check_output(command, text=True).splitlines()
        ours = [line for line in lines if not line.startswith(("\\restrict", "\\unrestrict"))]
        return ours, postgres.query(url, "SELECT stxname, stxkeys FROM pg_statistic_ext")

    assert created.is_current() and migrated.is_current()
    assert schema(urls[0]) == schema(urls[1])
    created.close()
    migrated.close()


def test_a_job_that_was_being_cancelled_still_is_after_the_upgrade(postgres, request):
    url = restored("postgres", "0004", request, None)
    postgres.query(url, "UPDATE procrastinate_jobs SET status = 'doing'")
    postgres.query(url, "UPDATE jobs SET cancelling = true WHERE ticket IS NOT NULL")

    with closing(PostgresDatabase(url)) as database:
        database.prepare()
        with database.reading() as tx:
            jobs = Job.select(tx, "shop", "true ORDER BY submitted_at")

    assert [job.row.cancelling for job in jobs] == [False, True]


@pytest.mark.parametrize(
    ("revision", "advice"),
    [("0003", "first release.*Export"), ("9999", "Upgrade Playhead")],
)
def test_an_unknown_schema_is_refused_and_left_alone(on_sqlite, workspace, revision, advice):
    path = Path(workspace.path, "archive.db")
    sql(path, f"UPDATE alembic_version SET version_num = '{revision}'")
    before = path.read_bytes()

    with pytest.raises(PlayheadError, match=f"(?s)schema {revision}.*{advice}"):
        Archive.open(workspace)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named_with_the_next_step(workspace):
    workspace.create()
    Path(workspace.path, "archive.db").write_text("not a database" * 100)

    with pytest.raises(PlayheadError, match=r"(?s)archive\.db.*move it away"):
        Archive.open(workspace)


def test_showing_a_stored_run_imports_neither_alembic_nor_the_prices(on_sqlite, workspace):
    on_sqlite.add(refund())
    command = [sys.executable, "-X", "importtime", "-m", "playhead", "show"]

    done = subprocess.run(
        command, env={"PLAYHEAD_DIR": workspace.path}, capture_output=True, text=True, check=True
    )

    assert "$0.0007" in done.stdout
    assert not re.search("alembic|genai_prices", done.stderr)


def test_a_server_that_waited_for_another_to_create_the_schema_finds_it(postgres):
    url = postgres.new_database()
    servers = [PostgresDatabase(url) for _ in range(2)]
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"

    with ThreadPoolExecutor(2) as pool, closing(PostgresDatabase(url)) as holder:
        with holder.writing("schema"):  # Both find no schema, and then wait for this lock.
            started = [pool.submit(server.prepare) for server in servers]
            wait_until(lambda: postgres.query(url, waiting) == ["2"])
        assert [each.exception() for each in started] == [None, None]

    for server in servers:
        server.close()
