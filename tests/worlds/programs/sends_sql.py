"""Writes to a database in every way that its drivers have, and then serves.

When a request is replayed, a start-up's writes are left out, so one replay tries every way.
"""

import _mysql_connector  # noqa: F401  It needs its own OpenSSL, so it goes before the system's.

# isort: split
import asyncio
import io
import os
import sys
from urllib.parse import urlsplit

import chat
from django.core.servers import basehttp

URL = os.environ["DATABASE_URL"]
NAME = urlsplit(URL).path[1:]
MYSQL = {"host": "127.0.0.1", "port": urlsplit(URL).port, "user": "root"}
ADD = "INSERT INTO notes VALUES (%s)"
COUNT = "SELECT count(*) FROM notes"


def by_cursor(cursor, way):
    cursor.execute(ADD, [f"{way} execute"])
    cursor.executemany(ADD, [[f"{way} executemany"]])
    cursor.callproc("add_note", [f"{way} callproc"])


def by_sqlalchemy(scheme):
    from sqlalchemy import create_engine, text

    with create_engine(f"{scheme}:{URL.partition(':')[2]}").begin() as connection:
        connection.execute(text("INSERT INTO notes VALUES (:a)"), {"a": scheme})


def by_django(engine, **settings):
    from django.conf import settings as django

    address = {"HOST": "127.0.0.1", "PORT": MYSQL["port"], "NAME": NAME, **settings}
    django.configure(DATABASES={"default": {"ENGINE": f"django.db.backends.{engine}", **address}})
    from django.db import connection

    connection.cursor().execute(ADD, ["django"])


def postgres():
    import psycopg2
    from psycopg2 import extras, sql

    connection = psycopg2.connect(URL)
    for factory in (None, extras.RealDictCursor, extras.NamedTupleCursor):
        by_cursor(connection.cursor(cursor_factory=factory), getattr(factory, "__name__", "plain"))
    cursor = psycopg2.extensions.cursor(connection)
    assert type(connection.cursor()) is psycopg2.extensions.cursor
    cursor.execute(query=sql.SQL("INSERT INTO {} VALUES ('sql')").format(sql.Identifier("notes")))
    extras.execute_values(cursor, "INSERT INTO notes VALUES %s", [["values"]])
    extras.execute_batch(cursor, ADD, [["batch"]])
    cursor.copy_from(io.StringIO("copy_from\n"), table="notes")
    cursor.copy_expert("COPY notes FROM STDIN", io.StringIO("copy_expert\n"))
    connection.cursor("named").execute("SELECT add_note('named')")
    large = connection.lobject(7, "rwb")
    large.seek(0, 2)
    large.write(b"x")
    try:
        connection.lobject()
    except psycopg2.OperationalError:
        print("no new large object", file=sys.stderr)
    connection.commit()
    connection.cancel()
    copied = io.StringIO()
    cursor.copy_to(copied, "notes")
    assert "copy_from" in copied.getvalue()

    waiting = psycopg2.connect(URL, async_=True)
    extras.wait_select(waiting)
    cursor = waiting.cursor()
    cursor.execute(ADD, ["async"])
    extras.wait_select(waiting)
    psycopg2.connect(URL, connection_factory=extras.LogicalReplicationConnection).close()
    by_sqlalchemy("postgresql+psycopg2")
    asyncio.run(psycopg_3())
    sys.modules["psycopg"] = None  # Django prefers it.
    by_django("postgresql", USER="postgres")


async def psycopg_3():
    import psycopg

    class Own(psycopg.Connection):
        pass

    assert type(Own.connect(URL)) is Own
    with psycopg.connect(URL) as connection:
        connection.execute(ADD, ["psycopg"])
        connection.cancel_safe()
    async with await psycopg.AsyncConnection.connect(URL) as connection:
        await connection.execute(ADD, ["psycopg async"])


def mysql():
    import MySQLdb
    import pymysql
    from mysql import connector

    for way, connect, options in (
        ("pymysql", pymysql.connect, {}),
        ("mysqlclient", MySQLdb.connect, {}),
        ("pure", connector.connect, {"use_pure": True}),
        ("native", connector.connect, {"use_pure": False}),
    ):
        first = ADD % f"'{way} init_command'"
        connection = connect(**MYSQL, database=NAME, init_command=first, **options)
        assert type(connection).__name__.startswith("CMy") == (way == "native")
        by_cursor(connection.cursor(), way)
        if options:
            connection.cursor(prepared=True).execute(ADD, [f"{way} prepared"])
            reader = connection.cursor(prepared=True)
            reader.execute(f"{COUNT} WHERE note <> %s", ["x"])
        else:
            connection.query(ADD % f"'{way} query'")
            reader = connection.cursor()
            reader.execute(f"{COUNT} WHERE note <> %s", ["it's; DELETE FROM notes"])
        assert reader.fetchall()[0][0]
        connection.commit()
    for driver in ("pymysql", "mysqldb", "mysqlconnector"):
        by_sqlalchemy(f"mysql+{driver}")
    by_django("mysql", USER="root")
    asyncio.run(mysql_async())


async def mysql_async():
    import aiomysql
    import asyncmy
    from mysql.connector import aio
    from sqlalchemy import text
    from sqlalchemy.ext.asyncio import create_async_engine

    for way, connect, options in (
        ("aiomysql", aiomysql.connect, {"db": NAME}),
        ("asyncmy", asyncmy.connect, {"db": NAME}),
        ("asyncmy cached", asyncmy.connect, {"db": NAME, "stmt_cache_size": 8}),
        ("aio", aio.connect, {"database": NAME, "ssl_disabled": True}),
    ):
        first = ADD % f"'{way} init_command'"
        connection = await connect(**MYSQL, init_command=first, **options)
        cursor = connection.cursor() if "asyncmy" in way else await connection.cursor()
        await cursor.execute(ADD, [f"{way} execute"])
        await cursor.executemany(ADD, [[f"{way} executemany"], [f"{way} executemany 2"]])
        if way == "aio":
            cursor = await connection.cursor(prepared=True)
            await cursor.execute(ADD, [f"{way} prepared"])
        await cursor.execute(f"{COUNT} WHERE note <> %s", ["x"])
        assert (await cursor.fetchall())[0][0]
        await connection.commit()
        await (connection.close() if way == "aio" else connection.ensure_closed())
    engine = create_async_engine(URL.replace("mysql:", "mysql+aiomysql:"))
    async with engine.begin() as connection:  # It runs in greenlets.
        await connection.execute(text(ADD % "'sqlalchemy async'"))
    await engine.dispose()


def app(environ, start_response):
    start_response("200 OK", [])
    return [chat.ask("Hi").encode()]


(mysql if URL.startswith("mysql") else postgres)()
basehttp.run("127.0.0.1", int(sys.argv[1]), app)
