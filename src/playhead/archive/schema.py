"""The tables. `steps`, `facets`, `texts` and most of `runs` are derived from the others.

A change here needs a migration in `migrations/versions/`, whose name goes on `database.REVISIONS`.
"""

from __future__ import annotations

import json
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from playhead.archive import sql
from playhead.journal.frames import dump_json


class ExactText(TypeDecorator[str]):
    """Any text at all, kept as `sql` keeps it."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> Text:
        return Text(collation="C") if dialect.name == "postgresql" else Text()  # Sorted by bytes.

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else sql.escaped(str(value))

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else sql.unescaped(value)


class ExactJson(TypeDecorator[Any]):
    """JSON as bytes, so that it may hold any text."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes:
        return dump_json(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


KEY = BigInteger().with_variant(Integer, "sqlite")  # SQLite only counts up an INTEGER.

metadata = MetaData()


def _run(*, primary_key: bool = True) -> Column[int]:
    owner = ForeignKey("runs.key", ondelete="CASCADE")
    return Column("run", KEY, owner, primary_key=primary_key, nullable=False)


runs = Table(
    "runs",
    metadata,
    Column("key", KEY, primary_key=True),
    Column("project", ExactText, nullable=False),
    Column("id", ExactText, nullable=False),
    Column("status", Text),  # Null until a journal says that the run began. It is not listed.
    Column("at", Double, nullable=False),  # Its start or, failing that, when it was first seen.
    Column("session", ExactText),  # These three are only searched for. See `sql.sought`.
    Column("user", ExactText),
    Column("parent_run", ExactText),
    Column("summary", ExactJson),  # A `RunSummary`, with the program's labels only.
    Index("runs_by_id", "project", "id", unique=True),
    Index("runs_by_time", "project", "at"),
    Index("runs_by_status", "project", "status", "at"),
    Index("runs_by_session", "project", "session", "at"),
    Index("runs_by_user", "project", "user", "at"),
    Index("runs_by_parent", "project", "parent_run", "at"),
)

segments = Table(
    "segments",
    metadata,
    _run(),
    Column("writer", ExactText, primary_key=True),
    Column("start", BigInteger, primary_key=True),  # The offset in that writer's journal.
    Column("size", BigInteger, nullable=False),  # Before compression.
    Column("data", LargeBinary, nullable=False),  # One zstd frame.
)

# What was received over OTLP. Such a run's journal is written again whenever it gains a span.
spans = Table(
    "spans",
    metadata,
    _run(),
    Column("digest", LargeBinary, primary_key=True),  # Of the span, so that a repeat adds nothing.
    Column("at", Double, nullable=False),  # When it came.
    Column("size", BigInteger, nullable=False),  # Before compression.
    Column("data", LargeBinary, nullable=False),  # Its JSON, with a version, as one zstd frame.
)

labels = Table(
    "labels",
    metadata,
    _run(),
    Column("step", ExactText, primary_key=True),  # A step's id, or empty for the run itself.
    Column("name", ExactText, primary_key=True),
    Column("value", ExactJson, nullable=False),
    Column("at", Double, nullable=False),
)

steps = Table(
    "steps",
    metadata,
    _run(),
    Column("n", Integer, primary_key=True),
    Column("id", ExactText, nullable=False),
    Column("kind", ExactText, nullable=False),
    Column("name", ExactText, nullable=False),
    Column("status", Text, nullable=False),
    Column("origin", ExactText, nullable=False),
    Column("duration_ms", Double),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost_usd", Double),
    Column("context_limit", BigInteger),
    sqlite_with_rowid=False,
)

# What a run can be found by. Names and values are hashed, so any length fits an index.
facets = Table(
    "facets",
    metadata,
    _run(),
    Column("kind", Text, primary_key=True),  # A `facets.Kind`.
    Column("digest", BigInteger, primary_key=True),
    Index("facets_by_digest", "kind", "digest", "run"),
    sqlite_with_rowid=False,
)

# The words that SQLite's search index holds.
texts = Table(
    "texts",
    metadata,
    Column("key", KEY, primary_key=True),
    _run(primary_key=False),
    Column("words", LargeBinary, nullable=False),  # One text a line, as one zstd frame.
    Index("texts_by_run", "run"),
)

# A run that came from another machine before it had ended, so that a later copy will replace it.
drafts = Table(
    "drafts",
    metadata,
    _run(),
    Column("extent", BigInteger, nullable=False),  # A later copy has a greater one.
    Column("at", Double, nullable=False),  # When it last came.
)

# The rest are a team server's, and empty in a workspace.

# The pieces of a copy that is too large for one request, until the last has come.
uploads = Table(
    "uploads",
    metadata,
    Column("project", ExactText, primary_key=True),
    Column("digest", ExactText, primary_key=True),  # Of the whole copy.
    Column("start", BigInteger, primary_key=True),
    Column("at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

projects = Table(
    "projects",
    metadata,
    Column("name", ExactText, primary_key=True),
    Column("keep_days", Integer),  # Null keeps runs for ever.
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", ExactText, primary_key=True),  # No secret.
    Column("digest", LargeBinary, nullable=False),  # SHA-256 of the token.
    Column("project", ExactText, ForeignKey("projects.name"), nullable=False),
    Column("role", Text, nullable=False),
    Column("name", ExactText, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
    Index("tokens_by_digest", "digest", unique=True),
)

audit = Table(
    "audit",
    metadata,
    Column("key", KEY, primary_key=True),
    Column("project", ExactText, nullable=False),
    Column("at", Double, nullable=False),
    Column("who", ExactText, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", ExactJson, nullable=False),
    Index("audit_by_project", "project", "key"),
)


# What a team's server knows of its jobs. Their order and who has them is Procrastinate's.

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
