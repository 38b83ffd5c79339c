"""What a team's server knows of its jobs. Their order and who has them is Procrastinate's."""

from __future__ import annotations

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
)

from playhead.archive.schema import ExactJson, ExactText, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", ExactText, primary_key=True),
    Column("project", ExactText, nullable=False),
    Column("run", ExactText, nullable=False),
    Column("status", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("submitted_at", Double, nullable=False),
    Column("submitted_by", ExactText, nullable=False),
    Column("needs", ExactJson, nullable=False),  # Its run's name and tags, its models and permits.
    Column("ticket", BigInteger),  # Procrastinate's id for it, until it ends.
    Column("waits_for", ExactText),  # Why it is still queued.
    Column("worker", BigInteger),  # While one has it.
    Column("worker_name", ExactText),
    Column("lease", Text),
    Column("attempts", Integer, nullable=False),
    Column("losses", Integer, nullable=False),  # Workers lost since a person last asked for it.
    Column("may_write", Boolean, nullable=False),
    Column("cancelling", Boolean, nullable=False),
    Column("talk", ExactJson, nullable=False),  # The latest question's number, and its answer.
    Column("document", ExactJson, nullable=False),  # The rest of a `JobDocument`, but its trials.
    Column("result", ExactJson, nullable=False),
    Index("jobs_by_time", "project", "submitted_at"),
    Index("jobs_by_status", "status", "project"),
    Index("jobs_by_run", "project", "run"),
)

job_trials = Table(
    "job_trials",
    metadata,
    Column("job", ExactText, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),  # Its `index`, so that none counts twice.
    Column("run", ExactText, nullable=False),
    Column("at", Double, nullable=False),
    Column("document", ExactJson, nullable=False),
    Index("job_trials_by_run", "run"),
)

workers = Table(
    "workers",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),  # Procrastinate's.
    Column("project", ExactText, nullable=False),
    Column("token", ExactText, nullable=False),  # Its public id.
    Column("name", ExactText, nullable=False),
    Column("offers", ExactJson, nullable=False),
)

model_limits = Table(
    "model_limits",
    metadata,
    Column("project", ExactText, primary_key=True),
    Column("model", ExactText, primary_key=True),
    Column("jobs", Integer, nullable=False),
)
