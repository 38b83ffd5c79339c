"""The operations from code. Each method returns what its command prints with `--json`."""

from __future__ import annotations

import functools
import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from playhead.archive.store import Archive
from playhead.bisection import spec as bisection
from playhead.executor.launch import RunIO
from playhead.executor.plan import DEFAULTS, FLAGS, TURN_FLAGS, ForkSpec
from playhead.experiments.pool import JobIO
from playhead.experiments.spec import BUDGET, MOST_PARALLEL, PARALLEL, SWEPT, JobSpec
from playhead.inspector.listing import run_document
from playhead.model.errors import PlayheadError
from playhead.model.values import Document
from playhead.service.filters import FILTERS, Query
from playhead.service.importing import store_runs
from playhead.service.operations import Service
from playhead.service.refresh import refreshed
from playhead.workspace.location import Workspace

_F = TypeVar("_F", bound=Callable[..., Any])
Run = str | Mapping[str, Any]


def as_document(value: Any) -> Any:
    """Return a copy of a JSON value, in which each dict's keys are attributes too."""
    return json.loads(json.dumps(value), object_hook=Document)


def open(path: str | os.PathLike[str] | None = None) -> Client:
    """Open a workspace: the one at `path`, else the one that the command line would use."""
    return Client(Workspace(os.fspath(path)) if path else Workspace.find())


def _taking(names: Iterable[str]) -> Callable[[_F], _F]:
    """Put these keywords in the place of a method's `**`, for `help()`, and refuse any other."""

    def decorate(method: _F) -> _F:
        *own, _ = inspect.signature(method).parameters.values()
        more = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=...) for name in names
        )
        signature = inspect.Signature([*own, *more])

        @functools.wraps(method)
        def checked(*args: Any, **kwargs: Any) -> Any:
            signature.bind(*args, **kwargs)
            return method(*args, **kwargs)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(_F, checked)

    return decorate


class Client:
    """A workspace's runs. A run is named by its id, a unique prefix, `last`, or the run itself."""

    def __init__(self, workspace: Workspace) -> None:
        self._service = Service(archive=refreshed(Archive.open(workspace)), is_owner=True)

    @_taking(each.keyword for each in FILTERS)
    def runs(
        self, *, limit: int | None = None, judge: str | None = None, **filters: Any
    ) -> list[Document]:
        """Return the runs that pass every filter, newest first, as `playhead list` does."""
        if limit is not None and not (isinstance(limit, int) and limit >= 0):
            raise PlayheadError(
                f"{limit!r} is no limit.", "Give a number of runs, or None for all."
            )
        for each in FILTERS:
            value = filters.get(each.keyword)
            if each.pair:
                filters[each.keyword] = tuple((value or {}).items())
            elif each.repeats:
                filters[each.keyword] = _words(value)
            elif isinstance(value, Mapping):  # A run.
                filters[each.keyword] = _ref(value)
        found = self._service.find(Query.of(filters, judge), limit)
        return [_document(run_document(run)) for run in found]

    def run(self, run: Run = "last") -> Document:
        """Return a run with its steps, as `playhead show RUN` does."""
        return _document(self._service.show(_ref(run)))

    def step(self, run: Run, step: str | int) -> Document:
        """Return one step in full, as `playhead show RUN STEP` does."""
        return _document(self._service.step(_ref(run), step))

    def diff(self, *runs: Run) -> Document:
        """Compare two or three runs, as `playhead diff` does."""
        if len(runs) not in (2, 3):
            raise PlayheadError("diff compares two or three runs.")
        return _document(self._service.diff([_ref(run) for run in runs]))

    def why(
        self,
        run: Run = "last",
        *,
        model: str | None = None,
        base_url: str | None = None,
        dialect: str | None = None,
        key_env: str | None = None,
        checks: Sequence[str] = (),
        judge: str | None = None,
        max_cost: float | None = None,
        part_size: int | None = None,
    ) -> Document:
        """Return what went wrong in a run, as `playhead why` does."""
        found = self._service.why(
            _ref(run),
            model,
            base_url=base_url,
            dialect=dialect,
            key_env=key_env,
            checks=_words(checks),
            judge=judge,
            max_cost=max_cost,
            part_size=part_size,
        )
        return _document(found)

    def origin(self, run: Run, text: str) -> Document:
        """Return where a value first entered a run, as `playhead origin` does."""
        return _document(self._service.origin(_ref(run), text))

    def import_runs(
        self,
        *files: str | os.PathLike[str],
        service: str | None = None,
        project: str | None = None,
        identity: Sequence[str] = (),
    ) -> list[Document]:
        """Keep the runs in these files and return them, as `playhead import` does.

        With `service`, which is the command's `--from`, they are the ids of traces to fetch.
        """
        from playhead.importers import read_traces
        from playhead.importers.encrypted import Keys

        recordings = read_traces(files, service, project, Keys(_words(identity)))
        stored = store_runs(self._service.archive, recordings, self._service.notify)
        return [_document(run_document(run)) for run in stored.runs]

    def replay(
        self, run: Run = "last", *, allow: Sequence[str] = (), program: Sequence[str] = ()
    ) -> Document:
        """Run the program again from its recording, as `playhead replay` does."""
        replayed = self._service.replay(
            _ref(run), RunIO(), program=_words(program), allow=_words(allow)
        )
        return _document(replayed.document())

    @_taking(DEFAULTS)
    def fork(
        self,
        run: Run = "last",
        *,
        checks: Sequence[str] = (),
        judge: str | None = None,
        **flags: Any,
    ) -> Document:
        """Make one fork and return the new run, as `playhead fork` does.

        A fork that diverged or was blocked says so in its `status`. One that could not be made as
        asked raises PlayheadError.
        """
        spec = JobSpec(run=_ref(run), fork=_fork_spec(flags), checks=_words(checks), judge=judge)
        result = self._service.fork(spec, RunIO())
        if result.forked.outcome == "misuse":
            raise PlayheadError(result.forked.report or "")
        if result.forked.outcome == "cancelled":
            raise KeyboardInterrupt
        return _document(result.document())

    @_taking(DEFAULTS)
    def trials(
        self,
        run: Run = "last",
        *,
        n: int = 1,
        checks: Sequence[str] = (),
        judge: str | None = None,
        baseline: bool = False,
        sweep: Mapping[str, Sequence[Any]] | None = None,
        perturb: Sequence[str] = (),
        max_cost: float | None = None,
        parallel: int = MOST_PARALLEL,
        **flags: Any,
    ) -> Document:
        """Make a fork `n` times and return the pass rate, as `playhead fork -n` does."""
        spec = JobSpec(
            run=_ref(run),
            fork=_fork_spec(flags),
            trials=n,
            checks=_words(checks),
            judge=judge,
            baseline=baseline,
            sweep=tuple(_swept(sweep or {})),
            perturb=_words(perturb),
            max_cost=max_cost,
            parallel=parallel,
        )
        return self._experiment(spec)

    @_taking(("allow", "rerun", "stub", "program", *TURN_FLAGS[2:]))
    def blame(
        self,
        run: Run = "last",
        *,
        checks: Sequence[str] = (),
        judge: str | None = None,
        against: Run | None = None,
        budget: int = BUDGET,
        max_cost: float | None = None,
        parallel: int = PARALLEL,
        **flags: Any,
    ) -> Document:
        """Find by experiment the cause of a failure, as `playhead blame` does."""
        spec = JobSpec(
            kind="blame",
            run=_ref(run),
            fork=_fork_spec(flags),
            checks=_words(checks),
            judge=judge,
            against=None if against is None else _ref(against),
            budget=budget,
            max_cost=max_cost,
            parallel=parallel,
        )
        return self._experiment(spec)

    @_taking(("allow", "rerun", "stub", "program", *TURN_FLAGS))
    def bisect(
        self,
        subject: Run = "last",
        *,
        good: str | None = None,
        bad: str | None = None,
        checks: Sequence[str] = (),
        judge: str | None = None,
        live: bool | None = None,
        budget: int = bisection.BUDGET,
        max_cost: float | None = None,
        parallel: int = PARALLEL,
        **flags: Any,
    ) -> Document:
        """Find the commit that broke a case or a run, as `playhead bisect` does.

        `live=False` is the command's `--offline`.
        """
        spec = bisection.BisectSpec(
            subject=_ref(subject),
            good=good,
            bad=bad,
            checks=_words(checks),
            judge=judge,
            mode=None if live is None else "live" if live else "offline",
            fork=_fork_spec(flags),
            budget=budget,
            max_cost=max_cost,
            parallel=parallel,
        )
        search = self._service.bisection(spec)
        search.prepare()
        result = search.run(JobIO())
        if result["stopped"] == "cancelled":
            raise KeyboardInterrupt
        return _document(result)

    @_taking(("allow", "stub", "rerun", "program"))
    def keep(
        self,
        run: Run = "last",
        *,
        name: str,
        checks: Sequence[str] = (),
        judge: str | None = None,
        pass_rate: float | None = None,
        accept: bool = False,
        **flags: Any,
    ) -> Document:
        """Save a run as a regression case, as `playhead keep` does."""
        fork = _fork_spec(flags)
        options = {"judge": judge, "pass_rate": pass_rate, "accept": accept}
        live = {name: getattr(fork, name) for name in ("allow", "stub", "rerun", "program")}
        return _document(self._service.keep(_ref(run), name, _words(checks), **options, **live))

    def _experiment(self, spec: JobSpec) -> Document:
        result = self._service.experiment(spec).run(JobIO())
        if result["stopped"] == "cancelled":
            raise KeyboardInterrupt
        return _document(result)


def _document(value: object) -> Document:
    return Document(as_document(value))


def _ref(run: Run) -> str:
    return run if isinstance(run, str) else str(run["id"])


def _words(words: Sequence[str] | None) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words or ())


def _text(value: Any, takes: str) -> str:
    return json.dumps(value, ensure_ascii=False) if takes in ("json", "value") else str(value)


def _fork_spec(values: Mapping[str, Any]) -> ForkSpec:
    """Turn Python values into the texts that the flags of those names take."""
    texts: dict[str, Any] = {}
    for name, value in values.items():
        takes = FLAGS[name].takes if name in FLAGS else "name"
        if DEFAULTS[name] is False:
            texts[name] = bool(value)
        elif DEFAULTS[name] is None:
            if value is not None or takes == "value":
                texts[name] = _text(value, takes)
        elif takes == "name" or not FLAGS[name].joint:
            texts[name] = _words(value)
        elif name == "replace":
            texts[name] = tuple(json.dumps(list(map(str, pair))) for pair in (value or {}).items())
        else:
            texts[name] = tuple(f"{k}={_text(v, takes)}" for k, v in (value or {}).items())
    return ForkSpec(**texts)


def _swept(sweep: Mapping[str, Sequence[Any]]) -> Iterable[str]:
    for name, values in sweep.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise PlayheadError(
                f"sweep needs a list of values for {name}.", 'As in: sweep={"temperature": [0, 1]}'
            )
        takes = FLAGS[name if name in SWEPT else "set"].takes
        yield from (f"{name}={_text(value, takes)}" for value in values)
