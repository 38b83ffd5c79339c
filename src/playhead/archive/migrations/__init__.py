"""Brings an older archive up to the current schema, with Alembic."""

from __future__ import annotations

import os
import threading

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

_ONE_AT_A_TIME = threading.Lock()  # Alembic keeps its context in module globals.


def configuration() -> Config:
    """Return Alembic's configuration for the migrations in this package."""
    config = Config()
    config.set_main_option("script_location", os.path.dirname(__file__).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    """Apply the missing migrations in the caller's transaction, so that all or none take effect."""
    config = configuration()
    config.attributes["connection"] = connection
    with _ONE_AT_A_TIME:
        command.upgrade(config, "head")
