"""The tools, models, tags and labels that runs are found by."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Literal

from playhead.archive import sql
from playhead.archive.sql import Transaction
from playhead.journal.frames import dump_json
from playhead.model.values import as_text

Labels = Mapping[str, Any]
Kind = Literal["tool", "model", "tag", "label", "start_up"]
Facet = tuple[Kind, str, Any]  # It can be found by its name, or by its name and value.


def replace(
    tx: Transaction, found: Mapping[int, Iterable[Facet]], own_labels: Mapping[int, Labels]
) -> None:
    """Replace all facets of these runs. `own_labels` are the labels that their programs gave."""
    tx.run(f"DELETE FROM facets WHERE run IN {sql.marks(found)}", *found)
    labelled = _labels(tx, own_labels)
    _insert(tx, {run: chain(own, labelled[run]) for run, own in found.items()})


def replace_labels(tx: Transaction, run: int, own_labels: Labels) -> None:
    """Replace the facets that a run has from its labels."""
    tx.run("DELETE FROM facets WHERE run = ? AND kind = 'label'", run)
    _insert(tx, _labels(tx, {run: own_labels}))


def _labels(tx: Transaction, own: Mapping[int, Labels]) -> dict[int, list[Facet]]:
    """A label that was added later takes the place of the program's label of that name."""
    found = {run: {("", name): v for name, v in given.items()} for run, given in own.items()}
    query = f"SELECT run, step, name, value FROM labels WHERE run IN {sql.marks(own)}"
    for run, step, name, value in tx.run(query, *own):
        found[run][step, name] = json.loads(value)
    return {
        run: [("label", name, value) for (_, name), value in each.items()]
        for run, each in found.items()
    }


def _insert(tx: Transaction, found: Mapping[int, Iterable[Facet]]) -> None:
    distinct = {
        (run, kind, _digest(name, each))
        for run, own in found.items()
        for kind, name, value in own
        for each in (None, value)
    }
    rows = [{"run": run, "kind": kind, "digest": digest} for run, kind, digest in distinct]
    tx.insert("facets", *rows)


def has(kind: Kind, name: str, value: Any = None) -> tuple[str, list[object]]:
    """Return an SQL condition on `runs` that asks for this facet, and the condition's values."""
    condition = "runs.key IN (SELECT run FROM facets WHERE kind = ? AND digest = ?)"
    return condition, [kind, _digest(name, value)]


def _digest(name: str, value: Any) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # A score of 1.0 is found by `score=1`.
    key = dump_json([name] if value is None else [name, as_text(value)])
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), "big", signed=True)
