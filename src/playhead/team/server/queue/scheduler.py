"""Which jobs a worker may take now, and why the others wait.

Jobs with the same needs share one of Procrastinate's queues. A worker fetches from those queues
that its programs fit and whose models have room, so the order is Procrastinate's alone.
"""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Sequence

from typing_extensions import NotRequired, TypedDict

from playhead.archive import sql
from playhead.archive.sql import Transaction
from playhead.executor.plan import ForkSpec
from playhead.experiments.permits import asked_by, is_covered
from playhead.experiments.spec import JobSpec, arms_of
from playhead.inspector.view import RunView
from playhead.model.values import as_text, parse_value
from playhead.team.protocol import Offer, matches
from playhead.team.server.queue.lifecycle import WITH_WORKER


class Needs(TypedDict):
    """What a job asks of a worker: a program for its run, models and permissions."""

    name: str
    tags: dict[str, str]
    models: list[str]
    permits: list[str]
    home: NotRequired[str]  # The database in which it was queued.


def needs_of(view: RunView, spec: JobSpec) -> Needs:
    """Return a job's needs. Any model of the run may be asked again, whatever the edit."""
    forks = list(arms_of(view, spec).values()) if spec.kind == "fork" else [spec.fork]
    recorded = {view.name(step) for step in view.model_steps}
    named = [_model_named(fork) for fork in forks]
    models = {*named, spec.judge}
    if None in named or len(recorded) > 1:
        models |= recorded
    return {
        "name": view.run.name,
        "tags": view.run.tags,
        "models": sorted(filter(None, models)),
        "permits": sorted({text for fork in forks for _, text in asked_by(view, fork)}),
    }


def _model_named(fork: ForkSpec) -> str | None:
    fields = {name.strip(): value for name, _, value in (each.partition("=") for each in fork.set)}
    return fork.model or (as_text(parse_value(fields["model"])) if "model" in fields else None)


def queue_of(project: str, needs: Needs) -> str:
    """Return the name of the queue for jobs with these needs."""
    return hashlib.sha256(json.dumps([project, needs], sort_keys=True).encode()).hexdigest()[:32]


def open_queues(tx: Transaction, project: str, offers: Sequence[Offer]) -> set[str]:
    """Return the queues from which a worker with these offers may take a job now."""
    fitting = [needs for _, needs, _ in _queued(tx, project) if _fits(offers, needs)]
    if not fitting:
        return set()
    room, fleet = _Room(tx, project), _fleet(tx, project)
    return {
        queue_of(project, needs)
        for needs in fitting
        # What no worker's policy allows goes to any of them, to be refused with the reason.
        if (_allows(offers, needs) or not any(_allows(each, needs) for each in fleet))
        and not room.full(needs)
    }


def explain(tx: Transaction, project: str) -> None:
    """Update what each queued job says that it waits for."""
    if not (queued := _queued(tx, project)):
        return
    room = _Room(tx, project)
    offers = [offer for each in _fleet(tx, project) for offer in each]
    for job, needs, said in queued:
        if (reason := _obstacle(needs, offers, room)) != said:
            tx.run("UPDATE jobs SET waits_for = ?, version = version + 1 WHERE id = ?", reason, job)


def limits_of(tx: Transaction, project: str) -> dict[str, int]:
    """Return how many of a project's jobs may use each model at once."""
    own = "SELECT model, jobs FROM model_limits WHERE project = ? ORDER BY model"
    return dict(tx.run(own, project))


def _obstacle(needs: Needs, offers: Sequence[Offer], room: _Room) -> str | None:
    if not offers:
        return "No worker is running. Start one with: playhead worker"
    if not _fits(offers, needs):
        return (
            f"No worker has a program for the run {needs['name']!r}. "
            "Add one under [[programs]] in a worker's configuration."
        )
    if model := room.full(needs):
        return f"It waits for {model}, whose limit of jobs at once is {room.limit(model)}."
    return None


def _queued(tx: Transaction, project: str) -> list[tuple[str, Needs, str | None]]:
    query = "SELECT id, needs, waits_for FROM jobs WHERE project = ? AND status = 'queued'"
    return [(job, json.loads(needs), said) for job, needs, said in tx.run(query, project)]


def _fits(offers: Sequence[Offer], needs: Needs) -> bool:
    return any(matches(offer, needs["name"], needs["tags"]) for offer in offers)


def _allows(offers: Sequence[Offer], needs: Needs) -> bool:
    first = next((offer for offer in offers if _fits([offer], needs)), None)
    return first is not None and all(is_covered(p, first["allow"]) for p in needs["permits"])


def _fleet(tx: Transaction, project: str) -> Sequence[list[Offer]]:
    return list(map(json.loads, tx.column("SELECT offers FROM workers WHERE project = ?", project)))


class _Room:
    def __init__(self, tx: Transaction, project: str) -> None:
        self._limits = limits_of(tx, project)
        query = f"SELECT needs FROM jobs WHERE project = ? AND status IN {sql.marks(WITH_WORKER)}"
        busy = map(json.loads, tx.column(query, project, *WITH_WORKER))
        self._used = Counter(name for needs in busy for name in needs["models"])

    def limit(self, model: str) -> int | None:
        return self._limits.get(model, self._limits.get("*"))

    def full(self, needs: Needs) -> str | None:
        """A model of these that has no room."""
        for model in needs["models"]:
            if (most := self.limit(model)) is not None and self._used[model] >= most:
                return model
        return None
