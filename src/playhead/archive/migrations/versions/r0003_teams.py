"""Copies of runs from other machines, and a team server's projects, tokens and audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_KEY = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_EXACT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    owner = sa.ForeignKey("runs.key", ondelete="CASCADE")
    op.create_table(
        "drafts",
        sa.Column("run", _KEY, owner, primary_key=True, nullable=False),
        sa.Column("extent", sa.BigInteger, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "uploads",
        sa.Column("project", _EXACT, primary_key=True),
        sa.Column("digest", _EXACT, primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "projects", sa.Column("name", _EXACT, primary_key=True), sa.Column("keep_days", sa.Integer)
    )
    op.create_table(
        "tokens",
        sa.Column("id", _EXACT, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("project", _EXACT, sa.ForeignKey("projects.name"), nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("name", _EXACT, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_index("tokens_by_digest", "tokens", ["digest"], unique=True)
    op.create_table(
        "audit",
        sa.Column("key", _KEY, primary_key=True),
        sa.Column("project", _EXACT, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("who", _EXACT, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("detail", sa.LargeBinary, nullable=False),
    )
    op.create_index("audit_by_project", "audit", ["project", "key"])
