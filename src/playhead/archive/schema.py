"""The tables. `steps`, `facets`, `texts` and most of `runs` are derived from the others.

SQLAlchemy only creates them. All reading and writing is plain SQL, through `sql.Transaction`.
A change here needs a migration in `migrations/versions/`, whose name goes on `database.REVISIONS`.

Text columns have Python's backslash escapes, so that NUL and lone surrogates read back exactly. A
run that an admin deleted keeps a row in `runs`, so that its id stays taken. A change to the layout
of PostgreSQL's Bloom filter needs a revision that builds it again.
"""

from __future__ import annotations

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

from playhead.archive import search
from playhead.archive.sql import Transaction

EXACT_TEXT = Text().with_variant(Text(collation="C"), "postgresql")  # Sorted by bytes.
JSON_BYTES = LargeBinary()  # Written by `dump_json`. As bytes, JSON may hold any text.
KEY = BigInteger().with_variant(Integer, "sqlite")  # SQLite only counts up an INTEGER.

metadata = MetaData()


def _run(*, primary_key: bool = True) -> Column[int]:
    owner = ForeignKey("runs.key", ondelete="CASCADE")
    return Column("run", KEY, owner, primary_key=primary_key, nullable=False)


runs = Table(
    "runs",
    metadata,
    Column("key", KEY, primary_key=True),
    Column("project", EXACT_TEXT, nullable=False),
    Column("id", EXACT_TEXT, nullable=False),
    Column("status", Text),  # Null until a journal says that the run began. It is not listed.
    Column("at", Double, nullable=False),  # Its start or, failing that, when it was first seen.
    Column("session", EXACT_TEXT),  # These three are only searched for. See `sought`.
    Column("user", EXACT_TEXT),
    Column("parent_run", EXACT_TEXT),
    Column("summary", JSON_BYTES),  # A `RunSummary`, with the program's labels only.
    Column("derived", Integer, nullable=False, server_default="0"),  # See `database.DERIVED`.
    Index("runs_by_id", "project", "id", unique=True),
    Index("runs_by_time", "project", "at"),
    Index("runs_by_status", "project", "status", "at"),
    Index("runs_by_session", "project", "session", "at"),
    Index("runs_by_user", "project", "user", "at"),
    Index("runs_by_parent", "project", "parent_run", "at"),
    Index("runs_by_derived", "project", "derived", "at"),
)

segments = Table(
    "segments",
    metadata,
    _run(),
    Column("writer", EXACT_TEXT, primary_key=True),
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
    Column("step", EXACT_TEXT, primary_key=True),  # A step's id, or empty for the run itself.
    Column("name", EXACT_TEXT, primary_key=True),
    Column("value", JSON_BYTES, nullable=False),
    Column("at", Double, nullable=False),
)

steps = Table(
    "steps",
    metadata,
    _run(),
    Column("n", Integer, primary_key=True),
    Column("id", EXACT_TEXT, nullable=False),
    Column("kind", EXACT_TEXT, nullable=False),
    Column("name", EXACT_TEXT, nullable=False),
    Column("status", Text, nullable=False),
    Column("origin", EXACT_TEXT, nullable=False),
    Column("duration_ms", Double),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost_usd", Double),
    Column("context_limit", BigInteger),
    Column("context_tokens", BigInteger),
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
    Column("project", EXACT_TEXT, primary_key=True),
    Column("digest", EXACT_TEXT, primary_key=True),  # Of the whole copy.
    Column("start", BigInteger, primary_key=True),
    Column("at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

projects = Table(
    "projects",
    metadata,
    Column("name", EXACT_TEXT, primary_key=True),
    Column("keep_days", Integer),  # Null keeps runs for ever.
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", EXACT_TEXT, primary_key=True),  # No secret.
    Column("digest", LargeBinary, nullable=False),  # SHA-256 of the token.
    Column("project", EXACT_TEXT, ForeignKey("projects.name"), nullable=False),
    Column("role", Text, nullable=False),
    Column("name", EXACT_TEXT, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
    Index("tokens_by_digest", "digest", unique=True),
)

audit = Table(
    "audit",
    metadata,
    Column("key", KEY, primary_key=True),
    Column("project", EXACT_TEXT, nullable=False),
    Column("at", Double, nullable=False),
    Column("who", EXACT_TEXT, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", JSON_BYTES, nullable=False),
    Index("audit_by_project", "project", "key"),
)


# What a team's server knows of its jobs. Procrastinate has their order, which worker has each,
# and whether it was asked to stop.

jobs = Table(
    "jobs",
    metadata,
    Column("id", EXACT_TEXT, primary_key=True),
    Column("project", EXACT_TEXT, nullable=False),
    Column("run", EXACT_TEXT, nullable=False),
    Column("status", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("submitted_at", Double, nullable=False),
    Column("submitted_by", EXACT_TEXT, nullable=False),
    Column("needs", JSON_BYTES, nullable=False),  # Its run's name and tags, its models and permits.
    Column("ticket", BigInteger),  # Procrastinate's id for it, until it ends.
    Column("waits_for", EXACT_TEXT),  # Why it is still queued.
    Column("worker_name", EXACT_TEXT),
    Column("lease", Text),
    Column("attempts", Integer, nullable=False),
    Column("losses", Integer, nullable=False),  # Workers lost since a person last asked for it.
    Column("may_write", Boolean, nullable=False),
    Column("talk", JSON_BYTES, nullable=False),  # The latest question's number, and its answer.
    Column("document", JSON_BYTES, nullable=False),  # The rest of a `JobDocument`, but its trials.
    Column("result", JSON_BYTES, nullable=False),
    Index("jobs_by_time", "project", "submitted_at"),
    Index("jobs_by_status", "status", "project"),
    Index("jobs_by_run", "project", "run"),
)

job_trials = Table(
    "job_trials",
    metadata,
    Column("job", EXACT_TEXT, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),  # Its `index`, so that none counts twice.
    Column("run", EXACT_TEXT, nullable=False),
    Column("at", Double, nullable=False),
    Column("document", JSON_BYTES, nullable=False),
    Index("job_trials_by_run", "run"),
)

workers = Table(
    "workers",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),  # Procrastinate's.
    Column("project", EXACT_TEXT, nullable=False),
    Column("token", EXACT_TEXT, nullable=False),  # Its public id.
    Column("name", EXACT_TEXT, nullable=False),
    Column("offers", JSON_BYTES, nullable=False),
)

model_limits = Table(
    "model_limits",
    metadata,
    Column("project", EXACT_TEXT, primary_key=True),
    Column("model", EXACT_TEXT, primary_key=True),
    Column("jobs", Integer, nullable=False),
)


_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def create(connection: Connection, tx: Transaction, revision: str) -> None:
    """Create the current schema without importing Alembic. `tx` is the connection's transaction.

    A test checks that the result matches a released archive after its migrations.
    """
    metadata.create_all(connection, checkfirst=False)
    search.create(tx)
    if tx.is_postgres:  # Or a filter that most runs pass looks rare.
        tx.run("CREATE STATISTICS facets_together ON kind, digest FROM facets")
    _version.create(connection, checkfirst=True)
    tx.insert("alembic_version", {"version_num": revision})
