"""psycopg2 and the MySQL drivers, against real servers."""

import pytest

from harness.servers import run_of, serving, settled
from playhead.runtime.databases.sql import kind_of

MYSQL_KINDS = {
    "none": [
        "SET NAMES utf8mb4; SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN",
        "/*!40101 SET @old = @@session.sql_mode */",
        "SET @_pay_0 = 'global', sql_mode = concat(@@sql_mode, ',ANSI')",
        "SELECT VERSION(), DATABASE(), @@global.sql_mode",
        "USE shop; SHOW CREATE TABLE a; DESCRIBE `a`; LOCK TABLES a READ; UNLOCK TABLES",
    ],
    "read": [
        "# DELETE FROM a; it's gone\nSELECT * FROM b",
        r"SELECT * FROM a WHERE b = 'it\'s; DROP TABLE a' AND c = " r'"\"; DROP TABLE a"',
        "SELECT /*+ MAX_EXECUTION_TIME(9) */ `update`, REPLACE(a, 'b', 'c') FROM `into` FOR UPDATE",
        "SELECT /*!40001 SQL_NO_CACHE */ * FROM a -- ; DROP TABLE a",
    ],
    "ensure": ["CREATE TABLE IF NOT EXISTS `a` (b int) /*!50100 ENGINE=InnoDB */"],
    "write": [
        "/*!50000 DROP TABLE a */",
        "/*M!100100 DROP TABLE a */",
        "SELECT * FROM a /*! INTO OUTFILE 'b' */",
        "SELECT 1--1; DROP TABLE a",
        "SELECT 1 # it's\n; DROP TABLE a # it's",
        r"SELECT '\''; DELETE FROM a; -- '",
        r"SELECT 'c:\'; UPDATE a SET b = 'd'",  # As with NO_BACKSLASH_ESCAPES.
        "SET GLOBAL max_connections = 1",
        "SET a = 1, @@GLOBAL.read_only = 1",
        "SET PERSIST a = 1",
        "SET PASSWORD = 'a'",
        "SET STATEMENT a = 1 FOR DELETE FROM b",
        "SET @a = refund(7)",
        "SELECT refund(7)",
        "SELECT NEXT VALUE FOR ids",
        "REPLACE a VALUES (1)",
        "LOAD DATA INFILE 'a' INTO TABLE b",
        "RESET MASTER",
        "START REPLICA",
        "BEGIN NOT ATOMIC DROP TABLE a",
    ],
}


@pytest.mark.parametrize("kind", MYSQL_KINDS)
def test_mysql_is_read_with_its_own_quotes_and_comments(kind):
    found = {sql: kind_of(sql, "mysql") for sql in MYSQL_KINDS[kind]}
    assert found == dict.fromkeys(MYSQL_KINDS[kind], kind)


@pytest.fixture
def site(project, mysql):  # The server's fixture installs what mysqlclient is built with.
    return project("drivers", "sends_sql.py")


def on_mysql(site, mysql):
    name = mysql.new_database()
    site.env["DATABASE_URL"] = f"mysql://root@127.0.0.1:{mysql.port}/{name}"
    mysql.query(name, "CREATE TABLE notes (note text)")
    mysql.query(name, "CREATE PROCEDURE add_note(a text) INSERT INTO notes VALUES (a)")
    return name, lambda: mysql.query(name, "SELECT * FROM notes")


def on_postgres(site, postgres):
    url = site.env["DATABASE_URL"] = postgres.new_database()
    postgres.query(
        url,
        "CREATE TABLE notes (note text); SELECT lo_create(7); CREATE FUNCTION add_note(a text) "
        "RETURNS void AS 'INSERT INTO notes VALUES (a)' LANGUAGE sql",
    )
    large = "SELECT 'large object' FROM pg_largeobject_metadata WHERE oid <> 7"
    written = "SELECT 'byte' FROM generate_series(1, length(lo_get(7)))"
    changes = f"SELECT * FROM notes UNION ALL {large} UNION ALL {written}"
    return url.rpartition("/")[2], lambda: postgres.query(url, changes)


SERVERS = {"mysql": on_mysql, "postgres": on_postgres}


@pytest.mark.parametrize(("server", "ways"), [("mysql", 42), ("postgres", 21)])
def test_no_way_of_sending_sql_writes_again_unless_it_is_allowed(site, request, server, ways):
    name, changes = SERVERS[server](site, request.getfixturevalue(server))
    with serving(site, "python sends_sql.py {port}") as client:
        run = settled(site, run_of(client.get("/"))).id
    recorded = changes()
    assert len(set(recorded)) == len(recorded) == ways

    replayed = site.replay(run=run)
    assert changes() == recorded
    assert "live read" in replayed.stderr and "does not see" not in replayed.stderr

    site.replay("--allow", f"db:{name}", run=run)
    assert sorted(changes()) == sorted(recorded * 2)


@pytest.mark.parametrize(
    ("server", "connect"),
    [
        ("postgres", "import psycopg2; db = psycopg2.connect(os.environ['DATABASE_URL'])"),
        ("mysql", "import MySQLdb; db = MySQLdb.connect('', 'root', '', '{name}', 0, '{socket}')"),
    ],
    ids=["psycopg2", "mysqlclient"],
)
def test_a_write_outside_a_tool_blocks_the_replay(site, request, mysql, server, connect):
    name, changes = SERVERS[server](site, request.getfixturevalue(server))
    connect = connect.format(socket=mysql.socket, name=name)
    write = "db.cursor().execute(\"INSERT INTO notes VALUES ('paid')\"); db.commit()"
    site.write("agent.py", f"import os, chat\nchat.ask('Pay?')\n{connect}\n{write}\n")
    site.record("agent.py")

    blocked = site.replay(exit=4)

    assert changes() == ["paid"]
    assert f"write to the database {name}: INSERT INTO notes" in blocked.stderr
