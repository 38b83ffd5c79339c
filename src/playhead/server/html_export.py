"""Export runs as one HTML file: the page, with the answers that the server would give it.

The answers are packed so that what they repeat is stored once. web/src/api/packed.ts reads them.
"""

from __future__ import annotations

import base64
import gzip
import hashlib
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

from playhead import __version__
from playhead.archive.store import RunSummary, Stored
from playhead.inspector.context import context_windows
from playhead.inspector.conversations import calls_by_step
from playhead.inspector.diff import diff_runs
from playhead.inspector.documents import (
    message_document,
    prompt_document,
    response_document,
    step_without_history,
)
from playhead.inspector.failures import grouped, marks_of
from playhead.inspector.findings import findings_of
from playhead.inspector.listing import run_document
from playhead.inspector.step_summary import for_visitors, outline_document
from playhead.inspector.view import RunView
from playhead.journal.delta import Differ
from playhead.model.history import shared_start
from playhead.model.http import Body, Request, Tails
from playhead.model.messages import Message, Prompt
from playhead.model.runs import Recording
from playhead.model.steps import EXCHANGES, Exchange
from playhead.server.cache import Loaded, turn_document

_STATIC = Path(__file__).with_name("static")
_ALL_PAIRS = 4  # Among more runs than this, a fork is compared only with its parent.
_POLICY = (
    "default-src 'none'; script-src 'sha256-{}'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'"
)


def write(recordings: Sequence[Recording]) -> list[bytes]:
    """Return the bytes of the HTML file for these runs."""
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
    pack.add(path, for_visitors(outline_document(view)))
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
        if (call := calls_by_step(view).get(step.id)) and step.kind in EXCHANGES:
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


# Packs JSON documents so that what they repeat is stored once.

VERSION = 1
_WORTH_SHARING = 256  # Characters.

dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

Copy = tuple[int, int, int]  # An earlier text, a start and a length.
Piece = str | Copy


class Pack:
    """JSON documents by path, with what they repeat stored once.

    Its texts are ASCII, so that a position means the same in Python and in the page.
    """

    def __init__(self) -> None:
        self._texts: list[list[Piece]] = []
        self._documents: dict[str, int] = {}
        self._known: dict[bytes, int] = {}
        self._differs: defaultdict[tuple[str, str], Differ] = defaultdict(Differ)

    def add(
        self,
        path: str,
        document: Any,
        series: str = "",
        packed: Mapping[str, list[Piece]] | None = None,
    ) -> None:
        """Add a document. Each field is stored as its difference from earlier ones in its series.

        `packed` has more fields, whose JSON is in pieces already.
        """
        pieces: list[Piece] = [] if isinstance(document, dict) else [dump(document)]
        if not pieces:
            texts = {
                k: dump(v) for k, v in document.items() if v and not isinstance(v, int | float)
            }
            long = {name: text for name, text in texts.items() if len(text) >= _WORTH_SHARING}
            literal = dump({k: v for k, v in document.items() if k not in long})[:-1]
            apart: dict[str, list[Piece]]
            apart = {name: [self.shared(text, (series, name))] for name, text in long.items()}
            for name, given in {**apart, **(packed or {})}.items():
                pieces += [f"{literal}{'' if literal == '{' else ','}{dump(name)}:", *given]
                literal = ""
            pieces.append(literal + "}")
        self._documents[path] = self.joined(pieces)[0]

    def joined(self, pieces: list[Piece]) -> Copy:
        """Store a text that is made of these pieces, and return a reference to it."""
        self._texts.append(pieces)
        size = sum(len(piece) if isinstance(piece, str) else piece[2] for piece in pieces)
        return len(self._texts) - 1, 0, size

    def repeat(self, path: str, other_path: str) -> None:
        """Serve the document at `path` under another path too."""
        self._documents[other_path] = self._documents[path]

    def sealed(self) -> str:
        """Return the pack as base64, in which no recorded text can be taken for markup."""
        whole = {"version": VERSION, "documents": self._documents, "texts": self._texts}
        return base64.b64encode(gzip.compress(dump(whole).encode(), 6, mtime=0)).decode()

    def shared(self, text: str, lane: tuple[str, str]) -> Copy:
        """Store a text as its difference from the earlier ones of its lane."""
        data, new = text.encode(), len(self._texts)
        index = self._known.setdefault(hashlib.sha256(data).digest(), new)
        differ = self._differs[lane]
        pieces, continued = differ.split(data)
        differ.remember(index, data, pieces, continued)
        if index == new:
            self._texts.append([text[p[0] : p[1]] if len(p) == 2 else p for p in pieces])
        return index, 0, len(text)


# A run's prompts and requests for the exported page, each built on the one that it continues.
#
# Writing each one out, only to find that it starts as the last did, would take the square of the
# run's length.


class Prompts:
    """Packs a run's prompts, in the form that `prompt_document` gives them."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._written: dict[int, tuple[Message, str]] = {}  # Holding one keeps its id its own.
        self._packed: dict[int, tuple[Sequence[Message], Copy]] = {}

    def pieces(self, prompt: Prompt, before: Prompt | None) -> list[Piece]:
        """Return the pieces of a prompt's JSON, built on the prompt that it continues."""
        messages = prompt.messages
        old, base = self._packed.get(id(before.messages) if before else 0, ((), None))
        kept = shared_start(old, messages)
        if base and 2 * kept > len(messages):
            start = (*base[:2], base[2] - len(self._text(old[kept:])))
            copy = self._pack.joined([start, self._text(messages[kept:])])
        else:
            copy = self._pack.shared(self._text(messages), ("model", "messages"))
        self._packed[id(messages)] = messages, copy
        others = dict(prompt_document(replace(prompt, messages=())))
        del others["messages"]
        settings = self._pack.shared(dump(others)[1:], ("model", "settings"))
        listed = [(copy[0], 1, copy[2] - 1)] if messages else []  # Each has a comma in front.
        return ['{"messages":[', *listed, "],", settings]

    def _text(self, messages: Sequence[Message]) -> str:
        for message in messages:
            if id(message) not in self._written:
                self._written[id(message)] = message, f",{dump(message_document(message))}"
        return "".join([self._written[id(message)][1] for message in messages])


class Requests:
    """Packs a run's requests, in the form that the `raw` of `step_document` has."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._tails = Tails()
        self._packed: dict[Body, Copy] = {}

    def pieces(self, request: Request) -> list[Piece]:
        """Return the pieces of a request's JSON."""
        head = dump({"method": request.method, "url": request.url, "body": ""})
        return [head[:-2], self._body(request.body), head[-2:]]

    def _body(self, body: Body) -> Copy:
        base, kept = self._tails.continued(body) or (None, 0)
        if base and 2 * kept > body.size:
            text, _, size = self._packed[base]
            start = (text, 0, size - len(self._escaped(base, kept)))
            rest = self._pack.shared(self._escaped(body, kept), ("request", "rest"))
            self._packed[body] = self._pack.joined([start, rest])
        else:
            self._packed[body] = self._pack.shared(self._escaped(body, 0), ("request", "body"))
        return self._packed[body]

    def _escaped(self, body: Body, start: int) -> str:
        return dump(self._tails.read(body, start).decode(errors="backslashreplace"))[1:-1]
