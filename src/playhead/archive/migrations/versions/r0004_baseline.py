"""The first released schema, from which later migrations start."""

revision = "0004"
down_revision = None


def upgrade() -> None:
    """Do nothing. A new archive is built from `schema.py`, and no older one is read."""
