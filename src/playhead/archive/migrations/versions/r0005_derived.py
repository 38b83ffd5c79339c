"""Gives derived rows a version, and drops what `jobs` repeated of Procrastinate's tables."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, inspect

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Change the tables. The runs are derived again afterwards, a few to a transaction."""
    op.add_column("runs", Column("derived", Integer, nullable=False, server_default="0"))
    op.create_index("runs_by_derived", "runs", ["project", "derived", "at"])
    op.add_column("steps", Column("context_tokens", BigInteger))
    if inspect(op.get_bind()).has_table("procrastinate_jobs"):
        op.execute(
            "UPDATE procrastinate_jobs SET abort_requested = true"
            " WHERE id IN (SELECT ticket FROM jobs WHERE cancelling)"
        )
    # On SQLite this makes the table anew. It is empty there, since jobs need PostgreSQL.
    with op.batch_alter_table("jobs") as jobs:
        jobs.drop_column("worker")
        jobs.drop_column("cancelling")
