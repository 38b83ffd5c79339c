import contextlib
import sqlite3
import sys

import pytest

from harness import says
from playhead.runtime.databases.sql import kind_of

KINDS = {
    "none": [
        "BEGIN; SAVEPOINT a; ROLLBACK",
        "SELECT pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; RESET ALL;",
        "select pg_catalog.version()",
        "SELECT set_config('TimeZone', $1, false)",
        'SELECT * FROM "django_migrations"',
        "PRAGMA journal_mode=WAL",
    ],
    "read": [
        "-- DELETE FROM a\nSELECT 'x; DROP TABLE a' FROM b",
        'SELECT "update", replace(a, $$ into $$, 1) FROM "into" FOR UPDATE',
        "WITH a AS (SELECT * FROM b) SELECT * FROM a, jsonb_each(c)",
        "COPY notes TO STDOUT",
    ],
    "ensure": ["CREATE UNIQUE INDEX IF NOT EXISTS a ON b (c); create table if not exists d (e)"],
    "write": [
        "/* SELECT */ insert into a values (1)",
        "SELECT 1; DROP TABLE a",
        "CREATE TABLE IF NOT EXISTS a (b); SELECT * FROM a",
        "WITH gone AS (DELETE FROM a RETURNING *) SELECT * FROM gone",
        "WITH a AS (SELECT 1) UPDATE b SET c = 1",
        "EXPLAIN ANALYZE UPDATE a SET b = 1",
        "SELECT * INTO a FROM b",
        "SELECT nextval('ids') FROM a",
        "SELECT refund_order(7)",
        "SELECT * FROM shop.refund_order(7)",
        r"SELECT E'\''; DELETE FROM a; --'",
        "COPY notes FROM STDIN",
        "COMMIT PREPARED 'a'",
        "PRAGMA user_version = 3",
        "CALL pay()",
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_statement_is_known_by_its_code_and_not_by_its_strings(kind):
    assert {sql: kind_of(sql, "postgres") for sql in KINDS[kind]} == dict.fromkeys(
        KINDS[kind], kind
    )


@pytest.mark.parametrize("driver", ["sqlite3", "aiosqlite"])
@pytest.mark.quick_cases(1)
def test_sqlite_is_a_private_file_as_it_was_unless_it_is_made_real(project, driver):
    site = project("core", "uses_database.py")

    def notes():
        with contextlib.closing(sqlite3.connect(site.directory / "shop.db")) as connection:
            return len(connection.execute("SELECT * FROM notes").fetchall())

    site.record("uses_database.py", driver)

    assert (site.replay().stdout, notes()) == ("Hi 0\n", 1)
    if driver == "sqlite3":
        assert (site.replay("--allow", "files:shop.db", exit=3).stdout, notes()) == ("Hi 1\n", 2)


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
@pytest.mark.quick_cases(1)
def test_a_write_is_blocked_and_a_read_is_reported_with_the_setting_that_records_it(
    project, postgres, driver
):
    site = project("core", "uses_database.py")
    url = site.env["DATABASE_URL"] = postgres.new_database()
    name = url.rpartition("/")[2]

    def notes():
        return len(postgres.query(url, "SELECT * FROM notes"))

    site.record("uses_database.py", driver)
    settings = ['"uses_database:count" = "read"', '"uses_database:save" = "write"']

    blocked = site.replay(exit=4)
    assert (blocked.stdout, notes()) == ("Hi 1\n", 1)
    assert all(text in blocked.stderr for text in ("live read", f"database {name}", *settings))
    assert "--allow" not in blocked.stderr  # That would repeat the recorded write.

    if driver != "psycopg":  # The rest is the same for every driver.
        return

    site.replay("--allow", f"db:{name}", exit=1)  # It prints today's count, so it is undecided.
    assert notes() == 2

    site.write("playhead.toml", "\n".join(["[tools]", *settings]))
    site.record("uses_database.py", driver)
    replayed = site.replay()
    assert (replayed.stdout, notes(), "live read" in replayed.stderr) == ("Hi 2\n", 3, False)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="blobopen came with Python 3.11")
def test_a_blob_and_an_encoded_address_change_only_the_private_file(playhead, provider):
    path = playhead.directory / "my notes.db"
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE a (b); INSERT INTO a VALUES (x'00')")
    opening = "import chat, sqlite3\nchat.ask('Hi')\n"
    opening += "db = sqlite3.connect('file:my%20notes.db', uri=True)\n"
    playhead.write("agent.py", opening)
    provider.script(says("Ok."))
    playhead.record("agent.py")
    before = path.read_bytes()

    playhead.write(
        "agent.py",
        opening + "db.execute('CREATE TABLE IF NOT EXISTS c (d)')\n"
        "with db.blobopen('a', 'b', 1) as b: b.write(b'x')\n"
        "print(db.execute('SELECT b FROM a').fetchall())",
    )

    assert playhead.replay(exit=3).stdout == "[(b'x',)]\n"
    assert path.read_bytes() == before
