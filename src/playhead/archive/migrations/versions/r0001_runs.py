"""Runs, their journals, and what is derived from them."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_KEY = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_EXACT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _run(*, primary_key: bool = True) -> sa.Column[int]:
    owner = sa.ForeignKey("runs.key", ondelete="CASCADE")
    return sa.Column("run", _KEY, owner, primary_key=primary_key, nullable=False)


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("key", _KEY, primary_key=True),
        sa.Column("project", _EXACT, nullable=False),
        sa.Column("id", _EXACT, nullable=False),
        sa.Column("status", sa.Text),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("session", _EXACT),
        sa.Column("user", _EXACT),
        sa.Column("parent_run", _EXACT),
        sa.Column("summary", sa.LargeBinary),
    )
    op.create_index("runs_by_id", "runs", ["project", "id"], unique=True)
    op.create_index("runs_by_time", "runs", ["project", "at"])
    op.create_index("runs_by_status", "runs", ["project", "status", "at"])
    op.create_index("runs_by_session", "runs", ["project", "session", "at"])
    op.create_index("runs_by_user", "runs", ["project", "user", "at"])
    op.create_index("runs_by_parent", "runs", ["project", "parent_run", "at"])
    op.create_table(
        "segments",
        _run(),
        sa.Column("writer", _EXACT, primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "labels",
        _run(),
        sa.Column("step", _EXACT, primary_key=True),
        sa.Column("name", _EXACT, primary_key=True),
        sa.Column("value", sa.LargeBinary, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "steps",
        _run(),
        sa.Column("n", sa.Integer, primary_key=True),
        sa.Column("id", _EXACT, nullable=False),
        sa.Column("kind", _EXACT, nullable=False),
        sa.Column("name", _EXACT, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("origin", _EXACT, nullable=False),
        sa.Column("duration_ms", sa.Double),
        sa.Column("input_tokens", sa.BigInteger),
        sa.Column("output_tokens", sa.BigInteger),
        sa.Column("cost_usd", sa.Double),
        sa.Column("context_limit", sa.BigInteger),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "facets",
        _run(),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("digest", sa.BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("facets_by_digest", "facets", ["kind", "digest", "run"])
    op.create_table(
        "texts",
        sa.Column("key", _KEY, primary_key=True),
        _run(primary_key=False),
        sa.Column("words", sa.LargeBinary, nullable=False),
    )
    op.create_index("texts_by_run", "texts", ["run"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE search USING fts5(words, content='', columnsize=0,"
            " tokenize='ascii')"
        )
    else:
        op.execute(
            "CREATE TABLE search (key bigserial PRIMARY KEY,"
            " run bigint NOT NULL REFERENCES runs (key) ON DELETE CASCADE,"
            " sieve bytea NOT NULL, words text NOT NULL, terms tsvector NOT NULL)"
            " WITH (toast_tuple_target = 128)"
        )
        op.execute("ALTER TABLE search ALTER sieve SET STORAGE MAIN")
        op.execute("CREATE STATISTICS facets_together ON kind, digest FROM facets")
        op.create_index("search_by_run", "search", ["run"])
        op.create_index("search_by_term", "search", ["terms"], postgresql_using="gin")
