"""A team's jobs, their trials, its workers and the limits on models."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    exact = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "jobs",
        sa.Column("id", exact, primary_key=True),
        sa.Column("project", exact, nullable=False),
        sa.Column("run", exact, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("submitted_at", sa.Double, nullable=False),
        sa.Column("submitted_by", exact, nullable=False),
        sa.Column("needs", sa.LargeBinary, nullable=False),
        sa.Column("ticket", sa.BigInteger),
        sa.Column("waits_for", exact),
        sa.Column("worker", sa.BigInteger),
        sa.Column("worker_name", exact),
        sa.Column("lease", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("losses", sa.Integer, nullable=False),
        sa.Column("may_write", sa.Boolean, nullable=False),
        sa.Column("cancelling", sa.Boolean, nullable=False),
        sa.Column("talk", sa.LargeBinary, nullable=False),
        sa.Column("document", sa.LargeBinary, nullable=False),
        sa.Column("result", sa.LargeBinary, nullable=False),
    )
    op.create_index("jobs_by_time", "jobs", ["project", "submitted_at"])
    op.create_index("jobs_by_status", "jobs", ["status", "project"])
    op.create_index("jobs_by_run", "jobs", ["project", "run"])
    op.create_table(
        "job_trials",
        sa.Column("job", exact, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("run", exact, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("document", sa.LargeBinary, nullable=False),
    )
    op.create_index("job_trials_by_run", "job_trials", ["run"])
    op.create_table(
        "workers",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("project", exact, nullable=False),
        sa.Column("token", exact, nullable=False),
        sa.Column("name", exact, nullable=False),
        sa.Column("offers", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "model_limits",
        sa.Column("project", exact, primary_key=True),
        sa.Column("model", exact, primary_key=True),
        sa.Column("jobs", sa.Integer, nullable=False),
    )
