"""Forks, trials and blame as jobs, behind an interface that a local pool or a queue can serve."""

from playhead.executor.choices import Choice
from playhead.executor.experiments.history import experiments_on
from playhead.executor.experiments.pool import Hooks
from playhead.executor.experiments.spec import JobSpec
from playhead.executor.jobs.execution import execute
from playhead.executor.jobs.interface import JobDocument, Jobs, UnknownJob
from playhead.executor.jobs.local import LocalJobs

__all__ = [
    "Choice",
    "Hooks",
    "JobDocument",
    "JobSpec",
    "Jobs",
    "LocalJobs",
    "UnknownJob",
    "execute",
    "experiments_on",
]
