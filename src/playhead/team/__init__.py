"""Playhead for a team: its server, the client of that, and the worker that executes its jobs.

A run travels as a whole redacted copy, and not as its journal's bytes, because redaction may change
an early step once it has seen a later one. A later copy replaces an unfinished one, and a sender
waits for the run to grow by half, so the cost stays linear. Storing is idempotent, which is all
that recovery needs: whoever got no answer sends again. On PostgreSQL a transaction locks only the
runs that it names, and a batch takes the same few statements however many runs it has.

A worker has a token and no database. The server calls Procrastinate for it, in the transaction of
the job's own row, and a lease fences off the reports of an earlier attempt. Each job runs in a
process with no token, which leads its trials' process group.
"""
