"""SQL storage for runs, on SQLite or PostgreSQL. `store.Archive` is the way in."""
