"""The debugger as one HTML file: its page, with the answers that the server would give it.

It needs none of the server's libraries.
"""

from __future__ import annotations

import base64
import hashlib
import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from playhead import __version__
from playhead.archive.store import RunSummary, Stored
from playhead.inspector.context import context_windows
from playhead.inspector.conversations import calls_by_step
from playhead.inspector.diff import diff_runs
from playhead.inspector.documents import response_document, run_document, step_without_history
from playhead.inspector.failures import grouped, marks_of
from playhead.inspector.findings import findings_of
from playhead.inspector.view import RunView
from playhead.model.runs import Recording
from playhead.model.steps import Exchange
from playhead.server.cache import Loaded
from playhead.server.histories import Prompts, Requests
from playhead.server.outline import outline_document, turn_document
from playhead.server.packing import Pack, Piece

_STATIC = Path(__file__).with_name("static")
_ALL_PAIRS = 4  # Among more runs than this, a fork is compared only with its parent.
_POLICY = (
    "default-src 'none'; script-src 'sha256-{}'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'"
)


def write(recordings: Sequence[Recording]) -> list[bytes]:
    shelf = _Shelf(recordings)
    views = {run_id: Loaded(stored).traced() for run_id, stored in shelf.runs.items()}
    pack = Pack()
    pack.add("capabilities", {"version": __version__, "execute": False, "own_files": False})
    _add_lists(pack, shelf, views)
    for view in views.values():
        _add_run(pack, view)
    for pair in _pairs([view.summary for view in views.values()]):
        pack.add("diff?run={}&run={}".format(*pair), diff_runs([views[each] for each in pair]))
    return [_page(pack, f"#/run/{recordings[0].run.id}").encode()]


class _Shelf:
    """The runs that are exported, as an archive would hold them."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.runs = {each.run.id: _stored(each) for each in recordings}

    def root(self, run: RunSummary) -> str:
        seen = {run.id}
        while run.parent_run in self.runs and run.parent_run not in seen:
            run = self.runs[run.parent_run].summary
            seen.add(run.id)
        return run.id


def _stored(recording: Recording) -> Stored:
    if recording.run.status == "running":  # No more of it will come to this file.
        recording = replace(recording, run=replace(recording.run, status="interrupted"))
    view = RunView(recording)
    figures = {step.id: view.figures(step) for step in view.model_steps}
    labels = {s.id: s.extra["labels"] for s in recording.steps if "labels" in s.extra}
    return Stored(recording, view.summary, figures, labels)


def _add_lists(pack: Pack, shelf: _Shelf, views: dict[str, RunView]) -> None:
    runs = [stored.summary for stored in shelf.runs.values()]
    newest = sorted(runs, key=lambda run: -(run.started_at or 0))
    lists = {"runs": newest}
    for run in newest:
        if run.session:
            lists.setdefault(f"runs?session={run.session}", []).append(run)
    for path, found in lists.items():
        documents = list(map(run_document, found))
        pack.add(path, {"runs": documents, "matching": len(found), "total": len(runs)})
    pack.add("failures", grouped(newest, (marks_of(views[run.id]) for run in newest)))
    families: dict[str, list[RunSummary]] = {}
    for run in runs:
        families.setdefault(shelf.root(run), []).append(run)
    for first, *others in families.values():
        pack.add(f"runs/{first.id}/family", list(map(run_document, (first, *others))))
        for run in others:
            pack.repeat(f"runs/{first.id}/family", f"runs/{run.id}/family")


def _add_run(pack: Pack, view: RunView) -> None:
    path = f"runs/{view.run.id}"
    pack.add(path, outline_document(view))
    pack.add(f"{path}/turn", turn_document(view))
    pack.add(f"{path}/findings", findings_of(view))
    pack.add(f"{path}/context", context_windows(view))
    pack.add(f"{path}/experiments", [])
    _add_steps(pack, view, f"{path}/steps")
    _add_exchanges(pack, view, f"{path}/steps")


def _add_steps(pack: Pack, view: RunView, path: str) -> None:
    prompts = Prompts(pack)
    for step in view.steps:
        packed: dict[str, list[Piece]] = {}
        if (call := calls_by_step(view).get(step.id)) and isinstance(step.detail, Exchange):
            before = call.previous.step if call.previous else None
            packed["input"] = prompts.pieces(
                view.prompt(step), view.prompt(before) if before else None
            )
            if step.detail.sent:
                asked = view.asked_prompt(step)
                packed["asked"] = prompts.pieces(
                    asked, view.asked_prompt(before) if before else None
                )
        pack.add(f"{path}/{step.n}", step_without_history(view, step), step.kind, packed)


def _add_exchanges(pack: Pack, view: RunView, path: str) -> None:
    requests = Requests(pack)
    for step in view.steps:
        detail, raw = step.detail, f"{path}/{step.n}/raw"
        if not isinstance(detail, Exchange):
            pack.add(raw, None)
            continue
        asked: list[Piece] = requests.pieces(detail.asked) if detail.sent else ["null"]
        response = {"response": detail.response and response_document(detail.response)}
        pack.add(
            raw, response, step.kind, {"request": requests.pieces(detail.request), "asked": asked}
        )


def _pairs(runs: list[RunSummary]) -> Iterator[tuple[str, str]]:
    for one, other in permutations(runs, 2):
        if len(runs) <= _ALL_PAIRS or other.parent_run == one.id:
            yield one.id, other.id


def _page(pack: Pack, view: str) -> str:
    page, script, style, licenses = (
        (_STATIC / name).read_text(encoding="utf-8")
        for name in ("index.html", "app.js", "app.css", "licenses.md")
    )
    # Either would change where the browser takes the script to end.
    script = re.sub(r"<(?=/script|!--)", r"\\x3C", script, flags=re.IGNORECASE)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    head, _, body = re.sub(r'\s*<[^>]*"\./app\.[^>]*>(</script>)?', "", page).partition("</head>")
    return (
        f'{head}<meta http-equiv="Content-Security-Policy" content="{_POLICY.format(digest)}" />\n'
        f"<style>{style}</style>\n"
        f'<script type="text/plain" id="playhead-data" data-view="{html.escape(view)}">'
        f"{pack.sealed()}</script>\n"
        f'<script type="module">{script}</script>\n'
        f'<template id="licenses">{html.escape(licenses, quote=False)}</template>\n'
        f"</head>{body}"
    )
