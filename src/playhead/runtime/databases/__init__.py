"""The guard's hooks in database drivers, which the audit hook misses. They judge by statement."""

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
