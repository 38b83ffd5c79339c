"""The server's side of jobs that workers execute. It needs PostgreSQL, and executes nothing."""

from playhead.team.server.queue.jobs import TeamJobs
from playhead.team.server.queue.routes import routes
from playhead.team.server.queue.upkeep import depths, forget, prepare, tend

__all__ = ["TeamJobs", "depths", "forget", "prepare", "routes", "tend"]
