"""The inspector and the executor from code. Runs and steps are what `--json` prints."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from playhead.archive.store import Archive
from playhead.archive.summary import RunFilter
from playhead.executor.dispatch import run_fork, run_replay
from playhead.executor.launch import Surroundings
from playhead.executor.plan import ForkSpec
from playhead.inspector import documents, listing
from playhead.inspector.diff import diff_runs
from playhead.inspector.listing import parse_time
from playhead.inspector.view import RunView
from playhead.model.documents import Document
from playhead.model.errors import PlayheadError
from playhead.workspace.location import Workspace

_UNSET: Any = object()


def as_document(value: Any) -> Any:
    return json.loads(json.dumps(value), object_hook=Document)


def open(path: str | os.PathLike[str] | None = None) -> Client:
    """Open a workspace: the one at `path`, else the one that the command line would use."""
    return Client(Workspace(os.fspath(path)) if path else Workspace.find())


class Client:
    """A run is named by its id, a unique prefix, `last`, or the run itself."""

    def __init__(self, workspace: Workspace) -> None:
        self._archive = Archive.open(workspace)

    def _view(self, run: str | Mapping[str, Any]) -> RunView:
        self._archive.ingest()
        return RunView.load(self._archive, run if isinstance(run, str) else run["id"])

    def runs(
        self,
        *,
        session: str | None = None,
        user: str | None = None,
        tool: str | None = None,
        model: str | None = None,
        status: Any = None,
        labels: Mapping[str, Any] | None = None,
        tags: Mapping[str, str | None] | None = None,
        since: str | None = None,
        text: str | None = None,
        limit: int | None = None,
    ) -> list[Document]:
        """As `playhead list`: newest first."""
        if limit is not None and not (isinstance(limit, int) and limit >= 0):
            raise PlayheadError(
                f"{limit!r} is no limit.", "Give a number of runs, or None for all."
            )
        self._archive.ingest()
        wanted = RunFilter(
            session=session,
            user=user,
            tool=tool,
            model=model,
            status=status,
            labels=tuple((labels or {}).items()),
            tags=tuple((tags or {}).items()),
            since=None if since is None else parse_time(since, time.time()),
            text=text,
            limit=limit,
        )
        return [as_document(listing.run_document(run)) for run in self._archive.runs(wanted)]

    def run(self, run: str | Mapping[str, Any] = "last") -> Document:
        """As `playhead show RUN`."""
        return Document(as_document(documents.full_run_document(self._view(run))))

    def step(self, run: str | Mapping[str, Any], step: str | int) -> Document:
        """As `playhead show RUN STEP`."""
        view = self._view(run)
        return Document(as_document(documents.step_document(view, view.step(step))))

    def diff(self, *runs: str | Mapping[str, Any]) -> Document:
        """As `playhead diff`, of two or three runs."""
        if len(runs) not in (2, 3):
            raise PlayheadError("diff compares two or three runs.")
        return Document(as_document(diff_runs([self._view(run) for run in runs])))

    def replay(
        self,
        run: str | Mapping[str, Any] = "last",
        *,
        allow: Sequence[str] = (),
        program: Sequence[str] = (),
    ) -> Document:
        """As `playhead replay`."""
        view, workspace = self._view(run), self._archive.workspace
        replayed = run_replay(
            workspace, view, Surroundings(), words=_words(program), allow=_words(allow)
        )
        return Document(as_document(replayed.document()))

    def fork(
        self,
        run: str | Mapping[str, Any] = "last",
        *,
        at: str | int | None = None,
        result: Any = _UNSET,
        error: str | None = None,
        args: Mapping[str, Any] | None = None,
        state: Mapping[str, Any] | None = None,
        reply: str | Mapping[str, Any] | None = None,
        input: str | None = None,
        system: str | None = None,
        describe: Mapping[str, str] | None = None,
        set: Mapping[str, Any] | None = None,
        model: str | None = None,
        base_url: str | None = None,
        dialect: str | None = None,
        key_env: str | None = None,
        allow: Sequence[str] = (),
        rerun: Sequence[str] = (),
        stub: Mapping[str, Any] | None = None,
        only_step: bool = False,
        program: Sequence[str] = (),
    ) -> Document:
        """As `playhead fork`, with Python values. A fork that diverged or was blocked says so in
        its `status`; one that could not be made as asked raises PlayheadError."""
        spec = ForkSpec(
            at=None if at is None else str(at),
            result=None if result is _UNSET else _json(result),
            error=error,
            args=None if args is None else _json(args),
            state=_pairs(state),
            reply=None if reply is None else _json(reply),
            input=input,
            system=system,
            describe=tuple(f"{tool}={text}" for tool, text in (describe or {}).items()),
            set=_pairs(set),
            model=model,
            base_url=base_url,
            dialect=dialect,
            key_env=key_env,
            allow=_words(allow),
            rerun=_words(rerun),
            stub=_pairs(stub),
            only_step=only_step,
            program=_words(program),
        )
        forked = run_fork(self._archive.workspace, self._view(run), spec, Surroundings())
        if forked.outcome == "misuse":
            raise PlayheadError(forked.report or "")
        if forked.outcome == "cancelled":
            raise KeyboardInterrupt
        return self.run(forked.run_id)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _pairs(values: Mapping[str, Any] | None) -> tuple[str, ...]:
    return tuple(f"{name}={_json(value)}" for name, value in (values or {}).items())


def _words(words: Sequence[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)
