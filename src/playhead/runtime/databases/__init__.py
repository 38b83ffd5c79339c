"""Hooks database drivers so that the guard can judge each statement, which audit hooks miss."""

from playhead.runtime.imports import lazily, when_imported

DRIVERS = {
    "psycopg": "postgres",
    "asyncpg": "postgres",
    "psycopg2": "psycopg2",
    "pymysql.connections": "mysql",
    "aiomysql.connection": "mysql",
    "asyncmy.connection": "mysql",
    "MySQLdb._mysql": "mysql",
    "mysql.connector.connection": "mysql",
    "mysql.connector.connection_cext": "mysql",
    "mysql.connector.aio.connection": "mysql",
}


def install() -> None:
    for driver, module in DRIVERS.items():
        when_imported(driver, lazily(f"databases.{module}"))
