"""Selects the runs that `push` is asked for, and packs them for sending."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from playhead.archive.store import Archive, RunFilter, RunSummary
from playhead.exporters.files import select_ids
from playhead.model.errors import PlayheadError
from playhead.redact.pushes import Redaction
from playhead.team.client.local import Journals, Local, LocalRun
from playhead.team.client.push import Parcel, Receipt, needed_by

_MOST_TOGETHER = 100  # Of one family, in memory at once.


def chosen(archive: Archive, refs: Sequence[str], *, forks: bool) -> list[RunSummary]:
    """Return the runs that the refs name, as for an export, or all runs if there are no refs."""
    if not refs:
        return archive.runs(RunFilter(limit=None))[::-1]
    return list(map(archive.summary, select_ids(archive, refs, forks=forks)))


class Packing:
    """Reads runs as they are needed. One that cannot be read or packed holds up no other."""

    def __init__(self, local: Local, redaction: Redaction | None) -> None:
        self._local, self._redaction = local, redaction
        self._journals = local.journals()
        self.needed: set[str] = set()  # Those that came along unasked.
        self.unfinished: list[str] = []
        self.unreadable: list[Receipt] = []

    def parcels(self, runs: Sequence[RunSummary]) -> Iterator[Parcel]:
        """Yield a parcel for each run, family by family, after those of the runs that it needs."""
        families: dict[str, list[str]] = {}
        for run in runs:
            families.setdefault(self._local.family(run), []).append(run.id)
        asked = {run.id for run in runs}
        for family, ids in families.items():
            for at in range(0, len(ids), _MOST_TOGETHER):
                found = self._read(ids[at : at + _MOST_TOGETHER])
                for needed in (n for each in found for n in needed_by(each.recording.run)):
                    if needed not in asked and needed not in self.needed:
                        self.needed.add(needed)
                        for own in self._read([needed]):
                            yield from self._packed(self._local.family(own.recording.run), [own])
                self.unfinished += (each.recording.run.id for each in found if each.goes_on)
                yield from self._packed(family, found)

    def _read(self, run_ids: Sequence[str]) -> list[LocalRun]:
        found = []
        for run_id in run_ids:
            try:
                found.append(self._local.read(run_id, self._journals.get(run_id, Journals())))
            except PlayheadError as error:
                self.unreadable.append(Receipt(run_id, "refused", error.message))
        return [each for each in found if each.has_begun]

    def _packed(self, family: str, found: Sequence[LocalRun]) -> list[Parcel]:
        try:
            return packed(found, family, self._redaction)
        except PlayheadError as error:
            if len(found) > 1:
                return [parcel for each in found for parcel in self._packed(family, [each])]
            self.unreadable.append(Receipt(found[0].recording.run.id, "refused", error.message))
            return []


def packed(found: Sequence[LocalRun], family: str, redaction: Redaction | None) -> list[Parcel]:
    """Pack the runs of one family, redacting them if `redaction` is given."""
    recordings = [each.recording for each in found]
    if redaction:
        recordings = redaction.of(family, recordings)
    return [Parcel.of(new, old.extent) for new, old in zip(recordings, found, strict=True)]
