"""The tools, models, tags and labels that runs are found by."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, select

from playhead.archive import bulk
from playhead.archive.schema import facets, labels, runs
from playhead.journal.frames import dump_json
from playhead.model.values import as_text

Labels = Mapping[str, Any]
Kind = Literal["tool", "model", "tag", "label"]
Facet = tuple[Kind, str, Any]  # It can be found by its name, or by its name and value.


def replace(
    connection: Connection, found: Mapping[int, Iterable[Facet]], own_labels: Mapping[int, Labels]
) -> None:
    """All of these runs' facets. `own_labels` are those that their programs gave."""
    connection.execute(facets.delete().where(facets.c.run.in_(list(found))))
    labelled = _labels(connection, own_labels)
    _insert(connection, {run: chain(own, labelled[run]) for run, own in found.items()})


def replace_labels(connection: Connection, run: int, own_labels: Labels) -> None:
    connection.execute(facets.delete().where(facets.c.run == run, facets.c.kind == "label"))
    _insert(connection, _labels(connection, {run: own_labels}))


def _labels(connection: Connection, own: Mapping[int, Labels]) -> dict[int, list[Facet]]:
    """A label that was added later takes the place of the program's label of that name."""
    found = {run: {("", name): v for name, v in given.items()} for run, given in own.items()}
    for row in connection.execute(select(labels).where(labels.c.run.in_(list(own)))):
        found[row.run][row.step, row.name] = row.value
    return {
        run: [("label", name, value) for (_, name), value in each.items()]
        for run, each in found.items()
    }


def _insert(connection: Connection, found: Mapping[int, Iterable[Facet]]) -> None:
    distinct = {
        (run, kind, _digest(name, each))
        for run, own in found.items()
        for kind, name, value in own
        for each in (None, value)
    }
    rows = [{"run": run, "kind": kind, "digest": digest} for run, kind, digest in distinct]
    bulk.insert(connection, facets, rows)


def has(kind: Kind, name: str, value: Any = None) -> ColumnElement[bool]:
    wanted = (facets.c.kind == kind, facets.c.digest == _digest(name, value))
    return runs.c.key.in_(select(facets.c.run).where(*wanted))


def _digest(name: str, value: Any) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # A score of 1.0 is found by `score=1`.
    key = dump_json([name] if value is None else [name, as_text(value)])
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), "big", signed=True)
