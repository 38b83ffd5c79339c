import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from recordings import refund

from playhead.archive import migrations
from playhead.archive.database import REVISIONS
from playhead.archive.postgres import PostgresDatabase
from playhead.archive.sqlite import SqliteDatabase
from playhead.archive.store import Archive
from playhead.model.errors import PlayheadError


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def definitions(path):
    rows = sql(path, "SELECT name, sql FROM sqlite_master WHERE tbl_name != 'alembic_version'")
    return {name: re.sub(r"\s+", " ", text or "") for name, text in rows}


def test_the_migrations_build_what_a_new_archive_has(on_sqlite, workspace, tmp_path):
    migrated = tmp_path / "migrated.db"
    migrated.touch()
    with SqliteDatabase(str(migrated)).writing() as connection:
        migrations.upgrade(connection)

    assert definitions(migrated) == definitions(Path(workspace.path, "archive.db"))
    assert SqliteDatabase(str(migrated)).is_current()


def test_a_migration_that_stops_half_way_changes_nothing(tmp_path):
    (path := tmp_path / "archive.db").touch()

    with pytest.raises(KeyboardInterrupt), SqliteDatabase(str(path)).writing() as connection:
        migrations.upgrade(connection)
        raise KeyboardInterrupt

    assert definitions(path) == {}


def test_every_migration_is_listed():
    scripts = ScriptDirectory.from_config(migrations.configuration()).walk_revisions()

    assert tuple(script.revision for script in scripts)[::-1] == REVISIONS


def test_on_postgresql_too_the_migrations_build_what_a_new_archive_has(postgres):
    created, migrated = (PostgresDatabase(postgres.new_database()) for _ in range(2))

    with ThreadPoolExecutor(3) as pool:  # As when several servers start at once.
        list(pool.map(lambda _: created.prepare(), range(3)))
    with migrated.writing() as connection:
        migrations.upgrade(connection)

    def dump(database):
        database.close()
        lines = postgres.dump(postgres.url_of(database))
        return [line for line in lines if "alembic_version" not in line]

    assert created.is_current() and migrated.is_current()
    assert dump(created) == dump(migrated)


def test_a_newer_schema_is_refused_and_left_alone(on_sqlite, workspace):
    path = Path(workspace.path, "archive.db")
    sql(path, "UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()

    with pytest.raises(PlayheadError, match=r"(?s)schema 9999.*Upgrade Playhead"):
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
