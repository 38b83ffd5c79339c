"""Sends what has changed in a workspace, a round at a time."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from playhead.archive.database import DatabaseFailure
from playhead.archive.store import Archive
from playhead.model.errors import PlayheadError
from playhead.redact.pushes import Redaction
from playhead.team.client.http import Server, ServerError, Warn
from playhead.team.client.ledger import Ledger, LedgerEntry
from playhead.team.client.local import Journals, Local, LocalRun, changed_since
from playhead.team.client.pull import named
from playhead.team.client.push import ONLY_LABELS, Courier, Parcel, Receipt, needed_by
from playhead.team.client.sampling import Sampling
from playhead.team.client.selection import packed

_CHUNK = 200  # Runs for each write to the ledger.
_TROUBLED_S = (10.0, 600.0)  # The first wait of a run that went wrong, and the longest.
_ORPHAN_S, _ORPHAN_TRIES = (2.0, 600.0), 14  # About an hour in all.
_ARRIVING_S = (5.0, 60.0)  # For a trace that is being received, which has no journal to watch.


@dataclass(frozen=True, slots=True, kw_only=True)
class ShipperOptions:
    """How a shipper samples, redacts and deletes runs."""

    sampling: Sampling = field(default_factory=Sampling)
    redaction: Redaction | None = None
    delete: bool = False
    once: bool = False  # Nothing waits for a better moment.


@dataclass(slots=True)
class Tally:
    """Counts of what a shipper has done."""

    # Those that have ended: `sent`, `known` (but perhaps for labels), `left_out` and `deleted`.
    runs: Counter[str] = field(default_factory=Counter)
    unsent: dict[str, str] = field(default_factory=dict)  # Why, by id.


class Shipper:
    """Sends a workspace's new and changed runs to a server, and records that in the ledger."""

    def __init__(
        self,
        server: Server,
        local: Local,
        ledger: Ledger,
        options: ShipperOptions,
        tally: Tally,
        say: Warn,
    ) -> None:
        self._server, self._local, self._ledger = server, local, ledger
        self._options, self._tally, self._say = options, tally, say
        self._archive = Archive(local.database, local.workspace, warn=say)
        self._pace = Pace()
        self._files: dict[str, Journals] = {}  # Of every run that is not settled, in this round.
        self._needed: set[str] = set()  # By the replay of a run that is sent.
        self._on_the_way: dict[
            str, tuple[LedgerEntry, bool, float]
        ] = {}  # If it goes on, and its cost.
        self._settled: dict[str, LedgerEntry] = {}
        ledger.reopen(all_runs=options.delete)

    def round(self) -> bool:
        """Send every run that is due. Return whether there may be more to do at once."""
        self._settled, self._on_the_way = {}, {}
        has_news = self._note_changes()
        self._files = dict.fromkeys(self._ledger.pending(), Journals()) | self._local.journals()
        self._pace.keep_only(self._files)
        self._needed &= self._files.keys()
        due = filter(self._is_due, list(self._files))
        while chunk := list(islice(due, _CHUNK)):
            try:
                parcels = (parcel for run_id in chunk for parcel in self._parcels(run_id))
                for receipt in Courier(self._server).deliver(parcels):
                    self._received(receipt)
            except ServerError:
                self._put_away()  # What had arrived before.
                raise
            self._put_away()
        if self._ledger.is_due_for_pruning(time.time()):
            self._ledger.prune(self._local.ids(), time.time())
        return has_news

    def _note_changes(self) -> bool:
        """Mark the runs that changed in the archive as pending, and return whether it had any news.

        Other processes ingest journals too, and a label may be added to any run.
        """
        place = self._ledger.place()
        ids, after = changed_since(self._local.database, place)
        if after != place:
            versions = self._local.versions(ids)
            changed = [
                each for each in ids if versions.get(each) != self._ledger.entry(each).version
            ]
            self._ledger.advance(after, changed)
            for run_id in changed:
                self._pace.touch(run_id)
        return bool(ids)

    def _is_due(self, run_id: str) -> bool:
        files = self._files[run_id]
        if self._options.once and not self._pace.knows(run_id):
            return True
        return self._pace.is_due(run_id, files.size, time.monotonic(), alive=files.alive)

    def _parcels(self, run_id: str) -> Iterator[Parcel]:
        """Yield a run's parcel if it is to be sent, after those of the runs that it needs."""
        if run_id in self._on_the_way or run_id in self._settled:
            return
        try:
            began = time.process_time()
            found, entry = self._local.read(run_id, self._files[run_id]), self._ledger.entry(run_id)
            if (wanted := self._wanted(found, entry)) is None:
                return
            run = found.recording.run
            (parcel,) = packed([wanted], self._local.family(run), self._options.redaction)
        except (DatabaseFailure, ServerError):
            raise
        except Exception as error:  # Whatever is wrong with one run, the others go.
            known = isinstance(error, PlayheadError)
            self._troubled(run_id, str(error) if known else f"{type(error).__name__}: {error}")
            return
        cost = time.process_time() - began
        self._on_the_way[run_id] = (LedgerEntry(entry.state, found.version), found.goes_on, cost)
        for needed in needed_by(run):
            if (self._settled.get(needed) or self._ledger.entry(needed)).state == "left_out":
                self._settled.pop(needed, None)
                self._files.setdefault(needed, Journals())
            if needed in self._files and needed not in self._needed:
                self._needed.add(needed)  # A host's first request shows that its start-up is over.
                yield from self._parcels(needed)
        yield parcel

    def _wanted(self, found: LocalRun, entry: LedgerEntry) -> LocalRun | None:
        """Return what to send of a run, or None after settling or postponing it."""
        run_id = found.recording.run.id
        is_needed = run_id in self._needed
        is_settled = entry.state != "begun" and not (is_needed and entry.state == "left_out")
        if entry.version == found.version and is_settled and not found.goes_on:
            self._settled[run_id] = entry
        elif not found.has_begun and not found.goes_on:
            return self._labels_alone(found)
        elif found.has_begun and (
            is_needed
            or entry.state in ("begun", "sent", "refused")
            or self._options.sampling.keeps(found.recording)
        ):
            return found
        elif found.goes_on:
            self._watch(run_id)
        else:
            self._tally.runs["left_out"] += entry.state != "left_out"
            self._settled[run_id] = LedgerEntry("left_out", found.version)
        return None

    def _labels_alone(self, found: LocalRun) -> LocalRun | None:
        """Handle labels whose run is not here: send them if the server has the run, or else wait.

        The run was deleted here, or belongs to another machine whose shipper may be behind.
        """
        run = found.recording.run
        if run.labels and self._server_has(run.id):
            return replace(found, extent=ONLY_LABELS)
        if not run.labels or self._postpone(run.id, _ORPHAN_S) > _ORPHAN_TRIES:
            self._settled[run.id] = LedgerEntry("left_out", found.version)
        return None

    def _server_has(self, run_id: str) -> bool:
        try:
            return run_id in named(self._server, [run_id])
        except ServerError as error:
            if error.status in (400, 404):
                return False
            raise

    def _received(self, receipt: Receipt) -> None:
        run_id = receipt.run
        before, goes_on, cost = self._on_the_way[run_id]
        if receipt.state == "failed":
            self._troubled(run_id, f"The server failed on it: {receipt.message}")
            return
        if receipt.state == "refused":
            self._report(run_id, f"The server refused it: {receipt.message}")
        else:
            self._tally.unsent.pop(run_id, None)
        if goes_on:
            self._watch(run_id, cost)
            if receipt.arrived and before.state != "begun":
                self._settled[run_id] = LedgerEntry("begun")
        elif receipt.arrived:
            self._tally.runs["sent" if receipt.state == "stored" else "known"] += 1
            self._settled[run_id] = LedgerEntry("sent", before.version)
        else:
            self._settled[run_id] = LedgerEntry("refused", before.version)

    def _put_away(self) -> None:
        """Save the settled runs in the ledger, and ingest or delete those that have ended.

        Their journals leave the directory, so that a round costs only what is new.
        """
        settled, self._settled, self._on_the_way = self._settled, {}, {}
        ended = [run for run, entry in settled.items() if entry.version]
        if self._options.delete:  # Before the ledger is written, which a full disk would prevent.
            self._delete({run: e for run, e in settled.items() if e.state in ("sent", "left_out")})
            settled = {run: e for run, e in settled.items() if e.state in ("begun", "refused")}
        self._ledger.settle(settled)
        if in_journals := {run for run in ended if run in settled and self._files[run].paths}:
            self._archive.ingest(in_journals)
        for run_id in ended:
            self._postpone(run_id, _TROUBLED_S)  # In case its journals could not be moved.

    def _delete(self, entries: Mapping[str, LedgerEntry]) -> None:
        self._local.remove({run: (e.version or "", self._files[run]) for run, e in entries.items()})
        self._ledger.forget(entries)
        self._tally.runs["deleted"] += len(entries)

    def _watch(self, run_id: str, cost: float = 0.0) -> None:
        if (files := self._files[run_id]).alive:
            self._pace.read(run_id, files.size, time.monotonic(), cost)
        else:
            self._postpone(run_id, _ARRIVING_S)

    def _postpone(self, run_id: str, waits: tuple[float, float]) -> int:
        size = self._files[run_id].size
        return self._pace.postpone(run_id, size, time.monotonic(), *waits)

    def _troubled(self, run_id: str, why: str) -> None:
        self._report(run_id, why)
        self._postpone(run_id, _TROUBLED_S)

    def _report(self, run_id: str, why: str) -> None:
        if run_id not in self._tally.unsent:
            self._say(f"Run {run_id} was not sent, and stays here. {why}")
        self._tally.unsent[run_id] = why


# Decides when a shipper looks at a run.
#
# Each copy is the whole run, so a long run is sent more rarely.

FIRST_S = 3.0  # Most runs have ended by then, and go once.
GROWTH = 1.5
CHANGED_S = 60.0
HEARTBEAT_S = 1200.0  # The server takes a run for dead after an hour.
_REST = 100  # Slow growth is sent no more often than this many times what a copy costs.


@dataclass(slots=True)
class _Watch:
    at: float  # When it was first seen, and from then on, last read.
    size: int | None = None  # Of its journals then.
    cost: float = 0.0
    changed: bool = False
    not_before: float | None = None
    tries: int = 0


class Pace:
    """Schedules the next look at each run. Times are seconds on a monotonic clock."""

    def __init__(self) -> None:
        self._watches: dict[str, _Watch] = {}

    def knows(self, run_id: str) -> bool:
        return run_id in self._watches

    def is_due(self, run_id: str, size: int, now: float, *, alive: bool) -> bool:
        """Return whether to read a run now, given its journals' size and
        whether it is being written.
        """
        watch = self._watches.setdefault(run_id, _Watch(now))
        changed, waited = watch.changed or size != watch.size, now - watch.at
        if watch.not_before is not None:
            return now >= watch.not_before or (changed and not alive)
        if not alive:
            return True
        if watch.size is None or size >= GROWTH * watch.size:
            return waited >= FIRST_S
        return waited >= HEARTBEAT_S or (changed and waited >= max(CHANGED_S, _REST * watch.cost))

    def read(self, run_id: str, size: int, now: float, cost: float = 0.0) -> None:
        """Note that a run was handled at this size. `cost` is the CPU time that took."""
        self._watches[run_id] = _Watch(now, size, cost)

    def postpone(self, run_id: str, size: int, now: float, first: float, most: float) -> int:
        """Put a run off for twice as long as last time, and return how often it has been put off.

        The wait starts at `first` and stops growing at `most`. It ends early if the run changes and
        has no writer.
        """
        tries = self._watches.get(run_id, _Watch(now)).tries
        until = now + min(first * 2 ** min(tries, 20), most)
        self._watches[run_id] = _Watch(now, size, not_before=until, tries=tries + 1)
        return tries + 1

    def touch(self, run_id: str) -> None:
        """Note that a run has changed in a way that its journals' size does not show."""
        if watch := self._watches.get(run_id):
            watch.changed = True

    def keep_only(self, run_ids: Collection[str]) -> None:
        self._watches = {each: w for each, w in self._watches.items() if each in run_ids}
