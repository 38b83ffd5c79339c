"""What one request may read and do. Whoever makes the app decides that, in a gate."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypeVar

from fastapi import Depends, Request

from playhead.archive.store import Archive, RunSummary
from playhead.inspector.view import RunView
from playhead.model.errors import NoSuchRun, PlayheadError
from playhead.server.cache import Loaded, RunCache
from playhead.service.operations import Run, Service

if TYPE_CHECKING:
    from playhead.debugger.chat.chats import Chats
    from playhead.experiments.jobs import Jobs

_T = TypeVar("_T")


class Refused(PlayheadError):
    """An error with an HTTP status of its own. Any other `PlayheadError` is a 400."""

    def __init__(
        self, status: int, message: str, hint: str | None = None, *, retry_after: int | None = None
    ) -> None:
        super().__init__(message, hint)
        self.status = status
        self.headers = {} if retry_after is None else {"Retry-After": str(retry_after)}


@dataclass(frozen=True, kw_only=True)
class Access:
    """What one request may read and do."""

    archive: Archive  # Loaded runs are cached by this object, so make it once.
    jobs: Jobs | None = None  # None means read-only.
    may_see: Callable[[RunSummary], bool] | None = None  # None means every run.
    # Whoever asks owns this machine: source is shown, cases are kept, and a job may name code.
    own_files: bool = False
    chats: Chats | None = None  # With the program that `--chat` names.

    def visible(self, runs: Iterable[RunSummary]) -> list[RunSummary]:
        """Return those of the runs that this request may see."""
        return list(filter(self.may_see, runs))

    def can_see(self, run_id: str) -> bool:
        """Return whether this request may see the run with this id."""
        try:
            return self.may_see is None or self.may_see(self.archive.summary(run_id))
        except NoSuchRun:
            return False

    def summary(self, ref: str) -> RunSummary:
        """Return a run's summary. A hidden run cannot be told from one that does not exist."""
        try:
            found = self.visible([self._find(ref)])
        except NoSuchRun as error:
            if self.own_files:  # Its message names the workspace, and other runs.
                raise Refused(404, error.message, error.hint) from None
            found = []
        if not found:
            raise Refused(404, f"There is no run {ref!r}.", "It may have been deleted.")
        return found[0]

    def _find(self, ref: str) -> RunSummary:
        try:  # The page nearly always gives a whole id, which takes one query and not two.
            return self.archive.summary(ref)
        except NoSuchRun:
            return self.archive.summary(self.archive.resolve(ref))


# A FastAPI dependency. It raises `Refused` to turn a request away.
Gate = Callable[..., Access | Awaitable[Access]]


def gate() -> Access:
    """Refuse every request. `create_app` puts the real gate in this one's place."""
    raise Refused(403, "This server lets nobody in.")


Granted = Annotated[Access, Depends(gate)]


class Runs:
    """Loads the runs that this request may see."""

    def __init__(self, request: Request, access: Granted) -> None:
        self._cache: RunCache = request.app.state.cache
        self._access = access

    def load(self, ref: str, *, fresh: bool = False) -> Loaded:
        """Return a run from the cache. Raises Refused if it is missing or hidden."""
        return self._cache.get(self._access.archive, self._access.summary(ref), fresh=fresh)

    def first_steps(self, ref: str, count: int) -> RunView:
        """Return a view with at least `count` steps, without loading all of a long run."""
        return self._cache.first_steps(self._access.archive, self._access.summary(ref), count)


Loader = Annotated[Runs, Depends()]


@dataclass(frozen=True, kw_only=True)
class _RequestService(Service):
    """Reads runs through the server's cache, and only those that this request may see."""

    access: Access
    runs: Runs

    def resolve(self, ref: str) -> str:
        return self.access.summary(ref).id

    def view(self, run: Run) -> RunView:
        return self.runs.load(run).view if isinstance(run, str) else run

    def _analysed(self, run: Run, analysis: Callable[[RunView], _T]) -> _T:
        return self.runs.load(run).analysed(analysis) if isinstance(run, str) else analysis(run)


def _service(access: Granted, runs: Loader) -> Service:
    return _RequestService(
        archive=access.archive,
        is_owner=access.own_files,
        may_see=access.may_see,
        access=access,
        runs=runs,
    )


Served = Annotated[Service, Depends(_service)]  # The operations, with this request's rights.


def _named_run(run: str, runs: Loader) -> Loaded:
    return runs.load(run)


NamedRun = Annotated[Loaded, Depends(_named_run)]  # The `{run}` of the path.


_TO_REPLAY = "To replay a run, use `playhead ui`, or a writer's token on a server with PostgreSQL."


def jobs_of(access: Access) -> Jobs:
    """Return the queue of jobs, or refuse a request that may only read."""
    if access.jobs is None:
        raise Refused(403, "This debugger is read-only.", _TO_REPLAY)
    return access.jobs
