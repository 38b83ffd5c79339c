"""Playhead for a team: its server, the client of that, and the worker that executes its jobs."""
