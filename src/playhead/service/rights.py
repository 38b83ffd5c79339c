"""What only the owner of a machine may ask it for: code to run, an address, a key or a file."""

from __future__ import annotations

from collections.abc import Callable

from playhead.checks import Checks
from playhead.executor.plan import ForkSpec
from playhead.experiments.permits import is_for_files, refuse_real_files
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import SESSION, RunView
from playhead.model.errors import PlayheadError


class NotPermitted(PlayheadError):
    """The caller does not own this machine, and asked for something that only its owner may."""


def require_remote(spec: JobSpec, load: Callable[[str], RunView]) -> None:
    """Refuse a job that a visitor to this machine's server may not start.

    Permission to replay a run does not include running other code, or sending keys away.
    """
    fork = spec.fork
    if fork.program or _names_an_address(fork) or spec.sweep:
        raise NotPermitted("Here a job cannot name a program, an address or a key, or sweep.")
    if any(map(is_for_files, fork.allow)):
        raise NotPermitted("Here a job cannot make files real, with --allow files:PATH.")
    if (
        fork.args is not None
        and fork.at is not None
        and load(spec.run).step(fork.at).kind == "process"
    ):
        raise NotPermitted("Here a job cannot change a process's command.", "Edit its result.")
    if spec.against:
        load(spec.against)  # Raises if it is not the visitor's to see.
    if spec.checks:
        Checks(spec.checks, judge=spec.judge, allow_code=False, answers={})


def require_portable(spec: JobSpec) -> None:
    """Refuse a job for a worker that names what only the worker's configuration may."""
    if spec.fork.program:
        raise PlayheadError(
            "A job for a worker cannot name a program.",
            "Leave it out: a worker starts the one that its own configuration has for the run.",
        )
    if _names_an_address(spec.fork):
        raise PlayheadError(
            "A job for a worker cannot name an address or a key.",
            "Give only --model, and list that model under [models] in the worker's configuration.",
        )
    refuse_real_files(spec.fork)
    if spec.run.startswith(SESSION):
        raise PlayheadError("A worker forks one run, not a session.", "Name the run of one turn.")


def _names_an_address(fork: ForkSpec) -> bool:
    return fork.base_url is not None or fork.key_env is not None
